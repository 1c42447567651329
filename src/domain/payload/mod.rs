//! Showing a payload of any format and size without changing a character of it.

mod body;
mod common;
mod document;
mod mask;
mod tree;

pub use body::{Body, Format};
pub use common::{Trait, in_common};
pub use document::{Document, Line, Style};
pub use mask::{HIDDEN, KeyMemo, Mask};
