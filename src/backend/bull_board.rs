//! bull-board, over `BullMQ`. Its dead letters are the jobs in state `failed`.
//!
//! The server checks no state worth the name: it retries a completed job and removes a waiting one. Only the gate's
//! second look stands between a stale list and those, so `look` trusts `status` alone (`isFailed` stays true).

use std::rc::Rc;

use super::api::{Api, encode, unaddressable};
use super::{
    Accepted, Backend, Fault, FaultKind, Kind, Method, Order, Page, Position, Reply, Whereabouts, field, id_field,
};
use crate::domain::capability::{Action, Queue, Traits};
use crate::domain::json::{Entrance, Json};
use crate::domain::letter::{Attempt, Delivered, Identity, Letter, Restriction, Text};
use crate::domain::time;

pub const KIND: Kind = Kind {
    name: "bull-board",
    is_remote: true,
    keys: &[],
    build: |_, wiring| Ok(Rc::new(BullBoard { api: wiring.api })),
};

struct BullBoard {
    api: Rc<Api>,
}

impl Backend for BullBoard {
    fn traits(&self) -> Traits {
        Traits { lists_newest_first: true, ..Traits::default() }
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        Box::pin(async move { read_queues(self.api.get("/api/queues").await?.json()?) })
    }

    /// A page has the counts of all queues, so one request does.
    fn peek<'a>(&'a self, queue: &'a Text) -> Reply<'a, (Vec<Queue>, Option<Identity>)> {
        Box::pin(async move {
            let body = self.api.get(&page_path(queue, 1, 1)).await?;
            let reply = body.json()?;
            let first = find_queue(reply, queue)?.and_then(|listed| listed.member("jobs")?.items()?.next());
            Ok((read_queues(reply)?, first.map(|job| read_job(queue, 0, job).letter.identity)))
        })
    }

    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        Box::pin(async move {
            let (offset, limit) = (position.aligned_offset(), position.limit);
            let body = self.api.get(&page_path(queue, offset / limit + 1, limit)).await?;
            let listed =
                find_queue(body.json()?, queue)?.ok_or_else(|| Fault::unexpected("The queue is no longer listed."))?;
            let jobs = listed
                .member("jobs")
                .and_then(Entrance::items)
                .ok_or_else(|| Fault::unexpected("A queue has no \"jobs\" list."))?;
            let total = failed_count(listed.member("counts").and_then(Entrance::value))?;
            Ok(Page {
                letters: jobs.enumerate().map(|(index, job)| read_job(queue, offset + index, job)).collect(),
                next: (offset + limit < total).then(|| position.at(offset + limit)),
                total: Some(total),
                bytes: body.size(),
                ..Page::default()
            })
        })
    }

    fn look<'a>(&'a self, identity: &'a Identity) -> Reply<'a, Whereabouts> {
        Box::pin(async move {
            let Some(body) = self.api.find(&job_path(identity)?).await? else { return Ok(Whereabouts::Gone) };
            let [Some(job), Some(status)] = body.json()?.pick(["job", "status"]) else {
                return Err(Fault::unexpected("A job came without its \"status\"."));
            };
            let delivered = read_job(&identity.queue, 0, job);
            Ok(match &*status.text() {
                "failed" => Whereabouts::Dead(Box::new(delivered)),
                _ if delivered.letter.identity.created_at != identity.created_at => Whereabouts::Gone,
                "completed" => Whereabouts::Succeeded,
                "unknown" | "stuck" => Whereabouts::Gone,
                _ => Whereabouts::Waiting,
            })
        })
    }

    fn write<'a>(&'a self, order: &'a Order) -> Reply<'a, Accepted> {
        Box::pin(async move {
            let verb = match order.action {
                Action::Replay => "retry",
                Action::Discard => "clean",
                Action::Purge => return Err(Fault::new(FaultKind::Refused(405), "")),
            };
            let body = self.api.send(Method::Put, &format!("{}/{verb}", job_path(&order.identity)?), None).await?;
            match body.json().ok().filter(|reply| reply.get("error").is_some()) {
                Some(reply) => Err(Fault::unexpected("").quoting(reply)),
                None => Ok(Accepted::default()),
            }
        })
    }
}

