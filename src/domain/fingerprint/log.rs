//! What loggers and job runners put around an error.

use std::borrow::Cow;

use super::pattern::pieces;
use super::text::{Words, bracketed_len, has_digit, head, leading, starts_with_any, words};

const LEVELS: Words = Words("error err warn warning fatal critical crit severe info debug fail e w f");
const CALENDAR: Words =
    Words("jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun utc gmt am pm");
const BOILERPLATE: Words = Words(
    "message msg job task record event failed failure error err after attempt attempts retries of processing process \
     to handling handle while unhandled uncaught exception in thread main fatal php panic the an a occurred giving \
     up consume consumer worker handler delivery",
);

pub fn without_colours(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return Cow::Borrowed(text);
    }
    let mut stretches = text.split("\x1b[");
    let mut plain = stretches.next().unwrap_or_default().to_owned();
    for stretch in stretches {
        let rest = stretch.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        plain.push_str(rest.strip_prefix('m').unwrap_or(rest));
    }
    Cow::Owned(plain)
}

/// Drops the time, level, process and thread with which a log line starts. A line without a time or a level is left
/// alone: its first number may be a status, and its first bracket a field.
pub fn without_prefix(line: &str) -> &str {
    let (mut rest, mut is_log_line) = (line, false);
    let mut after_level = None;
    loop {
        let bracketed = rest.starts_with('[').then(|| bracketed_len(head(rest, 120))).flatten();
        let field = bracketed.map_or_else(|| leading(rest, |byte| !byte.is_ascii_whitespace()), |len| &rest[..len]);
        let is_time = field.bytes().filter(u8::is_ascii_digit).count() >= 6 && looks_like_time(field);
        let is_level = is_level(field, is_log_line);
        let is_filler = match after_level {
            Some(_) if bracketed.is_some() => is_process(field, &rest[field.len()..]),
            Some(_) => matches!(field, "-" | "--" | "---" | ":" | "|") || rest[field.len()..].starts_with(" --- "),
            None if bracketed.is_some() => is_log_line,
            None => !field.is_empty() && words(field).all(|word| CALENDAR.has(word)),
        };
        if !(is_time || is_level || is_filler) {
            return if is_log_line { after_level.unwrap_or(rest) } else { line };
        }
        is_log_line |= is_time || is_level;
        rest = rest[field.len()..].trim_ascii_start();
        if is_level || after_level.is_some() {
            after_level = Some(rest);
        }
    }
}

fn looks_like_time(field: &str) -> bool {
    let digits = field.trim_start_matches('[');
    digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.bytes().filter(|byte| b":-/".contains(byte)).count() >= 2
        && words(field)
            .all(|word| matches!(word, "T" | "Z") || CALENDAR.has(word) || LEVELS.has(word) || field.starts_with('['))
}

fn is_level(field: &str, after_time: bool) -> bool {
    // Monolog writes `production.ERROR:`.
    let level = field.trim_matches(['[', ']', ':', ',']).rsplit('.').next().unwrap_or_default();
    let is_shouted = !level.bytes().any(|byte| byte.is_ascii_lowercase());
    (is_shouted || (after_time && field.ends_with([']', ':'])))
        && (level.len() > 1 || field.ends_with(','))
        && LEVELS.has(level)
}

/// After the level, a bracket may already be the message: `[Errno 111]`, `[email] is required`.
fn is_process(field: &str, after: &str) -> bool {
    !starts_with_any(field, &["[Errno", "[{", "[\""])
        && !after.is_empty()
        && (field.contains(['-', '/']) || field == "[main]")
        || (has_digit(field) && field.len() > 12 && !field.contains(['{', ' ']))
}

/// Drops from a masked message an opening like `message ‹id› failed after ‹n› attempts:`, which every cause shares.
pub fn without_boilerplate(pattern: &str, is_whole_error: bool) -> &str {
    let is_boilerplate = |part: &str| {
        pieces(part).filter_map(super::Piece::text).all(|text| {
            text.is_ascii()
                && !has_digit(text)
                && !text.contains(['\'', '"'])
                && words(text).all(|word| BOILERPLATE.has(word))
        })
    };
    match pattern.split_once(": ") {
        Some((opening, rest)) if opening.contains(' ') && is_boilerplate(opening) => rest,
        _ if !is_whole_error && is_boilerplate(pattern) => "",
        _ => pattern,
    }
}
