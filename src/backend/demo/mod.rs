//! An order pipeline that lives in the page: letters keep arriving, and a replay heals or fails again by its cause.

mod pipeline;

use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::pipeline::{Failure, Healing, QUEUES};
use super::BackendType;
use super::adapter::{Backend, LetterState, Page, Position, Reply, WriteRequest, WriteResult};
use super::fault::{Fault, FaultKind};
use super::transport::Clock;
use crate::domain::format::time::{DAY, Millis, SECOND};
use crate::domain::letter::{Action, BackendProfile, Editing, FetchedLetter, Identity, Queue};
use crate::domain::text::Text;

/// Long enough to take in the first screen.
const FIRST_ARRIVAL: Millis = 30 * SECOND;
const BETWEEN_ARRIVALS: Millis = 7 * SECOND;
const WORKER_DELAY: Millis = 200;

pub const TYPE: BackendType = BackendType {
    name: "demo",
    is_remote: false,
    keys: &["count"],
    build: |settings, deps| {
        let count = settings.whole("count", 0, 2_000_000)?.unwrap_or(10_000);
        Ok(Rc::new(Demo { world: RefCell::new(World::new(count, deps.clock.now())), clock: deps.clock }))
    },
};

struct Demo {
    world: RefCell<World>,
    clock: Rc<dyn Clock>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum OrderState {
    Dead,
    Waiting,
    Done,
    Discarded,
}

struct World {
    /// By order number. A letter's text is made when it is asked for, so a million take little room.
    orders: Vec<(Failure, OrderState)>,
    /// By queue: the numbers of its dead orders, oldest first.
    dead: [Vec<usize>; QUEUES.len()],
    /// When each replay is due, its order, and whether it was re-extracted.
    replays: VecDeque<(Millis, usize, bool)>,
    /// By order number: the payloads that have been edited.
    edited: FxHashMap<usize, Text>,
    next_arrival: Millis,
}

impl World {
    fn new(count: usize, now: Millis) -> Self {
        // An empty demo stays empty.
        let next_arrival = if count == 0 { Millis::MAX } else { now + FIRST_ARRIVAL };
        let mut world = Self {
            orders: Vec::new(),
            dead: Default::default(),
            replays: VecDeque::new(),
            edited: FxHashMap::default(),
            next_arrival,
        };
        pipeline::history(count, now).for_each(|failure| world.add(failure));
        world
    }

    fn add(&mut self, failure: Failure) {
        self.dead[failure.queue()].push(self.orders.len());
        self.orders.push((failure, OrderState::Dead));
    }

    fn advance(&mut self, now: Millis) {
        while let Some((due, number, was_reextracted)) = self.replays.pop_front_if(|(due, ..)| *due <= now) {
            let (failure, state) = &mut self.orders[number];
            let heals = match failure.healing() {
                Healing::Healed => true,
                Healing::Mostly => !(number + failure.replays as usize).is_multiple_of(25),
                Healing::ByReextracting => was_reextracted,
                Healing::ByFixing => {
                    was_reextracted
                        || self.edited.get(&number).is_some_and(|payload| payload.contains(r#""country":"GB""#))
                }
                Healing::Never => false,
            };
            *state = if heals { OrderState::Done } else { OrderState::Dead };
            if !heals {
                failure.failed_at = due;
                self.dead[failure.queue()].push(number);
            }
        }
        if self.next_arrival <= now {
            self.add(pipeline::arrival(self.orders.len(), now));
            self.next_arrival = now + BETWEEN_ARRIVALS;
        }
    }

    fn letter(&self, number: usize) -> FetchedLetter {
        let letter = self.orders[number].0.letter(number);
        FetchedLetter { payload: self.edited.get(&number).cloned().or(letter.payload), ..letter }
    }

    fn find_dead(&self, id: &str) -> Result<(usize, Failure), Fault> {
        match self.find(id) {
            Some((number, failure, OrderState::Dead)) => Ok((number, failure)),
            _ => Err(Fault::new(FaultKind::Refused(409), "It is not a dead letter.")),
        }
    }

    fn find(&self, id: &str) -> Option<(usize, Failure, OrderState)> {
        let number = pipeline::number_in(id)?;
        let (failure, state) = *self.orders.get(number)?;
        (failure.id(number) == id).then_some((number, failure, state))
    }
}

impl Demo {
    /// Answers on a later turn, as a server would.
    async fn world(&self) -> RefMut<'_, World> {
        self.clock.sleep(0).await;
        let mut world = self.world.borrow_mut();
        world.advance(self.clock.now());
        world
    }
}

impl Backend for Demo {
    fn profile(&self) -> BackendProfile {
        BackendProfile {
            first_page: 100,
            lists_newest_first: true,
            can_reextract: true,
            editing: Ok(Editing::Separate),
            adding: Ok(()),
            is_demo: true,
            ..BackendProfile::default()
        }
    }

