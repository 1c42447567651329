//! The configuration of a `rest` backend: templates and pointers, checked so that no write can reach too far.

use super::fields::Fields;
use super::template::Template;
use crate::domain::format::settings::{Invalid, Section};

pub const KEYS: &[&str] = &["queues", "list", "get", "replay", "discard", "purge", "fields", "statuses", "categories"];

pub struct Mapping {
    pub queues: Option<Queues>,
    pub list: List,
    /// With the pointer to the item in its reply.
    pub get: Option<(Template, String)>,
    pub replay: Option<Write>,
    pub discard: Option<Write>,
    pub purge: Option<Write>,
    pub fields: Fields,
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
    pub total: Option<String>,
}

pub enum Paging {
    None,
    Offset,
    /// With the number of the first.
    Page(usize),
    /// With the pointer to the next.
    Cursor(String),
}

pub struct Write {
    pub request: Template,
    /// Must be true for a 2xx to count.
    pub ok: Option<String>,
    pub new_id: Option<String>,
}

impl Mapping {
    pub fn read(root: &Section) -> Result<Self, Invalid> {
        let queues = root.section("queues")?.map(read_queues).transpose()?;
        let fields = Fields::read(root)?;
        let has_queues = queues.is_some();
        // Without `queues`, a letter's own field names its queue.
        let letter: &[&str] = if has_queues || fields.maps("queue") { &["id", "queue"] } else { &["id"] };
        let write = |key, placeholders: &[&str], needed| {
            root.section(key)?.map(|section| read_write(section, placeholders, needed)).transpose()
        };
        let read_get = |get: Section| {
            let get = get.only(&["path", "item"])?;
            let request = naming(&get, Template::read(&get, false, letter)?, Some("id"))?;
            Ok::<_, Invalid>((request, get.pointer("item")?.unwrap_or_default()))
        };
        Ok(Self {
            list: read_list(root.required("list", Section::section)?, has_queues)?,
            get: root.section("get")?.map(read_get).transpose()?,
            replay: write("replay", &[letter, &["force", "reextract"]].concat(), Some("id"))?,
            discard: write("discard", &[letter, &["force"]].concat(), Some("id"))?,
            purge: write("purge", if has_queues { &["queue"] } else { &[] }, has_queues.then_some("queue"))?,
            queues,
            fields,
        })
    }

    /// The requests that name one letter.
    pub fn letter_requests(&self) -> impl Iterator<Item = &Template> {
        [&self.replay, &self.discard]
            .into_iter()
            .flatten()
            .map(|write| &write.request)
            .chain(self.get.iter().map(|get| &get.0))
    }
}

fn read_queues(queues: Section) -> Result<Queues, Invalid> {
    let queues = queues.only(&["path", "items", "name", "count"])?;
    Ok(Queues {
        request: Template::read(&queues, false, &[])?,
        items: queues.pointer("items")?.unwrap_or_default(),
        name: queues.pointer("name")?.unwrap_or_default(),
        count: queues.pointer("count")?,
    })
}

fn read_list(list: Section, has_queues: bool) -> Result<List, Invalid> {
    let list = list.only(&["path", "pageSize", "items", "total", "next", "firstPage"])?;
    let placeholders = &["queue", "limit", "offset", "page", "cursor"][usize::from(!has_queues)..];
    let request = naming(&list, Template::read(&list, false, placeholders)?, has_queues.then_some("queue"))?;
    let total = list.pointer("total")?;
    let paging = match ["offset", "page", "cursor"].map(|name| request.uses(name)) {
        [true, false, false] => Paging::Offset,
        [false, true, false] => Paging::Page(list.whole("firstPage", 0, 1)?.unwrap_or(1)),
        [false, false, true] => Paging::Cursor(list.required("next", Section::pointer)?),
        [false, false, false] if total.is_some() || !request.uses("limit") => Paging::None,
        _ => {
            return Err(
                list.invalid("path", "needs exactly one of {offset}, {page} and {cursor}, or letters would be missed")
            );
        }
    };
    let page_size = list.whole("pageSize", 1, 100_000)?.unwrap_or(100);
    Ok(List { request, paging, page_size, items: list.pointer("items")?.unwrap_or_default(), total })
}

fn read_write(write: Section, placeholders: &[&str], needed: Option<&str>) -> Result<Write, Invalid> {
    let write = write.only(&["method", "path", "body", "ok", "newId"])?;
    let request = naming(&write, Template::read(&write, true, placeholders)?, needed)?;
    Ok(Write { request, ok: write.pointer("ok")?, new_id: write.pointer("newId")? })
}

/// A request that does not name what it is about would be about everything.
fn naming(section: &Section, request: Template, needed: Option<&str>) -> Result<Template, Invalid> {
    match needed.filter(|name| !request.uses(name)) {
        Some(name) => {
            Err(section
                .invalid("path", &format!("must use {{{name}}}, or the request would not say which one it means")))
        }
        None => Ok(request),
    }
}
