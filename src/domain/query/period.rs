//! The period that `since:` and `until:` select.

use std::ops::Range;

use super::filter::Moment;
use super::syntax::{Field, Query, Term};
use crate::domain::format::time::{Millis, parse_moment, parse_span};

impl Term {
    /// The moments that a `since:` or `until:` term asks for, its negation aside. `Err` says what is wrong with it.
    pub fn period(&self, Moment { now, zone }: Moment) -> Result<Range<Millis>, String> {
        let value = self.values.join(",");
        let moment = parse_span(&value).map(|span| now - span).or_else(|| parse_moment(&value, &zone));
        let moment = moment.ok_or_else(|| {
            format!("\"{value}\" is not a time. Write a span such as 1h, or a date as 2027-01-31T07:00.")
        })?;
        Ok(if self.field == Field::Since { moment..Millis::MAX } else { Millis::MIN..moment })
    }
}

impl Query {
    /// The period that all its `since:` and `until:` terms allow. An open end is `Millis::MIN` or `Millis::MAX`.
    pub fn period(&self, moment: Moment) -> Range<Millis> {
        let terms =
            self.terms.iter().filter(|term| matches!(term.field, Field::Since | Field::Until) && !term.is_negated);
        terms
            .filter_map(|term| term.period(moment).ok())
            .fold(Millis::MIN..Millis::MAX, |all, one| all.start.max(one.start)..all.end.min(one.end))
    }

    pub fn check_period(&self, moment: Moment) -> Result<(), &'static str> {
        if self.period(moment).is_empty() { Err("\"Until\" must be later than \"Since\".") } else { Ok(()) }
    }
}
