//! The places in a pattern where a value might stand, though the text alone could not tell.

use std::ops::Range;

use super::context::{is_shouted, is_vocabulary};
use super::hint::{self, Leaning};
use super::pattern::{CLOSE, OPEN};
use super::text::{Around, leading, leading_word, quotation};
use super::variants::is_name;

/// A value of more words is likelier to be a sentence.
const MOST_WORDS: usize = 3;

pub struct PatternSlot {
    pub range: Range<usize>,
    pub leaning: Leaning,
}

/// The slots in order. `is_known` says whether a text has been seen as a value.
pub fn slots(pattern: &str, is_known: &dyn Fn(&str) -> bool) -> Vec<PatternSlot> {
    let mut slots = Vec::<PatternSlot>::new();
    let mut at = 0;
    while let Some(c) = pattern[at..].chars().next() {
        let len = if c == ' ' { 0 } else { slot_len(pattern, at, is_known) };
        if len == 0 {
            at += word_len(&pattern[at..]).max(c.len_utf8());
            continue;
        }
        match slots.last_mut() {
            Some(last) if hint::joins_name(&pattern[last.range.end..at]) && !pattern[at..].starts_with(QUOTES) => {
                last.range.end = at + len;
            }
            _ => slots.push(PatternSlot { range: at..at + len, leaning: Leaning::Neither }),
        }
        at += len;
    }
    for slot in &mut slots {
        let around = Around::new(pattern, slot.range.start, slot.range.end);
        slot.leaning = match hint::leaning(around) {
            Leaning::Neither if hint::is_statement(&pattern[slot.range.clone()], around) => Leaning::Name,
            leaning => leaning,
        };
    }
    slots
}

pub const QUOTES: [char; 5] = ['"', '\'', '`', '“', '”'];

/// The length of the slot that starts at `at`, or 0.
fn slot_len(pattern: &str, at: usize, is_known: &dyn Fn(&str) -> bool) -> usize {
    let (before, rest) = pattern.split_at(at);
    if rest.starts_with(OPEN) {
        return rest.find(CLOSE).map_or(0, |end| end + CLOSE.len_utf8());
    }
    if !before.ends_with(char::is_alphanumeric)
        && let Some((content, len)) = quotation(rest)
        && content.split(' ').nth(MOST_WORDS + 1).is_none()
        && !content.starts_with(['/', '\''])
        && !content.contains('"')
    {
        // In `acme.orders`, only the owner is a slot: the rest of the name must still match.
        return if owner_len(content, is_known).is_some() { 0 } else { len };
    }
    if before.ends_with(QUOTES)
        && let Some(len) = owner_len(leading(rest, |byte| !b"\"'`".contains(&byte)), is_known)
    {
        return len;
    }
    let word = word_len(rest);
    let phrase = phrase_len(rest);
    if (before.is_empty() || before.ends_with([' ', '(', '[', '=']))
        && phrase > 0
        && !(phrase > word && rest[word..].starts_with(' ') && is_known(&rest[..word]) && phrase < rest.len())
        && (!rest[..phrase].contains(' ') || !rest[..phrase].split(' ').any(is_vocabulary) || is_known(&rest[..phrase]))
        && hint::may_hold_bare_value(Around::new(pattern, at, at + phrase))
    {
        return phrase;
    }
    if word == 0 {
        return 0;
    }
    let is_proper =
        rest.starts_with(|c: char| c.is_alphabetic() && !c.is_ascii_lowercase()) && !is_vocabulary(&rest[..word]);
    if is_proper || hint::is_unpronounceable(&rest[..word]) || before.ends_with(['[', '(', '=', ':', '/']) {
        return leading(rest, |byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)).len().max(word);
    }
    let (mut end, mut known) = (word, 0);
    for _ in 0..MOST_WORDS {
        if is_known(&rest[..end]) && !is_vocabulary(&rest[..end]) {
            known = end;
        }
        match rest.get(end + 1..).map(word_len) {
            None | Some(0) => break,
            Some(next) => end += 1 + next,
        }
    }
    known
}

/// The length of the known value that qualifies a resource's name: `ACME_REPORTS`, `acme.orders`.
fn owner_len(name: &str, is_known: &dyn Fn(&str) -> bool) -> Option<usize> {
    let (owner, rest) = name.split_at(word_len(name));
    let is_qualified = match rest.as_bytes() {
        [b'_', ..] => is_shouted(name),
        [b'.', ..] => leading_word(&rest[1..]).ends_with('s'),
        _ => false,
    };
    (is_qualified && is_known(owner) && !is_known(name) && !is_name(owner)).then_some(owner.len())
}

pub fn word_len(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len())
}

/// How far an unquoted value could reach: to the end of its clause, or to a word like `for`. 0 if that is too far.
fn phrase_len(text: &str) -> usize {
    let mut len = 0;
    for (count, word) in text.split(' ').enumerate() {
        let bare = word.trim_end_matches([',', ';', ':', '.', ')', ']']);
        if hint::is_grammar(word) || word.starts_with(['(', '←']) || bare.is_empty() {
            break;
        }
        if count == MOST_WORDS || word.contains(['=', '[', '"', '`']) || word.starts_with('\'') {
            return 0;
        }
        len += usize::from(count > 0) + bare.len();
        if bare.len() < word.len() {
            break;
        }
    }
    len
}
