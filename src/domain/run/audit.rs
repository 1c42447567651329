//! Runs as others read them: lines of the audit log, entries for `audit.url`, and the hand-over summary.

use std::fmt::Write;
use std::ops::Range;

use super::ledger::{Ledger, Run};
use super::outcome::Outcome;
use super::record::State;
use crate::domain::cause::CauseNote;
use crate::domain::format::csv::csv_row;
use crate::domain::format::json::{self, quote};
use crate::domain::format::time::to_iso;
use crate::domain::letter::{Action, SideEffectNote};
use crate::domain::text::Needle;

/// Keeps a request well under the 1 MB that proxies commonly allow, and Express's 100 kB.
const MOST_LETTERS_IN_AN_ENTRY: usize = 250;

/// One letter of one run: the run's place in the ledger, and the target's in the run.
pub type Line = (usize, usize);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineFilter {
    pub text: String,
    pub action: Option<Action>,
    pub outcome: Option<Outcome>,
    pub run: Option<String>,
}

/// Newest run first. `is_live` says whether some tab is sending a run.
pub fn lines(ledger: &Ledger, filter: &LineFilter, is_live: &dyn Fn(&Run) -> bool) -> Vec<Line> {
    let needles: Vec<_> = filter.text.split_whitespace().map(Needle::new).collect();
    let mut lines = Vec::new();
    for (position, run) in ledger.runs().iter().enumerate().rev() {
        let intent = &run.intent;
        if filter.action.is_some_and(|action| action != intent.action)
            || filter.run.as_ref().is_some_and(|id| **id != *run.id)
        {
            continue;
        }
        let about =
            [&*run.id, &intent.operator, &intent.note, &intent.backend_name, &to_iso(run.started_at)].join("\n");
        let unmet: Vec<_> = needles.iter().filter(|needle| !needle.is_in(&about)).collect();
        let is_live = is_live(run);
        let is_wanted = |index: &usize| {
            let identity = &run.targets[*index].identity;
            let texts = [Some(&identity.id), Some(&identity.queue), run.progress[*index].new_id.as_ref()];
            filter.outcome.is_none_or(|outcome| outcome == run.outcome_of(*index, is_live))
                && unmet.iter().all(|needle| texts.iter().flatten().any(|text| needle.is_in(text)))
        };
        lines.extend((0..run.targets.len()).filter(is_wanted).map(|index| (position, index)));
    }
    lines
}

