//! The terms of a search, as they apply to the audit log.

use std::ops::Range;

use crate::domain::cause::CauseNote;
use crate::domain::format::time::{Millis, parse_day};
use crate::domain::inventory::Facet;
use crate::domain::query::{Field, Moment, Query, Term};
use crate::domain::run::RecordedRemark;
use crate::domain::run::model::RunSummary;
use crate::domain::run::page::{RunLine, RunPage, id_hash};
use crate::domain::text::Needle;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditTerm {
    term: Term,
    needles: Vec<Needle>,
    /// Set for a term about time.
    period: Option<Range<Millis>>,
}

fn unanimous(mut answers: impl Iterator<Item = bool>) -> Option<bool> {
    let first = answers.next()?;
    answers.all(|answer| answer == first).then_some(first)
}

impl AuditTerm {
    /// A date on its own means that day. `members_of` gives the causes that a merged one is made of. `Err` says why the
    /// search matches nothing.
    pub fn parse_all(
        text: &str,
        moment: Moment,
        members_of: &dyn Fn(&str) -> Vec<String>,
    ) -> Result<Vec<Self>, String> {
        let text_term = |value: &str| Term { is_negated: false, field: Field::Text, values: vec![value.into()] };
        let query = if parse_day(text, &moment.zone).is_some() {
            Query { terms: vec![text_term(text)] }
        } else {
            Query::parse(text)
        };
        query.check_period(moment)?;
        let read = |mut term: Term| {
            if term.field == Field::Cause {
                term.values.extend(term.values.clone().iter().flat_map(|cause| members_of(cause)));
            }
            let period = match &term.field {
                Field::Since | Field::Until => Some(term.period(moment)?),
                Field::Text => parse_day(&term.values[0], &moment.zone),
                Field::Id
                | Field::Cause
                | Field::Operator
                | Field::Facet(Facet::Queue | Facet::Class | Facet::Category) => None,
                field => {
                    return Err(format!(
                        "The audit log does not keep \"{}\". Use id:, queue:, cause:, class:, category:, operator:, since: or until:.",
                        field.name()
                    ));
                }
            };
            Ok(Self { needles: term.values.iter().map(|value| Needle::new(value)).collect(), term, period })
        };
        query.terms.into_iter().map(read).collect()
    }

    /// The answer for all of a page's lines, if it can be given without reading them.
    pub fn matches_page(&self, run: &RunSummary, page: &RunPage) -> Option<bool> {
        let is_found = if let Some(period) = &self.period {
            let is_outside = period.end <= run.started_at || period.start > run.active_at;
            (is_outside || (period.contains(&run.started_at) && period.contains(&run.active_at))).then_some(!is_outside)
        } else {
            let may_have_id = self.looks_at(&Field::Id)
                && self.term.values.iter().any(|value| page.id_hashes.contains(&id_hash(value)));
            let answers = [
                Some(self.is_in_run(run)),
                unanimous(page.queues.iter().map(|queue| self.is_queue(queue))),
                unanimous(page.causes.iter().map(|cause| self.is_cause(run.intent.causes.get(*cause)))),
                (!may_have_id).then_some(false),
            ];
            if answers.contains(&Some(true)) { Some(true) } else { (!answers.contains(&None)).then_some(false) }
        };
        is_found.map(|is_found| is_found != self.term.is_negated)
    }

    /// For use only where [`Self::matches_page`] has no answer, so the run's own fields are not checked again.
    pub fn matches_line(&self, run: &RunSummary, line: &RunLine) -> bool {
        let is_found = match &self.period {
            Some(period) => period.contains(&line.progress.sent_at.unwrap_or(run.started_at)),
            None => {
                (self.looks_at(&Field::Id) && line.ids().any(|id| self.equals(id)))
                    || self.is_queue(&line.target.identity.queue)
                    || self.is_cause(run.intent.causes.get(line.target.cause))
            }
        };
        is_found != self.term.is_negated
    }

    pub fn matches_remark(&self, RecordedRemark { id, at, remark, .. }: &RecordedRemark) -> bool {
        let is_found = self.period.as_ref().map_or_else(
            || {
                self.is_in_heading(id, std::iter::once(&remark.operator), [&remark.text, &remark.backend_name])
                    || (self.term.field == Field::Text && self.equals(remark.kind.label()))
                    || self.is_cause(Some(&remark.cause))
                    || (self.looks_at(&Field::Cause) && remark.members.iter().any(|member| self.equals(member)))
            },
            |period| period.contains(at),
        );
        is_found != self.term.is_negated
    }

    fn is_in_run(&self, RunSummary { id, intent, steering, .. }: &RunSummary) -> bool {
        let names = std::iter::once(&intent.operator).chain(steering.iter().map(|change| &change.by));
        self.is_in_heading(id, names, [&intent.note, &intent.backend_name])
    }

    fn is_in_heading<'a>(&self, id: &str, mut names: impl Iterator<Item = &'a String>, texts: [&'a String; 2]) -> bool {
        match self.term.field {
            Field::Operator => names.any(|name| self.equals(name) || name.split(' ').any(|part| self.equals(part))),
            Field::Text => self.equals(id) || names.chain(texts).any(|text| self.is_word_in(text)),
            _ => false,
        }
    }

    fn is_queue(&self, queue: &str) -> bool {
        self.looks_at(&Field::Facet(Facet::Queue)) && (self.equals(queue) || self.is_word_in(queue))
    }

    fn is_cause(&self, cause: Option<&CauseNote>) -> bool {
        cause.is_some_and(|cause| match self.term.field {
            Field::Cause => self.equals(&cause.id),
            Field::Facet(Facet::Class) => cause.class.as_ref().is_some_and(|class| self.equals(class)),
            Field::Facet(Facet::Category) => self.equals(cause.category.label()),
            Field::Text => {
                self.equals(&cause.id)
                    || [&cause.class, &cause.pattern].into_iter().flatten().any(|text| self.is_word_in(text))
            }
            _ => false,
        })
    }

    fn looks_at(&self, field: &Field) -> bool {
        self.term.field == *field || self.term.field == Field::Text
    }

    fn equals(&self, text: &str) -> bool {
        self.needles.iter().any(|needle| needle.equals(text))
    }

    /// A bare number is an id, and must not find the run whose note or error happens to hold those digits.
    fn is_word_in(&self, text: &str) -> bool {
        let value = &self.term.values[0];
        self.term.field == Field::Text && value.contains(char::is_alphabetic) && self.needles[0].is_in(text)
    }
}
