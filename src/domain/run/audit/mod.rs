//! Runs as others read them: lines of the audit log, exports, entries for `audit.url`, and the hand-over summary.

mod export;
mod line;
mod search;
mod summary;
mod terms;

pub use export::{csv_header, entries_since};
pub use line::AuditLine;
pub use search::{LineFilter, Segment};
pub use summary::summary;
pub use terms::AuditTerm;
