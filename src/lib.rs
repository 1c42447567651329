//! dlq-console: triage, replay and discard dead letters from the browser. `docs/architecture.md` is the map.

pub mod app;
pub mod backend;
#[cfg(target_arch = "wasm32")]
mod browser;
pub mod domain;
#[cfg(target_arch = "wasm32")]
pub mod host;
#[cfg(target_arch = "wasm32")]
mod ui;
