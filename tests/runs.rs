//! Runs over time: pace, trial, automatic stop, crashes, storage, and the stored format.

mod support;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dlq_console::backend::Method;
use dlq_console::domain::format::time::{MINUTE, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::run::{Ledger, Outcome, Record, State, audit};
use serde_json::Value;

use support::shapes::bull_board::SHAPE;
use support::store::{BULL_BOARD, Store};
use support::{Tab, World, answer};

/// Serves the store with a worker that takes each replay at once. `error_of` gets how many it has had before.
fn with_worker(world: &World, store: &Rc<Store>, error_of: impl Fn(usize) -> Option<&'static str> + 'static) {
    let (store, deliveries) = (store.clone(), Cell::new(0));
    world.serve(move |request| {
        let answer = (SHAPE.serve)(&store, request);
        store.work(&mut |_| error_of(deliveries.replace(deliveries.get() + 1)).map(String::from));
        answer
    });
}

fn state_of(tab: &Tab, run: &str) -> State {
    tab.console.journal().ledger().run(run).unwrap().state
}

#[test]
fn a_replay_keeps_its_rate_and_order_and_watches_in_proportion() {
    for latency in [1, 20] {
        let world = World::new();
        let store = Store::behind(&world, 300);
        (0..3000).for_each(|n| store.fail("billing", &format!("b{n}"), "boom"));
        with_worker(&world, &store, |_| None);
        let tab = world.open(BULL_BOARD);
        world.latency.set(latency);
        world.requests.take();
        tab.search("queue:orders");
        let run = tab.begin(Action::Replay, |_| {}).unwrap();
        world.pass(10 * SECOND);
        assert!((160..=200).contains(&world.writes().len()), "{}", world.writes().len());
        world.pass(10 * SECOND);
        assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 300)]);
        let sent: Vec<_> = world.writes().into_iter().map(|write| write.url).collect();
        assert_eq!(sent, (0..300).map(|n| format!("/board/api/queues/orders/m{n}/retry")).collect::<Vec<_>>());
        assert!(world.requests.borrow().len() < 3 * 300 + 30);
    }
}

#[test]
fn a_trial_that_is_still_waiting_asks_and_then_goes_on() {
    let world = World::new();
    Store::behind(&world, 30);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!(
        (state_of(&tab, &run), tab.receipt(&run)),
        (State::Asking, vec![(Outcome::Queued, 5), (Outcome::NotSent, 25)])
    );
    tab.resume(&run).unwrap();
    world.pass(MINUTE);
    assert_eq!((state_of(&tab, &run), tab.receipt(&run)), (State::Finished, vec![(Outcome::Queued, 30)]));
}

#[test]
fn a_backend_that_cannot_show_failures_asks_after_the_trial() {
    let world = World::new();
    let items: Vec<_> = (0..30).map(|id| format!(r#"{{"id":{id}}}"#)).collect();
    world.serve(move |_| answer(200, format!("[{}]", items.join(","))));
    let tab = world.open(r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"replay":{"method":"POST","path":"/r/{id}"},"fields":{"id":"/id"}}]}"#);
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!((state_of(&tab, &run), world.writes().len()), (State::Asking, 5));
}

#[test]
fn one_failure_in_ten_does_not_stop_a_run_but_one_in_three_does() {
    for (every, state) in [(10, State::Finished), (3, State::Stopped)] {
        let world = World::new();
        let store = Store::behind(&world, 200);
        with_worker(&world, &store, move |n| (n > 4 && n % every == 0).then_some("no postcode"));
        let tab = world.open(BULL_BOARD);
        let run = tab.begin(Action::Replay, |_| {}).unwrap();
        world.pass(MINUTE);
        assert_eq!((state_of(&tab, &run), tab.receipt(&run)[1].0), (state, Outcome::FailedOtherwise));
    }
}

