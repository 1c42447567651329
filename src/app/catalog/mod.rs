//! The letters of one backend, their causes, and the operator's view of them. It makes no request.

mod commands;
mod queries;
mod state;

pub use commands::ListCommand;
pub use queries::LetterView;
pub use state::{Catalog, Engagement};
