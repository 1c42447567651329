//! Secrets that show by their own form, under any key or none.

use std::ops::Range;

use super::words::{is_among, is_in_word, looks_generated, up_to};

/// How issuers mark their tokens, so that scanners can find them.
const PREFIXES: &str = "sk_ rk_ sk- whsec_ ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- glrt- glsa_ xox xapp- AKIA ASIA AIza GOCSPX- \
    ya29. SG. npm_ pypi- hf_ hvs. hvb. shpat_ shpss_ dop_v1_ dckr_pat_ dapi key- xkeysib- sq0 lin_api_ ATATT NRAK- PMAK- \
    AGE-SECRET-KEY- $2a$ $2b$ $2y$";
const SHORTEST_TOKEN: usize = 16;
/// Secret only in a URL's query.
const QUERY_KEYS: &str = "sig key code hash mac sign appid sid session ticket";

/// The secret that this word begins or leads to.
pub fn secret_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (before, name, after) = (&text[..word.start], &text[word.clone()], &text[word.end..]);
    let within_after = |range: Range<usize>| word.end + range.start..word.end + range.end;
    match after.bytes().next() {
        Some(b':') if after.starts_with("://") => in_url(after).map(within_after),
        Some(b':' | b'/') if let Some(password) = in_login(after) => Some(within_after(password)),
        Some(b'=') if before.ends_with(['?', '&']) && is_among(QUERY_KEYS, name) => {
            let value = up_to(&after[1..], |c| ends_url(c) || "&#)".contains(c));
            looks_generated(value, 8).then(|| within_after(1..1 + value.len()))
        }
        Some(b' ') if name.starts_with("--") && name.ends_with("BEGIN") => private_key(after).map(within_after),
        Some(b' ') if matches!(name, "-u" | "--user") => {
            let login = up_to(&after[1..], char::is_whitespace).trim_end_matches(['"', '\'']);
            login.find(':').map(|colon| within_after(colon + 2..login.len() + 1))
        }
        _ if name.starts_with("-p") && takes_password_option(before) => {
            let value = text[word.start + 2..].trim_start_matches([' ', '"', '\'']);
            let start = text.len() - value.len();
            Some(start..start + up_to(value, |c| c.is_whitespace() || "\"'".contains(c)).len())
        }
        _ if is_card_number(name) => Some(word),
        _ => token(text, word.start - usize::from(before.ends_with('$'))),
    }
}

/// Whether the word is a long random run of letters and digits that the text does not call an id. A value that stands
/// alone is judged by its key instead.
pub fn is_unexplained(text: &str, word: Range<usize>, previous: &str) -> bool {
    const SHORTEST: usize = 22;
    let name = &text[word.clone()];
    let run = (name.len() >= SHORTEST).then(|| name.split(['-', '_']).find(|run| run.len() >= SHORTEST));
    let Some(run) = run.flatten() else { return false };
    let count = |is_counted: fn(&u8) -> bool| run.bytes().filter(is_counted).count();
    let is_random = count(u8::is_ascii_digit) > 0
        && count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 6 >= run.len();
    // `pi_3wIG…` is a payment's id.
    let has_type = name
        .split_once('_')
        .is_some_and(|(prefix, _)| prefix.len() <= 8 && prefix.bytes().all(|byte| byte.is_ascii_lowercase()));
    let is_id = ["id", "id-2", "etag", "cursor", "hash", "sha256", "sha512", "checksum", "nonce"]
        .iter()
        .any(|label| previous.to_ascii_lowercase().ends_with(label));
    is_random && !has_type && !is_id && text.contains([' ', '\n', ',', ';'])
}

fn takes_password_option(before: &str) -> bool {
    let command =
        before[before.ceil_char_boundary(before.len().saturating_sub(100))..].rsplit('\n').next().unwrap_or_default();
    before.ends_with([' ', '\'', '"'])
        && ["mysql", "sshpass", " login ", "mongo"].iter().any(|program| command.contains(program))
}

