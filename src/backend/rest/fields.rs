//! Reading a server's item as a letter, by the configured pointers and words.

use crate::backend::{field, id_field};
use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::format::time;
use crate::domain::letter::{Category, Identity, Letter};
use crate::domain::text::{Text, spelling};

const NAMES: [&str; 20] = [
    "id",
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

/// What a server's status word means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Pending,
    /// Submitted, and no more.
    Replayed,
    Succeeded,
    Discarded,
    /// A word that `statuses` does not list.
    Other,
}

pub struct Fields {
    pointers: [Option<String>; NAMES.len()],
    /// In the order of `Standing`.
    statuses: Vec<Vec<String>>,
    /// Transient, then permanent.
    categories: Vec<Vec<String>>,
}

/// The values that the pointers found in one item. `null` was found; `None` was not.
pub struct Item<'a> {
    fields: &'a Fields,
    values: [Option<Json<'a>>; NAMES.len()],
}

impl Fields {
    pub fn read(root: &Section) -> Result<Self, Invalid> {
        let section = root.required("fields", Section::section)?.only(&NAMES)?;
        section.required("id", Section::pointer)?;
        let mut pointers: [Option<String>; NAMES.len()] = Default::default();
        for (pointer, name) in pointers.iter_mut().zip(NAMES) {
            *pointer = section.pointer(name)?;
        }
        let fields = Self {
            pointers,
            statuses: read_words(root, "statuses", &["pending", "replayed", "succeeded", "discarded"])?,
            categories: read_words(root, "categories", &["transient", "permanent"])?,
        };
        match (fields.maps("status"), root.raw("statuses")) {
            (true, None) => {
                Err(root.invalid("statuses", "is missing: with \"fields.status\", it says which words mean pending"))
            }
            (true, _) if fields.statuses[0].is_empty() => Err(root.invalid("statuses.pending", "is missing")),
            (false, Some(_)) => Err(section.invalid("status", "is missing, so \"statuses\" could not be applied")),
            _ => Ok(fields),
        }
    }

    pub fn maps(&self, name: &str) -> bool {
        self.pointers[position(name)].is_some()
    }

    pub fn knows_success(&self) -> bool {
        self.maps("status") && !self.statuses[Standing::Succeeded as usize].is_empty()
    }

    pub fn find_in<'a>(&'a self, item: Json<'a>) -> Item<'a> {
        // One pass over the item serves every pointer's first step.
        let members: Vec<_> = item.members().collect();
        let follow = |pointer: &str| {
            let Some(steps) = pointer.strip_prefix('/').filter(|steps| item.is_object() && !steps.contains('~')) else {
                return item.pointer(pointer);
            };
            let (key, rest) = steps.split_at(steps.find('/').unwrap_or(steps.len()));
            members.iter().find(|(name, _)| name == key)?.1.pointer(rest)
        };
        Item { fields: self, values: std::array::from_fn(|index| follow(self.pointers[index].as_ref()?)) }
    }

    /// For the connection check: what the pointers did not find in `item`, or found and could not read.
    pub fn misses(&self, item: Json, excused: &[&str]) -> Vec<String> {
        let found = self.find_in(item);
        let miss = |(name, pointer): (&str, &Option<String>)| {
            let (pointer, value) = (pointer.as_ref()?, found.get(name));
            let problem = match value {
                None if found.raw(name).is_none() && !excused.contains(&name) => {
                    format!("found nothing.{}", hint(item, pointer))
                }
                Some(value) if name.ends_with("At") && time::from_server(value).is_none() => {
                    "found no ISO 8601 or epoch time.".into()
                }
                Some(value) if name == "status" && found.standing() == Standing::Other => {
                    format!("found {}, which \"statuses\" does not list.", value.raw())
                }
                _ => return None,
            };
            Some(format!("In the first item, \"fields.{name}\" ({pointer}) {problem}"))
        };
        NAMES.into_iter().zip(&self.pointers).filter_map(miss).collect()
    }
}

