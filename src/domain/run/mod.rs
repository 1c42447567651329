//! Runs: every write, of one letter or a million, from its frozen plan to its receipt.
//!
//! A run is nothing but the records in an append-only log. The ledger folds them into the present state, and the
//! duplicate guard, the receipts and the audit log are all read from it.

pub mod audit;
mod ledger;
mod outcome;
mod pace;
mod plan;
mod record;

pub use ledger::{Guard, Ledger, Run, Sending};
pub use outcome::{Outcome, Step, Tally};
pub use pace::{Pace, Pacer};
pub use plan::{Inclusion, Plan, Planned, Surroundings};
pub use record::{Event, Intent, Record, State, Target};
