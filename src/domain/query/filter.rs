//! A query applied to the inventory.
//!
//! A test has three answers. `None` means that the value has not been read or is not known, and it satisfies neither
//! a term nor its negation: "discard all filtered" must never reach a letter that nobody has looked at.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashSet;

use super::ids::{IdReport, IdSearch};
use super::sharing::finds_only_secrets;
use super::syntax::{Field, Query, Term};
use super::typos;
use crate::domain::format::json::Json;
use crate::domain::format::time::Millis;
use crate::domain::inventory::{Entry, Facet, Inventory, Slot, Symbol};
use crate::domain::letter::Status;
use crate::domain::payload::{any_at, text_at};
use crate::domain::secret::HIDDEN;
use crate::domain::text::{Needle, Text, spelling};

/// When and where a query is read: `since:1h` needs the time, and `since:2027-01-02T07:00` the operator's zone.
#[derive(Clone, Copy)]
pub struct Moment {
    pub now: Millis,
    pub zone: fn(Millis) -> Millis,
}

/// What the operator should know about a query besides its matches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// Why a term matches nothing.
    pub problems: Vec<String>,
    pub ids: IdReport,
    /// The terms that find only hidden values, and so are secrets themselves.
    pub secrets: Vec<Term>,
}

/// Each letter's answer to the terms that read payloads. It is kept between refreshes, so that only new letters are
/// searched, and so that an answer outlives a payload that did not fit the memory budget.
#[derive(Default)]
pub struct Verdicts {
    content: Vec<(Term, Vec<Option<bool>>)>,
    ids: Vec<(Term, IdSearch)>,
}

#[derive(Default)]
pub struct Filter {
    /// The quick ones first.
    tests: Vec<Test>,
    pub findings: Findings,
}

struct Test {
    field: Field,
    is_negated: bool,
    /// The term is negated and mistyped. It matches nothing, or it would let through the letters that it was meant to
    /// exclude.
    is_void: bool,
    condition: Condition,
}

enum Condition {
    /// A term that cannot be read, or is not for letters.
    Nothing,
    /// By symbol.
    Facet(Facet, Vec<bool>),
    /// By cause.
    Cause(Vec<bool>),
    Id {
        term: Term,
        search: IdSearch,
        slots: Vec<bool>,
    },
    Retries(Vec<RangeInclusive<i64>>),
    Time(Range<Millis>),
    Content {
        term: Term,
        needles: Vec<Needle>,
        verdicts: Vec<Option<bool>>,
    },
}

impl Filter {
    pub fn new(query: &Query, inventory: &Inventory, moment: Moment, mut verdicts: Verdicts) -> Self {
        let mut builder = Builder { inventory, moment, findings: Findings::default() };
        let status = Field::Facet(Facet::Status);
        let pending = Term { is_negated: false, field: status.clone(), values: vec![Status::Pending.label().into()] };
        let default_status = (!query.terms.iter().any(|term| term.field == status)).then_some(&pending);
        let (mut tests, mut slow_tests) = (Vec::new(), Vec::new());
        for term in default_status.into_iter().chain(&query.terms) {
            let problems_before = builder.findings.problems.len();
            let condition = builder.condition(term, &mut verdicts);
            let is_void = term.is_negated && builder.findings.problems.len() > problems_before;
            let tests = if matches!(condition, Condition::Content { .. }) { &mut slow_tests } else { &mut tests };
            tests.push(Test { field: term.field.clone(), is_negated: term.is_negated, is_void, condition });
        }
        tests.append(&mut slow_tests);
        builder.findings.problems.extend(query.check_period(moment).err().map(String::from));
        Self { tests, findings: builder.findings }
    }

    pub fn into_verdicts(self) -> Verdicts {
        let mut kept = Verdicts::default();
        for test in self.tests {
            match test.condition {
                Condition::Content { term, verdicts, .. } => kept.content.push((term, verdicts)),
                Condition::Id { term, search, .. } => kept.ids.push((term, search)),
                _ => {}
            }
        }
        kept
    }

