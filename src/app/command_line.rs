//! A plan as the `dlq` command that would send the same letters.

use rustc_hash::FxHashSet;

use super::session::Session;
use crate::domain::cause::Cause;
use crate::domain::format::time::to_iso;
use crate::domain::inventory::Facet;
use crate::domain::letter::{Action, Letter, Status};
use crate::domain::query::{Field, Query};
use crate::domain::run::{Answers, Pace, Plan, Planned};
use crate::domain::text::{Text, sorted};

const MOST_IDS: usize = 500;
const NO_SHORT_SEARCH: &str = "No short search finds exactly these letters.";

type ValueOf = fn(&Letter, &Cause) -> Text;

impl Session {
    /// `Err` says why no command can express the plan.
    pub fn command_for(&self, plan: &Plan, answers: &Answers, server: &str) -> Result<String, &'static str> {
        if plan.repair.is_some()
            || plan.action == Action::Purge
            || answers.reextract
            || !answers.inclusion.side_effects.is_empty()
        {
            return Err("The commands replay and discard, and have none of these options.");
        }
        let letters: Vec<_> = plan.included(&answers.inclusion).collect();
        let query = self.query_for(&letters)?;
        let pace = answers.pace;
        let is_replay = plan.action == Action::Replay;
        let options = [
            Some(("server", server.to_owned())),
            Some(("backend", self.name().into())),
            Some(("query", query)),
            is_replay.then(|| ("rate", pace.rate.to_string())),
            is_replay.then(|| ("first", pace.first.to_string())),
            is_replay.then(|| ("stop-percent", pace.stop_percent.to_string())),
            (pace.wait_seconds != Pace::default().wait_seconds).then(|| ("wait", pace.wait_seconds.to_string())),
            pace.keep_trying.map(|limits| ("most-minutes", limits.minutes.to_string())),
            pace.keep_trying.map(|limits| ("most-failures", limits.most_failures.to_string())),
            (!answers.note.is_empty()).then(|| ("note", answers.note.clone())),
        ];
        let flags = [
            (answers.inclusion.force, " --force"),
            (is_replay && !pace.is_in_order, " --any-order"),
            (pace.keep_trying.is_some(), " --keep-trying"),
        ];
        let mut command = format!("dlq {}", plan.action.label().to_ascii_lowercase());
        command.extend(options.into_iter().flatten().map(|(name, value)| format!(" --{name}={}", shell_word(&value))));
        command.extend(flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag));
        Ok(command)
    }

    /// The list's query, narrowed by cause, then queue, then id, until it finds exactly these letters.
    fn query_for(&self, letters: &[&Planned]) -> Result<String, &'static str> {
        let mut query = Query::parse(&self.catalog.arrangement().query);
        if self.catalog.without_secrets(&query) != query {
            return Err("The search has a secret in it.");
        }
        let listed = self.catalog.matching().into_iter().filter_map(|slot| self.catalog.letter(slot));
        let mut listed: Vec<_> = listed
            .filter(|listed| listed.status == Status::Pending)
            .map(|listed| (listed.letter, listed.cause))
            .collect();
        let fields: [(Field, ValueOf); 3] = [
            (Field::Cause, |_, cause| cause.id.clone()),
            (Field::Facet(Facet::Queue), |letter, _| letter.identity.queue.clone()),
            (Field::Id, |letter, _| letter.identity.id.clone()),
        ];
        // A command refuses ids that are found only in payloads, so it gets the letters' own.
        let has_payload_ids = self.catalog.findings().ids.in_payloads.is_some();
        if has_payload_ids && letters.len() > MOST_IDS {
            return Err(NO_SHORT_SEARCH);
        }
        for (field, value_of) in fields {
            let wanted: FxHashSet<_> =
                letters.iter().map(|planned| value_of(&planned.letter, &planned.cause)).collect();
            let before = listed.len();
            if wanted.len() <= MOST_IDS {
                listed.retain(|(letter, cause)| wanted.contains(&value_of(letter, cause)));
            }
            if listed.len() < before || (has_payload_ids && field == Field::Id) {
                query.set(&field, sorted(wanted.iter().map(ToString::to_string).collect(), Ord::cmp));
            }
        }
        // Letters that fail after the dialog was opened are no part of it.
        let times: Option<Vec<_>> = letters.iter().map(|planned| planned.letter.identity.failed_at).collect();
        if let Some(latest) = times.and_then(|times| times.into_iter().max()) {
            query.set(&Field::Until, vec![to_iso(latest + 1)]);
        }
        if listed.len() == letters.len() { Ok(query.to_string()) } else { Err(NO_SHORT_SEARCH) }
    }
}

fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.,:/".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
