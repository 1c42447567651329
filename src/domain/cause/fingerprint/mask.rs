//! Walks a message token by token, and writes it out with placeholders for what varies.

use super::number::{self, Code};
use super::pattern::{CLOSE, OPEN, push_placeholder};
use super::text::{
    Around, bracketed_len, has_digit, head, is_unspaced, leading, quotation, starts_with_any, strip_prefix,
    without_trailing,
};
use super::{context, echo, envelope, hl7, locator, notation, shape};

/// How deep quotations and bodies are opened within each other.
const MAX_NESTING: u8 = 4;
/// After this many unclosed brackets no more are searched, or the time would be quadratic.
const MAX_UNCLOSED: u8 = 8;

/// Stretches in which libraries echo their input: where one starts and ends, and what is written instead. With no
/// end in sight, it runs to the end of the message.
const ECHOES: &[(&str, &str, &str)] = &[
    ("[type=", "]\n", ""),
    ("Command # ", " of pipeline caused error: ", ""),
    ("(Connection: ", "\n", ""),
    ("(SQL: ", "\n", ""),
    ("SQL statement:", "\0", ""),
    ("Failing row contains", "\n", ""),
    ("[Source: ", "; line: ", "[line: "),
    ("<html", "</html>", "‹html›"),
    ("<!DOCTYPE", "</html>", "‹html›"),
    ("<!doctype", "</html>", "‹html›"),
    ("Unexpected token '", " is not valid JSON", "Unexpected token: ‹value› is not valid JSON"),
];

pub struct Masked {
    pub pattern: String,
    /// The first HTTP status that the message states.
    pub status: Option<u16>,
}

/// `note_value` is called with each value that was recognised only by the words around it.
pub fn mask(message: &str, note_value: &mut dyn FnMut(&str)) -> Masked {
    let mut masker = Masker {
        pattern: String::with_capacity(message.len() + 16),
        status: None,
        nesting: 0,
        unclosed: 0,
        note_value,
    };
    masker.write(message);
    let Masker { mut pattern, status, .. } = masker;
    // Whether a logger appended its context says nothing of the cause.
    for context in [" []", " ‹payload›"] {
        while pattern.ends_with(context) {
            pattern.truncate(pattern.len() - context.len());
        }
    }
    pattern.truncate(without_trailing(&pattern, |byte| matches!(byte, b' ' | b':' | b';')).len());
    Masked { pattern, status }
}

struct Masker<'a> {
    note_value: &'a mut dyn FnMut(&str),
    pattern: String,
    status: Option<u16>,
    nesting: u8,
    unclosed: u8,
}

