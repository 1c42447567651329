//! The configuration of a `rest` backend: templates and pointers, checked so that no write can reach too far.

use super::fields::Fields;
use super::source::{Condition, Source};
use super::template::{Template, Value};
use crate::domain::format::settings::{Invalid, Section};

pub const KEYS: &[&str] = &[
    "queues",
    "list",
    "get",
    "replay",
    "discard",
    "purge",
    "edit",
    "enqueue",
    "fields",
    "statuses",
    "categories",
    "oneWriteAtATime",
];

pub struct Mapping {
    pub queues: Option<Queues>,
    pub list: List,
    pub get: Option<Get>,
    pub replay: Option<Write>,
    pub discard: Option<Write>,
    pub purge: Option<Write>,
    pub edit: Option<Write>,
    pub enqueue: Option<Write>,
    pub fields: Fields,
    pub takes_one_write_at_a_time: bool,
}

pub struct Queues {
    pub request: Template,
    pub items: String,
    pub name: String,
    pub count: Option<String>,
}

pub struct List {
    pub request: Template,
    pub paging: Paging,
    pub page_size: usize,
    pub items: String,
    pub total: Option<Source>,
}

pub enum Paging {
    None,
    Offset,
    /// Holds the number of the first page, if it is configured.
    Page(Option<usize>),
    /// Holds where a reply gives the next cursor or address.
    Next(Source),
}

pub struct Get {
    pub request: Template,
    pub item: String,
    /// Signs of a missing letter besides a 404.
    pub gone_status: Option<u16>,
    pub gone: Option<Condition>,
}

pub struct Write {
    pub request: Template,
    /// Must hold for a 2xx to count.
    pub ok: Option<Condition>,
    pub new_id: Option<String>,
}

impl List {
    /// The values of the paging placeholders. In a body, the first page's empty cursor is `null`.
    pub fn paging_values(&self, limit: usize, offset: usize, page: usize, cursor: &str) -> Vec<Value> {
        let cursor = if cursor.is_empty() && !self.request.has_in_path("cursor") {
            Value::bare("cursor", "null")
        } else {
            Value::text("cursor", cursor)
        };
        vec![Value::bare("limit", limit), Value::bare("offset", offset), Value::bare("page", page), cursor]
    }
}

impl Mapping {
    pub fn read(root: &Section) -> Result<Self, Invalid> {
        let queues = root.section("queues")?.map(read_queues).transpose()?;
        let fields = Fields::read(root)?;
        let (has_queues, id) = (queues.is_some(), fields.id.placeholders());
        // Without `queues`, a letter's own field names its queue.
        let letter = [&id[..], if has_queues || fields.maps("queue") { &["queue"] } else { &[] }].concat();
        let write = |key, placeholders: &[&str], needed: &[&str]| {
            root.section(key)?.map(|section| read_write(section, placeholders, needed)).transpose()
        };
        let queue: &[&str] = if has_queues { &["queue"] } else { &[] };
        let mapping = Self {
            edit: write("edit", &[&letter[..], &["payload"]].concat(), &[&id[..], &["payload"]].concat())?,
            enqueue: write("enqueue", &["queue", "type", "payload"], &[queue, &["payload"]].concat())?,
            list: read_list(root.required("list", Section::section)?, queue)?,
            get: root.section("get")?.map(|get| read_get(get, &letter, &id)).transpose()?,
            replay: write("replay", &[&letter[..], &["force", "reextract", "payload"]].concat(), &id)?,
            discard: write("discard", &[&letter[..], &["force"]].concat(), &id)?,
            purge: write("purge", queue, queue)?,
            takes_one_write_at_a_time: root.flag("oneWriteAtATime")?.unwrap_or(false),
            queues,
            fields,
        };
        mapping.check_payload(root)?;
        Ok(mapping)
    }

    pub fn replay_uses(&self, placeholder: &str) -> bool {
        self.replay.as_ref().is_some_and(|replay| replay.request.uses(placeholder))
    }

