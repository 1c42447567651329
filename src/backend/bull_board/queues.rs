//! `/api/queues`, which answers with every queue's counts and one queue's jobs.

use super::BullBoard;
use crate::backend::fault::Fault;
use crate::backend::field;
use crate::domain::format::json::{Json, JsonCursor};
use crate::domain::letter::Queue;
use crate::domain::text::Text;

/// The states of a job that has yet to finish. A job moves from left to right, so a search in this order meets it.
const LIVE_STATES: [&str; 6] = ["waiting-children", "delayed", "paused", "prioritized", "waiting", "active"];

/// What the adapter itself needs to know of a queue.
#[derive(Clone)]
pub struct QueueFacts {
    pub name: Text,
    /// Bull has none.
    pub has_flows: bool,
    /// How many jobs are in each live state.
    pub live: Vec<(&'static str, usize)>,
    /// Stacks are newest first from 6.7.4. The `delimiter` key of 6.7.7 is the nearest sign of that.
    pub lists_newest_stack_first: bool,
}

impl BullBoard {
    pub(super) async fn read_queues(&self, reply: Json<'_>) -> Result<Vec<Queue>, Fault> {
        let listed: Vec<_> = queues_in(reply)?.filter_map(JsonCursor::value).collect();
        let (mut queues, facts): (Vec<_>, Vec<_>) =
            listed.iter().copied().map(read_queue).collect::<Result<Vec<_>, _>>()?.into_iter().unzip();
        self.queues.replace(facts);
        // A board that reports workers is recent enough to have every route, so it is not probed.
        let is_recent = listed.first().is_some_and(|queue| queue.pointer("/hasWorkers").is_some());
        if let Some(queue) = queues.iter().find(|queue| !is_recent && queue.count != Some(0)) {
            self.probe(&queue.name).await;
        }
        for queue in &mut queues {
            queue.replay = queue.replay.and(self.routes.allow_writes());
            queue.discard = queue.discard.and(self.routes.allow_writes());
        }
        Ok(queues)
    }

    pub(super) fn queue_has(&self, name: &str, fact: fn(&QueueFacts) -> bool) -> bool {
        self.queues.borrow().iter().find(|queue| *queue.name == *name).is_none_or(fact)
    }
}

pub fn jobs_of<'a>(reply: Json<'a>, queue: &str) -> Result<impl Iterator<Item = Json<'a>> + use<'a>, Fault> {
    let jobs = find_queue(reply, queue)?.member("jobs").and_then(JsonCursor::items);
    jobs.ok_or_else(|| Fault::unexpected("A queue has no \"jobs\" list."))
}

pub fn failed_in(reply: Json, queue: &str) -> Result<usize, Fault> {
    failed_count(find_queue(reply, queue)?.member("counts").and_then(JsonCursor::value))
}

fn queues_in(reply: Json<'_>) -> Result<impl Iterator<Item = JsonCursor<'_>>, Fault> {
    let queues = reply.cursor().member("queues").and_then(JsonCursor::cursors);
    queues.ok_or_else(|| Fault::lacking("a \"queues\" list", reply))
}

fn find_queue<'a>(reply: Json<'a>, queue: &str) -> Result<JsonCursor<'a>, Fault> {
    let is_wanted = |listed: &JsonCursor| {
        listed.member("name").and_then(JsonCursor::value).is_some_and(|name| name.text() == queue)
    };
    queues_in(reply)?.find(is_wanted).ok_or_else(|| Fault::unexpected("The queue is no longer listed."))
}

fn failed_count(counts: Option<Json>) -> Result<usize, Fault> {
    counts
        .and_then(|counts| counts.get("failed")?.count())
        .ok_or_else(|| Fault::unexpected("A queue has no count of failed jobs."))
}

fn read_queue(listed: Json) -> Result<(Queue, QueueFacts), Fault> {
    let [name, counts, read_only, allows_retries, is_paused, has_workers, library, delimiter] =
        listed.pick(["name", "counts", "readOnlyMode", "allowRetries", "isPaused", "hasWorkers", "type", "delimiter"]);
    let is = |flag: Option<Json>, value| flag.and_then(Json::boolean) == Some(value);
    let name = field(name).ok_or_else(|| Fault::unexpected("A queue has no name."))?;
    let mut queue = Queue::new(name.clone(), Some(failed_count(counts)?));
    queue.activity = counts.map(|counts| counts.raw().into());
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
    let live = LIVE_STATES.into_iter().zip(counts.unwrap_or(Json::NULL).pick(LIVE_STATES));
    let facts = QueueFacts {
        name,
        has_flows: library.is_none_or(|library| library.text() != "bull"),
        live: live.filter_map(|(state, count)| Some((state, count?.count().filter(|count| *count > 0)?))).collect(),
        lists_newest_stack_first: delimiter.is_some(),
    };
    Ok((queue, facts))
}
