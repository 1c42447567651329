//! Every write, and all that is known of it afterwards.
//!
//! Views see only [`Runs`]. It reads through the `journal` from a [`Log`], and sends [`Command`]s to the `gate`. Both
//! are traits, so the runs can be in this tab or on a server.

mod activity;
mod attachments;
mod checker;
mod commands;
mod environment;
mod executor;
mod feed;
mod gate;
mod journal;
mod listing;
mod log;
mod outbox;
mod outcomes;
mod overlap;
mod preparing;
mod purge;
mod remarks;
mod reports;
mod service;
mod team;
mod undo;

pub use activity::WaitingDiscard;
pub use attachments::ORIGINALS_PREFIX;
pub use commands::{Command, Commands};
pub use environment::NO_BACKEND;
pub(super) use feed::Recall;
pub use log::{Append, Log};
pub(super) use purge::list_for_purge;
pub use reports::{AuditResults, ExportFormat};
pub use service::{LogStatus, RunView, Runs};
