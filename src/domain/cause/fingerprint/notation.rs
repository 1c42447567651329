//! Values in a standard notation, whose parts would each pass for a word or a code.

use super::text::{Around, head, is_digits, leading, words};
use super::vocabulary::Words;

/// In German, French, Spanish, Portuguese, Italian and Dutch.
const MONTHS: Words = Words::of(
    "januar februar märz april mai juni juli august september oktober november dezember janvier février mars avril \
     juin juillet août septembre octobre novembre décembre enero febrero marzo abril mayo junio julio agosto \
     septiembre octubre noviembre diciembre janeiro fevereiro março maio junho julho setembro outubro novembro \
     dezembro gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre januari februari maart mei \
     augustus",
);

/// The placeholder for a value that starts with `token`, and how many of the bytes after it belong to it.
pub fn value(token: &str, around: Around<'_>) -> Option<(&'static str, usize)> {
    if is_hex_address(token) {
        return Some(("address", 0));
    }
    if is_digits(token) {
        return rest_of_date(token, around.after).map(|len| ("time", len));
    }
    rest_of_iban(token, around.after).or_else(|| base64_padding(token, around.after)).map(|len| ("id", len))
}

/// A MAC address, or an IPv6 address in full.
fn is_hex_address(token: &str) -> bool {
    let has_groups = |count: usize, widths: std::ops::RangeInclusive<usize>| {
        token.split(':').all(|group| widths.contains(&group.len())) && token.split(':').count() == count
    };
    token.len() >= 15
        && token.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b':')
        && (has_groups(6, 2..=2) || has_groups(8, 1..=4))
}

/// `3. März 2026`, `3 de marzo de 2026`.
fn rest_of_date(day: &str, after: &str) -> Option<usize> {
    fn past_gap(text: &str) -> Option<&str> {
        text.strip_prefix(" de ").or_else(|| text.strip_prefix(' '))
    }
    let rest = past_gap(after.strip_prefix('.').unwrap_or(after)).filter(|_| day.len() <= 2)?;
    let month = leading(rest, |byte| byte != b' ');
    let rest = past_gap(&rest[month.len()..]).filter(|_| MONTHS.has(month))?;
    (leading(rest, |byte| byte.is_ascii_digit()).len() == 4).then(|| after.len() - rest.len() + 4)
}

/// An IBAN in groups of four.
fn rest_of_iban(first: &str, after: &str) -> Option<usize> {
    let [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9'] = first.as_bytes() else { return None };
    let (mut len, mut end, mut digits) = (0, 0, 0);
    while let Some(rest) = after[len..].strip_prefix(' ') {
        let group = leading(rest, |byte| byte.is_ascii_alphanumeric());
        if !(1..=4).contains(&group.len()) || group.contains(|c: char| c.is_ascii_lowercase()) {
            break;
        }
        len += 1 + group.len();
        let count = group.bytes().filter(u8::is_ascii_digit).count();
        if count > 0 {
            (end, digits) = (len, digits + count);
        }
        if group.len() < 4 {
            break;
        }
    }
    (digits >= 10).then_some(end)
}

/// Padding gives base64 away, even if it has no digit. A key with an empty value has a single `=`.
fn base64_padding(token: &str, after: &str) -> Option<usize> {
    let rest = after.strip_prefix("==")?;
    let is_padded = token.len() >= 22 && token.len() % 4 == 2 && (rest.is_empty() || rest.starts_with([' ', ',', ')']));
    (is_padded && !token.contains(['.', ':'])).then_some(2)
}

/// Whether a bytes literal holds binary data, and no words that may be a server's answer.
pub fn is_binary(content: &str) -> bool {
    content.matches("\\x").nth(1).is_some() && words(content).all(|word| word.len() < 6)
}

/// The length of Node's `<Buffer 0a ff>`, or of the zone after a time: `[Europe/Paris]`.
pub fn bracketed_value_len(before: &str, rest: &str) -> Option<usize> {
    const AREAS: Words = Words::of("africa america asia atlantic australia europe pacific etc");
    if rest.starts_with("<Buffer ") {
        return head(rest, 200).find('>').map(|end| end + 1);
    }
    let zone = rest.strip_prefix('[').filter(|_| before.ends_with(|c: char| c.is_ascii_digit() || c == 'Z'))?;
    let (zone, _) = head(zone, 40).split_once(']')?;
    AREAS.has(zone.split_once('/')?.0).then_some(zone.len() + 2)
}
