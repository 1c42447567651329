//! The stored format of the audit log. Every later release must read what this one wrote; see `docs/audit.md`.
//!
//! A record holds no payload, raw error or token. Version 1 lacks some fields, and the defaults here say what it meant.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use super::pace::Pace;
use super::remark::Remark;
use super::repair::{Digests, EditState, Repair};
use crate::domain::cause::CauseNote;
use crate::domain::format::json::{Json, encode};
use crate::domain::format::time::Millis;
use crate::domain::letter::{Action, Identity, Letter, Message, SideEffectKind, SideEffectNote};
use crate::domain::text::Text;

const VERSION: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    #[serde(rename = "v")]
    version: usize,
    pub at: Millis,
    /// The id of the run or the remark. Empty for an event that is about neither.
    pub run: Text,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    Planned(Arc<Intent>),
    /// A page of the run's targets. All are stored in the same transaction as its intent.
    Targets(Vec<Target>),
    Steps(Vec<Step>),
    State(StateChange),
    TrialPassed,
    Remark(Arc<Remark>),
    /// `audit.url` has had everything up to this record's number.
    #[serde(rename = "delivered")]
    AuditSent(u64),
    /// The snapshots that are stored with this record cover all records before it.
    Snapshot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Whoever recorded this last is the only one that may send.
    Running,
    Paused,
    /// The trial has had no outcome in time, and the operator must say whether to go on.
    Asking,
    /// It would have stopped, but is to keep trying.
    Waiting,
    Stopped,
    Cancelled,
    Finished,
}

/// Version 1 wrote the first two fields as a list, so their order must stay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateChange {
    pub state: State,
    pub reason: String,
    /// The operator, unless the run changed its own state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

/// What the operator confirmed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    pub action: Action,
    /// Its type and address.
    pub backend: Text,
    pub backend_name: String,
    pub operator: String,
    pub note: String,
    /// How the letters were chosen.
    pub scope: String,
    /// With Force: how many records of the log the operator had been told of.
    pub forced_to: Option<u64>,
    /// Force is for every letter, and not only for those that are marked.
    #[serde(default = "always")]
    pub forces_all: bool,
    pub reextract: bool,
    pub pace: Pace,
    /// Each cause of a letter, unmerged, so that it can be found however it is grouped later.
    pub causes: Vec<CauseNote>,
    /// As the list had them, largest first. Version 1 has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupNote>,
    /// How many dead letters the operator agreed that a failing replay may delete.
    #[serde(default)]
    pub letters_at_risk: usize,
    /// The `audit.url` of the console that began it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audit_url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupNote {
    pub cause: CauseNote,
    pub destination: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    #[serde(rename = "letter")]
    pub identity: Identity,
    /// Its place among the intent's causes.
    pub cause: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lineage: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    /// The ids of the message's letters, where it has several. One replay stands for them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub siblings: Vec<Text>,
    /// The side effects that the operator was told of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub side_effects: Vec<SideEffectKind>,
    /// It is sent after its children, which are earlier targets or are still at work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_parent: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_forced: bool,
    /// Set where its payload is to be edited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digests: Option<Digests>,
}

/// A change in one target's outcome.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub target: usize,
    pub outcome: Outcome,
    /// In the console's own words: a server's may quote a payload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Text>,
    /// The id that the message got when it was replayed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_id: Option<Text>,
    /// What the write reaches beyond its letter.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub side_effects: Vec<SideEffectNote>,
    /// The server counts more deliveries than the one that was sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_repeated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<EditState>,
}

pub(super) fn label_of(action: Action, repair: Option<&Repair>) -> &'static str {
    match repair {
        Some(Repair::Fix(_)) => "Fix and replay",
        Some(Repair::FromFile) => "Replay from file",
        None => action.label(),
    }
}

fn always() -> bool {
    true
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Event {
    /// `None` where there are no steps, and so nothing to record.
    pub fn steps(steps: Vec<Step>) -> Option<Self> {
        (!steps.is_empty()).then_some(Self::Steps(steps))
    }

    /// Whether a write may follow it. If so, it must reach the disk first, and not only the system's cache.
    pub fn must_be_durable(&self) -> bool {
        match self {
            Self::Steps(steps) => steps.iter().any(Step::is_claim),
            Self::AuditSent(_) | Self::Snapshot => false,
            _ => true,
        }
    }
}

impl State {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Cancelled | Self::Finished)
    }
}

impl StateChange {
    pub fn because(state: State, reason: impl Into<String>) -> Self {
        Self { state, reason: reason.into(), by: None }
    }
}

impl Intent {
    pub fn groups(&self) -> Vec<GroupNote> {
        let as_group = |cause: &CauseNote| GroupNote { cause: cause.clone(), destination: Text::default() };
        if self.groups.is_empty() { self.causes.iter().map(as_group).collect() } else { self.groups.clone() }
    }

    pub fn label(&self) -> &'static str {
        label_of(self.action, self.repair.as_ref())
    }

    /// Its letters are sent as new messages, and the dead ones are not touched.
    pub fn is_from_file(&self) -> bool {
        self.repair == Some(Repair::FromFile)
    }

    /// What a fix changes, without the values.
    pub fn edited_paths(&self) -> Option<String> {
        let Some(Repair::Fix(paths)) = &self.repair else { return None };
        Some(paths.iter().map(|path| if path.is_empty() { "the text" } else { path }).collect::<Vec<_>>().join(", "))
    }

    pub fn destroys_payloads(&self) -> bool {
        self.action != Action::Replay || matches!(self.repair, Some(Repair::Fix(_)))
    }

    pub fn forces(&self, target: &Target) -> bool {
        self.forced_to.is_some() && (self.forces_all || target.is_forced)
    }
}

impl Target {
    pub fn of(letter: &Letter) -> Self {
        let (identity, lineage) = (letter.identity.clone(), letter.lineage.clone());
        Self { identity, lineage, retries: letter.retries, ..Self::default() }
    }

    pub fn message(&self) -> Message {
        Message::of(&self.identity, self.lineage.as_ref())
    }

    /// As much of the letter as was recorded.
    pub fn letter(&self) -> Letter {
        let (identity, lineage) = (self.identity.clone(), self.lineage.clone());
        Letter { identity, lineage, retries: self.retries, ..Letter::default() }
    }
}

impl Step {
    pub fn new(target: usize, outcome: Outcome) -> Self {
        Self { target, outcome, ..Self::default() }
    }

    /// A step in a letter's edit, after which it is still to be sent.
    pub fn of_edit(target: usize, state: EditState) -> Self {
        Self { edit: Some(state), ..Self::new(target, Outcome::NotSent) }
    }

    /// Whether a write follows it.
    pub fn is_claim(&self) -> bool {
        self.outcome == Outcome::Sending || self.edit == Some(EditState::Editing)
    }

    pub fn because(target: usize, outcome: Outcome, detail: &str) -> Self {
        Self { detail: Some(detail.into()), ..Self::new(target, outcome) }
    }
}

impl Record {
    pub fn new(at: Millis, run: Text, event: Event) -> Self {
        Self { version: VERSION, at, run, event }
    }

    pub fn encode(&self) -> String {
        encode(self)
    }

    pub fn decode(text: &str) -> Result<Self, String> {
        if Json::from_raw(text).get("v").and_then(Json::count).is_some_and(|version| version > VERSION) {
            return Err("it was written by a newer release of the console. Reload the page".into());
        }
        serde_json::from_str(text).map_err(|error| format!("one of its records is damaged ({error})"))
    }
}
