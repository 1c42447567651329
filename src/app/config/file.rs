//! The keys at the top of `config.json`.

use std::rc::Rc;

use super::address::{Resolve, read_auth, read_url};
use super::backends::{BackendConfig, read_backends};
use super::columns::read_columns;
use super::links::{Link, read_link};
use super::rules::{Rules, read_rules};
use crate::app::platform::Platform;
use crate::backend::team::TeamServer;
use crate::backend::{BackendType, Webhook};
use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::inventory::PayloadColumn;
use crate::domain::secret::Mask;

const KEYS: &[&str] = &[
    "$schema",
    "title",
    "readOnly",
    "pollSeconds",
    "undoSeconds",
    "maxReplays",
    "maxLetters",
    "payloadMegabytes",
    "mask",
    "audit",
    "operator",
    "words",
    "columns",
    "links",
    "rules",
    "team",
    "alerts",
    "keepDays",
    "backends",
];

pub struct Config {
    /// Where the file is, unless the configuration was given as a text.
    pub url: Option<String>,
    pub title: String,
    pub is_read_only: bool,
    pub poll: Millis,
    pub undo_wait: Millis,
    pub max_replays: usize,
    pub max_letters: usize,
    pub payload_budget: usize,
    pub mask: Mask,
    pub audit: Option<Webhook>,
    /// Set where the console has joined `dlq serve`.
    pub team: Option<Rc<TeamServer>>,
    /// This and `keep_days` are used only by `dlq`.
    pub alerts: Option<Webhook>,
    pub keep_days: usize,
    pub operator: Option<String>,
    /// What the team calls a queue and a type.
    pub queue_word: String,
    pub type_word: String,
    pub columns: Vec<PayloadColumn>,
    pub links: Vec<Link>,
    pub rules: Rules,
    /// At least one.
    pub backends: Vec<BackendConfig>,
}

impl Config {
    pub fn read(text: &str) -> Result<Section<'_>, Invalid> {
        let json = Json::parse(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("It is not valid JSON: {error}."))?;
        Section::root(json)?.only(KEYS)
    }

    /// Whether every backend is of one of these types.
    pub fn uses_only(root: &Section, types: &[BackendType]) -> bool {
        let is_known = |backend: &Section| {
            backend.raw("type").is_some_and(|name| types.iter().any(|known| known.name == name.text()))
        };
        root.sections("backends").ok().flatten().is_some_and(|backends| backends.iter().all(is_known))
    }

    pub fn build(
        root: &Section,
        types: &[BackendType],
        resolve: Resolve,
        platform: &Rc<dyn Platform>,
    ) -> Result<Self, Invalid> {
        Self::with_backends(root, read_backends(root, types, resolve, platform)?, resolve, platform)
    }

    pub(super) fn with_backends(
        root: &Section,
        backends: Vec<BackendConfig>,
        resolve: Resolve,
        platform: &Rc<dyn Platform>,
    ) -> Result<Self, Invalid> {
        let words = root.section("words")?.map(|words| words.only(&["queue", "type"])).transpose()?;
        let word = |key, default: &str| {
            Ok::<_, Invalid>(
                words.as_ref().map_or(Ok(None), |words| words.text(key))?.unwrap_or_else(|| default.into()),
            )
        };
        let webhook = |key, keys| -> Result<_, Invalid> {
            let Some(section) = root.section(key)?.map(|section| section.only(keys)).transpose()? else {
                return Ok(None);
            };
            let url = section.required("url", |section, key| read_url(section, key, resolve))?;
            Ok(Some(Webhook::new(platform.clone(), &url, read_auth(&section)?)))
        };
        let mask = Mask::new(&root.texts("mask")?);
        let columns = read_columns(root, &mask)?;
        Ok(Self {
            url: None,
            title: root.text("title")?.unwrap_or_else(|| "Dead letters".into()),
            is_read_only: root.flag("readOnly")?.unwrap_or(false),
            poll: root.seconds("pollSeconds", 0.5, 86_400.0)?.unwrap_or(5 * SECOND),
            undo_wait: root.seconds("undoSeconds", 0.0, 600.0)?.unwrap_or(10 * SECOND),
            max_replays: root.whole("maxReplays", 1, 1000)?.unwrap_or(3),
            max_letters: root.whole("maxLetters", 1, 1_000_000)?.unwrap_or(1_000_000),
            payload_budget: root.whole("payloadMegabytes", 0, 2000)?.unwrap_or(256) * 1_000_000,
            mask,
            audit: webhook("audit", &["url", "csrf"])?,
            team: None,
            alerts: webhook("alerts", &["url"])?,
            keep_days: root.whole("keepDays", 0, 3650)?.unwrap_or(30),
            operator: root.text("operator")?,
            queue_word: word("queue", "Queue")?,
            type_word: word("type", "Type")?,
            links: root
                .sections("links")?
                .into_iter()
                .flatten()
                .map(|link| read_link(link, &columns))
                .collect::<Result<_, _>>()?,
            columns,
            rules: read_rules(root, resolve)?,
            backends,
        })
    }
}
