//! The inventory as the operator has arranged it: filtered, grouped, sorted and partly selected.

mod arrangement;
mod export;
mod groups;
mod histogram;
pub mod import;
mod place;
mod rows;
mod selection;
mod sort;
mod triage;
mod values;

pub use arrangement::{Arrangement, MOST_COLUMNS, payload_path};
pub use export::{Csv, Exported};
pub use groups::{Badge, Group, GroupKey, Grouping, Summary, TREND_BARS};
pub use histogram::{Histogram, Zoom};
pub use place::Place;
pub use rows::{Row, Rows};
pub use selection::{Selection, Ticks};
pub use sort::{GroupColumn, Sort};
pub use triage::{BYTES_READ_AT_ONCE, Counts, Triage};