impl<'a> Item<'a> {
    pub fn raw(&self, name: &str) -> Option<Json<'a>> {
        self.values[position(name)]
    }

    pub fn get(&self, name: &str) -> Option<Json<'a>> {
        self.raw(name).filter(|value| !value.is_null())
    }

    pub fn standing(&self) -> Standing {
        let known = [Standing::Pending, Standing::Replayed, Standing::Succeeded, Standing::Discarded];
        let meaning = self.raw("status").and_then(|word| meaning_of(word, &self.fields.statuses));
        meaning
            .map_or(if self.fields.maps("status") { Standing::Other } else { Standing::Pending }, |index| known[index])
    }

    /// `None` if the item has no id.
    pub fn letter(&self, queue: Text) -> Option<Letter> {
        let [
            id,
            _,
            created_at,
            failed_at,
            error,
            _,
            _,
            retries,
            lineage,
            source,
            target,
            handler,
            kind,
            source_id,
            correlation_id,
            reason,
            stack,
            code,
            category,
            headers,
        ] = self.values.map(|value| value.filter(|value| !value.is_null()));
        let status = code.and_then(Json::count).filter(|code| (100..1000).contains(code)).map(|code| code as u16);
        let mut letter = Letter {
            identity: Identity::read(queue, id_field(id)?, created_at, failed_at),
            lineage: field(lineage),
            source: field(source),
            target: field(target),
            handler: field(handler),
            kind: field(kind),
            source_id: field(source_id),
            correlation_id: field(correlation_id),
            // A code that is no HTTP status is still worth showing.
            reason: field(reason.or(code.filter(|_| status.is_none()))),
            code: status,
            category: category
                .and_then(|word| meaning_of(word, &self.fields.categories))
                .map(|index| Category::ALL[index]),
            retries: retries.and_then(Json::count).map(|retries| retries as u32),
            headers: headers.map(|headers| headers.raw().into()),
            ..Letter::default()
        };
        let lines = |stack: Json<'a>| {
            if stack.is_array() {
                stack.items().map(Json::text).collect::<Vec<_>>().join("\n").into()
            } else {
                stack.text()
            }
        };
        letter.set_error(error.map(Json::text).as_deref(), stack.map(lines).as_deref());
        Some(letter)
    }
}

/// ` Did you mean "/x"?`, from the keys where the pointer's last step should have been.
pub fn hint(json: Json, pointer: &str) -> String {
    let (parent, step) = pointer.rsplit_once('/').unwrap_or_default();
    let (parent, holder) = json.pointer(parent).map_or(("", json), |holder| (parent, holder));
    let keys: Vec<_> = holder.members().map(|(key, _)| key).take(30).collect();
    match spelling::nearest(step, &mut keys.iter().map(|key| &**key)) {
        Some(key) => format!(" Did you mean \"{parent}/{key}\"?"),
        None if keys.is_empty() => String::new(),
        None => format!(" The keys there are: {}.", keys.join(", ")),
    }
}

fn position(name: &str) -> usize {
    NAMES.iter().position(|known| *known == name).expect("the adapter asks only for the names of fields")
}

fn meaning_of(word: Json, lists: &[Vec<String>]) -> Option<usize> {
    let word = word.text();
    lists.iter().position(|words| words.iter().any(|known| known.eq_ignore_ascii_case(&word)))
}

/// Without the section, each meaning is known by its own name.
fn read_words(root: &Section, key: &str, meanings: &[&str]) -> Result<Vec<Vec<String>>, Invalid> {
    let Some(section) = root.section(key)? else {
        return Ok(meanings.iter().map(|meaning| vec![(*meaning).into()]).collect());
    };
    let (section, mut lists) = (section.only(meanings)?, Vec::new());
    for meaning in meanings {
        let words = section.texts(meaning)?;
        if let Some(word) = words.iter().find(|word| meaning_of(Json::from_raw(word), &lists).is_some()) {
            return Err(section.invalid(meaning, &format!("has \"{word}\", which already means something else")));
        }
        lists.push(words);
    }
    Ok(lists)
}
