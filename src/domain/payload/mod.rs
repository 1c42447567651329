//! Showing a payload of any format and size without changing a character of it.

mod body;
mod common;
mod document;
mod likely;
mod path;
mod tree;

pub use body::{Body, Format};
pub use common::{CommonValue, in_common};
pub use document::{Document, Line, Style};
pub use likely::likely_paths;
pub use path::{any_at, leaves, text_at};
