//! The audit log's lines as CSV and JSON Lines, and its entries for `audit.url`. Users' scripts rely on these names.

use serde::Serialize;

use super::line::AuditLine;
use crate::domain::format::csv::csv_row;
use crate::domain::format::json::{Json, encode};
use crate::domain::format::time::to_iso;
use crate::domain::letter::SideEffectKind;
use crate::domain::run::model::{Run, RunSummary};
use crate::domain::run::record::State;
use crate::domain::run::{RecordedRemark, Remark};
use crate::domain::text::Text;

/// Keeps a request well under the 1 MB that proxies commonly allow, and Express's 100 kB.
const MOST_LETTERS_IN_AN_ENTRY: usize = 250;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct RunFields<'a> {
    run: &'a str,
    started_at: String,
    operator: &'a str,
    action: String,
    backend: &'a str,
    scope: &'a str,
    note: &'a str,
    force: bool,
    reextract: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct TargetFields<'a> {
    queue: &'a str,
    id: &'a str,
    failed_at: Option<String>,
    cause: Option<&'a str>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct OutcomeFields<'a> {
    #[serde(flatten)]
    target: TargetFields<'a>,
    sent_at: Option<String>,
    outcome: String,
    detail: Option<Text>,
    new_id: Option<&'a str>,
    side_effects: Option<String>,
}

#[derive(Default, Serialize)]
struct ExportedLine<'a> {
    #[serde(flatten)]
    run: RunFields<'a>,
    #[serde(flatten)]
    letter: OutcomeFields<'a>,
    /// Who paused, resumed or cancelled the run.
    steering: Option<String>,
    #[serde(flatten)]
    repair: RepairFields,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct RepairFields {
    edit: Option<String>,
    from_file: bool,
}

#[derive(Serialize)]
struct AuditEntry<'a> {
    id: String,
    #[serde(flatten)]
    run: RunFields<'a>,
    #[serde(flatten)]
    content: EntryContent<'a>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum EntryContent<'a> {
    Intent { count: usize, letters: Vec<IntendedLetter<'a>> },
    Outcome { sequence: u64, state: State, steering: Option<String>, letters: Vec<DeliveredOutcome<'a>> },
    Remark { cause: &'a str, until: Option<String> },
}

#[derive(Serialize)]
struct DeliveredOutcome<'a> {
    #[serde(flatten)]
    letter: OutcomeFields<'a>,
    #[serde(flatten)]
    repair: RepairFields,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct IntendedLetter<'a> {
    #[serde(flatten)]
    target: TargetFields<'a>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    side_effects: &'a [SideEffectKind],
}

impl AuditLine {
    pub fn json_line(&self, run: &RunSummary) -> String {
        encode(&self.exported(run)) + "\n"
    }

    pub fn csv_line(&self, run: &RunSummary) -> String {
        csv_of(&self.exported(run))
    }

    fn repair_fields(&self) -> RepairFields {
        RepairFields { edit: self.edit(), from_file: self.intent.is_from_file() }
    }

    fn exported<'a>(&'a self, run: &'a RunSummary) -> ExportedLine<'a> {
        let fields = RunFields { force: self.intent.forces(&self.target), ..run_fields(run) };
        ExportedLine {
            run: fields,
            letter: self.outcome_fields(),
            steering: steering(run),
            repair: self.repair_fields(),
        }
    }

    fn target_fields(&self) -> TargetFields<'_> {
        let identity = &self.target.identity;
        let cause = self.cause().map(|cause| &*cause.id);
        TargetFields { queue: &identity.queue, id: &identity.id, failed_at: identity.failed_at.map(to_iso), cause }
    }

    fn outcome_fields(&self) -> OutcomeFields<'_> {
        OutcomeFields {
            target: self.target_fields(),
            sent_at: self.sent_at().map(to_iso),
            outcome: self.outcome.exported_name(),
            detail: self.progress.detail.clone(),
            new_id: self.progress.new_id.as_deref(),
            side_effects: self.side_effects(),
        }
    }
}

impl RecordedRemark {
    pub fn json_line(&self) -> String {
        encode(&self.exported()) + "\n"
    }

    pub fn csv_line(&self) -> String {
        csv_of(&self.exported())
    }

