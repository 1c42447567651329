//! A dead letter, and what may be done to it.

mod capability;
mod category;
mod model;
mod side_effect;

pub use capability::{Action, BackendProfile, Capability, Editing, FailureShows, Queue};
pub use category::Category;
pub use model::{Attempt, FetchedLetter, Fold, Identity, Letter, Message, Restriction, Status, split_trace};
pub use side_effect::{Affected, Consent, Retention, SideEffect, SideEffectKind, SideEffectNote};
