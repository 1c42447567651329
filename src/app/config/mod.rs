//! `config.json`. Anything wrong with it is an error that names the key.

mod address;
mod backends;
mod columns;
mod file;
mod links;
mod rules;
mod team;

pub use address::Resolve;
pub use backends::BackendConfig;
pub use file::Config;
pub use links::Link;
pub(super) use rules::read_rules;
