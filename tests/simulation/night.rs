//! One night: two tabs of one operator, a colleague with a log of their own, and everything going wrong.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dlq_console::backend::{Broken, Method, Request, Response};
use dlq_console::domain::format::time::{Millis, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::payload::Change;
use dlq_console::domain::run::{Answers, KeepTrying, RemarkKind, Tally};

use crate::referee::{Effect, FORCED, Referee, UNDONE, Violation};
use crate::support::dice::Dice;
use crate::support::shapes::{self, Shape};
use crate::support::store::{Message, State, Store};
use crate::support::{Answer, Profile, Tab, World, answer};

const SHAPES: [Shape; 8] = [
    shapes::bull_board::SHAPE,
    shapes::bull_board::SHAPE,
    shapes::bull_board::SHAPE,
    shapes::bunqueue::SHAPE,
    shapes::protean::SHAPE,
    shapes::rest_by_offset::SHAPE,
    shapes::rest_by_page::SHAPE,
    shapes::rest_by_cursor::SHAPE,
];
const IDS: usize = 12;
const STALL: Millis = 25 * SECOND;

/// A safeguard taken away, to show that the referee would notice.
#[derive(Clone, Copy, PartialEq)]
pub enum Sabotage {
    /// Every run has Force, though the operator did not mean it.
    NoGuard,
    /// A read of one letter is answered with how it first failed.
    NoSecondLook,
    /// The tab's clock misses the stall, so that no look seems old.
    NoDeadlineAfterFreeze,
    NoDeadlineAfterLogin,
    /// The gateway's 404 is taken for the server's word.
    Trusted404,
    /// The log ignores that a record must be on the disk.
    NoDurability,
    /// A read of one letter is answered with the payload that the run expects.
    NoPayloadCheck,
    /// A hold is not recorded.
    NoHold,
    /// Undo does what "Discard now" does.
    NoUndo,
}

struct Night {
    shape: Shape,
    store: Store,
    /// Each letter as it first failed.
    first_failures: Store,
    dice: Dice,
    sabotage: Option<Sabotage>,
    referee: RefCell<Referee>,
    has_faults: Cell<bool>,
    /// Until then, a gateway has lost its route to the server.
    unrouted_until: Cell<Millis>,
}

/// Returns each run's outcomes, and what went wrong.
pub fn play(seed: u64, sabotage: Option<Sabotage>) -> (Vec<Tally>, Vec<(Violation, String)>) {
    let (world, dice) = (World::new(), Dice(Cell::new(seed)));
    let shape = SHAPES[dice.below(SHAPES.len() as u64) as usize];
    let (store, first_failures, referee, has_faults, unrouted_until) = Default::default();
    let night = Rc::new(Night { shape, store, first_failures, dice, sabotage, referee, has_faults, unrouted_until });
    // Protean's ids are never used again, and its failures come back under new ones.
    night.referee.borrow_mut().has_one_failure_an_id = shape.config.contains("protean");
    let dice = &night.dice;
    (0..=dice.below(9)).for_each(|n| night.fail(&(shape.id)(n as usize)));
    night.observe(&world);
    let (served, weak) = (night.clone(), Rc::downgrade(&world));
    world.serve(move |request| served.serve(&weak.upgrade().unwrap(), request));
    world.latency.set(1 + dice.below(40) as Millis);
    let config =
        shape.config.replacen('{', r#"{"pollSeconds":2,"#, 1).replace(r#""url""#, r#""timeoutSeconds":1,"url""#);
    let config = config.replace(r#""type":"bull-board""#, r#""type":"bull-board","edit":true"#);
    let profiles = [world.profile.clone(), world.profile.clone(), Rc::new(Profile::default())];
    let mut tabs = profiles.each_ref().map(|profile| world.open_in(profile, &config));
    night.has_faults.set(true);
    for _ in 0..24 {
        let tab = &mut tabs[dice.below(3) as usize];
        match dice.below(36) {
            _ if tab.browser.is_frozen() => night.stir(&world),
            0..=8 => night.begin(tab),
            9..=11 => *tab = world.open_in(&tab.browser.profile.clone(), &config),
            12..=16 => steer(dice, tab),
            17 | 18 => night.stall(&world, tab),
            19 => {
                drop(tab.browser.profile.problem.replace_with(|problem| problem.is_none().then(|| "it is full".into())))
            }
            20 => night.unrouted_until.set(world.now.get() + dice.below(3000) as Millis),
            21 => night.hold_or_release(tab),
            22 if shape.removal == Some(Action::Discard) => night.discard_and_undo(&world, tab),
            _ => night.stir(&world),
        }
        // Every await is a step, so crashes and the other tabs' moves fall between all of them.
        for _ in 0..dice.below(60) {
            world.step(Millis::MAX);
        }
    }
    night.has_faults.set(false);
    for profile in &profiles {
        profile.problem.take();
    }
    world.pass(15 * SECOND);
    let (mut referee, mut tallies) = (night.referee.take(), Vec::new());
    for profile in &profiles[1..] {
        referee.judge_outcomes(profile);
        tallies.extend(profile.ledger().runs().iter().map(|run| run.summary.tally));
    }
    drop(tabs);
    world.shut_down();
    (tallies, referee.violations)
}

impl Night {
    fn serve(&self, world: &World, request: &Request) -> Answer {
        let text = format!("{} {}", request.url, request.body.as_deref().unwrap_or_default());
        let is_named = |id: &String| text.split(['/', '?', '"', ' ']).any(|word| word == id);
        let id = (0..IDS).map(self.shape.id).find(is_named);
        let is_unrouted = world.now.get() < self.unrouted_until.get() && self.has_faults.get();
        let fault = if self.has_faults.get() { self.dice.below(30) } else { u64::MAX };
        let payload =
            id.as_ref().and_then(|id| self.store.find("orders", id)).map(|message| message.payload.to_string());
        let before = format!("{:?}", self.store.messages.borrow());
        let reply = match fault {
            _ if is_unrouted && self.sabotage == Some(Sabotage::Trusted404) && id.is_some() => {
                answer(404, r#"{"error":{"key":"ERRORS.JOB_NOT_FOUND"}}"#)
            }
            _ if is_unrouted => answer(404, r#"{"message":"no route"}"#),
            _ if self.sabotage == Some(Sabotage::NoSecondLook) && id.is_some() && request.method == Method::Get => {
                (self.shape.serve)(&self.first_failures, request)
            }
            _ if self.sabotage == Some(Sabotage::NoPayloadCheck) && request.method == Method::Get => {
                (self.shape.serve)(&self.store, request)
                    .map(|reply| Response { body: reply.body.replace(r#","touched":true"#, ""), ..reply })
            }
            0 => answer(429, ""),
            1 => answer(401, ""),
            2 => answer(503, ""),
            3 => Err(Broken::Unreachable),
            4 => (self.shape.serve)(&self.store, request).and(Err(Broken::TimedOut)),
            5 => (self.shape.serve)(&self.store, request).and(answer(502, "")),
            6 if self.dice.one_in(4) => Err(Broken::Redirected),
            7 if self.dice.one_in(4) => answer(403, ""),
            _ => (self.shape.serve)(&self.store, request),
        };
        if request.method == Method::Patch {
            self.referee.borrow_mut().judge_edit(
                &world.sender.borrow(),
                &id.unwrap(),
                payload.as_deref(),
                world.now.get(),
            );
            self.observe(world);
        } else if request.method != Method::Get {
            let sender = world.sender.borrow();
            let effect = match &reply {
                _ if before != format!("{:?}", self.store.messages.borrow()) => Effect::Done,
                Ok(reply) if reply.status / 100 == 4 || reply.body.contains(r#""count":0"#) => Effect::PlainlyRefused,
                _ => Effect::InDoubt,
            };
            if self.sabotage == Some(Sabotage::NoDurability) {
                sender.durable.set(0);
            }
            self.referee.borrow_mut().judge_write(&sender, &id.unwrap(), payload.as_deref(), effect, world.now.get());
            self.observe(world);
        }
        reply
    }

    fn observe(&self, world: &World) {
        self.referee.borrow_mut().observe(&self.store, world.now.get());
    }

    fn begin(&self, tab: &Tab) {
        let is_discard = self.shape.removal == Some(Action::Discard) && self.dice.one_in(3);
        let (force, first, is_in_order) = (self.dice.one_in(12), self.dice.below(3) as usize, self.dice.one_in(2));
        let listed = tab.letters().into_iter().map(|letter| letter.identity).collect();
        let adjust = |answers: &mut Answers| {
            answers.inclusion.force = force || self.sabotage == Some(Sabotage::NoGuard);
            answers.note = if force { FORCED } else { "" }.into();
            (answers.pace.first, answers.pace.is_in_order) = (first, is_in_order);
            answers.pace.keep_trying = self.dice.one_in(4).then(KeepTrying::default);
        };
        let started = if !is_discard && tab.session.profile().editing.is_ok() && self.dice.one_in(2) {
            tab.fix(Change::set("order", "", &format!("fix{}", self.dice.below(1_000_000))), adjust)
        } else {
            tab.begin(if is_discard { Action::Discard } else { Action::Replay }, adjust)
        };
        if let Ok(run) = started {
            self.referee.borrow_mut().confirmed.insert(run, listed);
        }
    }

    fn hold_or_release(&self, tab: &Tab) {
        let Some(first) = tab.session.catalog.matching().first().and_then(|slot| tab.session.catalog.letter(*slot))
        else {
            return;
        };
        let (world, profile) = (&tab.browser.world, &tab.browser.profile);
        let holds: Vec<_> =
            profile.ledger().remarks().iter().filter(|hold| hold.holds_at(0)).map(|hold| hold.id.clone()).collect();
        if !holds.is_empty() {
            self.referee.borrow_mut().holds.retain(|(holder, ..)| !Rc::ptr_eq(holder, profile));
            _ = tab.remark(RemarkKind::Release { holds });
        } else if self.sabotage == Some(Sabotage::NoHold) || tab.remark(RemarkKind::Hold { until: None }).is_ok() {
            self.referee.borrow_mut().holds.push((profile.clone(), first.cause.id.clone(), world.now.get()));
        }
    }

    fn discard_and_undo(&self, world: &World, tab: &Tab) {
        tab.discard_after_waiting(UNDONE);
        world.pass(self.dice.below(3000) as Millis);
        for discard in tab.runs.waiting_discards() {
            if self.sabotage == Some(Sabotage::NoUndo) {
                tab.runs.discard_now(&discard.id)
            } else {
                _ = tab.runs.undo(&discard.id)
            }
        }
    }

    /// The tab is frozen, or its portal hangs over a token, while the world goes on.
    fn stall(&self, world: &World, tab: &Tab) {
        let is_freeze = self.dice.one_in(2);
        if is_freeze {
            tab.browser.freeze(STALL)
        } else {
            tab.browser.header_delay.set(STALL)
        }
        world.pass(SECOND / 4);
        (0..6).for_each(|_| self.stir(world));
        world.pass(STALL - SECOND);
        if self.sabotage
            == Some(if is_freeze { Sabotage::NoDeadlineAfterFreeze } else { Sabotage::NoDeadlineAfterLogin })
        {
            tab.browser.missed.update(|missed| missed + STALL);
        }
        world.pass(SECOND);
    }

    /// Producers, workers and other tools go about their business.
    fn stir(&self, world: &World) {
        let id = (self.shape.id)(self.dice.below(IDS as u64) as usize);
        let is_dead = self.store.find("orders", &id).is_some_and(|message| message.state == State::Dead);
        let reuses_ids = !self.referee.borrow().has_one_failure_an_id;
        let error = || ["the warehouse timed out", "no postcode"][self.dice.below(2) as usize].into();
        match self.dice.below(7) {
            6 if is_dead => self.store.change(&id, |message| message.payload["touched"] = true.into()),
            0 | 1 => self.store.work(&mut |_| (reuses_ids && self.dice.one_in(4)).then(error)),
            2 if is_dead => self.store.requeue("orders", &id),
            3 => self.store.remove("orders", &id),
            _ if reuses_ids || self.first_failures.find("orders", &id).is_none() => self.fail(&id),
            _ => {}
        }
        self.observe(world);
    }

    fn fail(&self, id: &str) {
        self.store.fail("orders", id, "the warehouse timed out");
        if self.first_failures.find("orders", id).is_none() {
            let message: Option<Message> = self.store.find("orders", id);
            self.first_failures.messages.borrow_mut().extend(message);
            self.first_failures.queues.replace(vec!["orders".into()]);
        }
    }
}

fn steer(dice: &Dice, tab: &Tab) {
    let runs = tab.runs.latest(usize::MAX);
    let Some(run) = runs.get(dice.below(runs.len().max(1) as u64) as usize) else { return };
    _ = match dice.below(6) {
        0 => tab.cancel(&run.summary.id),
        1 => tab.pause(&run.summary.id),
        _ => tab.resume(&run.summary.id),
    };
}
