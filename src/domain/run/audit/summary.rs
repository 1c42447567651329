//! A note for whoever takes over.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::export::steering;
use crate::domain::cause::CauseNote;
use crate::domain::format::time::to_iso;
use crate::domain::run::model::Run;
use crate::domain::run::{EditState, Outcome, RunLine};

const MOST_IDS: usize = 20;

/// `describe` gives a cause's text. Every page of the run must have been read.
pub fn summary(run: &Run, is_live: bool, describe: &dyn Fn(&CauseNote) -> String) -> String {
    let (summary, intent) = (&run.summary, &run.summary.intent);
    let (action, standing) = (intent.label(), summary.standing(is_live));
    let mut text = format!("{action} of {} on {}: {standing}\n", summary.count(), intent.backend_name);
    let mut seen = FxHashSet::default();
    let queues = run.queues().filter(|queue| seen.insert(*queue));
    let facts = [
        ("Run", &*summary.id),
        ("Started", &to_iso(summary.started_at)),
        ("By", &intent.operator),
        ("Queues", &queues.map(|queue| &**queue).collect::<Vec<_>>().join(", ")),
        ("Chosen as", &intent.scope),
        ("Edited", &edits(run).unwrap_or_default()),
        ("Force", if intent.forced_to.is_some() { "yes" } else { "" }),
        ("Note", &intent.note),
        ("Since then", &steering(summary).unwrap_or_default()),
        ("Why it halted", &summary.reason),
        ("Delivered more than once", &if summary.repeats > 0 { summary.repeats.to_string() } else { String::new() }),
    ];
    for (label, value) in facts.into_iter().filter(|(_, value)| !value.is_empty()) {
        _ = writeln!(text, "{label}: {value}");
    }

    text += "\nCauses\n";
    for group in intent.groups() {
        let cause = &group.cause;
        let count = if cause.count > 0 {
            cause.count
        } else {
            run.lines().filter(|(_, line)| intent.causes.get(line.target.cause) == Some(cause)).count()
        };
        _ = writeln!(text, "- {count} {}: {}", cause.category.label(), describe(cause));
    }

    text += "\nOutcomes\n";
    for (outcome, count) in summary.receipt(is_live).present() {
        _ = write!(text, "- {count} {}", outcome.label_in(intent.action));
        if outcome == Outcome::Skipped {
            for (reason, count) in run.skip_reasons() {
                _ = write!(text, "\n  - {count}: {reason}");
            }
        } else if !outcome.meaning().is_empty() {
            _ = write!(text, " ({})", outcome.meaning());
        }
        if outcome.is_failure() {
            let lines = run.lines().filter(|(_, line)| line.outcome(is_live) == outcome);
            let ids: Vec<&str> = lines.take(MOST_IDS).map(|(_, line)| &*line.target.identity.id).collect();
            _ = write!(text, ": {}{}", ids.join(", "), if count > MOST_IDS { ", …" } else { "" });
        }
        text.push('\n');
    }
    text
}

fn edits(run: &Run) -> Option<String> {
    let is_edited =
        |line: &RunLine| line.progress.edit != EditState::Unedited || line.progress.outcome.may_have_been_sent();
    let count = run.lines().filter(|(_, line)| is_edited(line)).count();
    Some(format!("{}, in {count} of the payloads", run.summary.intent.edited_paths()?))
}
