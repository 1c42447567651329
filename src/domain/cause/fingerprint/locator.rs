//! URLs, paths, hosts and dotted names, masked segment by segment: which service and which resource are part of the
//! cause, but which replica and which record are not.

use super::pattern::push_placeholder;
use super::shape::push_atom;
use super::text::{has_byte, has_digit, is_digits, leading, split_once};
use super::vocabulary::Words;

const TOP_DOMAINS: Words = Words::of("com net org io dev cloud internal local svc lan corp invalid test example");
/// Behind a bare address, only the port tells the database from the cache.
const SERVICE_PORTS: Words =
    Words::of("22 25 53 80 389 443 465 587 1433 1521 3306 4222 5432 5671 5672 6379 9042 9092 9200 11211 27017");
/// Collections whose members go by a name instead of a number.
const NAMED_COLLECTIONS: Words = Words::of("tenants tenant orgs organizations workspaces merchants releases");

pub fn push_locator(pattern: &mut String, token: &str) {
    let Some((scheme, rest)) = split_once(token, "://") else {
        let first = leading(token, |byte| byte != b'/');
        if is_host(first) {
            push_host(pattern, first);
            return push_path(pattern, &token[first.len()..]);
        }
        return push_path(pattern, token);
    };
    let authority = leading(rest, |byte| !matches!(byte, b'/' | b'?'));
    pattern.push_str(scheme);
    pattern.push_str("://");
    push_host(pattern, authority.rsplit('@').next().unwrap_or(authority));
    push_path(pattern, &rest[authority.len()..]);
}

pub fn is_email(token: &str) -> bool {
    split_once(token, "@").is_some_and(|(user, domain)| !user.is_empty() && !user.contains('/') && domain.contains('.'))
}

pub fn is_ip(text: &str) -> bool {
    let host = leading(text, |byte| byte != b':');
    let is_v4 = host.len() >= 7
        && host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && host.split('.').count() == 4
        && host.split('.').all(|part| (1..=3).contains(&part.len()));
    let is_v6 = text.bytes().all(|byte| byte.is_ascii_hexdigit() || matches!(byte, b':' | b'[' | b']'))
        && split_once(text, "::").is_some()
        && has_digit(text);
    is_v4 || is_v6
}

fn is_host(text: &str) -> bool {
    let (host, port) = split_once(text, ":").unwrap_or((text, ""));
    is_ip(text) || SERVICE_PORTS.has(port) || host.rsplit_once('.').is_some_and(|(_, top)| TOP_DOMAINS.has(top))
}

fn push_host(pattern: &mut String, authority: &str) {
    let (host, port) = authority.rsplit_once(':').filter(|(_, port)| is_digits(port)).unwrap_or((authority, ""));
    if is_ip(host) || host == "localhost" {
        push_placeholder(pattern, "address");
    } else {
        for (index, label) in host.split('.').enumerate() {
            if index > 0 {
                pattern.push('.');
            }
            push_label(pattern, label);
        }
    }
    if SERVICE_PORTS.has(port) {
        pattern.push(':');
        pattern.push_str(port);
    }
}

/// `orders-a` and `db2` are replicas, and `eu-west-1` is a region.
fn push_label(pattern: &mut String, label: &str) {
    let name = label.trim_end_matches(|c: char| c.is_ascii_digit());
    match label.split('-').collect::<Vec<_>>()[..] {
        [continent, _, number] if continent.len() == 2 && is_digits(number) => push_placeholder(pattern, "region"),
        [_, .., replica] if replica.len() == 1 => {
            push_atom(pattern, &label[..label.len() - 1]);
            push_placeholder(pattern, "id");
        }
        [_] if name.len() > 1 && name.len() < label.len() && !has_digit(name) && name != "ec" => {
            pattern.push_str(name);
            push_placeholder(pattern, "n");
        }
        _ => push_atom(pattern, label),
    }
}

/// Drops the query, since both its values and its set of keys vary.
fn push_path(pattern: &mut String, path: &str) {
    let mut previous = None;
    for segment in leading(path, |byte| byte != b'?').split('/') {
        if previous.is_some() {
            pattern.push('/');
        }
        if !segment.is_empty()
            && ((has_byte(segment, b'%') && has_digit(segment))
                || is_email(segment)
                || previous.is_some_and(|name| NAMED_COLLECTIONS.has(name)))
        {
            push_placeholder(pattern, "id");
        } else {
            push_atoms(pattern, segment);
        }
        previous = Some(segment);
    }
}

fn push_atoms(pattern: &mut String, mut rest: &str) {
    while !rest.is_empty() {
        let atom =
            leading(rest, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_') || !byte.is_ascii());
        push_atom(pattern, atom);
        let (separator, after) = rest[atom.len()..].split_at((rest.len() - atom.len()).min(1));
        pattern.push_str(separator);
        rest = after;
    }
}
