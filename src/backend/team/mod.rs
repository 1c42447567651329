//! `dlq serve`, as a page or a command that has joined it sees it.
//!
//! It is asked for letters, never for addresses. So no request can reach more of a backend than its adapter reads, and
//! a backend need not speak HTTP.

mod backend;
mod protocol;
mod server;

pub use backend::TeamBackend;
pub use protocol::{Answer, Description, KeyRange, Read, RecordRange};
pub use server::TeamServer;
