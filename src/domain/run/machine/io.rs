//! What the machine is told, and what it asks for. Letters are named by their places in the run.

use super::batch::Batch;
use crate::domain::format::time::Millis;
use crate::domain::letter::SideEffectNote;
use crate::domain::run::outcome::Outcome;
use crate::domain::text::Text;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Time has passed, or the ledger may have changed.
    Tick,
    Checked(usize, Checked),
    /// Whether another letter could be read, when this one could not.
    Probed(usize, bool),
    /// With the letters that the batch claimed.
    Recorded(Vec<usize>),
    RecordFailed,
    Edited(usize, Written),
    Written(usize, Written),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Take the second look at a letter.
    Check(usize),
    /// Read the `other` letter, to learn whether a fault is the server's or only the `failing` letter's.
    Probe {
        failing: usize,
        other: usize,
    },
    Record(Batch),
    /// Change the letter's payload, but not after the deadline.
    Edit {
        target: usize,
        deadline: Millis,
    },
    /// Send one request, but not after the deadline.
    Write {
        target: usize,
        deadline: Millis,
    },
}

/// What a second look found.
#[derive(Clone, Debug, PartialEq)]
pub enum Checked {
    /// The same dead letter. The write has these side effects, and each has its consent.
    Ready(Vec<SideEffectNote>),
    /// The same dead letter, but its payload must be changed first.
    NeedsEdit,
    /// Someone has replayed, discarded or replaced it.
    Taken(&'static str),
    /// The write would have a side effect that was not accepted.
    Unsafe(String),
    /// The write would have a side effect now, but not after a wait.
    NotYet(String),
    Forbidden(&'static str),
    Failed(Trouble),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Written {
    Accepted {
        outcome: Outcome,
        new_id: Option<Text>,
    },
    /// `has_moved` if the letter turned out to have changed since its look.
    Refused {
        reason: String,
        has_moved: bool,
    },
    /// The deadline had passed, and nothing was sent.
    TooLate,
    /// Plainly not carried out, for a reason that is not the letter's own.
    NotDone(Trouble),
    /// It may or may not have been carried out.
    Unknown(Trouble),
}

/// A fault, as far as it bears on the rest of the run.
#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub reason: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TroubleKind {
    /// It may be over in a moment.
    Passing,
    RateLimited,
    /// The operator can mend it, and then resume.
    NeedsOperator,
    /// The login has expired, or it may not touch this one letter.
    Denied,
    /// Every further write would meet it too, or do harm.
    Fatal,
}
