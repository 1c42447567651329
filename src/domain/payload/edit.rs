//! Changing one part of a payload, and leaving every other byte as it was.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::path::DEEPEST;
use crate::domain::format::json::{Json, Token, holds_json, quote};
use crate::domain::secret::HIDDEN;
use crate::domain::text::sorted;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Change {
    /// `value` is JSON. An empty `only_where` fits any value.
    Set {
        path: String,
        only_where: String,
        value: String,
    },
    Remove {
        path: String,
        only_where: String,
    },
    /// In a payload that is text, such as XML or HL7.
    Replace {
        old: String,
        new: String,
    },
    /// The whole payload, as JSON.
    Rewrite(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edited {
    pub payload: String,
    pub differences: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Empty where the change has none.
    pub path: String,
    pub old: String,
    pub new: String,
}

/// Why the changes leave a payload as it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mismatch {
    AlreadySo,
    OtherValue,
    /// The payload has no such path or text.
    Lacks(String),
    NotText,
}

struct Splice {
    range: Range<usize>,
    text: String,
}

impl Change {
    /// `typed` is JSON, or else a string.
    pub fn set(path: &str, only_where: &str, typed: &str) -> Self {
        let value = Json::parse(typed).map_or_else(|_| quote(typed), |json| json.raw().into());
        Self::Set { path: path.trim().into(), only_where: only_where.into(), value }
    }

    pub fn path(&self) -> &str {
        match self {
            Self::Set { path, .. } | Self::Remove { path, .. } => path,
            Self::Replace { .. } | Self::Rewrite(_) => "",
        }
    }

    /// `Err` says what is wrong with it, whatever the payload.
    pub fn check(&self) -> Result<(), &'static str> {
        match self {
            Self::Set { path, .. } | Self::Remove { path, .. } if path.is_empty() => {
                Err("Type the path of the value, such as address.country.")
            }
            Self::Set { path, .. } | Self::Remove { path, .. } if path.starts_with('/') || path.starts_with("$.") => {
                Err("Write the path with dots alone, such as items.0.sku.")
            }
            Self::Set { value: text, .. } | Self::Replace { new: text, .. } | Self::Rewrite(text)
                if text.contains(HIDDEN) =>
            {
                Err("The new text has the dots that stand for a hidden secret. Type the real value.")
            }
            Self::Set { value, .. } if is_broken_json(value) => {
                Err("The new value begins like JSON, but is not valid.")
            }
            Self::Set { value: json, .. } | Self::Rewrite(json) if Json::parse(json).is_err() => {
                Err("The payload is not valid JSON.")
            }
            Self::Replace { old, .. } if old.is_empty() => Err("Type the text to replace."),
            _ => Ok(()),
        }
    }

    fn apply(&self, payload: &str, differences: &mut Vec<Difference>) -> Result<String, Mismatch> {
        let splices = match self {
            Self::Rewrite(text) => {
                differences.push(difference_between(payload, text));
                return Ok(text.clone());
            }
            Self::Replace { old, new } => {
                let content =
                    StringContent::of(payload).filter(|content| !holds_json(&content.text)).ok_or(Mismatch::NotText)?;
                let splice = |(at, _)| content.outside(&Splice { range: at..at + old.len(), text: new.clone() });
                let splices: Vec<_> = content.text.match_indices(old).map(splice).collect();
                if splices.is_empty() {
                    return Err(Mismatch::Lacks(format!("“{old}”")));
                }
                differences.push(Difference { path: String::new(), old: old.clone(), new: new.clone() });
                splices
            }
            Self::Set { path, only_where, value } => {
                PathEdit::new(only_where, Some(value), differences).run(payload, path)?
            }
            Self::Remove { path, only_where } => PathEdit::new(only_where, None, differences).run(payload, path)?,
        };
        let (mut edited, mut copied_to) = (String::with_capacity(payload.len()), 0);
        for Splice { range, text } in splices {
            edited.extend([&payload[copied_to..range.start], &text]);
            copied_to = range.end;
        }
        Ok(edited + &payload[copied_to..])
    }
}

