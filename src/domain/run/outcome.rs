//! What became of each letter of a run.

use serde::{Deserialize, Serialize};

use crate::domain::letter::SideEffectNote;
use crate::domain::text::Text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The backend said so.
    Succeeded,
    FailedAgain,
    /// Failed again, with another error.
    FailedOtherwise,
    /// Accepted, with no outcome yet.
    Queued,
    /// Recorded, and about to be sent or on its way.
    Sending,
    /// It may or may not have been carried out.
    Unknown,
    Refused,
    Skipped,
    #[default]
    NotSent,
}

impl Outcome {
    pub const ALL: [Self; 9] = [
        Self::Succeeded,
        Self::FailedAgain,
        Self::FailedOtherwise,
        Self::Queued,
        Self::Sending,
        Self::Unknown,
        Self::Refused,
        Self::Skipped,
        Self::NotSent,
    ];

    pub fn label(self) -> &'static str {
        ["Succeeded", "Failed again", "Failed again", "Queued", "Sending", "Unknown", "Refused", "Skipped", "Not sent"]
            [self as usize]
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::FailedAgain => "same error",
            Self::FailedOtherwise => "another error",
            Self::Queued => "accepted, no outcome yet",
            Self::Unknown => "no clear reply; not sent again",
            Self::Refused => "nothing was changed",
            Self::Skipped => "changed since you saw them, already sent, or not safe to send",
            Self::Succeeded | Self::Sending | Self::NotSent => "",
        }
    }

    /// The server may have acted on it, so the duplicate guard counts it.
    pub fn may_have_been_sent(self) -> bool {
        !matches!(self, Self::NotSent | Self::Skipped | Self::Refused)
    }

    /// Sent, and more may yet be learnt.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Sending | Self::Unknown | Self::Queued)
    }

    pub fn has_failed_again(self) -> bool {
        matches!(self, Self::FailedAgain | Self::FailedOtherwise)
    }

    /// It counts toward a run's automatic stop.
    pub fn is_failure(self) -> bool {
        self.has_failed_again() || matches!(self, Self::Refused | Self::Unknown)
    }

    /// Reports can come late and from two tabs, so what is known never gives way to less.
    pub fn may_become(self, next: Self) -> bool {
        match self {
            Self::NotSent => matches!(next, Self::Sending | Self::Skipped | Self::Refused),
            Self::Sending | Self::Unknown => next != Self::Sending,
            Self::Queued => next == Self::Succeeded || next.has_failed_again(),
            _ => false,
        }
    }

    /// As it is stored, exported and linked to.
    pub fn name(self) -> String {
        serde_json::to_string(&self).unwrap_or_default().replace('"', "")
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|outcome| outcome.name() == name)
    }
}

/// A change in one target's outcome.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub target: usize,
    pub outcome: Outcome,
    /// In the console's own words: a server's may quote a payload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Text>,
    /// The id that the message got when it was replayed.
    #[serde(rename = "newId", skip_serializing_if = "Option::is_none")]
    pub new_id: Option<Text>,
    /// What the write reached beyond its letter.
    #[serde(rename = "sideEffects", default, skip_serializing_if = "Vec::is_empty")]
    pub side_effects: Vec<SideEffectNote>,
}

impl Step {
    pub fn new(target: usize, outcome: Outcome) -> Self {
        Self { target, outcome, ..Self::default() }
    }

    pub fn because(target: usize, outcome: Outcome, detail: &str) -> Self {
        Self { detail: Some(detail.into()), ..Self::new(target, outcome) }
    }
}

/// How many letters have each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally([usize; Outcome::ALL.len()]);

impl Tally {
    pub fn of(&self, outcome: Outcome) -> usize {
        self.0[outcome as usize]
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// The outcomes that some letter has, with their counts.
    pub fn present(self) -> impl Iterator<Item = (Outcome, usize)> {
        Outcome::ALL.into_iter().zip(self.0).filter(|(_, count)| *count > 0)
    }

    pub(super) fn add(&mut self, outcome: Outcome, count: usize) {
        self.0[outcome as usize] += count;
    }

    pub(super) fn shift(&mut self, from: Outcome, to: Outcome, count: usize) {
        self.0[from as usize] -= count;
        self.add(to, count);
    }
}
