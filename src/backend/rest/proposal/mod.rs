//! Proposing the reading side of a mapping from a list's reply. A write is never guessed.

mod draft;
pub mod envelope;
mod fields;
mod guesses;
mod model;
mod paging;

pub use draft::Draft;
pub use model::Proposal;
