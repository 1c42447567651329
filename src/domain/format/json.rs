//! JSON read in place, as slices of its own text.
//!
//! Parsing into values would round long numbers, reorder keys and fail on deep nesting. Here `serde_json` only checks
//! the text, and everything after that walks it without recursion.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::Deserializer as _;
use serde_json::value::RawValue;

/// One valid JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub const NULL: Self = Self("null");

    pub fn parse(text: &'a str) -> Result<Self, serde_json::Error> {
        serde_json::from_str::<&RawValue>(text).map(|value| Self(value.get()))
    }

    /// Wraps text that came from [`Json::raw`]. Other text gives meaningless answers, but no panic.
    pub fn from_raw(raw: &'a str) -> Self {
        Self(raw)
    }

    /// The value exactly as it was written.
    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// An object's members in their order; nothing for any other value.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let mut children = self.children(self.is_object());
        std::iter::from_fn(move || Some((children.next()?.string()?, children.next()?)))
    }

    /// An array's items; nothing for any other value.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.children(self.is_array())
    }

    /// A member's value. `null` counts as absent, since servers use the two alike.
    pub fn get(self, key: &str) -> Option<Self> {
        self.members().find(|(name, _)| name == key).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// Reads into the value without first finding the end of each part. This is quicker for a reply that is mostly one
    /// list.
    pub fn cursor(self) -> JsonCursor<'a> {
        JsonCursor(self)
    }

    /// Several members in one pass over the object.
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Option<Self>; N] {
        let mut values = [None; N];
        self.pick_into(&keys, &mut values);
        values
    }

    fn pick_into(self, keys: &[&str], values: &mut [Option<Self>]) {
        for (name, value) in self.members().filter(|(_, value)| !value.is_null()) {
            if let Some(position) = keys.iter().position(|key| *key == name) {
                values[position].get_or_insert(value);
            }
        }
    }

    /// The value at a JSON Pointer (RFC 6901), which may be `null`.
    pub fn pointer(self, pointer: &str) -> Option<Self> {
        pointer.split('/').skip(1).try_fold(self, |parent, step| {
            if parent.is_array() {
                return parent.items().nth(step.parse().ok()?);
            }
            let key =
                if step.contains('~') { step.replace("~1", "/").replace("~0", "~").into() } else { Cow::from(step) };
            parent.members().find(|(name, _)| *name == key).map(|(_, value)| value)
        })
    }

    /// A string's content. Half a surrogate pair, which JavaScript leaves when it cuts a text, becomes U+FFFD.
    pub fn string(self) -> Option<Cow<'a, str>> {
        let content = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if memchr::memchr(b'\\', content.as_bytes()).is_none() {
            return Some(content.into());
        }
        serde_json::Deserializer::from_str(self.0).deserialize_bytes(LossyString).ok().map(Cow::Owned)
    }

    /// A string's content, or any other value as written: ids and codes come as either.
    pub fn text(self) -> Cow<'a, str> {
        self.string().unwrap_or(Cow::Borrowed(self.0))
    }

    pub fn number(self) -> Option<f64> {
        // Whole numbers are nearly all that is read, and their parser is much quicker.
        self.0.parse::<i64>().map(|whole| whole as f64).ok().or_else(|| serde_json::from_str(self.0).ok())
    }

    pub fn count(self) -> Option<usize> {
        self.text().parse().ok()
    }

    pub fn boolean(self) -> Option<bool> {
        self.0.parse().ok()
    }

    pub fn tokens(self) -> Tokens<'a> {
        Tokens { text: self.0.as_bytes(), at: 0 }
    }

    fn children(self, is_wanted: bool) -> impl Iterator<Item = Json<'a>> {
        let mut tokens = Tokens { text: self.0.as_bytes(), at: if is_wanted { 1 } else { self.0.len() } };
        std::iter::from_fn(move || self.0.get(tokens.next_value()?).map(Json))
    }
}

/// Text that begins with a value, and may run on past it.
#[derive(Clone, Copy)]
pub struct JsonCursor<'a>(Json<'a>);

impl<'a> JsonCursor<'a> {
    pub fn member(self, key: &str) -> Option<Self> {
        let mut tokens = self.0.is_object().then_some(Tokens { text: self.0.0.as_bytes(), at: 1 })?;
        while Json(self.0.0.get(tokens.next_value()?)?).text() != key {
            tokens.next_value()?;
        }
        self.at_next(tokens)
    }

    /// `None` if this is no list. An item is read through only when the one after it is asked for.
    pub fn cursors(self) -> Option<impl Iterator<Item = Self>> {
        let (mut tokens, mut is_first) = (Tokens { text: self.0.0.as_bytes(), at: 1 }, true);
        self.0.is_array().then_some(std::iter::from_fn(move || {
            if !std::mem::take(&mut is_first) {
                tokens.next_value()?;
            }
            self.at_next(tokens.clone())
        }))
    }

    /// `None` if this is no list.
    pub fn items(self) -> Option<impl Iterator<Item = Json<'a>>> {
        self.0.is_array().then(|| self.0.items())
    }

    pub fn value(self) -> Option<Json<'a>> {
        self.0.0.get(self.0.tokens().next_value()?).map(Json)
    }

    fn at_next(self, mut tokens: Tokens) -> Option<Self> {
        let (_, next) = tokens.next().filter(|(token, _)| *token != Token::Close)?;
        Some(Self(Json(self.0.0.get(next.start..)?)))
    }
}

