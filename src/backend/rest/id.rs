//! A letter's id, which may be made of several values of its item, or be its key in the list.

use std::cell::Cell;

use percent_encoding::percent_decode_str;

use super::source::{follow, hint};
use super::template::Value;
use crate::backend::id_field;
use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::text::Text;

/// In place of a pointer, for a list that is an object keyed by id.
pub const KEY: &str = "#";
const PART_NAMES: [&str; 4] = ["id1", "id2", "id3", "id4"];

pub struct IdParts {
    pointers: Vec<String>,
    /// For each part, whether the server writes it as a number, and so expects a number in a body.
    are_numbers: [Cell<bool>; PART_NAMES.len()],
}

impl IdParts {
    pub fn read(fields: &Section) -> Result<Self, Invalid> {
        let pointers = match fields.raw("id") {
            Some(id) if id.is_array() => fields.texts("id")?,
            Some(id) if id.text() == KEY => vec![KEY.into()],
            _ => vec![fields.required("id", Section::pointer)?],
        };
        let is_list = fields.raw("id").is_some_and(Json::is_array);
        if is_list
            && !((2..=PART_NAMES.len()).contains(&pointers.len()) && pointers.iter().all(|part| part.starts_with('/')))
        {
            return Err(fields.invalid("id", "must be a JSON Pointer, or a list of two to four"));
        }
        Ok(Self { pointers, are_numbers: Default::default() })
    }

    pub fn is_key(&self) -> bool {
        self.pointers == [KEY]
    }

    /// A request for one letter must use all of them.
    pub fn placeholders(&self) -> Vec<&'static str> {
        if self.pointers.len() == 1 { vec!["id"] } else { PART_NAMES[..self.pointers.len()].to_vec() }
    }

    /// Parts are joined by `/`, and one that has a `/` or `%` of its own is escaped.
    pub fn find(&self, item: Json, key: Option<&str>) -> Option<Text> {
        if self.is_key() {
            return key.map(Text::from);
        }
        let part = |(pointer, is_number): (&String, &Cell<bool>)| {
            let found = follow(item, pointer)?;
            let part = id_field(Some(Json::from_raw(&found)))?;
            if is_json_number(&part) {
                is_number.set(!found.starts_with('"'));
            }
            Some(part)
        };
        match &self.pointers.iter().zip(&self.are_numbers).map(part).collect::<Option<Vec<_>>>()?[..] {
            [only] => Some(only.clone()),
            parts => Some(
                parts
                    .iter()
                    .map(|part| part.replace('%', "%25").replace('/', "%2F"))
                    .collect::<Vec<_>>()
                    .join("/")
                    .into(),
            ),
        }
    }

    pub fn values(&self, id: &str) -> Vec<Value> {
        let parts: Vec<String> = match self.pointers.len() {
            1 => vec![id.into()],
            _ => id.split('/').map(|part| percent_decode_str(part).decode_utf8_lossy().into()).collect(),
        };
        let value = |((name, text), is_number): ((_, String), &Cell<bool>)| Value {
            name,
            is_bare: is_number.get() && is_json_number(&text),
            text,
        };
        self.placeholders().into_iter().zip(parts).zip(&self.are_numbers).map(value).collect()
    }

    /// Why the item has no id.
    pub fn miss(&self, item: Json) -> String {
        let pointer = self.pointers.iter().find(|pointer| follow(item, pointer).is_none()).unwrap_or(&self.pointers[0]);
        format!("\"fields.id\" ({pointer}) found no text or number.{}", hint(item, pointer))
    }
}

fn is_json_number(id: &str) -> bool {
    id.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && Json::parse(id).is_ok_and(|json| json.raw() == id)
}
