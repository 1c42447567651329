//! bull-board, over `BullMQ` or Bull. Its dead letters are the jobs in state `failed`.
//!
//! Recent versions retry a completed job, and all remove a waiting one. Only the gate's second look stands between a
//! stale list and those, so `fetch` trusts `status` alone (`isFailed` stays true).

mod editing;
mod flows;
mod job;
mod queues;
mod retention;
mod routes;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::join_all;
use rustc_hash::FxHashMap;

use self::flows::Families;
use self::queues::QueueFacts;
use self::routes::{Routes, job_path};
use super::BackendType;
use super::adapter::{
    Backend, Background, LetterState, Page, Position, Reply, SentLetter, Sighting, WriteRequest, WriteResult,
};
use super::api::Api;
use super::fault::Fault;
use super::transport::Clock;
use crate::domain::format::json::Json;
use crate::domain::letter::{Action, BackendProfile, Editing, FetchedLetter, Identity, Letter, Queue, SideEffect};
use crate::domain::text::Text;

pub const TYPE: BackendType = BackendType {
    name: "bull-board",
    is_remote: true,
    keys: &["edit"],
    build: |settings, deps| {
        Ok(Rc::new(BullBoard {
            api: deps.api,
            clock: deps.clock,
            is_editable: settings.flag("edit")?.unwrap_or(false),
            routes: Routes::default(),
            queues: RefCell::default(),
            families: Families::default(),
            oldest: RefCell::default(),
        }))
    },
};

struct BullBoard {
    api: Rc<Api>,
    clock: Rc<dyn Clock>,
    is_editable: bool,
    routes: Routes,
    /// As of the last read of the counts.
    queues: RefCell<Vec<QueueFacts>>,
    families: Families,
    oldest: RefCell<FxHashMap<Text, retention::Oldest>>,
}

impl BullBoard {
    /// The board reads a page's ids and then its jobs. One that is retried in between is listed without its failure.
    async fn retried_among(&self, letters: &[FetchedLetter]) -> Vec<Text> {
        const MOST_ASKED: usize = 6;
        let lacks_failure = |letter: &&Letter| letter.error.is_none() || letter.identity.failed_at.is_none();
        let doubtful = letters.iter().map(|fetched| &fetched.letter).filter(lacks_failure);
        let ask = async |letter: &Letter| {
            let has_left = matches!(
                self.read_one(&letter.identity).await,
                Ok((LetterState::Waiting | LetterState::Succeeded | LetterState::Gone, _))
            );
            has_left.then(|| letter.identity.id.clone())
        };
        let addressable = doubtful.filter(|letter| letter.restriction.is_none());
        join_all(addressable.take(MOST_ASKED).map(ask)).await.into_iter().flatten().collect()
    }
    /// Also returns how many attempts the job has had, and how many it is given.
    async fn read_one(&self, identity: &Identity) -> Result<(LetterState, Option<(u32, u32)>), Fault> {
        let Some(body) = self.find(&job_path(&identity.queue, &identity.id)?).await? else {
            return Ok((LetterState::Gone, None));
        };
        let (job, state) = job::with_state(body.json()?)?;
        let fetched = self.read_job(&identity.queue, 0, job);
        // A job that was just added is known only by its id.
        let is_same_job = identity.created_at.is_none() || fetched.letter.identity.created_at == identity.created_at;
        let allowed = job.pointer("/opts/attempts").and_then(Json::count).unwrap_or(1) as u32;
        let attempts = fetched.letter.retries.filter(|_| is_same_job).map(|made| (made, allowed));
        let state = match &*state {
            "failed" => LetterState::Dead(Box::new(fetched)),
            _ if !is_same_job => LetterState::Gone,
            "completed" => LetterState::Succeeded,
            "unknown" | "stuck" => LetterState::Gone,
            _ => LetterState::Waiting,
        };
        Ok((state, attempts))
    }
}

