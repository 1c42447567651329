//! What an operator should know before a replay.

use rustc_hash::FxHashSet;

use super::model::{Plan, Planned, Surroundings};
use crate::domain::cause::Cause;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::Category;

/// A cause that failed within this long is taken to be failing still.
const STILL_FAILING: Millis = 60 * SECOND;
const LONGEST_CAUSE_NAMED: usize = 70;

const COMES_BACK: &str = "a Permanent error, which comes back unless something has been fixed.";

impl Plan {
    /// A fix is the answer to a Permanent error, so it needs no warning of one.
    pub(super) fn drop_permanent_warning(&mut self) {
        self.warnings.retain(|warning| !warning.ends_with(COMES_BACK));
    }
}

pub(super) fn replay_warnings(letters: &[Planned], around: &Surroundings) -> Vec<String> {
    let mut warnings = Vec::new();
    let permanent = letters.iter().filter(|planned| planned.category == Category::Permanent).count();
    if permanent > 0 {
        let subject = match (permanent, letters.len()) {
            (_, 1) => "This letter has",
            (permanent, all) if permanent == all => "These letters have",
            _ => "Some of these letters have",
        };
        warnings.push(format!("{subject} {COMES_BACK}"));
    }
    if let Some((cause, failed_at)) = latest_failure(letters, around) {
        let (cause, age) = (cause.describe(), (around.now - failed_at).max(0) / SECOND);
        let end = cause.floor_char_boundary(LONGEST_CAUSE_NAMED);
        let cut = if end < cause.len() { "…" } else { "" };
        warnings.push(format!("“{}{cut}” last failed {age} s ago, so it may still be failing.", &cause[..end]));
    }
    for queue in around.queues {
        if letters.iter().any(|planned| queue.holds(&planned.letter.identity.queue)) {
            warnings.extend(queue.replay_warnings.iter().cloned());
        }
    }
    warnings
}

/// The latest failure with one of the plan's causes, if it is recent.
fn latest_failure<'a>(letters: &[Planned], around: &Surroundings<'a>) -> Option<(&'a Cause, Millis)> {
    let causes: FxHashSet<&str> = letters.iter().map(|planned| &*planned.cause.id).collect();
    let entries = around.inventory.entries().map(|(_, entry)| entry);
    let recent = entries.take_while(|entry| entry.failed_at > Some(around.now - STILL_FAILING));
    let mut failures =
        recent.filter_map(|entry| Some((&**around.inventory.causes().get(entry.cause), entry.failed_at?)));
    failures.find(|(cause, _)| causes.contains(&*cause.id))
}
