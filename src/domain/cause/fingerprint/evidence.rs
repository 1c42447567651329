//! Remembers which texts the errors and payloads of a queue have used as values, and which as names.

use rustc_hash::FxHashMap;

use super::pattern::Digest;
use super::slot::{QUOTES, word_len};
use super::text::{is_capitalised, last_word, leading_word};
use super::variants::is_name;
use super::vocabulary::Words;
use super::{Fingerprint, hint};
use crate::domain::format::json::{Json, Token};
use crate::domain::secret::{Mask, SecretValues};

const MOST_VALUES: usize = 200_000;
const MOST_PAYLOAD_TOKENS: usize = 2000;
/// The values under these keys name a kind of message or an outcome, so they count as names.
const KIND_KEYS: Words =
    Words::of("type kind status state reason error message event action operation op method field service step");

// What is known of a text, as bits.
pub const VALUE: u8 = 1;
pub const NAME: u8 = 2;
pub const SECRET: u8 = 4;
const IN_PATTERN: u8 = 8;

/// What is known of each text. It keeps digests, so that it holds on to no error or payload.
#[derive(Default)]
pub struct Evidence {
    known: FxHashMap<u64, u8>,
    /// Whether something has been learnt that could change the mergers.
    pub has_news: bool,
}

impl Evidence {
    /// Fingerprints an error, and remembers the values that its wording identified.
    pub fn read(&mut self, error: &str) -> Fingerprint {
        // The fingerprint drops envelopes, URL queries and log prefixes, which are where tenants are often named.
        if let Some(tenant) = hint::labelled_tenant(error) {
            self.learn(tenant, VALUE);
        }
        Fingerprint::noting_values(error, &mut |value| {
            self.learn(value, VALUE);
            if is_person(value) {
                value.split(' ').filter(|part| part.len() > 3).for_each(|part| self.learn(part, VALUE));
            }
        })
    }

    pub fn note_pattern(&mut self, pattern: &str) {
        for word in pattern.split(|c: char| !c.is_alphanumeric()) {
            *self.known.entry(digest(word)).or_default() |= IN_PATTERN;
            if let Some(word) = respelled(word) {
                *self.known.entry(digest(&word)).or_default() |= IN_PATTERN;
            }
        }
        self.has_news = true;
    }

    /// Forgets the words of every pattern but these.
    pub fn keep_patterns<'a>(&mut self, patterns: impl Iterator<Item = &'a str>) {
        self.known.retain(|_, facts| {
            *facts &= !IN_PATTERN;
            *facts != 0
        });
        patterns.for_each(|pattern| self.note_pattern(pattern));
    }

    /// Learns which words of a pattern are the keys of a letter's payload, and which its values.
    pub fn note_payload(&mut self, pattern: &str, payload: &str, mask: &Mask) {
        let Ok(json) = Json::parse(payload) else { return };
        let (mut key, mut hidden_until) = (String::new(), 0);
        let mut secrets = SecretValues::new(mask, json.raw());
        for (token, range) in json.tokens().take(MOST_PAYLOAD_TOKENS) {
            if secrets.begins_at(token, range.clone()) && range.start >= hidden_until {
                let value = Json::from_raw(&json.raw()[range.start..]).tokens().next_value();
                hidden_until = range.start + value.map_or(0, |value| value.end);
            }
            let Some(text) = Json::from_raw(&json.raw()[range.clone()]).string() else { continue };
            if token == Token::Key {
                key = text.to_string();
            }
            if pattern.contains(&*text) {
                let is_name = token == Token::Key || KIND_KEYS.has(last_word(&key));
                let secrecy = if range.start < hidden_until { SECRET } else { 0 };
                self.learn(&text, secrecy | if is_name { NAME } else { VALUE });
            }
        }
    }

    fn learn(&mut self, text: &str, facts: u8) {
        let text = text.trim_matches(QUOTES);
        let is_awaited = self.facts(&text[..word_len(text)]) & IN_PATTERN != 0;
        if is_awaited || self.known.len() < MOST_VALUES {
            let known = self.known.entry(digest(text)).or_default();
            self.has_news |= is_awaited && *known & facts != facts;
            *known |= facts;
        }
    }

    pub(super) fn facts(&self, text: &str) -> u8 {
        self.known.get(&digest(text)).copied().unwrap_or_default()
    }

    /// Whether a text is known as a value, a name or both. Systems respell a tenant: `acme`, `Acme`, `ACME`.
    pub(super) fn roles(&self, text: &str) -> u8 {
        match self.facts(text) & (VALUE | NAME) {
            0 => respelled(text)
                .filter(|word| self.facts(word) & (VALUE | NAME) == VALUE && !is_name(word))
                .map_or(0, |_| VALUE),
            roles => roles,
        }
    }
}

/// The lower-case form of a capitalised word, unless it is so short that it may be a code.
fn respelled(word: &str) -> Option<String> {
    (word.len() > 3 && is_capitalised(word) && leading_word(word) == word).then(|| word.to_ascii_lowercase())
}

pub fn is_person(slot: &str) -> bool {
    hint::is_full_name(slot.trim_matches(QUOTES))
}

pub fn digest(text: &str) -> u64 {
    let mut digest = Digest::new();
    digest.add_pattern(text);
    digest.value()
}
