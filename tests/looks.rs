//! The second look, which reads a letter again just before its write: how fresh it must be, and what answers it.

mod support;

use std::cell::Cell;
use std::rc::Rc;

use dlq_console::backend::Method;
use dlq_console::domain::format::time::{HOUR, MINUTE, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::run::{Outcome, State};
use support::shapes::{bull_board, rest_by_offset};
use support::store::{BULL_BOARD, Store};
use support::{World, answer};

const WITHOUT_GET: &str = r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},
    "discard":{"method":"DELETE","path":"/l/{id}"},"fields":{"id":"/id","failedAt":"/at"}}]}"#;

#[test]
fn a_stall_at_any_step_never_discards_a_job_that_was_replayed_meanwhile() {
    for (steps, is_freeze, stall) in
        (0..80).flat_map(|steps| [(steps, true, 25 * SECOND), (steps, false, 25 * SECOND), (steps, true, 2 * SECOND)])
    {
        let world = World::new();
        let store = Store::behind(&world, 20);
        let tab = world.open(BULL_BOARD);
        world.latency.set(30);
        tab.begin(Action::Discard, |_| {}).unwrap();
        (0..steps).for_each(|_| _ = world.step(i64::MAX));
        if is_freeze {
            tab.browser.freeze(stall)
        } else {
            tab.browser.header_delay.set(stall)
        }
        // What had already left cannot be called back.
        world.pass(SECOND + SECOND / 2);
        let replayed = store.dead_in("orders");
        for message in &replayed {
            store.requeue("orders", &message.id);
        }
        world.pass(MINUTE);
        assert_eq!(store.messages.borrow().len(), replayed.len(), "after {steps} steps, frozen: {is_freeze}");
    }
}

#[test]
fn a_gateways_404_is_an_outage_and_never_a_letter_that_is_gone() {
    for (shape, action) in [bull_board::SHAPE, rest_by_offset::SHAPE]
        .into_iter()
        .flat_map(|shape| [(shape, Action::Discard), (shape, Action::Replay)])
    {
        let world = World::new();
        let store = Store::behind(&world, 30);
        let is_lost = Cell::new(false);
        world.serve(move |request| match request.method {
            _ if is_lost.get() => answer(404, r#"{"message":"no route"}"#),
            Method::Get => (shape.serve)(&store, request),
            _ => (is_lost.set(true), answer(502, "")).1,
        });
        let tab = world.open(shape.config);
        let run = tab.begin(action, |_| {}).unwrap();
        world.pass(5 * MINUTE);
        assert_eq!(
            (tab.state(&run), tab.receipt(&run)),
            (State::Stopped, vec![(Outcome::Unknown, 1), (Outcome::NotSent, 29)])
        );
    }
}

#[test]
fn a_wrong_path_for_one_letter_stops_the_run_and_names_the_key() {
    let world = World::new();
    let store = Store::behind(&world, 30);
    world.serve(move |request| {
        if request.url.contains("/wrong/") { answer(404, "{}") } else { (rest_by_offset::SHAPE.serve)(&store, request) }
    });
    let tab =
        world.open(&rest_by_offset::SHAPE.config.replace(r#""get":{"path":"/queues"#, r#""get":{"path":"/wrong"#));
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!(tab.receipt(&run), [(Outcome::NotSent, 30)]);
    assert!(tab.summary(&run).reason.contains("get.path"));
}

#[test]
fn a_discard_whose_reply_was_lost_succeeds_once_a_working_list_lacks_it() {
    let world = World::new();
    let store = Store::behind(&world, 1);
    world.serve(move |request| {
        let reply = (rest_by_offset::SHAPE.serve)(&store, request);
        if request.method == Method::Get { reply } else { answer(502, "") }
    });
    let tab = world.open(rest_by_offset::SHAPE.config);
    let run = tab.begin(Action::Discard, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 1)]);
}

#[test]
fn a_letter_that_failed_again_is_skipped_though_its_own_read_has_no_stamp() {
    let (world, failed_at) = (World::new(), Rc::new(Cell::new(1_700_000_000)));
    let served = failed_at.clone();
    world.serve(move |request| {
        answer(
            200,
            if request.url == "/a/l" { format!(r#"[{{"id":1,"at":{}}}]"#, served.get()) } else { r#"{"id":1}"#.into() },
        )
    });
    let tab = world.open(&WITHOUT_GET.replace(r#""discard""#, r#""get":{"path":"/l/{id}"},"discard""#));
    let plan = tab.plan(Action::Discard).unwrap();
    failed_at.set(1_700_000_060);
    let run = tab.confirm(plan, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!((tab.receipt(&run), world.writes()), (vec![(Outcome::Skipped, 1)], vec![]));
}

#[test]
fn without_a_read_of_one_letter_resume_reads_the_list_again_first() {
    let world = World::new();
    world.serve(|request| {
        answer(if request.method == Method::Get { 200 } else { 401 }, r#"[{"id":1,"at":1700000000}]"#)
    });
    let tab = world.open(WITHOUT_GET);
    let run = tab.begin(Action::Discard, |_| {}).unwrap();
    tab.session.loader.set_paused(true);
    world.pass(HOUR);
    world.requests.take();
    world.serve(|_| answer(200, r#"[{"id":1,"at":1700000060}]"#));
    tab.resume(&run).unwrap();
    world.pass(MINUTE);
    assert_eq!((tab.receipt(&run), world.writes()), (vec![(Outcome::Skipped, 1)], vec![]));
}

#[test]
fn a_stamp_that_cannot_be_read_still_tells_one_failure_from_the_next() {
    let world = World::new();
    world.serve(|_| answer(200, r#"[{"id":1,"at":"2027-01-02 06:59:12 EST"}]"#));
    let tab = world.open(WITHOUT_GET);
    let plan = tab.plan(Action::Discard).unwrap();
    world.serve(|_| answer(200, r#"[{"id":1,"at":"2027-01-02 07:30:00 EST"}]"#));
    let run = tab.confirm(plan, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!((tab.receipt(&run), world.writes()), (vec![(Outcome::Skipped, 1)], vec![]));
}
