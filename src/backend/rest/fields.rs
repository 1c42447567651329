//! Reading a server's item as a letter, by the configured pointers and words.

use std::borrow::Cow;

use super::id::IdParts;
use super::source::{Source, follow, hint};
use super::template::Template;
use crate::backend::field;
use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::format::time;
use crate::domain::letter::{Category, Identity, Letter};
use crate::domain::text::Text;

/// All but `id`, which may have several parts.
pub const NAMES: [&str; 19] = [
    "queue",
    "createdAt",
    "failedAt",
    "error",
    "payload",
    "status",
    "retries",
    "lineage",
    "source",
    "target",
    "handler",
    "type",
    "sourceId",
    "correlationId",
    "reason",
    "stack",
    "code",
    "category",
    "headers",
];
/// These may take a request of their own.
const FETCHABLE: [&str; 2] = ["payload", "stack"];

const STATUSES: [(&str, ItemStatus); 4] = [
    ("pending", ItemStatus::Pending),
    ("replayed", ItemStatus::Replayed),
    ("succeeded", ItemStatus::Succeeded),
    ("discarded", ItemStatus::Discarded),
];
const CATEGORIES: [(&str, Category); 2] = [("transient", Category::Transient), ("permanent", Category::Permanent)];

/// What a server's status word means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemStatus {
    Pending,
    /// Submitted again, with no word of how it went.
    Replayed,
    Succeeded,
    Discarded,
    /// A word that `statuses` does not list.
    Other,
}

pub struct Fields {
    pub id: IdParts,
    sources: Vec<(&'static str, Source)>,
    statuses: Vec<(String, ItemStatus)>,
    categories: Vec<(String, Category)>,
}

/// The values that the pointers found in one item, as JSON.
pub struct Item<'a> {
    fields: &'a Fields,
    values: Vec<(&'static str, Cow<'a, str>)>,
}

impl Fields {
    pub fn read(root: &Section) -> Result<Self, Invalid> {
        let section = root.required("fields", Section::section)?.only(&[&["id"], &NAMES[..]].concat())?;
        let id = IdParts::read(&section)?;
        let placeholders = [id.placeholders(), vec!["queue"]].concat();
        let mut sources = Vec::new();
        for name in NAMES {
            let keys: &[&str] = if FETCHABLE.contains(&name) {
                &["at", "encoding", "method", "path", "body"]
            } else {
                &["at", "encoding"]
            };
            sources.extend(Source::read(&section, name, keys, &placeholders)?.map(|source| (name, source)));
        }
        let fields = Self {
            id,
            sources,
            statuses: read_words(root, "statuses", &STATUSES)?,
            categories: read_words(root, "categories", &CATEGORIES)?,
        };
        match (fields.maps("status"), root.raw("statuses")) {
            (true, None) => {
                Err(root.invalid("statuses", "is missing: with \"fields.status\", it says which words mean pending"))
            }
            (true, _) if !fields.has_word_for(ItemStatus::Pending) => {
                Err(root.invalid("statuses.pending", "is missing"))
            }
            (false, Some(_)) => Err(section.invalid("status", "is missing, so \"statuses\" could not be applied")),
            _ => Ok(fields),
        }
    }

    pub fn maps(&self, name: &str) -> bool {
        self.sources.iter().any(|(known, _)| *known == name)
    }

    pub fn maps_unencoded(&self, name: &str) -> bool {
        self.sources.iter().any(|(known, source)| *known == name && !source.is_base64)
    }

    /// A field that takes a request of its own.
    pub fn fetched(&self, name: &str) -> Option<(&Source, &Template)> {
        let (_, source) = self.sources.iter().find(|(known, _)| *known == name)?;
        Some((source, source.request.as_ref()?))
    }

    pub fn requests(&self) -> impl Iterator<Item = &Template> {
        self.sources.iter().filter_map(|(_, source)| source.request.as_ref())
    }

    pub fn has_word_for(&self, status: ItemStatus) -> bool {
        self.maps("status") && self.statuses.iter().any(|(_, meaning)| *meaning == status)
    }

    pub fn find_in<'a>(&'a self, item: Json<'a>) -> Item<'a> {
        // One pass over the item serves every pointer's first step.
        let members: Vec<_> = item.members().collect();
        let find = |source: &Source| {
            let Some(steps) = source.at.strip_prefix('/').filter(|steps| item.is_object() && !steps.contains('~'))
            else {
                return source.find(item);
            };
            let (key, rest) = steps.split_at(steps.find('/').unwrap_or(steps.len()));
            follow(members.iter().find(|(name, _)| name == key)?.1, rest).map(|value| source.decoded(value))
        };
        let in_item = self.sources.iter().filter(|(_, source)| source.request.is_none());
        Item { fields: self, values: in_item.filter_map(|(name, source)| Some((*name, find(source)?))).collect() }
    }