    /// What is written as a payload must be what was read as one.
    fn check_payload(&self, root: &Section) -> Result<(), Invalid> {
        let writes = [("replay", &self.replay), ("edit", &self.edit), ("enqueue", &self.enqueue)];
        for (key, Write { request, .. }) in writes.into_iter().filter_map(|(key, write)| Some((key, write.as_ref()?))) {
            if request.uses("payload") && !request.has_only_as_value("payload") {
                return Err(root.invalid(key, "may have \"{payload}\" only in its body, as a whole value"));
            } else if request.uses("payload") && !self.fields.maps_unencoded("payload") {
                return Err(
                    root.invalid(key, "uses {payload}, so \"fields.payload\" must be mapped, with no \"encoding\"")
                );
            }
        }
        if self.edit.is_some() && self.get.is_none() {
            return Err(root.invalid("get", "is missing: with \"edit\", it shows that the edit has been made"));
        } else if self.edit.is_some() && self.replay_uses("payload") {
            return Err(root.invalid("edit", "is not needed, since \"replay\" carries the payload"));
        }
        Ok(())
    }

    /// The requests that name one letter.
    pub fn letter_requests(&self) -> impl Iterator<Item = &Template> {
        let writes = [&self.replay, &self.discard, &self.edit].into_iter().flatten().map(|write| &write.request);
        writes.chain(self.get.iter().map(|get| &get.request)).chain(self.fields.requests())
    }
}

fn read_queues(queues: Section) -> Result<Queues, Invalid> {
    let queues = queues.only(&["method", "path", "body", "items", "name", "count"])?;
    Ok(Queues {
        request: Template::for_read(&queues, &[])?,
        items: queues.pointer("items")?.unwrap_or_default(),
        name: queues.pointer("name")?.unwrap_or_default(),
        count: queues.pointer("count")?,
    })
}

/// `queue` is `["queue"]` if the list is read by queue, and otherwise empty.
pub fn read_list(list: Section, queue: &[&str]) -> Result<List, Invalid> {
    let list = list.only(&["method", "path", "body", "pageSize", "items", "total", "next", "firstPage"])?;
    let request = require_placeholders(
        &list,
        Template::for_read(&list, &[queue, &["limit", "offset", "page", "cursor"]].concat())?,
        queue,
    )?;
    let total = Source::read(&list, "total", &["at", "header", "method", "path", "body"], queue)?;
    let (next, first_page) = (Source::read(&list, "next", &["at", "header"], &[])?, list.whole("firstPage", 0, 1)?);
    let paging = match (["offset", "page", "cursor"].map(|name| request.uses(name)), next) {
        ([true, false, false], _) => Paging::Offset,
        ([false, true, false], _) => Paging::Page(first_page),
        ([false, false, _], Some(next)) => Paging::Next(next),
        ([false, false, true], None) => return Err(list.invalid("next", "is missing")),
        ([false, false, false], None) if total.is_some() || !request.uses("limit") => Paging::None,
        _ => {
            return Err(
                list.invalid("path", "needs exactly one of {offset}, {page} and {cursor}, or letters would be missed")
            );
        }
    };
    let page_size = list.whole("pageSize", 1, 100_000)?.unwrap_or(100);
    Ok(List { request, paging, page_size, items: list.pointer("items")?.unwrap_or_default(), total })
}

fn read_get(get: Section, placeholders: &[&str], needed: &[&str]) -> Result<Get, Invalid> {
    let get = get.only(&["method", "path", "body", "item", "gone", "goneStatus"])?;
    Ok(Get {
        request: require_placeholders(&get, Template::for_read(&get, placeholders)?, needed)?,
        item: get.pointer("item")?.unwrap_or_default(),
        gone_status: get.whole("goneStatus", 400, 599)?.map(|status| status as u16),
        gone: Condition::read(&get, "gone")?,
    })
}

fn read_write(write: Section, placeholders: &[&str], needed: &[&str]) -> Result<Write, Invalid> {
    let write = write.only(&["method", "path", "body", "ok", "newId"])?;
    let request = require_placeholders(&write, Template::for_write(&write, placeholders)?, needed)?;
    Ok(Write { request, ok: Condition::read(&write, "ok")?, new_id: write.pointer("newId")? })
}

/// A request without its letter's id or its queue could act on all of them.
fn require_placeholders(section: &Section, request: Template, needed: &[&str]) -> Result<Template, Invalid> {
    match needed.iter().find(|name| !request.uses(name)) {
        Some(name) => {
            Err(section
                .invalid("path", &format!("must use {{{name}}}, or the request would not say which one it means")))
        }
        None => Ok(request),
    }
}
