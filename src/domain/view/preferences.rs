//! What an operator keeps in their browser besides the audit log. Every later release must read this format.

use crate::domain::format::json::{self, Json, quote};

const VERSION: usize = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Preferences {
    pub is_utc: bool,
    pub operator: String,
    pub details_width_px: Option<usize>,
    /// Each view's name and fragment.
    pub views: Vec<(String, String)>,
}

impl Preferences {
    /// `None` if a newer release wrote them, so that they are not overwritten with less.
    pub fn decode(text: &str) -> Option<Self> {
        let [version, is_utc, operator, width, views] =
            Json::parse(text).unwrap_or(Json::NULL).pick(["v", "utc", "operator", "detailsWidth", "views"]);
        (version.and_then(Json::count) <= Some(VERSION)).then(|| Self {
            is_utc: is_utc.and_then(Json::boolean).unwrap_or(false),
            operator: operator.map(|name| name.text().into()).unwrap_or_default(),
            details_width_px: width.and_then(Json::count),
            views: views
                .into_iter()
                .flat_map(Json::members)
                .map(|(name, view)| (name.into(), view.text().into()))
                .collect(),
        })
    }

    pub fn encode(&self) -> String {
        json::object([
            ("v", VERSION.to_string()),
            ("utc", self.is_utc.to_string()),
            ("operator", quote(&self.operator)),
            ("detailsWidth", self.details_width_px.map_or_else(|| "null".into(), |width| width.to_string())),
            ("views", json::object(self.views.iter().map(|(name, view)| (name.as_str(), quote(view))))),
        ])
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
