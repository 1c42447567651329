//! From a backend to the catalog: every letter at first, then the changes, and what takes a request of its own.

mod check;
mod loader;
mod pass;
mod payloads;
mod track;

pub use check::Check;
pub(super) use check::check_connection;
pub use loader::{Coverage, Loader};
pub use payloads::{Job, PayloadReader};