/// Whether a string's content is a JSON object or list.
pub fn holds_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && Json::parse(text).is_ok()
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    encode(&text)
}

/// `value` as JSON. This could fail only for a map whose keys are not strings, and the console has none.
pub fn encode(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// A JSON object from keys and values that are already JSON.
pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> = members.into_iter().map(|(key, value)| format!("{}:{value}", quote(key))).collect();
    format!("{{{}}}", members.join(","))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Open,
    Close,
    Key,
    String,
    /// A number, `true`, `false` or `null`.
    Literal,
}

/// A value's tokens and where they stand in its text.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    at: usize,
}

impl Tokens<'_> {
    /// Passes over the next key or whole value, or returns `None` at the end of its container.
    pub fn next_value(&mut self) -> Option<Range<usize>> {
        match self.next()? {
            (Token::Close, _) => None,
            (Token::Open, open) => {
                self.leave_container();
                Some(open.start..self.at)
            }
            (_, range) => Some(range),
        }
    }

    fn leave_container(&mut self) {
        let mut depth = 1_usize;
        while let Some(&byte) = self.text.get(self.at).filter(|_| depth > 0) {
            self.at += 1;
            match byte {
                b'"' => self.leave_string(),
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
    }

    fn leave_string(&mut self) {
        while let Some(distance) = self.text.get(self.at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
            self.at += distance + 1;
            if self.text[self.at - 1] == b'"' {
                return;
            }
            self.at += 1;
        }
        self.at = self.text.len();
    }

    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        while self.text.get(self.at).is_some_and(|&byte| is_skipped(byte)) {
            self.at += 1;
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = (Token, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_while(|byte| byte <= b' ' || byte == b',' || byte == b':');
        let start = self.at;
        let first = *self.text.get(start)?;
        self.at += 1;
        let token = match first {
            b'{' | b'[' => Token::Open,
            b'}' | b']' => Token::Close,
            b'"' => {
                self.leave_string();
                let following = self.text[self.at..].iter().find(|byte| **byte > b' ');
                if following == Some(&b':') { Token::Key } else { Token::String }
            }
            _ => {
                self.skip_while(|byte| byte > b' ' && !matches!(byte, b',' | b'}' | b']'));
                Token::Literal
            }
        };
        Some((token, start..self.at))
    }
}

struct LossyString;

impl serde::de::Visitor<'_> for LossyString {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn members_keep_their_digits_and_order() {
        let json = Json::parse(r#" {"id":9007199254740993, "amount" : 10.10,"b":[1,{"}":"]"}],"a\"":2} "#).unwrap();
        let members: Vec<_> = json.members().map(|(key, value)| format!("{key}={}", value.raw())).collect();
        assert_eq!(members, ["id=9007199254740993", "amount=10.10", r#"b=[1,{"}":"]"}]"#, "a\"=2"]);
    }

    #[test]
    fn pointers_follow_keys_indexes_and_escapes() {
        let json = Json::parse(r#"{"a/b":[{"c~":null},7]}"#).unwrap();
        assert_eq!(json.pointer("/a~1b/0/c~0"), Some(Json::NULL));
        assert_eq!(json.pointer("/a~1b/1").and_then(Json::count), Some(7));
        assert_eq!(json.pointer("/a~1b/2"), None);
        assert_eq!(json.pointer(""), Some(json));
    }

    #[test]
    fn a_cursor_stops_at_the_end_of_its_own_value() {
        let reply = Json::parse(r#"{"a":{"b":0},"list":[{"b":[1,2]},{"b":[]}],"b":[3]}"#).unwrap().cursor();
        let lists = reply.member("list").unwrap().cursors().unwrap().map(|item| item.member("b").unwrap());
        assert_eq!(lists.map(|list| list.items().unwrap().count()).collect::<Vec<_>>(), [2, 0]);
        assert!(reply.member("a").unwrap().member("list").is_none());
    }

    #[test]
    fn half_a_surrogate_pair_does_not_lose_the_string() {
        let text = Json::parse(r#""cut \ud83d here""#).unwrap().string().unwrap();
        assert!(text.starts_with("cut \u{fffd}") && text.ends_with(" here"));
    }

    #[test]
    fn depth_is_not_limited() {
        let text = format!(r#"{{"deep":{}{},"after":1}}"#, "[".repeat(100_000), "]".repeat(100_000));
        assert_eq!(Json::parse(&text).unwrap().get("after").unwrap().raw(), "1");
    }

    proptest! {
        #[test]
        fn any_text_survives_quoting(text in ".*") {
            let document = object([(text.as_str(), quote(&text))]);
            prop_assert_eq!(Json::parse(&document).unwrap().get(&text).unwrap().text(), text);
        }

        #[test]
        fn invalid_text_never_panics(text in r#"[\[\]{}",:\\ 1aé]{0,30}"#) {
            let json = Json::from_raw(&text);
            prop_assert!(json.members().count() + json.items().count() <= json.tokens().count());
        }
    }
}
