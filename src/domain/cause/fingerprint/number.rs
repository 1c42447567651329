//! Numbers: a code is part of the cause, a quantity is not.

use super::hl7;
use super::shape::SCHEMA_PARTS;
use super::text::{
    Around, has_digit, head, is_capitalised, is_digits, leading, leading_word, starts_with_any, tail, words,
};
use super::vocabulary::Words;

const HTTP_STATUSES: Words = Words::of(
    "200 201 202 204 301 302 303 304 307 308 400 401 402 403 404 405 406 407 408 409 410 411 412 413 414 415 416 417 \
     418 421 422 423 424 425 426 428 429 431 451 499 500 501 502 503 504 505 507 508 511 520 521 522 523 524 525 529",
);
const SMTP_REPLIES: Words = Words::of("421 450 451 452 454 530 535 550 551 552 553 554");
const HTTP_CUES: Words =
    Words::of("http https status statuscode httpstatus response returned responded replied answered");
const CODE_CUES: Words = Words::of(
    "code errno sqlstate error err errcode exit signal smtp state rc reply hresult reason substatus subcode sqlcode errorcode retcode returncode resultcode exitcode refusal fehlercode fehler erreur errore erro codice codigo foutcode",
);
/// The kinds of code that are data.
const DATA_CODES: Words =
    Words::of("zip postal post country area coupon promo discount product tracking verification byte");
/// The first words of reason phrases.
const REASONS: Words = Words::of(
    "bad unauthorized payment forbidden not method conflict gone precondition payload request unsupported \
     unprocessable locked too internal service gateway client server moved",
);
const TIME_UNITS: Words = Words::of(
    "ns us µs ms s m h d sec secs second seconds millis millisecond milliseconds min mins minute minutes hour hours \
     day days",
);
const OTHER_UNITS: Words = Words::of(
    "b kb mb gb kib mib gib byte bytes eur usd gbp jpy chf cad aud inr brl sek nok dkk pln mxn cny kg lb cm mm \
     tb tib czk huf ron nzd sgd hkd zar krw aed",
);
const CALENDAR: Words = Words::of(
    "jan feb mar apr may jun jul aug sep oct nov dec january february march april june july august september october \
     november december mon tue wed thu fri sat sun utc gmt cet cest est edt pst pdt cst cdt mst mdt bst eet eest msk jst kst sgt aest aedt am pm",
);

pub enum Code {
    Http(u16),
    Other,
}

/// Whether a token with digits is the code of an error or a status.
pub fn code(token: &str, around: Around<'_>) -> Option<Code> {
    if token.len() > 10 {
        return None;
    }
    let cue = around.cue;
    let is_hresult = token.len() == 10 && token.starts_with("0x8");
    if is_hresult
        || (is_capitalised(token) && SCHEMA_PARTS.has(cue))
        || (cue == "data" && CODE_CUES.has(around.word_before(2)))
        || numbers_field(token, around)
        || hl7::is_error_code(token, around)
    {
        return Some(Code::Other);
    }
    let (http, smtp) = (HTTP_STATUSES.has(token), SMTP_REPLIES.has(token));
    let is_cued = (CODE_CUES.has(cue) && !DATA_CODES.has(around.word_before(2)) && !around.before.ends_with('#'))
        || follows_foreign_code_cue(around);
    if !(http || smtp) {
        let is_enhanced_smtp = token.len() <= 8
            && token.starts_with(['4', '5'])
            && token.split('.').filter(|part| is_digits(part)).count() == 3;
        let is_status = token.len() <= 3 && is_digits(token) && matches!(cue, "status" | "Status" | "HTTP");
        let is_plain = token.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
        // After `error:` comes the message, which may well start with an id.
        let opens_message =
            around.mark() == Some(':') && const { Words::of("error reason") }.has(cue) && token.len() > 3;
        // `(1062, "Duplicate entry")`, `failed with 17`, `declined (51)`.
        let is_outcome = const { Words::of("failed rejected declined refused returned exited") }
            .has_any_in(if cue == "with" { around.before } else { cue });
        let is_bare_code = is_digits(token)
            && ((around.before == "(" && around.after.starts_with(", "))
                || (is_outcome
                    && token.len() <= 4
                    && (cue == "with" || around.mark() == Some('('))
                    && around.ends_clause()));
        return (is_enhanced_smtp
            || is_status
            || is_bare_code
            || (is_cued && is_plain && !opens_message && !has_unit(around)))
        .then_some(Code::Other);
    }
    if has_unit(around) || is_measure(around) {
        return None;
    }
    let is_set_off =
        around.mark().is_none_or(|mark| !mark.is_ascii_alphanumeric() && !matches!(mark, '#' | '$' | '=' | ','));
    let reason =
        leading_word(around.after.trim_start_matches(", message='").trim_start_matches([' ', '(', ':', '-', ',', '"']));
    let has_reason = REASONS.has(reason) && (is_capitalised(reason) || is_set_off);
    let previous = around.before.trim_ascii_end().rsplit(' ').next().unwrap_or_default();
    let follows_url = previous.contains('/');
    let is_http = HTTP_CUES.has(cue)
        || (matches!(cue, "with" | "of") && HTTP_CUES.has(around.word_before(2)))
        || has_reason
        || follows_url;
    let is_mail = around.after.get(1..3).is_some_and(|next| matches!(next, "4." | "5."))
        || words(around.before).any(|word| word.eq_ignore_ascii_case("smtp"));
    let is_failure = token.starts_with(['4', '5']);
    if http && !is_mail && !token.starts_with('2') && (is_http || (is_cued && is_failure && !smtp)) {
        return token.parse().ok().map(Code::Http);
    }
    let is_index = around.after.starts_with(']') && !around.before.ends_with(" [") && around.before != "[";
    let is_reply = matches!(cue, "got" | "received" | "with" | "said" | "returned")
        || matches!(around.next_word(), "from" | "response" | "error");
    (is_cued || is_http || is_mail || (is_failure && ((is_set_off && !is_index) || is_reply))).then_some(Code::Other)
}

