//! The commands that only read.

use anyhow::bail;
use dlq_console::app::{ExportFormat, RunView};
use dlq_console::domain::format::time::to_iso;
use dlq_console::domain::letter::Category;
use dlq_console::domain::list::{Grouping, Summary};
use dlq_console::domain::run::audit::LineFilter;
use serde_json::json;

use super::client::{Client, check_whole};
use super::output::{print, printable, receipt};
use crate::arguments::{Causes, Export, Runs};

pub async fn causes(options: Causes) -> anyhow::Result<()> {
    let client = Client::open(options.source).await?;
    let session = client.find(&options.query, Grouping::Cause).await?;
    // Without a server, only reading must not create a log, or wait for one.
    let runs = if client.console.config().team.is_some() { Some(client.runs().await?) } else { None };
    let hold_on = |cause: &str| {
        let remarks = session.remarks_on(runs.as_ref()?, cause);
        let recorded = remarks.holds_at(client.platform.now()).map(|hold| &hold.remark);
        let by_rule = remarks.by_rule.iter().filter(|rule| rule.is_hold).map(|rule| format!("a rule: {}", rule.text));
        recorded.map(|hold| format!("{}: {}", hold.operator, hold.text)).chain(by_rule).next()
    };
    let line = |group: &Summary| {
        let (cause, category) =
            (group.cause.as_ref().map_or("", |cause| &cause.id), group.category.map_or("Mixed", Category::label));
        let queue = session.catalog.queue_of(group.key).unwrap_or_default();
        let held_by = hold_on(cause);
        if !options.json {
            let hold = held_by.map(|hold| format!("  [Held by {hold}]")).unwrap_or_default();
            return printable(&format!(
                "{:>7}  {category:9}  {cause:13}  {queue}  {}{hold}",
                group.count,
                group.describe()
            )) + "\n";
        }
        let fields = json!({
            "cause": cause, "count": group.count, "category": category.to_ascii_lowercase(), "queue": queue, "text": group.describe(),
            "class": group.cause.as_ref().map(|cause| &cause.fingerprint.class), "lastHour": group.last_hour,
            "firstSeen": group.first_seen.map(to_iso), "lastSeen": group.last_seen.map(to_iso), "heldBy": held_by,
        });
        format!("{fields}\n")
    };
    print(session.groups().iter().map(line))?;
    check_whole(&session)
}

pub async fn export(options: Export) -> anyhow::Result<()> {
    let client = Client::open(options.source).await?;
    let session = client.find(&options.query, Grouping::Nothing).await?;
    let (slots, sink) =
        (session.catalog.matching(), &mut |part: &str| print([part.into()]).map_err(|error| error.to_string()));
    if options.csv {
        session.payloads.export_csv(&slots, &client.console.config().mask, sink).await.map_err(anyhow::Error::msg)?;
    } else if let Some(missing @ 1..) =
        session.payloads.export_json_lines(&slots, sink).await.map_err(anyhow::Error::msg)?
    {
        bail!("The export lacks {missing} payloads that the server no longer has.");
    }
    check_whole(&session)
}

pub async fn runs(options: Runs) -> anyhow::Result<()> {
    let runs = Client::open(options.source).await?.runs().await?;
    if options.letters {
        return print(runs.export(LineFilter::default(), ExportFormat::JsonLines).await.map_err(anyhow::Error::msg)?);
    }
    let line = |view: RunView| {
        let (run, intent) = (&view.summary, &view.summary.intent);
        if !options.json {
            let about = format!(
                "{}  {}  {}  {} of {}",
                run.id,
                to_iso(run.started_at),
                intent.operator,
                intent.label(),
                run.count()
            );
            return printable(&format!("{about}  {}", receipt(&view))) + "\n";
        }
        let mut outcomes = serde_json::Map::new();
        for (outcome, count) in run.receipt(view.is_live).present() {
            let sum = outcomes.entry(outcome.exported_name()).or_insert(0.into());
            *sum = (sum.as_u64().unwrap_or(0) + count as u64).into();
        }
        let fields = json!({
            "run": run.id, "startedAt": to_iso(run.started_at), "operator": intent.operator, "action": intent.action, "backend": intent.backend_name,
            "note": intent.note, "count": run.count(), "state": run.state, "reason": run.reason, "outcomes": outcomes,
        });
        format!("{fields}\n")
    };
    print(runs.latest(usize::MAX).into_iter().map(line))
}
