//! What every adapter must do. Each runs behind the whole app, against a stand-in that serves one store in its shape.

mod support;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dlq_console::backend::{Broken, FaultKind, Method, Request, Response};
use dlq_console::domain::format::time::{MINUTE, SECOND};
use dlq_console::domain::letter::{Action, Restriction};
use dlq_console::domain::run::Outcome;
use dlq_console::domain::text::Text;
use serde_json::json;

use support::shapes::{self, Shape};
use support::store::Store;
use support::{Answer, Tab, World, answer};

macro_rules! contract {
    ($($shape:ident),*) => {$(
        mod $shape {
            contract!(@cases $shape:
                paging_loses_nothing_while_entries_come_and_go,
                a_vanished_letter_is_skipped,
                a_reused_id_is_skipped,
                odd_characters_reach_their_own_letter_or_none,
                an_unreadable_entry_is_flagged_and_the_rest_load,
                a_list_that_times_out_is_a_fault,
                a_write_that_times_out_is_unknown_and_never_repeated,
                a_rate_limit_is_waited_out,
                an_error_sent_as_200_is_neither_empty_nor_done,
                an_expired_login_pauses_a_run_and_loses_nothing,
                a_write_whose_look_has_gone_stale_does_not_leave
            );
        }
    )*};
    (@cases $shape:ident: $($case:ident),*) => {$(
        #[test]
        fn $case() {
            let shape = super::shapes::$shape::SHAPE;
            for action in std::iter::once(super::Action::Replay).chain(shape.removal.filter(|removal| *removal == super::Action::Discard)) {
                super::$case(&super::Rig::new(shape, action));
            }
        }
    )*};
}

contract!(bull_board, bunqueue, protean, rest_by_offset, rest_by_page, rest_by_cursor);

struct Rig {
    shape: Shape,
    /// The write that is being tried.
    action: Action,
    world: Rc<World>,
    store: Rc<Store>,
    written: Rc<RefCell<Vec<String>>>,
}

impl Rig {
    fn new(shape: Shape, action: Action) -> Self {
        let rig = Self { shape, action, world: World::new(), store: Rc::default(), written: Rc::default() };
        rig.intercept(|_, _| None);
        rig
    }

    /// Serves the store, except for the requests that `first` answers itself.
    fn intercept(&self, first: impl Fn(&Store, &Request) -> Option<Answer> + 'static) {
        let (store, serve, written) = (self.store.clone(), self.shape.serve, self.written.clone());
        let dead = |store: &Store| -> Vec<_> {
            store.queues.borrow().iter().flat_map(|queue| store.dead_in(queue)).map(|message| message.id).collect()
        };
        self.world.serve(move |request| {
            first(&store, request).unwrap_or_else(|| {
                let before = if request.method == Method::Get { Vec::new() } else { dead(&store) };
                let answer = serve(&store, request);
                written.borrow_mut().extend(before.into_iter().filter(|id| !dead(&store).contains(id)));
                answer
            })
        });
    }

    /// Adds dead letters to `orders`, and returns their ids, sorted.
    fn fail(&self, numbers: std::ops::Range<usize>) -> Vec<String> {
        let mut ids: Vec<_> = numbers.map(self.shape.id).collect();
        for id in &ids {
            self.store.fail("orders", id, "the warehouse timed out");
        }
        ids.sort();
        ids
    }

    fn open(&self) -> Tab {
        self.world.open(self.shape.config)
    }

    /// Writes all that is listed, with no trial, and waits for the run. Writes that the server took count as Queued.
    fn write_all(&self, tab: &Tab) -> (Text, Vec<(Outcome, usize)>) {
        let run = tab.begin(self.action, |answers| answers.pace.first = 0).unwrap();
        self.world.pass(3 * MINUTE);
        let taken = if self.action == Action::Replay { Outcome::Untracked } else { Outcome::Succeeded };
        let receipt = tab
            .receipt(&run)
            .into_iter()
            .map(|(outcome, count)| (if outcome == taken { Outcome::Queued } else { outcome }, count));
        let receipt = receipt.collect();
        (run, receipt)
    }

    /// The ids of the letters that a write has reached, sorted.
    fn written(&self) -> Vec<String> {
        let mut ids = self.written.borrow().clone();
        ids.sort();
        ids
    }
}

