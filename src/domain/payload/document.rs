//! A payload as numbered lines that can be folded, revealed, searched and copied. Only the lines on screen are built.

use std::borrow::Cow;
use std::ops::Range;

use super::body::{Body, hex};
use super::tree::{self, Node, NodeKind};
use crate::domain::format::json::{Json, holds_json, quote};
use crate::domain::secret::{HIDDEN, Mask};
use crate::domain::text::{Needle, Text};

/// Longer lines of text are cut into several, and longer strings in a tree are opened on their own.
const LONGEST_LINE: usize = 500;
const BYTES_IN_A_LINE: usize = 8;
/// Past this, a tree's nodes would take more memory than is reasonable for one payload.
const LARGEST_TREE_BYTES: usize = 32 << 20;
/// A list longer than this starts folded, so that the keys after it can be seen.
const MOST_LINES_UNFOLDED: u32 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Key,
    String,
    Literal,
    Muted,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// Identifies the line to the document's methods. Unlike its index, it does not change when lines are folded.
    pub id: usize,
    pub depth: usize,
    pub spans: Vec<(Style, String)>,
    /// For a container: whether it is open.
    pub is_open: Option<bool>,
    /// Some or all of its value is hidden.
    pub is_masked: bool,
    /// A string that is better read on its own: JSON, several lines, or too long for one.
    pub can_be_opened: bool,
    /// It has a value and a path to copy.
    pub is_value: bool,
}

pub struct Document {
    mask: Mask,
    content: Content,
}

enum Content {
    Tree { text: Text, nodes: Vec<Node>, is_folded: Vec<bool>, is_revealed: Vec<bool>, shown: Vec<u32> },
    Lines { text: String, lines: Vec<Range<usize>>, is_masked: bool },
    Hex(Vec<u8>),
}

impl Document {
    /// `is_raw` shows JSON as the text that it is. `is_revealed` shows every secret.
    pub fn new(body: &Body, mask: &Mask, is_raw: bool, is_revealed: bool) -> Self {
        let content = match body {
            Body::Json(text) if !is_raw && text.len() <= LARGEST_TREE_BYTES => {
                let nodes = tree::lay_out(text, mask);
                let is_long =
                    |(index, node): (usize, &Node)| node.depth > 0 && node.last - index as u32 > MOST_LINES_UNFOLDED;
                let is_folded = nodes.iter().enumerate().map(is_long).collect();
                let is_revealed = vec![is_revealed; nodes.len()];
                Content::Tree { text: text.clone(), nodes, is_folded, is_revealed, shown: Vec::new() }
            }
            Body::Json(text) | Body::Text(text) => {
                let shown = if is_revealed { Cow::from(&**text) } else { body.masked(mask) };
                Content::Lines {
                    lines: split_lines(&shown),
                    is_masked: matches!(shown, Cow::Owned(_)),
                    text: shown.into(),
                }
            }
            Body::Bytes(bytes) => Content::Hex(bytes.clone()),
        };
        let mut document = Self { mask: mask.clone(), content };
        document.list_shown();
        document
    }

    pub fn line_count(&self) -> usize {
        match &self.content {
            Content::Tree { shown, .. } => shown.len(),
            Content::Lines { lines, .. } => lines.len(),
            Content::Hex(bytes) => bytes.len().div_ceil(BYTES_IN_A_LINE),
        }
    }

    /// Whether secrets are hidden in text that has no line-by-line Reveal.
    pub fn is_masked_throughout(&self) -> bool {
        matches!(self.content, Content::Lines { is_masked: true, .. })
    }

    pub fn line(&self, index: usize) -> Option<Line> {
        let spans = match &self.content {
            Content::Tree { shown, .. } => return self.tree_line(*shown.get(index)? as usize),
            Content::Lines { text, lines, .. } => vec![(Style::Plain, text[lines.get(index)?.clone()].into())],
            Content::Hex(bytes) => hex_spans(index * BYTES_IN_A_LINE, bytes.chunks(BYTES_IN_A_LINE).nth(index)?),
        };
        Some(Line { id: index, spans, ..Line::default() })
    }

