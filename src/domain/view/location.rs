//! The whole view as text: the page's URL fragment, the element's `view` attribute, and a saved view.
//!
//! It only ever selects what is shown. Nothing in it names an address or causes a write.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::domain::inventory::Column;
use crate::domain::letter::Action;
use crate::domain::list::{Arrangement, GroupColumn, Grouping, Sort, Zoom};
use crate::domain::run::Outcome;
use crate::domain::text::Choice;

/// Colons and commas stay, so that a link to `queue:orders,billing` can be read.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':').remove(b',');

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// By name. `None` is the first.
    pub backend: Option<String>,
    pub tab: Tab,
    pub arrangement: Arrangement,
    /// The open letter's queue and id.
    pub letter: Option<(String, String)>,
    /// The run whose receipt is open.
    pub run: Option<String>,
    /// Which of its letters are listed.
    pub outcome: Option<Outcome>,
    /// The audit log's search, and the one action that it shows.
    pub audit_query: String,
    pub audit_action: Option<Action>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Triage,
    Runs,
    Audit,
}

impl Choice for Tab {
    const ALL: &[(Self, &str, &str)] =
        &[(Self::Triage, "triage", "Triage"), (Self::Runs, "runs", "Runs"), (Self::Audit, "audit", "Audit log")];
}

impl Location {
    /// Never fails: what it does not know, it leaves at its default.
    pub fn parse(fragment: &str) -> Self {
        let mut location = Self::default();
        let arrangement = &mut location.arrangement;
        for (key, raw) in fragment.trim_start_matches('#').split('&').filter_map(|pair| pair.split_once('=')) {
            let value = decode(raw);
            match key {
                "backend" => location.backend = Some(value),
                "tab" => location.tab = Tab::named(&value).unwrap_or_default(),
                "q" => arrangement.query = value,
                "group" => arrangement.group_by(&value),
                "column" => arrangement.add_column(&value),
                "zoom" => arrangement.zoom = Zoom::named(&value).unwrap_or_default(),
                "by" => arrangement.is_split_by_hour = value == "hour",
                "sort" => arrangement.sort_by(&value),
                "groups" => arrangement.group_sort = Sort::parse(&value),
                "merge" => arrangement.regrouping.merged.push(value.split(',').map(String::from).collect()),
                "split" => arrangement.regrouping.split.push(value),
                "letter" => location.letter = raw.split_once('/').map(|(queue, id)| (decode(queue), decode(id))),
                "run" => location.run = Some(value),
                "outcome" => location.outcome = Outcome::named(&value),
                "log" => location.audit_query = value,
                "action" => {
                    location.audit_action =
                        Action::ALL.into_iter().find(|action| action.label().eq_ignore_ascii_case(&value))
                }
                _ => {}
            }
        }
        location
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let arrangement = &self.arrangement;
        let mut pairs = Vec::new();
        let mut add = |key: &str, value: &str, default: &str| {
            if value != default {
                pairs.push(format!("{key}={}", encode(value)));
            }
        };
        add("backend", self.backend.as_deref().unwrap_or_default(), "");
        add("tab", self.tab.name(), Tab::default().name());
        add("q", &arrangement.query, "");
        add("group", &arrangement.group_name(), Grouping::default().name());
        arrangement.columns.iter().for_each(|path| add("column", &format!("payload.{path}"), ""));
        add("zoom", arrangement.zoom.name(), Zoom::default().name());
        add("by", if arrangement.is_split_by_hour { "hour" } else { "" }, "");
        add("sort", &arrangement.sort_name(), &Sort::<Column>::default().name());
        add("groups", &arrangement.group_sort.name(), &Sort::<GroupColumn>::default().name());
        arrangement.regrouping.merged.iter().for_each(|ids| add("merge", &ids.join(","), ""));
        arrangement.regrouping.split.iter().for_each(|id| add("split", id, ""));
        add("run", self.run.as_deref().unwrap_or_default(), "");
        add("outcome", &self.outcome.map(Outcome::name).unwrap_or_default(), "");
        add("log", &self.audit_query, "");
        add("action", &self.audit_action.map_or("", Action::label).to_ascii_lowercase(), "");
        pairs.extend(self.letter.iter().map(|(queue, id)| format!("letter={}/{}", encode(queue), encode(id))));
        out.write_str(&pairs.join("&"))
    }
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// A plus is a space, as `URLSearchParams` writes it.
fn decode(text: &str) -> String {
    percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_default_view_has_no_fragment_and_a_filter_reads_well() {
        assert_eq!(Location::default().to_string(), "");
        let fragment = "tab=runs&q=queue:a,b%20late&group=queue&by=hour&sort=retries:reversed&merge=a,b&letter=q%2F1/7";
        assert_eq!(Location::parse(fragment).to_string(), fragment);
    }

    proptest! {
        #[test]
        fn any_text_survives_the_url(query in ".*", backend in ".+", queue in ".*", id in ".*") {
            let arrangement = Arrangement { query, ..Arrangement::default() };
            let location = Location { backend: Some(backend), arrangement, letter: Some((queue, id)), ..Location::default() };
            prop_assert_eq!(Location::parse(&format!("#{location}")), location);
        }

        #[test]
        fn any_fragment_settles_after_one_reading(fragment in "(q=|sort=|letter=|merge=|tab=|&|%|%FF|/|:reversed|é|a){0,12}") {
            let written = Location::parse(&fragment).to_string();
            prop_assert_eq!(Location::parse(&written).to_string(), written);
        }
    }
}
