//! Showing and editing a payload of any format and size, without changing a character by accident.

mod body;
mod common;
mod digest;
mod document;
mod edit;
mod likely;
mod path;
mod tree;

pub use body::{Body, Format};
pub use common::{CommonValue, in_common};
pub use digest::{digest, has_long_number};
pub use document::{Document, Line, Style};
pub use edit::{Change, Difference, Edited, Mismatch, edit};
pub use likely::likely_paths;
pub use path::{any_at, leaves, text_at};
