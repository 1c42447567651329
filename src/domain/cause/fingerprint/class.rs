//! The names of error classes.

use super::text::{
    bracketed_len, has_digit, head, is_capitalised, last_word, leading, starts_with_any, without_trailing, words,
};
use super::vocabulary::Words;

const ENDINGS: Words = Words::of("error exception violation timeout failure fault rejection throwable");
/// Last words of classes such as `RecordNotFound`. Those ending in "ed", as in `DeadlockDetected`, need no list.
const OUTCOMES: Words = Words::of("found exist exists invalid unavailable mismatch conflict");
const ERRNOS: Words = Words::of(
    "econnrefused econnreset econnaborted etimedout esockettimedout enotfound eai_again epipe ehostunreach \
     enetunreach eaddrinuse eaddrnotavail enoent eacces eperm eexist eisdir enotdir emfile enospc enomem ebusy eproto",
);

/// A class that says nothing, and gives way to any other.
pub fn is_generic(class: &str) -> bool {
    matches!(class, "Error" | "Exception")
}

pub fn errno_in(message: &str) -> Option<&str> {
    let mut names = memchr::memchr_iter(b'E', message.as_bytes())
        .map(|at| leading(head(&message[at..], 20), |byte| byte.is_ascii_uppercase() || byte == b'_'));
    names.find(|name| name.len() > 4 && ERRNOS.has(name))
}

/// Splits `java.io.IOException: closed` into `IOException` and `closed`. `expected` says that a class is due here,
/// as after a Python traceback, so that any name will do.
pub fn split(text: &str, expected: bool) -> Option<(&str, &str)> {
    let name = qualified_name(text);
    let rest = &text[name.len()..];
    let message = if rest.is_empty() || rest.starts_with([':', '\n']) {
        rest.strip_prefix(':').unwrap_or(rest)
    } else {
        after_brackets(rest)?
    };
    (!name.is_empty() && (expected || is_class(name))).then(|| (short(name), message.trim_ascii_start()))
}

/// The message in Python's `KeyError('zip')`, .NET's `SocketException (111): refused` and Node's
/// `TypeError [ERR_INVALID_URL]: bad`, given what follows the class.
fn after_brackets(rest: &str) -> Option<&str> {
    if starts_with_any(rest, &["('", "(\""]) {
        return rest[1..].strip_suffix(')');
    }
    let coded = rest.strip_prefix(' ').unwrap_or(rest);
    let (code, after) = coded.split_at(bracketed_len(head(coded, 60))?);
    let message = after.strip_prefix(':')?;
    Some(if code.starts_with('(') && has_digit(code) { message } else { coded })
}

/// Splits Ruby's `closed stream (IOError)`.
pub fn split_trailing(text: &str) -> Option<(&str, &str)> {
    let (message, name) = text.strip_suffix(')')?.rsplit_once('(')?;
    (message.ends_with(' ') && qualified_name(name) == name && is_class(name))
        .then(|| (short(name), message.trim_ascii_end()))
}

fn qualified_name(text: &str) -> &str {
    let name = leading(text, |byte| byte.is_ascii_alphanumeric() || byte == b'_' || is_separator(byte));
    without_trailing(name, |byte| matches!(byte, b':' | b'.'))
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b'.' | b'$' | b':' | b'\\')
}

fn is_class(name: &str) -> bool {
    let own = own_name(name);
    let module = &name[..name.len() - own.len()];
    is_capitalised(own)
        && own != "ERROR"
        && (ENDINGS.has(last_word(own))
            || (last_word(own) != own && (last_word(own).ends_with("ed") || OUTCOMES.has(last_word(own))))
            || own.ends_with("Error")
            || own.ends_with("Exception")
            || module.ends_with("::")
            || module.ends_with('\\')
            || starts_with_any(module, &["java.", "javax."])
            || words(module).any(|word| matches!(word, "errors" | "exceptions")))
}

fn own_name(name: &str) -> &str {
    &name[without_trailing(name, |byte| !is_separator(byte)).len()..]
}

/// The name without its module, unless only the module tells it from others, as in `Timeout::Error`.
fn short(name: &str) -> &str {
    let own = own_name(name);
    if !is_generic(own) {
        return own;
    }
    let module = without_trailing(&name[..name.len() - own.len()], is_separator);
    &name[module.len() - own_name(module).len()..]
}
