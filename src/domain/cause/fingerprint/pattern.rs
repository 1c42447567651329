//! How a pattern is written down: its placeholders, the joints of a chain, its length and its digest.

use super::text::{has_byte, head, split_once, strip_prefix};

/// These enclose the name of a placeholder. Where an error holds one itself, it is written as `<` or `>`.
pub const OPEN: char = '‹';
pub const CLOSE: char = '›';
/// Marks a slot in which the members of a merger differ. It is safe, since no pattern holds a control character.
pub const WIDENED: char = '\0';

/// Stands between an exception and the one that wraps it.
const JOINT: &str = " ← ";
const MAX_BYTES: usize = 600;

/// A stretch of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// The error's own words.
    Text(&'a str),
    /// A part that varies, by its short name: `n`, `id`, `time`, `value`…
    Placeholder(&'a str),
}

impl<'a> Piece<'a> {
    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Placeholder(_) => None,
        }
    }
}

pub fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if let Some((name, after)) = strip_prefix(rest, "‹").and_then(|inner| split_once(inner, "›")) {
            rest = after;
            return Some(Piece::Placeholder(name));
        }
        let first = rest.chars().next()?.len_utf8();
        let len = split_once(&rest[first..], "‹").map_or(rest.len(), |(text, _)| first + text.len());
        let (text, after) = rest.split_at(len);
        rest = after;
        Some(Piece::Text(text))
    })
}

/// Neighbouring placeholders become one, so that neither a value's format nor a list's length splits a cause.
pub fn push_placeholder(pattern: &mut String, name: &str) {
    let gap = pattern
        .bytes()
        .rev()
        .take(3)
        .take_while(|byte| matches!(byte, b' ' | b'+'..=b'/' | b'_' | b':' | b'@'))
        .count();
    let joined = pattern.len() - gap;
    if pattern[..joined].ends_with(CLOSE) && &pattern[joined..] != ": " {
        pattern.truncate(joined);
    } else {
        pattern.push(OPEN);
        pattern.push_str(name);
        pattern.push(CLOSE);
    }
}

/// Appends the next outer exception, leaving out whatever the pattern already says.
pub fn append_link(pattern: &mut String, class: Option<&str>, message: &str) {
    // A wrapper often ends by repeating its cause.
    let innermost =
        Some(split_once(pattern, JOINT).map_or(&**pattern, |(first, _)| first)).filter(|first| has_byte(first, b' '));
    let lead = innermost.and_then(|innermost| message.strip_suffix(innermost)).filter(|lead| lead.ends_with(' '));
    let message = lead.map_or(message, |lead| lead.trim_end_matches([' ', ':']));
    let is_new = |text: &&str| !text.is_empty() && (pattern.is_empty() || !has_phrase(pattern, text));
    let (class, message) = (class.filter(is_new), Some(message).filter(is_new));
    let mut separator = if pattern.is_empty() { "" } else { JOINT };
    for part in [class, message].into_iter().flatten() {
        pattern.push_str(separator);
        pattern.push_str(part);
        separator = ": ";
    }
}

fn has_phrase(pattern: &str, phrase: &str) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
    pattern
        .match_indices(phrase)
        .any(|(at, _)| !pattern[..at].ends_with(in_word) && !pattern[at + phrase.len()..].starts_with(in_word))
}

/// Cuts a long pattern, leaving a digest of the rest: errors that differ only there must still stay apart.
pub fn bounded(mut pattern: String) -> String {
    if pattern.len() > MAX_BYTES {
        let kept = head(&pattern, MAX_BYTES - 16);
        let cut = kept.rfind([' ', OPEN]).unwrap_or(kept.len());
        let mut digest = Digest::new();
        digest.add_pattern(&pattern[cut..]);
        pattern.truncate(cut);
        pattern.push_str(" … #");
        pattern.push_str(&digest.hex(8));
    }
    pattern
}

/// FNV-1a, 64 bits.
#[derive(Clone, Copy)]
pub struct Digest(u64);

impl Digest {
    pub fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    pub fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }

    /// Every placeholder counts as the same byte, one that no text contains.
    pub fn add_pattern(&mut self, pattern: &str) {
        for piece in pieces(pattern) {
            self.add(piece.text().map_or(&[0xfe], str::as_bytes));
        }
    }

    pub fn with(mut self, number: u64) -> Self {
        self.add(&number.to_be_bytes());
        self
    }

    pub fn value(self) -> u64 {
        self.0
    }

    pub fn hex(self, digits: u32) -> String {
        let folded = self.0 ^ (self.0 >> (4 * digits));
        (0..digits).rev().filter_map(|place| char::from_digit((folded >> (4 * place)) as u32 & 0xf, 16)).collect()
    }
}
