//! Hiding the values under secret-looking keys.

use std::borrow::Cow;
use std::ops::Range;

use crate::domain::format::json::{self, Json, Token, holds_json};

pub const HIDDEN: &str = "••••••";

/// A key that has one of these anywhere, once letter case and separators are dropped.
const SECRET_PARTS: &str = "password passwd passphrase secret apikey accesskey privatekey signingkey authorization \
                            cookie credential cardnumber creditcard connectionstring sessionid";
/// A key that ends in one of these words: `apiToken`, but not `tokenCount` or `shipping`.
const SECRET_ENDINGS: &str = "token tokens pwd pass pin cvv cvc otp jwt auth bearer signature";
const SCHEMES: [&str; 2] = ["Bearer ", "Basic "];
/// After "Bearer", more than this without a space is a token, under any key or none.
const LONGEST_WORD: usize = 15;
/// JSON inside a string inside JSON, and so on.
const DEEPEST_EMBEDDING: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mask {
    /// From the configuration, without letter case or separators.
    keys: Vec<String>,
}

impl Mask {
    pub fn new(keys: &[String]) -> Self {
        Self { keys: keys.iter().map(|key| plain(key.rsplit(['.', '/']).next().unwrap_or(key))).collect() }
    }

    pub fn hides(&self, key: &str) -> bool {
        const LONGEST_KEY: usize = 100;
        if key.is_empty() || key.len() > LONGEST_KEY {
            return false;
        }
        let (whole, ending) = (plain(key), plain(last_word(key)));
        self.keys.iter().any(|configured| *configured == whole || *configured == ending)
            || whole.ends_with("token")
            || SECRET_ENDINGS.split(' ').any(|word| word == ending)
            || SECRET_PARTS.split(' ').any(|part| whole.contains(part))
    }

    /// One of a letter's own fields, which the configuration may mask by name.
    pub fn field<'a>(&self, name: &str, value: &'a str) -> &'a str {
        if !value.is_empty() && self.hides(name) { HIDDEN } else { value }
    }

    /// The JSON with its secrets replaced and all else untouched. It is borrowed if there were none.
    pub fn json<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.json_within(text, DEEPEST_EMBEDDING)
    }

    /// The same for any other text: `password=…`, `Authorization: …`, `"token": "…"` and `<secret>…<`.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.text_where(text, &|_, _| true)
    }

    /// The same for an error, which may echo a payload but is mostly prose: `InvalidToken: it expired` stays whole.
    pub fn error<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.text_where(text, &|key, separator| {
            let value = text[separator + 1..].trim_start_matches([' ', '"', '\'']);
            let is_bare = |word: &str| {
                !word.starts_with(['"', '\'', '{', '[']) && !SCHEMES.iter().any(|scheme| word.starts_with(scheme))
            };
            let is_prose =
                text[separator..].strip_prefix(": ").is_some_and(is_bare) && text[..separator].ends_with(key);
            // In a cause's pattern, a placeholder has already taken the value's place.
            (!is_prose || self.keys.contains(&plain(key))) && !value.starts_with('‹')
        })
    }

    /// `is_data` gets a secret-looking key, and the position of the separator after it.
    fn text_where<'a>(&self, text: &'a str, is_data: &dyn Fn(&str, usize) -> bool) -> Cow<'a, str> {
        let mut replacements = Vec::new();
        let mut resume_at = 0;
        for separator in memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
            if separator >= resume_at
                && let key = key_before(text, separator)
                && self.hides(key)
                && is_data(key, separator)
                && let Some(value) = value_after(text, key, separator)
            {
                resume_at = value.end;
                replacements.push((value, HIDDEN.into()));
            }
        }
        replace(text, replacements)
    }

    /// A JSON string token with the secrets inside it replaced, if it has any.
    pub fn string(&self, token: &str) -> Option<String> {
        self.string_within(token, DEEPEST_EMBEDDING)
    }

    fn json_within<'a>(&self, text: &'a str, depth: usize) -> Cow<'a, str> {
        let mut replacements = Vec::new();
        let mut keys = KeyMemo::new(self, text);
        let mut tokens = Json::from_raw(text).tokens();
        while let Some((token, range)) = tokens.next() {
            if token == Token::Key && keys.hides(range.clone()) {
                let value = tokens.next_value().filter(|value| &text[value.clone()] != "null");
                replacements.extend(value.map(|value| (value, json::quote(HIDDEN))));
            } else if token == Token::String {
                replacements.extend(self.string_within(&text[range.clone()], depth).map(|masked| (range, masked)));
            }
        }
        replace(text, replacements)
    }

    fn string_within(&self, token: &str, depth: usize) -> Option<String> {
        if token.strip_prefix("\"Bearer ").is_some_and(|rest| rest.len() > LONGEST_WORD && !rest.contains(' ')) {
            return Some(json::quote(&format!("Bearer {HIDDEN}")));
        }
        memchr::memchr3(b'=', b':', b'>', token.as_bytes())?;
        let content = Json::from_raw(token).string()?;
        let masked =
            if depth > 0 && holds_json(&content) { self.json_within(&content, depth - 1) } else { self.text(&content) };
        matches!(masked, Cow::Owned(_)).then(|| json::quote(&masked))
    }
}

