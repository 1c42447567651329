//! The distinct causes among the letters.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::Constants;
use super::diagnosis::{Diagnosis, diagnose};
use super::fingerprint::{Evidence, Fingerprint, Piece};
use super::mergers::Alike;
use super::note::CauseNote;
use super::regrouping::Regrouping;
use super::rule::Rule;
use crate::domain::letter::{Category, Letter};
use crate::domain::secret::Mask;
use crate::domain::table::SlotTable;
use crate::domain::text::Text;

/// Many errors repeat word for word, and are fingerprinted once. Those with an id in them never do, hence the limit.
const MOST_REMEMBERED_ERRORS: usize = 2048;
pub(super) const UNREAD: &str = "Error not read yet";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CauseRef(pub(super) u32);

impl CauseRef {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    /// The same in every browser, so links and rules can name it.
    pub id: Text,
    pub fingerprint: Fingerprint,
    pub(super) constants: Constants,
    pub diagnosis: Diagnosis,
    pub runbook: Option<String>,
    /// Set where this stands for several causes.
    pub merger: Option<Merger>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Merger {
    pub by: MergedBy,
    pub members: Vec<CauseRef>,
    /// The words in which the members differ.
    pub varies: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergedBy {
    Rule,
    Evidence,
    Operator,
}

impl Cause {
    /// The pattern, with the values that have never varied.
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.constants.fill(&self.fingerprint)
    }

    /// The values in which an error differs from others of this cause.
    pub fn differences_in<'a>(&self, error: &'a str) -> Option<Vec<&'a str>> {
        let are_varying = self
            .fingerprint
            .pieces()
            .zip(self.pieces())
            .filter(|(piece, _)| piece.text().is_none())
            .map(|(_, shown)| shown.text().is_none());
        self.fingerprint
            .values_in(error)
            .into_iter()
            .zip(are_varying)
            .filter(|(_, varies)| *varies)
            .map(|(value, _)| value)
            .collect()
    }

    /// The cause as plain text, with its placeholders in angle brackets.
    pub fn describe(&self) -> String {
        self.write(&mut self.pieces())
    }

    /// The same with no value of any error in it.
    pub fn describe_pattern(&self) -> String {
        self.write(&mut self.fingerprint.pieces())
    }

    fn write(&self, pieces: &mut dyn Iterator<Item = Piece>) -> String {
        let mut text = self.fingerprint.class.as_ref().map(|class| format!("{class} ")).unwrap_or_default();
        for piece in pieces {
            match piece {
                Piece::Text(part) => text.push_str(part),
                Piece::Placeholder(name) => text.extend(["<", name, ">"]),
            }
        }
        if text.is_empty() { "No error text".into() } else { text.trim_end().into() }
    }
}

pub(super) struct Stored {
    cause: Arc<Cause>,
    pub own: CauseRef,
    pub shown_as: CauseRef,
}

/// Stands in for a cause that has been freed, which a row may still name until the next listing.
static FREED: LazyLock<Arc<Cause>> = LazyLock::new(|| {
    let (id, category) = (Text::default(), Category::Unknown);
    Arc::new(CauseNote { id, class: None, category, pattern: None, count: 0, code: None, merged_into: None }.cause())
});

#[derive(Default)]
pub struct Causes {
    pub(super) rules: Vec<Rule>,
    mask: Mask,
    pub(super) all: SlotTable<Stored>,
    by_id: FxHashMap<Text, CauseRef>,
    by_fingerprint: FxHashMap<Fingerprint, CauseRef>,
    by_error: FxHashMap<(Text, Option<u16>), CauseRef>,

    /// The causes of letters, as opposed to mergers, each with the position of the rule that applies to it.
    pub(super) originals: Vec<(CauseRef, Option<usize>)>,
    /// The causes of which a payload has been read. One each is enough, as they have the same words.
    witnessed: FxHashSet<CauseRef>,
    pub(super) evidence: Evidence,
    /// What `shown_as` was last decided with.
    pub(super) regrouping: Regrouping,
    pub(super) alike: Vec<Alike>,
    /// How many of `originals` evidence has looked at.
    pub(super) judged: usize,
}

