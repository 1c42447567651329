//! What a payload really is. Every API wraps it in JSON, so text and bytes arrive as strings.

use std::borrow::Cow;
use std::fmt::Write;

use crate::domain::format::json::{self, Json, holds_json};
use crate::domain::secret::{HIDDEN, Mask};
use crate::domain::text::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    Json(Text),
    Text(Text),
    Bytes(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub label: &'static str,
    pub extension: &'static str,
}

impl Body {
    /// `payload` is one JSON value.
    pub fn of(payload: &Text) -> Self {
        let json = Json::from_raw(payload);
        if let Some(bytes) = node_buffer(json) {
            // Text in a buffer is shown as text, so that it can be read and its secrets masked.
            let text = std::str::from_utf8(&bytes).ok().filter(|text| binary_string(text).is_none());
            return text.map(Self::of_text).unwrap_or(Self::Bytes(bytes));
        }
        let Some(text) = json.string() else { return Self::Json(payload.clone()) };
        binary_string(&text).map_or_else(|| Self::of_text(&text), Self::Bytes)
    }

    fn of_text(text: &str) -> Self {
        if holds_json(text) { Self::Json(text.into()) } else { Self::Text(text.into()) }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Json(text) | Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }

    pub fn format(&self) -> Format {
        let (label, extension) = match self {
            Self::Json(_) => ("JSON", "json"),
            Self::Text(text) if text.trim_start_matches(['\u{b}', '\u{feff}']).starts_with("MSH") => ("HL7", "hl7"),
            Self::Text(text) if text.trim_start().starts_with('<') => ("XML", "xml"),
            Self::Text(_) => ("Text", "txt"),
            Self::Bytes(bytes) if bytes.starts_with(&[0x1f, 0x8b]) => ("gzip", "gz"),
            Self::Bytes(_) => ("Binary", "bin"),
        };
        Format { label, extension }
    }

    /// The body as text with its secrets hidden. It is borrowed if there were none.
    pub fn masked(&self, mask: &Mask) -> Cow<'_, str> {
        match self {
            Self::Json(text) => mask.json(text),
            Self::Text(text) => mask.text(text),
            Self::Bytes(_) => "".into(),
        }
    }

    /// The body for the clipboard: as written, and as it may be pasted where that differs.
    pub fn for_copying(&self, mask: &Mask, is_secret: bool) -> (String, Option<String>) {
        let exact = match self {
            Self::Json(text) | Self::Text(text) => text.to_string(),
            Self::Bytes(bytes) => hex(bytes),
        };
        let masked = if is_secret { json::quote(HIDDEN).into() } else { self.masked(mask) };
        (exact, matches!(masked, Cow::Owned(_)).then(|| masked.into_owned()))
    }
}

pub fn hex(bytes: &[u8]) -> String {
    let mut digits = String::new();
    for byte in bytes {
        _ = write!(digits, "{byte:02x} ");
    }
    digits.trim_end().into()
}

/// Node writes a `Buffer` as `{"type":"Buffer","data":[31,139,…]}`.
fn node_buffer(json: Json) -> Option<Vec<u8>> {
    let mut members = json.members();
    members.next().filter(|(key, value)| key == "type" && value.raw() == "\"Buffer\"")?;
    let (_, data) = members.next().filter(|(key, value)| key == "data" && value.is_array())?;
    data.items().map(|byte| byte.raw().parse().ok()).collect::<Option<_>>().filter(|_| members.next().is_none())
}

/// Bytes written one to a character, told from text by control codes that no text format uses. FIX uses 1.
fn binary_string(text: &str) -> Option<Vec<u8>> {
    let is_binary =
        text.bytes().any(|byte| matches!(byte, 0 | 2..=8 | 0x0e..=0x1a)) || text.starts_with("\u{1f}\u{8b}");
    is_binary.then(|| text.chars().map(|c| u8::try_from(c).ok()).collect())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_is_recognised_and_keeps_its_bytes() {
        for (payload, label, bytes) in [
            (r#"{"a": 10.10}"#, "JSON", &br#"{"a": 10.10}"#[..]),
            (r#""{\"a\": 10.10}""#, "JSON", br#"{"a": 10.10}"#),
            ("null", "JSON", b"null"),
            (r#""MSH|^~\\&|A\rPID|1""#, "HL7", b"MSH|^~\\&|A\rPID|1"),
            (r#""<a>\n</a>""#, "XML", b"<a>\n</a>"),
            (r#""8=FIX.4.4\u000135=A""#, "Text", b"8=FIX.4.4\x0135=A"),
            (r#""just text""#, "Text", b"just text"),
            (r#"{"type":"Buffer","data":[31,139,8]}"#, "gzip", &[31, 139, 8]),
            (r#"{"type":"Buffer","data":[91,49,93]}"#, "JSON", b"[1]"),
            (r#""\u001f\u008b\b\u0000""#, "gzip", &[31, 139, 8, 0]),
            (r#"{"type":"Buffer","data":[1],"more":2}"#, "JSON", br#"{"type":"Buffer","data":[1],"more":2}"#),
        ] {
            let body = Body::of(&payload.into());
            assert_eq!((body.format().label, body.bytes()), (label, bytes), "{payload}");
        }
    }
}
