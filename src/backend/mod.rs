//! The servers that hold dead letters, behind one trait.
//!
//! An adapter translates and nothing more: it never retries, paces or decides. A server's own words (retry, clean,
//! republish) stay inside it. To add one, implement [`Backend`], list it in [`TYPES`], and pass `tests/contract.rs`.

mod adapter;
mod api;
mod bull_board;
mod bunqueue;
mod demo;
mod fault;
mod login;
mod protean;
mod rest;
pub mod team;
mod transport;
mod webhook;

use std::rc::Rc;

use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::text::Text;

pub use adapter::{
    Backend, Background, FlowJob, LetterState, Page, Position, Reply, SentLetter, Sighting, WriteRequest, WriteResult,
};
pub use api::{Api, Exchange, USUAL_TIMEOUT, encode};
pub use fault::{Fault, FaultKind};
pub use login::{Auth, Csrf};
pub use rest::Proposal;
pub use transport::{Broken, Clock, Method, Request, Response, Transport};
pub use webhook::Webhook;

/// What an adapter is built on.
pub struct BackendDeps {
    pub api: Rc<Api>,
    pub clock: Rc<dyn Clock>,
}

/// A value of `type` in the configuration.
pub struct BackendType {
    pub name: &'static str,
    /// Whether it talks to a server, and so takes `url`, `auth` and the like.
    pub is_remote: bool,
    /// The keys that only this type takes.
    pub keys: &'static [&'static str],
    pub build: Build,
}

type Build = fn(&Section, BackendDeps) -> Result<Rc<dyn Backend>, Invalid>;

pub const TYPES: &[BackendType] = &[demo::TYPE, bull_board::TYPE, protean::TYPE, bunqueue::TYPE, rest::TYPE];

/// These are in the first download. A configuration that names another type waits for the rest.
pub const FIRST_TYPES: &[BackendType] = &[bull_board::TYPE];

/// A JSON value as a letter's field. An empty text counts as absent.
fn field(value: Option<Json>) -> Option<Text> {
    value.map(Json::text).filter(|text| !text.is_empty()).map(Text::from)
}

/// A JSON value as an id, which must be a string or a number.
fn id_field(value: Option<Json>) -> Option<Text> {
    value
        .filter(|id| id.raw().starts_with(|c: char| c == '"' || c == '-' || c.is_ascii_digit()))
        .map(|id| id.text().into())
}
