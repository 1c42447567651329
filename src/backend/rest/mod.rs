//! Any JSON API, by templates and pointers in the configuration. `docs/rest.md` describes them.

mod fields;
mod mapping;
mod template;

use std::cell::Cell;
use std::rc::Rc;

use self::fields::{Item, Standing, hint};
use self::mapping::{Mapping, Paging, Write};
use self::template::Template;
use super::adapter::{Backend, LetterState, Page, Position, Reply, WriteRequest, WriteResult};
use super::api::{Api, unaddressable};
use super::fault::{Fault, FaultKind};
use super::{BackendType, field, id_field};
use crate::domain::format::json::Json;
use crate::domain::letter::{
    Action, BackendProfile, FailureShows, FetchedLetter, Identity, Letter, Queue, Restriction, Status,
};
use crate::domain::text::Text;

pub const TYPE: BackendType = BackendType {
    name: "rest",
    is_remote: true,
    keys: mapping::KEYS,
    build: |settings, deps| {
        Ok(Rc::new(Rest { api: deps.api, mapping: Mapping::read(settings)?, quirks: Cell::default() }))
    },
};

/// Begins a position's cursor on every page but the small one that a poll starts with.
const IN_STRIDE: char = '>';

struct Rest {
    api: Rc<Api>,
    mapping: Mapping,
    quirks: Cell<ObservedQuirks>,
}

/// What the list has shown of the server's ways.
#[derive(Clone, Copy, Default)]
struct ObservedQuirks {
    /// It writes ids as numbers, and will expect them so in a body.
    has_bare_ids: bool,
    omits_errors: bool,
    /// An item's queue field is not the name that `queues` gave.
    renames_queues: bool,
}

impl Backend for Rest {
    fn profile(&self) -> BackendProfile {
        let Mapping { list, get, replay, fields, .. } = &self.mapping;
        let uses = |name| replay.as_ref().is_some_and(|replay| replay.request.uses(name));
        let gets_new_id = replay.as_ref().is_some_and(|replay| replay.new_id.is_some());
        let failure_shows = match get {
            Some(_) if fields.knows_success() && (gets_new_id || fields.maps("failedAt")) => FailureShows::OnRequest,
            _ if gets_new_id || fields.maps("lineage") || fields.maps("failedAt") => FailureShows::InList,
            _ => FailureShows::Never,
        };
        BackendProfile {
            largest_page: list.page_size,
            lists_without_errors: self.quirks.get().omits_errors,
            failure_shows,
            can_reextract: uses("reextract"),
            takes_force: uses("force"),
            ..BackendProfile::default()
        }
    }

    fn list_path(&self) -> String {
        self.mapping.list.request.path(&[])
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        Box::pin(async move {
            let Some(queues) = &self.mapping.queues else { return Ok(vec![self.queue("".into(), None)]) };
            let body = self.api.get(&queues.request.path(&[])).await?;
            let queue = |item: Json| {
                let name = id_field(item.pointer(&queues.name));
                let name = name.ok_or_else(|| {
                    Fault::unexpected(&format!("\"queues.name\" found no name.{}", hint(item, &queues.name)))
                })?;
                Ok(self.queue(name, queues.count.as_ref().and_then(|count| item.pointer(count)?.count())))
            };
            items_at(body.json()?, "queues.items", &queues.items)?.items().map(queue).collect()
        })
    }

