//! The core of dlq-console, which the page in `web/` and the program in `dlq/` share. `docs/architecture.md` is the map.

pub mod app;
pub mod backend;
pub mod domain;
