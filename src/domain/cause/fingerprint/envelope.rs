//! Errors written as fields: JSON log records, response bodies, validators' reports and logfmt lines.

use super::context::{is_complaint, is_data_key};
use super::hint::may_name_cause;
use super::text::{head, is_capitalised, is_digits, last_word, leading, quotation};
use super::vocabulary::Words;
use super::{class, frame};
use crate::domain::format::json::{Json, quote};

const MAX_DEPTH: u8 = 8;
const MAX_FIELDS: usize = 64;

/// Keys are known by their last word, so `message` covers `errorMessage` and `error_message`.
const MESSAGE_KEYS: Words = Words::of(
    "message messages msg error errors err exception reason detail details description title cause causes text event \
     issues violations summary problem failure why e m mt template",
);
const TRACE_KEYS: Words = Words::of("stack stacktrace trace traceback backtrace exc x");
/// Keys whose values say which rule failed, and where.
const NAME_KEYS: Words = Words::of(
    "code status statuscode errno sqlstate type class kind field fields path loc param parameter property pointer \
     column constraint table keyword rule keys expected service operation op upstream provider dependency endpoint \
     url uri step stage result outcome attribute target",
);
/// Keys whose values repeat the request.
const ECHO_KEYS: Words = Words::of(
    "payload input value request req headers config args arguments record instance target values event original",
);

/// These say nothing of the cause, though their values may sound like it.
const LEVEL_KEYS: Words = Words::of("level levelname lvl severity l logger");
/// Objects and lists that hold reports, and are not themselves fields of the data.
const CONTAINER_KEYS: Words = Words::of(
    "error errors err exception messages details issues cause causes violations body data response context extra \
     fields",
);

#[derive(Default)]
struct Members {
    class: Option<String>,
    messages: Vec<String>,
    /// Written as `field=email`.
    names: Vec<String>,
    /// Stack traces, which repeat the class and message and add the causes.
    traces: Vec<String>,
}

/// Opens an error that is wholly a JSON or logfmt record, if any of its fields reports a failure. Each text
/// is an error of its own, outermost first.
pub fn open(error: &str) -> Option<Vec<String>> {
    let mut fields = Members::default();
    if error.starts_with(['{', '[']) {
        fields.read_json("", Json::parse(error).ok()?, 0);
    } else {
        fields.read_logfmt(error)?;
    }
    let mut texts = Vec::new();
    let Members { class, mut messages, names, traces } = fields;
    if messages.is_empty() && traces.is_empty() && class.is_none() {
        return None;
    }
    messages.retain(|message| !traces.iter().any(|trace| trace.contains(message.as_str())));
    let innermost = messages.pop().unwrap_or_default();
    texts.append(&mut messages);
    let (first_line, more_lines) = innermost.split_at(innermost.find('\n').unwrap_or(innermost.len()));
    let class = class.filter(|class| !traces.iter().any(|trace| trace.contains(class.as_str())));
    let class = class.map(|class| class + ": ").unwrap_or_default();
    texts.push([&class, &annotated(first_line, &names), more_lines].concat());
    texts.extend(traces);
    Some(texts)
}

/// What a JSON body inside a message says, on one line: nothing if it is only data. `None` if it is not JSON.
pub fn summary(body: &str) -> Option<String> {
    let mut fields = Members::default();
    match Json::parse(body) {
        Ok(json) => fields.read_json("", json, 0),
        Err(_) => fields.read_json("", Json::parse(&literal_as_json(body)).ok()?, 0),
    }
    Some(fields.into_line())
}

/// The message of a JSON record as it is spelled there, found without parsing.
pub fn raw_message(error: &str) -> Option<&str> {
    let record = Some(head(error, 4096)).filter(|record| record.starts_with(['{', '[']))?;
    ["\"errorMessage\":", "\"error\":", "\"err\":", "\"message\":", "\"msg\":", "\"detail\":"].iter().find_map(|key| {
        let (message, _) = quotation(record.split_once(key)?.1.trim_ascii_start())?;
        message.split("\\n").next().filter(|line| !line.is_empty())
    })
}