    /// Every page but the first small one has the configured size: with a server that may cap it, only a steady size
    /// keeps offsets and page numbers true.
    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        Box::pin(async move {
            let list = &self.mapping.list;
            let stride = position.cursor.strip_prefix(IN_STRIDE);
            let can_start_small =
                stride.is_none() && list.request.uses("limit") && !matches!(list.paging, Paging::None);
            let limit = if can_start_small { position.limit.min(list.page_size) } else { list.page_size };
            let cursor = stride.unwrap_or_default();
            let page = cursor.parse().unwrap_or(if let Paging::Page(first) = list.paging { first } else { 0 });
            let [size, offset, number] = [limit, position.offset, page].map(|number| number.to_string());
            let values =
                [("queue", &**queue), ("limit", &size), ("offset", &offset), ("page", &number), ("cursor", cursor)];
            let body = self.api.get(&list.request.path(&values.map(|(name, value)| (name, value, false)))).await?;
            let reply = body.json()?;
            let items = items_at(reply, "list.items", &list.items)?;
            let letters: Vec<_> = items
                .items()
                .enumerate()
                .map(|(index, item)| self.read_listed(queue, position.offset + index, item))
                .collect();
            let total = list.total.as_ref().and_then(|total| reply.pointer(total)?.count());
            let end = position.offset + letters.len();
            let has_more = !letters.is_empty() && total.is_none_or(|total| end < total);
            let next = match &list.paging {
                Paging::None => None,
                Paging::Offset | Paging::Page(_) => has_more.then(|| (page + 1).to_string()),
                Paging::Cursor(next) => field(reply.pointer(next).filter(|next| !next.is_null()))
                    .filter(|next| **next != *cursor)
                    .map(|next| next.to_string()),
            };
            let starts_again = limit < list.page_size && !matches!(list.paging, Paging::Cursor(_));
            let at = |offset, cursor: &str| Position { offset, limit, cursor: format!("{IN_STRIDE}{cursor}") };
            Ok(Page {
                next: next.map(|next| if starts_again { at(0, "") } else { at(end.max(position.offset + 1), &next) }),
                misses: if stride.is_none() { self.misses(reply, items, total) } else { Vec::new() },
                letters,
                total,
                bytes: body.size(),
            })
        })
    }

    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async move {
            let Some((request, pointer)) = &self.mapping.get else { return Ok(LetterState::Unsupported) };
            self.refuse_unsafe(identity)?;
            let path = request.path(&[("id", &identity.id, false), ("queue", &identity.queue, false)]);
            let body = match self.api.get(&path).await {
                Err(fault) if fault.is_not_found() => return Ok(LetterState::NotFound),
                found => found?,
            };
            let reply = body.json()?;
            let json = reply.pointer(pointer).unwrap_or(Json::NULL);
            let item = self.mapping.fields.find_in(json);
            let queue = field(item.get("queue"))
                .filter(|_| !self.quirks.get().renames_queues)
                .unwrap_or_else(|| identity.queue.clone());
            let letter = item.letter(queue).filter(|letter| letter.identity.id == identity.id);
            let mut letter = letter.ok_or_else(|| Fault::lacking("the letter that \"get\" asked for", reply))?;
            if self.mapping.fields.maps("status") && item.raw("status").is_none() {
                return Err(Fault::lacking("the \"fields.status\" that says whether the letter is still dead", reply));
            }
            // A stamp that this reply does not have at all cannot be compared.
            let stamps = &mut letter.identity;
            stamps.created_at = if item.raw("createdAt").is_some() { stamps.created_at } else { identity.created_at };
            stamps.failed_at = if item.raw("failedAt").is_some() { stamps.failed_at } else { identity.failed_at };
            Ok(match item.standing() {
                Standing::Pending => {
                    let payload = Some(self.payload_in(&item, json).unwrap_or(Json::NULL).raw().into());
                    let is_stamp_assumed = identity.failed_at.is_some() && item.raw("failedAt").is_none();
                    LetterState::Dead(Box::new(FetchedLetter {
                        letter,
                        payload,
                        status: Status::Pending,
                        is_stamp_assumed,
                    }))
                }
                _ if identity.created_at.is_some() && stamps.created_at != identity.created_at => LetterState::Gone,
                Standing::Succeeded => LetterState::Succeeded,
                Standing::Replayed | Standing::Other => LetterState::Waiting,
                Standing::Discarded => LetterState::Gone,
            })
        })
    }

    fn write<'a>(&'a self, write: &'a WriteRequest) -> Reply<'a, WriteResult> {
        let (action, identity) = (write.permit.action(), write.permit.identity());
        Box::pin(async move {
            let Mapping { replay, discard, purge, .. } = &self.mapping;
            let mapped = match action {
                Action::Replay => replay,
                Action::Discard => discard,
                Action::Purge => purge,
            };
            let Some(Write { request, ok, new_id }) = mapped else {
                return Err(Fault::new(FaultKind::Refused(405), ""));
            };
            if action != Action::Purge {
                self.refuse_unsafe(identity)?;
            }
            let [force, reextract] = [write.force, write.reextract].map(|flag| flag.to_string());
            let is_bare = self.quirks.get().has_bare_ids && is_number(&identity.id);
            let values = [
                ("id", &*identity.id, is_bare),
                ("queue", &identity.queue, false),
                ("force", &force, true),
                ("reextract", &reextract, true),
            ];
            let body = self.api.write(write, request.method, &request.path(&values), request.body(&values)).await?;
            let reply = body.json().unwrap_or(Json::NULL);
            let is_ok = match ok {
                Some(pointer) => reply
                    .pointer(pointer)
                    .and_then(Json::boolean)
                    .ok_or_else(|| Fault::lacking("the true or false that \"ok\" points to", reply))?,
                // Even unmapped, a reply that says it failed is believed.
                None => !reply.pick(["ok", "success"]).contains(&Some(Json::from_raw("false"))),
            };
            let new_id =
                new_id.as_ref().and_then(|pointer| id_field(reply.pointer(pointer))).filter(|id| *id != identity.id);
            if is_ok {
                Ok(WriteResult { is_deferred: body.is_deferred(), new_id })
            } else {
                Err(Fault::new(FaultKind::Refused(200), "").quoting(reply))
            }
        })
    }
}

