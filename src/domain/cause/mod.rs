//! Why letters failed: each error's fingerprint and category, and the causes that they add up to.

mod causes;
mod constants;
mod diagnosis;
pub mod fingerprint;
mod mergers;
mod note;
mod regrouping;
mod rule;

pub use causes::{Cause, CauseRef, Causes, MergedBy, Merger, fingerprint_of};
pub use diagnosis::{Diagnosis, diagnose};
pub use note::CauseNote;
pub use regrouping::Regrouping;
pub use rule::Rule;
