//! Finding letters: the search language, and how it is applied.

mod filter;
mod hints;
mod ids;
mod paste;
mod period;
mod sharing;
mod suggest;
mod syntax;
mod table;
mod typos;

pub use filter::{Filter, Findings, Moment, Verdicts};
pub use hints::hint;
pub use ids::IdReport;
pub use paste::{Paste, read_paste};
pub use suggest::{Suggestion, suggest, without_unfinished_term};
pub use syntax::{Field, Query, Term};
