//! Which values of a JSON document are secret by their place in it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::keys::may_name_a_credential;
use super::mask::Mask;
use super::words::{is_among, looks_generated};
use crate::domain::format::json::{Json, Token};

/// In `{"name": "Authorization", "value": …}`, the member beside the value is its key.
const NAMING_KEYS: &str = r#""name" "key" "header" "field" "parameterkey" "parametername""#;
const VALUE_KEYS: &str = r#""value" "values" "parametervalue""#;

pub struct SecretValues<'a> {
    mask: &'a Mask,
    text: &'a str,
    /// Keys repeat thousands of times in a large payload.
    answers: FxHashMap<&'a str, bool>,
    /// The last three tokens, the latest first.
    recent: [(Token, &'a str); 3],
}

impl<'a> SecretValues<'a> {
    pub fn new(mask: &'a Mask, text: &'a str) -> Self {
        Self { mask, text, answers: FxHashMap::default(), recent: [(Token::Close, ""); 3] }
    }

    /// To be asked of each token in turn. Says whether it begins a secret value.
    pub fn begins_at(&mut self, token: Token, range: Range<usize>) -> bool {
        let (written, recent) = (&self.text[range.clone()], self.recent);
        self.recent = [(token, written), recent[0], recent[1]];
        match recent {
            _ if matches!(token, Token::Key | Token::Close) || written == "null" => false,
            [(Token::Key, key), ..] if self.hides(key) => true,
            [(Token::Key, key), ..]
                if key.len() > 4 && key[..key.len() - 1].ends_with(['y', 'Y']) && looks_generated(written, 18) =>
            {
                may_name_a_credential(key.trim_matches('"'))
            }
            [(Token::Key, key), (_, name), (_, naming)] if is_among(VALUE_KEYS, key) => {
                let mut next =
                    Json::from_raw(&self.text[range.end..]).tokens().map(|(_, next)| &self.text[range.end..][next]);
                let following = next.next().zip(next.next());
                [(naming, name)]
                    .into_iter()
                    .chain(following)
                    .any(|(naming, name)| is_among(NAMING_KEYS, naming) && self.hides(name))
            }
            // Headers as a list of names and values.
            [(Token::String, name), ..] => token == Token::String && looks_generated(written, 8) && self.hides(name),
            _ => false,
        }
    }

    fn hides(&mut self, written: &'a str) -> bool {
        let is_secret = || Json::from_raw(written).string().is_some_and(|key| self.mask.hides(&key));
        *self.answers.entry(written).or_insert_with(is_secret)
    }
}
