//! `config.json`. Anything wrong with it is an error that names the key.

use std::rc::Rc;

use super::platform::Platform;
use crate::backend::{Api, Auth, Backend, BackendDeps, BackendType, encode};
use crate::domain::cause::Rule;
use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{Category, Letter};
use crate::domain::run::Intent;
use crate::domain::secret::Mask;
use crate::domain::text::Text;

const KEYS: &[&str] = &[
    "$schema",
    "title",
    "readOnly",
    "pollSeconds",
    "maxReplays",
    "maxLetters",
    "payloadMegabytes",
    "mask",
    "audit",
    "operator",
    "words",
    "links",
    "rules",
    "backends",
];
const LINK_FIELDS: [&str; 6] = ["id", "queue", "type", "handler", "sourceId", "correlationId"];

pub struct Config {
    pub title: String,
    pub is_read_only: bool,
    pub poll: Millis,
    pub max_replays: usize,
    pub max_letters: usize,
    pub payload_budget: usize,
    pub mask: Mask,
    pub audit: Option<Rc<Api>>,
    pub operator: Option<String>,
    /// What the team calls a queue and a type.
    pub queue_word: String,
    pub type_word: String,
    pub links: Vec<Link>,
    pub rules: Vec<Rule>,
    /// At least one.
    pub backends: Vec<BackendConfig>,
}

#[derive(Clone)]
pub struct BackendConfig {
    pub name: String,
    /// Its type and address.
    place: Text,
    /// Its place and the adapter's qualifier, by which the duplicate guard knows it.
    pub key: Text,
    pub api: Rc<Api>,
    pub adapter: Rc<dyn Backend>,
}

/// A link from a letter to another tool, such as its trace.
pub struct Link {
    pub label: String,
    template: String,
}

/// Turns an address in the configuration into an absolute `http(s)` one.
pub type Resolve<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Config {
    pub fn parse(
        text: &str,
        kinds: &[BackendType],
        resolve: Resolve,
        platform: &Rc<dyn Platform>,
    ) -> Result<Self, Invalid> {
        let json = Json::parse(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("It is not valid JSON: {error}."))?;
        let root = Section::root(json)?.only(KEYS)?;
        let words = root.section("words")?.map(|words| words.only(&["queue", "type"])).transpose()?;
        let word = |key, default: &str| {
            Ok::<_, Invalid>(
                words.as_ref().map_or(Ok(None), |words| words.text(key))?.unwrap_or_else(|| default.into()),
            )
        };
        let audit = root.section("audit")?.map(|audit| read_api(&audit.only(&["url", "csrf"])?, resolve, platform));
        Ok(Self {
            title: root.text("title")?.unwrap_or_else(|| "Dead letters".into()),
            is_read_only: root.flag("readOnly")?.unwrap_or(false),
            poll: (root.number("pollSeconds", 0.5, 86_400.0)?.unwrap_or(5.0) * SECOND as f64) as Millis,
            max_replays: root.whole("maxReplays", 1, 1000)?.unwrap_or(3),
            max_letters: root.whole("maxLetters", 1, 1_000_000)?.unwrap_or(1_000_000),
            payload_budget: root.whole("payloadMegabytes", 0, 2000)?.unwrap_or(256) * 1_000_000,
            mask: Mask::new(&root.texts("mask")?),
            audit: audit.transpose()?,
            operator: root.text("operator")?,
            queue_word: word("queue", "Queue")?,
            type_word: word("type", "Type")?,
            links: root.sections("links")?.into_iter().flatten().map(read_link).collect::<Result<_, _>>()?,
            rules: root
                .sections("rules")?
                .into_iter()
                .flatten()
                .map(|rule| read_rule(rule, resolve))
                .collect::<Result<_, _>>()?,
            backends: read_backends(&root, kinds, resolve, platform)?,
        })
    }
}

/// Which of the backends a stored run was on. Release 0.1.0 stored a backend's place, and not its key.
pub(super) fn backend_of<'a>(backends: &'a [BackendConfig], intent: &Intent) -> Option<&'a BackendConfig> {
    let fitting = || backends.iter().filter(|backend| backend.key == intent.backend || backend.place == intent.backend);
    fitting()
        .find(|backend| backend.name == intent.backend_name)
        .or_else(|| fitting().next().filter(|_| fitting().count() == 1))
}

