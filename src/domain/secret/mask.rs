//! The one rule for what is hidden.

use std::borrow::Cow;
use std::ops::Range;

use super::json::SecretValues;
use super::keys::{KeyKind, kind_of, may_name_a_credential, plain};
use super::words::{is_among, looks_generated, words};
use super::{keyed, shapes};
use crate::domain::format::json::{self, Json, Token, holds_json};

pub const HIDDEN: &str = "••••••";

/// JSON inside a string inside JSON, and so on.
const DEEPEST_EMBEDDING: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mask {
    /// From the configuration, without letter case or separators.
    keys: Vec<String>,
}

/// Each method gives borrowed text if there was nothing to hide.
impl Mask {
    pub fn new(keys: &[String]) -> Self {
        Self { keys: keys.iter().map(|key| plain(key.rsplit(['.', '/']).next().unwrap_or(key))).collect() }
    }

    pub fn hides(&self, key: &str) -> bool {
        kind_of(key, &self.keys).is_some()
    }

    /// Whether a value at `customer.ssn` is under a secret key.
    pub fn hides_path(&self, path: &str) -> bool {
        path.split('.').any(|key| self.hides(key))
    }

    /// One of a letter's own fields, which the configuration may mask by name.
    pub fn field<'a>(&self, name: &str, value: &'a str) -> Cow<'a, str> {
        if !value.is_empty() && self.hides(name) { HIDDEN.to_owned().into() } else { self.text(value) }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, self.secrets_in(text).into_iter().map(|secret| (secret, HIDDEN.into())))
    }

    /// The start of `part`, which is a slice of `text`. What stands around it may show that it holds a secret.
    pub fn excerpt(&self, text: &str, part: &str, most_bytes: usize) -> String {
        const CONTEXT: usize = 4000;
        let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr()).min(text.len());
        let end = text.floor_char_boundary(start + part.len().min(most_bytes));
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT));
        let secrets = self.secrets_in(&text[from..text.floor_char_boundary(end + CONTEXT)]);
        let clip = |at: usize| (from + at).clamp(start, end) - start;
        let inside =
            secrets.into_iter().map(|secret| clip(secret.start)..clip(secret.end)).filter(|secret| !secret.is_empty());
        replace(&text[start..end], inside.map(|secret| (secret, HIDDEN.into()))).into_owned()
    }

    /// Masks `text`, which was made from `source` and may hold pieces of its secrets without the keys that marked them.
    pub fn derived<'a>(&self, text: &'a str, source: &str) -> Cow<'a, str> {
        const SHORTEST_PIECE: usize = 3;
        const LONGEST_SOURCE: usize = 100_000;
        let source = &source[..source.floor_char_boundary(LONGEST_SOURCE)];
        let secrets = self.secrets_in(source);
        if secrets.is_empty() {
            return text.into();
        }
        let masked = self.text(source);
        let is_leak = |piece: &str| {
            piece.len() >= SHORTEST_PIECE
                && secrets.iter().any(|secret| source[secret.clone()].contains(piece))
                && !masked.contains(piece)
        };
        let leaks = words(text).filter(|word| is_leak(&text[word.clone()]) && !text[..word.start].ends_with('‹'));
        replace(text, leaks.map(|word| (word, HIDDEN.into())))
    }

    /// Masks a JSON document. It stays valid, and everything but its secrets is untouched.
    pub fn json<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.json_within(text, DEEPEST_EMBEDDING)
    }

    /// A JSON string token with the secrets inside it replaced, if it has any.
    pub fn string(&self, token: &str) -> Option<String> {
        self.string_within(token, DEEPEST_EMBEDDING)
    }

    /// The ranges of the secrets, in order and not overlapping.
    fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let (mut secrets, mut recent): (Vec<Range<usize>>, _) = (Vec::new(), [""; 3]);
        for word in words(text) {
            let name = &text[word.clone()];
            let earlier = recent;
            recent = [name, earlier[0], earlier[1]];
            let free_from = secrets.last().map_or(0, |secret| secret.end);
            if word.start < free_from {
                continue;
            }
            let keyed = || {
                let kind = keyed::may_be_key(name, &text[word.end..])
                    .then(|| self.kind_in_text(name, earlier, &text[word.end..]))??;
                keyed::value_of(text, word.clone(), kind)
            };
            let credential = || {
                let value =
                    may_name_a_credential(name).then(|| keyed::value_of(text, word.clone(), KeyKind::Token))??;
                looks_generated(&text[value.clone()], 16).then_some(value)
            };
            let unexplained = || shapes::is_unexplained(text, word.clone(), earlier[0]).then(|| word.clone());
            secrets.extend(
                shapes::secret_at(text, word.clone())
                    .or_else(keyed)
                    .or_else(credential)
                    .or_else(unexplained)
                    .filter(|secret| secret.start >= free_from && !secret.is_empty()),
            );
        }
        secrets
    }

    /// `earlier` has the words before this one, the nearest first.
    fn kind_in_text(&self, name: &str, earlier: [&str; 3], after: &str) -> Option<KeyKind> {
        let is_naming = |word| is_among("name key", word);
        match earlier {
            // `name="password" value="…"`, and the same as elements.
            [key, naming, _] | [_, key, naming]
                if name.eq_ignore_ascii_case("value") && is_naming(naming) && self.hides(key) =>
            {
                kind_of(key, &self.keys)
            }
            [first, ..] if name.eq_ignore_ascii_case("key") => {
                let is_handed_over = after.starts_with(" provided") || after.starts_with(" supplied");
                (is_handed_over || self.hides(&format!("{first}Key"))).then_some(KeyKind::Token)
            }
            _ if name.eq_ignore_ascii_case("identified") => Some(KeyKind::Password),
            _ if name == "Basic" => after.starts_with(' ').then_some(KeyKind::Token),
            _ => kind_of(name, &self.keys),
        }
    }

    fn json_within<'a>(&self, text: &'a str, depth: usize) -> Cow<'a, str> {
        let (mut replacements, mut values, mut tokens) =
            (Vec::new(), SecretValues::new(self, text), Json::from_raw(text).tokens());
        while let mut ahead = tokens.clone()
            && let Some((token, range)) = tokens.next()
        {
            if values.begins_at(token, range.clone()) {
                replacements.extend(ahead.next_value().map(|value| (value, json::quote(HIDDEN))));
                tokens = ahead;
            } else if matches!(token, Token::String | Token::Key) {
                replacements.extend(self.string_within(&text[range.clone()], depth).map(|masked| (range, masked)));
            }
        }
        replace(text, replacements.into_iter())
    }

    fn string_within(&self, token: &str, depth: usize) -> Option<String> {
        let content = Json::from_raw(token).string()?;
        let masked =
            if depth > 0 && holds_json(&content) { self.json_within(&content, depth - 1) } else { self.text(&content) };
        matches!(masked, Cow::Owned(_)).then(|| json::quote(&masked))
    }
}

fn replace(text: &str, replacements: impl Iterator<Item = (Range<usize>, String)>) -> Cow<'_, str> {
    let (mut result, mut copied_to) = (String::new(), 0);
    for (range, replacement) in replacements {
        result.extend([&text[copied_to..range.start], &replacement]);
        copied_to = range.end;
    }
    if result.is_empty() { text.into() } else { (result + &text[copied_to..]).into() }
}