/// Each method writes what starts at `at` in `text`, and returns how many bytes it took.
impl Masker<'_> {
    fn write(&mut self, text: &str) {
        self.nesting += 1;
        let mut at = 0;
        while let Some(c) = text[at..].chars().next() {
            let taken = match c {
                ' ' if let Some(len) = echo::value_len(text, at) => {
                    self.pattern.push(' ');
                    Some(self.placeholder("value", len))
                }
                ' ' => None,
                'a'..='z' | '0'..='9' => self.token(text, at),
                _ => self.echo(&text[at..]).or_else(|| match c {
                    '{' | '[' | '(' | '<' => self.group(text, at),
                    '"' if let Some(len) = envelope::cut_member_len(text, at) => Some(len),
                    '"' | '\'' | '`' | '“' | '‘' | '«' => self.quotation(text, at),
                    _ => hl7::push(&mut self.pattern, &text[at..]).or_else(|| self.token(text, at)),
                }),
            };
            at += taken.unwrap_or_else(|| self.character(c));
        }
        self.nesting -= 1;
    }

    fn character(&mut self, c: char) -> usize {
        match c {
            OPEN => self.pattern.push('<'),
            CLOSE => self.pattern.push('>'),
            _ if c > ' ' => self.pattern.push(c),
            '\n' if self.pattern.ends_with(|c: char| c.is_ascii_alphanumeric() || c == CLOSE) => {
                self.pattern.push_str("; ");
            }
            _ if self.pattern.is_empty() || self.pattern.ends_with(' ') => {}
            _ => self.pattern.push(' '),
        }
        c.len_utf8()
    }

    fn placeholder(&mut self, name: &str, len: usize) -> usize {
        push_placeholder(&mut self.pattern, name);
        len
    }

    fn echo(&mut self, rest: &str) -> Option<usize> {
        let (_, end, instead) = ECHOES.iter().find(|(start, ..)| strip_prefix(rest, start).is_some())?;
        let len = match rest.find(end) {
            Some(at) => at + end.len(),
            // An echo that ends in a phrase is recognised only by that phrase.
            None if end.starts_with(' ') => return None,
            None => rest.len(),
        };
        self.pattern.push_str(instead);
        if *end == "</html>"
            && self.nesting <= MAX_NESTING
            && let Some(title) = page_title(&rest[..len])
        {
            self.pattern.push(' ');
            self.write(title);
        }
        if end.ends_with('\n') {
            self.pattern.truncate(self.pattern.trim_ascii_end().len());
            self.pattern.push_str("; ");
        }
        Some(len)
    }

    /// A bracketed group that is a body or a value. Any other is read as ordinary text.
    fn group(&mut self, text: &str, at: usize) -> Option<usize> {
        let (before, rest) = text.split_at(at);
        if let Some(len) = notation::bracketed_value_len(before, rest) {
            return Some(self.placeholder("value", len));
        }
        let opens_body = rest.starts_with('{')
            || (rest.starts_with('[') && head(&rest[1..], 16).trim_ascii_start().starts_with('{'));
        // PostgreSQL writes `Key (email)=(ann@example.com)`, and Spring `rejected value [ann]`.
        let opens_value = before.ends_with(")=")
            || before.ends_with("key value is ")
            || (!rest.starts_with('(') && (before.ends_with("value ") || before.ends_with("but was: ")));
        let opens_address = rest.starts_with('[')
            && locator::is_ip(leading(&rest[1..], |byte| byte.is_ascii_hexdigit() || byte == b':'));
        let opens_object = starts_with_any(&rest[1..], &["id=", "ID:", "Id:"])
            && (rest.starts_with('{') || before.ends_with(|c: char| c.is_ascii_alphabetic()));
        if !(opens_body || opens_value || opens_address || opens_object)
            || self.unclosed > MAX_UNCLOSED
            || self.nesting > MAX_NESTING
        {
            return None;
        }
        let Some(len) = bracketed_len(rest) else {
            self.unclosed += 1;
            // A payload that was cut short.
            return (rest.starts_with("{\"") && !context::is_complaint(rest))
                .then(|| self.placeholder("payload", rest.len()));
        };
        let group = &rest[..len];
        if opens_object {
            return context::is_printed_object(group).then(|| self.placeholder("payload", len));
        }
        if !opens_body {
            return Some(self.placeholder(if opens_value { "value" } else { "address" }, len));
        }
        let is_echo = context::introduces_payload(Around::new(text, at, at + len));
        let is_sole_evidence = !is_echo && (self.status.is_some() || (self.nesting == 1 && len == text.len()));
        self.body(group, is_echo, is_sole_evidence);
        Some(len)
    }

    /// A body with no known error field is data. But a response, or a body that is the whole error, is kept: its keys
    /// may simply be unfamiliar.
    fn body(&mut self, body: &str, is_echo: bool, is_sole_evidence: bool) {
        let summary = envelope::summary(body);
        let is_data = match &summary {
            Some(summary) => summary.is_empty() || (is_echo && !context::is_complaint(summary)),
            None => body.starts_with("{\"") && !context::is_complaint(body),
        };
        if is_data && !is_sole_evidence {
            push_placeholder(&mut self.pattern, "payload");
        } else if let Some(summary) = summary.filter(|summary| !summary.is_empty()) {
            self.write(&summary);
        } else {
            self.pattern.push_str(&body[..1]);
            self.write(&body[1..]);
        }
    }

    fn quotation(&mut self, text: &str, at: usize) -> Option<usize> {
        let is_bytes_literal =
            text[..at].strip_suffix('b').is_some_and(|before| !before.ends_with(|c: char| c.is_ascii_alphanumeric()));
        if self.nesting > MAX_NESTING
            || (text[..at].ends_with(|c: char| c.is_ascii_alphanumeric()) && !is_bytes_literal)
        {
            return None;
        }
        let (content, len) = quotation(&text[at..])?;
        let around = Around::new(text, at - usize::from(is_bytes_literal), at + len);
        if !number::starts_with_status(content) && context::quotes_value(content, around) {
            (self.note_value)(content);
            return Some(self.placeholder("value", len));
        }
        if is_bytes_literal && notation::is_binary(content) {
            return Some(self.placeholder("value", len));
        }
        let open = text[at..].chars().next()?;
        let start = self.pattern.len();
        self.pattern.push(open);
        if has_digit(content) && self.code(content, around) {
            self.pattern.push_str(content);
        } else if let Some((space, _)) =
            content.split_once(':').filter(|_| around.cue == "key" && !content.contains(' '))
        {
            // A cache key: its first part is the kind of record, and the rest says which.
            self.write(&content[..=space.len()]);
            push_placeholder(&mut self.pattern, "id");
        } else {
            self.write(content);
        }
        let written = &self.pattern[start + open.len_utf8()..];
        if written.starts_with(OPEN) && written.find(CLOSE) == Some(written.len() - CLOSE.len_utf8()) {
            self.pattern.remove(start);
        } else {
            self.pattern.push_str(&text[at + open.len_utf8() + content.len()..at + len]);
        }
        Some(len)
    }

    fn token(&mut self, text: &str, at: usize) -> Option<usize> {
        let rest = &text[at..];
        let sign = number_sign(text, at);
        let token = token_at(&rest[sign..]);
        if token.is_empty() {
            return None;
        }
        let len = sign + token.len();
        let around = Around::new(text, at, at + len);
        let is_word = token.bytes().all(|byte| byte.is_ascii_alphabetic());
        if !is_word && has_digit(token) && self.code(token, around) {
            self.pattern.push_str(&rest[..len]);
        } else if around.cue == "at" && around.before.ends_with("panicked at ") {
            // Only the line tells one `unwrap` from another.
            self.pattern.push_str(token.rsplit('/').next().unwrap_or(token));
        } else if !is_word && locator::is_email(token) && !token.contains("://") {
            push_placeholder(&mut self.pattern, "email");
        } else if let Some((name, more)) = context::bare_value(token, around) {
            (self.note_value)(&rest[..len + more]);
            return Some(self.placeholder(name, len + more));
        } else if let Some((name, more)) = notation::value(token, around).or_else(|| quantity(token, around)) {
            return Some(self.placeholder(name, len + more));
        } else if let Some(start) = context::fixed_start(token, around) {
            (self.note_value)(&token[start.len()..]);
            self.pattern.push_str(start);
            push_placeholder(&mut self.pattern, "value");
        } else if shape::is_opaque(token) {
            push_placeholder(&mut self.pattern, "id");
        } else if !is_word {
            locator::push_locator(&mut self.pattern, token);
        } else if number::is_part_of_date(token, around) {
            push_placeholder(&mut self.pattern, "time");
        } else {
            self.word(token);
        }
        Some(len)
    }

    fn word(&mut self, word: &str) {
        let is_counted = matches!(word, "attempt" | "time" | "item" | "row" | "record" | "error" | "unit" | "result")
            && self.pattern.ends_with("‹n› ");
        shape::push_atom(&mut self.pattern, word);
        if is_counted {
            self.pattern.push('s');
        }
    }

    /// Whether the token is a code, noting it if it is an HTTP status.
    fn code(&mut self, token: &str, around: Around<'_>) -> bool {
        let code = number::code(token, around);
        if let Some(Code::Http(status)) = code {
            self.status.get_or_insert(status);
        }
        code.is_some()
    }
}

