//! Runs over time: pace, trial, automatic stop, the duplicate guard, crashes, storage and delivery to `audit.url`.

mod support;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dlq_console::backend::Method;
use dlq_console::domain::format::time::{DAY, MINUTE, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::run::{Inclusion, Outcome, State};
use serde_json::Value;

use support::shapes::bull_board::SHAPE;
use support::store::{BULL_BOARD, Store};
use support::{START, World, answer};

#[test]
fn a_replay_keeps_its_rate_and_order_and_watches_in_proportion() {
    for latency in [1, 20] {
        let world = World::new();
        let store = Store::behind(&world, 300);
        (0..3000).for_each(|n| store.fail("billing", &format!("b{n}"), "boom"));
        store.with_worker(&world, |_| None);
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
fn letters_that_failed_in_one_millisecond_go_in_the_order_of_their_numbers() {
    let world = World::new();
    let store = Store::behind(&world, 0);
    for id in ["100", "98", "99"] {
        store.fail("orders", id, "boom");
        store.change(id, |message| (message.created_at, message.failed_at) = (START - DAY, START - DAY));
    }
    let plan = world.open(BULL_BOARD).plan(Action::Replay).unwrap();
    assert_eq!(
        plan.letters.iter().map(|planned| &*planned.letter.identity.id).collect::<Vec<_>>(),
        ["98", "99", "100"]
    );
}

#[test]
fn a_second_replay_of_the_same_letters_does_not_double_the_rate() {
    let world = World::new();
    Store::behind(&world, 300).with_worker(&world, |_| None);
    let (tab, other) = (world.open(BULL_BOARD), world.open(BULL_BOARD));
    let early = other.plan(Action::Replay).unwrap();
    tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(2 * SECOND);
    assert!(other.confirm(early, |_| {}).unwrap_err().contains("Sam is already replaying"));
    assert!(other.plan(Action::Replay).unwrap().left_out.iter().any(|left| left.count > 200));
    other.search("id:m299");
    other.begin(Action::Replay, |_| {}).unwrap();
}

#[test]
fn force_does_not_spread_when_the_letter_that_it_was_for_is_unticked() {
    let world = World::new();
    let store = Store::behind(&world, 2);
    store.fail("orders", "sent", "no postcode");
    // The write is taken, and the letter stays as it is.
    world.serve(
        move |request| if request.method == Method::Put { answer(204, "") } else { (SHAPE.serve)(&store, request) },
    );
    let tab = world.open(BULL_BOARD);
    tab.search("postcode");
    tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(SECOND);
    let tab = world.open(BULL_BOARD);
    let plan = tab.plan(Action::Replay).unwrap();
    let guarded = plan.letters.iter().find(|planned| planned.guard.is_some()).unwrap().group;
    let inclusion = Inclusion { force: true, unticked_groups: vec![guarded], ..Inclusion::default() };
    let run = tab.confirm(plan, |answers| answers.inclusion = inclusion).unwrap();
    assert!(!tab.summary(&run).intent.forces_all);
}

#[test]
fn letters_that_a_replay_made_fail_again_are_no_new_failures() {
    let world = World::new();
    let store = Store::behind(&world, 4);
    let tab = world.open(BULL_BOARD);
    tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(SECOND);
    store.work(&mut |message| Some(message.error.clone()));
    store.messages.borrow_mut().iter_mut().for_each(|message| message.failed_at = world.now.get());
    world.pass(20 * SECOND);
    let group = &tab.session.groups()[0];
    assert_eq!((group.count, group.rate(world.now.get())), (4, None));
    assert!(!tab.session.has_come_back(group, &tab.session.earlier(&tab.runs, group)));
}

#[test]
fn a_trial_that_is_still_waiting_asks_and_then_goes_on() {
    let world = World::new();
    Store::behind(&world, 30);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!(
        (tab.state(&run), tab.receipt(&run)),
        (State::Asking, vec![(Outcome::Queued, 5), (Outcome::NotSent, 25)])
    );
    tab.resume(&run).unwrap();
    world.pass(MINUTE);
    assert_eq!((tab.state(&run), tab.receipt(&run)), (State::Finished, vec![(Outcome::Queued, 30)]));
}

#[test]
fn a_backend_that_cannot_show_failures_asks_after_the_trial() {
    let world = World::new();
    let items: Vec<_> = (0..30).map(|id| format!(r#"{{"id":{id}}}"#)).collect();
    world.serve(move |_| answer(200, format!("[{}]", items.join(","))));
    let tab = world.open(r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"replay":{"method":"POST","path":"/r/{id}"},"fields":{"id":"/id"}}]}"#);
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!((tab.state(&run), world.writes().len()), (State::Asking, 5));
}

#[test]
fn one_failure_in_ten_does_not_stop_a_run_but_one_in_three_does() {
    for (every, state) in [(10, State::Finished), (3, State::Stopped)] {
        let world = World::new();
        let store = Store::behind(&world, 200);
        store.with_worker(&world, move |n| (n > 4 && n % every == 0).then_some("no postcode"));
        let tab = world.open(BULL_BOARD);
        let run = tab.begin(Action::Replay, |_| {}).unwrap();
        world.pass(MINUTE);
        assert_eq!((tab.state(&run), tab.receipt(&run)[1].0), (state, Outcome::FailedOtherwise));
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
    assert_eq!((tab.state(&run), tab.receipt(&run)), (State::Stopped, vec![(Outcome::NotSent, 50)]));
}

#[test]
fn a_tab_closed_at_any_step_reopens_with_an_exact_account() {
    for steps in 0..60 {
        let world = World::new();
        let store = Store::behind(&world, 4);
        store.with_worker(&world, |_| None);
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
    store.with_worker(&world, |_| None);
    let tab = world.open(BULL_BOARD);
    tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(220);
    world.profile.problem.replace(Some("it is full".into()));
    let sent = world.writes().len();
    world.pass(MINUTE);
    assert!((1..15).contains(&sent) && world.writes().len() == sent);
    assert_eq!(tab.runs.log_status().problem.unwrap(), "it is full");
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
    assert_eq!(tab.runs.undelivered().0, 1);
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
    assert_eq!((&outcome["letters"][1]["outcome"], tab.runs.undelivered().0), (&"succeeded".into(), 0));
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
    assert_eq!((other.runs.latest(9).len(), other.runs.undelivered().0), (1, 0));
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
fn without_a_second_look_a_letter_that_the_list_shows_failing_again_is_skipped() {
    let (world, tries) = (World::new(), Rc::new(Cell::new(1)));
    let served = tries.clone();
    world.serve(move |_| answer(200, format!(r#"[{{"id":1,"tries":{}}}]"#, served.get())));
    let tab = world.open(r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"discard":{"method":"DELETE","path":"/l/{id}"},"fields":{"id":"/id","retries":"/tries"}}]}"#);
    let plan = tab.plan(Action::Discard).unwrap();
    tries.set(2);
    world.pass(MINUTE);
    let run = tab.confirm(plan, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!((tab.receipt(&run), world.writes().len(), tab.ids().len()), (vec![(Outcome::Skipped, 1)], 0, 1));
}

#[test]
fn a_console_that_turns_read_only_pauses_its_run_and_uses_up_no_letter() {
    let world = World::new();
    let store = Store::behind(&world, 60);
    store.with_worker(&world, |_| None);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |answers| answers.pace.first = 0).unwrap();
    world.pass(SECOND + 25);
    tab.console.set_read_only(true);
    world.pass(MINUTE);
    assert_eq!(tab.state(&run), State::Paused);
    tab.console.set_read_only(false);
    tab.resume(&run).unwrap();
    world.pass(MINUTE);
    assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 60)]);
}

#[test]
fn a_trial_waits_as_long_as_it_is_told_and_no_pause_skips_it() {
    let world = World::new();
    Store::behind(&world, 30);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |answers| answers.pace.wait_seconds = 40).unwrap();
    world.pass(30 * SECOND);
    assert_eq!(tab.state(&run), State::Running);
    for _ in 0..3 {
        tab.pause(&run).unwrap();
        world.pass(SECOND);
        tab.resume(&run).unwrap();
    }
    world.pass(39 * SECOND);
    assert_eq!((tab.state(&run), world.writes().len()), (State::Running, 5));
    world.pass(2 * SECOND);
    assert_eq!((tab.state(&run), world.writes().len()), (State::Asking, 5));
}

#[test]
fn a_trial_that_fails_after_its_wait_stops_the_run_and_is_taken_again() {
    let world = World::new();
    let store = Store::behind(&world, 230);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |answers| answers.pace.wait_seconds = 12).unwrap();
    world.pass(15 * SECOND);
    assert_eq!(tab.state(&run), State::Asking);
    store.work(&mut |_| Some("the warehouse timed out".into()));
    // The operator says to send the rest anyway, before the console has seen the failures.
    tab.resume(&run).unwrap();
    world.pass(MINUTE);
    assert_eq!((tab.state(&run), world.writes().len()), (State::Stopped, 5));
    tab.resume(&run).unwrap();
    world.pass(11 * SECOND);
    assert_eq!((tab.state(&run), world.writes().len()), (State::Running, 10));
    world.pass(2 * SECOND);
    assert_eq!((tab.state(&run), world.writes().len()), (State::Asking, 10));
}

#[test]
fn force_goes_only_with_the_letters_that_needed_it() {
    let world = World::new();
    let items: Vec<_> = (0..10).map(|id| format!(r#"{{"id":{id}}}"#)).collect();
    world.serve(move |_| answer(200, format!("[{}]", items.join(","))));
    let config = r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"replay":{"method":"POST","path":"/r/{id}","body":{"force":"{force}"}},"fields":{"id":"/id"}}]}"#;
    let tab = world.open(config);
    tab.search("id:3");
    tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(MINUTE);
    world.requests.take();
    let tab = world.open(config);
    tab.begin(Action::Replay, |answers| answers.inclusion.force = true).unwrap();
    world.pass(5 * SECOND);
    let forced = world.writes().into_iter().filter(|write| write.body.as_ref().unwrap().contains("true"));
    assert_eq!((world.writes().len(), forced.map(|write| write.url).collect::<Vec<_>>()), (10, vec!["/a/r/3".into()]));
}

#[test]
fn letters_that_share_a_lineage_are_sent_once() {
    let world = World::new();
    world.serve(|_| answer(200, r#"[{"id":1,"root":"a"},{"id":2,"root":"a"},{"id":3,"root":"b"}]"#));
    let tab = world.open(r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"replay":{"method":"POST","path":"/r/{id}"},"fields":{"id":"/id","lineage":"/root"}}]}"#);
    let plan = tab.plan(Action::Replay).unwrap();
    assert_eq!(plan.copies(&Inclusion::default()).count(), 1);
    let run = tab.confirm(plan, |_| {}).unwrap();
    world.pass(MINUTE);
    assert_eq!((world.writes().len(), tab.receipt(&run)[1]), (2, (Outcome::Skipped, 1)));
}

#[test]
fn a_session_that_expires_as_a_403_pauses_the_run_and_costs_no_letter() {
    for reads_too in [false, true] {
        let world = World::new();
        let store = Store::behind(&world, 40);
        let (tab, served) = (world.open(BULL_BOARD), store.clone());
        world.serve(move |request| {
            let has_expired = served.dead_in("orders").len() <= 30 && (reads_too || request.method != Method::Get);
            if has_expired { answer(403, "") } else { (SHAPE.serve)(&served, request) }
        });
        let run = tab.begin(Action::Discard, |_| {}).unwrap();
        world.pass(MINUTE);
        assert!(tab.state(&run) == State::Paused && tab.summary(&run).reason.contains("Log in again"));
        store.with_worker(&world, |_| None);
        tab.resume(&run).unwrap();
        world.pass(MINUTE);
        assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 40)]);
    }
}

