//! Links from a letter to other tools.

use crate::backend::encode;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::inventory::{FieldValue, PayloadColumn};
use crate::domain::letter::Letter;
use crate::domain::secret::{HIDDEN, Mask};

const LINK_FIELDS: [&str; 6] = ["id", "queue", "type", "handler", "sourceId", "correlationId"];

pub struct Link {
    pub label: String,
    template: String,
}

pub(super) fn read_link(link: Section, columns: &[PayloadColumn]) -> Result<Link, Invalid> {
    let link = link.only(&["label", "url"])?;
    let template = link.required("url", Section::text)?;
    // A letter's text must not get to choose the scheme or the host.
    let fixed = template.split('{').next().unwrap_or_default();
    // Browsers skip extra slashes and backslashes before a host, so `//{id}` would let a letter choose it.
    let is_slash = |c: char| matches!(c, '/' | '\\') || c.is_whitespace();
    let is_named = |rest: &str| rest.starts_with(|c| !is_slash(c));
    let is_anchored = match ["https://", "http://"].iter().find_map(|scheme| fixed.strip_prefix(scheme)) {
        Some(rest) => is_named(rest) && rest.contains(['/', '?', '#']),
        None => fixed.strip_prefix('/').is_some_and(is_named),
    };
    if !is_anchored {
        return Err(link.invalid("url", "must begin with a path, or with an http(s) address and its path"));
    }
    let names: Vec<_> = LINK_FIELDS.into_iter().chain(columns.iter().map(|column| column.name.as_str())).collect();
    let is_field = |part: &str| part.split_once('}').is_some_and(|(name, _)| names.contains(&name));
    if !template.split('{').skip(1).all(is_field) {
        return Err(link.invalid("url", &format!("may only use {{{}}}", names.join("}, {"))));
    }
    Ok(Link { label: link.required("label", Section::text)?, template })
}

impl Link {
    /// `None` if the letter lacks a field that the link needs, or the field is masked.
    pub fn url_for(&self, letter: &Letter, columns: &[(PayloadColumn, FieldValue)], mask: &Mask) -> Option<String> {
        let identity = &letter.identity;
        let optional = [&letter.kind, &letter.handler, &letter.source_id, &letter.correlation_id].map(Option::as_ref);
        let mut url = self.template.clone();
        let own = LINK_FIELDS.into_iter().zip([Some(&identity.id), Some(&identity.queue)].into_iter().chain(optional));
        for (name, value) in own.chain(
            columns
                .iter()
                .map(|(column, value)| (column.name.as_str(), value.text().filter(|text| !text.contains(HIDDEN)))),
        ) {
            let placeholder = format!("{{{name}}}");
            if url.contains(&placeholder) {
                url = url.replace(&placeholder, &encode(value.filter(|value| mask.field(name, value) == ***value)?));
            }
        }
        Some(url)
    }
}
