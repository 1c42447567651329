//! Reads the list page by page. If it may be incomplete, or may only seem empty, that is reported.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::mapping::{List, Paging};
use super::proposal::envelope;
use super::source::{Source, hint};
use super::template::Value;
use super::{Rest, links};
use crate::backend::adapter::{Page, Position};
use crate::backend::api::Success;
use crate::backend::fault::{Fault, FaultKind};
use crate::domain::format::json::{Json, encode};
use crate::domain::letter::FetchedLetter;
use crate::domain::text::Text;

/// A list of exactly this length has probably been cut short by the server.
const USUAL_PAGE_SIZES: [usize; 8] = [20, 25, 50, 100, 200, 250, 500, 1000];
const FAR_PAST_THE_END: usize = 9000;

pub const STARTS_AT_ZERO: &str =
    "This API counts its pages from 0. All are being read; set \"list.firstPage\" to 0 to say so.";
const UNPAGED: &str =
    "The server seems to send its list in pages, but \"list.path\" has no {offset}, {page} or {cursor}.";
const REPEATS: &str = "The server keeps sending the same pages. Check the paging in \"list.path\" and \"list.next\".";

/// What has been learnt about the server from its replies.
#[derive(Default)]
pub struct ListQuirks {
    /// `None` until a page has shown it.
    pub first_page: Cell<Option<usize>>,
    has_found_items: Cell<bool>,
    /// It has listed more than its total.
    has_false_total: Cell<bool>,
    longest_list: Cell<usize>,
}

/// The state of a listing, kept as JSON in `Position::cursor`. That is empty for the small page that a poll starts
/// with.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    pages: usize,
    next: String,
    /// Hashes of the ids of the last page, and of the last page whose number was a power of two. Together they detect a
    /// loop of any length (Brent's algorithm).
    earlier: [u64; 2],
    total: Option<usize>,
}

/// A reply's items, with their keys if the list is an object.
type Items<'a> = Vec<(Option<String>, Json<'a>)>;

impl Rest {
    /// Every page but the first small one has the configured size: with a server that may cap it, only a steady size
    /// keeps offsets and page numbers true.
    pub(super) async fn read_page(&self, queue: &Text, position: &Position) -> Result<Page, Fault> {
        let list = &self.mapping.list;
        let progress: Progress = serde_json::from_str(&position.cursor).unwrap_or_default();
        let starts_small = position.cursor.is_empty()
            && list.request.uses("limit")
            && matches!(list.paging, Paging::Offset | Paging::Page(_));
        let limit = if starts_small { position.limit.min(list.page_size) } else { list.page_size };
        let number = self.first_page(queue).await? + progress.pages;
        let body = match self.ask_for_page(queue, limit, position.offset, number, &progress.next).await {
            // A 404 may be the end of the list, or a gateway that has lost its route. It is the end if the first page
            // still works.
            Err(fault) if fault.is_not_found() && progress.pages > 0 => {
                return self.ask_for_page(queue, limit, 0, number - progress.pages, "").await.map(|_| Page::default());
            }
            body => body?,
        };
        let reply = body.json_or_null()?;
        let total = match &list.total {
            Some(Source { request: Some(_), .. }) if progress.pages > 0 => progress.total,
            Some(source) => self.read_total(source, queue, &body, reply).await?,
            None => None,
        };
        let items = self.items_in(reply, total)?;
        let read = |(index, (key, item)): (usize, &(Option<String>, Json))| {
            self.read_listed(queue, position.offset + index, *item, key.as_deref())
        };
        let letters: Vec<_> = items.iter().enumerate().map(read).collect();
        let (end, signature) = (position.offset + letters.len(), signature_of(&letters));
        let is_repeat = !letters.is_empty() && progress.earlier.contains(&signature);
        self.list_quirks.has_false_total.update(|is_false| {
            is_false || (!is_repeat && total.is_some_and(|total| letters.len() > total || position.offset > total))
        });
        let total = total.filter(|_| !self.list_quirks.has_false_total.get());
        // A round total may be a cap, so the page after it is still asked for.
        let is_complete = total.is_some_and(|total| total == end && !total.is_multiple_of(100));
        let next = match &list.paging {
            _ if is_repeat => None,
            Paging::None => None,
            Paging::Offset | Paging::Page(_) => (!letters.is_empty() && !is_complete).then(String::new),
            Paging::Next(source) => next_in(source, &body, reply),
        };
        let doubt = match list.paging {
            Paging::None => self.seems_paged(&body, reply, letters.len(), total).then_some(UNPAGED),
            Paging::Next(_) => (is_repeat && total.is_none()).then_some(REPEATS),
            _ => (is_repeat && total.is_none() && (letters.len() == limit || letters.len().is_multiple_of(5)))
                .then_some(REPEATS),
        };
        let position_after = |next| {
            let (pages, kept) = (progress.pages + 1, progress.earlier[1]);
            let earlier = [signature, if pages.is_power_of_two() { signature } else { kept }];
            let (offset, progress) = if limit < list.page_size {
                (0, Progress::default())
            } else {
                (end.max(position.offset + 1), Progress { pages, next, earlier, total })
            };
            Position { offset, limit, cursor: encode(&progress) }
        };
        Ok(Page { next: next.map(position_after), letters, total, doubt, bytes: body.size() })
    }

