//! Cutting text into words, and telling a word of language from a generated value.

use std::ops::Range;

use crate::domain::text::{has_digit, hump_count};

/// Runs of letters, digits, `_` and `-`.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| is_in_word(*byte))?;
        end = start + bytes[start..].iter().take_while(|byte| is_in_word(**byte)).count();
        Some(start..end)
    })
}

pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Whether a space-separated list has the word, in any letter case.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// The text before the first character that `is_end`. It looks no further than the longest token, which keeps a scan
/// linear.
pub fn up_to(text: &str, is_end: impl Fn(char) -> bool) -> &str {
    const REACH: usize = 8192;
    let near = &text[..text.floor_char_boundary(REACH)];
    near.find(is_end).map_or(near, |end| &near[..end])
}

/// Letters mixed with digits, or letter case that changes more often than in `camelCase`.
pub fn looks_generated(value: &str, least_length: usize) -> bool {
    let bytes = value.as_bytes();
    let is_mixed = has_digit(value) && bytes.iter().filter(|byte| byte.is_ascii_alphabetic()).count() > 2;
    bytes.len() >= least_length && (is_mixed || hump_count(value) * 5 >= bytes.len()) && !value.contains("://")
}
