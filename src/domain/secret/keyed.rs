//! The value that follows a secret key in text: `password=…`, `"token": "…"`, `<secret>…`, `API key provided: …`.

use std::ops::Range;

use super::keys::KeyKind;
use super::words::{is_among, is_in_word, looks_generated, up_to};
use crate::domain::format::json::Json;

const SEPARATORS: [&str; 7] = ["=>", "->", ":=", "=", ":", "%3D", "%3d"];
/// They may stand between a key and its value.
const FILLERS: &str = "provided supplied given used received sent is was value of by plain got";
/// After a key, these say what is wrong with the secret. Nobody's secret is one of them.
const STATUS_WORDS: &str = "null none nil undefined true false yes no not missing required expired invalid empty unknown incorrect \
    wrong must should cannot can't could does is has was the this that a an it field value input string too failed \
    error unable timeout permission access denied forbidden unauthorized connection context user password rpc \
    operation open dial redacted";
const SCHEMES: &str =
    "Bearer Basic Token Digest Negotiate NTLM ApiKey Bot OAuth SSWS Splunk SharedKey AWS4-HMAC-SHA256";

/// Whether a word could be a key here, by what follows it. Most cannot, and so need not be looked up.
pub fn may_be_key(name: &str, after: &str) -> bool {
    const ENDINGS: [&str; 15] = [
        "word",
        "wd",
        "pass",
        "phrase",
        "secret",
        "token",
        "key",
        "auth",
        "bearer",
        "basic",
        "ure",
        "ial",
        "jwt",
        "pin",
        "identified",
    ];
    let ends_with =
        |ending: &&str| name.len() >= ending.len() && name[name.len() - ending.len()..].eq_ignore_ascii_case(ending);
    after_key(after).starts_with(['=', ':', '-', '%', ',', '>']) || ENDINGS.iter().any(ends_with)
}

pub fn value_of(text: &str, key: Range<usize>, kind: KeyKind) -> Option<Range<usize>> {
    let (before, name, after) = (&text[..key.start], &text[key.clone()], &text[key.end..]);
    let value =
        match SEPARATORS.iter().find_map(|separator| Some((*separator, after_key(after).strip_prefix(separator)?))) {
            _ if let Some(content) = element_content(before, name, after) => content,
            Some((":", rest)) if rest.starts_with([':', '/']) => return None,
            Some((separator, rest)) => assigned(before, name, separator, rest.trim_start_matches([' ', '\t']), kind)?,
            None if let Some(rest) = after_key(after).strip_prefix(',')
                && before.ends_with(['"', '\'', '{', ':']) =>
            {
                quoted(rest.trim_start_matches([' ', '<'])).filter(|value| looks_generated(value, 6))?
            }
            None => mentioned(before, name, after, kind)?,
        };
    let (start, value) = (value.as_ptr().addr() - text.as_ptr().addr(), value.trim_end());
    // In a cause's pattern, a placeholder has taken the value's place already.
    let is_hidden = value.starts_with('‹') || value.chars().all(|c| matches!(c, '•' | '*'));
    (!is_hidden).then_some(start..start + value.len())
}

/// Past the quotes and brackets that close a key.
fn after_key(after: &str) -> &str {
    after.trim_start_matches("%5D").trim_start_matches(['"', '\'', '\\', '`', ']']).trim_start_matches([' ', '\t'])
}

fn element_content<'a>(before: &str, name: &str, after: &'a str) -> Option<&'a str> {
    let prefix =
        before.strip_suffix(':').map_or(before, |prefix| prefix.trim_end_matches(|c: char| c.is_ascii_alphanumeric()));
    let attributes = prefix.ends_with('<').then(|| up_to(after, |c| c == '>' || c == '<'))?;
    let content = after[attributes.len()..].strip_prefix('>').filter(|_| !attributes.ends_with('/'))?;
    let tag = format!("</{}{name}", &before[prefix.len()..]);
    Some(content.find(&tag).map_or_else(|| up_to(content, |c| c == '<' || c == '\n'), |end| &content[..end]))
}