#[test]
fn a_run_stops_when_the_server_is_down_and_keeps_its_letters() {
    let world = World::new();
    Store::behind(&world, 50);
    let tab = world.open(BULL_BOARD);
    world.serve(|_| answer(502, ""));
    let run = tab.begin(Action::Discard, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!((state_of(&tab, &run), tab.receipt(&run)), (State::Stopped, vec![(Outcome::NotSent, 50)]));
}

#[test]
fn a_tab_closed_at_any_step_reopens_with_an_exact_account() {
    for steps in 0..60 {
        let world = World::new();
        let store = Store::behind(&world, 4);
        with_worker(&world, &store, |_| None);
        let tab = world.open(BULL_BOARD);
        let run = tab.begin(Action::Replay, |_| {}).unwrap();
        (0..steps).for_each(|_| _ = world.step(i64::MAX));
        drop(tab);
        let tab = world.open(BULL_BOARD);
        let count =
            |outcome| tab.receipt(&run).iter().find(|(known, _)| *known == outcome).map_or(0, |(_, count)| *count);
        let (done, unknown) = (count(Outcome::Queued) + count(Outcome::Succeeded), count(Outcome::Unknown));
        assert!((done..=done + unknown).contains(&world.writes().len()) && unknown <= 1, "after {steps} steps");
        assert_eq!(done + unknown + count(Outcome::NotSent), 4);
        tab.resume(&run).unwrap();
        world.pass(MINUTE);
        assert_eq!(
            (world.writes().len(), count(Outcome::NotSent)),
            (4 - store.dead_in("orders").len(), 0),
            "after {steps} steps"
        );
    }
}

#[test]
fn storage_that_fills_up_halts_the_run_before_the_next_write() {
    let world = World::new();
    let store = Store::behind(&world, 15);
    with_worker(&world, &store, |_| None);
    let tab = world.open(BULL_BOARD);
    tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(220);
    world.log_problem.replace(Some("it is full".into()));
    let sent = world.writes().len();
    world.pass(MINUTE);
    assert!((1..15).contains(&sent) && world.writes().len() == sent);
    assert_eq!(tab.console.journal().problem().unwrap(), "it is full");
    assert!(tab.begin(Action::Discard, |_| {}).unwrap_err().contains("Nothing was sent"));
}

#[test]
fn the_outbox_survives_an_outage_and_a_reload_and_repeats_carry_the_same_id() {
    const CONFIG: &str = r#"{"audit":{"url":"/audit"},"backends":[{"type":"bull-board","url":"/board"}]}"#;
    let world = World::new();
    let store = Store::behind(&world, 2);
    let (received, is_up) = (Rc::new(RefCell::new(Vec::<Value>::new())), Rc::new(Cell::new(false)));
    let (inbox, answers) = (received.clone(), is_up.clone());
    world.serve(move |request| {
        if request.method != Method::Post {
            return (SHAPE.serve)(&store, request);
        }
        inbox.borrow_mut().push(serde_json::from_str(request.body.as_ref().unwrap()).unwrap());
        answer(if answers.get() { 204 } else { 500 }, "")
    });
    let tab = world.open(CONFIG);
    let run = tab.begin(Action::Discard, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!(tab.console.undelivered().0, 1);
    drop(tab);
    let tried = received.take();
    is_up.set(true);
    let tab = world.open(CONFIG);
    world.pass(MINUTE);
    let [intent, outcome] = <[Value; 2]>::try_from(received.take()).unwrap();
    assert!(tried.len() > 1 && tried.iter().all(|entry| *entry == intent));
    assert_eq!(
        (&intent["run"], &intent["operator"], &intent["letters"][1]["id"]),
        (&(*run).into(), &"Sam".into(), &"m1".into())
    );
    assert_eq!((&outcome["letters"][1]["outcome"], tab.console.undelivered().0), (&"succeeded".into(), 0));
}

/// `fixtures/log-v1.jsonl` is a log as the first release stores it. That file must never change.
#[test]
fn the_first_stored_format_opens_whole() {
    let mut ledger = Ledger::default();
    for line in include_str!("fixtures/log-v1.jsonl").lines() {
        let record = Record::decode(line).unwrap();
        assert_eq!(record.encode(), line);
        ledger.apply(record);
    }
    let lines = audit::lines(&ledger, &audit::LineFilter::default(), &|_| false);
    assert_eq!(audit::export(&ledger, &lines, false, &|_| false), include_str!("fixtures/log-v1.exported.jsonl"));
}

#[test]
fn a_log_from_a_newer_release_refuses_writes() {
    let world = World::new();
    Store::behind(&world, 1);
    world.log.borrow_mut().push(r#"{"v":2}"#.into());
    assert!(world.open(BULL_BOARD).begin(Action::Discard, |_| {}).unwrap_err().contains("newer release"));
}

#[test]
fn a_letter_that_cannot_be_read_again_does_not_hold_up_the_rest() {
    let world = World::new();
    let store = Store::behind(&world, 8);
    world.serve(
        move |request| if request.url.ends_with("/m2") { answer(500, "") } else { (SHAPE.serve)(&store, request) },
    );
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!(tab.receipt(&run), [(Outcome::Queued, 7), (Outcome::Refused, 1)]);
}

#[test]
fn a_look_that_has_waited_for_a_slow_one_is_taken_again() {
    let world = World::new();
    let store = Store::behind(&world, 6);
    let tab = world.open(BULL_BOARD);
    // While m5's look hangs, a colleague's replay of m4 completes.
    let has_hung = Cell::new(false);
    world.serve(move |request| {
        if request.url.ends_with("/m5") && !has_hung.replace(true) {
            store.change("m4", |message| message.state = support::store::State::Done);
            return Err(dlq_console::backend::Broken::TimedOut);
        }
        (SHAPE.serve)(&store, request)
    });
    let run = tab.begin(Action::Replay, |terms| terms.pace.rate = 0).unwrap();
    world.pass(MINUTE);
    assert_eq!(tab.receipt(&run), [(Outcome::Queued, 5), (Outcome::Skipped, 1)]);
}

#[test]
fn a_discard_that_is_only_accepted_is_not_a_success() {
    let world = World::new();
    world.serve(|request| answer(if request.method == Method::Get { 200 } else { 202 }, r#"[{"id":1}]"#));
    let tab = world.open(r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"discard":{"method":"DELETE","path":"/l/{id}"},"fields":{"id":"/id"}}]}"#);
    let run = tab.begin(Action::Discard, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!(tab.receipt(&run), [(Outcome::Queued, 1)]);
}

#[test]
fn a_console_delivers_only_the_runs_on_its_own_backends() {
    let world = World::new();
    Store::behind(&world, 1);
    world.open(BULL_BOARD).begin(Action::Discard, |_| {}).unwrap();
    let other = world.open(r#"{"audit":{"url":"/audit"},"backends":[{"type":"demo","count":0}]}"#);
    world.pass(MINUTE);
    assert_eq!((other.console.journal().ledger().runs().len(), other.console.undelivered().0), (1, 0));
    assert!(world.writes().iter().all(|write| write.url != "/audit"));
}

#[test]
fn two_lists_at_one_address_do_not_share_a_guard() {
    let world = World::new();
    world.serve(|_| answer(200, r#"[{"id":1}]"#));
    for list in ["orders", "payments"] {
        let requests = format!(r#""list":{{"path":"/{list}"}},"replay":{{"method":"POST","path":"/{list}/{{id}}"}}"#);
        let tab =
            world.open(&format!(r#"{{"backends":[{{"type":"rest","url":"/a",{requests},"fields":{{"id":"/id"}}}}]}}"#));
        tab.begin(Action::Replay, |_| {}).unwrap();
        world.pass(SECOND);
    }
    assert_eq!(world.writes().into_iter().map(|write| write.url).collect::<Vec<_>>(), ["/a/orders/1", "/a/payments/1"]);
}

#[test]
fn a_run_stored_without_its_lists_path_is_still_guarded_resumable_and_delivered() {
    const CONFIG: &str = r#"{"audit":{"url":"/audit"},"backends":[{"name":"Old","type":"rest","url":"/a","list":{"path":"/l"},
        "replay":{"method":"POST","path":"/r/{id}"},"fields":{"id":"/id"}}]}"#;
    for name in ["Old", "Renamed"] {
        let world = World::new();
        world.serve(|request| answer(if request.url == "/audit" { 503 } else { 200 }, r#"[{"id":1}]"#));
        let tab = world.open(CONFIG);
        let run = tab.begin(Action::Replay, |_| {}).unwrap();
        world.pass(SECOND);
        drop(tab);
        let stored = world.log.take();
        assert!(stored[0].contains(r#""rest /a/l""#));
        world.log.replace(stored.iter().map(|record| record.replace("rest /a/l", "rest /a")).collect());

        let tab = world.open(&CONFIG.replace("Old", name));
        assert_eq!(tab.begin(Action::Replay, |_| {}), Err("There is nothing to send.".into()));
        assert!(tab.console.session_of(&run).is_some());
        assert_eq!(tab.console.undelivered().0, 1);
    }
}

#[test]
fn the_guard_holds_when_a_letters_lineage_changes() {
    const CONFIG: &str = r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},
        "replay":{"method":"POST","path":"/r/{id}"},"fields":{"id":"/id","lineage":"/root"}}]}"#;
    for [before, after] in [[r#""a""#, r#""b""#], ["null", r#""b""#], [r#""a""#, "null"]] {
        let world = World::new();
        world.serve(move |_| answer(200, format!(r#"[{{"id":1,"root":{before}}}]"#)));
        let tab = world.open(CONFIG);
        tab.begin(Action::Replay, |_| {}).unwrap();
        world.pass(SECOND);
        drop(tab);
        world.serve(move |_| answer(200, format!(r#"[{{"id":1,"root":{after}}}]"#)));
        assert_eq!(world.open(CONFIG).begin(Action::Replay, |_| {}), Err("There is nothing to send.".into()));
    }
}

#[test]
fn a_proxys_404_does_not_pass_for_a_discard_that_worked() {
    const REST: &str = r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"get":{"path":"/l/{id}"},"discard":{"method":"DELETE","path":"/l/{id}"},"fields":{"id":"/id"}}]}"#;
    for (has_route, outcome) in [(false, Outcome::Unknown), (true, Outcome::Succeeded)] {
        let (world, is_sent) = (World::new(), Cell::new(false));
        world.serve(move |request| match (request.method, request.url.as_str()) {
            (Method::Delete, _) => (is_sent.set(true), answer(502, "")).1,
            (_, "/a/l") if has_route || !is_sent.get() => answer(200, r#"[{"id":1}]"#),
            _ if is_sent.get() => answer(404, "404 page not found"),
            _ => answer(200, r#"{"id":1}"#),
        });
        let tab = world.open(REST);
        let run = tab.begin(Action::Discard, |_| {}).unwrap();
        world.pass(MINUTE);
        assert_eq!(tab.receipt(&run), [(outcome, 1)]);
    }
}

#[test]
fn without_a_second_look_a_letter_that_the_list_shows_failing_again_is_skipped() {
    let (world, tries) = (World::new(), Rc::new(Cell::new(1)));
    let served = tries.clone();
    world.serve(move |_| answer(200, format!(r#"[{{"id":1,"tries":{}}}]"#, served.get())));
    let tab = world.open(r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"discard":{"method":"DELETE","path":"/l/{id}"},"fields":{"id":"/id","retries":"/tries"}}]}"#);
    let session = tab.session.clone();
    let plan = session.freeze(Action::Discard, &session.triage().matching(), "all".into(), false);
    tries.set(2);
    world.pass(MINUTE);
    let run =
        world.finish(async move { session.begin(&plan, session.usual_terms(&plan), String::new()).await }).unwrap();
    world.pass(MINUTE);
    assert_eq!((tab.receipt(&run), world.writes().len(), tab.ids().len()), (vec![(Outcome::Skipped, 1)], 0, 1));
}

#[test]
fn a_console_that_turns_read_only_pauses_its_run_and_uses_up_no_letter() {
    let world = World::new();
    let store = Store::behind(&world, 60);
    with_worker(&world, &store, |_| None);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |terms| terms.pace.first = 0).unwrap();
    world.pass(SECOND + 25);
    tab.console.set_read_only(true);
    world.pass(MINUTE);
    assert_eq!(state_of(&tab, &run), State::Paused);
    tab.console.set_read_only(false);
    tab.resume(&run).unwrap();
    world.pass(MINUTE);
    assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 60)]);
}

#[test]
fn a_trial_waits_as_long_as_it_is_told_and_starts_over_after_a_pause() {
    let world = World::new();
    Store::behind(&world, 30);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |terms| terms.trial_seconds = 40).unwrap();
    world.pass(30 * SECOND);
    assert_eq!(state_of(&tab, &run), State::Running);
    let (session, id) = (tab.session.clone(), run.clone());
    world.finish(async move { session.halt(&id, State::Paused).await }).unwrap();
    world.pass(SECOND);
    tab.resume(&run).unwrap();
    world.pass(MINUTE);
    assert_eq!((state_of(&tab, &run), world.writes().len()), (State::Asking, 10));
}
