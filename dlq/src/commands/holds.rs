//! `hold` and `release`. They send nothing to a backend, so they ask for no confirmation.

use std::collections::HashSet;

use anyhow::bail;
use dlq_console::app::{Command, Remarks};
use dlq_console::domain::list::Grouping;
use dlq_console::domain::query::Moment;
use dlq_console::domain::run::{self, RemarkKind, read_end};

use super::client::{Client, check_whole};
use super::output::{print, printable};
use crate::arguments::{Hold, Remark, usage_error};

pub async fn hold(Hold { remark, until }: Hold) -> anyhow::Result<()> {
    if remark.note.trim().is_empty() {
        return Err(usage_error("A hold needs a --reason."));
    }
    record(remark, &mut |_, moment| {
        Ok(Some(RemarkKind::Hold { until: read_end(&until, moment).map_err(usage_error)? }))
    })
    .await
}

pub async fn release(remark: Remark) -> anyhow::Result<()> {
    let mut released = HashSet::new();
    record(remark, &mut |remarks, moment| {
        if remarks.by_rule.iter().any(|rule| rule.is_hold) {
            bail!("A cause is held by a rule, which only a change of the configuration ends.");
        }
        let holds: Vec<_> =
            remarks.holds_at(moment.now).map(|hold| hold.id.clone()).filter(|id| released.insert(id.clone())).collect();
        Ok((!holds.is_empty()).then_some(RemarkKind::Release { holds }))
    })
    .await
}

/// `kind_for` says what to record on a cause, given its existing remarks.
async fn record(
    options: Remark,
    kind_for: &mut dyn FnMut(&Remarks, Moment) -> anyhow::Result<Option<RemarkKind>>,
) -> anyhow::Result<()> {
    let client = Client::open(options.source).await?;
    let (runs, session) = (client.runs().await?, client.find(&options.query, Grouping::CauseAcrossQueues).await?);
    let (operator, mut remarks) = (client.operator(options.operator), Vec::new());
    for group in session.groups() {
        if let Some(cause) = &group.cause
            && let Some(kind) = kind_for(&session.remarks_on(&runs, &cause.id), client.platform.moment())?
        {
            let draft = session.remark(kind, cause, &session.catalog.pending_in(group.key));
            remarks.push((
                run::Remark { operator: operator.clone(), text: options.note.clone(), ..draft },
                group.describe(),
            ));
        }
    }
    if remarks.is_empty() {
        bail!("The query finds no cause that this applies to.");
    }
    for (remark, cause) in remarks {
        let line = printable(&format!("{}  {}  {cause}", remark.kind.label(), remark.cause.id));
        if !options.dry_run {
            runs.execute(Command::Remark(Box::new(remark))).await.map_err(anyhow::Error::msg)?;
        }
        print([line + "\n"])?;
    }
    client.deliver_audit(&runs).await;
    check_whole(&session)
}
