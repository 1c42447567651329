//! What may be done to a queue, as data: an action that is unavailable carries the reason that the operator reads.

use serde::{Deserialize, Serialize};

use super::model::Status;
use crate::domain::text::{Sentence, Text, read_sentence};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Replay,
    Discard,
    /// Deletes a whole queue, for backends that cannot discard one letter.
    Purge,
}

impl Action {
    pub const ALL: [Self; 3] = [Self::Replay, Self::Discard, Self::Purge];

    pub fn label(self) -> &'static str {
        match self {
            Self::Replay => "Replay",
            Self::Discard => "Discard",
            Self::Purge => "Purge",
        }
    }

    pub fn resulting_status(self) -> Status {
        if self == Self::Replay { Status::Replayed } else { Status::Discarded }
    }
}

/// `Err` holds a sentence that says why not.
pub type Capability = Result<(), &'static str>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    /// Empty for the single list of a backend whose letters name their own queues.
    pub name: Text,
    /// How many dead letters the server holds, where it can say so cheaply.
    pub count: Option<usize>,
    /// Changes whenever the dead letters do, where the server offers such a thing cheaply.
    pub revision: Option<String>,
    #[serde(deserialize_with = "read_sentence")]
    pub replay: Capability,
    #[serde(deserialize_with = "read_sentence")]
    pub discard: Capability,
    /// `None` where purging is not offered at all.
    #[serde(deserialize_with = "read_sentence")]
    pub purge: Option<Capability>,
    /// What to know before a replay: no worker, a paused queue.
    pub replay_warnings: Vec<String>,
    /// Changes when the queue's workers or producers do something, which is when a letter may have failed.
    pub activity: Option<String>,
    /// What to know at all times, such as that the server is about to evict letters.
    pub notice: Option<String>,
}

impl Queue {
    /// A queue that allows nothing until its adapter says otherwise.
    pub fn new(name: Text, count: Option<usize>) -> Self {
        Self {
            name,
            count,
            revision: None,
            replay: Err("This backend cannot replay."),
            discard: Err("This backend cannot discard."),
            purge: None,
            replay_warnings: Vec::new(),
            activity: None,
            notice: None,
        }
    }

    pub fn allows(&self, action: Action) -> Capability {
        match action {
            Action::Replay => self.replay,
            Action::Discard => self.discard,
            Action::Purge => self.purge.unwrap_or(Err("This backend cannot purge.")),
        }
    }

    /// Whether the action is possible on the one of `queues` that holds the letters of `name`.
    pub fn allows_among<'a>(mut queues: impl Iterator<Item = &'a Self>, action: Action, name: &str) -> Capability {
        queues.find(|queue| queue.holds(name)).ok_or("The server no longer lists this queue.")?.allows(action)
    }

    pub fn holds(&self, queue: &str) -> bool {
        self.name.is_empty() || *self.name == *queue
    }
}

/// How a backend behaves, in the ways that loading and runs must allow for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts, and always set by name")]
pub struct BackendProfile {
    /// How many letters to ask for at first, and at most.
    pub first_page: usize,
    pub largest_page: usize,
    /// A new letter is always on the first page, and that page is cheap enough to poll.
    pub lists_newest_first: bool,
    /// A letter's error takes a request of its own.
    pub lists_without_errors: bool,
    pub failure_shows: FailureShows,

    /// A few failing replays hold up live traffic.
    pub is_fragile: bool,
    pub can_reextract: bool,
    /// The server has a duplicate guard of its own, which Force also lifts.
    pub takes_force: bool,
    /// The most letters a second that the server's rate limit leaves room for.
    pub greatest_rate: Option<u32>,
    /// The server mishandles concurrent writes.
    pub takes_one_write_at_a_time: bool,
    /// How a letter's payload can be changed, or why it cannot.
    #[serde(deserialize_with = "read_sentence")]
    pub editing: Result<Editing, Sentence>,
    /// Whether it takes new messages.
    #[serde(deserialize_with = "read_sentence")]
    pub adding: Capability,
    /// It reads numbers as JavaScript does, so a long one may not be as the producer wrote it.
    pub rounds_numbers: bool,
    pub is_demo: bool,
    /// Why a letter may have no error text.
    #[serde(deserialize_with = "read_sentence")]
    pub missing_error: Sentence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Editing {
    /// By a request of its own, before the replay.
    Separate,
    /// Every replay carries its payload.
    WithReplay,
}

/// How the console learns that a replayed letter failed again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureShows {
    /// By requesting that one letter.
    OnRequest,
    /// Only when it turns up in the list again.
    InList,
    Never,
}

impl Default for BackendProfile {
    fn default() -> Self {
        Self {
            first_page: 10,
            largest_page: 1000,
            lists_newest_first: false,
            lists_without_errors: false,
            failure_shows: FailureShows::OnRequest,

            is_fragile: false,
            can_reextract: false,
            takes_force: false,
            greatest_rate: None,
            takes_one_write_at_a_time: false,
            editing: Err("This backend cannot change a payload."),
            adding: Err("This backend cannot add a message."),
            rounds_numbers: false,
            is_demo: false,
            missing_error: "The backend has no error text for this letter.",
        }
    }
}