/// The value after a separator.
fn assigned<'a>(before: &str, name: &str, separator: &str, rest: &'a str, kind: KeyKind) -> Option<&'a str> {
    if let Some(value) = quoted(rest) {
        // A parser's "unexpected token" is a piece of syntax.
        let last_word = before.trim_end().rsplit(' ').next().unwrap_or_default();
        let is_syntax = is_among("unexpected expected unrecognized illegal", last_word);
        let is_complaint = value.split(' ').count() > 2
            && value.split(' ').take(3).filter(|word| is_among(STATUS_WORDS, word)).count() > 1;
        return ((!is_syntax && !is_complaint) || looks_generated(value, 12) && !value.contains(' ')).then_some(value);
    } else if let Some(block) =
        rest.strip_prefix(['>', '|']).and_then(|rest| rest.trim_start_matches('-').strip_prefix('\n'))
    {
        return Some(up_to(block.trim_start(), |c| c == '\n'));
    } else if let rest = rest.trim_start_matches("rejected value ")
        && rest.starts_with(['{', '['])
    {
        return rest.get(..Json::from_raw(rest).tokens().next_value()?.end);
    }
    let (first, line) = (bare(rest), up_to(rest, |c| "\n\r\"'\\".contains(c)));
    let (word, has_more) = (first.trim_end_matches(['.', ':', '!']), line.trim_end().len() > first.len());
    let is_sentence =
        separator == ":" && kind == KeyKind::Token && has_more && !first.contains('=') && !looks_generated(word, 8);
    let begins_line = before.trim_end_matches(|c: char| c.is_ascii() && (is_in_word(c as u8) || " \t<>*.".contains(c)));
    let is_own_line = (begins_line.is_empty() || begins_line.ends_with('\n'))
        && !before[begins_line.len()..].trim_start_matches([' ', '\t', '-', '<', '>', '*']).contains(' ');
    if is_among(SCHEMES, first) && has_more {
        let credentials = line[first.len()..].trim_start();
        let has_parameters = bare(credentials).trim_end_matches('=').contains('=');
        Some(if has_parameters {
            up_to(rest, |c| c == '\n')
        } else {
            &line[..line.len() - credentials.len() + bare(credentials).len()]
        })
    } else if first.is_empty() || first.starts_with('<') || is_among(STATUS_WORDS, word) || is_sentence {
        None
    } else if separator == "=" && before.ends_with(';') {
        // In a connection string, a value may have spaces.
        Some(line.split_once(';').map_or(first, |(value, _)| value))
    } else if name.to_ascii_lowercase().ends_with("cookie")
        || (separator == ":" && is_own_line && kind == KeyKind::Password)
    {
        Some(line)
    } else {
        Some(first)
    }
}

/// A value that follows its key after only a space or a few words.
fn mentioned<'a>(before: &str, name: &str, after: &'a str, kind: KeyKind) -> Option<&'a str> {
    let mut rest = after.strip_prefix(' ')?.trim_start_matches(' ');
    while let filler = up_to(rest, |c| !c.is_ascii_alphabetic())
        && is_among(FILLERS, filler)
        && rest[filler.len()..].starts_with([' ', ':', '='])
    {
        rest = &rest[filler.len()..];
        if let Some(rest) = rest.strip_prefix([':', '=']) {
            return assigned(before, name, ":", rest.trim_start_matches(' '), kind);
        }
        rest = rest.trim_start_matches(' ');
    }
    let rest = rest.trim_start_matches(['(', '[']);
    let (in_quotes, is_option) = (quoted(rest), name.starts_with("--"));
    let value = in_quotes.unwrap_or_else(|| bare(rest).trim_end_matches(['.', ':']));
    // `secret "db-login" not found` names a secret, and does not tell it.
    let is_password = kind == KeyKind::Password && !name.to_ascii_lowercase().contains("secret");
    let least_length = if is_password || is_among("bearer basic", name) { 6 } else { 12 };
    let is_value = (is_option && !value.starts_with('-'))
        || (is_password && in_quotes.is_some())
        || looks_generated(value, least_length);
    (is_value && !value.is_empty() && (in_quotes.is_some() || !value.trim_end_matches('=').contains('=')))
        .then_some(value)
}

/// The inside of `"…"`, `b'…'` or `Some("…")`. In JSON that is itself in a string, the quotes have backslashes.
fn quoted(text: &str) -> Option<&str> {
    let wrapper = up_to(text, |c| !c.is_ascii_alphabetic() && c != '(');
    let text = if wrapper.len() <= 1 || wrapper.ends_with('(') { &text[wrapper.len()..] } else { text };
    let opening = ["\"", "'", "`", "\\\"", "\\'", "&quot;"].into_iter().find(|quote| text.starts_with(quote))?;
    let inside = &text[opening.len()..];
    let is_escaped = |end: usize| {
        opening.len() == 1 && inside[..end].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
    };
    Some(inside.match_indices(opening).find(|(end, _)| !is_escaped(*end)).map_or(inside, |(end, _)| &inside[..end]))
}

/// An unquoted value. Punctuation may be part of a password, so it ends the value only if no word follows, or another
/// key does.
fn bare(text: &str) -> &str {
    let run = up_to(text, |c| c.is_whitespace() || c.is_control() || "\"'`\\".contains(c));
    let is_end = |(at, mark): &(usize, &str)| {
        let rest = &run[at + mark.len()..];
        let after_word = rest.trim_start_matches(|c: char| c.is_ascii() && (is_in_word(c as u8) || ".[]".contains(c)));
        !rest.starts_with(char::is_alphanumeric)
            || after_word.starts_with(['=', ':'])
            || (*mark == ";" && after_word.is_empty())
    };
    &run[..run.match_indices(['&', ';', ',', '|', ')', '}', ']', '<']).find(is_end).map_or(run.len(), |(at, _)| at)]
}
