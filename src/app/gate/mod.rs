//! The one way to a write: a frozen plan, a record, the duplicate guard, a second look, and one request.
//!
//! `planning` freezes and records a run. A `stint` claims its letters in the log, a few at a time, and `delivery`
//! looks at each again and writes it; `purging` does that for a whole queue. `watching` finds out what became of them,
//! which the `trial` waits for, and `history` ties the list to what was recorded.

mod delivery;
mod history;
mod planning;
mod purging;
mod stint;
mod trial;
mod watching;

pub(super) use history::History;
pub use planning::Terms;
pub(super) use watching::Watchlist;
