//! Fixes, files, holds, the wait before a discard, and Keep trying, over time.

mod support;

use std::cell::Cell;
use std::rc::Rc;

use dlq_console::backend::{Broken, Method};
use dlq_console::domain::format::time::{HOUR, MINUTE, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::payload::Change;
use dlq_console::domain::run::{KeepTrying, Outcome, RemarkKind, State};
use serde_json::json;

use support::shapes::bull_board::SHAPE;
use support::store::Store;
use support::{START, World, answer};

const EDITABLE: &str = r#"{"backends":[{"type":"bull-board","url":"/board","edit":true}]}"#;

fn with_countries(world: &World, count: usize) -> Rc<Store> {
    let store = Store::behind(world, count);
    store.messages.borrow_mut().iter_mut().for_each(|message| message.payload["country"] = json!("UK"));
    store
}

fn to(country: &str) -> Change {
    Change::set("country", "UK", country)
}

fn count_with(store: &Store, country: &str) -> usize {
    store.messages.borrow().iter().filter(|message| message.payload["country"] == country).count()
}

#[test]
fn a_fix_resumes_rightly_after_a_crash_at_any_step() {
    for steps in 0..250 {
        let world = World::new();
        let store = with_countries(&world, 8);
        let deliveries = store.with_worker(&world, |_| None);
        let tab = world.open(EDITABLE);
        let run = tab.fix(to("Albion"), |answers| answers.pace.first = 0).unwrap();
        (0..steps).for_each(|_| _ = world.step(START + HOUR));
        drop(tab);
        world.pass(5 * SECOND);
        let tab = world.open(EDITABLE);
        tab.resume(&run).unwrap();
        world.pass(20 * SECOND);

        let dead = store.dead_in("orders").len();
        assert_eq!((count_with(&store, "Albion"), deliveries.borrow().len()), (8, 8 - dead), "after {steps}");
        assert_eq!(dead, tab.summary(&run).receipt(false).of(Outcome::Unknown), "after {steps}");
        assert!(!world.profile.records.borrow().concat().contains("Albion"));
        let is_stored = world.profile.snapshots.borrow().values().any(|text| text.contains("Albion"));
        assert!(!is_stored || !tab.summary(&run).is_over());
    }
}

#[test]
fn a_payload_that_changed_since_the_preview_is_not_touched() {
    let world = World::new();
    let store = with_countries(&world, 3);
    store.with_worker(&world, |_| None);
    let tab = world.open(EDITABLE);
    store.change("m1", |message| message.payload["note"] = json!("a colleague's"));
    let run = tab.fix(to("GB"), |_| {}).unwrap();
    world.pass(10 * SECOND);
    assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 2), (Outcome::Skipped, 1)]);

    let run = tab.fix(to("GB"), |_| {}).unwrap();
    world.pass(10 * SECOND);
    assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 1)]);
    assert_eq!(
        store.find("orders", "m1").unwrap().payload,
        json!({ "order": "m1", "country": "GB", "note": "a colleague's" })
    );
}

#[test]
fn an_edit_that_is_lost_is_looked_at_and_one_that_is_ignored_is_not_replayed() {
    for (is_ignored, outcome, writes) in [(false, Outcome::Queued, 2), (true, Outcome::Refused, 1)] {
        let world = World::new();
        let store = with_countries(&world, 1);
        world.serve(move |request| match request.method {
            Method::Patch if is_ignored => answer(200, "{}"),
            Method::Patch => (SHAPE.serve)(&store, request).and(Err(Broken::Unreachable)),
            _ => (SHAPE.serve)(&store, request),
        });
        let tab = world.open(EDITABLE);
        let run = tab.fix(to("GB"), |_| {}).unwrap();
        world.pass(10 * SECOND);
        assert_eq!((tab.receipt(&run), world.writes().len()), (vec![(outcome, 1)], writes));
    }
}

#[test]
fn a_secret_is_not_stored_for_resuming() {
    let world = World::new();
    let store = Store::behind(&world, 3);
    store.messages.borrow_mut().iter_mut().for_each(|message| message.payload["password"] = json!("old"));
    let run = world.open(EDITABLE).fix(Change::set("password", "", "hunter2"), |_| {}).unwrap();
    assert!(world.profile.snapshots.borrow().is_empty());
    let tab = world.open(EDITABLE);
    tab.resume(&run).unwrap();
    world.pass(10 * SECOND);
    assert_eq!((tab.receipt(&run), world.writes().len()), (vec![(Outcome::Skipped, 3)], 0));
}

