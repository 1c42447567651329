//! Cheap ways to look at the text around a position. Each looks a bounded distance, which keeps fingerprinting linear.

pub use crate::domain::text::{has_digit, hump_count, is_digits};

/// The runs of ASCII letters.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[leading(text, |byte| !byte.is_ascii_alphabetic()).len()..];
        let word = leading_word(text);
        text = &text[word.len()..];
        (!word.is_empty()).then_some(word)
    })
}

/// What stands before the last run of ASCII letters, and that run.
fn split_last_word(text: &str) -> (&str, &str) {
    let text = without_trailing(text, |byte| !byte.is_ascii_alphabetic());
    text.split_at(without_trailing(text, |byte| byte.is_ascii_alphabetic()).len())
}

/// The last word of `order_id`, `orderId` or `order.id`.
pub fn last_word(name: &str) -> &str {
    let word = split_last_word(name).1;
    let follows_small_letter = |at: usize| word.as_bytes()[at - 1] >= b'a';
    let hump = (1..word.len()).rfind(|at| word.as_bytes()[*at] < b'a' && follows_small_letter(*at));
    &word[hump.unwrap_or(0)..]
}

/// The letters with which `text` starts.
pub fn leading_word(text: &str) -> &str {
    leading(text, |byte| byte.is_ascii_alphabetic())
}

/// The longest prefix of bytes that pass. `accept` must treat all bytes outside ASCII alike.
pub fn leading(text: &str, accept: impl Fn(u8) -> bool) -> &str {
    // A hot path: in a build optimised for size, `Iterator::position` is not inlined.
    let mut len = 0;
    while len < text.len() && accept(text.as_bytes()[len]) {
        len += 1;
    }
    &text[..len]
}

/// The text without the trailing bytes that pass. `accept` must treat all bytes outside ASCII alike.
pub fn without_trailing(text: &str, accept: impl Fn(u8) -> bool) -> &str {
    let mut len = text.len();
    while len > 0 && accept(text.as_bytes()[len - 1]) {
        len -= 1;
    }
    &text[..len]
}

/// Like `str::split_once`, which takes longer to set up its searcher than these short texts take to read.
pub fn split_once<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let mut starts = memchr::memchr_iter(*mark.as_bytes().first()?, text.as_bytes());
    starts.find_map(|at| Some((&text[..at], text[at..].strip_prefix(mark)?)))
}

pub fn head(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

pub fn tail(text: &str, max_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

/// Whether a character is of a script whose words run straight into a number or a Latin name.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{d7af}' | '\u{f900}'..='\u{ffef}')
}

pub fn is_capitalised(word: &str) -> bool {
    word.as_bytes().first().is_some_and(u8::is_ascii_uppercase)
}

pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| strip_prefix(text, prefix).is_some())
}

/// Like `str::strip_prefix`, but quicker for the many texts whose first byte already differs.
pub fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    if text.as_bytes().first() == prefix.as_bytes().first() { text.strip_prefix(prefix) } else { None }
}

pub fn has_byte(text: &str, wanted: u8) -> bool {
    memchr::memchr(wanted, text.as_bytes()).is_some()
}

/// The length of the bracketed group with which `text` starts, or `None` if it never closes.
pub fn bracketed_len(text: &str) -> Option<usize> {
    let open = *text.as_bytes().first()?;
    let close = match open {
        b'(' => b')',
        b'[' => b']',
        b'{' => b'}',
        b'<' => b'>',
        _ => return None,
    };
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            _ if byte == open => depth += 1,
            _ if byte == close && depth == 1 => return Some(at + 1),
            _ if byte == close => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The content and whole length of the quotation with which `text` starts. An apostrophe, as in O'Brien, ends none.
pub fn quotation(text: &str) -> Option<(&str, usize)> {
    const LONGEST: usize = 1000;
    let open = text.chars().next()?;
    let closers = match open {
        '"' | '\'' => [open; 2],
        '`' => ['`', '\''],
        '“' => ['”'; 2],
        '‘' => ['’'; 2],
        '«' => ['»'; 2],
        _ => return None,
    };
    let body = head(&text[open.len_utf8()..], LONGEST);
    let (end, close) = body.match_indices(closers).find(|&(at, close)| {
        !body[..at].ends_with('\\') && !body[at + close.len()..].starts_with(|c: char| c.is_ascii_alphanumeric())
    })?;
    Some((&body[..end], open.len_utf8() + end + close.len()))
}

/// What stands on either side of a token.
#[derive(Clone, Copy)]
pub struct Around<'a> {
    pub before: &'a str,
    pub after: &'a str,
    /// The word that introduces the token, across punctuation: `status` in `status: 503` and in `status=503`.
    pub cue: &'a str,
}

impl<'a> Around<'a> {
    const REACH: usize = 80;

    pub fn new(text: &'a str, start: usize, end: usize) -> Self {
        let before = tail(&text[..start], Self::REACH);
        let label = without_trailing(before, |byte| {
            matches!(byte, b' ' | b':' | b'=' | b'"' | b'\'' | b'`' | b'(' | b'[' | b'#')
        });
        let cue = match label.as_bytes() {
            [.., b'.', b'o', b'r', b'g'] => "",
            [.., last] if last.is_ascii_alphabetic() => last_word(label),
            _ => "",
        };
        Self { before, after: head(&text[end..], Self::REACH), cue }
    }

    /// The word `distance` words back, where 1 is the nearest.
    pub fn word_before(self, distance: usize) -> &'a str {
        (0..distance).fold((self.before, ""), |(earlier, _), _| split_last_word(earlier)).1
    }

    pub fn next_word(self) -> &'a str {
        leading_word(self.after.trim_start_matches(' '))
    }

    /// The last character before the token that is not a space.
    pub fn mark(self) -> Option<char> {
        self.before.trim_ascii_end().chars().next_back()
    }

    pub fn ends_clause(self) -> bool {
        self.after.is_empty()
            || self.after.starts_with([',', ';', ':', '.', ')', ']', '"', '\n'])
            || self.after.starts_with(" (")
    }
}