/// The length of the JSON member at `at`, if the body was truncated inside it and it tells nothing. Such a member is
/// dropped, because where the cut falls varies from one error to the next.
pub fn cut_member_len(text: &str, at: usize) -> Option<usize> {
    let rest = text[..at].ends_with(',').then(|| head(&text[at..], 100))?;
    let member = &rest[..[" (truncated", "...", "…"].iter().filter_map(|mark| rest.find(mark)).min()?];
    let key = leading(&member[1..], |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let after = &member[1 + key.len()..];
    let is_id = is_data_key(last_word(key)) && after.starts_with("\":") && !after.contains([',', '}', ' ']);
    (is_id || "\":\"".starts_with(after)).then_some(member.len())
}

fn annotated(message: &str, names: &[String]) -> String {
    match (message, names) {
        (_, []) => message.to_owned(),
        ("", _) => names.join(", "),
        _ => [message, " (", &names.join(", "), ")"].concat(),
    }
}

fn add(list: &mut Vec<String>, text: String) {
    if list.len() < MAX_FIELDS && !text.is_empty() && !list.contains(&text) {
        list.push(text);
    }
}

impl Members {
    fn into_line(mut self) -> String {
        self.messages.splice(0..0, self.class);
        annotated(&self.messages.join(": "), &self.names)
    }

    fn read_json(&mut self, key: &str, value: Json<'_>, depth: u8) {
        let is_nested = value.is_object() || value.is_array();
        if !is_nested {
            if !value.is_null() && value.boolean().is_none() {
                self.read_field(key, &value.text());
            }
            return;
        }
        let kind = last_word(key);
        let lists_failures = || value.items().next().and_then(Json::string).is_some_and(|first| is_report(&first));
        if depth > MAX_DEPTH || (ECHO_KEYS.has(kind) && !lists_failures()) {
            return;
        }
        let known = self.messages.len();
        if value.is_array() {
            self.read_list(key, value, depth);
        }
        for (name, member) in value.members() {
            match member.string().filter(|_| kind == "errors" && !MESSAGE_KEYS.has(&name)) {
                Some(failure) => add(&mut self.messages, [&name, ": ", &failure].concat()),
                None => self.read_json(&name, member, depth + 1),
            }
        }
        // In `{"zip": ["is required"]}`, the key is the only mention of the field.
        if !key.is_empty() && !CONTAINER_KEYS.has(kind) {
            for message in &mut self.messages[known..] {
                *message = [if is_digits(key) { "item" } else { key }, ": ", message].concat();
            }
        }
    }

    fn read_list(&mut self, key: &str, list: Json<'_>, depth: u8) {
        let kind = last_word(key);
        let (mut reports, mut path) = (Vec::<String>::new(), Vec::new());
        for item in list.items().take(MAX_FIELDS) {
            let report = if item.is_object() {
                let mut fields = Self::default();
                fields.read_json("", item, depth + 1);
                fields.into_line()
            } else {
                item.text().into_owned()
            };
            let is_word = !item.is_object() && !report.contains(' ');
            let is_failure = !is_word || key.is_empty() || MESSAGE_KEYS.has(kind) || is_complaint(&report);
            // The same failure in several items of a list is one cause, however many they are.
            let is_repeat = reports.iter().any(|known| differ_only_in_index(known, &report));
            if is_word && is_name_key(key) {
                path.push(report);
            } else if is_failure && !is_repeat && !TRACE_KEYS.has(kind) {
                add(&mut reports, report);
            }
        }
        add(&mut self.messages, reports.join("; "));
        self.read_field(key, &path.join("."));
    }

    fn read_field(&mut self, key: &str, value: &str) {
        let kind = last_word(key);
        let as_class = || class::split(value, false).is_some_and(|(_, message)| message.is_empty());
        if value.is_empty() || LEVEL_KEYS.has(kind) || (is_data_key(kind) && !is_report(value)) {
            return;
        }
        if (NAME_KEYS.has(kind) || MESSAGE_KEYS.has(kind) || kind == "name")
            && self.class.as_deref().is_none_or(|class| class == value)
            && as_class()
        {
            self.class = Some(value.to_owned());
        } else if TRACE_KEYS.has(kind) || value.lines().skip(1).take(8).any(frame::is_frame) {
            if value.lines().next().is_some_and(|line| !frame::is_frame(line)) && value.contains(' ') {
                add(&mut self.traces, value.to_owned());
            }
        } else if MESSAGE_KEYS.has(kind) || key.is_empty() {
            add(&mut self.messages, value.to_owned());
        } else if is_name_key(key) || names_code(key, value) {
            add(&mut self.names, [key, "=", value].concat());
        } else if is_complaint(value) || value.split(' ').nth(4).is_some() {
            add(&mut self.messages, [key, ": ", value].concat());
        }
    }

    /// `None` unless the whole line is `key=value` pairs, one of them a message.
    fn read_logfmt(&mut self, mut rest: &str) -> Option<()> {
        while !rest.is_empty() {
            let key = leading(rest, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
            rest = rest[key.len()..].strip_prefix('=')?;
            let bare = leading(rest, |byte| !byte.is_ascii_whitespace());
            let len = if rest.starts_with('"') { quotation(rest)?.1 } else { bare.len() };
            let (value, after) = rest.split_at(len);
            self.read_field(key, Json::parse(value).ok().and_then(Json::string).as_deref().unwrap_or(value));
            rest = after.trim_ascii_start();
        }
        Some(())
    }
}

/// `path` and `code`, but also `missing` in `{"missing": ["zip"]}`.
fn is_name_key(key: &str) -> bool {
    let kind = last_word(key);
    NAME_KEYS.has(kind) || (is_complaint(kind) && !MESSAGE_KEYS.has(kind))
}

fn is_report(text: &str) -> bool {
    text.contains(' ') && is_complaint(text)
}

/// Whether the value is a code, as `OUT_OF_STOCK` is under any key. Under `name`, a value with a space or a single
/// capitalised word is taken for a person's name instead.
fn names_code(key: &str, value: &str) -> bool {
    let is_constant = value.contains('_')
        && (value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
            || (value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') && may_name_cause(value)));
    is_constant || (key == "name" && !value.contains(' ') && (!is_capitalised(value) || last_word(value) != value))
}

fn differ_only_in_index(one: &str, other: &str) -> bool {
    fn names(report: &str) -> impl Iterator<Item = &str> {
        report.split(['.', '/', '[', ']']).filter(|part| !is_digits(part))
    }
    names(one).eq(names(other))
}

/// Python, Ruby and Node print a body in their own syntax. Where this guess is wrong, the result does not parse.
fn literal_as_json(literal: &str) -> String {
    let (mut json, mut rest) = (String::new(), literal);
    while let Some(c) = rest.chars().next() {
        let word = leading(rest, |byte| byte.is_ascii_alphabetic() || byte == b'_');
        let (token, after) = rest.split_at(quotation(rest).map_or(word.len().max(c.len_utf8()), |(_, len)| len));
        match token {
            "None" | "True" | "False" | "nil" | "undefined" => json.push_str("null"),
            "(" => json.push('['),
            ")" => json.push(']'),
            "=" => json.push(':'),
            ">" => {}
            _ if c == '\'' && token.len() > 1 => json.push_str(&quote(&token[1..token.len() - 1])),
            _ if !word.is_empty() && after.starts_with(':') => json.push_str(&quote(word)),
            _ => json.push_str(token),
        }
        rest = after;
    }
    json
}
