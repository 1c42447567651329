//! Which keys have secret values.

use super::words::is_among;

/// A key that has one of these anywhere, once letter case and separators are dropped.
const PASSWORD_PARTS: &str = "password passwd passphrase passcode secret cardnumber creditcard mnemonic recoverycode \
    backupcode passwort kennwort senha contrase motdepasse wachtwoord";
const TOKEN_PARTS: &str = "apikey accesskey privatekey signingkey accountkey masterkey licensekey encryptionkey subscriptionkey \
    authkey appkey clientkey authorization cookie credential connectionstring sessionid sessid";
/// A key that ends in one of these words: `apiToken`, but not `tokenCount` or `shipping`.
const PASSWORD_ENDINGS: &str = "pwd pw pass pin cvv cvc otp totp requirepass";
const TOKEN_ENDINGS: &str = "tokens jwt auth bearer signature hmac psk assertion";
/// A key that ends in one of these only says something about a secret: `secretName`, `PasswordError`.
const DESCRIPTIVE_ENDINGS: &str = "error exception name names type count length at arn version policy method provider providers \
    manager secretsmanager file path enabled required expired failed invalid missing found mismatch status domain scope";
/// Kinds of `…Key` that are no secret. Any other, such as `hubspotKey`, may be a credential.
const PLAIN_KEYS: &str = "idempotency cache partition routing object s3 file storage primary foreign sort range hash row dedupe \
    deduplication message group job event lock parent public publishable duplicate unique missing unknown issue project \
    business correlation record entity partitioning shard queue task template translation index";
/// A language model counts its tokens.
const COUNTED_TOKENS: &str = "input output prompt completion max total";
/// `InvalidPassword` is an error's class, and a message follows it.
const CLASS_BEGINNINGS: [&str; 5] = ["Invalid", "Bad", "Expired", "Missing", "Wrong"];
const LONGEST_KEY: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// A person chose the value, so it may look like any word.
    Password,
    /// A machine made it.
    Token,
}

/// `configured` has keys without letter case or separators.
pub fn kind_of(key: &str, configured: &[String]) -> Option<KeyKind> {
    if key.is_empty() || key.len() > LONGEST_KEY {
        return None;
    }
    let (whole, ending) = (plain(key), plain(last_word(key)));
    let has_part = |parts: &str| parts.split(' ').any(|part| whole.contains(part));
    if configured.contains(&whole) || configured.contains(&ending) {
        Some(KeyKind::Password)
    } else if is_among(DESCRIPTIVE_ENDINGS, &ending)
        || whole.strip_suffix("tokens").is_some_and(|kind| is_among(COUNTED_TOKENS, kind))
    {
        None
    } else if has_part(PASSWORD_PARTS) || is_among(PASSWORD_ENDINGS, &ending) {
        let is_class = CLASS_BEGINNINGS.iter().any(|beginning| key.starts_with(beginning));
        Some(if is_class { KeyKind::Token } else { KeyKind::Password })
    } else {
        (whole.ends_with("token") || has_part(TOKEN_PARTS) || is_among(TOKEN_ENDINGS, &ending))
            .then_some(KeyKind::Token)
    }
}

/// `hubspotKey`: its value is hidden if it looks generated.
pub fn may_name_a_credential(key: &str) -> bool {
    // This is asked of every word, and the first test is the quick one.
    if !key.trim_end_matches(['_', '-']).ends_with(['y', 'Y']) {
        return false;
    }
    let ending = last_word(key);
    let kind = key.strip_suffix(ending).map_or("", last_word);
    ending.eq_ignore_ascii_case("key") && !kind.is_empty() && !is_among(PLAIN_KEYS, kind)
}

pub fn plain(key: &str) -> String {
    key.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

fn last_word(key: &str) -> &str {
    let word = key.rsplit(['_', '-', '.', ' ', ':']).find(|word| !word.is_empty()).unwrap_or_default();
    let hump =
        word.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    &word[hump.map_or(0, |at| at + 1)..]
}
