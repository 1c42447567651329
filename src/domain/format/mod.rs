//! The formats that the console reads and writes.

pub mod csv;
pub mod json;
pub mod settings;
pub mod time;
