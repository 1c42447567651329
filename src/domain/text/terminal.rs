//! Text that was written for a terminal.

use std::borrow::Cow;

/// Without the escape sequences that set colours and move the cursor.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    if memchr::memchr(0x1b, text.as_bytes()).is_none() {
        return Cow::Borrowed(text);
    }
    let mut stretches = text.split("\x1b[");
    let mut plain = stretches.next().unwrap_or_default().to_owned();
    for stretch in stretches {
        let rest = stretch.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ';' | '?'));
        plain.push_str(rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest));
    }
    Cow::Owned(plain)
}