impl Causes {
    pub fn new(rules: Vec<Rule>, mask: Mask) -> Self {
        Self { rules, mask, ..Self::default() }
    }

    pub fn with_same_rules(&self) -> Self {
        Self::new(self.rules.clone(), self.mask.clone())
    }

    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    pub fn get(&self, cause: CauseRef) -> &Arc<Cause> {
        self.all.get(cause.index()).map_or_else(|| &*FREED, |stored| &stored.cause)
    }

    pub fn find(&self, id: &str) -> Option<CauseRef> {
        self.by_id.get(id).copied()
    }

    pub fn shown_as(&self, cause: CauseRef) -> CauseRef {
        self.all.get(cause.index()).map_or(cause, |stored| stored.shown_as)
    }

    /// The merger that evidence or a rule has put the cause in.
    pub fn automatic_merger(&self, cause: CauseRef) -> Option<&Arc<Cause>> {
        let shown = self.get(self.shown_as(cause));
        shown.merger.as_ref().is_some_and(|merger| merger.by != MergedBy::Operator).then_some(shown)
    }

    /// Whether the cause fits a merger's pattern, even if it has not been put in that merger yet.
    pub fn fits(&self, cause: CauseRef, merger: &str) -> bool {
        self.evidence.fits(&self.get(cause).fingerprint, merger)
    }

    pub fn note_of(&self, cause: CauseRef) -> CauseNote {
        let merged_into = self.automatic_merger(cause).map(|merger| merger.id.clone());
        CauseNote { merged_into, ..CauseNote::of(self.get(cause), self.get(cause).diagnosis.category, 0) }
    }

    pub fn table_len(&self) -> usize {
        self.all.len()
    }

    /// The causes of letters that `id` names: one, or several if it is a merger's.
    pub fn members_of(&self, id: &str) -> Vec<CauseRef> {
        let id = id.to_ascii_lowercase();
        let Some(cause) = self.find(&id) else {
            // Too few members may be left to be merged again.
            let causes = self.originals.iter().map(|(cause, _)| *cause);
            return causes.filter(|cause| self.evidence.fits(&self.get(*cause).fingerprint, &id)).collect();
        };
        self.get(cause).merger.as_ref().map_or_else(|| vec![cause], |merger| merger.members.clone())
    }

    pub fn of(&mut self, letter: &Letter, payload: Option<&str>) -> CauseRef {
        let cause = self.of_error(letter);
        if let Some(payload) = payload
            && self.witnessed.insert(cause)
        {
            let witnessed = self.get(cause).clone();
            self.evidence.note_payload(&witnessed.fingerprint.pattern, payload, &self.mask);
        }
        cause
    }

    /// A cause that the audit log names. A letter that has it takes over its place.
    pub fn recall(&mut self, note: &CauseNote) -> CauseRef {
        self.find(&note.id).unwrap_or_else(|| self.store(note.cause()))
    }

    fn of_error(&mut self, letter: &Letter) -> CauseRef {
        let key = (error_of(letter), letter.code);
        if let Some(cause) = self.by_error.get(&key) {
            return *cause;
        }
        let mut fingerprint = self.evidence.read(&key.0);
        fingerprint.status = letter.code.or(fingerprint.status);
        let cause = self.by_fingerprint.get(&fingerprint).copied().unwrap_or_else(|| self.add(fingerprint, &key.0));
        if let Some(known) = self.all.get_mut(cause.index()).filter(|known| !known.cause.constants.is_empty()) {
            let Cause { constants, fingerprint, .. } = Arc::make_mut(&mut known.cause);
            self.evidence.has_news |= constants.keep_those_in(fingerprint, &key.0) && known.shown_as != cause;
        }
        if self.by_error.len() == MOST_REMEMBERED_ERRORS {
            self.by_error.clear();
        }
        self.by_error.insert(key, cause);
        cause
    }

