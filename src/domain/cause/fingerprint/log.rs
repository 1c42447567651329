//! What loggers and job runners put around an error.

use super::class;
use super::number::starts_with_status;
use super::pattern::{Piece, pieces};
use super::text::{bracketed_len, has_digit, head, leading, leading_word, split_once, starts_with_any, words};
use super::vocabulary::Words;

const LEVELS: Words = Words::of("error err warn warning fatal critical crit severe info debug fail e w f");
const CALENDAR: Words =
    Words::of("jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun utc gmt am pm");
const BOILERPLATE: Words = Words::of(
    "message msg job task record event failed failure error err after attempt attempts retries of processing process \
     to handling handle while unhandled uncaught exception in thread main fatal php panic the an a occurred giving \
     up consume consumer worker handler delivery id could not",
);

/// Drops the time, level, process and thread with which a log line starts. A line without a time or a level is left
/// alone: its first number may be a status, and its first bracket a field.
pub fn without_prefix(line: &str) -> &str {
    // Most lines begin with a word of the error's own.
    let first = leading_word(line);
    let is_word = !first.is_empty() && matches!(line.as_bytes()[first.len()..], [b' ', ..] | [b':', b' ', ..]);
    if is_word && !LEVELS.has(first) && !CALENDAR.has(first) {
        return line;
    }
    let (mut rest, mut message) = (line, line);
    let (mut has_time, mut has_level) = (false, false);
    loop {
        let bracketed = rest.starts_with('[').then(|| bracketed_len(head(rest, 120))).flatten();
        let (field, after) =
            rest.split_at(bracketed.unwrap_or_else(|| leading(rest, |byte| !byte.is_ascii_whitespace()).len()));
        let (is_time, is_level) = (is_time(field), is_level(field, has_time));
        let is_filler = match (has_level, bracketed) {
            (true, Some(_)) => is_process(field, after),
            (true, None) => matches!(field, "-" | "--" | "---" | ":" | "|") || is_logger(field, after),
            (false, Some(_)) => has_time,
            (false, None) => {
                !field.is_empty()
                    && field.is_ascii()
                    && !starts_with_status(field)
                    && words(field).all(|word| CALENDAR.has(word))
            }
        };
        if !(is_time || is_level || is_filler) {
            return message;
        }
        has_time |= is_time;
        has_level |= is_level;
        rest = after.trim_ascii_start();
        // What stands between the time and the level is a prefix only if a level does follow.
        if is_time || has_level {
            message = rest;
        }
    }
}

fn is_time(field: &str) -> bool {
    let digits = field.trim_start_matches('[');
    digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.bytes().filter(u8::is_ascii_digit).count() >= 6
        && digits.bytes().filter(|byte| b":-/".contains(byte)).count() >= 2
        && words(field)
            .all(|word| matches!(word, "T" | "Z") || CALENDAR.has(word) || LEVELS.has(word) || field.starts_with('['))
}

fn is_level(field: &str, after_time: bool) -> bool {
    // Monolog writes `production.ERROR:`.
    let level = field.trim_matches(['[', ']', ':', ',']).rsplit('.').next().unwrap_or_default();
    let is_shouted = !level.bytes().any(|byte| byte.is_ascii_lowercase());
    (is_shouted || matches!(field, "fail:" | "crit:") || (after_time && field.ends_with([']', ':'])))
        && (level.len() > 1 || field.ends_with(','))
        && LEVELS.has(level)
}

/// Whether the field is Spring's process id or a logger's name: `c.e.Listener :`, `c.e.Listener -`, `worker::consume:`,
/// `Shop.Consumer[0]`.
fn is_logger(field: &str, after: &str) -> bool {
    let after = after.trim_start_matches(' ');
    after.starts_with("--- ")
        || (field.contains('.')
            && (starts_with_any(after, &[": ", "- "]) || (field.ends_with(']') && after.is_empty())))
        || (field.contains("::") && field.ends_with(':') && !field.contains(|c: char| c.is_ascii_uppercase()))
}

/// After the level, a bracket may already be the message: `[Errno 111]`, `[email] is required`.
fn is_process(field: &str, after: &str) -> bool {
    !starts_with_any(field, &["[Errno", "[{", "[\""])
        && !after.is_empty()
        && (field.contains('/')
            || (field.contains('-') && has_digit(field))
            || field == "[main]"
            || class::split(after.trim_ascii_start(), false).is_some())
        || (has_digit(field) && field.len() > 12 && !field.contains(['{', ' ']))
}

/// Drops an opening like `message ‹id› failed after ‹n› attempts:`, which every cause shares.
pub fn without_boilerplate(pattern: &str, is_innermost: bool) -> &str {
    let is_boilerplate = |part: &str| {
        pieces(part).filter_map(Piece::text).all(|text| {
            text.is_ascii()
                && !has_digit(text)
                && !text.contains(['\'', '"'])
                && words(text).all(|word| BOILERPLATE.has(word))
        })
    };
    match split_once(pattern, ": ") {
        Some((opening, rest)) if opening.contains(' ') && is_boilerplate(opening) => rest,
        _ if !is_innermost && is_boilerplate(pattern) => "",
        _ => pattern,
    }
}