#[test]
fn a_replay_that_carries_its_payload_sends_the_one_just_read() {
    let world = World::new();
    let store = with_countries(&world, 2);
    let shape = support::shapes::rest_by_offset::SHAPE;
    world.serve(move |request| (shape.serve)(&store, request));
    let tab = world.open(&shape.config.replace(r#""id":"{id}"}"#, r#""id":"{id}","data":"{payload}"}"#));
    tab.search("id:m0");
    tab.fix(to("{id}"), |_| {}).unwrap();
    tab.search("id:m1");
    tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(5 * SECOND);
    let sent = world
        .writes()
        .into_iter()
        .map(|write| serde_json::from_str::<serde_json::Value>(&write.body.unwrap()).unwrap()["data"].take());
    assert_eq!(
        sent.collect::<Vec<_>>(),
        [json!({ "order": "m0", "country": "{id}" }), json!({ "order": "m1", "country": "UK" })]
    );
}

#[test]
fn a_hold_reaches_a_running_run_and_later_arrivals_until_it_ends() {
    let world = World::new();
    let store = Store::behind(&world, 200);
    store.with_worker(&world, |_| None);
    let (tab, other) = (world.open(EDITABLE), world.open(EDITABLE));
    let run = tab.begin(Action::Replay, |answers| answers.inclusion.force = true).unwrap();
    world.pass(3 * SECOND);
    other.remark(RemarkKind::Hold { until: Some(world.now.get() + HOUR) }).unwrap();
    let sent = world.writes().len();
    store.fail("orders", "later", "the warehouse timed out");
    world.pass(MINUTE);
    assert!(world.writes().len() <= sent + 1 && tab.summary(&run).tally.of(Outcome::Skipped) > 100);
    assert_eq!(world.open(EDITABLE).begin(Action::Discard, |_| {}).unwrap_err(), "There is nothing to send.");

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
    world.open(EDITABLE).remark(RemarkKind::Hold { until: None }).unwrap();
    (1..150).for_each(bounce);
    store.fail("orders", "other", "no postcode");
    assert_eq!(world.open(EDITABLE).plan(Action::Replay).unwrap().letters.len(), 1);

    // As if a later release had fingerprinted it in another way.
    store.change("kara", |message| message.error = "delivery failed".into());
    let plan = world.open(EDITABLE).plan(Action::Replay).unwrap();
    assert!(plan.letters.len() == 150 && plan.letters.iter().all(|planned| &*planned.letter.identity.id != "kara"));
}

#[test]
fn a_rule_holds_though_an_earlier_one_fits_too() {
    let world = World::new();
    Store::behind(&world, 3).fail("orders", "other", "no postcode");
    let rules = r#"{"rules":[{"match":{"contains":"timed"},"category":"permanent"},{"match":{"contains":"warehouse"},"hold":"Wait for Tuesday"}],"#;
    assert_eq!(world.open(&EDITABLE.replacen('{', rules, 1)).plan(Action::Discard).unwrap().letters.len(), 1);
}

#[test]
fn a_discard_sends_nothing_while_it_waits_nor_if_the_tab_closes() {
    for is_closed in [true, false] {
        let world = World::new();
        let _store = Store::behind(&world, 3);
        let tab = world.open(EDITABLE);
        tab.discard_after_waiting("");
        world.pass(9 * SECOND);
        assert_eq!((world.writes().len(), world.profile.records.borrow().len()), (0, 0));
        let _tab = (!is_closed).then_some(tab);
        world.pass(MINUTE);
        assert_eq!(world.writes().len(), if is_closed { 0 } else { 3 });
    }
}

#[test]
fn keep_trying_waits_longer_each_time_and_gives_up_at_its_limits() {
    let limits = |minutes, most_failures| KeepTrying { minutes, most_failures };
    for (limits, outage, state, failed) in [
        (limits(60, 100), MINUTE, State::Finished, 15),
        (limits(60, 12), HOUR, State::Stopped, 15),
        (limits(2, 100), HOUR, State::Stopped, 20),
    ] {
        let world = World::new();
        let (is_down, store) = (Rc::new(Cell::new(true)), Store::behind(&world, 100));
        let seen = is_down.clone();
        store.with_worker(&world, move |_| seen.get().then_some("the warehouse timed out"));
        let tab = world.open(EDITABLE);
        let run = tab.begin(Action::Replay, |answers| answers.pace.keep_trying = Some(limits)).unwrap();
        world.pass(outage);
        is_down.set(false);
        world.pass(5 * MINUTE);
        assert_eq!((tab.state(&run), tab.summary(&run).tally.of(Outcome::FailedAgain)), (state, failed), "{limits:?}");
        assert_eq!(tab.summary(&run).reason.contains("given up"), state == State::Stopped);
    }
}

#[test]
fn a_pause_ends_the_waiting_and_does_not_skip_the_trial() {
    let world = World::new();
    Store::behind(&world, 100).with_worker(&world, |_| Some("still down"));
    let tab = world.open(EDITABLE);
    let run = tab.begin(Action::Replay, |answers| answers.pace.keep_trying = Some(KeepTrying::default())).unwrap();
    world.pass(5 * SECOND);
    tab.pause(&run).unwrap();
    world.pass(HOUR);
    assert_eq!((tab.state(&run), world.writes().len()), (State::Paused, 5));
    tab.resume(&run).unwrap();
    world.pass(5 * SECOND);
    assert_eq!((tab.state(&run), world.writes().len()), (State::Waiting, 10));
}
