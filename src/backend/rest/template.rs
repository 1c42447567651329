//! A request as the configuration describes it, and filling it in so that a value stays a value.

use crate::backend::api::{Api, Success, encode};
use crate::backend::fault::Fault;
use crate::backend::transport::Method;
use crate::domain::format::json::{Json, Token, quote};
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::text::spelling;

#[derive(Clone, Debug)]
pub struct Template {
    pub method: Method,
    /// The key of its path in the configuration, for errors to name.
    pub key: String,
    path: String,
    body: Option<String>,
}

pub struct Value {
    pub name: &'static str,
    pub text: String,
    /// JSON writes it without quotes.
    pub is_bare: bool,
}

impl Value {
    pub fn text(name: &'static str, text: &str) -> Self {
        Self { name, text: text.into(), is_bare: false }
    }

    pub fn bare(name: &'static str, value: impl std::fmt::Display) -> Self {
        Self { name, text: value.to_string(), is_bare: true }
    }
}

impl Template {
    pub fn for_read(section: &Section, placeholders: &[&str]) -> Result<Self, Invalid> {
        let method = section.choice("method", &[Method::Get, Method::Post].map(|method| (method.name(), method)))?;
        if method != Some(Method::Post) && section.raw("body").is_some() {
            return Err(section.invalid("body", "needs \"method\": \"POST\""));
        }
        Self::read(section, method.unwrap_or(Method::Get), placeholders)
    }

    pub fn for_write(section: &Section, placeholders: &[&str]) -> Result<Self, Invalid> {
        let writes = [Method::Post, Method::Put, Method::Patch, Method::Delete].map(|method| (method.name(), method));
        Self::read(section, section.required("method", |section, key| section.choice(key, &writes))?, placeholders)
    }

    fn read(section: &Section, method: Method, placeholders: &[&str]) -> Result<Self, Invalid> {
        let path = section.required("path", Section::text)?;
        if !path.starts_with(['/', '?']) || path.contains('#') {
            return Err(section.invalid("path", "must begin with / and have no #: it is added to \"url\""));
        }
        let body = section.raw("body");
        if body.is_some_and(|body| !body.is_object() && !body.is_array()) {
            return Err(section.invalid("body", "must be a JSON object or list, not a text"));
        }
        let in_body = body.into_iter().flat_map(strings_in).map(|(_, text)| ("body", text));
        for (key, text) in std::iter::once(("path", path.clone())).chain(in_body) {
            if let Some(unknown) = names_in(&text).find(|name| !placeholders.contains(name)) {
                let known: Vec<_> = placeholders.iter().map(|name| format!("{{{name}}}")).collect();
                let allowed = if known.is_empty() { "none".into() } else { known.join(", ") };
                let problem = format!("has the placeholder {{{unknown}}}, but may have: {allowed}");
                return Err(
                    section.invalid(key, &problem) + &spelling::suggestion(unknown, &mut placeholders.iter().copied())
                );
            }
        }
        Ok(Self { method, key: section.path_to("path"), path, body: body.map(|body| body.raw().into()) })
    }

    /// Makes a request that changes nothing.
    pub async fn ask(&self, api: &Api, values: &[Value]) -> Result<Success, Fault> {
        api.read(self.method, &self.path(values), self.body(values)).await.map_err(|fault| fault.blaming(&self.key))
    }

    pub fn uses(&self, name: &str) -> bool {
        self.has_in_path(name) || self.body.as_ref().is_some_and(|body| body.contains(&format!("{{{name}}}")))
    }

    pub fn has_in_path(&self, name: &str) -> bool {
        names_in(&self.path).any(|used| used == name)
    }

    /// Whether the placeholder is never in the path, nor a part of a longer string.
    pub fn has_only_as_value(&self, name: &str) -> bool {
        let (body, placeholder) = (self.body.as_deref().unwrap_or_default(), format!("{{{name}}}"));
        !self.has_in_path(name)
            && strings_in(Json::from_raw(body)).all(|(_, text)| text == placeholder || !text.contains(&placeholder))
    }

