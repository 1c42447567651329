//! dlq-console: triage, replay and discard dead letters from the browser. `docs/architecture.md` is the map.

pub mod app;
pub mod backend;
pub mod domain;
