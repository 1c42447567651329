//! A run's sending, from its start or resumption to its next halt, as a state machine.
//!
//! It does no I/O and reads no clock: an [`Input`] gives a new state and [`Effect`]s, which an executor performs.

mod batch;
mod colleagues;
mod freshness;
mod io;
mod pacer;
mod reacting;
mod scheduling;
mod state;
mod troubles;

pub use batch::Batch;
pub use io::{Checked, Effect, Input, Trouble, TroubleKind, Written};
pub use state::{Context, Machine};
