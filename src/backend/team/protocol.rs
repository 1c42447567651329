//! What `dlq serve` and its clients send each other. It is internal, and both sides must be of one release.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::backend::adapter::Position;
use crate::backend::fault::Fault;
use crate::domain::letter::{Action, BackendProfile, Identity, Letter};
use crate::domain::run::BackendId;
use crate::domain::text::Text;

#[derive(Serialize, Deserialize)]
pub struct Description {
    pub release: String,
    /// The keys of the server's configuration that a page needs.
    pub settings: Box<RawValue>,
    pub backends: Vec<(BackendId, BackendProfile)>,
}

/// The methods of a backend that a client may call.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Read {
    Queues,
    Page(Text, Position),
    Peek(Text),
    Check(Text),
    Fetch(Identity),
    Inspect(Identity),
    Background(Identity),
    SideEffects(Action, Vec<Arc<Letter>>),
}

#[derive(Serialize, Deserialize)]
pub struct Answer<T> {
    /// Sent with every answer, since an adapter learns its server's abilities as it reads.
    pub profile: BackendProfile,
    pub result: Result<T, Fault>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordRange {
    pub after: u64,
    pub most: usize,
}

#[derive(Serialize, Deserialize)]
pub struct KeyRange {
    pub prefix: String,
}

impl Description {
    pub const RELEASE: &str = env!("CARGO_PKG_VERSION");
}
