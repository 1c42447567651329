//! The stored log: its released format, its snapshots, and the backends that its runs belong to.

mod support;

use dlq_console::app::ExportFormat;
use dlq_console::domain::format::time::{MINUTE, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::run::audit::LineFilter;
use dlq_console::domain::run::{Outcome, State};
use support::store::{BULL_BOARD, Store};
use support::{Tab, World, answer};

const REST: &str = r#"{"backends":[{"name":"Orders","type":"rest","url":"/a","list":{"path":"/l?state=dead"},
    "replay":{"method":"POST","path":"/r/{id}"},"fields":{"id":"/id","failedAt":"/at"}}]}"#;

fn exported(world: &World, tab: &Tab) -> String {
    let runs = tab.runs.clone();
    world.finish(async move { runs.export(LineFilter::default(), ExportFormat::JsonLines).await }).unwrap().concat()
}

/// `fixtures/log-v1.jsonl` is a log as the first release stores it. That file must never change.
#[test]
fn the_first_stored_format_opens_whole() {
    let world = World::new();
    world.pass(MINUTE);
    world.profile.records.replace(include_str!("fixtures/log-v1.jsonl").lines().map(String::from).collect());
    let now = exported(&world, &world.open(BULL_BOARD));
    let as_first_exported = now.replace(r#","sideEffects":null,"steering":null,"edit":null,"fromFile":false"#, "");
    let expected = include_str!("fixtures/log-v1.exported.jsonl");
    assert_eq!(as_first_exported.lines().count(), expected.lines().count());
    for (line, expected) in as_first_exported.lines().zip(expected.lines()) {
        assert_eq!(line, expected);
    }
}

#[test]
fn a_log_from_a_newer_release_refuses_writes() {
    let world = World::new();
    Store::behind(&world, 1);
    world.profile.records.borrow_mut().push(r#"{"v":3}"#.into());
    assert!(world.open(BULL_BOARD).begin(Action::Discard, |_| {}).unwrap_err().contains("newer release"));
}

#[test]
fn a_long_log_opens_without_being_read_and_still_guards_and_exports_everything() {
    let world = World::new();
    let items: Vec<_> = (0..50_000).map(|id| format!(r#"{{"id":{id},"at":{}}}"#, 1_700_000_000 + id)).collect();
    let list = format!("[{}]", items.join(","));
    world.serve(move |request| answer(200, if request.url.contains("/r/") { "{}" } else { &list }));
    let tab = world.open(REST);
    tab.session.loader.set_paused(true);
    tab.begin(Action::Replay, |answers| {
        (answers.pace.first, answers.pace.rate, answers.pace.is_in_order) = (0, 0, false)
    })
    .unwrap();
    world.pass(3 * MINUTE);
    let whole = exported(&world, &tab);
    assert_eq!(whole.lines().count(), 50_000);
    drop(tab);

    let stored: usize = world.profile.records.borrow().iter().map(String::len).sum();
    world.profile.bytes_read.take();
    let elsewhere = world.open(r#"{"backends":[{"type":"demo","count":3}]}"#);
    elsewhere.plan(Action::Replay).unwrap();
    assert!(world.profile.bytes_read.get() < stored / 4, "{} of {stored}", world.profile.bytes_read.get());
    assert_eq!(exported(&world, &elsewhere), whole);
    assert_eq!(world.open(REST).begin(Action::Replay, |_| {}), Err("There is nothing to send.".into()));
}

#[test]
fn a_backend_keeps_its_guard_and_its_runs_when_its_query_address_or_name_changes() {
    for (before, after) in [("state=dead", "state=dead&sort=asc"), (r#""/a""#, r#""/moved""#), ("Orders", "Renamed")] {
        let world = World::new();
        let items: Vec<_> = (0..30).map(|id| format!(r#"{{"id":{id},"at":1700000000}}"#)).collect();
        world.serve(move |_| answer(200, format!("[{}]", items.join(","))));
        let tab = world.open(REST);
        let run = tab.begin(Action::Replay, |_| {}).unwrap();
        world.pass(MINUTE);
        drop(tab);
        let tab = world.open(&REST.replace(before, after));
        assert_eq!(
            tab.plan(Action::Replay).unwrap().write_count(&dlq_console::domain::run::Inclusion::default()),
            25,
            "{after}"
        );
        tab.resume(&run).unwrap();
        world.pass(MINUTE);
        assert_eq!((tab.state(&run), world.writes().len()), (State::Finished, 30), "{after}");
    }
}

#[test]
fn a_run_that_fits_no_backend_says_why_and_can_be_cancelled() {
    let world = World::new();
    Store::behind(&world, 30);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(SECOND);
    drop(tab);
    let tab = world.open(r#"{"backends":[{"type":"demo","count":0}]}"#);
    assert!(tab.resume(&run).unwrap_err().contains("no longer in this console's configuration"));
    tab.cancel(&run).unwrap();
    assert_eq!((tab.runs.unfinished(), tab.receipt(&run)[1]), (vec![], (Outcome::NotSent, 25)));
}