/// Answers for the keys of one payload, which repeat thousands of times in a large one.
pub struct KeyMemo<'a> {
    mask: &'a Mask,
    text: &'a str,
    answers: rustc_hash::FxHashMap<&'a str, bool>,
    previous: Range<usize>,
}

impl<'a> KeyMemo<'a> {
    pub fn new(mask: &'a Mask, text: &'a str) -> Self {
        Self { mask, text, answers: rustc_hash::FxHashMap::default(), previous: 0..0 }
    }

    /// To be asked of each key in turn: in `{"key": "Authorization", "value": …}`, the one before decides.
    pub fn hides(&mut self, key: Range<usize>) -> bool {
        let (text, previous) = (self.text, std::mem::replace(&mut self.previous, key.clone()));
        let is = |key: &Range<usize>, name: &str| text[key.clone()].eq_ignore_ascii_case(name);
        let is_pair = is(&key, "\"value\"") && (is(&previous, "\"key\"") || is(&previous, "\"name\""));
        let name = is_pair.then(|| text[previous.end..key.start].trim_matches([' ', '\t', '\r', '\n', ':', ',']));
        name.is_some_and(|name| self.hides_token(name)) || self.hides_token(&text[key])
    }

    fn hides_token(&mut self, token: &'a str) -> bool {
        let is_secret = || Json::from_raw(token).string().is_some_and(|key| self.mask.hides(&key));
        *self.answers.entry(token).or_insert_with(is_secret)
    }
}

fn plain(key: &str) -> String {
    key.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

fn last_word(key: &str) -> &str {
    let word = key.rsplit(['_', '-', '.', ' ', ':']).find(|word| !word.is_empty()).unwrap_or_default();
    let hump =
        word.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    &word[hump.map_or(0, |at| at + 1)..]
}

fn key_before(text: &str, separator: usize) -> &str {
    /// Looking back no further keeps the search linear.
    const REACH: usize = 200;
    let before = &text[text.ceil_char_boundary(separator.saturating_sub(REACH))..separator];
    if text[separator..].starts_with('>') {
        let tag = before.rsplit_once('<').map_or("", |(_, tag)| tag);
        let is_opening = !tag.starts_with('/') && !tag.ends_with('/') && !tag.contains('>');
        return tag.split(char::is_whitespace).next().filter(|_| is_opening).unwrap_or_default();
    }
    let before = before.trim_end_matches([' ', '"', '\'', '\\']);
    &before[before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '-').len()..]
}

/// Where the value after `key` and its separator stands.
fn value_after(text: &str, key: &str, separator: usize) -> Option<Range<usize>> {
    let is_element = text[separator..].starts_with('>');
    let after = text[separator + 1..].trim_start_matches([' ', '>']);
    let rest = after.trim_start_matches('\\');
    let until = |rest: &str, ends: &[char]| rest.find(ends).unwrap_or(rest.len());
    let (rest, length) = match rest.chars().next()? {
        _ if is_element => (rest, rest.find(&format!("</{key}")).unwrap_or(rest.len())),
        // In JSON that is itself in a string, the quotation opens and closes with a backslash.
        quote @ ('"' | '\'') if rest.len() < after.len() => {
            (&rest[1..], rest[1..].find(&format!("\\{quote}")).unwrap_or(rest.len() - 1))
        }
        quote @ ('"' | '\'') => (&rest[1..], quotation_length(&rest[1..], quote)),
        '{' | '[' => (rest, Json::from_raw(rest).tokens().next_value()?.end),
        _ if text[separator..].starts_with(':') => (rest, until(rest, &['\n', '\r', ',', '}'])),
        _ => {
            let scheme = SCHEMES.iter().find(|scheme| rest.starts_with(**scheme)).map_or(0, |scheme| scheme.len());
            (rest, scheme + until(&rest[scheme..], &['\n', '\r', '\u{1}', ',', ' ', '&', ';', '|', ')', '"', '<']))
        }
    };
    let (start, value) = (text.len() - rest.len(), rest.get(..length)?.trim_end());
    (!value.is_empty()).then_some(start..start + value.len())
}

