//! What became of each letter of a run.

use serde::{Deserialize, Serialize};

use crate::domain::letter::Action;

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
    /// Accepted, and the server keeps no outcome for it.
    Untracked,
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
    pub const ALL: [Self; 10] = [
        Self::Succeeded,
        Self::FailedAgain,
        Self::FailedOtherwise,
        Self::Queued,
        Self::Untracked,
        Self::Sending,
        Self::Unknown,
        Self::Refused,
        Self::Skipped,
        Self::NotSent,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Succeeded => "Succeeded",
            Self::FailedAgain | Self::FailedOtherwise => "Failed again",
            Self::Queued | Self::Untracked => "Queued",
            Self::Sending => "Sending",
            Self::Unknown => "Unconfirmed",
            Self::Refused => "Refused",
            Self::Skipped => "Skipped",
            Self::NotSent => "Not sent",
        }
    }

    pub fn label_in(self, action: Action) -> &'static str {
        if self == Self::Succeeded && action != Action::Replay { "Discarded" } else { self.label() }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::FailedAgain => "same error",
            Self::FailedOtherwise => "another error",
            Self::Queued => "accepted, no outcome yet",
            Self::Untracked => "accepted; the server keeps no outcome",
            Self::Unknown => "no clear reply; not sent again",
            Self::Refused => "nothing was changed",
            Self::Skipped => "changed, on hold, already sent or not safe to send; each line says which",
            Self::Succeeded | Self::Sending | Self::NotSent => "",
        }
    }

    /// The server may have acted on it, so the duplicate guard counts it.
    pub fn may_have_been_sent(self) -> bool {
        !matches!(self, Self::NotSent | Self::Skipped | Self::Refused)
    }

    /// It has had its turn, and was neither passed over nor put back.
    pub fn was_tried(self) -> bool {
        !matches!(self, Self::NotSent | Self::Skipped)
    }

    /// The server took it, and it has not come back.
    pub fn has_left_the_queue(self) -> bool {
        matches!(self, Self::Succeeded | Self::Queued | Self::Untracked)
    }

    /// Sent, and asking the server may tell more.
    pub fn is_awaited(self) -> bool {
        matches!(self, Self::Sending | Self::Unknown | Self::Queued)
    }

    /// Sent, and it may yet turn up in the list again.
    pub fn is_open(self) -> bool {
        self.is_awaited() || self == Self::Untracked
    }

    pub fn has_failed_again(self) -> bool {
        matches!(self, Self::FailedAgain | Self::FailedOtherwise)
    }

    /// It counts toward a run's automatic stop.
    pub fn is_failure(self) -> bool {
        self.has_failed_again() || matches!(self, Self::Refused | Self::Unknown)
    }

    /// Reports can come late and from two tabs, so an outcome may only be replaced by one that says more.
    pub fn may_become(self, next: Self) -> bool {
        match self {
            Self::NotSent => matches!(next, Self::Sending | Self::Skipped | Self::Refused),
            Self::Sending | Self::Unknown => next != Self::Sending,
            Self::Queued => matches!(next, Self::Succeeded | Self::Untracked) || next.has_failed_again(),
            Self::Untracked => next == Self::Succeeded || next.has_failed_again(),
            _ => false,
        }
    }

    /// As it is exported and sent to `audit.url`.
    pub fn exported_name(self) -> String {
        (if self == Self::Untracked { Self::Queued } else { self }).name()
    }

    /// As it is stored and linked to.
    pub fn name(self) -> String {
        serde_json::to_string(&self).unwrap_or_default().replace('"', "")
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|outcome| outcome.name() == name)
    }
}

/// How many letters have each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally([usize; Outcome::ALL.len()]);

impl Tally {
    pub fn of(&self, outcome: Outcome) -> usize {
        self.0[outcome as usize]
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    pub fn failures(self) -> usize {
        self.present().filter(|(outcome, _)| outcome.is_failure()).map(|(_, count)| count).sum()
    }

    /// The outcomes that some letter has, with their counts.
    pub fn present(self) -> impl Iterator<Item = (Outcome, usize)> {
        Outcome::ALL.into_iter().zip(self.0).filter(|(_, count)| *count > 0)
    }

    /// If the run is not live, a letter left as Sending was interrupted, and counts as Unknown.
    pub fn as_read(mut self, is_live: bool) -> Self {
        self.shift(Outcome::Sending, Outcome::Unknown, if is_live { 0 } else { self.of(Outcome::Sending) });
        self
    }

    pub(super) fn add(&mut self, outcome: Outcome, count: usize) {
        self.0[outcome as usize] += count;
    }

    pub(super) fn shift(&mut self, from: Outcome, to: Outcome, count: usize) {
        self.0[from as usize] -= count;
        self.add(to, count);
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self(std::array::from_fn(|index| sum.0[index] + tally.0[index])))
    }
}
