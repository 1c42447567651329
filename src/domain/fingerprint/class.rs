//! The names of error classes.

use super::text::{Words, bracketed_len, is_capitalised, last_word, leading, starts_with_any, words};

const ENDINGS: Words = Words("error exception violation timeout failure fault rejection throwable");
const ERRNOS: Words = Words(
    "econnrefused econnreset econnaborted etimedout esockettimedout enotfound eai_again epipe ehostunreach \
     enetunreach eaddrinuse eaddrnotavail enoent eacces eperm eexist eisdir enotdir emfile enospc enomem ebusy eproto",
);

/// A class that says nothing, and gives way to any other.
pub fn is_generic(class: &str) -> bool {
    matches!(class, "Error" | "Exception")
}

pub fn errno_in(pattern: &str) -> Option<&str> {
    let mut names = pattern.split(|c: char| !c.is_ascii_uppercase() && c != '_');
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
        // .NET and Node put a code between the two: `SocketException (111): refused`.
        let coded = rest.strip_prefix(' ').unwrap_or(rest);
        coded[bracketed_len(super::text::head(coded, 60))?..].starts_with(':').then_some(coded)?
    };
    (!name.is_empty() && (expected || is_class(name))).then(|| (short(name), message.trim_ascii_start()))
}

/// Splits Ruby's `closed stream (IOError)`.
pub fn split_trailing(text: &str) -> Option<(&str, &str)> {
    let (message, name) = text.strip_suffix(')')?.rsplit_once('(')?;
    (message.ends_with(' ') && qualified_name(name) == name && is_class(name))
        .then(|| (short(name), message.trim_ascii_end()))
}

fn qualified_name(text: &str) -> &str {
    leading(text, |byte| byte.is_ascii_alphanumeric() || b"_.$:\\".contains(&byte)).trim_end_matches([':', '.'])
}

fn is_class(name: &str) -> bool {
    let own = own_name(name);
    let module = &name[..name.len() - own.len()];
    is_capitalised(own)
        && own != "ERROR"
        && (ENDINGS.has(last_word(own))
            || own.ends_with("Error")
            || own.ends_with("Exception")
            || module.ends_with("::")
            || module.ends_with('\\')
            || starts_with_any(module, &["java.", "javax."])
            || words(module).any(|word| matches!(word, "errors" | "exceptions")))
}

fn own_name(name: &str) -> &str {
    name.rsplit(['.', '$', ':', '\\']).next().unwrap_or(name)
}

/// The name without its module, unless only the module tells it from others, as in `Timeout::Error`.
fn short(name: &str) -> &str {
    let own = own_name(name);
    if !is_generic(own) {
        return own;
    }
    let module = name[..name.len() - own.len()].trim_end_matches(['.', '$', ':', '\\']);
    &name[module.len() - own_name(module).len()..]
}
