//! `replay` and `discard`.

use std::io::IsTerminal;
use std::pin::pin;

use anyhow::{Context, bail};
use dlq_console::app::{Chosen, Command, RunView, Runs, Session};
use dlq_console::domain::format::time::{Millis, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::list::Grouping;
use dlq_console::domain::run::{Answers, KeepTrying, Outcome, Pace, Plan};
use dlq_console::domain::text::Text;
use indicatif::{ProgressBar, ProgressStyle};

use super::client::{Client, check_whole};
use super::output::{print, printable, receipt};
use crate::arguments::{Remark, Replay, Write, usage_error};

const MOST_GROUPS_SHOWN: usize = 20;
const LONGEST_LOG_OUTAGE: Millis = 120 * SECOND;

pub async fn replay(options: Replay) -> anyhow::Result<()> {
    let pace = |usual: Pace| Pace {
        rate: options.rate.unwrap_or(usual.rate),
        first: options.first.unwrap_or(usual.first),
        stop_percent: options.stop_percent.unwrap_or(usual.stop_percent),
        is_in_order: !options.any_order,
        wait_seconds: options.wait.unwrap_or(usual.wait_seconds),
        keep_trying: options
            .keep_trying
            .then_some(KeepTrying { minutes: options.most_minutes, most_failures: options.most_failures }),
    };
    send(Action::Replay, options.write, &pace).await
}

pub async fn discard(options: Write) -> anyhow::Result<()> {
    send(Action::Discard, options, &|usual| usual).await
}

async fn send(action: Action, Write { remark, force }: Write, pace: &dyn Fn(Pace) -> Pace) -> anyhow::Result<()> {
    let Remark { source, query, note, operator, dry_run, yes } = remark;
    let client = Client::open(source).await?;
    let (runs, session) = (client.runs().await?, client.find(&query, Grouping::Cause).await?);
    check_ids(&session)?;
    let chosen = Chosen { slots: session.catalog.matching(), how: "by command".into(), ..Chosen::default() };
    let found = chosen.slots.len();
    let plan = session.review(&runs, session.freeze(action, chosen)).await.map_err(anyhow::Error::msg)?;
    let mut answers = Answers { note, ..plan.usual_answers(&client.operator(operator)) };
    (answers.pace, answers.inclusion.force) = (pace(answers.pace), force);
    let count = plan.included(&answers.inclusion).count();
    print(describe(&plan, &answers, found).iter().map(|line| printable(line) + "\n"))?;
    if dry_run {
        return check_whole(&session);
    }
    if count > 0 {
        answers.typed = confirm(&plan, &answers, yes).await?;
        let id = runs.start(&plan, &answers).await.map_err(anyhow::Error::msg)?;
        see_through(&client, &runs, &id, &answers.operator).await?;
    }
    if count < found {
        bail!("{} of the {found} letters were left out.", found - count);
    }
    check_whole(&session)
}

/// Follows a run to its end, and prints its receipt. It is an error unless every letter went through.
pub async fn see_through(client: &Client, runs: &Runs, id: &Text, operator: &str) -> anyhow::Result<()> {
    let run = follow(client, runs, id, operator).await?;
    client.deliver_audit(runs).await;
    print([format!("Run {id}. {}\n", printable(&receipt(&run)))])?;
    let skipped = runs.skip_reasons(id).await.map_err(anyhow::Error::msg)?;
    print(skipped.iter().map(|(reason, count)| format!("{count} skipped. {}\n", printable(reason))))?;
    if !run.summary.tally.present().all(|(outcome, _)| outcome.has_left_the_queue()) {
        bail!("Not all letters went through.");
    }
    Ok(())
}

/// The page shows when an id was found only in a payload. A script would not notice, and would write to another letter.
fn check_ids(session: &Session) -> anyhow::Result<()> {
    match session.catalog.findings().ids.in_payloads {
        Some((count, path)) => Err(usage_error(format!(
            "Nothing was sent. {count} of the ids are no letter's, but are values in payloads. If those are meant, search with payload.{path}: instead."
        ))),
        None => Ok(()),
    }
}

fn describe(plan: &Plan, answers: &Answers, found: usize) -> Vec<String> {
    let count = plan.included(&answers.inclusion).count();
    let mut lines = vec![format!("{} {count} of {found} dead letters on {}", plan.label(), plan.backend.name)];
    let groups: Vec<_> = plan.group_counts(&answers.inclusion).into_iter().filter(|(_, count)| *count > 0).collect();
    for (position, count) in groups.iter().take(MOST_GROUPS_SHOWN) {
        let group = &plan.groups[*position];
        lines.push(format!(
            "{count:>7}  {:9}  {}  {}",
            group.category.label(),
            group.destination,
            group.cause.describe()
        ));
    }
    lines.extend(
        (groups.len() > MOST_GROUPS_SHOWN).then(|| format!("and {} more groups", groups.len() - MOST_GROUPS_SHOWN)),
    );
    lines.extend(plan.warnings.iter().cloned());
    lines.extend(plan.left_out.iter().map(|left| format!("{} left out. {}", left.count, left.reason)));
    let guarded = plan.letters.iter().filter(|planned| planned.guard.is_some() && !answers.inclusion.force).count();
    lines.extend(
        (guarded > 0).then(|| format!("{guarded} left out, since they have been sent before. --force includes them.")),
    );
    let with_effects = plan.letters.len().saturating_sub(guarded + count);
    lines.extend(
        (with_effects > 0)
            .then(|| format!("{with_effects} left out, since they reach other jobs. The page can include them.")),
    );
    lines
}

/// Asks the operator to type the plan's confirmation, unless `--yes` was given, and returns it.
async fn confirm(plan: &Plan, answers: &Answers, is_confirmed: bool) -> anyhow::Result<String> {
    let expected = plan.proof(&answers.inclusion).unwrap_or_else(|| "yes".into());
    if is_confirmed {
        return Ok(expected);
    }
    if !std::io::stdin().is_terminal() {
        return Err(usage_error("Nothing was sent. With no terminal to ask on, give --yes."));
    }
    eprint!("Type {expected} to go on: ");
    let typed = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await?.transpose()?.unwrap_or_default();
    if typed.trim() != expected {
        bail!("Nothing was sent.");
    }
    Ok(expected)
}

/// Shows progress until the run has halted, and its outcomes are in or have stopped coming. Ctrl+C pauses it.
async fn follow(client: &Client, runs: &Runs, id: &Text, operator: &str) -> anyhow::Result<RunView> {
    let progress =
        ProgressBar::no_length().with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
    let (mut interrupt, mut is_interrupted) = (pin!(tokio::signal::ctrl_c()), false);
    let (mut changed_in, mut changed_at) = (0, client.platform.elapsed());
    loop {
        tokio::select! {
            _ = &mut interrupt, if !is_interrupted => {
                is_interrupted = true;
                runs.execute(Command::Pause { run: id.clone(), by: operator.into() }).await.map_err(anyhow::Error::msg)?;
            }
            () = client.pause() => {}
        }
        let problem = runs.log_status().problem;
        let run =
            runs.run(id).with_context(|| format!("Run {id} has begun, but the log cannot be read. See dlq runs."))?;
        let (summary, now) = (&run.summary, client.platform.elapsed());
        if std::mem::replace(&mut changed_in, summary.changed_in) != summary.changed_in {
            changed_at = now;
        }
        if let Some(problem) = problem.as_ref().filter(|_| now - changed_at > LONGEST_LOG_OUTAGE) {
            bail!("Run {id} cannot be followed, because the audit log is unavailable: {problem}. See dlq runs.");
        }
        progress.set_length(summary.count() as u64);
        progress.set_position((summary.count() - summary.unsent()) as u64);
        progress.set_message(problem.unwrap_or_else(|| receipt(&run)));
        let awaits_outcomes = summary.tally.of(Outcome::Queued) + summary.tally.of(Outcome::Sending) > 0;
        let has_waited = now - changed_at > i64::from(summary.intent.pace.wait_seconds) * SECOND / 2;
        if !run.is_live && (!awaits_outcomes || has_waited) {
            progress.finish_and_clear();
            return Ok(run);
        }
    }
}
