//! The product's rules, as plain functions and data. Nothing here waits, reads a clock or touches a page.

pub mod cause;
pub mod format;
pub mod inventory;
pub mod letter;
pub mod list;
pub mod payload;
pub mod query;
pub mod run;
pub mod secret;
mod table;
pub mod text;
pub mod view;
