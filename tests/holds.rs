//! Which letters a hold keeps out of runs.

mod support;

use dlq_console::domain::format::time::{HOUR, MINUTE, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::run::{Outcome, RemarkKind};

use support::World;
use support::shapes::protean;
use support::store::{BULL_BOARD, Store};

#[test]
fn a_hold_reaches_a_running_run_and_later_arrivals_until_it_ends() {
    let world = World::new();
    let store = Store::behind(&world, 200);
    store.with_worker(&world, |_| None);
    let (tab, other) = (world.open(BULL_BOARD), world.open(BULL_BOARD));
    let run = tab.begin(Action::Replay, |answers| answers.inclusion.force = true).unwrap();
    world.pass(3 * SECOND);
    other.remark(RemarkKind::Hold { until: Some(world.now.get() + HOUR) }).unwrap();
    let sent = world.writes().len();
    store.fail("orders", "later", "the warehouse timed out");
    world.pass(MINUTE);
    assert!(world.writes().len() <= sent + 1 && tab.summary(&run).tally.of(Outcome::Skipped) > 100);
    assert_eq!(world.open(BULL_BOARD).begin(Action::Discard, |_| {}).unwrap_err(), "There is nothing to send.");

    world.pass(HOUR);
    tab.begin(Action::Discard, |_| {}).unwrap();
    world.pass(MINUTE);
    assert!(store.dead_in("orders").is_empty());
}

#[test]
fn a_hold_follows_its_cause_into_a_merger_and_to_a_new_id() {
    let world = World::new();
    let store = Store::behind(&world, 0);
    let bounce = |n: u8| {
        let name: String = [b'k', b'a' + n / 20, b'r', b'a' + n % 20].map(char::from).iter().collect();
        store.fail("orders", &name, &format!("could not deliver to {name} because the mailbox is full"));
    };
    bounce(0);
    world.open(BULL_BOARD).remark(RemarkKind::Hold { until: None }).unwrap();
    (1..150).for_each(bounce);
    store.fail("orders", "other", "no postcode");
    assert_eq!(world.open(BULL_BOARD).plan(Action::Replay).unwrap().letters.len(), 1);

    // As if a later release had fingerprinted it in another way.
    store.change("kara", |message| message.error = "delivery failed".into());
    let plan = world.open(BULL_BOARD).plan(Action::Replay).unwrap();
    assert!(plan.letters.len() == 150 && plan.letters.iter().all(|planned| &*planned.letter.identity.id != "kara"));
}

#[test]
fn a_rule_holds_though_an_earlier_one_fits_too() {
    let world = World::new();
    Store::behind(&world, 3).fail("orders", "other", "no postcode");
    let rules = r#"{"rules":[{"match":{"contains":"timed"},"category":"permanent"},{"match":{"contains":"warehouse"},"hold":"Wait for Tuesday"}],"#;
    assert_eq!(world.open(&BULL_BOARD.replacen('{', rules, 1)).plan(Action::Discard).unwrap().letters.len(), 1);
}

#[test]
fn a_letter_whose_error_is_unread_may_be_held() {
    let world = World::new();
    let store = Store::default();
    (0..200).for_each(|n| store.fail("orders", &(protean::SHAPE.id)(n), "the warehouse timed out"));
    world.serve(move |request| (protean::SHAPE.serve)(&store, request));
    world.latency.set(100);
    let rules = r#"{"rules":[{"match":{"contains":"timed out"},"hold":"Wait for Tuesday"}],"#;
    let tab = world.open(&protean::SHAPE.config.replacen('{', rules, 1));
    let plan = tab.plan(Action::Replay).unwrap();
    assert!(plan.letters.iter().all(|planned| !planned.letter.is_error_unread));
    assert!(plan.left_out.iter().any(|left| left.reason.contains("not been read")));
    assert!(tab.plan_purge("orders").err().unwrap().contains("not been read"));
}
