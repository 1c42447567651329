//! What a write does beyond its own letter.
//!
//! Adapters declare side effects on the letters that they read. The dialog names them, the gate sends a letter only
//! with the consent that each kind needs, and the audit log records them.

use serde::{Deserialize, Serialize};

use super::capability::Action;
use crate::domain::format::time::Millis;
use crate::domain::text::Text;

/// The audit log names this many of those affected, and counts them all.
const MOST_NAMED: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SideEffectKind {
    /// The job's parent stops waiting for it, and runs without its result.
    RunsParent,
    DeletesChildren,
    /// The handler of a parent runs before its children have completed.
    RunsBeforeChildren,
    /// If the letter fails again, the server deletes the letters that are past its [`Retention`].
    TrimsQueue,
    ReachesOtherHandlers,
    /// The server does not look at the job's parent, children or dependencies.
    IgnoresDependants,
}

/// What it takes for a write with a side effect to be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// The dialog warns of it.
    Warning,
    /// The letter is left out unless the operator ticks a box that names the effect.
    Tick,
    /// The run waits until the effect no longer applies.
    Wait,
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SideEffect {
    pub kind: SideEffectKind,
    /// Empty where the backend cannot name them.
    pub affected: Vec<Affected>,
}

/// A job or a handler that a side effect reaches.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Affected {
    pub queue: Text,
    pub name: Text,
    pub is_dead_letter: bool,
}

/// A side effect as the audit log keeps it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SideEffectNote {
    pub kind: SideEffectKind,
    pub count: usize,
    pub names: Vec<String>,
}

/// Which of a queue's dead letters the server keeps. It deletes the others whenever a job with this setting fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Retention {
    pub age: Option<Millis>,
    pub count: Option<usize>,
}

impl SideEffectKind {
    pub const ALL: [Self; 6] = [
        Self::RunsParent,
        Self::DeletesChildren,
        Self::RunsBeforeChildren,
        Self::TrimsQueue,
        Self::ReachesOtherHandlers,
        Self::IgnoresDependants,
    ];

    pub fn action(self) -> Action {
        if matches!(self, Self::RunsParent | Self::DeletesChildren) { Action::Discard } else { Action::Replay }
    }

    pub fn consent(self) -> Consent {
        match self {
            Self::RunsParent | Self::DeletesChildren | Self::TrimsQueue => Consent::Tick,
            Self::RunsBeforeChildren => Consent::Wait,
            Self::ReachesOtherHandlers => Consent::Warning,
            Self::IgnoresDependants => Consent::Never,
        }
    }

    /// Why a letter with this effect is not sent.
    pub fn reason(self) -> &'static str {
        match self {
            Self::RunsParent => "Discarding a child lets its waiting parent run without it.",
            Self::DeletesChildren => "Discarding a parent also deletes its children, live ones too.",
            Self::RunsBeforeChildren => "A parent is replayed only once its children have completed.",
            Self::TrimsQueue => {
                "If a replay fails again, the server deletes the dead letters that are past the queue's retention."
            }
            Self::ReachesOtherHandlers => "A replay goes to every handler of its queue.",
            Self::IgnoresDependants => {
                "This job has a parent, children or dependencies, whose state a retry does not check."
            }
        }
    }

    /// As the audit log puts it, before the names of those affected.
    pub fn summary(self) -> &'static str {
        match self {
            Self::RunsParent => "Lets its parent run without it",
            Self::DeletesChildren => "Deletes its children",
            Self::RunsBeforeChildren => "Runs before its children",
            Self::TrimsQueue => "If it fails, deletes the letters past retention",
            Self::ReachesOtherHandlers => "Also goes to other handlers",
            Self::IgnoresDependants => "Ignores its dependants",
        }
    }
}

impl SideEffect {
    pub fn new(kind: SideEffectKind, affected: Vec<Affected>) -> Self {
        Self { kind, affected }
    }

    pub fn note(&self) -> SideEffectNote {
        SideEffectNote::of(self.kind, self.affected.len(), self.affected.iter().cloned())
    }
}

impl SideEffectNote {
    pub fn of(kind: SideEffectKind, count: usize, affected: impl Iterator<Item = Affected>) -> Self {
        let name = |Affected { queue, name, .. }| match kind {
            SideEffectKind::ReachesOtherHandlers => format!("{name}"),
            _ => format!("{queue}/{name}"),
        };
        Self { kind, count, names: affected.take(MOST_NAMED).map(name).collect() }
    }

    /// "orders/1, orders/2 and 3 more".
    pub fn list(&self) -> String {
        match (self.names.len(), self.count.saturating_sub(self.names.len())) {
            (0, 0) => "the server cannot say which".into(),
            (0, count) => count.to_string(),
            (_, 0) => self.names.join(", "),
            (_, more) => format!("{} and {more} more", self.names.join(", ")),
        }
    }

    pub fn describe(&self) -> String {
        format!("{}: {}", self.kind.summary(), self.list())
    }
}
