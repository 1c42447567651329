//! Free text that an error repeats from its input. It may hold any words, so only its two ends give it away.

use super::context::NAME_CUES;
use super::text::head;

const LONGEST: usize = 1000;

/// The length of the echo that follows the space at `at`, with that space.
pub fn value_len(text: &str, at: usize) -> Option<usize> {
    let (before, rest) = text.split_at(at);
    match before.as_bytes().last()? {
        b':' if before.ends_with("value too large:") || before.ends_with("value too long:") => oversized_len(rest),
        // Rust quotes the whole string that it could not slice.
        b';' if before.ends_with("not a char boundary;") => Some(rest.find('\n').unwrap_or(rest.len())),
        _ => None,
    }
}

/// `some text` in `too long: some text (max 40)`. A single word there may be the field.
fn oversized_len(rest: &str) -> Option<usize> {
    let len = head(rest, LONGEST).find(" (max")?;
    let value = rest.get(1..len)?;
    (value.contains(' ') && !value.contains('\n') && !NAME_CUES.has_any_in(value)).then_some(len)
}
