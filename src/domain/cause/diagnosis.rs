//! Whether a dead letter is worth replaying as it is, judged from its fingerprint.

use super::fingerprint::{Fingerprint, Piece};
use crate::domain::letter::Category;

/// A category, why it was chosen, and what to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diagnosis {
    pub category: Category,
    /// A short clause: "the target timed out".
    pub reason: &'static str,
    pub advice: &'static str,
}

const fn transient(reason: &'static str, advice: &'static str) -> Diagnosis {
    Diagnosis { category: Category::Transient, reason, advice }
}

const fn permanent(reason: &'static str, advice: &'static str) -> Diagnosis {
    Diagnosis { category: Category::Permanent, reason, advice }
}

const fn unknown(reason: &'static str, advice: &'static str) -> Diagnosis {
    Diagnosis { category: Category::Unknown, reason, advice }
}

const WAIT: &str = "Wait until the target is healthy, then replay.";
const CORRECT: &str = "Correct the data in the source system and extract it again. Unchanged, it will fail again.";
const ESCALATE: &str =
    "Replay one letter to see whether it still fails. If it does, escalate with its link or correlation id.";

const TIMEOUT: Diagnosis = transient(
    "the target timed out",
    "Wait until the target is healthy, then replay. It may have done the work before it timed out, so check that a \
     repeat is safe.",
);
const UNREACHABLE: Diagnosis = transient("the target could not be reached", WAIT);
const UNAVAILABLE: Diagnosis = transient("the target was unavailable", WAIT);
const THROTTLED: Diagnosis =
    transient("the target limited the rate", "Wait for the limit to reset, then replay slowly.");
const CONTENDED: Diagnosis =
    transient("other work held the same data", "Replay slowly, so that the letters do not compete again.");
const DENIED: Diagnosis =
    permanent("access was refused", "Renew the credentials or grant the permission, then replay.");
const UNTRUSTED: Diagnosis =
    permanent("the certificate was not accepted", "Renew the certificate or correct the trust settings, then replay.");
const DUPLICATE: Diagnosis = permanent(
    "it conflicts with an existing record",
    "Check whether the target already has this record. If so, discard the letter; if not, correct the data.",
);
const INCOMPLETE: Diagnosis = permanent(
    "a required field is missing",
    "Fix the mapping, or add the field in the source system and extract the record again.",
);
const MISMATCH: Diagnosis =
    permanent("the message does not fit the target's schema", "Fix the mapping or the schema, then replay.");
const MALFORMED: Diagnosis = permanent("the data could not be parsed", CORRECT);
const INVALID: Diagnosis = permanent("the data was rejected", CORRECT);
const ABSENT: Diagnosis = permanent(
    "something it refers to does not exist",
    "Create the missing record or correct the reference, then replay.",
);
const BUG: Diagnosis = unknown(
    "the handler crashed, on bad data or a bug",
    "Escalate to the handler's owners with the letter's link or correlation id, and replay after their fix.",
);
const SERVER_FAULT: Diagnosis = unknown("the target failed without saying why", ESCALATE);
const UNRESOLVED: Diagnosis = unknown(
    "the host name was not found",
    "Check the host name. If it is right, DNS was at fault and a replay should work.",
);
const MIXED: Diagnosis = unknown("the error has signs of both a passing and a lasting fault", ESCALATE);
const UNRECOGNISED: Diagnosis = unknown("the error is not of a known kind", ESCALATE);

/// Phrases between bars, sought in lower-case text, and what they mean. The first match counts.
type Signs = &'static [(&'static str, &'static Diagnosis)];

const LASTING: Signs = &[
    ("certificate|x509|pkix", &UNTRUSTED),
    (
        "unauthorized|unauthenticated|forbidden|denied|authentication failed|not authorized|lacks permission|\
         invalid_grant|credentials|token expired|expired token|jwt expired|wrongpass|noauth|eacces",
        &DENIED,
    ),
    ("duplicate|unique constraint|uniqueviolation|already exists|alreadyexists|already been taken", &DUPLICATE),
    (
        "keyerror|keynotfound|required|missing|not null|not-null|notnull|be null|be blank|be empty|\
         undefined array key",
        &INCOMPLETE,
    ),
    (
        "no such column|no such table|unknown column|unknown field|undefinedcolumn|undefinedtable|\
         unrecognized field|unrecognizedproperty|unexpected keyword",
        &MISMATCH,
    ),
    (
        "jsondecode|jsonparse|jsonexception|jsonreader|syntaxerror|syntax error|parseerror|parsererror|\
         parseexception|formatexception|unmarshal|deserializ|malformed|valid json|unicodedecode|cannot parse|\
         to parse|not parse|not be parsed",
        &MALFORMED,
    ),
    (
        "validation|constraint|violat|invalid|not a valid|not valid|must be|must not|should be|is not an |too long|\
         too large|too big|too small|unsupported|not supported|unprocessable|bad request|declined|\
         insufficient funds",
        &INVALID,
    ),
];

