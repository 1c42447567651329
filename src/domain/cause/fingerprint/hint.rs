//! Signs that a slot holds a value or a name, each too weak to act on in one error alone.

use super::context::{
    COMPLAINTS, DEMANDS, FAULTS, GRAMMAR, NAME_CUES, PARTICLES, REQUIREMENTS, SUBJECTS, THINGS, TYPES, VALUE_CUES,
    VALUE_KINDS, VERDICTS, has_ordinary_word, is_shouted, is_subject, is_vocabulary, last_clause,
};
use super::number::starts_with_status;
use super::pattern::{CLOSE, OPEN};
use super::text::{Around, has_digit, head, last_word, leading, starts_with_any};
use super::vocabulary::Words;

/// What follows these says how things stand, which is the cause itself.
const STATE_CUES: Words = Words::of("status state reason is was are be because");
/// As likely to be a record's state as a bad input, wherever they have been seen.
pub const STATES: Words = Words::of("pending unknown none null new draft active open closed default other");

/// What the words around a slot suggest that it holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaning {
    Name,
    Value,
    Neither,
}

pub fn leaning(around: Around<'_>) -> Leaning {
    let (cue, earlier) = (around.cue, around.word_before(2));
    let is_outcome = matches!(cue, "got" | "received" | "found") || earlier == "but";
    let is_absent_name = cue == "found" && earlier == "not" && NAME_CUES.has(around.word_before(3));
    if is_absent_name
        || (NAME_CUES.has(cue) && !(around.mark() == Some(':') && FAULTS.has(earlier) && cue == "argument"))
        || (!is_outcome && (STATE_CUES.has(cue) || DEMANDS.has(cue) || DEMANDS.has(earlier)))
        || starts_with_any(around.after, REQUIREMENTS)
    {
        Leaning::Name
    } else if is_outcome
        || VALUE_CUES.has(cue)
        || VALUE_KINDS.has(cue)
        || matches!(cue, "convert" | "cast")
        || is_subject(around)
        || (!GRAMMAR.has(cue) && (FAULTS.has(earlier) || FAULTS.has(around.word_before(3))))
        || (around.before.ends_with(": ") && FAULTS.has_any_in(last_clause(around)))
        || starts_with_any(around.after, VERDICTS)
    {
        Leaning::Value
    } else {
        Leaning::Neither
    }
}

/// Whether unquoted words here could be a value: after a colon or a cue, or before a verdict.
pub fn may_hold_bare_value(around: Around<'_>) -> bool {
    (around.before.ends_with(": ") && (around.after.is_empty() || around.after.starts_with([' ', '.', ','])))
        || leaning(around) == Leaning::Value
}

pub fn is_about_names(class: &str) -> bool {
    ["Key", "Attribute", "Field", "Name", "Missing", "Required"].iter().any(|part| class.contains(part))
}

/// Whether a text may say what went wrong, or name the thing that it went wrong with.
pub fn may_name_cause(text: &str) -> bool {
    let (mut count, mut is_worded) = (0, false);
    for word in text.split([' ', '_', '-']) {
        count += 1;
        is_worded |= COMPLAINTS.has(word) || GRAMMAR.has(word) || word.ends_with("Error");
    }
    (is_worded && (count > 1 || text.len() > 2))
        || text.split(' ').any(starts_with_status)
        || TYPES.has(text)
        || (!text.ends_with(CLOSE) && THINGS.has(last_word(text)))
}

/// Whether no programmer would call a field, a state or a reason so: `N/A`, `?`, `Zoë`, or a placeholder.
pub fn is_unlike_name(text: &str) -> bool {
    if let Some(rest) = text.strip_prefix(OPEN) {
        return rest.split_once(CLOSE).is_some_and(|(_, after)| after.is_empty());
    }
    !text.contains(char::is_alphanumeric)
        || (has_ascii_letter(text) && text.len() == 1)
        || text.eq_ignore_ascii_case("n/a")
        || (is_full_name(text) && text.contains(|c: char| !c.is_ascii() || c == '\''))
        || is_unpronounceable(text)
}

/// A random id that happens to be all small letters.
pub fn is_unpronounceable(word: &str) -> bool {
    word.len() >= 8
        && word.bytes().all(|byte| byte.is_ascii_lowercase())
        && word.split(['a', 'e', 'i', 'o', 'u', 'y', 's']).any(|consonants| consonants.len() >= 5)
}

pub fn is_full_name(text: &str) -> bool {
    let is_part = |word: &str| word.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase()) && !is_shouted(word);
    text.contains(' ')
        && text.split(' ').all(|word| is_part(word) || PARTICLES.has(word))
        && has_ascii_letter(text)
        && !has_ordinary_word(text)
}

/// Whether a word is not spelled as an identifier or a code is: `XYZ`, `Europe/Londn`, `north-star`, `Köln`.
pub fn is_irregular(text: &str) -> bool {
    let is_word =
        has_ascii_letter(text) && !text.starts_with(['/', '$', '-', '#']) && !text.contains(' ') && !has_digit(text);
    is_word
        && ((is_shouted(text) && text.len() <= 4)
            || text.contains(['/', '-', ',', '$', '%'])
            || text.contains(|c| ('À'..='ɏ').contains(&c)))
}

fn has_ascii_letter(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Whether a slot is the whole message or its last clause. German capitalises nouns, so a reason such as `Ungültige
/// Menge` would otherwise pass for a person's name.
pub fn is_statement(text: &str, around: Around<'_>) -> bool {
    (around.before.is_empty() && around.after.is_empty())
        || (around.before.ends_with(": ") && !SUBJECTS.has(around.cue) && is_full_name(text))
}

pub fn is_grammar(word: &str) -> bool {
    GRAMMAR.has(word) || matches!(word, "may" | "will" | "would" | "as" | "into")
}

/// Whether the text between two slots leaves them one value, as in `Omar de la Cruz` and `O'Neil`.
pub fn joins_name(gap: &str) -> bool {
    matches!(gap, "" | "'" | "-" | "’")
        || (gap.starts_with(' ') && gap.split(' ').all(|word| word.is_empty() || PARTICLES.has(word)))
}

/// `acme` in `tenant=acme`, `"tenantId": "acme"` and `/tenants/acme`.
pub fn labelled_tenant(error: &str) -> Option<&str> {
    let (_, rest) = head(error, 4096).split_once("enant")?;
    let rest = rest.trim_start_matches(['s', '_', 'I', 'i', 'd', 'D', '"', '\'']).strip_prefix(['=', ':', '/'])?;
    let tenant = leading(rest.trim_start_matches([' ', '"', '\'']), |byte| {
        byte.is_ascii_alphanumeric() || b"-_".contains(&byte)
    });
    Some(tenant).filter(|tenant| !tenant.is_empty() && !is_vocabulary(tenant))
}
