//! Tells identifiers from names by their look: `ORD-8872` varies, `address2` does not.

use super::pattern::push_placeholder;
use super::text::{has_digit, hump_count, is_capitalised, is_digits, leading, leading_word, split_once};
use super::vocabulary::Words;

/// Names whose digits would otherwise pass for an id.
const TECHNICAL_NAMES: Words = Words::of(
    "s3 ec2 h2 md5 utf-8 utf8 utf-16 latin-1 iso-8859-1 x509 sha256 sha-256 sha512 rs256 hs256 utf8mb4 i18n k8s e164 \
     hl7 ed25519 iso8601 rfc3339 i128 u128 f32 f64",
);
/// What vendors put before the number of an error, as in `ORA-00001`.
const CODE_PREFIXES: Words = Words::of("ora pls err error sql sqlstate pgrst aadsts idx hv ts cs jbo");

/// What databases and generated code put before a name in mixed case.
const NAME_PREFIXES: Words = Words::of("fk pk uk uq ix ux idx ck chk df sp usp fn tr trg tbl vw get set");

pub const SCHEMA_PARTS: Words = Words::of("field column col segment attribute property parameter");

/// Base64 or a nanoid, whose `/`, `+` and `-` separate nothing.
pub fn is_opaque(token: &str) -> bool {
    let is_word = |part: &str| part.len() >= 2 && part.bytes().all(|byte| byte.is_ascii_lowercase());
    if token.len() < 16 || token.bytes().any(|byte| matches!(byte, b'.' | b':')) {
        return false;
    }
    let capitals = token.bytes().filter(u8::is_ascii_uppercase).count();
    if capitals * 4 < token.len() {
        return false;
    }
    let mut parts = token.split(['/', '-', '_']);
    let has_word = parts.next().is_some_and(is_word) || parts.any(|part| part.len() > 3 && is_word(part));
    let is_nanoid = token.len() == 21 && !token.contains('/') && (has_digit(token) || is_random(token));
    (is_nanoid || (has_digit(token) && !has_word))
        && hump_count(token) * 10 >= token.len()
        && !NAME_PREFIXES.has(leading_word(token))
}

fn is_uuid(atom: &str) -> bool {
    atom.len() == 36
        && atom
            .bytes()
            .enumerate()
            .all(|(at, byte)| if matches!(at, 8 | 13 | 18 | 23) { byte == b'-' } else { byte.is_ascii_hexdigit() })
}

/// Writes a run of letters, digits, `-` and `_`, with placeholders for its variable parts.
pub fn push_atom(pattern: &mut String, atom: &str) {
    // Most atoms are short words, which none of the rules below would change.
    if atom.len() < 8 && leading_word(atom) == atom {
        return pattern.push_str(atom);
    }
    if is_uuid(atom) {
        return push_placeholder(pattern, "uuid");
    }
    if let Some((prefix, _)) = split_once(atom, "_").filter(|&(prefix, key)| is_prefixed_key(prefix, key)) {
        pattern.push_str(&atom[..=prefix.len()]);
        return push_placeholder(pattern, "id");
    }
    if !has_variable_part(atom) || TECHNICAL_NAMES.has(atom) || is_error_code(atom) || names_status(atom) {
        return pattern.push_str(atom);
    }
    let mut rest = atom;
    while !rest.is_empty() {
        let (part, after) = split_part(rest);
        let is_word = !is_variable(part) && (part.bytes().any(|byte| byte.is_ascii_lowercase()) || atom.contains('_'));
        let is_field_ordinal = part.len() == 1 && rest.len() < atom.len() && pattern.ends_with('_');
        if is_word || is_field_ordinal {
            pattern.push_str(part);
        } else {
            push_placeholder(pattern, if is_digits(rest) { "n" } else { "id" });
            // Words go on after a number in `orders_2024_email_key`, but not in `worker-5c9f8-cpdnf`.
            if !after.starts_with('_') || !is_digits(part) {
                return;
            }
        }
        let (separator, next) = after.split_at(after.len().min(1));
        pattern.push_str(separator);
        rest = next;
    }
}

