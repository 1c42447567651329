//! Finds the list, the total and the next page in a reply of unknown shape.

use serde_json::{Value, json};

use crate::backend::api::Success;
use crate::backend::rest::links;
use crate::domain::format::json::Json;

const TOTALS: &str = "total totalcount totalelements totalitems totalentries totalrecords totalresults totalsize totalrows totalhits \
    totalnumber recordstotal filteredcount itemcount numfound odatacount count";
const TOTAL_HEADERS: [&str; 5] = ["X-Total-Count", "Total-Count", "X-Total", "Total", "Content-Range"];
const NEXTS: &str = "next nexturl nextlink odatanextlink nextpageurl nextpageuri nextpagelink nextcursor nextpagecursor nextpagetoken \
    nexttoken nextmarker continuationtoken continuation continue endcursor iterator cursor after bookmark pagetoken nextpage";
const NEXT_HEADERS: [&str; 4] = ["X-Next-Cursor", "X-Next-Token", "X-Next-Page-Token", "X-Continuation-Token"];
const MORE_FLAGS: &str = "hasmore hasnext hasnextpage more moreresults istruncated";
/// Lists that are not the items, though they may be as long.
const SIDE_LISTS: &str = "links included includes errors warnings facets sort columns meta pagination";

/// A value in a reply or an item.
pub struct Leaf<'a> {
    pub pointer: String,
    /// The keys that lead to it, without letter case or separators.
    pub keys: Vec<String>,
    pub value: Json<'a>,
}

impl Leaf<'_> {
    pub fn key(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }
}

/// Every member to a depth, outer ones first. With `enters_lists`, also those of a list's last item.
pub fn members(root: Json<'_>, depth: usize, enters_lists: bool) -> Vec<Leaf<'_>> {
    const MOST: usize = 400;
    let (mut found, mut next) = (vec![Leaf { pointer: String::new(), keys: Vec::new(), value: root }], 0);
    while let Some(Leaf { pointer, keys, value }) = found.get(next).filter(|_| found.len() < MOST) {
        let member = |(key, value): (std::borrow::Cow<str>, _)| Leaf {
            pointer: format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
            keys: [keys.clone(), vec![normalize(&key)]].concat(),
            value,
        };
        let last = value.items().last().filter(|_| enters_lists).map(|value| Leaf {
            pointer: format!("{pointer}/-1"),
            keys: keys.clone(),
            value,
        });
        let inner: Vec<_> = value.members().take(MOST).map(member).chain(last).filter(|_| keys.len() < depth).collect();
        found.extend(inner);
        next += 1;
    }
    found
}

/// A key in lower case, without separators.
pub fn normalize(key: &str) -> String {
    key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The place of a word in a space-separated list.
pub fn rank(list: &str, word: &str) -> Option<usize> {
    list.split_whitespace().position(|known| known == word)
}

/// The list of objects that fills most of the reply.
pub fn list_in(reply: Json<'_>) -> Option<Leaf<'_>> {
    let is_list = |leaf: &Leaf| {
        leaf.value.items().next().is_some_and(Json::is_object)
            && !leaf.keys.iter().any(|key| rank(SIDE_LISTS, key).is_some())
    };
    members(reply, 4, false).into_iter().filter(is_list).max_by_key(|leaf| leaf.value.raw().len())
}

/// An object whose members are all objects with the same first key, and so a list keyed by id.
pub fn keyed_list_in(reply: Json<'_>) -> Option<Leaf<'_>> {
    let is_keyed = |leaf: &Leaf| {
        let first_keys: Vec<_> =
            leaf.value.members().map(|(_, item)| item.members().next().map(|(key, _)| key)).collect();
        let has_ids = leaf.value.members().all(|(key, _)| key.contains(|c: char| c.is_ascii_digit()));
        has_ids && first_keys.first().is_some_and(|first| first.is_some() && first_keys.iter().all(|key| key == first))
    };
    members(reply, 3, false).into_iter().find(is_keyed)
}

/// The total: its source as `list.total` would give it, and its value.
pub fn total_in(body: &Success, reply: Json) -> Option<(Value, usize)> {
    let in_header = |name: &&str| Some((json!({ "header": name }), total_in_header(body, name)?));
    let length = list_in(reply).map(|list| list.value.items().count());
    let in_body = members(reply, 3, false).into_iter().filter_map(|leaf| {
        let key = if leaf.key() == "value" { leaf.keys.iter().nth_back(1)? } else { leaf.key() };
        let (rank, total) = (rank(TOTALS, key)?, leaf.value.count()?);
        // With more to come, a count that equals the page's length is that of the page.
        (Some(total) != length || !has_more(body, reply)).then(|| (rank, json!(leaf.pointer), total))
    });
    in_body
        .min_by_key(|(rank, ..)| *rank)
        .map(|(_, source, total)| (source, total))
        .or_else(|| TOTAL_HEADERS.iter().find_map(in_header))
}

/// A plain number, or the one after the `/` of a `Content-Range`.
pub fn total_in_header(body: &Success, name: &str) -> Option<usize> {
    body.header(name)?.rsplit('/').next()?.trim().parse().ok()
}

/// The next cursor or address: its source as `list.next` would give it, its key, and its value. The value is empty on
/// the last page.
pub fn next_in(body: &Success, reply: Json) -> Option<(Value, String, String)> {
    let in_body = members(reply, 3, false).into_iter().filter_map(|leaf| {
        let key =
            if rank("href url link uri", leaf.key()).is_some() { leaf.keys.iter().nth_back(1)? } else { leaf.key() };
        let value = if leaf.value.is_null() { "".into() } else { leaf.value.string()? };
        Some((
            (value.is_empty(), !links::is_address(&value), rank(NEXTS, key)?),
            json!(leaf.pointer),
            leaf.pointer.rsplit('/').next()?.to_owned(),
            value.into_owned(),
        ))
    });
    let in_header =
        |name: &&str| Some((json!({ "header": name }), normalize(&name[2..]), body.header(name)?.to_owned()));
    let in_link =
        || Some((json!({ "header": "Link" }), String::new(), links::next_in(body.header("Link")?)?.to_owned()));
    let found = in_body.min_by_key(|(order, ..)| *order).map(|(_, source, key, value)| (source, key, value));
    found.or_else(in_link).or_else(|| NEXT_HEADERS.iter().find_map(in_header))
}

pub fn has_more(body: &Success, reply: Json) -> bool {
    let says_so = |leaf: &Leaf| {
        (rank(MORE_FLAGS, leaf.key()).is_some() && leaf.value.raw() == "true")
            || (rank("totalpages pages pagecount numpages lastpage", leaf.key()).is_some()
                && leaf.value.count() > Some(1))
    };
    next_in(body, reply).is_some_and(|(.., next)| !next.is_empty()) || members(reply, 3, false).iter().any(says_so)
}

pub fn is_error(reply: Json) -> bool {
    reply.pick(["error", "errors"]).into_iter().flatten().any(|error| !is_blank(error)) || says_not_ok(reply)
}

pub fn says_not_ok(reply: Json) -> bool {
    reply.pick(["ok", "success"]).contains(&Some(Json::from_raw("false")))
}

/// Whether every value is zero or empty, as in `{}` and `{"count":0,"next":null}`.
pub fn is_blank(reply: Json) -> bool {
    reply.members().all(|(_, value)| is_zero(value)) && (reply.is_object() || is_zero(reply))
}

fn is_zero(value: Json) -> bool {
    matches!(value.raw(), "0" | "null" | "false" | "\"\"" | "{}" | "[]")
}
