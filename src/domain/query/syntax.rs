//! A search as text and as terms. Chips, the search box and the URL all hold the same text.

use std::fmt::{self, Write};

use crate::domain::inventory::Facet;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub is_negated: bool,
    pub field: Field,
    /// Any one of them matches. Free text has exactly one.
    pub values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Text,
    Facet(Facet),
    Cause,
    Id,
    Retries,
    Since,
    Until,
    /// Only in the audit log.
    Operator,
    /// Keys joined by dots.
    Payload(String),
}

impl Field {
    /// Every field that is written as a plain name.
    pub fn named() -> impl Iterator<Item = Self> {
        Facet::ALL.into_iter().map(Self::Facet).chain([
            Self::Cause,
            Self::Id,
            Self::Retries,
            Self::Since,
            Self::Until,
            Self::Operator,
        ])
    }

    /// The field that `word` names, if it stops at the colon.
    pub fn left_empty_in(word: &str) -> Option<Self> {
        read_field(word).filter(|(_, rest)| rest.is_empty()).map(|(field, _)| field)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Text => "",
            Self::Facet(facet) => facet.name(),
            Self::Cause => "cause",
            Self::Id => "id",
            Self::Retries => "retries",
            Self::Since => "since",
            Self::Until => "until",
            Self::Operator => "operator",
            Self::Payload(_) => "payload",
        }
    }
}

impl Query {
    /// Never fails: whatever is not a term is text.
    pub fn parse(text: &str) -> Self {
        let mut terms = Vec::new();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let (term, after) = read_term(rest);
            if !term.values.iter().all(String::is_empty) {
                terms.push(term);
            }
            rest = after.trim_start();
        }
        Self { terms }
    }

    /// The values that the query asks for in `field`, leaving negations aside.
    pub fn wanted(&self, field: &Field) -> Vec<&str> {
        let terms = self.terms.iter().filter(|term| term.field == *field && !term.is_negated);
        terms.flat_map(|term| &term.values).map(String::as_str).collect()
    }

    /// Adds `value` to the field's any-of term, or takes it out.
    pub fn toggle(&mut self, field: &Field, value: &str) {
        let mut values: Vec<String> = self.wanted(field).into_iter().map(String::from).collect();
        match values.iter().position(|wanted| wanted == value) {
            Some(position) => drop(values.remove(position)),
            None => values.push(value.into()),
        }
        self.set(field, values);
    }

    /// Replaces what the query asks for in `field`, where that stood. No values removes the term.
    pub fn set(&mut self, field: &Field, values: Vec<String>) {
        let is_replaced = |term: &Term| term.field == *field && !term.is_negated;
        let position = self.terms.iter().position(is_replaced).unwrap_or(self.terms.len());
        self.terms.retain(|term| !is_replaced(term));
        if !values.is_empty() {
            self.terms.insert(position, Term { is_negated: false, field: field.clone(), values });
        }
    }

    /// The query for the audit log, without what may be payload or error text.
    pub fn redacted(&self) -> String {
        let describe = |term: &Term| match &term.field {
            Field::Text => if term.is_negated { "without some text" } else { "with some text" }.into(),
            Field::Id | Field::Payload(_) => Term { values: vec!["…".into()], ..term.clone() }.to_string(),
            _ => term.label(),
        };
        self.terms.iter().map(describe).collect::<Vec<_>>().join(" · ")
    }
}

impl Term {
    /// As a chip shows it.
    pub fn label(&self) -> String {
        const MOST_VALUES_SHOWN: usize = 3;
        let sign = if self.is_negated { "-" } else { "" };
        let mut values = self.values[..self.values.len().min(MOST_VALUES_SHOWN)].join(", ");
        if self.values.len() > MOST_VALUES_SHOWN {
            _ = write!(values, " and {} more", self.values.len() - MOST_VALUES_SHOWN);
        }
        match &self.field {
            Field::Text => format!("{sign}{values}"),
            Field::Payload(path) => format!("{sign}payload.{path}: {values}"),
            field => format!("{sign}{}: {values}", field.name()),
        }
    }
}

fn read_term(text: &str) -> (Term, &str) {
    // A lone dash and a negative number are common in pasted errors, and are text.
    let negated = text.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| c == '"' || c.is_alphabetic()));
    let (is_negated, text) = (negated.is_some(), negated.unwrap_or(text));
    if let Some((field, rest)) = read_field(text) {
        let (values, rest) = read_values(rest);
        if !values.is_empty() {
            return (Term { is_negated, field, values }, rest);
        }
    }
    let phrase = read_quoted(text).filter(|(_, rest)| rest.is_empty() || rest.starts_with(char::is_whitespace));
    let (value, rest) = phrase.unwrap_or_else(|| read_until(text, char::is_whitespace));
    (Term { is_negated, field: Field::Text, values: vec![value] }, rest)
}

