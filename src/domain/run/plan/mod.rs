//! A run before it is recorded: its letters frozen at the click, what the operator should know about them, and what
//! they must answer.

mod confirmation;
mod fix;
mod freeze;
mod model;
mod side_effects;
mod warnings;

pub use confirmation::{Answers, RunRequest};
pub use fix::Preview;
pub use model::{Connection, Inclusion, Plan, PlanGroup, Planned, Surroundings};
