//! Tells values from names by the words around them: `parsing "abc"` holds a value, `column "zip"` a name.

use super::text::{Around, head, is_capitalised, last_word, leading, starts_with_any, words};
use super::vocabulary::Words;

/// What follows these is part of the program or its schema.
pub const NAME_CUES: Words = Words::of(
    "field fields column columns key keys property properties attribute attributes parameter parameters param argument \
     arguments method function class type table relation constraint index option command module header variable \
     element member reading path schema queue topic scope permission role event action operation setting",
);
/// What follows these is the input that was refused.
pub const VALUE_CUES: Words = Words::of(
    "value input got received parsing string literal entry token character char given actual variant near provided \
     saw parse case",
);
/// Whoever or whatever a message is about.
pub const SUBJECTS: Words = Words::of(
    "tenant org organization organisation workspace merchant customer user username account client company \
     recipient employee patient owner contact member vendor supplier partner shop store product sku coupon",
);
/// Subjects that go by a bare lower-case name.
const TENANTS: Words = Words::of("tenant org organization organisation workspace merchant");
/// Common names of fields and of parts of systems. A phrase that ends in one is not a person or a bad value.
pub const THINGS: Words = Words::of(
    "id name email mail phone address zip code city country state status date time number amount price total \
     quantity currency type key token url uri method account service server api gateway database db cache config \
     configuration settings quota limit plan header context record profile request response error exception order \
     payment invoice data value field schema queue storage cloud line item subscription credentials access balance \
     lookup sync title description street company reference category version role password zone",
);
/// A capitalised phrase with one of these is a system, a region or a rule, and so part of the cause.
pub const IMPERSONAL: Words = Words::of(
    "google microsoft amazon aws azure apple stripe salesforce oracle sap north south east west asia europe america \
     check rule policy",
);
/// In `invalid currency XYZ`, the word after one of these is the bad value itself.
pub const VALUE_KINDS: Words = Words::of(
    "value currency country locale language timezone date email phone sku coupon amount quantity number uuid code \
     string",
);
pub const FAULTS: Words = Words::of(
    "invalid unknown unsupported unrecognized unrecognised illegal malformed bad incorrect unparseable unparsable \
     expired",
);
const CONVERSIONS: Words = Words::of("invalid convert conversion parse cast incorrect bad");
const CONVERTED: Words = Words::of("value input literal string syntax format uri url date time uuid number decimal");
pub const DEMANDS: Words = Words::of("missing required requires expected expecting");
pub const TYPES: Words = Words::of(
    "string str number int integer float bool boolean object array list dict null nil undefined nonetype eof",
);
pub const COMPLAINTS: Words = Words::of(
    "required missing invalid must cannot can not should failed error errors denied blank taken exceeded expected \
     refused timeout too unknown unsupported already expired empty negative unauthorized forbidden",
);
pub const GRAMMAR: Words = Words::of(
    "is are was has have had does did not no and or the a an in on at to of for with from by cannot can could must \
     should already exceeded exceeds still lacks",
);
pub const PARTICLES: Words = Words::of("de la van der von den del da di le bin al el dos du");
/// What follows a name.
pub const REQUIREMENTS: &[&str] = &[" is required", " is missing", " is a required", " must "];
/// What follows a value that was refused.
pub const VERDICTS: &[&str] = &[
    " is not a valid",
    " does not match format",
    " does not appear to be",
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

/// These follow values and field names alike, so the quoted text itself must decide.
const LOOSE_VERDICTS: &[&str] = &[" does not match", " is too "];

/// Whether the words before a body say that it is a copy of the message that failed.
pub fn introduces_payload(around: Around<'_>) -> bool {
    const ECHO_CUES: Words = Words::of("payload input value record params args");
    ECHO_CUES.has(around.cue) && !FAULTS.has(around.word_before(2))
}

/// Whether a bracketed group is an object printed whole: `Order(id=7, note=rush)`, `{ID:7 Note:rush}`.
pub fn is_printed_object(group: &str) -> bool {
    group.split([' ', ',']).nth(2).is_some()
        && !is_complaint(group)
        && !const { Words::of("status state code reason") }.has_any_in(group)
}

/// Whether the value of `key=value` is data, by the last word of the key.
pub fn is_data_key(word: &str) -> bool {
    matches!(word, "id" | "Id" | "ID" | "value" | "Value" | "input") || SUBJECTS.has(word)
}

/// Whether text that might be a payload reports a failure instead.
pub fn is_complaint(text: &str) -> bool {
    COMPLAINTS.has_any_in(head(text, 2000))
}

/// Whether a quotation holds a value.
pub fn quotes_value(content: &str, around: Around<'_>) -> bool {
    !may_be_cause(content, around) && is_announced_as_value(content, around)
}

/// Whether a quotation is, or could be, a name or another error's message. That outweighs any sign of a value.
fn may_be_cause(content: &str, around: Around<'_>) -> bool {
    let (cue, earlier) = (around.cue, around.word_before(2));
    let is_message = content.len() > 24 && content.contains(' ') && !content.starts_with('<') && is_complaint(content);
    let is_outcome = matches!(cue, "got" | "received" | "was" | "found");
    is_message
        || names_thing(content)
        || is_wrapped_name(around)
        || (NAME_CUES.has(cue) && (earlier, cue) != ("for", "type"))
        || starts_with_any(around.after, REQUIREMENTS)
        || DEMANDS.has(cue)
        || (DEMANDS.has(earlier) && !is_outcome)
        || (is_outcome && TYPES.has(content) && !matches!(content, "null" | "nil"))
        // `Invalid value "retries"` may name a setting, unless the setting is named next.
        || (cue == "value"
            && around.mark() != Some(':')
            && FAULTS.has(earlier)
            && is_identifier(content)
            && matches!(around.next_word(), "" | "in"))
        || (cue == "parsing" && const { Words::of("error failed while") }.has(earlier) && is_identifier(content))
}

/// `CodingKeys(stringValue: "zip")`: the wrapper says what the value is.
fn is_wrapped_name(around: Around<'_>) -> bool {
    let label = around.before.trim_end_matches([' ', ':', '=']).trim_end_matches(|c: char| c.is_ascii_alphabetic());
    around.cue == "Value"
        && label.strip_suffix('(').is_some_and(|wrapper| matches!(last_word(wrapper), "Key" | "Keys" | "Field"))
}

fn is_announced_as_value(content: &str, around: Around<'_>) -> bool {
    let (cue, earlier) = (around.cue, around.word_before(2));
    let is_refused_conversion = around.mark() == Some(':') && {
        let clause = last_clause(around);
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
        || (around.mark() == Some('=') && (is_data_key(cue) || (cue == "name" && content.contains(' '))))
        || is_refused_conversion
        || is_company(content)
        || starts_with_any(around.after, VERDICTS)
        || (starts_with_any(around.after, LOOSE_VERDICTS) && !is_identifier(content))
}

pub fn last_clause(around: Around<'_>) -> &str {
    around.before.trim_end_matches([' ', ':']).rsplit(": ").next().unwrap_or_default()
}

/// Whether the token follows `customer`, `customer id` or `customer not found:`.
pub fn is_subject(around: Around<'_>) -> bool {
    let cue = around.cue;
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
    let cue = around.cue;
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
        _ if word.len() == 1 => cue.eq_ignore_ascii_case("character"),
        _ if SUBJECTS.has(cue)
            && const { Words::of("unknown such") }.has(around.word_before(2))
            && around.ends_clause() =>
        {
            !is_vocabulary(word)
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

/// What to keep of a token that ends in a value: `Job 62 (sync-acme)`, `No enum constant Currency.XXX`.
pub fn fixed_start<'a>(token: &'a str, around: Around<'_>) -> Option<&'a str> {
    if around.cue == "constant" && around.before.ends_with("No enum constant ") {
        return token.rfind('.').map(|dot| &token[..=dot]);
    }
    if is_cache_key(token, around) {
        // Its first part is the kind of record.
        return token.split_inclusive(':').next();
    }
    let is_job_name = matches!(around.after.as_bytes(), [b')', ..])
        && around.before.ends_with(" (")
        && const { Words::of("job task") }.has(around.word_before(1));
    let kind = is_job_name.then(|| token.split_inclusive('-').next())??;
    (kind.len() < token.len() && !names_thing(&token[kind.len()..])).then_some(kind)
}

/// Whether the token is like `key=cart:acme:ann`. A setting's key has colons too, but it gives itself away by capitals,
/// a common field name, or nearby words such as "missing".
fn is_cache_key(token: &str, around: Around<'_>) -> bool {
    const SETTING_TALK: Words = Words::of("config configuration setting settings missing required unknown found");
    around.cue == "key"
        && around.before.ends_with('=')
        && token.matches(':').count() > 1
        && !token.contains("::")
        && !token.contains(|c: char| c.is_ascii_uppercase())
        && !names_thing(token)
        && ![around.before, token, around.after].iter().any(|text| SETTING_TALK.has_any_in(text))
}

/// `Acme Ltd`: the legal form says that a company is meant.
fn is_company(text: &str) -> bool {
    const LEGAL_FORMS: Words = Words::of("ltd inc llc llp plc gmbh corp sarl pty");
    text.trim_end_matches('.').rsplit_once(' ').is_some_and(|(name, form)| {
        LEGAL_FORMS.has(form) && name.split(' ').all(|word| is_name_word(word) || word == "&")
    })
}

fn names_thing(text: &str) -> bool {
    !text.contains(['@', '<', '{', '-']) && THINGS.has(last_word(text))
}

fn is_identifier(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}

pub fn is_shouted(word: &str) -> bool {
    word.len() > 1 && word.is_ascii() && is_capitalised(word) && !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Whether the token follows words such as `unknown currency:`.
fn is_refused(around: Around<'_>) -> bool {
    let kind = around.cue;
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
    let (cue, earlier) = (around.cue, around.word_before(2));
    let follows_subject = is_subject(around);
    let follows_preposition = around.before.ends_with(' ')
        && around.mark() != Some(':')
        && match cue {
            "for" | "by" => {
                !DEMANDS.has(earlier)
                    && !VALUE_CUES.has(earlier)
                    && !const { Words::of("error errors blocked rejected refused denied caused") }.has(earlier)
            }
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
    let is_ordinary = has_ordinary_word(first) || has_ordinary_word(&around.after[..end]);
    let is_plain_word = !first.contains(['.', '_', ':', '/']) && !is_shouted(first);
    // One word after `Customer` may be a label's second half, as in `Customer Nickname is required`.
    let is_long_enough =
        end > 0 || (follows_subject && !is_capitalised(cue) && last_word(first) == first && is_tenant(first, around));
    // `for Tax Engine` is left to the evidence, unless the spelling or the sentence says that a person is meant.
    let is_personal = follows_subject
        || !matches!(cue, "for" | "by")
        || SUBJECTS.has_any_in(around.before)
        || !first.is_ascii()
        || around.after[..end].contains(|c: char| !c.is_ascii() || c == '\'');
    (is_plain_word
        && is_personal
        && is_long_enough
        && !is_ordinary
        && !starts_with_any(&around.after[end..], &[" is required", " must "]))
    .then_some(end)
}

pub fn has_ordinary_word(text: &str) -> bool {
    words(text).filter(|word| word.len() > 1).any(|word| {
        is_vocabulary(word)
            || IMPERSONAL.has(word)
            || (word.len() > 7 && ["Error", "ing", "tion", "tions", "ment"].iter().any(|ending| word.ends_with(ending)))
            || (word.len() > 5 && word.ends_with("ed") && !word.ends_with("med"))
    })
}

/// Whether errors commonly use the word. In prose it is never taken for a value, even if some input was that word.
pub fn is_vocabulary(word: &str) -> bool {
    COMPLAINTS.has(word) || GRAMMAR.has(word) || THINGS.has(word) || TYPES.has(word) || SUBJECTS.has(word)
}
