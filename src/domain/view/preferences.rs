//! What an operator keeps in their browser besides the audit log. Every later release must read this format.

use serde::{Deserialize, Serialize};

use crate::domain::format::json::{Json, encode};

const VERSION: usize = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    #[serde(rename = "utc")]
    pub is_utc: bool,
    pub operator: String,
    #[serde(rename = "detailsWidth")]
    pub details_width_px: Option<usize>,
    /// Each view's name and fragment, in the order of saving.
    #[serde(with = "tuple_vec_map")]
    pub views: Vec<(String, String)>,
}

#[derive(Serialize)]
struct Stored<'a> {
    v: usize,
    #[serde(flatten)]
    preferences: &'a Preferences,
}

impl Preferences {
    /// `None` if a newer release wrote them, so that they are not overwritten with less.
    pub fn decode(text: &str) -> Option<Self> {
        let version = Json::parse(text).ok().and_then(|stored| stored.get("v")?.count());
        (version <= Some(VERSION)).then(|| serde_json::from_str(text).unwrap_or_default())
    }

    pub fn encode(&self) -> String {
        encode(&Stored { v: VERSION, preferences: self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As the first release stores them. This text must never change.
    const VERSION_1: &str =
        r#"{"v":1,"utc":true,"operator":"Sam","detailsWidth":520,"views":{"Late \"EU\"":"q=queue:eu"}}"#;

    #[test]
    fn the_first_format_opens_whole() {
        let preferences = Preferences::decode(VERSION_1).unwrap();
        assert_eq!(preferences.views, [("Late \"EU\"".into(), "q=queue:eu".into())]);
        assert_eq!(preferences.encode(), VERSION_1);
    }

    #[test]
    fn nothing_stored_is_the_default_and_a_newer_format_is_left_alone() {
        assert_eq!(Preferences::decode(""), Some(Preferences::default()));
        assert_eq!(Preferences::decode(r#"{"v":2}"#), None);
    }
}
