//! What the operator must answer before a plan becomes a run. Every front end goes through these rules.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::model::{Inclusion, Plan, Planned};
use crate::domain::cause::CauseNote;
use crate::domain::letter::{Action, Capability, SideEffectKind};
use crate::domain::payload::Change;
use crate::domain::run::pace::{Pace, USUAL_TRIAL};
use crate::domain::run::record::{GroupNote, Intent, Target};
use crate::domain::run::{Contents, NewMessage, Repair};

/// A replay of up to this many letters, ticked by hand, needs no confirmation.
const MOST_UNCONFIRMED: usize = 20;
/// Above this many, a discard's count must be typed.
const MOST_DISCARDED_UNTYPED: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers {
    pub inclusion: Inclusion,
    pub reextract: bool,
    pub pace: Pace,
    /// For a fix.
    pub changes: Vec<Change>,
    pub note: String,
    pub operator: String,
    /// What was typed for [`Plan::proof`].
    pub typed: String,
}

/// A confirmed plan, as it is recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRequest {
    pub intent: Intent,
    pub targets: Vec<Target>,
    pub contents: Option<Contents>,
}

impl Plan {
    pub fn usual_answers(&self, operator: &str) -> Answers {
        let mut pace = Pace::suited_to(self.action, self.letters.len(), &self.profile);
        // An edit cannot be taken back, so even a few letters get a trial.
        if self.is_fix() && pace.first == 0 && self.letters.len() > USUAL_TRIAL {
            pace.first = USUAL_TRIAL;
        }
        Answers { pace, operator: operator.into(), ..Answers::default() }
    }

    pub fn needs_confirmation(&self, answers: &Answers) -> bool {
        self.action != Action::Replay
            || self.repair.is_some()
            || !self.is_hand_picked
            || self.letters.len() > MOST_UNCONFIRMED
            || !self.warnings.is_empty()
            || !self.left_out.is_empty()
            || self.letters.iter().any(|planned| planned.guard.is_some() || !planned.side_effects.is_empty())
            || self.copies(&answers.inclusion).next().is_some()
            || self.check(answers).is_err()
    }

    /// What must be typed, if anything.
    pub fn proof(&self, inclusion: &Inclusion) -> Option<String> {
        match self.action {
            Action::Replay => None,
            Action::Discard => Some(self.write_count(inclusion))
                .filter(|count| *count > MOST_DISCARDED_UNTYPED)
                .map(|count| count.to_string()),
            Action::Purge => self.purged_name.clone(),
        }
    }

    /// `Err` says what stands in the way.
    pub fn check(&self, answers: &Answers) -> Capability {
        self.check_changes(&answers.changes)?;
        let is_proven = self.proof(&answers.inclusion).is_none_or(|proof| match self.action {
            Action::Purge => answers.typed.trim() == proof,
            _ => answers.typed.replace(|c: char| c.is_whitespace() || ",.'’".contains(c), "") == proof,
        });
        if self.included(&answers.inclusion).next().is_none() {
            Err("There is nothing to send.")
        } else if answers.pace.stop_percent > 100 {
            Err("The share at which a run stops is at most 100.")
        } else if answers.operator.trim().is_empty() {
            Err("Type your name first. The audit log says who did what.")
        } else if !is_proven {
            Err("Type the confirmation above first.")
        } else {
            Ok(())
        }
    }

    pub fn confirm(&self, answers: &Answers) -> Result<RunRequest, &'static str> {
        let mut answers = answers.clone();
        if self.is_fix() {
            answers.inclusion.unchanged = self.preview(&answers.changes).unchanged;
            // Each further trial would overwrite more payloads with a fix that may be wrong.
            answers.pace.keep_trying = None;
        }
        if answers.pace.keep_trying.is_some() {
            answers.pace.first = answers.pace.first.max(1);
        }
        self.check(&answers)?;
        let inclusion = &answers.inclusion;
        let causes = self.causes(inclusion);
        let positions: FxHashMap<_, _> =
            causes.iter().enumerate().map(|(at, (first, _))| (first.cause_key(), at)).collect();
        let target = |planned: &Planned| Target {
            cause: positions[&planned.cause_key()],
            siblings: planned.siblings.clone(),
            side_effects: planned.side_effects.iter().map(|effect| effect.kind).collect(),
            is_parent: planned.is_parent,
            is_forced: planned.guard.is_some(),
            digests: self.is_fix().then(|| planned.digests(&answers.changes)).flatten(),
            ..Target::of(&planned.letter)
        };
        let targets: Vec<_> = self.included(inclusion).map(target).collect();
        let group_note = |(position, count): (usize, usize)| {
            let group = &self.groups[position];
            GroupNote {
                cause: CauseNote::of(&group.cause, group.category, count),
                destination: group.destination.clone(),
            }
        };
        let intent = Intent {
            action: self.action,
            backend: self.backend.address.clone(),
            backend_name: self.backend.name.clone(),
            operator: answers.operator.trim().into(),
            note: answers.note.trim().into(),
            scope: self.scope.clone(),
            forced_to: inclusion.force.then_some(self.guarded_to),
            // With no letter held back here, Force can only be meant for the server's own guard.
            forces_all: inclusion.force && self.letters.iter().all(|planned| planned.guard.is_none()),
            reextract: answers.reextract
                && self.action == Action::Replay
                && self.repair.is_none()
                && self.profile.can_reextract,
            pace: answers.pace,
            causes: causes.iter().map(|(first, count)| first.cause_note(*count)).collect(),
            groups: self.group_counts(inclusion).into_iter().filter(|(_, count)| *count > 0).map(group_note).collect(),
            letters_at_risk: if inclusion.side_effects.contains(&SideEffectKind::TrimsQueue) {
                self.at_risk.len()
            } else {
                0
            },
            audit_url: None,
            repair: self.repair.clone().map(|repair| match repair {
                Repair::Fix(_) => Repair::Fix(answers.changes.iter().map(|change| change.path().into()).collect()),
                Repair::FromFile => repair,
            }),
        };
        Ok(RunRequest { intent, targets, contents: self.contents(&answers) })
    }

    fn contents(&self, answers: &Answers) -> Option<Contents> {
        let message = |planned: &Planned| NewMessage {
            kind: planned.letter.kind.clone(),
            payload: planned.payload.clone().unwrap_or_default(),
        };
        Some(match self.repair.as_ref()? {
            Repair::Fix(_) => Contents::Changes(answers.changes.clone()),
            Repair::FromFile => Contents::Messages(self.included(&answers.inclusion).map(message).collect()),
        })
    }
}
