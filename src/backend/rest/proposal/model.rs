//! A proposed mapping, which the operator can change, preview and copy.

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::paging::{Prober, ProposedPaging, with_query};
use super::{envelope, fields};
use crate::backend::api::Api;
use crate::backend::fault::Fault;
use crate::backend::rest::fields::Fields;
use crate::backend::rest::id::KEY;
use crate::backend::rest::mapping::{List, Paging};
use crate::backend::rest::source::follow;
use crate::backend::transport::Method;
use crate::domain::format::json::Json;
use crate::domain::format::settings::Section;
use crate::domain::letter::FetchedLetter;

const ITEMS_KEPT: usize = 20;

/// A status word gets the first meaning that lists a part of it.
const MEANINGS: [(&str, &str); 4] = [
    ("pending", "fail dead error crash unresolved exhaust timeout timedout timed_out undeliver"),
    ("succeeded", "succe complete deliver done finish resolved"),
    ("discarded", "discard delete cancel drop"),
    ("replayed", "queue wait pending run active retr schedul process"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    /// The keys of the backend that were given, but for `list`.
    given: Vec<(String, Value)>,
    list: Vec<(String, Value)>,
    /// Each field that can be proposed, and its pointer.
    pub fields: Vec<(&'static str, Option<String>)>,
    /// Every pointer that an item has.
    pub pointers: Vec<String>,
    /// The first items, with their keys.
    items: Vec<(String, String)>,
}

/// An object that keeps the order of its members.
#[derive(Serialize)]
#[serde(untagged)]
enum Setting<'a> {
    Plain(&'a Value),
    #[serde(serialize_with = "as_map")]
    Object(Vec<(&'a str, Setting<'a>)>),
    List(Vec<Setting<'a>>),
    Text(&'a str),
}

impl Proposal {
    /// `None` if the list is empty, and so shows nothing of its items. Whatever `list` gives is kept.
    pub async fn make(api: &Api, settings: &str, list: &List) -> Result<Option<Self>, Fault> {
        let first_page = if let Paging::Page(Some(first)) = list.paging { first } else { 1 };
        let body = list.request.ask(api, &list.paging_values(list.page_size, 0, first_page, "")).await?;
        let (reply, settings) = (body.json_or_null()?, Json::from_raw(settings));
        let given_list = settings.get("list").unwrap_or(Json::NULL);
        let found = envelope::keyed_list_in(reply).or_else(|| envelope::list_in(reply)).map(|list| list.pointer);
        let pointer = given_list.get("items").map(|items| items.text().into_owned()).or(found);
        let Some((pointer, listed)) =
            pointer.and_then(|pointer| reply.pointer(&pointer).map(|listed| (pointer, listed)))
        else {
            let has_empty_list = envelope::members(reply, 3, false)
                .iter()
                .any(|leaf| leaf.value.is_array() && leaf.value.items().next().is_none());
            let is_empty = !envelope::is_error(reply) && (has_empty_list || envelope::is_blank(reply));
            return if is_empty {
                Ok(None)
            } else {
                Err(Fault::lacking("a list of objects", reply).advising("Check \"list.path\"."))
            };
        };
        let items = listed
            .items()
            .map(|item| (String::new(), item))
            .chain(listed.members().map(|(key, item)| (key.into(), item)));
        let (keys, items): (Vec<_>, Vec<_>) = items.take(ITEMS_KEPT).unzip();
        let (mut fields, mut pointers) = fields::propose(&items);
        if listed.is_object() {
            let repeats_key =
                |id: &String| items.first().and_then(|item| item.pointer(id)).is_some_and(|id| id.text() == keys[0]);
            fields[0].1 = fields[0].1.take().filter(repeats_key).or(Some(KEY.into()));
            pointers.insert(0, KEY.into());
        }
        let parsed = |json: Json| {
            json.members()
                .filter_map(|(key, value)| Some((key.into_owned(), serde_json::from_str(value.raw()).ok()?)))
                .collect::<Vec<(String, Value)>>()
        };
        let mut proposal = Self {
            given: parsed(settings).into_iter().filter(|(key, _)| key != "list").collect(),
            list: parsed(given_list),
            items: keys.into_iter().zip(&items).map(|(key, item)| (key, item.raw().into())).collect(),
            fields,
            pointers,
        };
        proposal.add_to_list("items", Some(pointer.as_str()).filter(|pointer| !pointer.is_empty()).map(Value::from));
        proposal.add_to_list("total", envelope::total_in(&body, reply).map(|(source, _)| source));
        if matches!(list.paging, Paging::None) && list.request.method == Method::Get && !list.request.uses("limit") {
            let (path, id) = (list.request.path(&[]), proposal.id_pointer().clone());
            let prober = Prober { api, path: &path, items: &pointer, id: id.as_deref().filter(|id| *id != KEY) };
            proposal.add_paging(&path, prober.propose(&body, reply).await);
        }
        Ok((!items.is_empty()).then_some(proposal))
    }

    pub fn choose(&mut self, field: &str, pointer: Option<String>) {
        if let Some((_, chosen)) = self.fields.iter_mut().find(|(name, _)| *name == field) {
            *chosen = pointer;
        }
    }

    /// The backend's entry in the configuration.
    pub fn backend(&self) -> String {
        self.with_settings(|backend| serde_json::to_string(&backend)).unwrap_or_default()
    }

    /// A whole `config.json`.
    pub fn configuration(&self) -> String {
        self.with_settings(|backend| {
            serde_json::to_string_pretty(&Setting::Object(vec![("backends", Setting::List(vec![backend]))]))
        })
        .unwrap_or_default()
    }

    /// The first letters as they would appear, or what is wrong with the choices.
    pub fn preview(&self) -> Result<Vec<FetchedLetter>, String> {
        let backend = self.backend();
        let fields = Fields::read(&Section::root(Json::from_raw(&backend))?)?;
        let read = |(key, json): &(String, String)| {
            let (json, item) = (Json::from_raw(json), fields.find_in(Json::from_raw(json)));
            let id = fields.id.find(json, Some(key)).ok_or_else(|| fields.id.miss(json))?;
            let letter = item.letter(item.get("queue").map(|queue| queue.text().into()).unwrap_or_default(), id);
            Ok(FetchedLetter {
                letter,
                payload: Some(item.get("payload").unwrap_or(json).raw().into()),
                ..FetchedLetter::default()
            })
        };
        let letters: Vec<_> = self.items.iter().map(read).collect::<Result<_, String>>()?;
        let mut seen = FxHashSet::default();
        if !letters.iter().all(|fetched| seen.insert((&fetched.letter.identity.queue, &fetched.letter.identity.id))) {
            return Err("Several letters have the same \"id\". Choose a value that tells them apart.".into());
        }
        Ok(letters)
    }

    /// The id is the first of the fields.
    pub(super) fn id_pointer(&mut self) -> &mut Option<String> {
        &mut self.fields[0].1
    }

    fn add_paging(&mut self, path: &str, mut paging: ProposedPaging) {
        // With a size but no way to a next page, ask for many letters, since a small page would hide the rest.
        if paging.next.is_none() && paging.query.len() == 1 && paging.query[0].1 == "{limit}" {
            paging.query[0].1 = "1000";
        }
        let query: Vec<_> = paging.query.iter().map(|(name, placeholder)| format!("{name}={placeholder}")).collect();
        for (_, value) in self.list.iter_mut().filter(|(key, _)| key == "path") {
            *value = with_query(path, &query.join("&")).into();
        }
        self.add_to_list("next", paging.next);
        self.add_to_list("firstPage", paging.starts_at_zero.then(|| 0.into()));
    }

    fn add_to_list(&mut self, key: &str, value: Option<Value>) {
        if !self.list.iter().any(|(given, _)| given == key) {
            self.list.extend(value.map(|value| (key.into(), value)));
        }
    }

    fn with_settings<T>(&self, read: impl FnOnce(Setting) -> T) -> T {
        let statuses = self.statuses();
        let fields = self.fields.iter().filter_map(|(name, pointer)| Some((*name, Setting::Text(pointer.as_ref()?))));
        let mut backend = plain_members(&self.given);
        backend.extend([
            ("list", Setting::Object(plain_members(&self.list))),
            ("fields", Setting::Object(fields.collect())),
        ]);
        backend.extend((!statuses.is_empty()).then(|| ("statuses", Setting::Object(plain_members(&statuses)))));
        read(Setting::Object(backend))
    }

    /// Groups the status words of the items by meaning. If none suggests a failure, the list is taken to be filtered
    /// already, and all mean pending.
    fn statuses(&self) -> Vec<(String, Value)> {
        let Some((_, Some(pointer))) = self.fields.iter().find(|(name, _)| *name == "status") else {
            return Vec::new();
        };
        let mut seen: Vec<String> = self
            .items
            .iter()
            .filter_map(|(_, item)| Some(Json::from_raw(&follow(Json::from_raw(item), pointer)?).text().into()))
            .collect();
        seen.sort();
        seen.dedup();
        let meaning_of = |word: &String| {
            MEANINGS
                .iter()
                .find(|(_, parts)| parts.split(' ').any(|part| word.to_ascii_lowercase().contains(part)))
                .map(|(meaning, _)| *meaning)
        };
        let has_failure = seen.iter().any(|word| meaning_of(word) == Some("pending"));
        let words_for = |meaning: &str| {
            seen.iter()
                .filter(|word| meaning_of(word).filter(|_| has_failure).unwrap_or("pending") == meaning)
                .cloned()
                .collect::<Vec<_>>()
        };
        MEANINGS
            .iter()
            .map(|(meaning, _)| (meaning, words_for(meaning)))
            .filter(|(_, words)| !words.is_empty())
            .map(|(meaning, words)| ((*meaning).into(), words.into()))
            .collect()
    }
}

fn as_map<S: Serializer>(members: &[(&str, Setting)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
}

fn plain_members(members: &[(String, Value)]) -> Vec<(&str, Setting<'_>)> {
    members.iter().map(|(key, value)| (key.as_str(), Setting::Plain(value))).collect()
}
