//! Finding letters: the search language, and how it is applied.

mod filter;
mod hints;
mod needle;
mod paste;
mod path;
mod sieve;
mod slips;
mod suggest;
mod syntax;
mod table;

pub use filter::{Filter, Findings, Moment, Verdicts};
pub use hints::hint;
pub use needle::Needle;
pub use paste::{Paste, read_paste};
pub use sieve::Sieve;
pub use suggest::{Suggestion, suggest, without_unfinished_term};
pub use syntax::{Field, Query, Term};
