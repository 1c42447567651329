//! Stand-ins that serve a [`Store`] in the shape of each kind of backend, with that kind's lack of checks.

pub mod bull_board;
pub mod bunqueue;
pub mod protean;
mod rest;

use dlq_console::backend::Request;
use dlq_console::domain::letter::Action;

use super::Answer;
use super::store::Store;

pub use self::rest::{rest_by_cursor, rest_by_offset, rest_by_page};

#[derive(Clone, Copy)]
pub struct Shape {
    pub config: &'static str,
    pub serve: fn(&Store, &Request) -> Answer,
    /// How it deletes letters, if it can.
    pub removal: Option<Action>,
    /// The id that such a server gives its nth letter.
    pub id: fn(usize) -> String,
}