    fn past(&self) -> Vec<(Text, Millis, &'static str)> {
        vec![(
            pipeline::returning_cause(),
            self.clock.now() - 7 * DAY,
            "An earlier shift replayed 412, all succeeded: “The provider had an outage.”",
        )]
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        Box::pin(async move {
            let queue = |(name, dead): (&str, &Vec<usize>)| Queue {
                replay: Ok(()),
                discard: Ok(()),
                ..Queue::new(name.into(), Some(dead.len()))
            };
            Ok(QUEUES.into_iter().zip(&self.world().await.dead).map(queue).collect())
        })
    }

    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        Box::pin(async move {
            let world = self.world().await;
            let dead = QUEUES.iter().position(|name| **name == **queue).map_or(&[][..], |queue| &world.dead[queue]);
            let numbers = dead.iter().rev().skip(position.offset).take(position.limit);
            let end = position.offset + position.limit;
            Ok(Page {
                letters: numbers.map(|number| world.letter(*number)).collect(),
                next: (end < dead.len()).then(|| position.at(end)),
                total: Some(dead.len()),
                ..Page::default()
            })
        })
    }

    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async move {
            let world = self.world().await;
            Ok(match world.find(&identity.id) {
                Some((number, _, OrderState::Dead)) => LetterState::Dead(Box::new(world.letter(number))),
                Some((.., OrderState::Waiting)) => LetterState::Waiting,
                Some((.., OrderState::Done)) => LetterState::Succeeded,
                Some((.., OrderState::Discarded)) | None => LetterState::Gone,
            })
        })
    }

    fn edit<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            let mut world = self.world().await;
            let (number, _) = world.find_dead(&request.permit.identity().id)?;
            world.edited.insert(number, request.payload()?.into());
            Ok(WriteResult::default())
        })
    }

    fn add<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            let mut world = self.world().await;
            let order = pipeline::added(&request.permit.identity().queue, self.clock.now());
            let order = order.ok_or_else(|| Fault::new(FaultKind::Refused(404), "There is no such queue."))?;
            world.orders.push((order, OrderState::Done));
            Ok(WriteResult { new_id: Some(order.id(world.orders.len() - 1).into()), ..WriteResult::default() })
        })
    }

    fn write<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            let mut world = self.world().await;
            let (number, mut failure) = world.find_dead(&request.permit.identity().id)?;
            world.dead[failure.queue()].retain(|dead| *dead != number);
            if request.permit.action() != Action::Replay {
                world.orders[number].1 = OrderState::Discarded;
                return Ok(WriteResult::default());
            }
            failure.replays += 1;
            world.orders[number] = (failure, OrderState::Waiting);
            world.replays.push_back((self.clock.now() + WORKER_DELAY, number, request.reextract));
            Ok(WriteResult { new_id: Some(failure.id(number).into()), ..WriteResult::default() })
        })
    }
}
