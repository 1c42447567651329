//! When a run must stop by itself.

use super::model::Run;
use super::outcome::Outcome;

const RECENT_LETTERS: usize = 40;
/// How far back the recent letters are looked for, past skipped ones.
const FARTHEST_BACK: usize = 2000;

/// Why the run must stop, if it must. Failures are counted against at least `least_sample` letters.
///
/// The letters judged are those sent just before the latest failure, not the latest sent. So a slow worker's failures
/// still count, and so do successes that the backend never reports.
pub fn reason_to_stop(run: &Run, least_sample: usize) -> Option<String> {
    let summary = &run.summary;
    if summary.repeats > summary.repeats_seen {
        return Some(
            "The server delivered a letter more often than it was sent: someone else replayed it too, or the browser \
             repeated a request whose connection had dropped. Nothing more is being sent."
                .into(),
        );
    }
    let last_failure = summary.last_failure?;
    let judged = |index| Some(&run.line(index)?.progress).filter(|progress| summary.judges(progress));
    let recent = (0..=last_failure).rev().take(FARTHEST_BACK).filter_map(judged);
    let sample: Vec<Outcome> = recent.take(RECENT_LETTERS).map(|progress| progress.outcome).collect();
    let failures = sample.iter().filter(|outcome| outcome.is_failure()).count();
    let size = sample.len().max(least_sample);
    if failures * 100 <= summary.intent.pace.stop_percent as usize * size {
        return None;
    }
    let verb =
        if sample.iter().any(|outcome| outcome.has_failed_again()) { "failed again" } else { "did not go through" };
    let later = (last_failure + 1..).take(size - sample.len()).filter_map(judged).map(|progress| progress.outcome);
    let all: Vec<_> = sample.iter().copied().chain(later).collect();
    // The receipt goes on counting after this is recorded.
    let bound = if all.iter().any(|outcome| outcome.is_awaited()) { "At least " } else { "" };
    Some(format!("{bound}{failures} of the last {} {verb}. Nothing more is being sent.", all.len()))
}

/// The same for a trial, whose few letters are the whole sample.
pub fn trial_failure(run: &Run) -> Option<String> {
    reason_to_stop(run, run.summary.intent.pace.first)
}
