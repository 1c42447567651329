//! Messages in a broker, for the stand-in servers to share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dlq_console::backend::Request;
use dlq_console::domain::format::time::{DAY, Millis};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{START, World, shapes};

pub const BULL_BOARD: &str = shapes::bull_board::SHAPE.config;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Dead,
    Waiting,
    Done,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub queue: String,
    pub id: String,
    pub created_at: Millis,
    pub failed_at: Millis,
    pub error: String,
    pub payload: Value,
    pub state: State,
    pub attempts: u32,
    /// If set, the server lists this in place of the message.
    pub garbled: Option<Value>,
}

#[derive(Default)]
pub struct Store {
    /// In the order in which they failed.
    pub messages: RefCell<Vec<Message>>,
    pub queues: RefCell<Vec<String>>,
}

impl Store {
    /// Served to `world` as bull-board, with `count` letters named m0, m1… in `orders`.
    pub fn behind(world: &World, count: usize) -> Rc<Self> {
        let store = Rc::new(Self::default());
        (0..count).for_each(|n| store.fail("orders", &format!("m{n}"), "the warehouse timed out"));
        let served = store.clone();
        world.serve(move |request| (shapes::bull_board::SHAPE.serve)(&served, request));
        store
    }

    /// Serves it as bull-board, with a worker that takes each replay at once. Given the number of earlier deliveries,
    /// `error_of` returns the error of one that fails. Returns the ids that have been delivered.
    pub fn with_worker(
        self: &Rc<Self>,
        world: &World,
        error_of: impl Fn(usize) -> Option<&'static str> + 'static,
    ) -> Rc<RefCell<Vec<String>>> {
        let (store, deliveries) = (self.clone(), Rc::new(RefCell::new(Vec::new())));
        let had = deliveries.clone();
        world.serve(move |request| {
            let answer = (shapes::bull_board::SHAPE.serve)(&store, request);
            store.work(&mut |message| {
                had.borrow_mut().push(message.id.clone());
                error_of(had.borrow().len() - 1).map(String::from)
            });
            answer
        });
        deliveries
    }

    /// Adds a dead letter, later than all others. One with its id is replaced.
    pub fn fail(&self, queue: &str, id: &str, error: &str) {
        let failed_at = next_time();
        self.remove(queue, id);
        if !self.queues.borrow().iter().any(|known| known == queue) {
            self.queues.borrow_mut().push(queue.into());
        }
        let (queue, id, error, payload) = (queue.into(), id.into(), error.into(), json!({ "order": id }));
        let message = Message {
            queue,
            id,
            created_at: failed_at - 1,
            failed_at,
            error,
            payload,
            state: State::Dead,
            attempts: 1,
            garbled: None,
        };
        self.messages.borrow_mut().push(message);
    }

    pub fn change(&self, id: &str, change: impl FnOnce(&mut Message)) {
        change(self.messages.borrow_mut().iter_mut().find(|message| message.id == id).unwrap());
    }

    pub fn remove(&self, queue: &str, id: &str) {
        self.messages.borrow_mut().retain(|message| message.queue != queue || message.id != id);
    }

    pub fn find(&self, queue: &str, id: &str) -> Option<Message> {
        self.messages.borrow().iter().find(|message| message.queue == queue && message.id == id).cloned()
    }

    /// Oldest first.
    pub fn dead_in(&self, queue: &str) -> Vec<Message> {
        self.messages
            .borrow()
            .iter()
            .filter(|message| message.queue == queue && message.state == State::Dead)
            .cloned()
            .collect()
    }

    /// Works off the waiting messages. `error_of` gives the error of one that fails again.
    pub fn work(&self, error_of: &mut dyn FnMut(&Message) -> Option<String>) {
        let waiting: Vec<_> =
            self.messages.borrow().iter().filter(|message| message.state == State::Waiting).cloned().collect();
        for mut message in waiting {
            message.attempts += 1;
            let worked = match error_of(&message) {
                Some(error) => Message { error, failed_at: next_time(), state: State::Dead, ..message },
                None => Message { state: State::Done, ..message },
            };
            self.remove(&worked.queue, &worked.id);
            self.messages.borrow_mut().push(worked);
        }
    }

    pub fn requeue(&self, queue: &str, id: &str) {
        let mut messages = self.messages.borrow_mut();
        messages
            .iter_mut()
            .filter(|message| message.queue == queue && message.id == id)
            .for_each(|message| message.state = State::Waiting);
    }
}

/// Rises with every failure, and stays well before the world's start.
fn next_time() -> Millis {
    thread_local!(static LAST: Cell<Millis> = const { Cell::new(START - 30 * DAY) });
    LAST.set(LAST.get() + 2);
    LAST.get()
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8().unwrap().into()
}

/// A request's address, decoded.
pub struct Url {
    pub segments: Vec<String>,
    query: Vec<(String, String)>,
}

impl Url {
    pub fn of(request: &Request) -> Self {
        let (path, query) = request.url.split('#').next().map(|url| url.split_once('?').unwrap_or((url, ""))).unwrap();
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        Self {
            segments: path.split('/').skip(1).map(decode).collect(),
            query: pairs.map(|(key, value)| (key.into(), decode(value))).collect(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.query.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    pub fn number(&self, key: &str) -> usize {
        self.get(key).map_or(0, |value| value.parse().unwrap())
    }
}
