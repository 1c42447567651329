//! Stack frames, in every runtime.

use super::text::{is_digits, leading, starts_with_any};
use super::vocabulary::Words;

const SOURCE_EXTENSIONS: Words = Words::of("rb go rs js mjs cjs ts php py java kt scala cs ex exs erl rake s c");

/// Whether a line is a stack frame, or a note that stands among frames. The source line that Python prints under a
/// frame could be anything, so it is not one.
pub fn is_frame(line: &str) -> bool {
    let text = line.trim_ascii();
    let is_indented = line.starts_with([' ', '\t']);
    // Jackson's `at [Source: …] (through reference chain: …)` names the field.
    if let Some(place) = text.strip_prefix("at ").filter(|place| !place.starts_with('[')) {
        let name = leading(place, |byte| !matches!(byte, b' ' | b'('));
        return names_source_line(place)
            || place[name.len()..].starts_with('(')
            || (is_indented && (place.ends_with([')', '{']) || (name == place && name.contains(['/', ':', '<']))));
    }
    if let Some((number, call)) = text.strip_prefix('#').and_then(|rest| rest.split_once(' ')) {
        return is_digits(number) && (call.contains('(') || call == "{main}");
    }
    is_python_frame(text)
        || (text.starts_with("... ") && text.contains(|c: char| c.is_ascii_digit()))
        || starts_with_any(text, &["--- End of ", "[Previous line repeated", "created by "])
        || is_underline(text)
        || is_ruby_frame(text)
        || is_go_frame(text)
        || (is_indented && is_rust_frame(text))
}

/// The marks under a line of quoted source.
pub(super) fn is_underline(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'^' | b'~'))
}

pub(super) fn is_python_frame(text: &str) -> bool {
    text.starts_with("File \"") && text.contains("\", line ")
}

/// Ruby prints the message on the line of the first frame, which is therefore not just a frame.
fn is_ruby_frame(text: &str) -> bool {
    text.ends_with('\'') && after_ruby_location(text.strip_prefix("from ").unwrap_or(text)) == Some("")
}

/// What follows `app.rb:12:in 'charge'`.
pub(super) fn after_ruby_location(text: &str) -> Option<&str> {
    let first = leading(text, |byte| byte != b' ');
    let method = text[first.len()..].get(2..).filter(|_| first.ends_with(":in"))?;
    method.split_once('\'').map(|(_, after)| after)
}

fn is_go_frame(text: &str) -> bool {
    let first = leading(text, |byte| byte != b' ');
    let is_location = names_source_line(first) && (first == text || text[first.len()..].starts_with(" +0x"));
    let is_call = text.ends_with(')')
        && text.rsplit_once('(').is_some_and(|(function, arguments)| {
            (function.contains('.') || function == "panic")
                && !function.contains([' ', ':'])
                && (matches!(arguments, ")" | "...)") || arguments.trim_start_matches('{').starts_with("0x"))
        });
    is_location || is_call
}

fn is_rust_frame(text: &str) -> bool {
    text.split_once(": ").is_some_and(|(number, symbol)| {
        let symbol = symbol.trim_ascii_start();
        is_digits(number)
            && (starts_with_any(symbol, &["0x", "<", "_"]) || (!symbol.contains(' ') && symbol.contains([':', '_'])))
    })
}

/// Whether the text ends like `worker.js:12:5`.
pub(super) fn names_source_line(text: &str) -> bool {
    let place = text.trim_end_matches([')', ' ', '{']);
    let file = place.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    place[file.len()..].starts_with(':')
        && !place.ends_with(':')
        && file.rsplit_once('.').is_some_and(|(_, extension)| SOURCE_EXTENSIONS.has(extension))
}

/// The function that a frame names, unless it belongs to the runtime.
pub(super) fn application_function(frame: &str) -> Option<&str> {
    let text = frame.trim_ascii();
    let (call, _) = text.strip_prefix("at ").unwrap_or(text).rsplit_once('(')?;
    let function = call.trim_ascii_end().rsplit('/').next()?;
    let is_runtime = starts_with_any(function, &["java.", "jdk.", "sun.", "System.", "runtime", "panic", "debug."]);
    (!is_runtime && !function.contains(' ')).then_some(function)
}
