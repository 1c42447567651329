//! A world for the app to run in, natively: virtual time, logs in memory, and a server that is a function.

#![allow(dead_code, unused_imports, reason = "each test binary uses its own part")]

mod browser;
pub mod dice;
mod profile;
pub mod shapes;
pub mod store;
mod tab;
mod world;

pub use browser::Browser;
pub use profile::Profile;
pub use tab::Tab;
pub use world::{Answer, START, World, answer};