fn paging_loses_nothing_while_entries_come_and_go(rig: &Rig) {
    rig.fail(0..1500);
    let (id, requests) = (rig.shape.id, Cell::new(0));
    rig.intercept(move |store, _| {
        let n = requests.replace(requests.get() + 1);
        if n < 8 {
            store.fail("orders", &id(2000 + n), "the warehouse timed out");
            for gone in [n * 2, n * 2 + 1, 1499 - n * 2, 1498 - n * 2] {
                store.remove("orders", &id(gone));
            }
        }
        None
    });
    let tab = rig.open();
    rig.world.pass(3 * MINUTE);
    let mut expected: Vec<_> = rig.store.dead_in("orders").into_iter().map(|message| message.id).collect();
    expected.sort();
    assert_eq!((tab.ids().len(), tab.coverage().hidden), (1476, 0));
    assert_eq!(tab.ids(), expected);
}

fn a_vanished_letter_is_skipped(rig: &Rig) {
    let ids = rig.fail(0..2);
    let tab = rig.open();
    rig.store.remove("orders", &ids[0]);
    assert_eq!(rig.write_all(&tab).1, [(Outcome::Queued, 1), (Outcome::Skipped, 1)]);
    assert_eq!((rig.written(), rig.world.writes().len()), (ids[1..].to_vec(), 1));
}

fn a_reused_id_is_skipped(rig: &Rig) {
    rig.fail(0..1);
    let tab = rig.open();
    rig.fail(0..1);
    assert_eq!(rig.write_all(&tab).1, [(Outcome::Skipped, 1)]);
    assert_eq!(rig.world.writes(), []);
}

fn odd_characters_reach_their_own_letter_or_none(rig: &Rig) {
    let (queue, plain) = ("eu/rückgabe & más #1? 100%", (rig.shape.id)(0));
    let bystander = rig.fail(1..2).remove(0);
    for id in [&plain, "a/b?c=d#e %41+é\"", "..", ".", ""] {
        rig.store.fail(queue, id, "the warehouse timed out");
    }
    let tab = rig.open();
    assert_eq!(tab.search(&format!("-id:{bystander}")).len(), 5);
    let (_, receipt) = rig.write_all(&tab);
    let written = rig.written();
    assert!(written.contains(&plain) && !written.contains(&bystander), "{written:?}");
    assert_eq!((receipt, rig.world.writes().len()), (vec![(Outcome::Queued, written.len())], written.len()));
    let is_resolved_away =
        |request: &Request| request.url.split(['/', '?']).skip(1).any(|part| ["", ".", ".."].contains(&part));
    assert!(!rig.world.requests.borrow().iter().any(is_resolved_away));
}

fn an_unreadable_entry_is_flagged_and_the_rest_load(rig: &Rig) {
    let ids = rig.fail(0..4);
    rig.store.change(&ids[1], |message| message.garbled = Some(json!(null)));
    rig.store.change(&ids[2], |message| message.garbled = Some(json!("a string")));
    let tab = rig.open();
    let restrictions: Vec<_> = tab.letters().iter().filter_map(|letter| letter.restriction).collect();
    assert_eq!((tab.ids().len(), restrictions), (4, vec![Restriction::Unreadable; 2]));
    rig.write_all(&tab);
    assert_eq!(rig.written(), [ids[0].clone(), ids[3].clone()]);
}

fn a_list_that_times_out_is_a_fault(rig: &Rig) {
    rig.intercept(|_, _| Some(Err(Broken::TimedOut)));
    let coverage = rig.open().coverage();
    assert_eq!((coverage.fault.unwrap().kind, coverage.is_loaded), (FaultKind::TimedOut, false));
}

fn a_write_that_times_out_is_unknown_and_never_repeated(rig: &Rig) {
    let ids = rig.fail(0..1);
    let tab = rig.open();
    rig.intercept(|_, request| (request.method != Method::Get).then_some(Err(Broken::TimedOut)));
    assert_eq!(rig.write_all(&tab).1, [(Outcome::Unknown, 1)]);
    assert_eq!(tab.ids(), ids, "it stays Pending");
    assert_eq!(tab.begin(rig.action, |_| {}), Err("There is nothing to send.".into()), "and guarded");
    assert_eq!(rig.world.writes().len(), 1);
}

