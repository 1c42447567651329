//! How a list is paged. A reply seldom names the parameters, so the usual ones are tried on the list's own path.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::envelope::{self, members, normalize};
use crate::backend::api::{Api, Success, encode};
use crate::backend::rest::links;
use crate::domain::format::json::Json;

const SIZES: &str = "limit per_page page_size pageSize size perPage count max maxResults max_results take first top $top page[size] page[limit] maxItems max_items rows listOptions.limit";
const OFFSETS: &str = "offset start skip from startAt firstResult $skip page[offset] startIndex";
const PAGES: &str = "page pageNumber page_number pageNo page[number]";
const CURSORS: &str = "cursor after pageToken page_token nextPageToken next_page_token nextToken next_token continuationToken continue \
    marker next iterator next_cursor page_cursor start_after starting_after from start page[after] page[cursor] page-token listOptions.continue";
/// These take the last item's id.
const AFTER_ID: &str = "starting_after after after_id start_after since_id";

#[derive(Default)]
pub struct ProposedPaging {
    /// Parameters with their placeholders.
    pub query: Vec<(String, &'static str)>,
    pub next: Option<Value>,
    pub starts_at_zero: bool,
}

pub struct Prober<'a> {
    pub api: &'a Api,
    pub path: &'a str,
    pub items: &'a str,
    /// The pointer to an item's id.
    pub id: Option<&'a str>,
}

impl Prober<'_> {
    pub async fn propose(&self, body: &Success, reply: Json<'_>) -> ProposedPaging {
        let listed = self.items_in(body).unwrap_or_default();
        let echoed: Vec<_> = members(reply, 2, false)
            .into_iter()
            .filter(|leaf| leaf.value.count().is_some())
            .filter_map(|leaf| Some(leaf.pointer.rsplit('/').next()?.to_owned()))
            .collect();
        // With fewer than two letters no parameter can be tested, so one that the reply echoes is taken.
        let echo_of = |names: &str| {
            echoed
                .iter()
                .find(|key| {
                    listed.len() < 2
                        && *key != "count"
                        && names.split_whitespace().any(|name| normalize(name) == normalize(key))
                })
                .cloned()
        };
        let size = self
            .first_that(SIZES, "", "1", &|items| items.len() == 1 && listed.len() > 1)
            .await
            .or_else(|| echo_of(SIZES));
        let small = size.as_ref().map(|size| format!("{size}=1&")).unwrap_or_default();
        let mut paging = ProposedPaging {
            query: size.into_iter().map(|size| (size, "{limit}")).collect(),
            ..ProposedPaging::default()
        };
        let first = self.ask(small.trim_end_matches('&')).await;
        let next = first
            .as_ref()
            .and_then(|first| envelope::next_in(first, first.json().ok()?))
            .or_else(|| envelope::next_in(body, reply));
        let moves = |items: &[String]| items.first().is_some_and(|item| Some(item) != listed.first());
        let after = listed.get(if small.is_empty() { listed.len().saturating_sub(1) } else { 0 }).zip(self.id);
        let position = match &next {
            Some((.., next)) if links::is_address(next) => None,
            Some((_, key, next))
                if let Some(name) = self
                    .first_that(&format!("{CURSORS} {key}"), &small, next, &|items| moves(items) && !next.is_empty())
                    .await =>
            {
                Some((name, "{cursor}"))
            }
            _ if let Some(name) = self.first_that(OFFSETS, &small, "1", &moves).await.or_else(|| echo_of(OFFSETS)) => {
                Some((name, "{offset}"))
            }
            _ if let Some(name) = self.first_that(PAGES, &small, "1", &moves).await => {
                paging.starts_at_zero = true;
                Some((name, "{page}"))
            }
            _ if let Some(name) = self.first_that(PAGES, &small, "2", &moves).await.or_else(|| echo_of(PAGES)) => {
                Some((name, "{page}"))
            }
            _ if let Some((id, pointer)) = after
                && let Some(name) = self.first_that(AFTER_ID, &small, id, &moves).await =>
            {
                paging.next = Some(json!(format!("{}/-1{pointer}", self.items)));
                Some((name, "{cursor}"))
            }
            _ => None,
        };
        let follows_next = match (&position, &next) {
            (Some((_, placeholder)), _) => *placeholder == "{cursor}",
            (None, next) => next.as_ref().is_some_and(|(.., next)| next.is_empty() || links::is_address(next)),
        };
        paging.next = paging.next.or(next.filter(|_| follows_next).map(|(source, ..)| source));
        paging.query.extend(position);
        paging
    }

    /// The first of `names` that, sent with `value` after the query `before`, gives items that `is_wanted` accepts.
    async fn first_that(
        &self,
        names: &str,
        before: &str,
        value: &str,
        is_wanted: &dyn Fn(&[String]) -> bool,
    ) -> Option<String> {
        let works = async |name: &str| {
            self.items_in(&self.ask(&format!("{before}{name}={}", encode(value))).await?)
                .filter(|items| is_wanted(items))
                .map(|_| name.to_owned())
        };
        let names: Vec<_> = names.split_whitespace().collect();
        for some in names.chunks(4) {
            if let Some(name) = join_all(some.iter().map(|name| works(name))).await.into_iter().flatten().next() {
                return Some(name);
            }
        }
        None
    }

    async fn ask(&self, query: &str) -> Option<Success> {
        self.api.get(&with_query(self.path, query)).await.ok()
    }

    /// The ids of the items.
    fn items_in(&self, body: &Success) -> Option<Vec<String>> {
        let list = body.json().ok()?.pointer(self.items)?;
        let id = |item: Json| self.id.and_then(|id| item.pointer(id)).unwrap_or(item).text().into_owned();
        Some(list.items().map(id).chain(list.members().map(|(key, _)| key.into())).collect())
    }
}

/// Parameters of the same names are replaced.
pub fn with_query(path: &str, query: &str) -> String {
    let (route, own) = path.split_once('?').unwrap_or((path, ""));
    let name_of = |pair: &str| pair.split('=').next().map(String::from);
    let kept = own.split('&').filter(|pair| !query.split('&').any(|new| name_of(new) == name_of(pair)));
    let pairs: Vec<_> = kept.chain(query.split('&')).filter(|pair| !pair.is_empty()).collect();
    if pairs.is_empty() { route.into() } else { format!("{route}?{}", pairs.join("&")) }
}
