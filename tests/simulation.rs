//! Ten thousand seeded runs of the whole app under every fault at once, checked from the server's side.

mod support;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use dlq_console::backend::{Broken, Method, Request};
use dlq_console::domain::format::time::MINUTE;
use dlq_console::domain::letter::Action;
use dlq_console::domain::run::{Ledger, Outcome, Record, Run, State};

use support::shapes::bull_board::SHAPE;
use support::store::{self, Message, Store, Url};
use support::{Answer, Tab, World, answer};

const CONFIG: &str = r#"{"pollSeconds":2,"backends":[{"type":"bull-board","url":"/board","timeoutSeconds":1}]}"#;

/// The note on a run for which the operator meant Force.
const FORCED: &str = "forced";

/// One failure of one message: its id and both stamps.
type Failure = (String, i64, i64);

struct Dice(Cell<u64>);

impl Dice {
    fn below(&self, limit: u64) -> u64 {
        self.0.set(self.0.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let mixed = (self.0.get() ^ (self.0.get() >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb).rotate_right(32) % limit
    }

    fn one_in(&self, chances: u64) -> bool {
        self.below(chances) == 0
    }
}

/// A safeguard taken away, to show that the checks would notice.
#[derive(Clone, Copy, PartialEq)]
enum Sabotage {
    /// Every run is told that the guard's records are excused, as Force would be, but with no Force from the operator.
    NoGuard,
    /// The second look is answered with what the list said.
    NoSecondLook,
}

/// The server, and the referee.
struct Broker {
    store: Store,
    dice: Dice,
    sabotage: Option<Sabotage>,
    /// The log as the referee reads it.
    ledger: RefCell<Ledger>,
    /// What was listed whenever the operator confirmed a run.
    confirmed: RefCell<Vec<Failure>>,
    /// The writes that the server may have carried out, by the run and target that claimed them.
    writes: RefCell<HashMap<Failure, Vec<(String, usize)>>>,
    first_seen: RefCell<HashMap<String, Message>>,
    /// When each id was last read on its own. No client can know of a change between that and its write.
    looked_at: RefCell<HashMap<String, i64>>,
    faults: Cell<bool>,
    violations: RefCell<Vec<&'static str>>,
}

fn failure_of(message: &Message) -> Failure {
    (message.id.clone(), message.created_at, message.failed_at)
}

fn target_of(run: &Run, index: usize) -> Failure {
    let identity = &run.targets[index].identity;
    (identity.id.to_string(), identity.created_at.unwrap(), identity.failed_at.unwrap())
}

impl Broker {
    fn serve(&self, world: &World, request: &Request) -> Answer {
        let fault = if self.faults.get() { self.dice.below(24) } else { u64::MAX };
        let id = Url::of(request).segments.get(4).cloned();
        let is_plainly_refused = fault == 0 || fault == 1;
        match id {
            Some(id) if request.method != Method::Get => self.referee(world, &id, is_plainly_refused),
            Some(_) if request.url.contains("/flow") => {}
            Some(id) if self.sabotage == Some(Sabotage::NoSecondLook) => {
                let stale =
                    Store { messages: RefCell::new(vec![self.first_seen.borrow()[&id].clone()]), ..Store::default() };
                return (SHAPE.serve)(&stale, request);
            }
            Some(id) => drop(self.looked_at.borrow_mut().insert(id, world.now.get())),
            None => {}
        }
        match fault {
            0 => answer(429, ""),
            1 => answer(401, ""),
            2 => answer(503, ""),
            3 => Err(Broken::Unreachable),
            4 => (SHAPE.serve)(&self.store, request).and(Err(Broken::TimedOut)),
            5 => (SHAPE.serve)(&self.store, request).and(answer(502, "")),
            6 if self.dice.one_in(4) => Err(Broken::Redirected),
            _ => (SHAPE.serve)(&self.store, request),
        }
    }

    fn referee(&self, world: &World, id: &str, is_plainly_refused: bool) {
        let ledger = &mut *self.ledger.borrow_mut();
        catch_up(ledger, world);
        let flag = |violation| self.violations.borrow_mut().push(violation);
        let Some(letter) = self
            .store
            .find("orders", id)
            .filter(|message| message.state == store::State::Dead)
            .map(|message| failure_of(&message))
        else {
            // Force may send what another run is also sending, and then one of them comes second.
            let is_forced = ledger.runs().iter().any(|run| run.intent.note == FORCED);
            if !is_forced {
                flag("a write outside the plan");
            }
            return;
        };
        let is_claimed = |run: &Run, index: usize| {
            target_of(run, index) == letter && run.progress[index].outcome.may_have_been_sent()
        };
        let claims = ledger.runs().iter().flat_map(|run| {
            (0..run.targets.len()).filter(|index| is_claimed(run, *index)).map(move |index| (run, index))
        });
        let (claims, mut writes): (Vec<_>, _) = (claims.collect(), self.writes.borrow_mut());
        let earlier = writes.entry(letter.clone()).or_default();
        let is_planned = self.confirmed.borrow().contains(&letter);
        match claims.iter().find(|(run, index)| !earlier.contains(&(run.id.to_string(), *index))) {
            _ if !is_planned => flag("a write outside the plan"),
            _ if claims.iter().filter(|(run, _)| run.intent.note != FORCED).count() > 1 => {
                flag("a second write without Force")
            }
            Some((run, index)) => earlier.extend((!is_plainly_refused).then(|| (run.id.to_string(), *index))),
            None if earlier.is_empty() => flag("a write without a record"),
            None => flag("a second write without Force"),
        }
    }

    /// Producers, workers and colleagues go about their business.
    fn stir(&self, world: &World) {
        let id = format!("m{}", self.dice.below(12));
        let is_between_look_and_write =
            |id: &str| self.looked_at.borrow().get(id).is_some_and(|at| world.now.get() - at < 2500);
        match self.dice.below(6) {
            0 | 1 => self.store.work(&mut |_| {
                self.dice
                    .one_in(4)
                    .then(|| ["the warehouse timed out", "no postcode"][self.dice.below(2) as usize].into())
            }),
            _ if is_between_look_and_write(&id) => {}
            2 => self.store.requeue("orders", &id),
            3 => self.store.remove("orders", &id),
            // A late arrival, or a reused id.
            _ => self.fail(&id),
        }
    }

    fn fail(&self, id: &str) {
        self.store.fail("orders", id, "the warehouse timed out");
        self.first_seen.borrow_mut().entry(id.into()).or_insert_with(|| self.store.find("orders", id).unwrap());
    }
}

fn catch_up(ledger: &mut Ledger, world: &World) {
    for record in &world.log.borrow()[ledger.record_count() as usize..] {
        ledger.apply(Record::decode(record).unwrap());
    }
}

/// Plays one night, and returns its runs and what went wrong.
fn play(seed: u64, sabotage: Option<Sabotage>) -> (Ledger, Vec<&'static str>) {
    let world = World::new();
    let (ledger, confirmed, writes, first_seen, looked_at, violations) = Default::default();
    let (store, dice, faults) = (Store::default(), Dice(Cell::new(seed)), Cell::new(false));
    let broker =
        Rc::new(Broker { store, dice, sabotage, ledger, confirmed, writes, first_seen, looked_at, faults, violations });
    let dice = &broker.dice;
    (0..=dice.below(9)).for_each(|n| broker.fail(&format!("m{n}")));
    let (served, weak) = (broker.clone(), Rc::downgrade(&world));
    world.serve(move |request| served.serve(&weak.upgrade().unwrap(), request));
    world.latency.set(1 + dice.below(40) as i64);
    let open = || world.open(CONFIG);
    let mut tabs = [open(), open()];
    broker.faults.set(true);
    for _ in 0..20 {
        let tab = &mut tabs[dice.below(2) as usize];
        match dice.below(10) {
            0..=2 => begin(&broker, tab),
            3 => *tab = open(),
            4 | 5 => steer(&world, dice, tab),
            _ => broker.stir(&world),
        }
        // Every await is a step, so crashes and the other tab's moves fall between all of them.
        for _ in 0..dice.below(40) {
            world.step(i64::MAX);
        }
    }
    broker.faults.set(false);
    world.pass(MINUTE / 4);
    check_receipts(&broker, &world);
    drop(tabs);
    world.shut_down();
    (broker.ledger.take(), broker.violations.take())
}

fn begin(broker: &Broker, tab: &Tab) {
    let triage = tab.session.triage();
    let identities =
        triage.rows.letters().filter_map(|slot| triage.inventory.get(slot)).map(|entry| &entry.letter.identity);
    let seen =
        identities.map(|identity| (identity.id.to_string(), identity.created_at.unwrap(), identity.failed_at.unwrap()));
    broker.confirmed.borrow_mut().extend(seen);
    drop(triage);
    let action = if broker.dice.one_in(3) { Action::Discard } else { Action::Replay };
    let (force, first) = (broker.dice.one_in(12), broker.dice.below(3) as usize);
    let (lifts_guard, note) = (force || broker.sabotage == Some(Sabotage::NoGuard), if force { FORCED } else { "" });
    _ = tab.begin(action, move |terms| {
        (terms.inclusion.force, terms.note, terms.pace.first) = (lifts_guard, note.into(), first)
    });
}

fn steer(world: &World, dice: &Dice, tab: &Tab) {
    let ids: Vec<_> = tab.console.journal().ledger().runs().iter().map(|run| run.id.clone()).collect();
    let Some(id) = ids.get(dice.below(ids.len().max(1) as u64) as usize).cloned() else { return };
    let session = tab.session.clone();
    _ = match dice.below(6) {
        0 => world.finish(async move { session.halt(&id, State::Cancelled).await }),
        1 => world.finish(async move { session.halt(&id, State::Paused).await }),
        _ => tab.resume(&id),
    };
}

fn check_receipts(broker: &Broker, world: &World) {
    let ledger = &mut *broker.ledger.borrow_mut();
    catch_up(ledger, world);
    let flag = |violation| broker.violations.borrow_mut().push(violation);
    for run in ledger.runs() {
        let receipt = run.receipt(false);
        let count = |outcome| (0..run.targets.len()).filter(|index| run.outcome_of(*index, false) == outcome).count();
        if receipt.total() != run.targets.len()
            || Outcome::ALL.iter().any(|outcome| receipt.of(*outcome) != count(*outcome))
        {
            flag("a receipt that does not add up");
        }
    }
    // A write that the server may have carried out is never reported as untouched.
    for (letter, writes) in broker.writes.borrow().iter().filter(|(_, writes)| !writes.is_empty()) {
        let accounts = ledger.runs().iter().flat_map(|run| {
            (0..run.targets.len())
                .filter(|index| target_of(run, *index) == *letter)
                .map(|index| run.progress[index].outcome)
        });
        if accounts.filter(|outcome| outcome.may_have_been_sent() || *outcome == Outcome::Refused).count()
            < writes.len()
        {
            flag("a write that its receipt denies");
        }
    }
}

#[test]
fn no_write_is_outside_the_plan_repeated_or_unrecorded() {
    let (mut runs, mut outcomes) = (0, [0; Outcome::ALL.len()]);
    for seed in 0.. {
        let (ledger, violations) = play(seed, None);
        assert_eq!(violations, [""; 0], "seed {seed}");
        runs += ledger.runs().len();
        for (outcome, count) in ledger.runs().iter().flat_map(|run| run.tally.present()) {
            outcomes[outcome as usize] += count;
        }
        if runs >= 10_000 {
            break;
        }
    }
    println!("{runs} runs: {:?}", Outcome::ALL.iter().zip(outcomes).collect::<Vec<_>>());
    assert!(outcomes.iter().all(|count| *count > 0), "every outcome should have come up: {outcomes:?}");
}

fn violations_without(sabotage: Sabotage) -> Vec<&'static str> {
    (0..100).flat_map(|seed| play(seed, Some(sabotage)).1).collect()
}

#[test]
fn without_the_guard_letters_are_written_twice() {
    assert!(violations_without(Sabotage::NoGuard).contains(&"a second write without Force"));
}

#[test]
fn without_the_second_look_writes_go_astray() {
    assert!(violations_without(Sabotage::NoSecondLook).contains(&"a write outside the plan"));
}