impl Rest {
    fn queue(&self, name: Text, count: Option<usize>) -> Queue {
        let Mapping { replay, discard, purge, .. } = &self.mapping;
        let is_safe = name.is_empty() || unaddressable(&[&name]).is_none();
        Queue {
            replay: replay.as_ref().map(drop).ok_or("The configuration maps no \"replay\" request for this backend."),
            discard: discard
                .as_ref()
                .map(drop)
                .ok_or("The configuration maps no \"discard\" request for this backend."),
            purge: purge
                .as_ref()
                .map(|_| is_safe.then_some(()).ok_or("This queue's name cannot be put in a URL safely.")),
            ..Queue::new(name, count)
        }
    }

    fn read_listed(&self, queue: &Text, position: usize, json: Json) -> FetchedLetter {
        let Mapping { fields, get, queues, .. } = &self.mapping;
        let item = fields.find_in(json);
        let named = field(item.get("queue"));
        let Some(letter) = item.letter(named.clone().filter(|_| queues.is_none()).unwrap_or_else(|| queue.clone()))
        else {
            return FetchedLetter::unreadable(queue, position, json);
        };
        let is_error_unread = get.is_some() && fields.maps("error") && item.raw("error").is_none();
        let quirks = self.quirks.get();
        self.quirks.set(ObservedQuirks {
            has_bare_ids: item
                .get("id")
                .filter(|_| is_number(&letter.identity.id))
                .map_or(quirks.has_bare_ids, |id| id.string().is_none()),
            omits_errors: quirks.omits_errors || is_error_unread,
            renames_queues: quirks.renames_queues || named.is_some_and(|named| named != letter.identity.queue),
        });
        let standing = item.standing();
        let unmapped = Restriction::Unsafe(
            "The configuration's \"statuses\" does not list this letter's status, so it may not be dead.",
        );
        let restriction =
            (standing == Standing::Other).then_some(unmapped).or_else(|| self.restriction(&letter.identity));
        FetchedLetter {
            payload: self
                .payload_in(&item, json)
                .or(get.is_none().then_some(Json::NULL))
                .map(|payload| payload.raw().into()),
            letter: Letter { is_error_unread, restriction, ..letter },
            status: match standing {
                Standing::Pending | Standing::Other => Status::Pending,
                Standing::Replayed | Standing::Succeeded => Status::Replayed,
                Standing::Discarded => Status::Discarded,
            },
            is_stamp_assumed: false,
        }
    }

    /// Where no payload is mapped, the item itself is shown and searched.
    fn payload_in<'a>(&self, item: &Item<'a>, json: Json<'a>) -> Option<Json<'a>> {
        if self.mapping.fields.maps("payload") { item.get("payload") } else { Some(json) }
    }

    fn restriction(&self, Identity { queue, id, .. }: &Identity) -> Option<Restriction> {
        let mapping = &self.mapping;
        let is_in_path = |name| mapping.letter_requests().any(|request| request.has_in_path(name));
        let mut words = mapping
            .letter_requests()
            .chain(mapping.purge.iter().map(|purge| &purge.request))
            .chain([&mapping.list.request])
            .flat_map(Template::words);
        if !id.is_empty() && words.any(|word| word.eq_ignore_ascii_case(id)) && is_in_path("id") {
            return Some(Restriction::Unsafe(
                "This id is also a word in one of the API's routes, so a request for it is not safe.",
            ));
        }
        unaddressable(&[id]).or_else(|| unaddressable(&[queue]).filter(|_| is_in_path("queue")))
    }

    fn refuse_unsafe(&self, identity: &Identity) -> Result<(), Fault> {
        self.restriction(identity)
            .map_or(Ok(()), |restriction| Err(Fault::new(FaultKind::Refused(400), restriction.reason())))
    }

    fn misses(&self, reply: Json, items: Json, total: Option<usize>) -> Vec<String> {
        let Mapping { list, get, fields, .. } = &self.mapping;
        let left_to_get: &[&str] = if get.is_some() { &["payload", "headers", "stack"] } else { &[] };
        let mut misses = items.items().next().map(|first| fields.misses(first, left_to_get)).unwrap_or_default();
        let next = if let Paging::Cursor(next) = &list.paging { Some(next) } else { None };
        for (key, pointer) in [
            ("total", list.total.as_ref().filter(|_| total.is_none())),
            ("next", next.filter(|next| reply.pointer(next).is_none())),
        ] {
            misses.extend(pointer.map(|pointer| {
                format!("In the reply, \"list.{key}\" ({pointer}) found nothing.{}", hint(reply, pointer))
            }));
        }
        misses
    }
}

fn items_at<'a>(reply: Json<'a>, key: &str, pointer: &str) -> Result<Json<'a>, Fault> {
    let missing =
        || Fault::unexpected(&format!("\"{key}\" ({pointer}) found no list.{}", hint(reply, pointer))).quoting(reply);
    reply.pointer(pointer).filter(|items| items.is_array()).ok_or_else(missing)
}

fn is_number(id: &str) -> bool {
    id.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && Json::parse(id).is_ok_and(|json| json.raw() == id)
}
