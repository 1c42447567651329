//! Word lists, and looking around a position in a text. Every look is bounded, which keeps the whole linear.

/// Lower-case words between single spaces: far smaller in the download than a slice of strings.
#[derive(Clone, Copy)]
pub struct Words(pub &'static str);

impl Words {
    /// Whether `word` is listed, in any letter case.
    pub fn has(self, word: &str) -> bool {
        let (list, word) = (self.0.as_bytes(), word.as_bytes());
        let Some(initial) = word.first() else { return false };
        memchr::memchr_iter(initial.to_ascii_lowercase(), list).any(|start| {
            let end = start + word.len();
            (start == 0 || list[start - 1] == b' ')
                && list.get(end).map_or(end == list.len(), |&next| next == b' ')
                && list[start..end].eq_ignore_ascii_case(word)
        })
    }

    pub fn has_any_in(self, text: &str) -> bool {
        words(text).any(|word| self.has(word))
    }
}

/// The runs of ASCII letters.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

/// The last word of `order_id`, `orderId` or `order.id`.
pub fn last_word(name: &str) -> &str {
    let word = words(name).next_back().unwrap_or_default();
    let hump =
        word.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    &word[hump.map_or(0, |at| at + 1)..]
}

/// The letters with which `text` starts.
pub fn leading_word(text: &str) -> &str {
    leading(text, |byte| byte.is_ascii_alphabetic())
}

/// The longest prefix of bytes that pass. `accept` must treat all bytes outside ASCII alike.
pub fn leading(text: &str, accept: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().position(|byte| !accept(byte)).unwrap_or(text.len())]
}

pub fn head(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

pub fn tail(text: &str, max_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn is_capitalised(word: &str) -> bool {
    word.as_bytes().first().is_some_and(u8::is_ascii_uppercase)
}

pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.as_bytes().first() == prefix.as_bytes().first() && text.starts_with(prefix))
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
}

impl<'a> Around<'a> {
    const REACH: usize = 80;

    pub fn new(text: &'a str, start: usize, end: usize) -> Self {
        Self { before: tail(&text[..start], Self::REACH), after: head(&text[end..], Self::REACH) }
    }

    /// The word that introduces the token, across punctuation: `status` in `status: 503` and in `status=503`.
    pub fn cue(self) -> &'a str {
        let before = self.before.trim_end_matches([' ', ':', '=', '"', '\'', '`', '(', '[', '#']);
        let is_word = before.ends_with(|c: char| c.is_ascii_alphabetic());
        let ends_domain = before.strip_suffix("org").is_some_and(|start| start.ends_with('.'));
        if is_word && !ends_domain { last_word(before) } else { "" }
    }

    /// The word `distance` words back, where 1 is the nearest.
    pub fn word_before(self, distance: usize) -> &'a str {
        words(self.before).nth_back(distance - 1).unwrap_or_default()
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
