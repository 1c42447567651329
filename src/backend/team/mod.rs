//! The client of `dlq serve`, for a page or a command that has joined it.
//!
//! A client asks for letters, never for URLs. So it can reach no more of a backend than the adapter reads, and
//! a backend need not speak HTTP.

mod backend;
mod protocol;
mod server;

pub use backend::TeamBackend;
pub use protocol::{Answer, Description, KeyRange, Read, RecordRange};
pub use server::TeamServer;
