//! Stack frames, in every runtime.

use super::text::{head, is_digits, leading, split_once, starts_with_any, strip_prefix};
use super::vocabulary::Words;

const SOURCE_EXTENSIONS: Words = Words::of(
    "rb go rs js mjs cjs jsx ts tsx php py java kt scala groovy clj cs fs vb ex exs erl rake s c cc cpp swift dart lua hs",
);
/// .NET translates the `at` of its frames.
const TRANSLATED_AT: &[&str] = &[
    "bei ", "en ", "à ", "em ", "in ", "bij ", "vid ", "ved ", "w ", "v ", "в ", "konum: ", "場所 ", "在 ", "於 ",
    "위치: ",
];
/// What runtimes print above, between and below their frames.
const NOTES: &[&str] = &[
    "--- End of ",
    "[Previous line repeated",
    "created by ",
    "<asynchronous suspension>",
    "CallStack (from ",
    "BEGIN failed--",
    "Compilation failed in require",
];

/// Whether a line is a stack frame, or a note that stands among frames. The source line that Python prints under a
/// frame could be anything, so it is not one.
pub fn is_frame(line: &str) -> bool {
    let text = line.trim_ascii();
    let is_indented = line.starts_with([' ', '\t']);
    // Jackson's `at [Source: …] (through reference chain: …)` names the field.
    if let Some(place) = text.strip_prefix("at ").filter(|place| !place.starts_with('[')) {
        let name = leading(place, |byte| !matches!(byte, b' ' | b'('));
        return names_source_line(place)
            || place[name.len()..].strip_prefix(" line ").is_some_and(|line| is_digits(line.trim_end_matches('.')))
            || place[name.len()..].starts_with('(')
            || (is_indented && (place.ends_with([')', '{']) || (name == place && name.contains(['/', ':', '<']))));
    }
    if let Some((number, call)) = text.strip_prefix('#').and_then(|rest| rest.split_once(' ')) {
        return is_digits(number) && (call.contains('(') || call == "{main}");
    }
    is_python_frame(text)
        || (text.starts_with("... ") && text.contains(|c: char| c.is_ascii_digit()))
        || starts_with_any(text, NOTES)
        || text == "Execution halted"
        || is_native_frame(text)
        || is_underline(text)
        || is_ruby_frame(text)
        || is_go_frame(text)
        || is_call_site(text)
        || located_function(text).is_some()
        || (is_indented && (is_rust_frame(text) || is_builtin_call(text) || translated_call(text).is_some()))
}

/// `Shop.Cart.Add(Item item)` after a translated `at`.
fn translated_call(text: &str) -> Option<&str> {
    let call = TRANSLATED_AT.iter().find_map(|at| strip_prefix(text, at))?;
    let (function, rest) = call.split_once('(')?;
    let is_whole = rest.ends_with(')') || rest.trim_end_matches('.').ends_with(|c: char| c.is_ascii_digit());
    (is_whole && function.contains('.') && !function.contains(' ')).then_some(call)
}

/// The function on a line that holds only it and its place, in either order.
fn located_function(text: &str) -> Option<&str> {
    let (first, rest) = split_once(without_package(text), " ").unwrap_or((text, ""));
    // Firefox and Safari: `add@cart.js:7:2`.
    if rest.is_empty() {
        return split_once(first, "@").filter(|(_, place)| names_source_line(place)).map(|(function, _)| function);
    }
    let first = first.strip_suffix(':')?;
    // Elixir: `lib/cart.ex:7: Cart.add/2`.
    if names_source_line(first) {
        let function = if rest.starts_with("anonymous fn") { rest.split_once(" in ")?.1 } else { rest };
        let (name, arity) = function.rsplit_once('/')?;
        return (is_digits(arity) && name.contains('.') && !name.contains(' ')).then_some(function);
    }
    // Apex: `Class.Cart.add: line 7, column 1`.
    let (line, column) = rest.strip_prefix("line ")?.split_once(", column ")?;
    (starts_with_any(first, &["Class.", "Trigger."]) && is_digits(line) && is_digits(column)).then_some(first)
}

/// Elixir prints a built-in function with its arguments, and no place.
fn is_builtin_call(text: &str) -> bool {
    without_package(text).starts_with(":erlang.") && text.ends_with(')')
}

/// `3  libshop.so  0x00007f3a add + 52`, as Swift and C print it.
fn is_native_frame(text: &str) -> bool {
    let mut fields = text.split_ascii_whitespace();
    fields.next().is_some_and(is_digits)
        && fields.nth(1).is_some_and(|address| address.len() >= 10 && address.starts_with("0x"))
        && text.rsplit_once(" + ").is_some_and(|(_, offset)| is_digits(offset))
}

/// Whether a line is the function of a Go frame that has no arguments, which only the place under it gives away.
pub(super) fn is_bare_function(line: &str, next: &str) -> bool {
    next.starts_with('\t')
        && line.contains('.')
        && !line.contains([' ', ':'])
        && !line.ends_with(')')
        && next.contains(".go:")
        && is_go_frame(next.trim_ascii())
}

/// Drops the package and version before a frame: `(shop 1.2.0)`, `shop (1.2.0)`.
fn without_package(text: &str) -> &str {
    let Some((package, _)) = split_once(head(text, 80), ") ") else { return text };
    let is_package = package.split_once(' ').is_some_and(|(name, version)| {
        name.starts_with('(') != version.starts_with('(')
            && version.trim_start_matches('(').starts_with(|c: char| c.is_ascii_digit())
            && !version.contains(' ')
    });
    if is_package { &text[package.len() + 2..] } else { text }
}

/// Frames that say in words who called: those of Haskell, Perl, OCaml, Erlang and R.
fn is_call_site(text: &str) -> bool {
    let is_called_at = split_once(text, " called at ").is_some_and(|(call, place)| {
        let (file, after) = place.split_once(' ').unwrap_or((place, ""));
        let is_call = !leading(call, |byte| byte != b'(').contains(' ') || call == "eval {...}";
        is_call
            && (after.starts_with("line ")
                || (names_source_line(file) && (after.is_empty() || after.starts_with("in "))))
    });
    is_called_at
        || (starts_with_any(text, &["Raised at ", "Re-raised at ", "Called from "]) && text.contains("\", line"))
        || (starts_with_any(text, &["in function ", "in call from "]) && text.contains(".erl"))
        || (strip_prefix(text, "Calls: ").is_some() && text.contains(" -> "))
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
    text.ends_with('\'') && after_ruby_location(without_package(text.strip_prefix("from ").unwrap_or(text))) == Some("")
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
    if let Some(function) = located_function(text) {
        return Some(function).filter(|_| !starts_with_any(text, &["(elixir ", "(stdlib ", "(erts "]));
    }
    if is_ruby_frame(text) {
        return text.strip_suffix('\'')?.rsplit(['`', '\'', ' ']).next();
    }
    let (call, _) = text.strip_prefix("at ").or_else(|| translated_call(text)).unwrap_or(text).rsplit_once('(')?;
    let function = call.trim_ascii_end().rsplit('/').next()?;
    let is_runtime = starts_with_any(function, &["java.", "jdk.", "sun.", "System.", "runtime", "panic", "debug."]);
    (!is_runtime && !function.contains(' ')).then_some(function)
}