/// Makes those of the changes that fit, one after another. `payload` is one JSON value.
pub fn edit(payload: &str, changes: &[Change]) -> Result<Edited, Mismatch> {
    let (mut edited, mut differences, mut mismatches) = (payload.to_owned(), Vec::new(), Vec::new());
    for change in changes {
        match change.apply(&edited, &mut differences) {
            Ok(next) => edited = next,
            Err(mismatch) => mismatches.push(mismatch),
        }
    }
    if edited == payload {
        return Err(mismatches.into_iter().min().filter(|_| differences.is_empty()).unwrap_or(Mismatch::AlreadySo));
    }
    Ok(Edited { payload: edited, differences })
}

/// A list or an object with a slip in it would otherwise be saved as a string.
fn is_broken_json(value: &str) -> bool {
    Json::from_raw(value)
        .string()
        .is_some_and(|text| (text.starts_with("{\"") || text.starts_with("[\"")) && !holds_json(&text))
}

/// The part in which two texts differ, with a little on either side.
fn difference_between(old: &str, new: &str) -> Difference {
    const CONTEXT: usize = 12;
    let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let tail = old.bytes().skip(start).rev().zip(new.bytes().skip(start).rev()).take_while(|(a, b)| a == b).count();
    let middle = |text: &str| {
        text[text.floor_char_boundary(start.saturating_sub(CONTEXT))
            ..text.ceil_char_boundary(text.len() - tail + CONTEXT)]
            .to_owned()
    };
    Difference { path: String::new(), old: middle(old), new: middle(new) }
}

/// Sets or removes each value at a path. Keys must match exactly, since a near miss could be another field.
struct PathEdit<'a> {
    only_where: &'a str,
    /// `None` removes.
    value: Option<&'a str>,
    differences: &'a mut Vec<Difference>,
    whole_path: &'a str,
    has_found: bool,
}

/// A member of an object or an item of a list, by where it stands.
struct Child {
    start: usize,
    key: Option<String>,
    value: Range<usize>,
}

impl<'a> PathEdit<'a> {
    fn new(only_where: &'a str, value: Option<&'a str>, differences: &'a mut Vec<Difference>) -> Self {
        Self { only_where, value, differences, whole_path: "", has_found: false }
    }

    fn run(mut self, payload: &str, path: &'a str) -> Result<Vec<Splice>, Mismatch> {
        self.whole_path = path;
        let mut splices = self.within(payload, path, 0);
        // The path may have been copied from a search, with its `payload.` prefix.
        if let Some(path) = path.strip_prefix("payload.").filter(|_| !self.has_found) {
            splices = self.within(payload, path, 0);
        }
        match (splices.is_empty(), self.has_found) {
            (false, _) => Ok(splices),
            (true, true) => Err(Mismatch::OtherValue),
            (true, false) => Err(Mismatch::Lacks(path.into())),
        }
    }

    /// A list stands for each of its items, unless a number picks one, and JSON inside a string is followed.
    fn within(&mut self, json: &str, path: &str, depth: usize) -> Vec<Splice> {
        if depth > DEEPEST {
            return Vec::new();
        }
        if let Some(content) = StringContent::of(json).filter(|content| Json::parse(&content.text).is_ok()) {
            return self.within(&content.text, path, depth + 1).iter().map(|splice| content.outside(splice)).collect();
        }
        let children = children_of(json);
        let picks_an_item = path.split('.').next().is_some_and(|step| step.parse::<usize>().is_ok());
        let (mut splices, mut removed) = (Vec::new(), Vec::new());
        for (position, Child { key, value, .. }) in children.iter().enumerate() {
            let rest = match key {
                Some(key) => after_step(path, key),
                None if picks_an_item => after_step(path, &position.to_string()),
                None => Some(path),
            };
            let old = &json[value.clone()];
            match rest {
                Some("") if self.takes(old) => match self.value {
                    Some(new) => splices.push(Splice { range: value.clone(), text: new.into() }),
                    None => removed.push(position),
                },
                Some("") | None => {}
                Some(rest) => {
                    let shift = |Splice { range, text }| Splice {
                        range: value.start + range.start..value.start + range.end,
                        text,
                    };
                    splices.extend(self.within(old, rest, depth + 1).into_iter().map(shift));
                }
            }
        }
        splices.extend(removals(&children, &removed));
        sorted(splices, |a, b| a.range.start.cmp(&b.range.start))
    }

