//! bunqueue, over its HTTP API.
//!
//! It sends no write unless the configuration allows replay, and then only a [`Retry`]. It never asks for
//! `/queues/{queue}/jobs`: that `GET` takes a job off the queue.

mod entry;
mod queues;
mod retry;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::retry::Retry;
use super::adapter::{Backend, LetterState, Page, Position, Reply, WriteRequest, WriteResult};
use super::api::{Api, Success, encode, unaddressable};
use super::fault::{Fault, FaultKind};
use super::transport::Clock;
use super::{BackendType, field};
use crate::domain::format::json::Json;
use crate::domain::format::time::{self, Millis};
use crate::domain::letter::{Action, BackendProfile, Capability, FetchedLetter, Identity, Queue};
use crate::domain::text::Text;

pub const TYPE: BackendType = BackendType {
    name: "bunqueue",
    is_remote: true,
    keys: &["replay"],
    build: |section, deps| {
        Ok(Rc::new(Bunqueue {
            replay: section.choice("replay", &[("generated-ids", ())])?.ok_or(NO_REPLAY),
            api: deps.api,
            clock: deps.clock,
            run_times: RefCell::default(),
            capacities: RefCell::default(),
        }))
    },
};

const NO_REPLAY: &str = "bunqueue's retry takes no precondition, so it could run a newer job with the same id. \
                         \"replay\": \"generated-ids\" in the configuration allows it where that cannot happen.";
const NO_DISCARD: &str =
    "bunqueue's HTTP API cannot discard one letter, and removing a job can strand the jobs that depend on it.";

/// Each letter takes two requests to send and two to watch. That makes 4,800 a minute, of the 10,000 that bunqueue
/// allows all its HTTP clients together.
const GREATEST_RATE: u32 = 20;
/// A search of the list begins with this many of the newest.
const NEWEST: usize = 50;
const LARGEST_PAGE: usize = 1000;

struct Bunqueue {
    api: Rc<Api>,
    clock: Rc<dyn Clock>,
    replay: Capability,
    /// Each listed letter's `runAt`. A single job has no failure time, but every retry changes `runAt`, so an unchanged
    /// one shows that it is still the same failure.
    run_times: RefCell<FxHashMap<Identity, Option<Millis>>>,
    capacities: RefCell<FxHashMap<Text, queues::Capacity>>,
}

impl Backend for Bunqueue {
    fn profile(&self) -> BackendProfile {
        BackendProfile {
            first_page: NEWEST,
            largest_page: LARGEST_PAGE,
            greatest_rate: Some(GREATEST_RATE),
            ..BackendProfile::default()
        }
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        Box::pin(self.read_queues())
    }

    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        Box::pin(self.list(queue, position))
    }

    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async move {
            let Some(path) = job_path(&identity.id) else { return self.search(&identity.queue, &identity.id).await };
            let Some(body) = self.api.find(&path, "Job not found").await? else { return Ok(LetterState::Gone) };
            let reply = body.json()?;
            let job = reply.get("job").unwrap_or(Json::NULL);
            let [state, queue, created_at, run_at] = job.pick(["state", "queue", "createdAt", "runAt"]);
            let (Some(state), Some(queue)) = (state, field(queue)) else {
                return Err(Fault::lacking("a \"job\" with its \"state\"", reply));
            };
            let is_same_job = queue == identity.queue && created_at.and_then(time::from_server) == identity.created_at;
            let run_at = run_at.and_then(time::from_server);
            let is_same_run = is_same_job && run_at.is_some() && self.run_times.borrow().get(identity) == Some(&run_at);
            Ok(match &*state.text() {
                "failed" if is_same_run => LetterState::Dead(Box::new(self.read_job(identity.clone(), job))),
                "failed" => return self.search(&queue, &identity.id).await,
                _ if !is_same_job => LetterState::Gone,
                "completed" => LetterState::Succeeded,
                "unknown" => LetterState::Gone,
                _ => LetterState::Waiting,
            })
        })
    }

    fn write<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            let allowed = if request.permit.action() == Action::Replay { self.replay } else { Err(NO_DISCARD) };
            let retry = allowed.and_then(|()| Retry::of(request.permit.identity()));
            retry.map_err(|reason| Fault::new(FaultKind::Refused(400), reason))?.send(&self.api, request).await?;
            Ok(WriteResult::default())
        })
    }
}

impl Bunqueue {
    async fn get_in(&self, queue: &str, path: &str) -> Result<Success, Fault> {
        if unaddressable(&[queue]).is_some() {
            return Err(Fault::unexpected("A queue has a name that cannot be put in a URL."));
        }
        self.api.get(&format!("/queues/{}/{path}", encode(queue))).await
    }

    async fn list(&self, queue: &Text, position: &Position) -> Result<Page, Fault> {
        let Position { offset, limit, .. } = *position;
        let body = self.get_in(queue, &format!("dlq?limit={limit}&offset={offset}")).await?;
        let reply = body.json()?;
        let [entries, total] = reply.pick(["entries", "total"]);
        let (Some(entries), Some(total)) = (entries.filter(|entries| entries.is_array()), total.and_then(Json::count))
        else {
            return Err(Fault::lacking("\"entries\" and their \"total\"", reply));
        };
        let read = |(index, entry)| {
            self.read_entry(queue, entry).unwrap_or_else(|| FetchedLetter::unreadable(queue, offset + index, entry))
        };
        let letters: Vec<FetchedLetter> = entries.items().enumerate().map(read).collect();
        if let Some(oldest) = letters.first().filter(|_| offset == 0) {
            let oldest = oldest.letter.identity.failed_at;
            self.run_times.borrow_mut().retain(|known, _| known.queue != *queue || known.failed_at >= oldest);
        }
        let end = offset + letters.len();
        let next = (end > offset && end < total).then(|| position.at(end));
        Ok(Page { letters, next, total: Some(total), bytes: body.size(), ..Page::default() })
    }

    /// Reads from the end, where a new failure is. Entries only move towards the start, so none is missed.
    async fn search(&self, queue: &Text, id: &Text) -> Result<LetterState, Fault> {
        let (mut end, mut size) = (self.list(queue, &Position::default()).await?.total.unwrap_or(0), NEWEST);
        while end > 0 {
            let offset = end.saturating_sub(size);
            let page = self.list(queue, &Position { offset, limit: end - offset, ..Position::default() }).await?;
            if let Some(found) = page.letters.into_iter().find(|found| found.letter.identity.id == *id) {
                return Ok(LetterState::Dead(Box::new(found)));
            }
            (end, size) = (offset, LARGEST_PAGE);
        }
        Ok(LetterState::Gone)
    }
}

/// The server does not decode this path, so only an id that needs no encoding has one.
fn job_path(id: &str) -> Option<String> {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~:".contains(&byte));
    (is_plain && unaddressable(&[id]).is_none()).then(|| format!("/jobs/{id}"))
}
