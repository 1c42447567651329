//! Protean's Observatory, over Redis. A queue is a stream.
//!
//! Ids are unique only within a stream, yet the routes take the first stream that holds one. So `fetch` reports the
//! stream that an id really leads to, and `write` checks the stream that the server says it acted on.

mod entry;
mod errors;
mod listing;
mod outcomes;
mod streams;
mod traces;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::BackendType;
use super::adapter::{Backend, LetterState, Page, Position, Reply, SentLetter, Sighting, WriteRequest, WriteResult};
use super::api::{Api, encode};
use super::fault::{Fault, FaultKind};
use super::transport::{Clock, Method};
use crate::domain::format::json::Json;
use crate::domain::letter::{Action, BackendProfile, FailureShows, FetchedLetter, Identity, Letter, Queue};
use crate::domain::text::Text;

pub const TYPE: BackendType = BackendType {
    name: "protean",
    is_remote: true,
    keys: &[],
    build: |_, deps| {
        Ok(Rc::new(Protean {
            api: deps.api,
            clock: deps.clock,
            streams: RefCell::default(),
            listings: RefCell::default(),
            errors: RefCell::default(),
            replays: outcomes::Replays::default(),
        }))
    },
};

const NO_DISCARD: &str = "Protean cannot discard one letter. It can only purge a whole stream, from the queue menu.";

struct Protean {
    api: Rc<Api>,
    clock: Rc<dyn Clock>,
    /// As of the last read of the subscriptions.
    streams: RefCell<Vec<streams::Stream>>,
    listings: RefCell<FxHashMap<Text, listing::ListingNotes>>,
    errors: RefCell<errors::Window>,
    replays: outcomes::Replays,
}

impl Backend for Protean {
    fn profile(&self) -> BackendProfile {
        BackendProfile {
            first_page: listing::PAGE,
            largest_page: listing::PAGE,
            lists_without_errors: true,
            failure_shows: FailureShows::InList,
            is_fragile: true,
            missing_error: "Protean keeps errors only in its traces, and none was found for this letter. Traces expire, \
                            broker subscribers leave none, and a letter whose id is also in another stream cannot be read.",
            ..BackendProfile::default()
        }
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        Box::pin(async move {
            let (mut queues, streams) = (Vec::new(), self.read_streams().await?);
            let mut notice = streams::Stream::notice(&streams);
            for stream in streams {
                let count = self.count(&stream).await?;
                queues.push(Queue {
                    replay: Ok(()),
                    discard: Err(NO_DISCARD),
                    purge: Some(self.may_purge(&stream)),
                    replay_warnings: stream.replay_warnings(),
                    notice: notice.take(),
                    ..Queue::new(stream.name, Some(count))
                });
            }
            Ok(queues)
        })
    }

    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        Box::pin(self.list(queue, position))
    }

    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async move { Ok(self.read(&identity.id).await?.map_or(LetterState::Gone, LetterState::Dead)) })
    }

    fn recheck<'a>(&'a self, _: Action, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async move {
            let since = self.newest_trace().await;
            let Some(fetched) = self.read(&identity.id).await? else { return Ok(LetterState::Gone) };
            self.replays.prepare(&fetched, since);
            Ok(LetterState::Dead(fetched))
        })
    }

    fn inspect<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async move {
            let Some(mut fetched) = self.read(&identity.id).await? else { return Ok(LetterState::Gone) };
            if fetched.letter.identity.queue == identity.queue {
                self.recover_error(&mut fetched.letter).await?;
            } else {
                // The other stream's payload must not pass for this letter's, and nothing more can be learnt of it.
                let letter = Letter { identity: identity.clone(), ..Letter::default() };
                *fetched = FetchedLetter { letter, ..FetchedLetter::default() };
            }
            Ok(LetterState::Dead(fetched))
        })
    }

    fn poll_outcome<'a>(&'a self, sent: &'a SentLetter) -> Reply<'a, Sighting> {
        Box::pin(async move { self.outcome(sent).await.map(Sighting::from) })
    }

    fn write<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            let identity = request.permit.identity();
            let outcome = match request.permit.action() {
                Action::Replay => self.replay(request).await,
                Action::Purge => self.purge(request).await,
                Action::Discard => Err(Fault::new(FaultKind::Refused(405), NO_DISCARD)),
            };
            self.expire_count(&identity.queue);
            outcome.map(|()| WriteResult::default())
        })
    }
}

impl Protean {
    /// The letter that the server takes this id to mean, in whichever stream.
    async fn read(&self, id: &str) -> Result<Option<Box<FetchedLetter>>, Fault> {
        if self.streams.borrow().is_empty() {
            self.read_streams().await?;
        }
        let Some(body) = self.api.find(&entry::path(id)?, "DLQ message").await? else { return Ok(None) };
        let reply = body.json()?;
        let fetched =
            entry::read(reply, &self.streams.borrow()).ok_or_else(|| Fault::lacking("a \"dlq_id\"", reply))?;
        Ok(Some(Box::new(fetched)))
    }

    async fn replay(&self, request: &WriteRequest) -> Result<(), Fault> {
        let identity = request.permit.identity();
        let body =
            self.api.write(request, Method::Post, &format!("{}/replay", entry::path(&identity.id)?), None).await?;
        let reply = body.json()?;
        let target = reply.get("target_stream").ok_or_else(|| Fault::lacking("a \"target_stream\"", reply))?;
        let target = streams::owner(&target.text(), &self.streams.borrow());
        let is_astray = target != identity.queue;
        self.replays.note_written(identity, is_astray, self.clock.elapsed());
        if is_astray {
            return Err(Fault::new(FaultKind::Overreach, &format!("It replayed the letter with this id in {target}.")));
        }
        Ok(())
    }

    async fn purge(&self, request: &WriteRequest) -> Result<(), Fault> {
        let queue = &request.permit.identity().queue;
        // The gate has just listed the stream, which may have shown what the last poll did not.
        let stream = self.stream(queue)?;
        self.may_purge(&stream).map_err(|reason| Fault::new(FaultKind::Refused(409), reason))?;
        let listed = self.listing(queue).listed;
        let body =
            self.api.write(request, Method::Delete, &format!("/api/dlq?subscription={}", encode(queue)), None).await?;
        let reply = body.json()?;
        match reply.get("purged").and_then(Json::count).ok_or_else(|| Fault::lacking("a \"purged\" count", reply))? {
            purged if purged > listed => Err(Fault::new(
                FaultKind::Overreach,
                &format!("It deleted {purged} letters, though it had just listed {listed}."),
            )),
            _ => Ok(()),
        }
    }
}