fn read_backends(
    root: &Section,
    kinds: &[BackendType],
    resolve: Resolve,
    platform: &Rc<dyn Platform>,
) -> Result<Vec<BackendConfig>, Invalid> {
    let mut backends: Vec<BackendConfig> = Vec::new();
    for section in root.required("backends", Section::sections)? {
        let names: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
        let kind = &kinds[section.required("type", |section, key| section.choice(key, &names))?];
        let remote_keys: &[&str] = if kind.is_remote { &["url", "auth", "csrf", "timeoutSeconds"] } else { &[] };
        let section = section.only(&[&["type", "name"], remote_keys, kind.keys].concat())?;
        let is_taken = |name: &str| backends.iter().any(|backend| backend.name == name);
        let name = match section.text("name")? {
            Some(name) if is_taken(&name) => {
                return Err(section.invalid("name", "is also the name of an earlier backend"));
            }
            Some(name) => name,
            None if is_taken(kind.name) => format!("{} {}", kind.name, backends.len() + 1),
            None => kind.name.into(),
        };
        let api = if kind.is_remote {
            read_api(&section, resolve, platform)?
        } else {
            Rc::new(Api::new(platform.clone(), &name, Auth::Cookie(None), 0))
        };
        if kind.is_remote && api.url().contains(['?', '#']) {
            return Err(section.invalid("url", "must stop before any ? or #, since paths are added to it"));
        }
        let adapter = (kind.build)(&section, BackendDeps { api: api.clone(), clock: platform.clone() })?;
        let place = format!("{} {}", kind.name, api.url().trim_end_matches('/'));
        let key = format!("{place}{}", adapter.qualifier()).into();
        backends.push(BackendConfig { name, place: place.into(), key, api, adapter });
    }
    if backends.is_empty() { Err(root.invalid("backends", "must list at least one backend")) } else { Ok(backends) }
}

fn read_api(section: &Section, resolve: Resolve, platform: &Rc<dyn Platform>) -> Result<Rc<Api>, Invalid> {
    let url = section.required("url", |section, key| read_url(section, key, resolve))?;
    let read_csrf = |csrf: Section| {
        let csrf = csrf.only(&["cookie", "header"])?;
        Ok::<_, Invalid>((csrf.required("cookie", Section::text)?, csrf.required("header", Section::text)?))
    };
    let csrf = section.section("csrf")?.map(read_csrf).transpose()?;
    let auth = match section.choice("auth", &["cookie", "bearer"])? {
        Some(1) if csrf.is_some() => return Err(section.invalid("csrf", "goes only with \"auth\": \"cookie\"")),
        Some(1) => Auth::Bearer,
        _ => Auth::Cookie(csrf),
    };
    let timeout = section.number("timeoutSeconds", 0.5, 600.0)?.unwrap_or(15.0) * SECOND as f64;
    Ok(Rc::new(Api::new(platform.clone(), &url, auth, timeout as Millis)))
}

fn read_url(section: &Section, key: &str, resolve: Resolve) -> Result<Option<String>, Invalid> {
    let invalid = || section.invalid(key, "must be a path or an http(s) address, without a user name or password");
    section.text(key)?.map(|url| resolve(&url).ok_or_else(invalid)).transpose()
}

fn read_rule(rule: Section, resolve: Resolve) -> Result<Rule, Invalid> {
    let rule = rule.only(&["match", "group", "category", "runbook"])?;
    let when = rule.required("match", Section::section)?.only(&["cause", "class", "code", "contains"])?;
    let conditions = Rule {
        cause: when.text("cause")?,
        class: when.text("class")?,
        code: when.whole("code", 100, 999)?.map(|code| code as u16),
        contains: when.text("contains")?,
        ..Rule::default()
    };
    if conditions == Rule::default() {
        return Err(rule.invalid("match", "needs at least one of: cause, class, code, contains"));
    }
    Ok(Rule {
        group: rule.text("group")?,
        category: rule.choice("category", &["transient", "permanent", "unknown"])?.map(|index| Category::ALL[index]),
        runbook: read_url(&rule, "runbook", resolve)?,
        ..conditions
    })
}

fn read_link(link: Section) -> Result<Link, Invalid> {
    let link = link.only(&["label", "url"])?;
    let template = link.required("url", Section::text)?;
    // A letter's text must not get to choose the scheme or the host.
    let fixed = template.split('{').next().unwrap_or_default();
    // Browsers pass over further slashes, of either kind, on their way to the host.
    let is_slash = |c: char| matches!(c, '/' | '\\') || c.is_whitespace();
    let is_named = |rest: &str| rest.starts_with(|c| !is_slash(c));
    let is_anchored = match ["https://", "http://"].iter().find_map(|scheme| fixed.strip_prefix(scheme)) {
        Some(rest) => is_named(rest) && rest.contains(['/', '?', '#']),
        None => fixed.strip_prefix('/').is_some_and(is_named),
    };
    if !is_anchored {
        return Err(link.invalid("url", "must begin with a path, or with an http(s) address and its path"));
    }
    let is_field = |part: &str| part.split_once('}').is_some_and(|(name, _)| LINK_FIELDS.contains(&name));
    if !template.split('{').skip(1).all(is_field) {
        return Err(link.invalid("url", &format!("may only use {{{}}}", LINK_FIELDS.join("}, {"))));
    }
    Ok(Link { label: link.required("label", Section::text)?, template })
}

impl Link {
    /// `None` if the letter lacks a field that the link needs, or the field is masked.
    pub fn url_for(&self, letter: &Letter, mask: &Mask) -> Option<String> {
        let identity = &letter.identity;
        let optional = [&letter.kind, &letter.handler, &letter.source_id, &letter.correlation_id].map(Option::as_ref);
        let mut url = self.template.clone();
        for (name, value) in
            LINK_FIELDS.iter().zip([Some(&identity.id), Some(&identity.queue)].into_iter().chain(optional))
        {
            let placeholder = format!("{{{name}}}");
            if url.contains(&placeholder) {
                url = url.replace(&placeholder, &encode(value.filter(|_| !mask.hides(name))?));
            }
        }
        Some(url)
    }
}
