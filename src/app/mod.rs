//! What happens over time: loading and polling, the write gate, and the journal.
//!
//! It gets its transport, clock and log as traits, so whole runs, with lost replies and crashes, are tested natively.

mod check;
mod config;
mod console;
mod gate;
mod inspection;
mod journal;
mod loading;
mod outbox;
mod platform;
mod session;

pub use check::Check;
pub use config::{BackendConfig, Config, Link};
pub use console::{Console, Topic};
pub use gate::Terms;
pub use inspection::{Download, Job};
pub use journal::Journal;
pub use loading::Coverage;
pub use platform::{Log, Platform};
pub use session::{Engagement, Session};
