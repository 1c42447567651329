//! `/metrics`, in Prometheus's text format. No label holds an id or an error, so their number is bounded.

use std::collections::BTreeMap;
use std::fmt::Write;

use dlq_console::app::Session;
use dlq_console::domain::format::time::SECOND;
use dlq_console::domain::inventory::Facet;

use super::core::Core;

const MOST_QUEUES: usize = 100;

/// Maps each gauge's name and help text to its values, by their labels.
#[derive(Default)]
struct Gauges(BTreeMap<(&'static str, &'static str), BTreeMap<String, usize>>);

pub fn report(core: &Core) -> String {
    let mut gauges = Gauges::default();
    for session in core.console.sessions() {
        gauges.add_backend(core, session);
    }
    for run in core.runs.latest(usize::MAX) {
        let Some(session) = run.backend.map(|backend| &core.console.sessions()[backend]) else { continue };
        let (backend, action) = (("backend", session.name()), run.summary.intent.action.label().to_ascii_lowercase());
        for (outcome, count) in run.summary.receipt(run.is_live).present() {
            let labels = [backend, ("action", &action), ("outcome", &outcome.exported_name())];
            gauges.add(("dlq_run_letters", "The letters of all runs, by their present outcome."), &labels, count);
        }
        gauges.add(
            ("dlq_runs_under_way", "Runs that are sending, or waiting to try again."),
            &[backend],
            run.summary.is_under_way().into(),
        );
        gauges.add(
            ("dlq_runs_halted", "Runs that have halted by themselves."),
            &[backend],
            run.summary.needs_operator().into(),
        );
    }
    gauges.add(
        ("dlq_log_up", "Whether the log could be written when it was last tried."),
        &[],
        core.runs.log_status().problem.is_none().into(),
    );

    let mut text = String::new();
    for ((name, help), values) in gauges.0 {
        _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} gauge");
        for (labels, value) in values {
            _ = writeln!(text, "{name}{{{labels}}} {value}");
        }
    }
    text
}

impl Gauges {
    fn add(&mut self, gauge: (&'static str, &'static str), labels: &[(&str, &str)], value: usize) {
        let label = |(name, value): &(&str, &str)| {
            format!("{name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
        };
        *self.0.entry(gauge).or_default().entry(labels.iter().map(label).collect::<Vec<_>>().join(",")).or_default() +=
            value;
    }

    fn add_backend(&mut self, core: &Core, session: &Session) {
        const LETTERS: (&str, &str) =
            ("dlq_dead_letters", "Dead letters. Past 100 queues, the smallest are added up as (other).");
        let (coverage, catalog, backend) = (session.loader.coverage(), &session.catalog, ("backend", session.name()));
        let is_up = coverage.fault.is_none() && coverage.answered_at.is_some();
        self.add(("dlq_backend_up", "Whether the backend answered its last poll."), &[backend], is_up.into());
        // A count that is still loading would pass for a queue that has been drained.
        if !coverage.is_loaded {
            return;
        }
        let counted = catalog.values_of(Facet::Queue).into_iter().filter(|(_, count)| *count > 0);
        let empty =
            session.loader.queues().into_iter().filter(|queue| queue.count == Some(0)).map(|queue| (queue.name, 0));
        let mut total = 0;
        for (rank, (queue, count)) in counted.chain(empty).enumerate() {
            self.add(LETTERS, &[backend, ("queue", if rank < MOST_QUEUES { &queue } else { "(other)" })], count);
            total += count;
        }
        if let unnamed @ 1.. = catalog.counts().pending.saturating_sub(total) {
            self.add(LETTERS, &[backend, ("queue", "(other)")], unnamed);
        }
        for (category, count) in catalog.values_of(Facet::Category) {
            self.add(
                ("dlq_dead_letters_by_category", "Dead letters, by category."),
                &[backend, ("category", &category)],
                count,
            );
        }
        self.add(("dlq_causes", "Groups of dead letters."), &[backend], catalog.counts().causes);
        self.add(("dlq_causes_failing", "Groups that are failing now."), &[backend], catalog.counts().failing);
        let oldest = catalog.with_rows(|rows| rows.groups().iter().filter_map(|group| group.summary.first_seen).min());
        let age = oldest.map_or(0, |at| (core.platform.now() - at).max(0) / SECOND);
        self.add(("dlq_oldest_letter_age_seconds", "Since the oldest dead letter failed."), &[backend], age as usize);
    }
}