    /// For the connection check: what the pointers found in none of the items, or found and could not read.
    pub fn misses(&self, items: &[Json]) -> Vec<String> {
        let found: Vec<_> = items.iter().map(|item| self.find_in(*item)).collect();
        let miss = |(name, source): &(&str, Source)| {
            let problem = match found.iter().find_map(|item| Some((item, item.get(name)?))) {
                None if found.iter().all(|item| item.raw(name).is_none()) => {
                    format!("found nothing.{}", hint(*items.first()?, &source.at))
                }
                Some((_, value)) if name.ends_with("At") && time::from_server(value).is_none() => {
                    format!("found {}, which is no time in a known form and zone.", value.raw())
                }
                Some((item, value)) if *name == "status" && item.status() == Some(ItemStatus::Other) => {
                    format!("found {}, which \"statuses\" does not list.", value.raw())
                }
                _ => return None,
            };
            Some(format!("\"fields.{name}\" ({}) {problem}", source.at))
        };
        self.sources.iter().filter(|(_, source)| source.request.is_none()).filter_map(miss).collect()
    }
}

impl Item<'_> {
    /// Unlike `get`, this tells a `null` from a missing value.
    pub fn raw(&self, name: &str) -> Option<Json<'_>> {
        self.values.iter().find(|(known, _)| *known == name).map(|(_, value)| Json::from_raw(value))
    }

    pub fn get(&self, name: &str) -> Option<Json<'_>> {
        self.raw(name).filter(|value| !value.is_null())
    }

    /// `None` if a status is mapped, and this item has none.
    pub fn status(&self) -> Option<ItemStatus> {
        if !self.fields.maps("status") {
            return Some(ItemStatus::Pending);
        }
        self.raw("status").map(|word| meaning_of(word, &self.fields.statuses).unwrap_or(ItemStatus::Other))
    }

    pub fn letter(&self, queue: Text, id: Text) -> Letter {
        let text = |name| field(self.get(name));
        let code =
            self.get("code").and_then(Json::count).filter(|code| (100..1000).contains(code)).map(|code| code as u16);
        let mut letter = Letter {
            identity: Identity::read(queue, id, self.get("createdAt"), self.get("failedAt")),
            lineage: text("lineage"),
            source: text("source"),
            target: text("target"),
            handler: text("handler"),
            kind: text("type"),
            source_id: text("sourceId"),
            correlation_id: text("correlationId"),
            // A code that is no HTTP status is still worth showing.
            reason: text("reason").or_else(|| text("code").filter(|_| code.is_none())),
            code,
            category: self.get("category").and_then(|word| meaning_of(word, &self.fields.categories)),
            retries: self.get("retries").and_then(Json::count).map(|retries| retries as u32),
            headers: self.get("headers").map(|headers| headers.raw().into()),
            ..Letter::default()
        };
        letter.set_error(self.get("error").map(lines).as_deref(), self.get("stack").map(lines).as_deref());
        letter
    }
}

/// A list's items, one on each line.
pub fn lines(value: Json<'_>) -> Cow<'_, str> {
    if value.is_array() { value.items().map(Json::text).collect::<Vec<_>>().join("\n").into() } else { value.text() }
}

fn meaning_of<T: Copy>(word: Json, words: &[(String, T)]) -> Option<T> {
    let word = word.text();
    words.iter().find(|(known, _)| known.eq_ignore_ascii_case(&word)).map(|(_, meaning)| *meaning)
}

/// Without the section, each meaning is known by its own name.
fn read_words<T: Copy + PartialEq>(
    root: &Section,
    key: &str,
    meanings: &[(&str, T)],
) -> Result<Vec<(String, T)>, Invalid> {
    let Some(section) = root.section(key)? else {
        return Ok(meanings.iter().map(|(name, meaning)| ((*name).into(), *meaning)).collect());
    };
    let (section, mut words) = (section.only(&meanings.iter().map(|(name, _)| *name).collect::<Vec<_>>())?, Vec::new());
    for (name, meaning) in meanings {
        for word in section.texts(name)? {
            if meaning_of(Json::from_raw(&word), &words).is_some_and(|earlier| earlier != *meaning) {
                return Err(section.invalid(name, &format!("has \"{word}\", which already means something else")));
            }
            words.push((word, *meaning));
        }
    }
    Ok(words)
}