    /// Says whether the value is one to change, and notes it if so.
    fn takes(&mut self, old: &str) -> bool {
        self.has_found = true;
        let (wanted, text) = (self.only_where, Json::from_raw(old).text());
        let fits = wanted.is_empty() || text == wanted || old == wanted;
        if fits {
            let (path, new) = (self.whole_path.into(), self.value.unwrap_or_default().into());
            self.differences.push(Difference { path, old: old.into(), new });
        }
        fits
    }
}

/// Keys may hold dots themselves, so the path is matched against them rather than split.
fn after_step<'a>(path: &'a str, step: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(step)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.').filter(|rest| !rest.is_empty()) }
}

fn children_of(json: &str) -> Vec<Child> {
    let mut tokens = Json::from_raw(json).tokens();
    let Some((Token::Open, open)) = tokens.next() else { return Vec::new() };
    let next = || {
        let first = tokens.next_value()?;
        Some(if &json[open.clone()] == "{" {
            Child {
                start: first.start,
                key: Some(Json::from_raw(&json[first]).text().into()),
                value: tokens.next_value()?,
            }
        } else {
            Child { start: first.start, key: None, value: first }
        })
    };
    std::iter::from_fn(next).collect()
}

/// Each child goes with the comma after it, or at the end with the one before it.
fn removals(children: &[Child], removed: &[usize]) -> Vec<Splice> {
    let last_kept = (0..children.len()).rfind(|position| removed.binary_search(position).is_err());
    let removal = |&position: &usize| {
        let child = &children[position];
        let range = match position.checked_sub(1) {
            _ if last_kept > Some(position) => child.start..children[position + 1].start,
            Some(previous) => children[previous].value.end..child.value.end,
            None => child.start..child.value.end,
        };
        Splice { range, text: String::new() }
    };
    removed.iter().map(removal).collect()
}

/// A JSON string's content, and where each of its bytes was written.
struct StringContent {
    text: String,
    offsets: Vec<usize>,
}

impl StringContent {
    fn of(json: &str) -> Option<Self> {
        let written = json.strip_prefix('"')?.strip_suffix('"')?;
        let (mut content, mut at) = (Self { text: String::new(), offsets: Vec::new() }, 0);
        while let Some(first) = written[at..].chars().next() {
            let length = match &written.as_bytes()[at..] {
                // The two halves of a surrogate pair are one character.
                [
                    b'\\',
                    b'u',
                    b'd' | b'D',
                    b'8' | b'9' | b'a' | b'b' | b'A' | b'B',
                    _,
                    _,
                    b'\\',
                    b'u',
                    b'd' | b'D',
                    ..,
                ] => 12,
                [b'\\', b'u', ..] => 6,
                [b'\\', ..] => 2,
                _ => first.len_utf8(),
            };
            match written.get(at..at + length)? {
                escape if first == '\\' => content.text += &Json::from_raw(&format!("\"{escape}\"")).text(),
                plain => content.text += plain,
            }
            content.offsets.resize(content.text.len(), at + 1);
            at += length;
        }
        content.offsets.push(at + 1);
        Some(content)
    }

    /// Turns a splice of the decoded content into a splice of the JSON string as it is written.
    fn outside(&self, Splice { range, text }: &Splice) -> Splice {
        let quoted = quote(text);
        Splice { range: self.offsets[range.start]..self.offsets[range.end], text: quoted[1..quoted.len() - 1].into() }
    }
}