/// `(length: 503)` or `(found: 503, maximum: 80)`: a size that only looks like a status.
fn is_measure(around: Around<'_>) -> bool {
    const MEASURES: Words = Words::of("length len size count total max maximum min minimum offset position");
    let label = around.before.trim_end_matches([' ', ':', '=']).strip_suffix(around.cue).unwrap_or_default();
    let opens_field = label.trim_ascii_end().ends_with(['(', '[', ',']);
    let is_beside_bound = label.trim_end_matches(char::is_alphabetic).ends_with('(')
        && starts_with_any(around.after, &[", max:", ", maximum", ", máximo"])
        && !(HTTP_CUES.has(around.cue) || CODE_CUES.has(around.cue));
    (opens_field && MEASURES.has(around.cue)) || is_beside_bound
}

/// Cues that are not spelled in ASCII.
fn follows_foreign_code_cue(around: Around<'_>) -> bool {
    let label = around.before.trim_end_matches([' ', ':', '=', '：']);
    !tail(label, 6).is_ascii()
        && ["од ошибки", "шибка", "错误码", "错误代码", "エラーコード", "오류 코드"]
            .iter()
            .any(|cue| label.ends_with(cue))
}

/// Whether the number names a field: `field 39`, `parameter $2`, `column index 3`. A bare `column 7` does so only after
/// `row`; otherwise it is a position in a text.
fn numbers_field(token: &str, around: Around<'_>) -> bool {
    const NUMBERED: Words = Words::of("field parameter param argument tag");
    if token.len() > 4 || !is_digits(token) {
        return false;
    }
    let label = around.before.trim_end_matches([' ', '#', '$', '=']);
    if !label.ends_with(|c: char| c.is_ascii_alphabetic()) {
        return false;
    }
    let noun = around.word_before(1);
    let is_numbered = NUMBERED.has(noun)
        || (noun.eq_ignore_ascii_case("column") && around.word_before(2).eq_ignore_ascii_case("row"))
        || (matches!(noun, "index" | "number")
            && (NUMBERED.has(around.word_before(2)) || around.word_before(2).eq_ignore_ascii_case("column")));
    // In `Argument #1 ($id)`, the name follows.
    is_numbered && !has_unit(around) && !around.after.starts_with(" ($")
}

/// `503 Service Unavailable`, or just `503`.
pub fn starts_with_status(text: &str) -> bool {
    let first = leading(text, |byte| byte != b' ');
    first.starts_with(['4', '5']) && (HTTP_STATUSES.has(first) || SMTP_REPLIES.has(first))
}

fn has_unit(around: Around<'_>) -> bool {
    let word = around.next_word();
    TIME_UNITS.has(word)
        || OTHER_UNITS.has(word)
        || matches!(word, "rows" | "items" | "records" | "characters" | "results")
}

/// The placeholder for a token that starts with a digit and is a quantity or a time, and how many of the bytes
/// `after` it are its unit.
pub fn quantity(token: &str, after: &str) -> Option<(&'static str, usize)> {
    let number = leading(token, |byte| byte.is_ascii_digit() || byte == b'.');
    let suffix = &token[number.len()..];
    if suffix.is_empty() {
        let unit = after.strip_prefix(' ').map(leading_word).unwrap_or_default();
        return Some(match unit {
            _ if TIME_UNITS.has(unit) => ("duration", unit.len() + 1),
            _ if OTHER_UNITS.has(unit) => ("n", unit.len() + 1),
            _ => ("n", 0),
        });
    }
    if suffix.starts_with(['-', '/', ':'])
        && number.len() <= 4
        && words(suffix).all(|word| matches!(word, "T" | "Z") || CALENDAR.has(word))
    {
        let is_time = token.bytes().filter(|byte| b"-/:".contains(byte)).count() >= 2;
        return Some((if is_time { "time" } else { "n" }, 0));
    }
    if OTHER_UNITS.has(suffix) {
        return Some(("n", 0));
    }
    suffix
        .split(|c: char| c.is_ascii_digit() || c == '.')
        .all(|unit| unit.is_empty() || TIME_UNITS.has(unit))
        .then_some(("duration", 0))
}

/// A month, weekday or time zone beside a number.
pub fn is_part_of_date(word: &str, around: Around<'_>) -> bool {
    let is_beside_number = || {
        around.mark().is_some_and(|mark| mark.is_ascii_digit())
            || has_digit(head(around.after, 3))
            || CALENDAR.has(around.next_word())
    };
    is_capitalised(word) && is_beside_number() && CALENDAR.has(word)
}
