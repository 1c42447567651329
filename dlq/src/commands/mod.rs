//! The commands. Each opens the same console as the page, on the team's server or on a backend itself.

mod client;
mod holds;
mod listing;
mod output;
mod sending;
mod steering;

pub use holds::{hold, release};
pub use listing::{causes, export, runs};
pub use sending::{discard, replay};
pub use steering::{cancel, resume};
