//! An entry of the dead-letter queue, and the job within it, as a letter.

use super::Bunqueue;
use super::retry::Retry;
use crate::backend::{field, id_field};
use crate::domain::format::json::Json;
use crate::domain::format::time;
use crate::domain::letter::{Attempt, FetchedLetter, Identity, Letter, Restriction, SideEffect, SideEffectKind};
use crate::domain::text::Text;

impl Bunqueue {
    /// `None` if it has no job with an id.
    pub(super) fn read_entry(&self, queue: &Text, entry: Json) -> Option<FetchedLetter> {
        let [job, entered_at, reason, error, attempts, expires_at] =
            entry.pick(["job", "enteredAt", "reason", "error", "attempts", "expiresAt"]);
        let [id, created_at, run_at, stack] = job?.pick(["id", "createdAt", "runAt", "stacktrace"]);
        let [run_at, expires_at] = [run_at, expires_at].map(|at| at.and_then(time::from_server));
        let identity = Identity::read(queue.clone(), id_field(id)?, created_at, entered_at);
        self.run_times.borrow_mut().insert(identity.clone(), run_at);

        let mut fetched = self.read_job(identity, job?);
        let letter = &mut fetched.letter;
        let stack: Vec<_> = stack.into_iter().flat_map(Json::items).filter_map(Json::string).collect();
        // The server trims each line, and frames are known by their indent.
        let stack = stack.join("\n").replace("\nat ", "\n    at ");
        letter.set_error(error.map(Json::text).as_deref(), Some(&stack));
        letter.attempts = attempts.into_iter().flat_map(Json::items).map(read_attempt).collect();
        (letter.reason, letter.expires_at) = (field(reason), expires_at);
        Some(fetched)
    }

    pub(super) fn read_job(&self, identity: Identity, job: Json) -> FetchedLetter {
        let [name, data, attempts, custom_id, parent, children, dependencies] =
            job.pick(["name", "data", "attempts", "customId", "parentId", "childrenIds", "dependsOn"]);
        let has_any = |list: Option<Json>| list.is_some_and(|list| list.items().next().is_some());
        // If replay is off for the whole backend, no letter needs a reason of its own.
        let obstacle = self.replay.ok().and_then(|()| match custom_id {
            Some(_) => Some(Retry::CHOSEN_ID),
            None => Retry::of(&identity).err(),
        });
        let has_dependants = self.replay.is_ok() && (parent.is_some() || has_any(children) || has_any(dependencies));
        let ignored = SideEffect::new(SideEffectKind::IgnoresDependants, Vec::new());
        let letter = Letter {
            side_effects: if has_dependants { Box::new([ignored]) } else { Box::default() },
            identity,
            kind: field(name),
            retries: attempts.and_then(Json::count).map(|attempts| attempts as u32),
            restriction: obstacle.map(Restriction::Unsafe),
            ..Letter::default()
        };
        FetchedLetter { letter, payload: Some(data.unwrap_or(Json::NULL).raw().into()), ..FetchedLetter::default() }
    }
}

fn read_attempt(attempt: Json) -> Attempt {
    let [failed_at, error, reason] = attempt.pick(["failedAt", "error", "reason"]);
    Attempt { failed_at: failed_at.and_then(time::from_server), error: field(error.or(reason)) }
}