impl Backend for BullBoard {
    fn profile(&self) -> BackendProfile {
        BackendProfile {
            lists_newest_first: true,
            largest_page: self.routes.largest_page(),
            editing: self.allows_editing().map(|()| Editing::Separate),
            adding: self.allows_editing(),
            rounds_numbers: true,
            ..BackendProfile::default()
        }
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        Box::pin(async move { self.read_queues(self.api.get("/api/queues").await?.json()?).await })
    }

    /// A page has the counts of all queues, so one request does.
    fn peek<'a>(&'a self, queue: &'a Text) -> Reply<'a, (Vec<Queue>, Option<Identity>)> {
        Box::pin(async move {
            let body = self.api.get(&routes::page_path(queue, "failed", 1, 1)).await?;
            let reply = body.json()?;
            let first = queues::jobs_of(reply, queue).ok().and_then(|mut jobs| jobs.next());
            Ok((self.read_queues(reply).await?, first.map(|job| self.read_job(queue, 0, job).letter.identity)))
        })
    }

    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        Box::pin(async move {
            let (body, position) = self.get_page(queue, position).await?;
            let (reply, offset, end) = (body.json()?, position.offset, position.offset + position.limit);
            let (jobs, total) = (queues::jobs_of(reply, queue)?, queues::failed_in(reply, queue)?);
            let mut letters: Vec<_> =
                jobs.enumerate().map(|(index, job)| self.read_job(queue, offset + index, job)).collect();
            let retried = self.retried_among(&letters).await;
            letters.retain(|fetched| !retried.contains(&fetched.letter.identity.id));
            Ok(Page {
                letters,
                next: (end < total).then(|| position.at(end)),
                total: Some(total.saturating_sub(retried.len())),
                bytes: body.size(),
                ..Page::default()
            })
        })
    }

    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async move { Ok(self.read_one(identity).await?.0) })
    }

    /// A replay is one more attempt, unless the job has some of its own left.
    fn poll_outcome<'a>(&'a self, sent: &'a SentLetter) -> Reply<'a, Sighting> {
        Box::pin(async move {
            let (state, attempts) = self.read_one(&sent.identity()).await?;
            let is_too_many =
                |((made, allowed), before): ((u32, u32), u32)| made > allowed.max(before.saturating_add(1));
            Ok(Sighting { state, is_repeated: attempts.zip(sent.target.retries).is_some_and(is_too_many) })
        })
    }

    fn recheck<'a>(&'a self, action: Action, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async move {
            let mut state = self.fetch_with_family(action, identity).await?;
            if let (Action::Replay, LetterState::Dead(fetched)) = (action, &mut state)
                && let Some(effect) = self.trimming(&fetched.letter).await?
            {
                fetched.letter.side_effects = [&*fetched.letter.side_effects, &[effect]].concat().into();
            }
            Ok(state)
        })
    }

    fn side_effects<'a>(&'a self, action: Action, letters: &'a [Arc<Letter>]) -> Reply<'a, Vec<Vec<SideEffect>>> {
        Box::pin(self.survey(action, letters))
    }

    fn background<'a>(&'a self, identity: &'a Identity) -> Reply<'a, Background> {
        Box::pin(async move {
            let path = job_path(&identity.queue, &identity.id)?;
            let logs = self.find(&format!("{path}/logs")).await?;
            let lines = logs.iter().filter_map(|logs| logs.json().ok()).flat_map(Json::items);
            let logs = lines.map(|line| line.text().into()).collect();
            Ok(Background { logs, flow: self.flow_around(identity).await?, stack: None })
        })
    }

    fn edit<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(self.update_data(request))
    }

    fn add<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(self.add_job(request))
    }

    fn write<'a>(&'a self, request: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            let path = job_path(&request.permit.identity().queue, &request.permit.identity().id)?;
            match request.permit.action() {
                Action::Replay => self.retry(request, &path).await?,
                Action::Discard => self.put(request, &format!("{path}/clean")).await?,
                Action::Purge => return Err(Fault::unsupported()),
            }
            Ok(WriteResult::default())
        })
    }
}
