//! Completions for the word being typed.

use super::syntax::{Field, Query, Term};
use crate::domain::inventory::Facet;
use crate::domain::text::{Needle, Text};

const MOST_SUGGESTIONS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub label: String,
    /// The whole text of the search box once the suggestion is taken.
    pub text: String,
    /// A field's name still needs its value.
    pub is_complete: bool,
    pub count: Option<usize>,
}

/// A field's name and colon at the end is a term that is still being typed, not text to search for.
pub fn without_unfinished_term(typed: &str) -> &str {
    let word = typed.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_unfinished = Field::left_empty_in(word.trim_start_matches('-')).is_some();
    if is_unfinished { &typed[..typed.len() - word.len()] } else { typed }
}

/// `values_of` gives a facet's values with their counts, most useful first.
pub fn suggest(typed: &str, values_of: &mut dyn FnMut(Facet) -> Vec<(Text, usize)>) -> Vec<Suggestion> {
    let word = typed.rsplit(char::is_whitespace).next().unwrap_or_default().trim_start_matches('-');
    let before = &typed[..typed.len() - word.len()];
    if word.is_empty() || before.matches('"').count() % 2 == 1 {
        return Vec::new();
    }
    let offer =
        |label: String, is_complete, count| Suggestion { text: format!("{before}{label}"), label, is_complete, count };
    let Some((name, _)) = word.split_once(':') else {
        let names = Field::named()
            .filter(|field| *field != Field::Operator)
            .map(|field| format!("{}:", field.name()))
            .chain(["payload.".into()]);
        let start = word.to_ascii_lowercase();
        return names.filter(|name| name.starts_with(&start)).map(|name| offer(name, false, None)).collect();
    };
    let Some(field) = Field::named().find(|field| field.name().eq_ignore_ascii_case(name)) else { return Vec::new() };
    let mut chosen: Vec<String> = Query::parse(word).wanted(&field).into_iter().map(String::from).collect();
    let partial = if word.ends_with([':', ',']) { None } else { chosen.pop() };
    let partial = Needle::new(&partial.unwrap_or_default());
    let examples = |values: &[&str]| values.iter().map(|value| (Text::from(*value), None)).collect();
    let values: Vec<_> = match field {
        Field::Facet(facet) => values_of(facet).into_iter().map(|(value, count)| (value, Some(count))).collect(),
        Field::Since | Field::Until => examples(&["15m", "1h", "6h", "24h", "7d"]),
        Field::Retries => examples(&[">=3", ">=5", "0"]),
        _ => Vec::new(),
    };
    let fitting =
        values.into_iter().filter(|(value, _)| partial.is_in(value) && !chosen.iter().any(|c| **c == **value));
    fitting
        .take(MOST_SUGGESTIONS)
        .map(|(value, count)| {
            let values = chosen.iter().cloned().chain([value.to_string()]).collect();
            offer(Term { is_negated: false, field: field.clone(), values }.to_string(), true, count)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(typed: &str) -> Vec<String> {
        let mut queues = |_| vec![("orders".into(), 3), ("big orders".into(), 2), ("billing".into(), 1)];
        suggest(typed, &mut queues).into_iter().map(|suggestion| suggestion.text).collect()
    }

    #[test]
    fn completes_a_field_and_then_its_values() {
        assert_eq!(texts("late -QU"), ["late -queue:"]);
        assert_eq!(texts("queue:ord"), ["queue:orders", r#"queue:"big orders""#]);
        assert_eq!(texts("queue:orders,bil"), ["queue:orders,billing"]);
        assert!(texts(r#""in the qu"#).is_empty());
    }
}
