//! The stored format of the audit log. Every later release must read what this one wrote; see `docs/audit.md`.
//!
//! A record holds no payload, error text or token.

use serde::{Deserialize, Serialize};

use super::outcome::Step;
use super::pace::Pace;
use crate::domain::cause::CauseNote;
use crate::domain::format::json::Json;
use crate::domain::format::time::Millis;
use crate::domain::letter::{Action, Identity, Letter, Message, SideEffectKind};
use crate::domain::text::Text;

const VERSION: usize = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    #[serde(rename = "v")]
    version: usize,
    pub at: Millis,
    pub run: Text,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    Planned(Box<Intent>),
    /// More of the run's targets. They are stored in the same transaction as its intent.
    Targets(Vec<Target>),
    Steps(Vec<Step>),
    /// The new state, and why.
    State(State, String),
    /// `audit.url` has had everything up to this record's number.
    #[serde(rename = "delivered")]
    AuditSent(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Whichever tab recorded this last is the only one that may send.
    Running,
    Paused,
    /// The first letters proved nothing, and the operator must say whether to go on.
    Asking,
    Stopped,
    Cancelled,
    Finished,
}

/// What the operator confirmed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    pub action: Action,
    /// Its key, which outlasts a change of name.
    pub backend: Text,
    pub backend_name: String,
    pub operator: String,
    pub note: String,
    /// How the letters were chosen.
    pub scope: String,
    /// With Force: how many records of the log the operator had been told of.
    pub forced_to: Option<u64>,
    pub reextract: bool,
    pub pace: Pace,
    pub causes: Vec<CauseNote>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    #[serde(rename = "letter")]
    pub identity: Identity,
    /// Its place among the intent's causes.
    pub cause: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lineage: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    /// The ids of the message's other letters, where one replay stands for them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub siblings: Vec<Text>,
    /// The side effects that the operator was told of, and accepted or will have waited out.
    #[serde(rename = "sideEffects", default, skip_serializing_if = "Vec::is_empty")]
    pub side_effects: Vec<SideEffectKind>,
    /// It is sent alone and after its children, which are earlier targets or are still at work.
    #[serde(rename = "isParent", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_parent: bool,
}

impl Event {
    /// `None` where there are no steps, and so nothing to record.
    pub fn steps(steps: Vec<Step>) -> Option<Self> {
        (!steps.is_empty()).then_some(Self::Steps(steps))
    }
}

impl Target {
    pub fn of(letter: &Letter) -> Self {
        Self {
            identity: letter.identity.clone(),
            lineage: letter.lineage.clone(),
            retries: letter.retries,
            ..Self::default()
        }
    }

    pub fn message(&self) -> Message {
        Message::of(&self.identity, self.lineage.as_ref())
    }

    /// As much of the letter as was recorded.
    pub fn letter(&self) -> Letter {
        Letter {
            identity: self.identity.clone(),
            lineage: self.lineage.clone(),
            retries: self.retries,
            ..Letter::default()
        }
    }
}

impl Record {
    pub fn new(at: Millis, run: Text, event: Event) -> Self {
        Self { version: VERSION, at, run, event }
    }

    pub fn encode(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn decode(text: &str) -> Result<Self, String> {
        if Json::from_raw(text).get("v").and_then(Json::count).is_some_and(|version| version > VERSION) {
            return Err("it was written by a newer release of the console. Reload the page".into());
        }
        serde_json::from_str(text).map_err(|error| format!("one of its records is damaged ({error})"))
    }
}