    /// For the connection check: what the pointers miss in the first page, and whether the list has an end.
    pub(super) async fn check_list(&self, queue: &Text) -> Result<Vec<String>, Fault> {
        let (list, fields) = (&self.mapping.list, &self.mapping.fields);
        let first_page = self.first_page(queue).await?;
        let body = self.ask_for_page(queue, list.page_size, 0, first_page, "").await?;
        let reply = body.json_or_null()?;
        let mut misses = Vec::new();
        let total = match &list.total {
            Some(source) => {
                let total = self.read_total(source, queue, &body, reply).await?;
                misses.extend(
                    total.is_none().then(|| format!("\"list.total\" found no number.{}", hint(reply, &source.at))),
                );
                total
            }
            None => None,
        };
        let items = self.items_in(reply, total)?;
        let Some((key, first)) = items.first() else { return Ok(Vec::new()) };
        let Some(id) = fields.id.find(*first, key.as_deref()) else {
            return Err(Fault::unexpected(&fields.id.miss(*first)));
        };
        if let Paging::Next(source) = &list.paging
            && source.header.is_none()
            && source.find(reply).is_none()
            && self.seems_paged(&body, reply, items.len(), None)
        {
            misses.push(format!("\"list.next\" ({}) found nothing.{}", source.at, hint(reply, &source.at)));
        }
        misses.extend(self.list_quirks.first_page.get().filter(|first| *first == 0).map(|_| STARTS_AT_ZERO.into()));
        let alone = self.get_item(&self.read_listed(queue, 0, *first, Some(&id)).letter.identity).await?;
        if alone.is_none() && self.mapping.get.is_some() {
            return Err(Fault::new(FaultKind::WrongPath, "Asked for a letter that it has just listed, it finds none.")
                .advising("Check \"get.path\", with any / at its end."));
        }
        let items: Vec<_> = items.iter().map(|(_, item)| *item).chain(alone.as_deref().map(Json::from_raw)).collect();
        misses.extend(fields.misses(&items));
        if matches!(list.paging, Paging::Offset | Paging::Page(_)) {
            let offset = total.unwrap_or(FAR_PAST_THE_END) + list.page_size;
            match self.ask_for_page(queue, list.page_size, offset, first_page + offset / list.page_size + 1, "").await {
                Err(fault) if fault.is_not_found() => {}
                past_the_end => drop(self.items_in(past_the_end?.json_or_null()?, None)?),
            }
        }
        Ok(misses)
    }

    async fn ask_for_page(
        &self,
        queue: &str,
        limit: usize,
        offset: usize,
        page: usize,
        next: &str,
    ) -> Result<Success, Fault> {
        let request = &self.mapping.list.request;
        let mut values = self.mapping.list.paging_values(limit, offset, page, next);
        values.push(Value::text("queue", queue));
        let is_address = if request.uses("cursor") {
            next.contains("://") || (links::is_address(next) && next.contains('=') && next.contains('?'))
        } else {
            !next.is_empty()
        };
        if !is_address {
            return request.ask(&self.api, &values).await;
        } else if !links::is_address(next) && !next.starts_with('/') {
            return Err(Fault::unexpected(
                "\"list.next\" found a cursor and no address, so \"list.path\" needs {cursor}.",
            ));
        }
        let path = links::path_of(next, self.api.url(), &request.path(&values))?;
        self.api.read(request.method, &path, request.body(&values)).await.map_err(|fault| fault.blaming("list.next"))
    }

