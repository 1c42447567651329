//! Every letter that has been loaded from one backend, indexed for listing.

mod column;
mod dictionary;
mod facet;
mod folding;
mod payload_field;
mod store;

pub use column::Column;
pub use dictionary::{Dictionary, Symbol};
pub use facet::Facet;
pub use payload_field::{Breakdown, FieldValue, PayloadColumn, PayloadField};
pub use store::{Arrival, Entry, Generation, Inventory, Slot};