    /// The fixed words of the path, which an id must not be mistaken for.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.path.split('?').take(1).flat_map(|path| path.split('/'))
    }

    pub fn path(&self, values: &[Value]) -> String {
        fill(&self.path, values, encode)
    }

    /// A string that is only a placeholder takes the value's own type: `"{force}"` becomes `true`. A key stays a string.
    pub fn body(&self, values: &[Value]) -> Option<String> {
        let template = self.body.as_ref()?;
        let (mut body, mut copied_to) = (String::new(), 0);
        for (range, text) in strings_in(Json::from_raw(template)) {
            let is_key = template[range.end..].trim_start().starts_with(':');
            let bare = values.iter().find(|value| value.is_bare && !is_key && text == format!("{{{}}}", value.name));
            body += &template[copied_to..range.start];
            body += &bare.map_or_else(|| quote(&fill(&text, values, str::to_owned)), |value| value.text.clone());
            copied_to = range.end;
        }
        Some(body + &template[copied_to..])
    }
}

fn strings_in(json: Json<'_>) -> impl Iterator<Item = (std::ops::Range<usize>, String)> {
    let strings = json.tokens().filter(|(token, _)| matches!(token, Token::String | Token::Key));
    strings.map(move |(_, range)| (range.clone(), Json::from_raw(&json.raw()[range]).text().into()))
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split('{').skip(1).filter_map(|part| Some(part.split_once('}')?.0));
    names.filter(|name| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-'))
}

/// In one pass, so that a value which looks like a placeholder is left alone.
fn fill(text: &str, values: &[Value], escape: fn(&str) -> String) -> String {
    let mut parts = text.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let named = |(name, rest)| Some((values.iter().find(|value| value.name == name)?.text.as_str(), rest));
        match part.split_once('}').and_then(named) {
            Some((value, rest)) => filled.extend([&escape(value), rest]),
            None => filled.extend(["{", part]),
        }
    }
    filled
}

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;
    use proptest::prelude::*;

    use super::*;

    fn template(json: &str) -> Result<Template, Invalid> {
        Template::for_write(&Section::root(Json::parse(json).unwrap())?, &["id", "force"])
    }

    #[test]
    fn a_body_keeps_the_types_of_its_values() {
        let write = template(
            r#"{"method":"POST","path":"/r","body":{"ids":["{id}"],"force":"{force}","why":"id {id}","n":1.50}}"#,
        );
        assert_eq!(
            write.unwrap().body(&[Value::bare("id", "9007199254740993"), Value::bare("force", "false")]).unwrap(),
            r#"{"ids":[9007199254740993],"force":false,"why":"id 9007199254740993","n":1.50}"#
        );
    }

    #[test]
    fn a_numeric_id_as_a_key_keeps_its_quotes() {
        let write = template(r#"{"method":"POST","path":"/r","body":{"{id}" :"{id}"}}"#);
        assert_eq!(write.unwrap().body(&[Value::bare("id", "7")]).unwrap(), r#"{"7" :7}"#);
    }

    proptest! {
        #[test]
        fn any_id_stays_one_value(id in r#"(\{force\}|[/?#&%"\\{} é.a]){0,10}"#) {
            let write = template(r#"{"method":"POST","path":"/a/{id}/b?force={force}","body":{"id":"{id}"}}"#).unwrap();
            let values = [Value::text("id", &id), Value::bare("force", "true")];
            let path = write.path(&values);
            let segment = path.strip_prefix("/a/").unwrap().strip_suffix("/b?force=true").unwrap();
            prop_assert!(!segment.contains(['/', '?', '#']));
            prop_assert_eq!(percent_decode_str(segment).decode_utf8().unwrap(), id.as_str());
            let body = write.body(&values).unwrap();
            prop_assert_eq!(Json::parse(&body).unwrap().get("id").unwrap().text(), id);
        }

        #[test]
        fn no_template_panics(path in r"/[{}a-z/?é]{0,12}", body in r#"[{}a-z"\\é]{0,8}"#) {
            if let Ok(write) = template(&format!(r#"{{"method":"PUT","path":{},"body":[{}]}}"#, quote(&path), quote(&body))) {
                prop_assert!(write.path(&[Value::bare("id", "1")]).starts_with('/'));
                prop_assert!(Json::parse(&write.body(&[Value::bare("id", "1")]).unwrap()).is_ok());
            }
        }
    }
}