    /// The number of the first page. Unless it is configured, page 0 is tried once: a server that counts from 1 refuses
    /// it, or answers with page 1.
    async fn first_page(&self, queue: &str) -> Result<usize, Fault> {
        let List { paging: Paging::Page(given), page_size, .. } = self.mapping.list else { return Ok(0) };
        if let Some(known) = given.or(self.list_quirks.first_page.get()) {
            return Ok(known);
        }
        let ids_on = async |page| {
            let body = self.ask_for_page(queue, page_size, 0, page, "").await?;
            let items = self.items_in(body.json_or_null()?, None)?;
            Ok::<Vec<_>, Fault>(
                items.iter().map(|(key, item)| self.mapping.fields.id.find(*item, key.as_deref())).collect(),
            )
        };
        let Ok(on_zero) = ids_on(0).await else {
            return ids_on(1).await.map(|_| self.list_quirks.first_page.replace(Some(1)).unwrap_or(1));
        };
        let on_one = ids_on(1).await.or_else(|fault| if fault.is_not_found() { Ok(Vec::new()) } else { Err(fault) })?;
        let first = usize::from(on_zero.len() < on_one.len() || on_zero.iter().any(|id| on_one.contains(id)));
        self.list_quirks.first_page.set((on_zero.len() + on_one.len() > 0).then_some(first));
        Ok(self.list_quirks.first_page.get().unwrap_or(1))
    }

    async fn read_total(
        &self,
        source: &Source,
        queue: &str,
        body: &Success,
        reply: Json<'_>,
    ) -> Result<Option<usize>, Fault> {
        let read = |body: &Success, reply| match &source.header {
            Some(name) => envelope::total_in_header(body, name),
            None => source.find(reply).and_then(|total| Json::from_raw(&total).count()),
        };
        let Some(request) = &source.request else { return Ok(read(body, reply)) };
        let body = request.ask(&self.api, &[Value::text("queue", queue)]).await?;
        Ok(read(&body, body.json_or_null()?))
    }

    /// An empty list may be `null`, or left out. One that is left out counts as empty only if an earlier reply had it,
    /// the total is 0, or the reply is blank.
    fn items_in<'a>(&self, reply: Json<'a>, total: Option<usize>) -> Result<Items<'a>, Fault> {
        let (pointer, is_keyed) = (&self.mapping.list.items, self.mapping.fields.id.is_key());
        let found = reply.pointer(pointer);
        if let Some(list) =
            found.filter(|list| list.is_array() || (is_keyed && list.is_object() && !envelope::is_error(*list)))
        {
            self.list_quirks.has_found_items.set(true);
            return Ok(list
                .items()
                .map(|item| (None, item))
                .chain(list.members().map(|(key, item)| (Some(key.into()), item)))
                .collect());
        }
        let is_left_out = found.is_none()
            && envelope::list_in(reply).is_none()
            && (self.list_quirks.has_found_items.get() || total == Some(0) || envelope::is_blank(reply));
        if (found.is_some_and(Json::is_null) || is_left_out) && !envelope::is_error(reply) {
            return Ok(Vec::new());
        }
        Err(Fault::unexpected(&format!("\"list.items\" ({pointer}) found no list.{}", hint(reply, pointer)))
            .quoting(reply))
    }

    fn seems_paged(&self, body: &Success, reply: Json, length: usize, total: Option<usize>) -> bool {
        let longest = self.list_quirks.longest_list.replace(self.list_quirks.longest_list.get().max(length));
        let own_total = envelope::total_in(body, reply).map(|(_, total)| total);
        let is_cut = own_total.map_or(USUAL_PAGE_SIZES.contains(&length) && longest <= length, |total| total > length);
        total.is_none() && (is_cut || envelope::has_more(body, reply))
    }
}

fn next_in(source: &Source, body: &Success, reply: Json) -> Option<String> {
    let next = match &source.header {
        Some(name) if name.eq_ignore_ascii_case("Link") => links::next_in(body.header(name)?)?.into(),
        Some(name) => body.header(name)?.into(),
        None => source
            .find(reply)
            .filter(|next| !matches!(&**next, "null" | "false"))
            .map(|next| Json::from_raw(&next).text().into_owned())?,
    };
    Some(next).filter(|next: &String| !next.is_empty())
}

fn signature_of(letters: &[FetchedLetter]) -> u64 {
    FxBuildHasher.hash_one(letters.iter().map(|fetched| &fetched.letter.identity).collect::<Vec<_>>())
}