fn queues_in(reply: Json<'_>) -> Result<impl Iterator<Item = Entrance<'_>>, Fault> {
    reply
        .entrance()
        .member("queues")
        .and_then(Entrance::entrances)
        .ok_or_else(|| Fault::lacking("a \"queues\" list", reply))
}

fn find_queue<'a>(reply: Json<'a>, queue: &str) -> Result<Option<Entrance<'a>>, Fault> {
    let is_wanted =
        |listed: &Entrance| listed.member("name").and_then(Entrance::value).is_some_and(|name| name.text() == queue);
    Ok(queues_in(reply)?.find(is_wanted))
}

fn read_queues(reply: Json) -> Result<Vec<Queue>, Fault> {
    queues_in(reply)?.filter_map(Entrance::value).map(read_queue).collect()
}

fn failed_count(counts: Option<Json>) -> Result<usize, Fault> {
    counts
        .and_then(|counts| counts.get("failed")?.count())
        .ok_or_else(|| Fault::unexpected("A queue has no count of failed jobs."))
}

fn read_queue(listed: Json) -> Result<Queue, Fault> {
    let [name, counts, read_only, allows_retries, is_paused, has_workers] =
        listed.pick(["name", "counts", "readOnlyMode", "allowRetries", "isPaused", "hasWorkers"]);
    let is = |flag: Option<Json>, value| flag.and_then(Json::boolean) == Some(value);
    let name = field(name).ok_or_else(|| Fault::unexpected("A queue has no name."))?;
    let mut queue = Queue::new(name.clone(), Some(failed_count(counts)?));
    queue.discard = if is(read_only, true) { Err("This queue is read-only in bull-board.") } else { Ok(()) };
    // The server does not enforce `allowRetries`.
    queue.replay = queue.discard.and(if is(allows_retries, false) {
        Err("bull-board does not allow retries on this queue.")
    } else {
        Ok(())
    });
    if is(is_paused, true) {
        queue.replay_warnings.push(format!("The queue {name} is paused, so replayed letters will only wait."));
    } else if is(has_workers, false) {
        queue.replay_warnings.push(format!("No worker is connected to {name}, so replayed letters will only wait."));
    }
    Ok(queue)
}

fn read_job(queue: &Text, position: usize, job: Json) -> Delivered {
    let [id, created_at, failed_at, attempts, reason, stacks, data, name] =
        job.pick(["id", "timestamp", "finishedOn", "attempts", "failedReason", "stacktrace", "data", "name"]);
    let Some(id) = id_field(id) else { return Delivered::unreadable(queue, position, job) };
    // Newest first.
    let stacks: Vec<_> = stacks.into_iter().flat_map(Json::items).filter_map(Json::string).collect();
    let earlier = |stack: &str| Attempt { failed_at: None, error: stack.lines().next().map(Text::from) };
    let mut letter = Letter {
        restriction: restriction(queue, &id),
        identity: Identity {
            queue: queue.clone(),
            id,
            created_at: created_at.and_then(time::from_server),
            failed_at: failed_at.and_then(time::from_server),
        },
        kind: field(name),
        retries: attempts.and_then(Json::count).map(|attempts| attempts as u32),
        attempts: if stacks.len() > 1 {
            stacks.iter().rev().map(|stack| earlier(stack)).collect()
        } else {
            Box::default()
        },
        ..Letter::default()
    };
    letter.set_error(reason.map(Json::text).as_deref(), stacks.first().map(|stack| &**stack));
    Delivered { letter, payload: Some(data.unwrap_or(Json::NULL).raw().into()), ..Delivered::default() }
}

fn restriction(queue: &str, id: &str) -> Option<Restriction> {
    // `…/retry/clean` would be read as "retry every job in the state `clean`". Express ignores letter case.
    let routes = ["retry", "clean", "metrics", "workers", "rate-limit", "default-job-options", "job-data-schema"];
    let is_route = routes.iter().any(|route| id.eq_ignore_ascii_case(route));
    let collision =
        Restriction::Unsafe("This id is also the name of one of bull-board's routes, so a request for it is not safe.");
    is_route.then_some(collision).or_else(|| unaddressable(&[queue, id]))
}

/// The server decodes `activeQueue` a second time. `public/early.js` guesses the first of these addresses.
fn page_path(queue: &str, page: usize, limit: usize) -> String {
    format!("/api/queues?activeQueue={}&status=failed&page={page}&jobsPerPage={limit}", encode(&encode(queue)))
}

fn job_path(Identity { queue, id, .. }: &Identity) -> Result<String, Fault> {
    match restriction(queue, id) {
        Some(restriction) => Err(Fault::new(FaultKind::Refused(400), restriction.reason())),
        None => Ok(format!("/api/queues/{}/{}", encode(queue), encode(id))),
    }
}