fn a_rate_limit_is_waited_out(rig: &Rig) {
    let ids = rig.fail(0..3);
    let tab = rig.open();
    let (world, limited_until) = (Rc::downgrade(&rig.world), rig.world.now.get() + 5 * SECOND);
    rig.intercept(move |_, request| {
        let is_limited = request.method != Method::Get && world.upgrade()?.now.get() < limited_until;
        is_limited.then(|| {
            Ok(Response { status: 429, body: String::new(), headers: vec![("retry-after".into(), "2".into())] })
        })
    });
    assert_eq!(rig.write_all(&tab).1, [(Outcome::Queued, 3)]);
    assert_eq!((rig.written(), rig.world.writes().len()), (ids, 3 + 3), "three refusals, two seconds apart");
}

fn an_error_sent_as_200_is_neither_empty_nor_done(rig: &Rig) {
    let ids = rig.fail(0..1);
    let tab = rig.open();
    let error = || answer(200, r#"{"ok":false,"error":"the store is away"}"#);
    rig.intercept(move |_, request| (request.method != Method::Get).then(error));
    let (_, receipt) = rig.write_all(&tab);
    assert!(receipt == [(Outcome::Refused, 1)] || receipt == [(Outcome::Unknown, 1)], "{receipt:?}");
    rig.intercept(move |_, _| Some(error()));
    rig.world.pass(3 * MINUTE);
    assert!(tab.coverage().fault.unwrap().describe().contains("the store is away"));
    assert_eq!(tab.ids(), ids);
}

fn an_expired_login_pauses_a_run_and_loses_nothing(rig: &Rig) {
    let ids = rig.fail(0..4);
    let tab = rig.open();
    rig.intercept(|store, _| (store.dead_in("orders").len() < 3).then(|| answer(401, "")));
    let (run, receipt) = rig.write_all(&tab);
    assert_eq!(receipt, [(Outcome::Queued, 2), (Outcome::NotSent, 2)]);
    rig.intercept(|_, _| None);
    tab.resume(&run).unwrap();
    rig.world.pass(MINUTE);
    assert_eq!((rig.written(), tab.summary(&run).unsent()), (ids, 0));
}

fn a_write_whose_look_has_gone_stale_does_not_leave(rig: &Rig) {
    let ids = rig.fail(0..1);
    let tab = rig.open();
    let run = tab.begin(rig.action, |_| {}).unwrap();
    while tab.summary(&run).tally.of(Outcome::Sending) == 0 {
        tab.browser.header_delay.set(if rig.world.profile.ledger().runs()[0].summary.unsent() == 0 {
            5 * SECOND
        } else {
            0
        });
        rig.world.step(i64::MAX);
    }
    rig.store.remove("orders", &ids[0]);
    rig.world.pass(MINUTE);
    assert_eq!((tab.receipt(&run), rig.world.writes()), (vec![(Outcome::Skipped, 1)], vec![]));
}

#[test]
fn a_purge_is_one_request_and_is_not_sent_if_the_queue_has_changed() {
    for (arrivals, outcome, left) in [(0, Outcome::Succeeded, 0), (1, Outcome::Skipped, 4)] {
        let rig = Rig::new(shapes::protean::SHAPE, Action::Purge);
        rig.fail(0..3);
        let tab = rig.open();
        let plan = tab.plan_purge("orders").unwrap();
        rig.fail(3..3 + arrivals);
        let run = tab.confirm(plan, |_| {}).unwrap();
        rig.world.pass(MINUTE);
        assert_eq!(tab.receipt(&run), [(outcome, 3)]);
        assert_eq!((rig.store.dead_in("orders").len(), rig.world.writes().len()), (left, 1 - arrivals));
    }
}

#[test]
fn a_purge_whose_reply_is_lost_is_never_repeated() {
    let rig = Rig::new(shapes::protean::SHAPE, Action::Purge);
    rig.fail(0..3);
    let tab = rig.open();
    rig.intercept(|_, request| (request.method != Method::Get).then_some(Err(Broken::TimedOut)));
    let run = tab.confirm(tab.plan_purge("orders").unwrap(), |_| {}).unwrap();
    rig.world.pass(MINUTE);
    tab.resume(&run).unwrap();
    rig.world.pass(MINUTE);
    assert_eq!((tab.receipt(&run), rig.world.writes().len()), (vec![(Outcome::Unknown, 3)], 1));
}
