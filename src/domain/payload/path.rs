//! Following `customer.tier` into a payload.

use std::borrow::Cow;
use std::cell::RefCell;

use crate::domain::format::json::{Json, Token};

/// Each step reads its part of the payload again, so a depth without limit could take quadratic time.
pub(super) const DEEPEST: usize = 32;
const MOST_LISTED: usize = 10;

/// Whether any value at `path` passes `is_wanted`. A list stands for each of its items, unless a number picks one,
/// and JSON inside a string is followed too.
pub fn any_at(payload: Json, path: &str, is_wanted: &dyn Fn(Json) -> bool) -> bool {
    follow(payload, path, is_wanted, 0)
}

/// The value at `path`, or a list's values with commas between them. `null`, an object and an empty text are none.
pub fn text_at(payload: &str, path: &str) -> Option<String> {
    let found = RefCell::new(Vec::new());
    any_at(Json::from_raw(payload), path, &|value| {
        let text =
            Some(value).filter(|value| !value.is_null() && !value.is_object()).map(|value| value.text().into_owned());
        found.borrow_mut().extend(text.filter(|text| !text.is_empty()));
        // Without a list in it, the payload can have no other.
        found.borrow().len() >= MOST_LISTED || !payload.contains('[')
    });
    found.into_inner().into_iter().reduce(|all, next| all + ", " + &next)
}

fn follow(value: Json, path: &str, is_wanted: &dyn Fn(Json) -> bool, depth: usize) -> bool {
    let descend = |child: Json, path: &str| depth < DEEPEST && follow(child, path, is_wanted, depth + 1);
    if value.is_array() {
        let (step, rest) = path.split_once('.').unwrap_or((path, ""));
        return match step.parse() {
            Ok(index) => value.items().nth(index).is_some_and(|item| descend(item, rest)),
            Err(_) => value.items().any(|item| descend(item, path)),
        };
    }
    if path.is_empty() {
        return is_wanted(value);
    }
    if let Some(text) = value.string() {
        return Json::parse(&text).is_ok_and(|inner| descend(inner, path));
    }
    value.members().any(|(key, child)| after_key(path, &key).is_some_and(|rest| descend(child, rest)))
}

/// Calls `visit` with each string and literal, and the keys that lead to it. A payload that is JSON inside a string is
/// opened first.
pub fn leaves(payload: &str, visit: &mut dyn FnMut(&[Cow<str>], &str)) {
    let content = Json::from_raw(payload).text();
    // For each open container, whether a key of its own is on the path.
    let (mut path, mut has_key) = (Vec::new(), Vec::new());
    for (token, range) in Json::from_raw(&content).tokens().filter(|_| content.starts_with(['{', '['])) {
        let written = Json::from_raw(content.get(range).unwrap_or_default());
        match token {
            Token::Open => has_key.push(false),
            Token::Close => path.truncate(path.len() - usize::from(has_key.pop() == Some(true))),
            Token::Key => {
                let Some(has_key) = has_key.last_mut() else { return };
                path.truncate(path.len() - usize::from(std::mem::replace(has_key, true)));
                path.push(written.text());
            }
            Token::String | Token::Literal => visit(&path, &written.text()),
        }
    }
}

/// Keys may hold dots themselves, so the path is matched against them rather than split.
fn after_key<'a>(path: &'a str, key: &str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(key.len())?;
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix('.')? };
    start.eq_ignore_ascii_case(key).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_keys_lists_dotted_keys_and_embedded_json() {
        let payload = r#"{"items":[{"sku":"a"},{"sku":"b"}],"http.status":503,"body":"{\"tier\":\"pro\"}"}"#;
        let has = |path, wanted: &str| any_at(Json::parse(payload).unwrap(), path, &|value| value.text() == wanted);
        assert!(
            has("items.sku", "b") && has("items.0.sku", "a") && has("http.status", "503") && has("body.tier", "pro")
        );
        assert!(!has("items.0.sku", "b") && !has("item.sku", "a") && !has("tier", "pro"));
    }
}