const PASSING: Signs = &[
    (
        "deadlock|is locked|lock wait|lock timeout|could not serialize|serializationfailure|sqlite_busy|\
         optimisticlock|obtain lock|acquire lock",
        &CONTENDED,
    ),
    ("rate limit|ratelimit|rate exceeded|throttl|too many requests|slow down|slowdown", &THROTTLED),
    (
        "timed out|timeout|timedout|deadline exceeded|deadlineexceeded|deadline_exceeded|deadline has elapsed|\
         execution expired",
        &TIMEOUT,
    ),
    (
        "connection refused|connectionrefused|econnrefused|connection reset|connectionreset|econnreset|\
         connection aborted|broken pipe|epipe|hang up|unreach|no route to host|closed connection|connection closed|\
         closed the connection|connection was closed|other side closed|lost connection|connection lost|gone away|\
         link failure|connectexception|failed to connect|could not connect|couldn't connect|eai_again|\
         temporary failure|empty reply|server disconnected|: eof|ended prematurely",
        &UNREACHABLE,
    ),
    (
        "unavailable|bad gateway|try again|temporarily|overloaded|too many connections|too many clients|\
         pool exhausted|circuit breaker|circuitbreaker|used memory|shutting down|starting up|clusterdown|\
         loading the dataset",
        &UNAVAILABLE,
    ),
];

/// Too common in other errors to count unless nothing else does.
const FAINT: Signs = &[
    (
        "nullpointer|nullreference|nil pointer|nilclass|for nil| on null|nonetype| of undefined| of null|classcast|\
         outofbounds|index out of|indexerror|by zero|not a function|panicked at",
        &BUG,
    ),
    ("enotfound|no such host|unknownhost|name or service not known|resolve host", &UNRESOLVED),
    ("not found|notfound|no such|not exist|doesnotexist|doesn't exist|couldn't find|lookuperror|enoent", &ABSENT),
    (
        "valueerror|argumenterror|argumentexception|out of range|rejected|not allowed to|not enabled|illegal |\
         unknown variant|unknown tenant|unknown event|unknown type|blocked|suspended|exceeds|has no |is expired|\
         has expired|insufficient|not permitted|cannot convert|not convert|conversion| expected |not match|mismatch|\
         not defined|is undefined|unrecognized|unknown time|unparseable|no entry",
        &INVALID,
    ),
];

/// A needless replay of a lasting fault costs more than a look, so conflicting signs give Unknown.
pub fn diagnose(fingerprint: &Fingerprint) -> Diagnosis {
    let text = searchable(fingerprint);
    let find = |signs: Signs| {
        signs
            .iter()
            .find(|(phrases, _)| phrases.split('|').any(|phrase| text.contains(phrase)))
            .map(|(_, diagnosis)| **diagnosis)
    };
    let lasting = find(LASTING);
    let passing = match fingerprint.status {
        Some(401 | 403 | 407) => return DENIED,
        Some(404 | 410) => return ABSENT,
        Some(409) => return find(PASSING).map_or(DUPLICATE, |_| MIXED),
        Some(408 | 504 | 522 | 524) => Some(TIMEOUT),
        Some(423 | 425) => Some(CONTENDED),
        Some(429) => Some(THROTTLED),
        Some(502 | 503 | 521 | 523 | 529) => Some(UNAVAILABLE),
        Some(400..500) => return lasting.unwrap_or(INVALID),
        None if has_mail_status(&text, b'4') => return UNAVAILABLE,
        None if has_mail_status(&text, b'5') => return lasting.unwrap_or(INVALID),
        _ => find(PASSING).filter(|sign| *sign != UNAVAILABLE || !is_unavailable_for_good(&text)),
    };
    let faint = find(FAINT);
    match (lasting, passing) {
        (_, None) if faint == Some(BUG) => BUG,
        (Some(_), Some(_)) => MIXED,
        (None, Some(_)) if faint.is_some() => MIXED,
        (Some(diagnosis), None) | (None, Some(diagnosis)) => diagnosis,
        (None, None) if fingerprint.status.is_some_and(|status| status >= 500) => SERVER_FAULT,
        (None, None) => faint.unwrap_or(UNRECOGNISED),
    }
}

/// A mailbox or a product that is unavailable may well stay so, unlike a service.
fn is_unavailable_for_good(text: &str) -> bool {
    const LASTING_THINGS: &str = "mailbox|product|item|sku|coupon|feature|username|in this region|in this country";
    let Some((subject, rest)) = text.split_once("unavailable") else { return false };
    !["service", "server", "temporarily"].iter().any(|word| subject.contains(word))
        && LASTING_THINGS.split('|').any(|thing| subject.contains(thing) || rest.trim_start().starts_with(thing))
}

/// The class and the pattern in lower case, without quoted names: a column called "timeout" is no timeout.
fn searchable(fingerprint: &Fingerprint) -> String {
    let mut text = fingerprint.class.clone().unwrap_or_default();
    for piece in fingerprint.pieces() {
        let Piece::Text(piece) = piece else { continue };
        for word in piece.split(' ').filter(|word| word.matches(['\'', '"']).count() < 2) {
            text.push(' ');
            text.push_str(word);
        }
    }
    text.make_ascii_lowercase();
    text
}

/// SMTP says itself whether a failure will pass (`4.7.0`) or last (`5.1.1`).
fn has_mail_status(text: &str, kind: u8) -> bool {
    text.as_bytes()
        .windows(5)
        .any(|code| matches!(*code, [b' ' | b'\'' | b'-', first, b'.', b'0'..=b'7', b'.'] if first == kind))
}
