//! Deciding which causes are shown as one.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::causes::{Cause, CauseRef, Causes, MergedBy, Merger};
use super::constants::Constants;
use super::fingerprint::Likeness;
use super::regrouping::Regrouping;
use crate::domain::cause::fingerprint::Fingerprint;
use crate::domain::letter::Category;

/// Judging this many takes a few frames. With more, each new cause is judged once, beside a sample of the others.
const MOST_JUDGED_AT_ONCE: usize = 3000;
/// The sample: the latest causes, and enough members of the latest mergers for their evidence to count.
const LATEST_IN_SAMPLE: usize = 500;
const MEMBERS_IN_SAMPLE: usize = 60;
const MERGERS_IN_SAMPLE: usize = 10;
const LARGE_MERGER: usize = 1000;

/// The causes that evidence has shown to be one.
pub(super) struct Alike {
    pub id: String,
    pub pattern: String,
    pub merger: Merger,
}

impl Causes {
    /// Whether some causes have yet to be looked at by [`Causes::regroup_some`].
    pub fn has_unjudged(&self) -> bool {
        self.judged < self.originals.len()
    }

    /// Decides afresh which causes are shown as one: on evidence, by rule, then as the operator said.
    pub fn regroup(&mut self, regrouping: &Regrouping) {
        self.regroup_some(regrouping);
        while self.has_unjudged() {
            self.regroup_some(regrouping);
        }
    }

    /// The same, with no more work than a page can do without a pause.
    pub fn regroup_some(&mut self, regrouping: &Regrouping) {
        if !std::mem::take(&mut self.evidence.has_news) && !self.has_unjudged() && self.regrouping == *regrouping {
            return;
        }
        self.regrouping = regrouping.clone();
        self.all.values_mut().for_each(|stored| stored.shown_as = stored.own);
        self.judge();
        let alike = std::mem::take(&mut self.alike);
        for Alike { id, pattern, merger } in &alike {
            let fingerprint =
                Fingerprint { pattern: pattern.clone(), ..self.get(merger.members[0]).fingerprint.clone() };
            self.merge(id.clone(), fingerprint, merger.clone(), regrouping);
        }
        self.alike = alike;
        for name in self.rules.iter().filter_map(|rule| rule.group.clone()).collect::<Vec<_>>() {
            let named = self.originals.iter().filter(|(_, rule)| self.group_of(*rule) == Some(&name));
            let members = named.map(|(cause, _)| *cause).collect();
            let fingerprint = Fingerprint { class: Some(name), status: None, pattern: String::new() };
            let merger = Merger { by: MergedBy::Rule, members, varies: Vec::new() };
            self.merge(fingerprint.id(), fingerprint, merger, regrouping);
        }
        for ids in &regrouping.merged {
            let members: Vec<_> = ids.iter().flat_map(|id| self.members_of(id)).collect();
            let Some(first) = members.first() else { continue };
            let fingerprint = self.get(self.shown_as(*first)).fingerprint.clone();
            let merger = Merger { by: MergedBy::Operator, members, varies: Vec::new() };
            self.merge(Regrouping::id_of(ids), fingerprint, merger, regrouping);
        }
    }

    fn group_of(&self, rule: Option<usize>) -> Option<&String> {
        self.rules[rule?].group.as_ref()
    }

    /// A group has one category and one runbook.
    fn kind_of(&self, (cause, rule): (CauseRef, Option<usize>)) -> usize {
        rule.map_or(0, |rule| rule + 1) * Category::ALL.len() + self.get(cause).diagnosis.category as usize
    }

    fn position_of(&self, cause: CauseRef) -> Option<usize> {
        self.originals.binary_search_by_key(&cause.0, |(original, _)| original.0).ok()
    }

    /// A sample would understate what so many members have shown.
    fn join_large_mergers(&mut self, positions: Range<usize>) {
        let mut alike = std::mem::take(&mut self.alike);
        let mut large: Vec<_> = alike.iter_mut().filter(|alike| alike.merger.members.len() >= LARGE_MERGER).collect();
        let heading = |original: (CauseRef, Option<usize>)| {
            let fingerprint = &self.get(original.0).fingerprint;
            (&fingerprint.class, fingerprint.status, self.kind_of(original))
        };
        for &original in &self.originals[positions] {
            let fits = |alike: &Alike| {
                self.position_of(alike.merger.members[0])
                    .is_some_and(|first| heading(self.originals[first]) == heading(original))
                    && self.evidence.fills(&self.get(original.0).fingerprint, &alike.pattern)
            };
            if let Some(alike) = large.iter_mut().find(|alike| fits(alike)) {
                alike.merger.members.push(original.0);
            }
        }
        self.alike = alike;
    }

    fn judge(&mut self) {
        if self.originals.len() <= MOST_JUDGED_AT_ONCE {
            self.alike.clear();
            self.judged = 0;
        }
        let end = self.originals.len().min(self.judged + MOST_JUDGED_AT_ONCE);
        if end == self.judged {
            return;
        }
        self.join_large_mergers(self.judged..end);
        let start = self.judged.saturating_sub(LATEST_IN_SAMPLE);
        let members = self
            .alike
            .iter()
            .rev()
            .take(MERGERS_IN_SAMPLE)
            .flat_map(|alike| alike.merger.members.iter().take(MEMBERS_IN_SAMPLE));
        let sampled = members.filter_map(|member| self.position_of(*member)).filter(|position| *position < start);
        let (mut causes, mut candidates) = (Vec::new(), Vec::new());
        for (original, rule) in sampled
            .chain(start..end)
            .map(|position| self.originals[position])
            .filter(|(_, rule)| self.group_of(*rule).is_none())
        {
            causes.push(original);
            candidates.push((&self.get(original).fingerprint, self.kind_of((original, rule))));
        }
        let found = self.evidence.likenesses(&candidates);
        let placed: FxHashSet<_> = self.alike.iter().flat_map(|alike| &alike.merger.members).copied().collect();
        let known: FxHashMap<_, _> = self.alike.iter().map(|alike| alike.id.clone()).zip(0..).collect();
        for Likeness { id, pattern, members, varies } in found {
            let members: Vec<_> =
                members.iter().map(|member| causes[*member]).filter(|member| !placed.contains(member)).collect();
            match known.get(&id) {
                Some(&position) => self.alike[position].merger.members.extend(members),
                None if members.len() > 1 => {
                    self.alike.push(Alike { id, pattern, merger: Merger { by: MergedBy::Evidence, members, varies } })
                }
                None => {}
            }
        }
        self.judged = end;
    }

    fn merge(&mut self, id: String, fingerprint: Fingerprint, merger: Merger, regrouping: &Regrouping) {
        let Some(first) = merger.members.first().map(|first| self.get(*first).clone()) else { return };
        let members = merger.members.clone();
        let is_shown = !regrouping.split.contains(&id);
        let parts = members.iter().map(|member| (&self.get(*member).fingerprint, &self.get(*member).constants));
        let constants = Constants::shared_by(&fingerprint, parts);
        let whole =
            self.store(Cause { id: id.into(), fingerprint, constants, merger: Some(merger), ..(*first).clone() });
        for member in members.iter().filter(|_| is_shown) {
            if let Some(stored) = self.all.get_mut(member.index()) {
                stored.shown_as = whole;
            }
        }
    }
}
