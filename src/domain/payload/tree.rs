//! JSON laid out as one node a line. Nodes point into the text, so a value is shown exactly as it was written.

use std::ops::Range;

use crate::domain::format::json::{Json, Token};
use crate::domain::secret::{Mask, SecretValues};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Open,
    Close,
    Leaf,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub depth: u32,
    /// Quotes included. Empty in a list.
    key: Range<u32>,
    /// For a container, all of it.
    value: Range<u32>,
    pub parent: Option<u32>,
    /// Its place among its parent's children.
    pub position: u32,
    /// A container's closing node; for any other node, itself.
    pub last: u32,
    pub children: u32,
    pub is_secret: bool,
}

impl Node {
    pub fn key(&self) -> Range<usize> {
        self.key.start as usize..self.key.end as usize
    }

    pub fn value(&self) -> Range<usize> {
        self.value.start as usize..self.value.end as usize
    }
}

/// A node, then its parent, and so on up to the root.
pub fn ancestry<'a>(nodes: &'a [Node], first: Option<&'a Node>) -> impl Iterator<Item = &'a Node> {
    std::iter::successors(first, |node| nodes.get(node.parent? as usize))
}

/// In one pass and without recursion, so neither size nor depth is a limit.
pub fn lay_out(text: &str, mask: &Mask) -> Vec<Node> {
    let mut nodes: Vec<Node> = Vec::new();
    let mut secrets = SecretValues::new(mask, text);
    let mut parent: Option<u32> = None;
    let mut key = 0..0;
    for (token, range) in Json::from_raw(text).tokens() {
        let (index, span) = (nodes.len() as u32, range.start as u32..range.end as u32);
        let is_secret = secrets.begins_at(token, range);
        if token == Token::Key {
            key = span;
        } else if token == Token::Close {
            let Some(opened) = parent else { break };
            let open = &mut nodes[opened as usize];
            (open.value.end, parent) = (span.end, open.parent);
            if open.children == 0 {
                open.kind = NodeKind::Leaf;
                continue;
            }
            open.last = index;
            let close = Node { kind: NodeKind::Close, key: 0..0, value: span, is_secret: false, ..open.clone() };
            nodes.push(close);
        } else {
            let (depth, position) = parent.map_or((0, 0), |parent| {
                let parent = &mut nodes[parent as usize];
                parent.children += 1;
                (parent.depth + 1, parent.children - 1)
            });
            let kind = if token == Token::Open { NodeKind::Open } else { NodeKind::Leaf };

            let key = std::mem::take(&mut key);
            nodes.push(Node { kind, depth, key, value: span, parent, position, last: index, children: 0, is_secret });
            parent = if kind == NodeKind::Open { Some(index) } else { parent };
        }
    }
    nodes
}
