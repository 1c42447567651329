//! What every adapter does, and the values that it exchanges with the app.

use std::sync::Arc;

use futures_util::future::LocalBoxFuture;

use serde::{Deserialize, Serialize};

use super::fault::{Fault, FaultKind};
use super::rest::Proposal;
use crate::domain::format::time::Millis;
use crate::domain::letter::{Action, Affected, BackendProfile, FetchedLetter, Identity, Letter, Queue, SideEffect};
use crate::domain::run::{Target, WritePermit};
use crate::domain::text::{Sentence, Text, read_sentence};

pub type Reply<'a, T> = LocalBoxFuture<'a, Result<T, Fault>>;

pub trait Backend {
    fn profile(&self) -> BackendProfile;

    /// The path of its list, which tells apart two backends of one type at the same address.
    fn list_path(&self) -> String {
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

    /// For the connection check. Tries the other requests that must work, and returns warnings.
    fn check<'a>(&'a self, _queue: &'a Text) -> Reply<'a, Vec<String>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    /// The causes that were dealt with before the log began, with when and how. Only the demo has such a past.
    fn past(&self) -> Vec<(Text, Millis, &'static str)> {
        Vec::new()
    }

    /// The mapping that it has guessed, if the configuration gives none.
    fn proposal(&self) -> Option<Proposal> {
        None
    }

    /// Reads one letter afresh, with its payload.
    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState>;

    /// Like `fetch`, just before a write. The letter comes with every side effect that the action would have now.
    fn recheck<'a>(&'a self, _action: Action, identity: &'a Identity) -> Reply<'a, LetterState> {
        self.fetch(identity)
    }

    /// Each letter's side effects, for a dialog. An operator is waiting, so it should make few requests.
    fn side_effects<'a>(&'a self, action: Action, letters: &'a [Arc<Letter>]) -> Reply<'a, Vec<Vec<SideEffect>>> {
        Box::pin(
            async move { Ok(letters.iter().map(|letter| letter.side_effects_of(action).cloned().collect()).collect()) },
        )
    }

    /// The letter's flow, logs and stack, which only the details show.
    fn background<'a>(&'a self, _identity: &'a Identity) -> Reply<'a, Background> {
        Box::pin(async { Ok(Background::default()) })
    }

    /// Like `fetch`, but also makes any further requests that its payload or error needs.
    fn inspect<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        self.fetch(identity)
    }

    /// Asks what became of a replay.
    fn poll_outcome<'a>(&'a self, sent: &'a SentLetter) -> Reply<'a, Sighting> {
        Box::pin(async move { self.fetch(&sent.identity()).await.map(Sighting::from) })
    }

    /// Replays, discards or purges, as the permit says. Exactly one request.
    fn write<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult>;

    /// Replaces a dead letter's payload, and leaves it dead. Exactly one request.
    fn edit<'a>(&'a self, _request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async { Err(Fault::unsupported()) })
    }

    /// Sends the payload to the letter's queue as a new message. Exactly one request.
    fn add<'a>(&'a self, _request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async { Err(Fault::unsupported()) })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Page {
    pub letters: Vec<FetchedLetter>,
    /// `None` after the last page.
    pub next: Option<Position>,
    /// How many the queue holds, where the page says so.
    pub total: Option<usize>,
    /// The size of the reply, from which the next page's is chosen.
    pub bytes: usize,
    /// Why the list may have more letters than can be read.
    #[serde(deserialize_with = "read_sentence")]
    pub doubt: Option<Sentence>,
}

/// Where a message is now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LetterState {
    /// A dead letter has this id. Only its stamps tell whether it is the same one.
    Dead(Box<FetchedLetter>),
    /// Known to be waiting for a worker, or being worked on.
    Waiting,
    /// The backend confirms that this message succeeded, and not another one with its id.
    Succeeded,
    /// No longer a dead letter, and no more is known.
    Gone,
    /// A 404 whose text the adapter does not recognise. A gateway or a wrong path gives one too, so it proves nothing
    /// alone.
    NotFound,
    /// The API has no way to ask.
    Unsupported,
}

/// What has become of a letter that was sent.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub state: LetterState,
    /// The server counts more deliveries than one replay makes.
    pub is_repeated: bool,
}

impl From<LetterState> for Sighting {
    fn from(state: LetterState) -> Self {
        Self { state, is_repeated: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Background {
    /// The jobs of the letter's flow, each parent before its children. Empty if it is in none.
    pub flow: Vec<FlowJob>,
    /// What its handler logged.
    pub logs: Vec<Text>,
    /// Set only if the stack takes a request of its own.
    pub stack: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlowJob {
    pub depth: usize,
    pub queue: Text,
    pub id: Text,
    pub name: Option<Text>,
    /// As the server names it.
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

    pub(super) fn affected(&self) -> Affected {
        Affected { queue: self.queue.clone(), name: self.id.clone(), is_dead_letter: self.is_dead_letter() }
    }
}

#[derive(Clone, Debug)]
pub struct SentLetter {
    pub target: Target,
    pub new_id: Option<Text>,
}

impl SentLetter {
    /// The identity to poll for. The times of a message with a new id are not known.
    pub(super) fn identity(&self) -> Identity {
        let sent = &self.target.identity;
        let renamed = |id| Identity { queue: sent.queue.clone(), id, ..Identity::default() };
        self.new_id.clone().map_or_else(|| sent.clone(), renamed)
    }
}

#[derive(Clone, Debug)]
pub struct WriteRequest {
    pub permit: WritePermit,
    /// By [`Clock::elapsed`](super::Clock::elapsed). After it, the second look is too old and the request must not leave.
    pub deadline: Millis,
    pub force: bool,
    pub reextract: bool,
    /// One JSON value, for a request that carries it.
    pub payload: Option<Text>,
    /// The type of a new message.
    pub kind: Option<Text>,
}

impl WriteRequest {
    pub(super) fn payload(&self) -> Result<&str, Fault> {
        self.payload.as_deref().ok_or_else(|| Fault::new(FaultKind::Refused(400), "There is no payload to send."))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WriteResult {
    /// A 202: taken, but not yet done.
    pub is_deferred: bool,
    pub new_id: Option<Text>,
}
