//! The webhook. An alert is noted in the store once it has been delivered, and so is not repeated after a restart.

use std::collections::HashSet;
use std::rc::Rc;

use dlq_console::app::Session;
use dlq_console::backend::Webhook;
use dlq_console::domain::format::time::{DAY, SECOND};
use serde::Serialize;
use serde_json::json;

use super::core::Core;

/// A message names at most this many alerts, and counts the rest.
const MOST_NAMED: usize = 10;
const MOST_MEMBERS: usize = 100;

#[derive(Serialize)]
struct Alert {
    /// The alert has been sent before if the store has any of these keys.
    #[serde(skip)]
    keys: Vec<String>,
    kind: &'static str,
    backend: String,
    /// The id of the cause or the run.
    id: String,
    text: String,
}

pub async fn keep_alerting(core: Rc<Core>) {
    let Some(webhook) = &core.console.config().alerts else { return };
    // The first key of each due alert that needs no more sending, so that the store is not asked on every round.
    let mut handled = HashSet::new();
    let mut failures = 0;
    loop {
        let mut outcome = Ok(());
        let handled_before = std::mem::take(&mut handled);
        for session in core.console.sessions().iter().filter(|session| session.loader.coverage().is_loaded) {
            let (old, new): (Vec<_>, Vec<_>) =
                due(&core, session).into_iter().partition(|alert| handled_before.contains(&alert.keys[0]));
            let sent = send(&core, session, webhook, &new).await;
            let delivered = if sent.is_ok() { new } else { Vec::new() };
            handled.extend(old.iter().chain(&delivered).map(|alert| alert.keys[0].clone()));
            outcome = outcome.and(sent);
        }
        failures = if outcome.is_ok() { 0 } else { failures + 1 };
        if let Err(problem) = outcome {
            tracing::warn!("An alert was not delivered, and will be tried again. {problem}");
        }
        core.platform.sleep(core.console.config().poll.max(SECOND << failures.min(6))).await;
    }
}

/// Posts the alerts that have not been sent before. Those of a backend that is seen for the first time are only noted.
async fn send(core: &Core, session: &Session, webhook: &Webhook, alerts: &[Alert]) -> Result<(), String> {
    let watched = format!("watched/{}", session.name());
    let is_first = core.store.has_alerts(vec![watched.clone()]).await? == [false];
    let keys: Vec<_> = alerts.iter().flat_map(|alert| alert.keys.clone()).collect();
    let mut noted = core.store.has_alerts(keys.clone()).await?.into_iter();
    let is_news = |alert: &&Alert| noted.by_ref().take(alert.keys.len()).filter(|is_noted| *is_noted).count() == 0;
    let news: Vec<_> = alerts.iter().filter(is_news).filter(|_| !is_first).collect();
    if !news.is_empty() {
        let (named, rest) = news.split_at(news.len().min(MOST_NAMED));
        let more = (!rest.is_empty()).then(|| format!("And {} more.", rest.len()));
        let lines: Vec<_> = named.iter().map(|alert| escape_for_slack(&alert.text)).chain(more).collect();
        webhook
            .post(json!({ "text": lines.join("\n"), "alerts": named }).to_string())
            .await
            .map_err(|fault| fault.for_the_record())?;
    }
    if is_first || !keys.is_empty() {
        // This is not returned as a failure, or a full disk would have the alert sent again and again.
        _ = core
            .store
            .note_alerts([keys, vec![watched]].concat())
            .await
            .inspect_err(|problem| tracing::error!("An alert could not be noted: {problem}"));
    }
    Ok(())
}

fn due(core: &Core, session: &Session) -> Vec<Alert> {
    let groups = session.groups();
    let (name, mut alerts, mut seen) = (session.name(), Vec::new(), HashSet::new());
    let mut add = |kind, id: &str, keys: Vec<String>, text| {
        if seen.insert(keys[0].clone()) {
            alerts.push(Alert { keys, kind, backend: name.into(), id: id.into(), text });
        }
    };
    for (group, cause) in groups.iter().filter_map(|group| Some((group, group.cause.as_ref()?))) {
        // The pattern, since the cause's full text may still contain one letter's data.
        let place = group.destination.as_deref().unwrap_or_default();
        let about = format!("{} · {} in {name} {place}", cause.describe_pattern(), group.count);
        let ids = std::iter::once(cause.id.clone())
            .chain(session.catalog.members_of(&cause.id).into_iter().take(MOST_MEMBERS));
        add(
            "new-cause",
            &cause.id,
            ids.map(|id| format!("cause/{name}/{id}")).collect(),
            format!("New cause: {about}"),
        );

        let earlier = session.earlier(&core.runs, group);
        let latest = earlier
            .runs
            .first()
            .map(|run| &run.summary)
            .filter(|run| run.is_over() && group.last_seen > Some(run.active_at));
        // The letters that a replay left behind are in its receipt, and do not count as coming back.
        let is_anew = |failed_again: usize| group.count > failed_again && session.has_come_back(group, &earlier);
        if let Some(run) = latest.filter(|run| is_anew(run.tally.failures() + run.unsent())) {
            add("came-back", &cause.id, vec![format!("back/{}/{}", cause.id, run.id)], format!("Came back: {about}"));
        }
    }
    let halted =
        core.runs.unfinished().into_iter().filter(|run| run.backend == Some(session.position)).map(|run| run.summary);
    for run in halted.filter(|run| run.needs_operator() && run.active_at > core.platform.now() - DAY) {
        let text = format!(
            "{} of {} by {} on {name} has halted. {}",
            run.intent.label(),
            run.count(),
            run.intent.operator,
            run.reason
        );
        add("run-halted", &run.id, vec![format!("halt/{}/{}", run.id, run.execution)], text);
    }
    alerts
}

/// Otherwise an error could mention a whole channel, or pose as a link.
fn escape_for_slack(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