    pub fn toggle(&mut self, id: usize) {
        if let Content::Tree { is_folded, .. } = &mut self.content {
            is_folded[id] = !is_folded[id];
        }
        self.list_shown();
    }

    pub fn reveal(&mut self, id: usize) {
        if let Content::Tree { nodes, is_revealed, .. } = &mut self.content {
            is_revealed[id..=nodes[id].last as usize].fill(true);
        }
        self.list_shown();
    }

    /// The ids of the lines that hold `wanted`, folded ones included. Hidden values are not searched.
    pub fn find(&self, wanted: &str) -> Vec<usize> {
        let needle = Needle::new(wanted);
        match &self.content {
            _ if wanted.is_empty() => Vec::new(),
            Content::Tree { text, nodes, is_revealed, .. } => {
                let is_in_value = |id: usize| {
                    let value = &text[nodes[id].value()];
                    needle.is_in(value)
                        && (is_revealed[id] || self.mask.string(value).is_none_or(|shown| needle.is_in(&shown)))
                };
                let is_hit = |id: &usize| {
                    let (node, is_hidden) = (&nodes[*id], nodes[*id].is_secret && !is_revealed[*id]);
                    needle.is_in(&text[node.key()]) || (node.kind == NodeKind::Leaf && !is_hidden && is_in_value(*id))
                };
                walk(nodes, &|id| nodes[id].is_secret && !is_revealed[id]).filter(is_hit).collect()
            }
            Content::Lines { text, lines, .. } => {
                // A match may begin in one piece of a long line and end in the next.
                let with_overlap =
                    |line: &Range<usize>| line.start..text.ceil_char_boundary(line.end + wanted.len() - 1);
                (0..lines.len()).filter(|id| needle.is_in(&text[with_overlap(&lines[*id])])).collect()
            }
            Content::Hex(_) => {
                let holds = |line: Line| line.spans.iter().skip(1).any(|(_, text)| needle.is_in(text));
                (0..self.line_count()).filter(|id| self.line(*id).is_some_and(holds)).collect()
            }
        }
    }

    /// Unfolds whatever covers a line, and returns its index.
    pub fn uncover(&mut self, id: usize) -> usize {
        let Content::Tree { nodes, is_folded, .. } = &mut self.content else { return id };
        for parent in std::iter::successors(nodes[id].parent, |parent| nodes[*parent as usize].parent) {
            is_folded[parent as usize] = false;
        }
        self.list_shown();
        let Content::Tree { shown, .. } = &self.content else { return id };
        shown.partition_point(|shown| (*shown as usize) < id)
    }

    /// A line's whole value as written, and whether it is under a secret key that has not been revealed.
    pub fn value(&self, id: usize) -> Option<(Text, bool)> {
        let Content::Tree { text, nodes, is_revealed, .. } = &self.content else { return None };
        let node = nodes.get(id)?;
        Some((text[node.value()].into(), node.is_secret && !is_revealed[id]))
    }

    /// Whether the line is a single value that has a path and is not under a secret key.
    pub fn is_plain_value(&self, id: usize) -> bool {
        let Content::Tree { text, nodes, .. } = &self.content else { return false };
        let mut ancestry = tree::ancestry(nodes, nodes.get(id));
        let is_plain = |node: &Node| {
            node.kind == NodeKind::Leaf && node.parent.is_some() && !text[node.value()].starts_with(['{', '['])
        };
        nodes.get(id).is_some_and(is_plain) && !ancestry.any(|node| node.is_secret)
    }

    /// As a search term names it: `items.0.sku`.
    pub fn path(&self, id: usize) -> String {
        let Content::Tree { text, nodes, .. } = &self.content else { return String::new() };
        let ancestry = tree::ancestry(nodes, nodes.get(id));
        let step = |node: &Node| {
            Json::from_raw(&text[node.key()]).string().map_or_else(|| node.position.to_string(), Cow::into_owned)
        };
        let mut steps: Vec<_> = ancestry.filter(|node| node.parent.is_some()).map(step).collect();
        steps.reverse();
        steps.join(".")
    }