fn read_field(text: &str) -> Option<(Field, &str)> {
    const PAYLOAD: &str = "payload.";
    let ends_name = |c: char| c == ':' || c.is_whitespace();
    if text.get(..PAYLOAD.len()).is_some_and(|start| start.eq_ignore_ascii_case(PAYLOAD)) {
        let text = &text[PAYLOAD.len()..];
        let (path, rest) = read_quoted(text).unwrap_or_else(|| read_until(text, ends_name));
        return Some((Field::Payload(path), rest.strip_prefix(':')?));
    }
    let (name, rest) = read_until(text, ends_name);
    Some((Field::named().find(|field| field.name().eq_ignore_ascii_case(&name))?, rest.strip_prefix(':')?))
}

fn read_values(mut text: &str) -> (Vec<String>, &str) {
    let mut values = Vec::new();
    loop {
        let (value, rest) = read_quoted(text).unwrap_or_else(|| read_until(text, |c| c == ',' || c.is_whitespace()));
        if !value.is_empty() {
            values.push(value);
        }
        let Some(after_comma) = rest.strip_prefix(',') else { return (values, rest) };
        // Chips show a space after each comma, and people type one. What follows may also be the next term.
        text = after_comma.trim_start();
        if text.len() < after_comma.len() && (text.starts_with('-') || read_field(text).is_some()) {
            return (values, after_comma);
        }
    }
}

fn read_until(text: &str, is_end: fn(char) -> bool) -> (String, &str) {
    let (word, rest) = text.split_at(text.find(is_end).unwrap_or(text.len()));
    (word.into(), rest)
}

/// A quotation that has not been closed yet runs to the end, so that results follow while it is typed.
fn read_quoted(text: &str) -> Option<(String, &str)> {
    let mut rest = text.strip_prefix('"')?.chars();
    let mut content = String::new();
    while let Some(c) = rest.next() {
        match c {
            '"' => break,
            '\\' if rest.as_str().starts_with(['"', '\\']) => content.extend(rest.next()),
            _ => content.push(c),
        }
    }
    Some((content, rest.as_str()))
}

fn write_word(out: &mut fmt::Formatter, word: &str, special: &[char]) -> fmt::Result {
    if word.starts_with(['"', '-']) || word.contains(|c: char| c.is_whitespace() || special.contains(&c)) {
        write!(out, "\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
    } else {
        out.write_str(word)
    }
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_negated {
            out.write_char('-')?;
        }
        out.write_str(self.field.name())?;
        if let Field::Payload(path) = &self.field {
            out.write_char('.')?;
            write_word(out, path, &[':'])?;
        }
        for (position, value) in self.values.iter().enumerate() {
            if self.field != Field::Text {
                out.write_char(if position == 0 { ':' } else { ',' })?;
                write_word(out, value, &[','])?;
            } else if self.is_negated && !value.starts_with(char::is_alphabetic) {
                // Unquoted, the dash would become part of the text.
                write_word(out, value, &value.chars().take(1).collect::<Vec<_>>())?;
            } else {
                write_word(out, value, &[':'])?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Query {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.terms.iter().map(Term::to_string).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn labels(text: &str) -> Vec<String> {
        Query::parse(text).terms.iter().map(Term::label).collect()
    }

    #[test]
    fn reads_fields_lists_phrases_and_negations() {
        assert_eq!(
            labels(r#"Queue:orders,"big orders" -payload.customer.tier:pro retries:>=3 "timed out" -smtp"#),
            ["queue: orders, big orders", "-payload.customer.tier: pro", "retries: >=3", "timed out", "-smtp"]
        );
    }

    #[test]
    fn a_list_goes_on_after_a_comma_and_a_space() {
        assert_eq!(labels("-queue:a, b, since:1h, -late"), ["-queue: a, b", "since: 1h", "-late"]);
    }

    #[test]
    fn a_pasted_error_is_only_text() {
        let query = Query::parse(r#"Error: connect 10.0.0.1:5432 - status: 503, exit -1 {"code":"x"} "a":1"#);
        assert!(query.terms.iter().all(|term| term.field == Field::Text && !term.is_negated), "{query:?}");
        assert_eq!(query.terms.last().unwrap().values, [r#""a":1"#]);
    }

    #[test]
    fn toggling_edits_the_term_where_it_stands() {
        let mut query = Query::parse("queue:a late");
        let queue = Field::Facet(Facet::Queue);
        query.toggle(&queue, "b c");
        assert_eq!(query.to_string(), r#"queue:a,"b c" late"#);
        query.toggle(&queue, "a");
        query.toggle(&queue, "b c");
        assert_eq!(query.to_string(), "late");
    }

    #[test]
    fn the_audit_log_gets_no_searched_values() {
        assert_eq!(
            Query::parse("queue:a payload.ssn:123 id:456 secret").redacted(),
            "queue: a · payload.ssn:… · id:… · with some text"
        );
    }

    proptest! {
        #[test]
        fn printing_and_parsing_lose_nothing(text in r#"(queue:|id:|payload\.|[-", :\\.aé1]){0,24}"#) {
            let query = Query::parse(&text);
            prop_assert_eq!(Query::parse(&query.to_string()), query);
        }

        #[test]
        fn any_value_from_a_menu_stays_one_value(value in ".+") {
            let mut query = Query::default();
            query.toggle(&Field::Facet(Facet::Queue), &value);
            prop_assert_eq!(Query::parse(&query.to_string()), query);
        }
    }
}