    /// Completes the findings, once every letter has been tried.
    pub fn account_for(&mut self, matches: &[Slot], inventory: &Inventory) {
        for test in &self.tests {
            match &test.condition {
                Condition::Id { search, .. } if !test.is_negated => {
                    let listed: FxHashSet<_> = matches.iter().collect();
                    let is_pending = |slot| inventory.get(slot).is_some_and(|entry| entry.status == Status::Pending);
                    self.findings.ids = search.report(&|slot| listed.contains(&slot), &is_pending);
                }
                Condition::Content { term, needles, verdicts } if verdicts.contains(&Some(true)) => {
                    let found = inventory.entries().filter(|(slot, _)| verdicts.get(slot.index()) == Some(&Some(true)));
                    if finds_only_secrets(needles, found.map(|(_, entry)| entry), inventory.causes().mask()) {
                        self.findings.secrets.push(term.clone());
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether the letter matches, leaving aside the terms on `ignored`. `None` if that depends on something unread.
    pub fn matches(&mut self, slot: Slot, entry: &Entry, ignored: Option<&Field>) -> Option<bool> {
        let mut outcome = Some(true);
        for test in self.tests.iter_mut().filter(|test| Some(&test.field) != ignored) {
            match test.answer(slot, entry, entry.payload.as_ref()) {
                Some(false) => return Some(false),
                Some(true) => {}
                None => outcome = None,
            }
        }
        outcome
    }

    pub fn has_term_on(&self, field: &Field) -> bool {
        self.tests.iter().any(|test| test.field == *field)
    }

    /// Whether the letter has a status that the query covers, whatever its other terms.
    pub fn covers(&mut self, slot: Slot, entry: &Entry) -> bool {
        let mut tests =
            self.tests.iter_mut().filter(|test| matches!(test.condition, Condition::Facet(Facet::Status, _)));
        tests.all(|test| test.answer(slot, entry, None) == Some(true))
    }

    /// Takes the answers from a payload that has just been read, whether or not the inventory can keep it.
    pub fn learn(&mut self, slot: Slot, entry: &Entry, payload: &Text) {
        for test in &mut self.tests {
            match &mut test.condition {
                Condition::Id { search, .. } => search.scan(slot, payload),
                _ => drop(test.answer(slot, entry, Some(payload))),
            }
        }
    }
}

impl Test {
    fn answer(&mut self, slot: Slot, entry: &Entry, payload: Option<&Text>) -> Option<bool> {
        let listed = |table: &[bool], index: usize| table.get(index) == Some(&true);
        let is_found = match &mut self.condition {
            Condition::Nothing => return Some(false),
            Condition::Facet(facet, _)
                if entry.is_error_unread && (facet.comes_from_error() || entry.symbol(*facet) == Symbol::ABSENT) =>
            {
                return None;
            }
            Condition::Cause(_) if entry.is_error_unread => return None,
            Condition::Id { search, slots, .. }
                if (entry.is_error_unread || payload.is_none())
                    && !listed(slots, slot.index())
                    && search.may_mean_unread(slot, entry.is_error_unread, payload.is_some()) =>
            {
                return None;
            }
            Condition::Facet(facet, symbols) => listed(symbols, entry.symbol(*facet).index()),
            Condition::Cause(causes) => listed(causes, entry.cause.index()),
            Condition::Id { slots, .. } => listed(slots, slot.index()),
            Condition::Retries(ranges) => {
                let Some(retries) = entry.letter.retries else { return Some(false) };
                ranges.iter().any(|range| range.contains(&retries.into()))
            }
            Condition::Time(range) => {
                let Some(failed_at) = entry.failed_at else { return Some(false) };
                range.contains(&failed_at)
            }
            Condition::Content { term, needles, verdicts } => {
                if verdicts.len() <= slot.index() {
                    verdicts.resize(slot.index() + 1, None);
                }
                let verdict = &mut verdicts[slot.index()];
                *verdict = verdict.or_else(|| search(term, needles, entry, payload));
                (*verdict)?
            }
        };
        Some(is_found != self.is_negated && !self.is_void)
    }
}

fn search(
    Term { field, values, .. }: &Term,
    needles: &[Needle],
    entry: &Entry,
    payload: Option<&Text>,
) -> Option<bool> {
    if let Field::Payload(path) = field {
        let is_wanted = |value: Json| needles.iter().any(|needle| needle.equals(&value.text()));
        let payload = payload?;
        // A column shows a list's values as one.
        let is_whole_list =
            || text_at(payload, path).is_some_and(|text| needles.iter().any(|needle| needle.equals(&text)));
        let names_a_list = values.iter().any(|value| value.contains(", "));
        return Some(any_at(Json::from_raw(payload), path, &is_wanted) || (names_a_list && is_whole_list()));
    }
    let letter = &entry.letter;
    let is_found = letter.searched_texts(payload).any(|text| needles.iter().any(|needle| needle.is_in(text)));
    (is_found || (payload.is_some() && !letter.is_error_unread)).then_some(is_found)
}

struct Builder<'a> {
    inventory: &'a Inventory,
    moment: Moment,
    findings: Findings,
}

impl Builder<'_> {
    fn condition(&mut self, term: &Term, verdicts: &mut Verdicts) -> Condition {
        match &term.field {
            Field::Facet(facet) => Condition::Facet(*facet, self.symbols(*facet, &term.values)),
            Field::Cause => Condition::Cause(self.causes(&term.values)),
            Field::Id => {
                let known = verdicts.ids.extract_if(.., |(known, _)| known == term).next();
                self.ids(term, known.map_or_else(|| IdSearch::new(&term.values), |(_, search)| search))
            }
            Field::Operator => self.refuse("\"operator:\" works only in the audit log.".into()),
            Field::Retries => Condition::Retries(term.values.iter().filter_map(|value| self.retries(value)).collect()),
            Field::Since | Field::Until => {
                term.period(self.moment).map_or_else(|problem| self.refuse(problem), Condition::Time)
            }
            Field::Text | Field::Payload(_) if term.values.iter().any(|value| value == HIDDEN) => {
                self.refuse("A secret was left out of this link. Remove its chip, and type it again.".into())
            }
            Field::Text | Field::Payload(_) => {
                let known = verdicts.content.iter_mut().find(|(known, _)| known == term);
                self.content(term, known.map(|(_, verdicts)| std::mem::take(verdicts)).unwrap_or_default())
            }
        }
    }

    fn content(&mut self, term: &Term, mut verdicts: Vec<Option<bool>>) -> Condition {
        self.findings.problems.extend(match &term.field {
            Field::Payload(path) => typos::in_payloads(term, path, self.inventory, &verdicts),
            _ => typos::in_text(term, self.inventory),
        });
        let needles: Vec<_> = term.values.iter().map(|value| Needle::new(value)).collect();
        if let (Field::Text, [needle]) = (&term.field, needles.as_slice()) {
            let (wanted, new_letters) = (needle.trigrams(), verdicts.len()..self.inventory.table_len());
            verdicts.extend(new_letters.map(|index| (!self.inventory.may_hold(index, &wanted)).then_some(false)));
        }
        Condition::Content { term: term.clone(), needles, verdicts }
    }

    fn symbols(&mut self, facet: Facet, values: &[String]) -> Vec<bool> {
        let dictionary = self.inventory.dictionary(facet);
        let mut table = vec![false; dictionary.table_len()];
        for value in values {
            // Letter case is forgiven, unless it tells two values apart.
            let needle = Needle::new(value);
            let has_exact = dictionary.iter().any(|(_, text)| **text == **value);
            let is_meant = |text: &str| if has_exact { text == value } else { needle.equals(text) };
            let meant: Vec<Symbol> = dictionary.iter().filter(|(_, text)| is_meant(text)).map(|(s, _)| s).collect();
            if meant.is_empty() {
                let hint = spelling::suggestion(value, &mut dictionary.iter().map(|(_, text)| &**text));
                self.findings.problems.push(format!("No letter has the {} \"{value}\".{hint}", facet.name()));
            }
            for symbol in meant {
                table[symbol.index()] = true;
            }
        }
        table
    }

    fn causes(&mut self, ids: &[String]) -> Vec<bool> {
        let causes = self.inventory.causes();
        let mut table = vec![false; causes.table_len()];
        for id in ids {
            let members = causes.members_of(id);
            if members.is_empty() {
                self.findings.problems.push(format!("No letter has the cause \"{id}\"."));
            }
            for member in members {
                table[member.index()] = true;
            }
        }
        table
    }

    fn ids(&mut self, term: &Term, mut search: IdSearch) -> Condition {
        let slots = search.resolve(self.inventory, !term.is_negated);
        let unknown = search.absent().filter(|_| term.is_negated);
        self.findings
            .problems
            .extend(unknown.map(|value| format!("No letter has the id \"{value}\", so it cannot be left out.")));
        Condition::Id { term: term.clone(), search, slots }
    }

    fn retries(&mut self, value: &str) -> Option<RangeInclusive<i64>> {
        let digits = value.trim_start_matches(['<', '>', '=']);
        let range =
            digits.parse::<u32>().ok().map(i64::from).and_then(|n| match &value[..value.len() - digits.len()] {
                "" | "=" => Some(n..=n),
                ">" => Some(n + 1..=i64::MAX),
                ">=" => Some(n..=i64::MAX),
                "<" => Some(0..=n - 1),
                "<=" => Some(0..=n),
                _ => None,
            });
        if range.is_none() {
            self.findings.problems.push(format!("\"{value}\" is not a number of retries. Write 3, >=3 or <3."));
        }
        range
    }

    fn refuse(&mut self, problem: String) -> Condition {
        self.findings.problems.push(problem);
        Condition::Nothing
    }
}
