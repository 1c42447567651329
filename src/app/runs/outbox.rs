//! Delivery to `audit.url`. The log itself is the outbox: a run is due until a record says that it was delivered.

use super::environment::Environment;
use crate::backend::{Fault, Webhook};
use crate::domain::run::audit::entries_since;
use crate::domain::run::{Event, Intent, RecordedRemark};
use crate::domain::text::Text;

/// Consoles on one origin share the log, and each delivers only its own runs.
pub fn due_runs(environment: &Environment) -> Vec<Text> {
    let Some(sink) = &environment.config.audit else { return Vec::new() };
    let is_ours = |intent: &Intent| {
        environment.backend_of(intent).is_some_and(|backend| {
            environment.config.backends[backend].id.address == intent.backend
                || intent.audit_url.as_ref().is_none_or(|url| url == sink.url())
        })
    };
    let ledger = environment.journal.ledger();
    let due = ledger
        .runs()
        .iter()
        .map(|run| &run.summary)
        .filter(|run| run.changed_in > run.audit_sent_to && is_ours(&run.intent));
    due.map(|run| run.id.clone()).collect()
}

pub fn due_remarks(environment: &Environment) -> Vec<RecordedRemark> {
    let is_due = |RecordedRemark { remark, is_delivered, .. }: &&RecordedRemark| {
        !is_delivered
            && environment.config.audit.is_some()
            && environment.backend_ids.iter().any(|backend| backend.address == remark.backend)
    };
    environment.journal.ledger().remarks().iter().filter(is_due).cloned().collect()
}

/// One run that the receiver will not take does not hold up the others.
pub async fn deliver(environment: &Environment) -> Result<(), Fault> {
    let Some(sink) = &environment.config.audit else { return Ok(()) };
    let mut outcome = Ok(());
    for id in due_runs(environment) {
        match deliver_run(environment, sink, &id).await {
            Err(fault) if fault.is_refusal() => outcome = Err(fault),
            other => other?,
        }
    }
    for remark in due_remarks(environment) {
        sink.post(remark.entry()).await?;
        _ = environment.journal.append(&remark.id, &mut |ledger| vec![Event::AuditSent(ledger.record_count())]).await;
    }
    outcome
}

/// The entries for what has happened in a run since a record, and the last record that they cover.
pub async fn entries(environment: &Environment, id: &str, since: u64) -> Option<(Vec<String>, u64)> {
    let pages = environment.journal.ledger().pages_of(id, since);
    let _pin = environment.journal.read_pages(pages).await.ok()?;
    let ledger = environment.journal.ledger();
    let run = ledger.run(id)?;
    Some((entries_since(run, since, environment.is_live(&run.summary)), run.summary.changed_in))
}

/// If the delivery cannot be recorded, the entries are sent again, and the receiver can drop them by their ids.
async fn deliver_run(environment: &Environment, sink: &Webhook, id: &Text) -> Result<(), Fault> {
    let since = environment.summary(id).map_or(0, |run| run.audit_sent_to);
    let Some((entries, covered)) = entries(environment, id, since).await else { return Ok(()) };
    for entry in entries {
        sink.post(entry).await?;
    }
    _ = environment.record(id, &mut |_| Some(Event::AuditSent(covered))).await;
    Ok(())
}