/// A field's name and its value as JSON.
type Fields = Vec<(&'static str, String)>;

fn run_fields(run: &Run) -> Fields {
    let intent = &run.intent;
    vec![
        ("run", quote(&run.id)),
        ("startedAt", quote(&to_iso(run.started_at))),
        ("operator", quote(&intent.operator)),
        ("action", quote(&intent.action.label().to_ascii_lowercase())),
        ("backend", quote(&intent.backend_name)),
        ("scope", quote(&intent.scope)),
        ("note", quote(&intent.note)),
        ("force", intent.forced_to.is_some().to_string()),
        ("reextract", intent.reextract.to_string()),
    ]
}

fn or_null(text: Option<&str>) -> String {
    text.map_or_else(|| "null".into(), quote)
}

fn target_fields(run: &Run, index: usize) -> Fields {
    let target = &run.targets[index];
    vec![
        ("queue", quote(&target.identity.queue)),
        ("id", quote(&target.identity.id)),
        ("failedAt", or_null(target.identity.failed_at.map(to_iso).as_deref())),
        ("cause", or_null(run.intent.causes.get(target.cause).map(|cause| &*cause.id))),
    ]
}

fn letter_fields(run: &Run, index: usize, is_live: bool) -> Fields {
    let (progress, outcome) = (&run.progress[index], run.outcome_of(index, is_live));
    let sent_at = progress.sent_at.filter(|_| outcome.may_have_been_sent());
    let mut fields = target_fields(run, index);
    fields.extend([
        ("sentAt", or_null(sent_at.map(to_iso).as_deref())),
        ("outcome", quote(&outcome.name())),
        ("detail", or_null(progress.detail.as_deref())),
        ("newId", or_null(progress.new_id.as_deref())),
        ("sideEffects", or_null(side_effects(run, index, is_live).as_deref())),
    ]);
    fields
}

/// What a letter's write reached beyond it; or, with no reply on record, what the operator had accepted.
pub fn side_effects(run: &Run, index: usize, is_live: bool) -> Option<String> {
    let effects: Vec<_> = match (run.outcome_of(index, is_live), &*run.progress[index].side_effects) {
        (Outcome::Unknown, []) => run.targets[index].side_effects.iter().map(|kind| kind.summary().into()).collect(),
        (_, notes) => notes.iter().map(SideEffectNote::describe).collect(),
    };
    (!effects.is_empty()).then(|| effects.join(". "))
}

/// The lines as CSV, or else as JSON Lines.
pub fn export(ledger: &Ledger, lines: &[Line], is_csv: bool, is_live: &dyn Fn(&Run) -> bool) -> String {
    let mut text = String::new();
    for (position, index) in lines {
        let run = &ledger.runs()[*position];
        let fields = [run_fields(run), letter_fields(run, *index, is_live(run))].concat();
        if !is_csv {
            text.extend([&json::object(fields), "\n"]);
            continue;
        }
        if text.is_empty() {
            text = format!("\u{feff}{}", csv_row(&mut fields.iter().map(|(name, _)| (*name).into())));
        }
        let values = fields.iter().map(|(_, value)| json::Json::from_raw(value));
        text += &csv_row(&mut values.map(|value| if value.is_null() { "".into() } else { value.text() }));
    }
    text
}

/// What has happened in a run since a record, as JSON. An entry's id names its content, so a repeat can be dropped.
pub fn entries_since(run: &Run, since: u64, is_live: bool) -> Vec<String> {
    let entry = |id: String, kind: &str, more: Fields, letters: &mut dyn Iterator<Item = Fields>| {
        let letters = format!("[{}]", letters.map(json::object).collect::<Vec<_>>().join(","));
        let head = vec![("id", quote(&id)), ("kind", quote(kind))];
        json::object([head, run_fields(run), more, vec![("letters", letters)]].concat())
    };
    let mut entries = Vec::new();
    for (part, range) in parts(run.targets.len()).filter(|_| since == 0) {
        let letters = &mut range.map(|index| target_fields(run, index));
        entries.push(entry(
            format!("{}-intent-{part}", run.id),
            "intent",
            vec![("count", run.targets.len().to_string())],
            letters,
        ));
    }
    let changed: Vec<_> = (0..run.targets.len()).filter(|index| run.progress[*index].changed_in > since).collect();
    for (part, range) in parts(changed.len()).filter(|_| !changed.is_empty() || run.state != State::Running) {
        let id = format!("{}-outcome-{since}-{}-{part}", run.id, run.changed_in);
        let state = vec![
            ("sequence", run.changed_in.to_string()),
            ("state", serde_json::to_string(&run.state).unwrap_or_default()),
        ];
        entries.push(entry(
            id,
            "outcome",
            state,
            &mut changed[range].iter().map(|index| letter_fields(run, *index, is_live)),
        ));
    }
    entries
}

/// At least one.
fn parts(count: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let starts = (0..count.max(1)).step_by(MOST_LETTERS_IN_AN_ENTRY);
    starts.map(move |start| start..count.min(start + MOST_LETTERS_IN_AN_ENTRY)).enumerate()
}

/// How a run stands, in a word or two.
pub fn standing(run: &Run, is_live: bool) -> &'static str {
    match run.state {
        State::Running if is_live => "Running",
        State::Running => "Interrupted",
        State::Paused | State::Asking => "Paused",
        State::Stopped => "Stopped itself",
        State::Cancelled => "Cancelled",
        State::Finished => "Finished",
    }
}

/// A note for whoever takes over. `describe` gives a cause's text, where the console still has it.
pub fn summary(run: &Run, is_live: bool, describe: &dyn Fn(&CauseNote) -> String) -> String {
    const MOST_IDS: usize = 20;
    let intent = &run.intent;
    let mut text = format!(
        "{} of {} on {}: {}\n",
        intent.action.label(),
        run.targets.len(),
        intent.backend_name,
        standing(run, is_live)
    );
    let force = if intent.forced_to.is_some() { "yes" } else { "" };
    let started = to_iso(run.started_at);
    let facts = [
        ("Run", &*run.id),
        ("Started", &started),
        ("By", &intent.operator),
        ("Chosen as", &intent.scope),
        ("Force", force),
        ("Note", &intent.note),
        ("Why it halted", &run.reason),
    ];
    for (label, value) in facts.into_iter().filter(|(_, value)| !value.is_empty()) {
        _ = writeln!(text, "{label}: {value}");
    }
    text += "\nCauses\n";
    let mut counts = vec![0_usize; intent.causes.len()];
    for target in &run.targets {
        counts.get_mut(target.cause).into_iter().for_each(|count| *count += 1);
    }
    for (cause, count) in intent.causes.iter().zip(counts) {
        _ = writeln!(text, "- {count} {}: {}", cause.category.label(), describe(cause));
    }
    text += "\nOutcomes\n";
    for (outcome, count) in run.receipt(is_live).present() {
        _ = write!(text, "- {count} {}", outcome.label());
        if !outcome.meaning().is_empty() {
            _ = write!(text, " ({})", outcome.meaning());
        }
        if outcome.is_failure() {
            let indexes = (0..run.targets.len()).filter(|index| run.outcome_of(*index, is_live) == outcome);
            let ids: Vec<&str> = indexes.take(MOST_IDS).map(|index| &*run.targets[index].identity.id).collect();
            _ = write!(text, ": {}{}", ids.join(", "), if count > MOST_IDS { ", …" } else { "" });
        }
        text.push('\n');
    }
    text
}
