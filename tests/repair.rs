//! Fixes, the wait before a discard, and Keep trying, over time.

mod support;

use std::cell::Cell;
use std::rc::Rc;

use dlq_console::backend::{Broken, Method};
use dlq_console::domain::format::time::{HOUR, MINUTE, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::payload::Change;
use dlq_console::domain::run::{KeepTrying, Outcome, State};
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
