//! HL7 version 2, whose fields have numbers and places instead of names.

use super::pattern::push_placeholder;
use super::text::{Around, is_digits, leading};
use super::vocabulary::Words;

const SEGMENTS: Words = Words::of(
    "msh evn pid pd1 nk1 pv1 pv2 orc obr obx nte al1 dg1 pr1 gt1 in1 in2 ft1 mrg rxa rxe rxo rxr sch spm txa",
);
/// The facilities, the time, the security field and the control id, counted in bars from `MSH`.
const HEADER_DATA: [usize; 5] = [3, 5, 6, 7, 9];
const HEADER_FIELDS: usize = 11;

/// Writes the header or the field's position with which `text` starts, and returns its length.
pub fn push(pattern: &mut String, text: &str) -> Option<usize> {
    let (segment, rest) = text.split_at_checked(3)?;
    if !rest.starts_with(['|', '^', '-', '.']) || segment.bytes().any(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    if text.starts_with("MSH|^~") {
        return Some(push_header(pattern, text));
    }
    let position = leading(rest, |byte| byte.is_ascii_digit() || matches!(byte, b'^' | b'-' | b'.'));
    let position = position.trim_end_matches(['^', '-', '.']);
    let len = segment.len() + position.len();
    if text[len..].starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    if let Some((_, field)) = position.strip_prefix('^').and_then(|numbers| numbers.split_once('^')) {
        // In `OBX^3^5`, 3 says which of the message's results it is, and 5 which field.
        if !segment.starts_with(|c: char| c.is_ascii_uppercase()) {
            return None;
        }
        pattern.extend([segment, "^‹n›^", field]);
        return Some(len);
    }
    let is_field = position.get(1..)?.split(['.', '-']).all(|number| is_digits(number) && number.len() <= 2);
    (is_field && SEGMENTS.has(segment)).then(|| {
        pattern.push_str(&text[..len]);
        len
    })
}

/// `207` in `ERR|^^^207` and in `ERR|||207^Internal error`.
pub fn is_error_code(token: &str, around: Around<'_>) -> bool {
    (around.before.ends_with('^') || around.after.starts_with('^'))
        && token.len() == 3
        && is_digits(token)
        && around.before.contains("ERR|")
}

/// Masks the header's data, but keeps the applications and the message type.
fn push_header(pattern: &mut String, text: &str) -> usize {
    let header = leading(text, |byte| byte >= b' ');
    let mut len = 0;
    // What follows the last bar may be the error's own text.
    for (index, field) in header.split_inclusive('|').take(HEADER_FIELDS).take_while(|f| f.ends_with('|')).enumerate() {
        if HEADER_DATA.contains(&index) {
            push_placeholder(pattern, "value");
            pattern.push('|');
        } else {
            pattern.push_str(&field.replace('‹', "<").replace('›', ">"));
        }
        len += field.len();
    }
    len
}
