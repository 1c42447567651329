//! Where in a reply a value is, as the configuration says it.

use std::borrow::Cow;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::template::Template;
use crate::domain::format::json::{Json, holds_json, quote};
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::text::spelling;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A pointer alone, or an object with some of the keys `at`, `encoding`, `header`, `path`, `method` and `body`.
#[derive(Clone, Default)]
pub struct Source {
    pub at: String,
    pub is_base64: bool,
    pub header: Option<String>,
    /// The value is in the reply to this, and not in the one at hand.
    pub request: Option<Template>,
}

/// A value in a reply that must be as given.
pub struct Condition {
    pub at: String,
    equals: String,
}

impl Source {
    /// `keys` are those that the object may have here.
    pub fn read(section: &Section, key: &str, keys: &[&str], placeholders: &[&str]) -> Result<Option<Self>, Invalid> {
        if !section.raw(key).is_some_and(Json::is_object) {
            return Ok(section.pointer(key)?.map(|at| Self { at, ..Self::default() }));
        }
        let source = section.required(key, Section::section)?.only(keys)?;
        let has_request = ["path", "method", "body"].iter().any(|key| source.raw(key).is_some());
        Ok(Some(Self {
            at: source.pointer("at")?.unwrap_or_default(),
            is_base64: source.choice("encoding", &[("base64", ())])?.is_some(),
            header: source.text("header")?,
            request: has_request.then(|| Template::for_read(&source, placeholders)).transpose()?,
        }))
    }

    /// The value as JSON, which may be `null`. `None` if it is missing.
    pub fn find<'a>(&self, json: Json<'a>) -> Option<Cow<'a, str>> {
        follow(json, &self.at).map(|value| self.decoded(value))
    }

    /// Decodes base64. Bytes that are not UTF-8 are read as Latin-1, and text that is not base64 stays as it is.
    pub fn decoded<'a>(&self, value: Cow<'a, str>) -> Cow<'a, str> {
        let encoded = self.is_base64.then(|| Json::from_raw(&value).string()).flatten();
        let Some(Ok(bytes)) = encoded
            .map(|text| BASE64.decode(text.replace(char::is_whitespace, "").replace('-', "+").replace('_', "/")))
        else {
            return value;
        };
        quote(
            &String::from_utf8(bytes)
                .unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect()),
        )
        .into()
    }
}

impl Condition {
    /// A pointer alone must lead to `true`.
    pub fn read(section: &Section, key: &str) -> Result<Option<Self>, Invalid> {
        if !section.raw(key).is_some_and(Json::is_object) {
            return Ok(section.pointer(key)?.map(|at| Self { at, equals: "true".into() }));
        }
        let condition = section.required(key, Section::section)?.only(&["at", "equals"])?;
        let equals = condition.raw("equals").ok_or_else(|| condition.invalid("equals", "is missing"))?;
        Ok(Some(Self { at: condition.pointer("at")?.unwrap_or_default(), equals: comparable(equals) }))
    }

    /// `None` if the reply has nothing at the pointer.
    pub fn holds_in(&self, reply: Json) -> Option<bool> {
        follow(reply, &self.at).map(|found| comparable(Json::from_raw(&found)) == self.equals)
    }
}

fn comparable(value: Json) -> String {
    value.string().map_or_else(|| value.raw().replace(char::is_whitespace, ""), Cow::into_owned)
}

/// A JSON Pointer that also leads into JSON inside a string, and in which `-1` is a list's last item.
pub fn follow<'a>(mut json: Json<'a>, mut pointer: &str) -> Option<Cow<'a, str>> {
    while !pointer.is_empty() {
        if let Some(inner) = json.string() {
            return follow(Json::parse(&inner).ok().filter(|_| holds_json(&inner))?, pointer)
                .map(|found| found.into_owned().into());
        }
        let (step, rest) = pointer.split_at(pointer[1..].find('/').map_or(pointer.len(), |length| length + 1));
        json = if step == "/-1" && json.is_array() { json.items().last()? } else { json.pointer(step)? };
        pointer = rest;
    }
    Some(json.raw().into())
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
