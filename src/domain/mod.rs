//! The product's rules, as plain functions and data. Nothing here waits, reads a clock or touches a page.

pub mod capability;
pub mod category;
pub mod causes;
pub mod dictionary;
pub mod export;
pub mod facet;
pub mod fingerprint;
pub mod groups;
pub mod histogram;
pub mod inventory;
pub mod json;
pub mod letter;
pub mod location;
pub mod order;
pub mod payload;
pub mod preferences;
pub mod query;
pub mod rows;
pub mod run;
pub mod scroll;
pub mod selection;
pub mod settings;
pub mod sort;
pub mod spelling;
pub mod time;
pub mod triage;