    /// For `audit.url`.
    pub fn entry(&self) -> String {
        let content =
            EntryContent::Remark { cause: &self.remark.cause.id, until: self.remark.kind.until().map(to_iso) };
        encode(&AuditEntry { id: self.id.to_string(), run: self.exported().run, content })
    }

    fn exported(&self) -> ExportedLine<'_> {
        let Remark { kind, backend_name, operator, text, cause, .. } = &*self.remark;
        let (started_at, action) = (to_iso(self.at), kind.label().to_ascii_lowercase());
        let run = RunFields {
            run: &self.id,
            started_at,
            operator,
            action,
            backend: backend_name,
            note: text,
            ..RunFields::default()
        };
        let target = TargetFields { cause: Some(&cause.id), ..TargetFields::default() };
        let detail = kind.until().map(|until| format!("Until {}", to_iso(until)).into());
        ExportedLine {
            run,
            letter: OutcomeFields { target, detail, ..OutcomeFields::default() },
            ..ExportedLine::default()
        }
    }
}

fn csv_of(line: &ExportedLine) -> String {
    let json = encode(line);
    csv_row(
        &mut Json::from_raw(&json).members().map(|(_, value)| if value.is_null() { "".into() } else { value.text() }),
    )
}

/// With a byte order mark, without which Excel does not read UTF-8.
pub fn csv_header() -> String {
    let json = encode(&ExportedLine::default());
    format!("\u{feff}{}", csv_row(&mut Json::from_raw(&json).members().map(|(name, _)| name)))
}

/// What has happened in a run since record `since`, as JSON entries. The same content always has the same id, so that
/// the receiver can drop repeats. The pages that have changed since then must have been read.
pub fn entries_since(run: &Run, since: u64, is_live: bool) -> Vec<String> {
    let summary = &run.summary;
    let lines = run.lines().filter(|(_, line)| since == 0 || line.progress.changed_in > since);
    let lines: Vec<_> = lines.map(|(index, line)| AuditLine::new(summary, index, line, is_live)).collect();
    let entry = |id, content| encode(&AuditEntry { id, run: run_fields(summary), content });
    let mut entries = Vec::new();
    for (part, lines) in lines.chunks(MOST_LETTERS_IN_AN_ENTRY).enumerate().filter(|_| since == 0) {
        let letters = lines
            .iter()
            .map(|line| IntendedLetter { target: line.target_fields(), side_effects: &line.target.side_effects });
        entries.push(entry(
            format!("{}-intent-{part}", summary.id),
            EntryContent::Intent { count: summary.count(), letters: letters.collect() },
        ));
    }
    let changed: Vec<_> = lines.iter().filter(|line| line.progress.changed_in > since).collect();
    let has_news_of_its_own = summary.state != State::Running || !summary.steering.is_empty();
    let parts =
        changed.chunks(MOST_LETTERS_IN_AN_ENTRY).chain((changed.is_empty() && has_news_of_its_own).then_some(&[][..]));
    for (part, lines) in parts.enumerate() {
        let (sequence, letters) = (
            summary.changed_in,
            lines
                .iter()
                .map(|line| DeliveredOutcome { letter: line.outcome_fields(), repair: line.repair_fields() })
                .collect(),
        );
        let content = EntryContent::Outcome { sequence, state: summary.state, steering: steering(summary), letters };
        entries.push(entry(format!("{}-outcome-{since}-{sequence}-{part}", summary.id), content));
    }
    entries
}

pub(super) fn steering(run: &RunSummary) -> Option<String> {
    let changes: Vec<_> = run
        .steering
        .iter()
        .map(|change| format!("{} by {} at {}", change.verb(), change.by, to_iso(change.at)))
        .collect();
    (!changes.is_empty()).then(|| changes.join("; "))
}

fn run_fields(run: &RunSummary) -> RunFields<'_> {
    let intent = &run.intent;
    RunFields {
        run: &run.id,
        started_at: to_iso(run.started_at),
        operator: &intent.operator,
        action: intent.action.label().to_ascii_lowercase(),
        backend: &intent.backend_name,
        scope: &intent.scope,
        note: &intent.note,
        force: intent.forced_to.is_some(),
        reextract: intent.reextract,
    }
}
