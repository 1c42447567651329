//! An entry of `/api/dlq` as a letter.

use super::streams::{Handler, Stream, owner};
use crate::backend::fault::{Fault, FaultKind};
use crate::backend::{field, id_field};
use crate::domain::format::json::Json;
use crate::domain::format::time::{self, Millis};
use crate::domain::letter::{Affected, FetchedLetter, Identity, Letter, Restriction, SideEffect, SideEffectKind};
use crate::domain::text::Text;

/// The server matches half an id to any entry of that millisecond, and `replay-all` is a route.
const ODD_ID: &str = "This is not a whole Redis stream id, so a request for it could reach other letters.";

/// A Redis stream id: when the entry was added, by Redis's clock, and its place within that millisecond.
pub type StreamId = (Millis, u64);

pub fn stream_id(id: &str) -> Option<StreamId> {
    let (at, place) = id.split_once('-').filter(|_| id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'))?;
    Some((at.parse().ok()?, place.parse().ok()?))
}

pub fn path(id: &str) -> Result<String, Fault> {
    stream_id(id).map(|_| format!("/api/dlq/{id}")).ok_or_else(|| Fault::new(FaultKind::Refused(400), ODD_ID))
}

/// `None` if it does not say which letter it is.
pub fn read(entry: Json, streams: &[Stream]) -> Option<FetchedLetter> {
    let [id, dlq_stream, original_id, group, reason, stamp, attempts, payload] = entry.pick([
        "dlq_id",
        "dlq_stream",
        "original_id",
        "consumer_group",
        "failure_reason",
        "failed_at",
        "retry_count",
        "payload",
    ]);
    let (id, queue) = (id_field(id)?, owner(dlq_stream?.text().strip_suffix(":dlq")?, streams));
    let handler = field(group).map(|group| class_of(&group));
    let handlers = streams.iter().filter(|stream| stream.name == queue).flat_map(|stream| &stream.handlers);
    let (own, others): (Vec<_>, Vec<_>) = handlers.partition(|known| Some(&known.name) == handler.as_ref());
    let is_bare = own.iter().any(|known| known.is_bare);
    let affected =
        |other: &&Handler| Affected { queue: queue.clone(), name: other.name.clone(), is_dead_letter: false };
    let broadcast = SideEffect::new(SideEffectKind::ReachesOtherHandlers, others.iter().map(affected).collect());
    // Despite its name, `failed_at` is when the event was raised, to the microsecond: the one thing in a row that is
    // the same for every handler and after every replay. A bare message has only its delivery's id.
    let raised_at = stamp.filter(|_| !is_bare);
    let failed_at = stream_id(&id).map(|(at, _)| at);
    let metadata = |pointer| field(payload?.get("metadata")?.pointer(pointer).filter(|value| !value.is_null()));
    let letter = Letter {
        identity: Identity {
            queue,
            id,
            created_at: raised_at.and_then(time::from_server),
            failed_at,
            unread_stamps: None,
        },
        lineage: field(raised_at.or(original_id)),
        handler,
        kind: metadata("/headers/type"),
        source_id: metadata("/headers/id"),
        correlation_id: metadata("/domain/correlation_id"),
        reason: field(reason).filter(|reason| **reason != *"unknown"),
        is_error_unread: !is_bare && failed_at.is_some(),
        retries: attempts.and_then(Json::count).map(|attempts| attempts as u32),
        side_effects: if others.is_empty() { Box::default() } else { Box::new([broadcast]) },
        restriction: failed_at.is_none().then_some(Restriction::Unsafe(ODD_ID)),
        ..Letter::default()
    };
    Some(FetchedLetter { letter, payload: payload.map(|payload| payload.raw().into()), ..FetchedLetter::default() })
}

/// A consumer group without its module, which is how traces name a handler. A dispatcher's stream may have dots.
fn class_of(group: &str) -> Text {
    group.strip_prefix("protean.server.engine.").or_else(|| group.rsplit('.').next()).unwrap_or(group).into()
}
