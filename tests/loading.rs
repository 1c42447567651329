//! Loading and polling, against a server whose letters come and go.

mod support;

use dlq_console::app::Engagement;
use dlq_console::domain::format::time::{MINUTE, SECOND};

use support::World;
use support::shapes::bull_board::SHAPE;
use support::store::{BULL_BOARD, Store, Url};

#[test]
fn every_queue_is_loaded_and_a_broken_one_does_not_hide_the_others() {
    let world = World::new();
    let store = Store::behind(&world, 2500);
    store.fail("broken", "b1", "boom");
    store.fail("billing", "m1", "boom");
    world.serve(move |request| {
        if request.url.contains("=broken") {
            support::answer(500, "")
        } else {
            (support::shapes::bull_board::SHAPE.serve)(&store, request)
        }
    });
    let tab = world.open(BULL_BOARD);
    assert_eq!(tab.session.catalog.counts().pending, 2501);
    assert!(tab.coverage().fault.is_some() && !tab.coverage().is_loaded);
}

#[test]
fn arrivals_cost_one_small_page_and_departures_are_noticed() {
    let world = World::new();
    let store = Store::behind(&world, 3000);
    let tab = world.open(BULL_BOARD);
    world.requests.take();
    store.fail("orders", "new", "boom");
    world.pass(6 * SECOND);
    assert_eq!(tab.search("id:new"), ["new"]);
    assert_eq!(world.requests.take().iter().map(|request| Url::of(request).number("jobsPerPage")).sum::<usize>(), 10);
    store.remove("orders", "m7");
    world.pass(6 * SECOND);
    assert_eq!((tab.search("id:m7").len(), tab.session.catalog.counts().pending), (0, 3000));
}

#[test]
fn a_change_that_neither_count_nor_head_shows_is_caught_by_the_slow_reading() {
    let world = World::new();
    let store = Store::behind(&world, 50);
    let tab = world.open(BULL_BOARD);
    store.change("m3", |message| message.id = "swapped".into());
    world.pass(3 * MINUTE);
    assert_eq!(tab.search("id:m3,swapped"), ["swapped"]);
}

#[test]
fn new_letters_wait_while_the_operator_is_at_work() {
    let world = World::new();
    let store = Store::behind(&world, 1);
    let tab = world.open(BULL_BOARD);
    tab.session.catalog.engage(Engagement { has_dialog: true, ..Engagement::default() });
    store.fail("orders", "new", "boom");
    world.pass(MINUTE);
    assert_eq!((tab.ids(), tab.session.catalog.counts().unshown), (vec!["m0".into()], 1));
    tab.session.catalog.engage(Engagement::default());
    world.pass(6 * SECOND);
    assert_eq!(tab.ids(), ["m0", "new"]);
}

#[test]
fn a_hidden_or_paused_tab_asks_nothing() {
    let world = World::new();
    Store::behind(&world, 1);
    let tab = world.open(BULL_BOARD);
    world.requests.take();
    tab.browser.is_hidden.set(true);
    world.pass(MINUTE);
    tab.browser.is_hidden.set(false);
    tab.session.loader.set_paused(true);
    world.pass(MINUTE);
    assert_eq!(world.requests.take(), []);
}

