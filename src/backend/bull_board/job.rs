//! A job as a letter.

use std::borrow::Cow;

use super::{BullBoard, routes};
use crate::backend::fault::Fault;
use crate::backend::{field, id_field};
use crate::domain::format::json::Json;
use crate::domain::format::time::{self, Millis, SECOND};
use crate::domain::letter::{Attempt, FetchedLetter, Identity, Letter, Retention, split_trace};
use crate::domain::text::Text;

impl BullBoard {
    pub(super) fn read_job(&self, queue: &Text, position: usize, job: Json) -> FetchedLetter {
        let [id, created_at, failed_at, attempts, reason, stacks, data, name, options] = job.pick([
            "id",
            "timestamp",
            "finishedOn",
            "attempts",
            "failedReason",
            "stacktrace",
            "data",
            "name",
            "opts",
        ]);
        let Some(id) = id_field(id) else { return FetchedLetter::unreadable(queue, position, job) };
        let (options, failed_at) = (options.unwrap_or(Json::NULL), failed_at.and_then(time::from_server));
        let reason = reason.map(Json::text).unwrap_or_default();
        let stacks = self.oldest_first(queue, stacks, &reason);
        let attempt = |stack: &Cow<str>| Attempt { failed_at: None, error: stack.lines().next().map(Text::from) };
        let retention = options.get("removeOnFail").and_then(read_retention);
        let mut letter = Letter {
            restriction: routes::restriction(queue, &id),
            identity: Identity {
                queue: queue.clone(),
                id,
                created_at: created_at.and_then(time::from_server),
                failed_at,
                unread_stamps: None,
            },
            kind: field(name),
            retries: attempts.and_then(Json::count).map(|attempts| attempts as u32),
            attempts: if stacks.len() > 1 { stacks.iter().map(attempt).collect() } else { Box::default() },
            expires_at: failed_at.zip(retention.and_then(|retention| retention.age)).map(|(at, age)| at + age),
            retention,
            ..Letter::default()
        };
        letter.set_error(Some(&reason), stacks.last().map(|stack| &**stack));
        letter.side_effects = self.listed_side_effects(&letter.identity, options, &reason);
        FetchedLetter { letter, payload: Some(data.unwrap_or(Json::NULL).raw().into()), ..FetchedLetter::default() }
    }

    /// Versions differ in the order of the stacks, but the last attempt's quotes the job's reason.
    fn oldest_first<'a>(&self, queue: &str, stacks: Option<Json<'a>>, reason: &str) -> Vec<Cow<'a, str>> {
        let mut stacks: Vec<_> = stacks.into_iter().flat_map(Json::items).filter_map(Json::string).collect();
        if let [first, .., last] = stacks.as_slice() {
            let is_newest_first = match [first, last].map(|stack| split_trace(reason, stack).is_some()) {
                [first, last] if first != last => first,
                _ => self.queue_has(queue, |queue| queue.lists_newest_stack_first),
            };
            if is_newest_first {
                stacks.reverse();
            }
        }
        stacks
    }
}

/// The reply to a read of one job.
pub fn with_state(reply: Json<'_>) -> Result<(Json<'_>, Cow<'_, str>), Fault> {
    match reply.pick(["job", "status"]) {
        [Some(job), Some(state)] => Ok((job, state.text())),
        _ => Err(Fault::unexpected("A job came without its \"status\".")),
    }
}

/// `removeOnFail` is a count, or an object with a count and an age in seconds. `true` removes only the job itself.
fn read_retention(option: Json) -> Option<Retention> {
    const LONGEST_AGE_SECONDS: f64 = 1e10;
    let [age, count] = option.pick(["age", "count"]);
    let age = age.and_then(Json::number).filter(|seconds| (0.0..LONGEST_AGE_SECONDS).contains(seconds));
    let retention = Retention {
        age: age.map(|seconds| (seconds * SECOND as f64) as Millis),
        count: count.unwrap_or(option).count().filter(|count| *count > 0),
    };
    (retention.age.is_some() || retention.count.is_some()).then_some(retention)
}