fn quotation_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let is_end = |c: char| {
        let was_escaped = is_escaped;
        is_escaped = c == '\\' && !was_escaped;
        c == quote && !was_escaped
    };
    text.find(is_end).unwrap_or(text.len())
}

fn replace(text: &str, replacements: Vec<(Range<usize>, String)>) -> Cow<'_, str> {
    if replacements.is_empty() {
        return text.into();
    }
    let (mut result, mut copied_to) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in replacements {
        result.extend([&text[copied_to..range.start], &replacement]);
        copied_to = range.end;
    }
    (result + &text[copied_to..]).into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn mask() -> Mask {
        Mask::new(&["ssn".into()])
    }

    #[test]
    fn knows_secret_keys_from_lookalikes() {
        for key in ["apiToken", "access_token", "X-Api-Key", "PASSWORD", "clientSecret", "Authorization", "patientSSN"]
        {
            assert!(mask().hides(key), "{key}");
        }
        for key in ["tokenCount", "shipping", "author", "passenger", "key", "className"] {
            assert!(!mask().hides(key), "{key}");
        }
    }

    #[test]
    fn json_loses_its_secrets_and_nothing_else() {
        let payload =
            r#"{"n": 10.10, "ssn": {"a": [1]}, "body": "{\"token\":7}", "url": "/a?api_key=k1&b=2", "pin": null}"#;
        let masked = r#"{"n": 10.10, "ssn": "•", "body": "{\"token\":\"•\"}", "url": "/a?api_key=•&b=2", "pin": null}"#;
        assert_eq!(mask().json(payload).replace(HIDDEN, "•"), masked);
        assert!(matches!(mask().json(r#"{"at":"12:30"}"#), Cow::Borrowed(_)));
    }

    #[test]
    fn headers_in_a_list_lose_their_secrets() {
        let headers =
            r#"[{"key": "X-Api-Key", "value": "k"}, {"name": "Host", "value": "a"}, ["h", "Bearer 0123456789abcdef"]]"#;
        let masked = r#"[{"key": "X-Api-Key", "value": "•"}, {"name": "Host", "value": "a"}, ["h", "Bearer •"]]"#;
        assert_eq!(mask().json(headers).replace(HIDDEN, "•"), masked);
    }

    #[test]
    fn other_text_loses_its_secrets() {
        for (text, masked) in [
            (
                "<a><w:Password t=\"x\">p 1</w:Password><b>2</b></a>",
                "<a><w:Password t=\"x\">•</w:Password><b>2</b></a>",
            ),
            ("<login user='a' password='p 1'/>", "<login user='a' password='•'/>"),
            ("<credentials><key>K</key></credentials>", "<credentials>•</credentials>"),
            ("Authorization=Bearer abc n=1", "Authorization=• n=1"),
            (
                r#"got {"password":"a\"b","credentials":{"u":1,"k":2},"n":1"#,
                r#"got {"password":"•","credentials":•,"n":1"#,
            ),
            ("Authorization: Bearer abc\nHost: a", "Authorization: •\nHost: a"),
            ("rejected {'ssn': '123', 'n': 1}", "rejected {'ssn': '•', 'n': 1}"),
        ] {
            assert_eq!(mask().text(text).replace(HIDDEN, "•"), masked);
        }
    }

    #[test]
    fn an_error_loses_echoed_secrets_but_keeps_its_prose() {
        let masked = mask().error("InvalidToken: it expired, sent { ssn: '123' } to /a?token=abc");
        assert_eq!(masked.replace(HIDDEN, "•"), "InvalidToken: it expired, sent { ssn: '•' } to /a?token=•");
        assert_eq!(
            mask().error("bad ssn: 123, in {Password:hunter2}").replace(HIDDEN, "•"),
            "bad ssn: •, in {Password:•}"
        );
    }

    proptest! {
        #[test]
        fn masking_never_panics_and_keeps_json_valid(text in r#"(token|ssn|[=:<>/"' \\é\n{\[]){0,20}"#) {
            let masked = mask().json(&json::quote(&text)).into_owned();
            prop_assert!(Json::parse(&masked).is_ok());
        }
    }
}