/// By its length, its issuer's first digit and Luhn's check.
fn is_card_number(word: &str) -> bool {
    let weigh =
        |(position, digit): (usize, u32)| if position % 2 == 1 { digit * 2 / 10 + digit * 2 % 10 } else { digit };
    matches!(word.as_bytes(), [b'3'..=b'5', ..] if matches!(word.len(), 15 | 16))
        && word.bytes().all(|byte| byte.is_ascii_digit())
        && word.chars().rev().filter_map(|c| c.to_digit(10)).enumerate().map(weigh).sum::<u32>() % 10 == 0
}

fn token(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let is_in_token =
        |c: char| c.is_ascii() && (is_in_word(c as u8) || c == '.' || (rest.starts_with('$') && "$/".contains(c)));
    // Most words are too short, and the list need not be read for them.
    if !rest.get(..SHORTEST_TOKEN)?.chars().all(is_in_token) {
        return None;
    }
    let is_web_token = rest.starts_with("eyJ");
    let is_bot_token = rest.starts_with("AA")
        && text[..start].strip_suffix(':').is_some_and(|id| id.ends_with(|c: char| c.is_ascii_digit()));
    let is_marked = is_web_token || is_bot_token || PREFIXES.split(' ').any(|prefix| rest.starts_with(prefix));
    let token = is_marked.then(|| up_to(rest, |c| !is_in_token(c)).trim_end_matches('.'))?;
    let is_in_capitals = !token.contains(|c: char| !c.is_ascii_uppercase());
    let is_token =
        if is_web_token { token.contains('.') } else { looks_generated(token, SHORTEST_TOKEN) || is_in_capitals };
    is_token.then_some(start..start + token.len())
}

/// `after` begins with `://`. The password before the host, or the path that is all that guards a webhook.
fn in_url(after: &str) -> Option<Range<usize>> {
    let url = up_to(&after[3..], ends_url);
    let range = login_in(url).or_else(|| {
        let path = url.split('?').next().filter(|path| path.contains("hooks") || path.contains("webhook"))?;
        let last = path.rsplit('/').next()?.trim_end_matches(['.', ',', ')']);
        let start = path.rfind('/')? + 1;
        (looks_generated(last, 20) && last.contains(|c: char| c.is_ascii_uppercase()))
            .then_some(start..start + last.len())
    })?;
    Some(range.start + 3..range.end + 3)
}

/// A password may hold `/` and `@` unescaped, which is often why the connection failed.
fn login_in(url: &str) -> Option<Range<usize>> {
    let first_at = url.find('@')?;
    let at = first_at + up_to(&url[first_at..], |c| c == '/' || c == '?' || c == ',').rfind('@')?;
    let user = up_to(&url[..at], |c| c == ':' || c == '/');
    let Some(password) = url[user.len()..at].strip_prefix(':') else {
        return (user.len() == at && looks_generated(user, SHORTEST_TOKEN)).then_some(0..at);
    };
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let start = if looks_generated(user, 2 * SHORTEST_TOKEN) { 0 } else { user.len() + 1 };
    (!is_port && start < at).then_some(start..at)
}

/// `after` follows a user's name in a login with no scheme: `:pw@tcp(db)`, `:pw@db:5432`, `/pw@//db`.
fn in_login(after: &str) -> Option<Range<usize>> {
    let near = &after[..after.floor_char_boundary(200)];
    let (password, host) = up_to(&near[1..], ends_url).rsplit_once('@')?;
    let has_port = host.split_once(':').is_some_and(|(_, port)| port.starts_with(|c: char| c.is_ascii_digit()));
    let is_server = (has_port && !host.starts_with("sha") && !host.contains(".go:"))
        || ["tcp(", "unix(", "//", "("].iter().any(|start| host.starts_with(start));
    (is_server && !password.is_empty() && !password.contains([':', '/'])).then(|| 1..1 + password.len())
}

/// `after` follows `-----BEGIN`. A block that has been cut short is hidden to the end.
fn private_key(after: &str) -> Option<Range<usize>> {
    let heading = up_to(after, |c| c == '-');
    let start = heading.len() + up_to(&after[heading.len()..], |c| c != '-').len();
    heading
        .contains("PRIVATE KEY")
        .then(|| start..after[start..].find("-----END").map_or(after.len(), |length| start + length))
}

fn ends_url(c: char) -> bool {
    c.is_whitespace() || "\"'<>`\\".contains(c)
}
