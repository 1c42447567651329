//! Why letters failed: each error's fingerprint and category, and the causes that they add up to.

mod causes;
mod constants;
mod diagnosis;
pub mod fingerprint;
mod mergers;

pub use causes::{Cause, CauseNote, CauseRef, Causes, MergedBy, Merger, Regrouping, Rule, fingerprint_of};
pub use diagnosis::{Diagnosis, diagnose};