    fn add(&mut self, fingerprint: Fingerprint, error: &str) -> CauseRef {
        let diagnosis = diagnose(&fingerprint);
        let hide = |text: &str| self.mask.text(&self.mask.derived(text, error)).into_owned();
        let shown = Fingerprint {
            class: fingerprint.class.as_deref().map(hide),
            pattern: hide(&fingerprint.pattern),
            ..fingerprint
        };
        let has_values = shown.pieces().any(|piece| piece.text().is_none());
        let constants =
            if has_values { Constants::new(&shown, error, &self.mask.text(error)) } else { Constants::default() };
        let mut cause = Cause {
            id: fingerprint.id().into(),
            fingerprint: shown,
            constants,
            diagnosis,
            runbook: None,
            merger: None,
        };
        self.evidence.note_pattern(&cause.fingerprint.pattern);
        let rule = self.rules.iter().position(|rule| rule.applies_to(&cause));
        if let Some(rule) = rule.map(|position| &self.rules[position]) {
            cause.runbook.clone_from(&rule.runbook);
            if let Some(category) = rule.category {
                let advice = if category == diagnosis.category { diagnosis.advice } else { "" };
                cause.diagnosis = Diagnosis { category, reason: "a rule in the configuration says so", advice };
            }
        }
        let added = self.store(cause);
        self.by_fingerprint.insert(fingerprint, added);
        self.originals.push((added, rule));
        added
    }

    /// A merger is stored again as its members change, and keeps its place so that its group keeps its identity.
    pub(super) fn store(&mut self, cause: Cause) -> CauseRef {
        if let Some(known) = self.find(&cause.id).and_then(|known| self.all.get_mut(known.index())) {
            known.cause = Arc::new(cause);
            return known.own;
        }
        let added = CauseRef(self.all.len() as u32);
        self.by_id.insert(cause.id.clone(), added);
        self.all.push(Stored { cause: Arc::new(cause), own: added, shown_as: added });
        added
    }

    /// Frees the causes that no letter has any more. Their references are not given out again.
    pub fn keep_only(&mut self, is_in_use: &[bool]) {
        let is_kept = |cause: &CauseRef| is_in_use[cause.index()];
        self.judged = self.originals[..self.judged].iter().filter(|(cause, _)| is_kept(cause)).count();
        self.originals.retain(|(cause, _)| is_kept(cause));
        self.alike.retain_mut(|alike| {
            alike.merger.members.retain(is_kept);
            !alike.merger.members.is_empty()
        });
        let is_needed = |cause: &Cause, own: CauseRef| {
            is_kept(&own) || cause.merger.as_ref().is_some_and(|merger| merger.members.iter().any(is_kept))
        };
        self.by_id.retain(|_, own| {
            let is_needed = self.all.get(own.index()).is_some_and(|stored| is_needed(&stored.cause, *own));
            if !is_needed {
                self.all.take(own.index());
            }
            is_needed
        });
        self.by_fingerprint.retain(|_, cause| is_kept(cause));
        self.witnessed.retain(is_kept);
        self.by_error.clear();
        let kept = self.originals.iter().filter_map(|(cause, _)| self.all.get(cause.index()));
        self.evidence.keep_patterns(kept.map(|stored| &*stored.cause.fingerprint.pattern));
    }

    /// How many have not been freed.
    pub fn count(&self) -> usize {
        self.by_id.len()
    }
}

/// The text that a letter is grouped by.
fn error_of(letter: &Letter) -> Text {
    if letter.is_error_unread {
        UNREAD.into()
    } else {
        letter.unfolded().error.clone().or_else(|| letter.reason.clone()).unwrap_or_default()
    }
}

/// The fingerprint that a letter's cause has, or would have.
pub fn fingerprint_of(letter: &Letter) -> Fingerprint {
    let fingerprint = Fingerprint::of(&error_of(letter));
    Fingerprint { status: letter.code.or(fingerprint.status), ..fingerprint }
}
