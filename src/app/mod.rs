//! What happens over time, in three parts: `loading` fills the `catalog` from a backend, and `runs` writes to it.
//!
//! The transport, the clock and the log come in as traits, so whole runs, with lost replies and crashes, are tested
//! natively.

mod catalog;
mod command_line;
mod config;
mod console;
mod earlier;
mod history;
mod holds;
mod loading;
mod planning;
mod platform;
mod policy;
mod runs;
mod session;
mod tasks;

pub use catalog::{Catalog, Engagement, LetterView, ListCommand};
pub use config::{BackendConfig, Config, Link, Resolve};
pub use console::Console;
pub use earlier::Earlier;
pub use holds::Remarks;
pub use loading::{Check, Coverage, Job, Loader, PayloadReader};
pub use planning::Chosen;
pub use platform::{Platform, Topic};
pub use runs::{
    Append, AuditResults, Command, Commands, ExportFormat, Log, LogStatus, NO_BACKEND, ORIGINALS_PREFIX, RunView, Runs,
    WaitingDiscard,
};
pub use session::Session;
