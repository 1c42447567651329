//! Two operators, each with a log of their own, at work on the same letters.

mod support;

use std::collections::HashSet;
use std::rc::Rc;

use dlq_console::domain::format::time::{MINUTE, Millis, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::run::{Outcome, RunSummary, State};
use support::World;
use support::store::{BULL_BOARD, Store};

struct Race {
    runs: [RunSummary; 2],
    repeats: usize,
    /// Jobs that both were replayed and deleted.
    lost: usize,
}

/// Both open their dialogs, and the second confirms `gap` after the first.
fn race(actions: [Action; 2], gap: Millis, latency: Millis, has_worker: bool) -> Race {
    let world = World::new();
    let store = Store::behind(&world, 300);
    let deliveries = if has_worker { store.with_worker(&world, |_| None) } else { Rc::default() };
    let tabs = [world.open(BULL_BOARD), world.open_in(&Rc::default(), BULL_BOARD)];
    let [first, second] = [0, 1].map(|who| tabs[who].plan(actions[who]).unwrap());
    world.latency.set(latency);
    let adjust = |answers: &mut dlq_console::domain::run::Answers| answers.pace.first *= usize::from(has_worker);
    let first = tabs[0].confirm(first, adjust).unwrap();
    world.pass(gap);
    let second = tabs[1].confirm(second, adjust).unwrap();
    world.pass(3 * MINUTE);
    let replayed: HashSet<_> =
        world.writes().iter().filter_map(|write| Some(write.url.strip_suffix("/retry")?.to_owned())).collect();
    let lost = world
        .writes()
        .iter()
        .filter(|write| write.url.strip_suffix("/clean").is_some_and(|job| replayed.contains(job)))
        .count();
    let deliveries = deliveries.take();
    let repeats = deliveries.len() - deliveries.iter().collect::<HashSet<_>>().len();
    Race { runs: [tabs[0].summary(&first), tabs[1].summary(&second)], repeats, lost }
}

fn was_told(run: &RunSummary) -> bool {
    run.reason.to_lowercase().contains("someone else")
}

#[test]
fn a_replay_that_starts_a_second_or_more_after_a_colleagues_pauses_and_repeats_nothing() {
    for (gap, latency) in (0..60).flat_map(|step| [1, 8, 30, 75].map(|latency| (SECOND + step * 157, latency))) {
        let Race { runs: [first, second], repeats, .. } = race([Action::Replay; 2], gap, latency, true);
        let place = format!("{gap} ms apart at {latency} ms: {} | {}", first.reason, second.reason);
        assert_eq!((repeats, first.state, second.state), (0, State::Finished, State::Paused), "{place}");
        assert!(was_told(&second), "{place}");
    }
}

#[test]
fn replays_that_start_together_repeat_at_most_a_trial_and_someone_is_told() {
    for (gap, latency) in (0..100).flat_map(|step| [1, 8, 30, 75].map(|latency| (step * step / 10, latency))) {
        let Race { runs, repeats, .. } = race([Action::Replay; 2], gap, latency, true);
        assert!(repeats <= 5 && runs.iter().any(was_told), "{gap} ms apart at {latency} ms: {repeats} repeats");
    }
}

#[test]
fn a_discard_pauses_for_a_colleagues_replay_and_deletes_no_waiting_job() {
    for (gap, latency) in (0..30).flat_map(|step| [1, 30].map(|latency| (SECOND + step * 311, latency))) {
        let Race { runs: [_, discard], lost, .. } = race([Action::Replay, Action::Discard], gap, latency, false);
        assert_eq!(
            (lost, discard.state, was_told(&discard)),
            (0, State::Paused, true),
            "{gap} ms apart at {latency} ms"
        );
    }
}

#[test]
fn letters_that_a_colleague_handled_earlier_do_not_halt_a_run() {
    for (every, longest) in [(5000, 55 * SECOND), (10, 85 * SECOND)] {
        let world = World::new();
        let store = Store::behind(&world, 1000);
        store.with_worker(&world, |_| None);
        let tab = world.open(BULL_BOARD);
        let plan = tab.plan(Action::Replay).unwrap();
        let handled = (300..1000).step_by(every).inspect(|n| store.remove("orders", &format!("m{n}"))).count();
        let run = tab.confirm(plan, |_| {}).unwrap();
        world.pass(longest);
        assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 1000 - handled), (Outcome::Skipped, handled)]);
    }
}
