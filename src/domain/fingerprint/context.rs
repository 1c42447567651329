//! Tells values from names by the words around them: `parsing "abc"` holds a value, `column "zip"` a name.

use super::text::{Around, Words, is_capitalised, last_word, leading, starts_with_any, words};

/// What follows these is part of the program or its schema.
const NAME_CUES: Words = Words(
    "field fields column columns key keys property properties attribute attributes parameter parameters param argument \
     arguments method function class type table relation constraint index option command module header variable \
     element member reading path schema queue topic scope permission role event action operation setting",
);
/// What follows these is the input that was refused.
const VALUE_CUES: Words = Words(
    "value input got received parsing string literal entry token character char given actual variant near provided \
     saw parse case",
);
/// Whoever or whatever a message is about.
const SUBJECTS: Words = Words(
    "tenant org organization organisation workspace merchant customer user username account client company \
     recipient employee patient owner contact member vendor supplier partner shop store product sku coupon",
);
/// Subjects that go by a bare lower-case name.
const TENANTS: Words = Words("tenant org organization organisation workspace merchant");
/// Common names of fields and of parts of systems. A phrase that ends in one is not a person or a bad value.
const THINGS: Words = Words(
    "id name email mail phone address zip code city country state status date time number amount price total \
     quantity currency type key token url uri method account service server api gateway database db cache config \
     configuration settings quota limit plan header context record profile request response error exception order \
     payment invoice data value field schema queue storage cloud line item subscription credentials access balance \
     lookup sync title description street company reference category version role password google microsoft amazon \
     aws azure apple stripe salesforce oracle sap",
);
/// What is invalid when the word after it is the bad value itself.
const VALUE_KINDS: Words = Words(
    "value currency country locale language timezone date email phone sku coupon amount quantity number uuid code \
     string",
);
const FAULTS: Words = Words(
    "invalid unknown unsupported unrecognized unrecognised illegal malformed bad incorrect unparseable unparsable expired",
);
const CONVERSIONS: Words = Words("invalid convert conversion parse cast incorrect bad");
const CONVERTED: Words = Words("value input literal string syntax format uri url date time uuid number decimal");
const DEMANDS: Words = Words("missing required requires expected expecting");
const TYPES: Words =
    Words("string str number int integer float bool boolean object array list dict null nil undefined nonetype eof");
const COMPLAINTS: Words = Words(
    "required missing invalid must cannot can not should failed error errors denied blank taken exceeded expected \
     refused timeout too unknown unsupported already expired empty negative unauthorized forbidden",
);
const GRAMMAR: Words = Words(
    "is are was has have had does did not no and or the a an in on at to of for with from by cannot can could must \
     should already exceeded exceeds still lacks",
);
const PARTICLES: Words = Words("de la van der von den del da di le bin al el dos du");
/// What follows a value that was refused.
const VERDICTS: &[&str] = &[
    " is not a valid",
    " is not valid",
    " is not one of",
    " is not of type",
    " is not a number",
    " is not a '",
    " was not in a correct",
    " was not recognized",
    " could not be parsed",
    " as ",
    " is an invalid start",
    " is an invalid JSON",
    " is invalid after",
    " isn't a valid",
];

/// What follows a value or a field alike, so that the quotation's own look must decide.
const LOOSE_VERDICTS: &[&str] = &[" does not match", " is too "];

/// Whether a body is the message that failed, echoed, and so none of its fields is a report.
pub fn introduces_payload(around: Around<'_>) -> bool {
    Words("payload input value record params args").has(around.cue())
}

/// Whether the value of `key=value` is data, by the last word of the key.
pub fn is_data_key(word: &str) -> bool {
    matches!(word, "id" | "Id" | "ID" | "value" | "Value" | "input") || SUBJECTS.has(word)
}

/// Whether text that might be a payload reports a failure instead.
pub fn is_complaint(text: &str) -> bool {
    COMPLAINTS.has_any_in(super::text::head(text, 2000))
}

