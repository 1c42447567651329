//! Searching text without regard to letter case, and without a lower-case copy of every payload.

use std::ops::Range;

use super::trigrams::TrigramFilter;

/// The bytes that are commonest in payloads and errors, in that order. A search looks for the needle's rarest byte.
const COMMON_BYTES: &[u8] = b"\" e:,ta0roins1dlc2m-up3456789.fhgby_";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needle {
    lower_case: String,
    /// Its longest stretch of ASCII, which can be looked for without folding the text.
    anchor: Range<usize>,
    /// It has only characters that JSON writers leave as they are, unless they escape everything.
    is_plain: bool,
    /// The position of the anchor's rarest byte.
    rarest: usize,
}

impl Needle {
    pub fn new(text: &str) -> Self {
        let lower_case = fold(text);
        let rarity = |byte: &u8| COMMON_BYTES.iter().position(|common| common == byte).unwrap_or(COMMON_BYTES.len());
        let longest = lower_case.split(|c: char| !c.is_ascii()).max_by_key(|stretch| stretch.len()).unwrap_or_default();
        let start = lower_case.find(longest).unwrap_or(0);
        Self {
            anchor: start..start + longest.len(),
            is_plain: lower_case.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_.@".contains(&byte)),
            rarest: longest.bytes().enumerate().max_by_key(|(_, byte)| rarity(byte)).map_or(0, |(at, _)| at),
            lower_case,
        }
    }

    /// Whether `text` holds the needle, however JSON spells it there: `é` or `\u00e9`.
    pub fn is_in(&self, text: &str) -> bool {
        if self.is_literally_in(text) {
            return true;
        }
        let bytes = text.as_bytes();
        let may_hide_needle = |at: usize| !self.is_plain || bytes[at..].starts_with(b"\\u00");
        if !memchr::memchr_iter(b'\\', bytes).any(may_hide_needle) {
            return false;
        }
        // Twice, for JSON inside a JSON string.
        let once = unescape(text);
        self.is_literally_in(&once) || (once.contains('\\') && self.is_literally_in(&unescape(&once)))
    }

    /// The trigrams that a text must have for the needle to be in it.
    pub fn trigrams(&self) -> TrigramFilter {
        TrigramFilter::of_text(&self.lower_case[self.anchor.clone()])
    }

    pub fn equals(&self, text: &str) -> bool {
        if text.is_ascii() { text.eq_ignore_ascii_case(&self.lower_case) } else { fold(text) == self.lower_case }
    }

    fn is_literally_in(&self, text: &str) -> bool {
        let (anchor, bytes) = (self.lower_case[self.anchor.clone()].as_bytes(), text.as_bytes());
        let Some(&rarest) = anchor.get(self.rarest) else {
            return self.lower_case.is_empty() || (!text.is_ascii() && fold(text).contains(&self.lower_case));
        };
        let Some(last_start) = bytes.len().checked_sub(anchor.len()) else { return false };
        let has_anchor =
            |start: usize| bytes[start..].iter().zip(anchor).all(|(byte, wanted)| byte.to_ascii_lowercase() == *wanted);
        // Folding changes a character's length by less than a factor of two.
        let has_rest = |start: usize| {
            let from = text.floor_char_boundary(start.saturating_sub(2 * self.anchor.start));
            let to = text.ceil_char_boundary(start + 2 * (self.lower_case.len() - self.anchor.start));
            fold(&text[from..to]).contains(&self.lower_case)
        };
        memchr::memchr2_iter(rarest, rarest.to_ascii_uppercase(), &bytes[self.rarest..=last_start + self.rarest])
            .any(|start| has_anchor(start) && (anchor.len() == self.lower_case.len() || has_rest(start)))
    }
}

/// Character by character, so that a word folds alike wherever it stands.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).collect()
}

/// Undoes JSON's escapes in text that need not be JSON.
fn unescape(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\\') {
        plain.push_str(before);
        text = &text[before.len()..];
        let mut units = Vec::new();
        while let Some(unit) = text.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(hex.get(..4)?, 16).ok()) {
            units.push(unit);
            text = &text[6..];
        }
        if units.is_empty() {
            let mut rest = after.chars();
            plain.extend(rest.next().map(|c| if matches!(c, 'n' | 'r' | 't') { ' ' } else { c }));
            text = rest.as_str();
        }
        plain.extend(char::decode_utf16(units).flatten());
    }
    plain + text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn letter_case_and_json_escapes_do_not_matter() {
        for (needle, text) in [
            ("TIMED out", "request Timed Out"),
            ("rené", r#"{"name":"RENÉ"}"#),
            ("RENÉ", r#"{"name":"Ren\u00e9"}"#),
            ("rené", r#""{\"name\":\"Ren\\u00e9\"}""#),
            ("😀", r#""\ud83d\ude00""#),
            ("a/b", r#""a\/b""#),
            ("ab", r#""\u0041b""#),
        ] {
            assert!(Needle::new(needle).is_in(text), "{needle} in {text}");
        }
    }

    #[test]
    fn long_numbers_match_digit_for_digit() {
        assert!(Needle::new("9007199254740993").is_in(r#"{"id":9007199254740993}"#));
        assert!(!Needle::new("9007199254740992").is_in(r#"{"id":9007199254740993}"#));
    }

    proptest! {
        #[test]
        fn agrees_with_lower_casing_both(needle in "[abAZéÉ1 ]{1,3}", text in "[abAZzéÉ1 ]{0,20}") {
            prop_assert_eq!(Needle::new(&needle).is_in(&text), text.to_lowercase().contains(&needle.to_lowercase()));
        }

        #[test]
        fn broken_escapes_never_panic(text in r"(\\u|\\|d83d|00e|é|\+){0,8}") {
            prop_assert!(unescape(&text).chars().count() <= text.chars().count());
        }
    }
}