fn page_title(html: &str) -> Option<&str> {
    html.split_once("<title>")?.1.split('<').next()
}

fn quantity(token: &str, around: Around<'_>) -> Option<(&'static str, usize)> {
    let is_numeric = token.starts_with(|c: char| c.is_ascii_digit()) && !locator::is_ip(token);
    is_numeric.then(|| number::quantity(token, around.after)).flatten()
}

/// The length of the minus or currency sign at `at`, if a number follows.
fn number_sign(text: &str, at: usize) -> usize {
    let sign = match text[at..].chars().next() {
        Some(sign @ ('-' | '+' | '$' | '€' | '£' | '¥')) => sign.len_utf8(),
        _ => return 0,
    };
    let is_free = !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    if is_free && text[at + sign..].starts_with(|c: char| c.is_ascii_digit()) { sign } else { 0 }
}

/// The word, number, name, path or URL with which `text` starts.
fn token_at(text: &str) -> &str {
    let is_letter = |c: char| c >= 'ª' && !('\u{2000}'..='\u{303f}').contains(&c) && !matches!(c, '«' | '»');
    if text.starts_with(is_unspaced) {
        return &text[..text.find(|c| !(is_unspaced(c) && c.is_alphabetic())).unwrap_or(text.len())];
    }
    let (mut end, mut has_slash, mut in_query) = (0, false, false);
    while let Some(byte) = text.as_bytes().get(end) {
        has_slash |= *byte == b'/';
        in_query |= *byte == b'?' && has_slash;
        end += match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'/' => 1,
            b'-' | b'.' | b':' | b'@' | b'+' | b'%' if end > 0 => 1,
            b'?' | b'=' | b'&' | b',' if in_query => 1,
            _ => match text[end..]
                .chars()
                .next()
                .filter(|c| is_letter(*c) && (!is_unspaced(*c) || (has_slash && c.is_alphabetic())))
            {
                Some(letter) => letter.len_utf8(),
                None => break,
            },
        };
    }
    without_trailing(&text[..end], |byte| matches!(byte, b'.' | b':' | b'-' | b'?' | b','))
}