/// Whether a quotation holds a value.
pub fn quotes_value(content: &str, around: Around<'_>) -> bool {
    let (cue, earlier) = (around.cue(), around.word_before(2));
    let is_single_word = !content.contains(' ');

    if names_thing(content)
        || (!is_single_word && content.len() > 24 && is_complaint(content) && !content.starts_with('<'))
    {
        return false;
    }
    if NAME_CUES.has(cue) && !matches!((earlier, cue), ("for", "type"))
        || starts_with_any(around.after, &[" is required", " is missing", " is a required", " must "])
    {
        return false;
    }
    if DEMANDS.has(cue) || (DEMANDS.has(earlier) && !matches!(cue, "got" | "received" | "was" | "found")) {
        return false;
    }
    if matches!(cue, "got" | "received" | "was") && TYPES.has(content) && !matches!(content, "null" | "nil") {
        return false;
    }
    let is_refused_conversion = around.mark() == Some(':') && {
        let clause = around.before.trim_end_matches([' ', ':']).rsplit(": ").next().unwrap_or_default();
        CONVERSIONS.has_any_in(clause) && (CONVERTED.has_any_in(clause) || TYPES.has(cue))
    };
    (VALUE_CUES.has(cue) && (cue != "parse" || around.mark() == Some(':') || !around.ends_clause()))
        || is_subject(around)
        || is_refused(around)
        || (earlier.eq_ignore_ascii_case("invalid")
            && !cue.is_empty()
            && !GRAMMAR.has(cue)
            && around.mark() != Some(':'))
        || (cue == "found" && earlier != "not")
        || (around.mark() == Some('=') && is_data_key(cue))
        || is_refused_conversion
        || starts_with_any(around.after, VERDICTS)
        || (starts_with_any(around.after, LOOSE_VERDICTS)
            && !content.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_'))
}

/// Follows `customer`, `customer id` or `customer not found:`.
fn is_subject(around: Around<'_>) -> bool {
    let cue = around.cue();
    if SUBJECTS.has(cue) {
        // After `update customer:` comes a cause, and after `unknown customer:` or `(customer:` a customer.
        let label = around.before.trim_end_matches([' ', ':']);
        let starts_field =
            label.strip_suffix(cue).is_some_and(|start| start.trim_ascii_end().ends_with(['(', '[', ',']));
        return around.mark() != Some(':')
            || starts_field
            || FAULTS.has(around.word_before(2))
            || around.word_before(2) == "such";
    }
    (matches!(cue, "id" | "Id" | "ID" | "name" | "named" | "code") && SUBJECTS.has(around.word_before(2)))
        || (cue == "found" && SUBJECTS.has(around.word_before(3)))
}

/// The placeholder for an unquoted value that starts with `word`, and how many of the bytes after it belong to it.
pub fn bare_value(word: &str, around: Around<'_>) -> Option<(&'static str, usize)> {
    let cue = around.cue();
    if cue.len() < 2 {
        return None;
    }
    if is_name_word(word)
        && let Some(rest) = rest_of_name(word, around)
    {
        return Some(("name", rest));
    }
    let is_value = match around.mark() {
        Some('=') => is_data_key(cue),
        Some(':') => {
            around.ends_clause()
                && (is_subject(around) || is_refused(around))
                && !is_complaint(word)
                && !word.ends_with("ed")
        }
        _ if TENANTS.has(cue) => is_tenant(word, around),
        _ if matches!(cue, "currency" | "country" | "coupon" | "locale" | "sku" | "SKU") => {
            is_shouted(word)
                || (is_refused(around)
                    && !GRAMMAR.has(word)
                    && (around.ends_clause() || GRAMMAR.has(around.next_word())))
        }
        _ => false,
    };
    (is_value && !names_thing(word)).then_some(("value", 0))
}

/// The kind of job in `Job 62 (sync-acme)`, whose second half is usually its subject.
pub fn job_kind<'a>(word: &'a str, around: Around<'_>) -> Option<&'a str> {
    let is_job_name =
        around.after.starts_with(')') && around.before.ends_with(" (") && Words("job task").has(around.word_before(1));
    word.split_inclusive('-')
        .next()
        .filter(|kind| is_job_name && kind.len() < word.len() && !names_thing(&word[kind.len()..]))
}

fn names_thing(text: &str) -> bool {
    !text.contains(['@', '<', '{', '-']) && THINGS.has(last_word(text))
}

fn is_shouted(word: &str) -> bool {
    word.len() > 1 && word.is_ascii() && is_capitalised(word) && !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Follows `unknown currency:`.
fn is_refused(around: Around<'_>) -> bool {
    let kind = around.cue();
    VALUE_KINDS.has(kind)
        && (FAULTS.has(around.word_before(2))
            || (VALUE_KINDS.has(around.word_before(2)) && FAULTS.has(around.word_before(3))))
}

/// `for tenant acme` and `tenant acme is over quota`, but not `tenant suspended` or `tenant lookup failed`.
fn is_tenant(word: &str, around: Around<'_>) -> bool {
    let follows_preposition = matches!(around.word_before(2), "for" | "in" | "of" | "on" | "from" | "to" | "by");
    let is_whole = GRAMMAR.has(around.next_word())
        || (follows_preposition && around.ends_clause())
        || around.after.starts_with([':', ')', ']', ',']);
    is_whole && !GRAMMAR.has(word) && !COMPLAINTS.has(word) && !word.ends_with("ed")
}

fn is_name_word(word: &str) -> bool {
    is_capitalised(word) || word.as_bytes().first().is_some_and(|byte| !byte.is_ascii())
}

/// How far a person's or a company's name goes on after its first word, if that is what stands here.
fn rest_of_name(first: &str, around: Around<'_>) -> Option<usize> {
    let (cue, earlier) = (around.cue(), around.word_before(2));
    let follows_subject = is_subject(around);
    let follows_preposition = around.before.ends_with(' ')
        && around.mark() != Some(':')
        && match cue {
            "for" | "by" => !DEMANDS.has(earlier) && !VALUE_CUES.has(earlier) && !matches!(earlier, "error" | "errors"),
            "to" | "from" => matches!(
                earlier,
                "email"
                    | "mail"
                    | "sms"
                    | "SMS"
                    | "send"
                    | "sent"
                    | "deliver"
                    | "ship"
                    | "assigned"
                    | "refund"
                    | "payment"
                    | "invoice"
            ),
            _ => matches!(cue, "notify" | "charge" | "bill"),
        };
    if !follows_subject && !follows_preposition {
        return None;
    }
    let in_name = |byte: u8| byte.is_ascii_alphabetic() || !byte.is_ascii() || matches!(byte, b'\'' | b'-');
    let (mut end, mut scanned) = (0, 0);
    loop {
        let rest = &around.after[scanned..];
        let gap = usize::from(rest.starts_with(' '));
        let word = leading(&rest[gap..], in_name);
        scanned += gap + word.len();
        if is_name_word(word) || (gap == 0 && word.len() > 1) {
            end = scanned;
        } else if !PARTICLES.has(word) {
            break;
        }
    }
    let mut parts = words(first).chain(words(&around.after[..end])).filter(|part| part.len() > 1);
    let is_ordinary =
        parts.any(|part| THINGS.has(part) || COMPLAINTS.has(part) || GRAMMAR.has(part) || part.ends_with("Error"));
    let is_plain_word = !first.contains(['.', '_', ':', '/']) && !is_shouted(first);
    // One word after `Customer` may be a label's second half, as in `Customer Nickname is required`.
    let is_long_enough =
        end > 0 || (follows_subject && !is_capitalised(cue) && last_word(first) == first && is_tenant(first, around));
    (is_plain_word
        && is_long_enough
        && !is_ordinary
        && !starts_with_any(&around.after[end..], &[" is required", " must "]))
    .then_some(end)
}
