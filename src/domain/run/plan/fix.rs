//! What a set of changes would do to a plan's letters.

use rustc_hash::FxHashSet;

use super::model::{Plan, Planned};
use crate::domain::inventory::Slot;
use crate::domain::letter::Capability;
use crate::domain::payload::{Change, Edited, Mismatch, digest, edit, has_long_number, leaves};
use crate::domain::run::{Digests, Repair};
use crate::domain::secret::Mask;
use crate::domain::text::Text;

const MOST_SAMPLES: usize = 5;

/// A letter that stands for all those that change in the same way.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub id: Text,
    pub edited: Edited,
    pub count: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preview {
    /// The first few ways in which letters change, so that an unexpected old value shows.
    pub samples: Vec<Sample>,
    pub changed: usize,
    /// The ids of the letters that do not, by reason.
    pub left_out: Vec<(Mismatch, Vec<Text>)>,
    pub unchanged: FxHashSet<Slot>,
}

impl Plan {
    /// Makes a replay a repair. `payloads` has one for each letter, and those that cannot be written are left out.
    pub fn make_repair(&mut self, repair: Repair, payloads: Vec<Option<Text>>) {
        for (planned, payload) in self.letters.iter_mut().zip(payloads) {
            planned.payload = payload;
        }
        let rounds_numbers = self.profile.rounds_numbers;
        self.leave_out(&|planned| match &planned.payload {
            None => Some("Its payload is missing."),
            Some(payload) if rounds_numbers && has_long_number(payload) => {
                Some("Its payload has a long number, which the server may have rounded.")
            }
            Some(_) => None,
        });
        if repair != Repair::FromFile {
            self.drop_permanent_warning();
        }
        self.repair = Some(repair);
    }

    pub fn is_fix(&self) -> bool {
        matches!(self.repair, Some(Repair::Fix(_)))
    }

    /// `Err` says what is wrong with the changes themselves.
    pub fn check_changes(&self, changes: &[Change]) -> Capability {
        changes.iter().try_for_each(Change::check)?;
        let is_long = |change: &Change| matches!(change, Change::Set { value, .. } | Change::Rewrite(value) if has_long_number(value));
        if self.profile.rounds_numbers && changes.iter().any(is_long) {
            return Err(
                "The server would round a number as long as this one. Put it in quotes if the worker takes a string.",
            );
        }
        Ok(())
    }

    pub fn preview(&self, changes: &[Change]) -> Preview {
        let mut preview = Preview::default();
        for planned in &self.letters {
            let id = planned.letter.identity.id.clone();
            match planned.edited(changes) {
                Ok(edited) => {
                    preview.changed += 1;
                    let samples = &mut preview.samples;
                    match samples.iter().position(|sample| sample.edited.differences == edited.differences) {
                        Some(known) => samples[known].count += 1,
                        None if samples.len() < MOST_SAMPLES => samples.push(Sample { id, edited, count: 1 }),
                        None => {}
                    }
                }
                Err(mismatch) => {
                    preview.unchanged.insert(planned.slot);
                    match preview.left_out.iter_mut().find(|(known, _)| *known == mismatch) {
                        Some((_, ids)) => ids.push(id),
                        None => preview.left_out.push((mismatch, vec![id])),
                    }
                }
            }
        }
        preview
    }

    /// The path and value that the first letter's error quotes, if only one path has that value.
    pub fn likely_fault(&self, mask: &Mask) -> Option<(String, String)> {
        let first = self.letters.first()?;
        let (error, mut found) = (first.letter.error.as_ref()?, Vec::new());
        leaves(first.payload.as_ref()?, &mut |path, value| {
            if !value.is_empty() && ['"', '\''].iter().any(|quote| error.contains(&format!("{quote}{value}{quote}"))) {
                found.push((path.join("."), value.to_owned()));
            }
        });
        found.dedup();
        let [(path, value)] = found.try_into().ok()?;
        (!mask.hides_path(&path) && mask.text(&value) == value).then_some((path, value))
    }
}

impl Planned {
    pub(super) fn edited(&self, changes: &[Change]) -> Result<Edited, Mismatch> {
        edit(self.payload.as_deref().unwrap_or_default(), changes)
    }

    pub(super) fn digests(&self, changes: &[Change]) -> Option<Digests> {
        Some(Digests { before: digest(self.payload.as_ref()?), after: digest(&self.edited(changes).ok()?.payload) })
    }
}