#[test]
fn past_the_limit_the_newest_are_loaded_and_a_queue_filter_chooses_which() {
    let world = World::new();
    let store = Store::behind(&world, 300);
    (0..80).for_each(|n| store.fail("billing", &format!("b{n}"), "boom"));
    let tab = world.open(r#"{"maxLetters":100,"backends":[{"type":"bull-board","url":"/board"}]}"#);
    assert!(tab.coverage().is_capped);
    assert_eq!((tab.ids().len(), tab.search("id:m299,m0")), (100, vec!["m299".into()]));
    tab.search("queue:billing");
    world.pass(SECOND);
    assert_eq!(tab.ids().len(), 80);
}

#[test]
fn a_scan_goes_on_past_an_id_that_cannot_be_asked_for() {
    let world = World::new();
    world.serve(|request| match request.url.as_str() {
        "/a/l" => support::answer(200, r#"[{"id":".."},{"id":"b"}]"#),
        _ => support::answer(200, r#"{"id":"b","body":"needle"}"#),
    });
    let tab = world.open(r#"{"backends":[{"type":"rest","url":"/a","list":{"path":"/l"},"get":{"path":"/l/{id}"},"fields":{"id":"/id","payload":"/body"}}]}"#);
    assert_eq!(tab.search("needle"), [""; 0]);
    let session = tab.session.clone();
    let undecided = tab.session.catalog.undecided();
    world.finish(async move { session.payloads.read(&undecided).await }).unwrap();
    assert_eq!(tab.ids(), ["b"]);
}

#[test]
fn a_queue_that_breaks_later_does_not_stop_the_polling_of_the_others() {
    let world = World::new();
    let store = Store::behind(&world, 3);
    let tab = world.open(BULL_BOARD);
    let served = store.clone();
    world.serve(move |request| {
        let is_broken = request.url.contains("activeQueue=orders");
        if is_broken { support::answer(500, "") } else { (support::shapes::bull_board::SHAPE.serve)(&served, request) }
    });
    world.pass(2 * MINUTE);
    store.fail("billing", "late", "boom");
    world.pass(MINUTE);
    assert!(tab.ids().contains(&"late".to_owned()));
}

fn with_queues(world: &World, queues: usize, letters: usize) -> std::rc::Rc<Store> {
    let store = Store::behind(world, 0);
    for (queue, n) in (0..queues).flat_map(|queue| (0..letters).map(move |n| (queue, n))) {
        store.fail(&format!("q{queue}"), &format!("m{n}"), "boom");
    }
    store
}

#[test]
fn an_arrival_in_any_of_twenty_full_queues_shows_within_thirty_seconds() {
    let world = World::new();
    let store = with_queues(&world, 20, 100);
    let tab = world.open(BULL_BOARD);
    for queue in 0..20 {
        store.fail(&format!("q{queue}"), &format!("new{queue}"), "outage");
        store.remove(&format!("q{queue}"), "m0");
        world.pass(29 * SECOND);
        assert_eq!(tab.search("outage").len(), queue + 1);
        assert_eq!((tab.session.catalog.counts().pending, tab.coverage().queues_behind), (2000, 0));
    }
}

#[test]
fn with_more_full_queues_than_it_can_check_it_is_not_live() {
    let world = World::new();
    with_queues(&world, 70, 100);
    let tab = world.open(BULL_BOARD);
    world.pass(MINUTE);
    assert!(tab.coverage().queues_behind > 0);
}

#[test]
fn many_small_queues_cost_one_request_a_poll() {
    let world = World::new();
    with_queues(&world, 300, 3);
    let tab = world.open(BULL_BOARD);
    world.requests.take();
    world.pass(10 * MINUTE);
    assert!(world.requests.take().len() <= 120, "bull-board's own page asks every 5 s");
    assert_eq!(tab.coverage().queues_behind, 0);
}

#[test]
fn letters_that_leave_from_the_old_end_cost_no_reading_of_the_rest() {
    let world = World::new();
    let store = Store::behind(&world, 5000);
    let tab = world.open(BULL_BOARD);
    for round in 0..6 {
        world.requests.take();
        for n in round * 40..(round + 1) * 40 {
            store.remove("orders", &format!("m{n}"));
            store.fail("orders", &format!("later{n}"), "boom");
        }
        world.pass(20 * SECOND);
        assert!(world.requests.borrow().len() < 12, "{}", world.requests.borrow().len());
    }
    store.remove("orders", "m2500");
    world.pass(20 * SECOND);
    let mut on_server: Vec<_> = store.dead_in("orders").into_iter().map(|message| message.id).collect();
    on_server.sort();
    assert_eq!(tab.ids(), on_server);
}

#[test]
fn a_job_that_is_retried_while_its_page_is_read_is_no_letter() {
    let world = World::new();
    let store = Store::behind(&world, 2);
    store.change("m1", |message| {
        message.garbled = Some(serde_json::json!({ "id": "m1", "timestamp": message.created_at }))
    });
    world.serve(move |request| {
        let answer = (SHAPE.serve)(&store, request);
        if request.url.contains("activeQueue") {
            store.requeue("orders", "m1");
        }
        answer
    });
    let tab = world.open(BULL_BOARD);
    assert_eq!((tab.ids(), tab.coverage().is_whole()), (vec!["m0".to_owned()], true));
}
