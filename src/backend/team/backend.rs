//! One of the server's backends. It can only be read: the server performs every write.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::protocol::{Answer, Read};
use super::server::TeamServer;
use crate::backend::adapter::{Position, WriteRequest};
use crate::backend::fault::Fault;
use crate::backend::{Backend, Background, LetterState, Page, Reply, WriteResult};
use crate::domain::format::json::encode;
use crate::domain::letter::{Action, BackendProfile, Identity, Letter, Queue, SideEffect};
use crate::domain::text::Text;

pub struct TeamBackend {
    server: Rc<TeamServer>,
    /// Its place in the server's configuration.
    position: usize,
    profile: Cell<BackendProfile>,
}

impl TeamBackend {
    pub fn new(server: Rc<TeamServer>, position: usize, profile: BackendProfile) -> Self {
        Self { server, position, profile: Cell::new(profile) }
    }

    fn read<'a, T: DeserializeOwned + 'a>(&'a self, read: &Read) -> Reply<'a, T> {
        let (path, body) = (format!("/api/backends/{}/reads", self.position), encode(read));
        Box::pin(async move {
            let Answer { profile, result } = self.server.ask(&path, body).await?;
            self.profile.set(profile);
            result
        })
    }
}

impl Backend for TeamBackend {
    fn profile(&self) -> BackendProfile {
        self.profile.get()
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        self.read(&Read::Queues)
    }

    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        self.read(&Read::Page(queue.clone(), position.clone()))
    }

    fn peek<'a>(&'a self, queue: &'a Text) -> Reply<'a, (Vec<Queue>, Option<Identity>)> {
        self.read(&Read::Peek(queue.clone()))
    }

    fn check<'a>(&'a self, queue: &'a Text) -> Reply<'a, Vec<String>> {
        self.read(&Read::Check(queue.clone()))
    }

    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        self.read(&Read::Fetch(identity.clone()))
    }

    fn inspect<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        self.read(&Read::Inspect(identity.clone()))
    }

    fn background<'a>(&'a self, identity: &'a Identity) -> Reply<'a, Background> {
        self.read(&Read::Background(identity.clone()))
    }

    fn side_effects<'a>(&'a self, action: Action, letters: &'a [Arc<Letter>]) -> Reply<'a, Vec<Vec<SideEffect>>> {
        let without_texts = |letter: &Arc<Letter>| {
            Arc::new(Letter { error: None, stack: None, headers: None, attempts: Box::default(), ..(**letter).clone() })
        };
        self.read(&Read::SideEffects(action, letters.iter().map(without_texts).collect()))
    }

    fn write<'a>(&'a self, _: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async { Err(Fault::unsupported()) })
    }
}
