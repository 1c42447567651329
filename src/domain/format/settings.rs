//! Reading a section of the configuration, with errors that name the key.

use super::json::Json;
use super::time::{Millis, SECOND};
use crate::domain::text::spelling;

/// A sentence that names the key and says what is wrong with it.
pub type Invalid = String;

/// A JSON object, and where it stands in the configuration.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    json: Json<'a>,
    path: String,
}

impl<'a> Section<'a> {
    pub fn root(json: Json<'a>) -> Result<Self, Invalid> {
        json.is_object().then(|| Self { json, path: String::new() }).ok_or_else(|| "It must be a JSON object.".into())
    }

    /// Refuses a key that is not among `known`, or stands twice: ignoring `readonly` would allow writes.
    pub fn only(self, known: &[&str]) -> Result<Self, Invalid> {
        let mut seen = Vec::new();
        for (key, _) in self.json.members() {
            if !known.contains(&&*key) {
                let hint = spelling::suggestion(&key, &mut known.iter().copied());
                let hint = if hint.is_empty() { format!(" The keys here are: {}.", known.join(", ")) } else { hint };
                return Err(self.invalid(&key, "is not a known key") + &hint);
            }
            if seen.contains(&key) {
                return Err(self.invalid(&key, "is given twice"));
            }
            seen.push(key);
        }
        Ok(self)
    }

    pub fn invalid(&self, key: &str, problem: &str) -> Invalid {
        format!("\"{}\" {problem}.", self.path_to(key))
    }

    pub fn json(&self) -> Json<'a> {
        self.json
    }

    pub fn raw(&self, key: &str) -> Option<Json<'a>> {
        self.json.get(key)
    }

    /// For a key that must be there: `section.required("url", Section::text)`.
    pub fn required<T>(
        &self,
        key: &str,
        read: impl Fn(&Self, &str) -> Result<Option<T>, Invalid>,
    ) -> Result<T, Invalid> {
        read(self, key)?.ok_or_else(|| self.missing(key))
    }

    pub fn text(&self, key: &str) -> Result<Option<String>, Invalid> {
        self.read(key, "must be a text in quotes, and not empty", |value| {
            value.string().filter(|text| !text.trim().is_empty()).map(String::from)
        })
    }

    /// A JSON Pointer. The empty one is the whole value.
    pub fn pointer(&self, key: &str) -> Result<Option<String>, Invalid> {
        self.read(key, "must be a JSON Pointer, such as \"/items\" or \"/error/message\"", |value| {
            value.string().filter(|pointer| pointer.is_empty() || pointer.starts_with('/')).map(String::from)
        })
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>, Invalid> {
        self.read(key, "must be true or false, without quotes", Json::boolean)
    }

    pub fn seconds(&self, key: &str, least: f64, most: f64) -> Result<Option<Millis>, Invalid> {
        let bound = |bound: f64| serde_json::to_string(&bound).unwrap_or_default().trim_end_matches(".0").to_owned();
        let expected = format!("must be a number from {} to {}, without quotes", bound(least), bound(most));
        let seconds =
            self.read(key, &expected, |value| value.number().filter(|number| (least..=most).contains(number)))?;
        Ok(seconds.map(|seconds| (seconds * SECOND as f64) as Millis))
    }

    pub fn whole(&self, key: &str, least: usize, most: usize) -> Result<Option<usize>, Invalid> {
        let expected = format!("must be a whole number from {least} to {most}, without quotes");
        self.read(key, &expected, |value| value.raw().parse().ok().filter(|number| (least..=most).contains(number)))
    }

    /// What one of a few words stands for.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, Invalid> {
        let Some(given) = self.raw(key) else { return Ok(None) };
        let word = given.text();
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        choices.iter().find(|(known, _)| *known == word).map(|(_, value)| Some(*value)).ok_or_else(|| {
            let problem = format!("is {}, but must be one of: {}", given.raw(), words.join(", "));
            self.invalid(key, &problem) + &spelling::suggestion(&word, &mut words.iter().copied())
        })
    }

    /// A list of texts. Numbers and booleans count as the text that they are written as.
    pub fn texts(&self, key: &str) -> Result<Vec<String>, Invalid> {
        let text = |item: Json| (!item.is_object() && !item.is_array()).then(|| item.text().into_owned());
        let texts = |value: Json| value.items().map(text).collect::<Option<_>>().filter(|_| value.is_array());
        Ok(self.read(key, "must be a list of texts, as [\"a\", \"b\"]", texts)?.unwrap_or_default())
    }

    pub fn section(&self, key: &str) -> Result<Option<Self>, Invalid> {
        self.read(key, "must be an object, in { }", |json| {
            json.is_object().then(|| Self { json, path: self.path_to(key) })
        })
    }

    pub fn sections(&self, key: &str) -> Result<Option<Vec<Self>>, Invalid> {
        let section = |(index, json): (usize, Json<'a>)| {
            json.is_object().then(|| Self { json, path: format!("{}[{index}]", self.path_to(key)) })
        };
        let sections =
            |list: Json<'a>| list.items().enumerate().map(section).collect::<Option<_>>().filter(|_| list.is_array());
        self.read(key, "must be a list of objects, as [{ … }]", sections)
    }

    fn read<T>(&self, key: &str, expected: &str, read: impl Fn(Json<'a>) -> Option<T>) -> Result<Option<T>, Invalid> {
        self.raw(key).map(|value| read(value).ok_or_else(|| self.invalid(key, expected))).transpose()
    }

    fn missing(&self, key: &str) -> Invalid {
        let keys: Vec<_> = self.json.members().map(|(key, _)| key).filter(|found| found != key).collect();
        let slip = spelling::nearest(key, &mut keys.iter().map(|key| &**key));
        self.invalid(key, "is missing")
            + &slip.map(|slip| format!(" Is \"{slip}\" meant to be that?")).unwrap_or_default()
    }

    pub fn path_to(&self, key: &str) -> String {
        if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) }
    }
}