    fn list_shown(&mut self) {
        if let Content::Tree { nodes, is_folded, is_revealed, shown, .. } = &mut self.content {
            *shown = walk(nodes, &|id| is_folded[id] || (nodes[id].is_secret && !is_revealed[id]))
                .map(|id| id as u32)
                .collect();
        }
    }

    fn tree_line(&self, id: usize) -> Option<Line> {
        let Content::Tree { text, nodes, is_folded, is_revealed, .. } = &self.content else { return None };
        let node = &nodes[id];
        let value = &text[node.value()];
        let mut line =
            Line { id, depth: node.depth as usize, is_value: node.kind != NodeKind::Close, ..Line::default() };
        if !node.key().is_empty() {
            line.spans.extend([
                (Style::Key, readable(self.mask.string(&text[node.key()]).as_deref().unwrap_or(&text[node.key()]))),
                (Style::Plain, ": ".into()),
            ]);
        }
        let (style, shown) = match node.kind {
            _ if node.is_secret && !is_revealed[id] => {
                line.is_masked = true;
                (Style::Muted, HIDDEN.into())
            }
            NodeKind::Open if is_folded[id] => {
                let [open, noun, close] = if value.starts_with('{') { ["{", "key", "}"] } else { ["[", "item", "]"] };
                (
                    Style::Muted,
                    format!("{open} {} {noun}{} {close}", node.children, if node.children == 1 { "" } else { "s" }),
                )
            }
            NodeKind::Open => (Style::Plain, value[..1].into()),
            NodeKind::Leaf if value.starts_with('"') => {
                // Only the start is shown, but a secret is recognised by what surrounds it.
                let masked = self.mask.string(value).filter(|_| !is_revealed[id]);
                let is_structured = |content: Cow<str>| content.contains(['\n', '\r']) || holds_json(&content);
                line.is_masked = masked.is_some();
                line.can_be_opened =
                    value.len() > LONGEST_LINE / 5 || Json::from_raw(value).string().is_some_and(is_structured);
                (Style::String, readable(masked.as_deref().unwrap_or(value)))
            }
            NodeKind::Leaf if !value.starts_with(['{', '[']) => (Style::Literal, value.into()),
            NodeKind::Leaf | NodeKind::Close => (Style::Plain, shorten(value)),
        };
        line.spans.push((style, shown));
        line.is_open = (node.kind == NodeKind::Open && !line.is_masked).then_some(!is_folded[id]);
        let has_successor = node.parent.is_some_and(|parent| node.position + 1 < nodes[parent as usize].children);
        if has_successor && line.is_open != Some(true) {
            line.spans.push((Style::Plain, ",".into()));
        }
        Some(line)
    }
}

/// The ids of the nodes in order, passing over the inside of those that are closed.
fn walk<'a>(nodes: &'a [Node], is_closed: &'a dyn Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    let next = |id: &usize| {
        Some(if is_closed(*id) { nodes[*id].last as usize } else { *id } + 1).filter(|id| *id < nodes.len())
    };
    std::iter::successors((!nodes.is_empty()).then_some(0), next)
}

/// A string with `\u5927` spelled as the character that it is. Raw has it as written.
fn readable(token: &str) -> String {
    let content = token.contains("\\u").then(|| Json::from_raw(token).string()).flatten();
    shorten(content.map(|content| quote(&content)).as_deref().unwrap_or(token))
}

fn shorten(text: &str) -> String {
    if text.len() <= LONGEST_LINE {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(LONGEST_LINE)])
    }
}

/// HL7 ends its lines with a bare carriage return.
fn split_lines(text: &str) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let reach = text.floor_char_boundary(start + LONGEST_LINE);
        let end = memchr::memchr2(b'\n', b'\r', &text.as_bytes()[start..reach]).map_or(reach, |length| start + length);
        lines.push(start..end);
        start = end
            + ["\r\n", "\r", "\n"]
                .iter()
                .find(|ending| text[end..].starts_with(**ending))
                .map_or(0, |ending| ending.len());
    }
    lines
}

