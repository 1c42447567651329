//! Where the operator is, and how they like things shown.

mod location;
mod preferences;
mod scroll;

pub use location::{Location, Tab};
pub use preferences::Preferences;
pub use scroll::Scroll;