#[test]
fn no_write_is_anonymous_and_whoever_steers_a_run_is_recorded() {
    let world = World::new();
    Store::behind(&world, 30);
    let tab = world.open(BULL_BOARD);
    assert!(tab.begin(Action::Replay, |answers| answers.operator = " ".into()).unwrap_err().contains("your name"));
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    let other = world.open(BULL_BOARD);
    other.pause(&run).unwrap();
    world.pass(SECOND);
    other.resume(&run).unwrap();
    other.cancel(&run).unwrap();
    world.pass(2 * SECOND);
    let steering: Vec<_> =
        tab.summary(&run).steering.iter().map(|change| format!("{} by {}", change.verb(), change.by)).collect();
    assert_eq!(steering, ["Paused by Kim", "Resumed by Kim", "Cancelled by Kim"]);
}

#[test]
fn outcomes_that_were_open_when_the_tab_closed_are_asked_after_when_it_opens() {
    let world = World::new();
    let store = Store::behind(&world, 8);
    let tab = world.open(BULL_BOARD);
    let run = tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(SECOND);
    drop(tab);
    store.work(&mut |_| None);
    let tab = world.open(BULL_BOARD);
    world.pass(SECOND);
    assert_eq!(tab.receipt(&run), [(Outcome::Succeeded, 8)]);
}

#[test]
fn outcomes_are_kept_while_the_log_fails_and_recorded_when_it_works() {
    let world = World::new();
    let store = Store::behind(&world, 30);
    let (tab, profile, has_failed) = (world.open(BULL_BOARD), world.profile.clone(), Cell::new(false));
    world.serve(move |request| {
        if store.dead_in("orders").len() == 20 && !has_failed.replace(true) {
            profile.problem.replace(Some("it is full".into()));
        }
        (SHAPE.serve)(&store, request)
    });
    let run = tab.begin(Action::Discard, |_| {}).unwrap();
    world.pass(5 * SECOND);
    assert!(tab.runs.run(&run).unwrap().waiting_for.unwrap().contains("audit log: it is full"));
    world.profile.problem.take();
    world.pass(5 * SECOND);
    assert_eq!((tab.receipt(&run), world.writes().len()), (vec![(Outcome::Succeeded, 30)], 30));
}