fn hex_spans(offset: usize, bytes: &[u8]) -> Vec<(Style, String)> {
    let printable = bytes.iter().map(|byte| if byte.is_ascii_graphic() { char::from(*byte) } else { '·' }).collect();
    let digits = format!("{:<width$}", hex(bytes), width = BYTES_IN_A_LINE * 3 + 1);
    vec![(Style::Muted, format!("{offset:06x}  ")), (Style::Plain, digits), (Style::String, printable)]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::format::json;

    fn open(payload: &str) -> Document {
        Document::new(&Body::of(&payload.into()), &Mask::default(), false, false)
    }

    fn lines(document: &Document) -> Vec<String> {
        let text = |line: Line| line.spans.into_iter().map(|(_, text)| text).collect();
        (0..document.line_count()).map(|index| text(document.line(index).unwrap())).collect()
    }

    #[test]
    fn numbers_keep_their_digits_and_keys_their_order() {
        assert_eq!(
            lines(&open(r#"{"id":9007199254740993,"amount":10.10,"b":[],"a":{"x":1E2}}"#)).join(" "),
            r#"{ "id": 9007199254740993, "amount": 10.10, "b": [], "a": { "x": 1E2 } }"#
        );
    }

    #[test]
    fn the_tree_shows_characters_where_raw_has_escapes() {
        let payload = r#"{"city":"\u5927\u962a"}"#;
        assert_eq!(lines(&open(payload))[1], r#""city": "大阪""#);
        assert_eq!(lines(&Document::new(&Body::of(&payload.into()), &Mask::default(), true, false)), [payload]);
    }

    #[test]
    fn a_secret_is_neither_shown_nor_found_until_revealed() {
        let mut document = open(r#"{"auth":{"user":"ada"},"n":1}"#);
        assert_eq!(lines(&document).join(" "), format!(r#"{{ "auth": {HIDDEN}, "n": 1 }}"#));
        assert!(document.find("ada").is_empty());
        document.reveal(1);
        assert_eq!(document.find("ADA"), [2]);
    }

    #[test]
    fn finding_unfolds_a_long_list_and_names_the_path() {
        let items: Vec<_> = (0..60_000).map(|n| format!(r#"{{"sku":"s{n}"}}"#)).collect();
        let mut document = open(&format!(r#"{{"items":[{}],"after":1}}"#, items.join(",")));
        assert_eq!(lines(&document)[1], r#""items": [ 60000 items ],"#);
        let hit = document.find("s59999")[0];
        let index = document.uncover(hit);
        assert_eq!(document.line(index).unwrap().spans[2].1, r#""s59999""#);
        assert_eq!(document.path(hit), "items.59999.sku");
    }

    #[test]
    fn text_keeps_its_lines_and_bytes_are_hex() {
        assert_eq!(lines(&open(r#""MSH|a\rPID|1\r\n\nOBX""#)), ["MSH|a", "PID|1", "", "OBX"]);
        assert_eq!(lines(&open(r#"{"type":"Buffer","data":[31,139,65]}"#)), [format!("000000  {:<25}··A", "1f 8b 41")]);
    }

    #[test]
    fn a_match_across_two_pieces_of_a_long_line_is_found_once() {
        let document = open(&json::quote(&format!("{}needle{}", "a".repeat(LONGEST_LINE - 3), "a".repeat(2000))));
        assert_eq!(document.find("needle"), [0]);
    }

    fn any_json() -> impl Strategy<Value = String> {
        let leaf = prop_oneof![
            "-?[1-9][0-9]{0,25}(\\.[0-9]{1,4})?",
            "null",
            "[a-c{}\"\\\\é,]{0,5}".prop_map(|text| json::quote(&text))
        ];
        leaf.prop_recursive(5, 40, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(|items| format!("[{}]", items.join(","))),
                prop::collection::vec(inner, 0..4)
                    .prop_map(|values| json::object(values.into_iter().map(|value| ("k", value)))),
            ]
        })
    }

    proptest! {
        #[test]
        fn the_tree_spells_out_the_payload(value in any_json()) {
            let payload = format!("[{value}]");
            prop_assert_eq!(lines(&open(&payload)).concat().replace(": ", ":"), payload);
        }
    }
}
