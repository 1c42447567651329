//! A run's letters are kept a thousand to a page, so that the log can be opened without reading them all.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Tally};
use super::record::{Step, Target, is_default};
use super::repair::EditState;
use crate::domain::format::time::Millis;
use crate::domain::letter::SideEffectNote;
use crate::domain::text::{Text, fold};

pub const LETTERS_IN_A_PAGE: usize = 1000;

/// One letter of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct RunLine {
    pub target: Target,
    pub progress: Progress,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    #[serde(skip_serializing_if = "is_default")]
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "is_default")]
    pub detail: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    pub new_id: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    pub sent_at: Option<Millis>,
    #[serde(skip_serializing_if = "is_default")]
    pub side_effects: Box<[SideEffectNote]>,
    #[serde(skip_serializing_if = "is_default")]
    pub is_repeated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub edit: EditState,
    /// The numbers of the records in which it last had its turn, and last changed.
    #[serde(skip_serializing_if = "is_default")]
    pub tried_in: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub changed_in: u64,
}

/// What is known of a page without reading it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunPage {
    /// The number of the record that holds its targets.
    pub targets_in: u64,
    pub changed_in: u64,
    pub tally: Tally,
    pub queues: Vec<Text>,
    /// Places among the intent's causes.
    pub causes: Vec<usize>,
    /// The [`id_hash`] of each id, lineage and new id in it.
    #[serde(with = "hex_list")]
    pub id_hashes: Vec<u32>,
    #[serde(skip)]
    pub lines: Option<Vec<RunLine>>,
}

impl RunPage {
    pub fn new(targets: Vec<Target>, record: u64) -> Self {
        let mut page = Self {
            targets_in: record,
            changed_in: record,
            tally: Tally::default(),
            queues: Vec::new(),
            causes: Vec::new(),
            id_hashes: Vec::new(),
            lines: None,
        };
        page.fill(targets.into_iter().map(|target| RunLine { target, progress: Progress::default() }).collect());
        page
    }

    pub fn fill(&mut self, lines: Vec<RunLine>) {
        let (mut queues, mut causes) = (FxHashSet::default(), FxHashSet::default());
        self.queues = lines
            .iter()
            .map(|line| &line.target.identity.queue)
            .filter(|queue| queues.insert(*queue))
            .cloned()
            .collect();
        self.causes = lines.iter().map(|line| line.target.cause).filter(|cause| causes.insert(*cause)).collect();
        self.id_hashes = lines.iter().flat_map(RunLine::ids).map(|id| id_hash(id)).collect();
        self.tally = Tally::default();
        for line in &lines {
            self.tally.add(line.progress.outcome, 1);
        }
        self.lines = Some(lines);
    }

    /// Says whether the step changed the outcome.
    pub fn apply(&mut self, step: Step, at: Millis, record: u64) -> bool {
        let line = self.lines.as_mut().and_then(|lines| lines.get_mut(step.target % LETTERS_IN_A_PAGE));
        let Some(RunLine { progress, .. }) = line else { return false };
        // The server's reply may name a new id after a read has already shown the outcome.
        if let Some(new_id) = step.new_id {
            self.id_hashes.push(id_hash(&new_id));
            (progress.new_id, progress.changed_in) = (Some(new_id), record);
        }
        if let Some(edit) = step.edit.filter(|_| progress.edit != EditState::Edited) {
            (progress.edit, progress.changed_in) = (edit, record);
        }
        if !progress.outcome.may_become(step.outcome) {
            return false;
        }
        if progress.outcome == Outcome::NotSent {
            progress.tried_in = record;
        }
        if step.outcome == Outcome::Sending {
            (progress.sent_at, progress.side_effects) = (Some(at), step.side_effects.into());
        }
        self.tally.shift(progress.outcome, step.outcome, 1);
        progress.is_repeated |= step.is_repeated;
        (progress.outcome, progress.detail, progress.changed_in) = (step.outcome, step.detail, record);
        true
    }
}

impl RunLine {
    /// Every id that the letter's message is known by.
    pub fn ids(&self) -> impl Iterator<Item = &Text> {
        [Some(&self.target.identity.id), self.target.lineage.as_ref(), self.progress.new_id.as_ref()]
            .into_iter()
            .flatten()
    }

    /// If the run is not live, a letter left as Sending was interrupted, and counts as Unknown.
    pub fn outcome(&self, is_live: bool) -> Outcome {
        match self.progress.outcome {
            Outcome::Sending if !is_live => Outcome::Unknown,
            outcome => outcome,
        }
    }
}

/// FNV-1a, ignoring letter case. Snapshots store it, so it cannot be a library's hash, which may change.
pub fn id_hash(id: &str) -> u32 {
    fold(id).bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// As one string, which is read several times as fast as a list of numbers.
mod hex_list {
    use std::fmt::Write;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(hashes: &[u32], out: S) -> Result<S::Ok, S::Error> {
        let mut digits = String::with_capacity(8 * hashes.len());
        for hash in hashes {
            _ = write!(digits, "{hash:08x}");
        }
        out.serialize_str(&digits)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<Vec<u32>, D::Error> {
        let digits = <&str>::deserialize(input)?;
        let read = |at: usize| u32::from_str_radix(digits.get(at..at + 8)?, 16).ok();
        (0..digits.len()).step_by(8).map(read).collect::<Option<_>>().ok_or_else(|| D::Error::custom("not hexadecimal"))
    }
}
