//! The servers that hold dead letters, behind one trait.
//!
//! An adapter translates and nothing more: it never retries, paces or decides. A server's own words (retry, clean,
//! republish) stay inside it. To add one, implement [`Backend`], list it in [`TYPES`], and pass `tests/contract.rs`.

mod api;
mod bull_board;
mod bunqueue;
mod demo;
mod fault;
mod protean;
mod rest;
mod transport;

use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;

use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::format::time::Millis;
use crate::domain::letter::{Action, Affected, BackendProfile, FetchedLetter, Identity, Letter, Queue, SideEffect};
use crate::domain::run::Target;
use crate::domain::text::Text;

pub use api::{Api, Auth, Exchange, encode};
pub use fault::{Fault, FaultKind};
pub use transport::{Broken, Clock, Method, Request, Response, Transport};

pub type Reply<'a, T> = LocalBoxFuture<'a, Result<T, Fault>>;

pub trait Backend {
    fn profile(&self) -> BackendProfile;

    /// What tells this backend from another of its type at the same address.
    fn qualifier(&self) -> String {
        String::new()
    }

    /// Every queue. This is what idle polling asks, so it must be cheap.
    fn queues(&self) -> Reply<'_, Vec<Queue>>;

    /// A page may begin before `position`, and repeat letters; it must not begin after it.
    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page>;

    /// Every queue, and the first letter in the list of one of them.
    fn peek<'a>(&'a self, queue: &'a Text) -> Reply<'a, (Vec<Queue>, Option<Identity>)> {
        Box::pin(async move {
            let queues = self.queues().await?;
            // The queue may have just gone.
            let page = self.page(queue, &Position { limit: 1, ..Position::default() }).await.unwrap_or_default();
            Ok((queues, page.letters.into_iter().next().map(|first| first.letter.identity)))
        })
    }

    /// Reads one letter afresh, with its payload.
    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState>;

    /// The same just before a write: the letter comes with every side effect that the action would have now.
    fn recheck<'a>(&'a self, _action: Action, identity: &'a Identity) -> Reply<'a, LetterState> {
        self.fetch(identity)
    }

    /// Each letter's side effects for a dialog, with as many requests as an operator can wait for.
    fn side_effects<'a>(&'a self, action: Action, letters: &'a [Arc<Letter>]) -> Reply<'a, Vec<Vec<SideEffect>>> {
        Box::pin(
            async move { Ok(letters.iter().map(|letter| letter.side_effects_of(action).cloned().collect()).collect()) },
        )
    }

    /// What only the details show.
    fn background<'a>(&'a self, _identity: &'a Identity) -> Reply<'a, Background> {
        Box::pin(async { Ok(Background::default()) })
    }

    /// Reads one letter with whatever else takes further requests to learn.
    fn inspect<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        self.fetch(identity)
    }

    /// Asks what became of a replay.
    fn poll_outcome<'a>(&'a self, sent: &'a Sent) -> Reply<'a, LetterState> {
        Box::pin(async move {
            let identity = &sent.target.identity;
            match &sent.new_id {
                Some(id) => {
                    self.fetch(&Identity { queue: identity.queue.clone(), id: id.clone(), ..Identity::default() }).await
                }
                None => self.fetch(identity).await,
            }
        })
    }

    /// Makes exactly one request. Only the gate calls this.
    fn write<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult>;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub offset: usize,
    pub limit: usize,
    /// Empty at first.
    pub cursor: String,
}

impl Position {
    /// The start of the page that holds the offset, for servers that only serve whole pages.
    pub fn aligned_offset(&self) -> usize {
        self.offset - self.offset % self.limit.max(1)
    }

    pub fn at(&self, offset: usize) -> Self {
        Self { offset, ..self.clone() }
    }
}

#[derive(Debug, Default)]
pub struct Page {
    pub letters: Vec<FetchedLetter>,
    /// `None` after the last page.
    pub next: Option<Position>,
    /// How many the queue holds, where the page says so.
    pub total: Option<usize>,
    /// The size of the reply, from which the next page's is chosen.
    pub bytes: usize,
    /// For the connection check: the mapped fields that the first entry did not have.
    pub misses: Vec<String>,
}

/// Where a message is now.
#[derive(Clone, Debug, PartialEq)]
pub enum LetterState {
    /// A dead letter has this id. Only its stamps tell whether it is the same one.
    Dead(Box<FetchedLetter>),
    /// Known to be waiting for a worker, or being worked on.
    Waiting,
    /// The backend's word, about this very message and not another under its id.
    Succeeded,
    /// No longer a dead letter, and no more is known.
    Gone,
    /// The API has no way to ask.
    Unsupported,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Background {
    /// The jobs of the letter's flow, each parent before its children. Empty if it is in none.
    pub flow: Vec<FlowJob>,
    /// What its handler logged.
    pub logs: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlowJob {
    pub depth: usize,
    pub queue: Text,
    pub id: Text,
    pub name: Option<Text>,
    /// In the server's word.
    pub state: Text,
}

impl FlowJob {
    /// A server may list a queue under its name with a prefix.
    pub fn is(&self, identity: &Identity) -> bool {
        self.id == identity.id && identity.queue.ends_with(&*self.queue)
    }

    pub fn is_dead_letter(&self) -> bool {
        &*self.state == "failed"
    }

    fn affected(&self) -> Affected {
        Affected { queue: self.queue.clone(), name: self.id.clone(), is_dead_letter: self.is_dead_letter() }
    }
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub target: Target,
    pub new_id: Option<Text>,
    pub at: Millis,
}

#[derive(Clone, Debug)]
pub struct WriteRequest {
    pub action: Action,
    /// For a purge, only the queue counts.
    pub identity: Identity,
    pub force: bool,
    pub reextract: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WriteResult {
    /// A 202: taken, but not yet done.
    pub is_deferred: bool,
    pub new_id: Option<Text>,
}

/// What an adapter is built on.
pub struct BackendDeps {
    pub api: Rc<Api>,
    pub clock: Rc<dyn Clock>,
}

/// A value of `type` in the configuration.
pub struct BackendType {
    pub name: &'static str,
    /// Whether it talks to a server, and so takes `url`, `auth` and the like.
    pub is_remote: bool,
    /// The keys that only this type takes.
    pub keys: &'static [&'static str],
    pub build: Build,
}

type Build = fn(&Section, BackendDeps) -> Result<Rc<dyn Backend>, Invalid>;

pub const TYPES: &[BackendType] = &[demo::TYPE, bull_board::TYPE, protean::TYPE, bunqueue::TYPE, rest::TYPE];

/// The smallest adapter is in the first download. A configuration that it cannot meet waits for the others.
pub const FIRST_TYPES: &[BackendType] = &[bull_board::TYPE];

/// A JSON value as a letter's field. An empty text is an absent one.
fn field(value: Option<Json>) -> Option<Text> {
    value.map(Json::text).filter(|text| !text.is_empty()).map(Text::from)
}

/// The same for an id, which must be a string or a number.
fn id_field(value: Option<Json>) -> Option<Text> {
    value
        .filter(|id| id.raw().starts_with(|c: char| c == '"' || c == '-' || c.is_ascii_digit()))
        .map(|id| id.text().into())
}
