//! bull-board, over `BullMQ` or Bull. Its dead letters are the jobs in state `failed`.
//!
//! Recent versions retry a completed job, and all remove a waiting one. Only the gate's second look stands between a
//! stale list and those, so `look` trusts `status` alone (`isFailed` stays true).

mod flows;
mod job;
mod queues;
mod routes;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use self::flows::Families;
use self::queues::QueueFacts;
use self::routes::{Routes, job_path};
use super::api::Api;
use super::{Accepted, Backend, Background, Clock, Fault, FaultKind, Kind, Order, Page, Position, Reply, Whereabouts};
use crate::domain::capability::{Action, Queue, Traits};
use crate::domain::json::Json;
use crate::domain::letter::{Identity, Letter, Text};
use crate::domain::side_effect::SideEffect;

pub const KIND: Kind = Kind {
    name: "bull-board",
    is_remote: true,
    keys: &[],
    build: |_, wiring| {
        Ok(Rc::new(BullBoard {
            api: wiring.api,
            clock: wiring.clock,
            routes: Routes::default(),
            queues: RefCell::default(),
            families: Families::default(),
        }))
    },
};

struct BullBoard {
    api: Rc<Api>,
    clock: Rc<dyn Clock>,
    routes: Routes,
    /// As of the last read of the counts.
    queues: RefCell<Vec<QueueFacts>>,
    families: Families,
}

impl Backend for BullBoard {
    fn traits(&self) -> Traits {
        Traits { lists_newest_first: true, largest_page: self.routes.largest_page(), ..Traits::default() }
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
            Ok(Page {
                letters: jobs.enumerate().map(|(index, job)| self.read_job(queue, offset + index, job)).collect(),
                next: (end < total).then(|| position.at(end)),
                total: Some(total),
                bytes: body.size(),
                ..Page::default()
            })
        })
    }

    fn look<'a>(&'a self, identity: &'a Identity) -> Reply<'a, Whereabouts> {
        Box::pin(async move {
            let Some(body) = self.find(&job_path(&identity.queue, &identity.id)?).await? else {
                return Ok(Whereabouts::Gone);
            };
            let (job, state) = job::with_state(body.json()?)?;
            let delivered = self.read_job(&identity.queue, 0, job);
            Ok(match &*state {
                "failed" => Whereabouts::Dead(Box::new(delivered)),
                _ if delivered.letter.identity.created_at != identity.created_at => Whereabouts::Gone,
                "completed" => Whereabouts::Succeeded,
                "unknown" | "stuck" => Whereabouts::Gone,
                _ => Whereabouts::Waiting,
            })
        })
    }

    fn recheck<'a>(&'a self, action: Action, identity: &'a Identity) -> Reply<'a, Whereabouts> {
        Box::pin(self.look_with_family(action, identity))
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
            Ok(Background { logs, flow: self.flow_around(identity).await? })
        })
    }

    fn write<'a>(&'a self, order: &'a Order) -> Reply<'a, Accepted> {
        Box::pin(async move {
            let path = job_path(&order.identity.queue, &order.identity.id)?;
            match order.action {
                Action::Replay => self.retry(&path).await?,
                Action::Discard => self.put(&format!("{path}/clean")).await?,
                Action::Purge => return Err(Fault::new(FaultKind::Refused(405), "")),
            }
            Ok(Accepted::default())
        })
    }
}