/// At the first `-` or `_`.
fn split_part(atom: &str) -> (&str, &str) {
    atom.split_at(leading(atom, |byte| !matches!(byte, b'-' | b'_')).len())
}

fn has_variable_part(mut atom: &str) -> bool {
    loop {
        let (part, after) = split_part(atom);
        match after.get(1..) {
            _ if is_variable(part) => return true,
            Some(rest) => atom = rest,
            None => return false,
        }
    }
}

/// `cus_NffrFeUfNV2Hib`. By chance, some such keys look like words.
fn is_prefixed_key(prefix: &str, key: &str) -> bool {
    (2..=5).contains(&prefix.len())
        && prefix.bytes().all(|byte| byte.is_ascii_lowercase())
        && !NAME_PREFIXES.has(prefix)
        && key.len() >= 14
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && key.bytes().filter(u8::is_ascii_uppercase).count() >= 3
}

/// `ORA-00001`, `E11000`, `R01`, `field_12`: too short to be an id, or known not to be one.
fn is_error_code(atom: &str) -> bool {
    // Oracle numbers the constraints that were given no name.
    if atom.strip_prefix("SYS_C").is_some_and(is_digits) {
        return true;
    }
    let prefix = leading_word(atom);
    let number = atom[prefix.len()..].trim_start_matches(['-', '_']);
    if prefix.is_empty() || !is_digits(number) {
        return false;
    }
    let is_shouted = prefix.bytes().all(|byte| byte.is_ascii_uppercase());
    is_shouted
        && (atom.len() <= 3 || (number.len() <= 6 && CODE_PREFIXES.has(prefix)) || (prefix == "E" && number.len() <= 5))
        || (number.len() <= 3 && SCHEMA_PARTS.has(prefix))
}

/// `HTTP_503`, `Http404`, `ERR_NON_2XX_3XX_RESPONSE`.
fn names_status(atom: &str) -> bool {
    const STATUS_PREFIXES: Words = Words::of("http httperror err error status");
    STATUS_PREFIXES.has(leading_word(atom))
        && atom.split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() <= 3)
        && !atom.contains('-')
}

fn is_variable(part: &str) -> bool {
    let is_hex = part.len() >= 6 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    if has_digit(part) { is_hex || !is_numbered_name(part) } else { (is_hex && part.len() >= 8) || is_random(part) }
}

/// `address2`, `Int32`, `v1`, `HTTP2`, `S3Exception`.
fn is_numbered_name(part: &str) -> bool {
    let stem = leading_word(part);
    if stem.is_empty() {
        return false;
    }
    let suffix = part[stem.len()..].trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &part[stem.len()..part.len() - suffix.len()];
    let has_vowel = stem.bytes().any(is_vowel);
    TECHNICAL_NAMES.has(&part[..stem.len() + digits.len()]) && !has_digit(suffix) && !is_random(part)
        || (digits.len() <= 2
            && !has_digit(suffix)
            && !is_random(part)
            && match stem {
                "v" | "V" | "i" | "u" | "HTTP" | "http" | "TLSv" | "SSL" | "ssl" => suffix.len() != 1,
                _ => {
                    stem.len() >= 3
                        && has_vowel
                        && stem.bytes().any(|byte| byte.is_ascii_lowercase())
                        && (suffix.is_empty() || (suffix.len() > 3 && is_capitalised(suffix)))
                }
            })
}

/// Letters in mixed case that change case too often, or have too few vowels, to be words.
fn is_random(part: &str) -> bool {
    let bytes = part.as_bytes();
    let capitals = bytes.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    if part.len() < 10 || capitals < 2 {
        return false;
    }
    let vowels = bytes.iter().filter(|&&byte| is_vowel(byte)).count();
    let longest_word = bytes
        .split(|byte| !byte.is_ascii_lowercase())
        .filter(|run| run.iter().any(|&byte| is_vowel(byte)))
        .map(<[u8]>::len)
        .max();
    hump_count(part) >= 1 && (vowels * 6 < part.len() || (capitals * 3 > part.len() && longest_word.unwrap_or(0) < 4))
}

fn is_vowel(byte: u8) -> bool {
    matches!(byte.to_ascii_lowercase(), b'a' | b'e' | b'i' | b'o' | b'u' | b'y')
}
