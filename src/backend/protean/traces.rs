//! Protean's traces: the only record of an error, and of a success.

use super::Protean;
use super::entry::{StreamId, stream_id};
use super::streams::DISPATCHER;
use crate::backend::fault::Fault;
use crate::backend::field;
use crate::domain::format::json::Json;
use crate::domain::text::Text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TraceEvent {
    Completed,
    /// One attempt failed.
    Failed,
    /// Written right after a new dead letter, but it names neither the letter nor the message.
    DeadLettered,
    Other,
}

pub struct Trace {
    pub id: StreamId,
    pub event: TraceEvent,
    pub message: Option<Text>,
    handler: Text,
    pub error: Option<Text>,
}

impl Trace {
    /// A command's traces name the class that took it, and its letter names the dispatcher.
    pub fn is_of(&self, handler: &str) -> bool {
        *self.handler == *handler || (handler.starts_with(DISPATCHER) && self.event != TraceEvent::DeadLettered)
    }

    fn read(trace: Json) -> Option<Self> {
        let [id, event, message, handler, error] =
            trace.pick(["_stream_id", "event", "message_id", "handler", "error"]);
        let event = match &*event?.text() {
            "handler.completed" => TraceEvent::Completed,
            "handler.failed" => TraceEvent::Failed,
            "message.dlq" => TraceEvent::DeadLettered,
            _ => TraceEvent::Other,
        };
        let (message, handler, error) = (field(message), field(handler).unwrap_or_default(), field(error));
        Some(Self { id: stream_id(&id?.text())?, event, message, handler, error })
    }
}

impl Protean {
    /// Newest first. A proxy may pass on the dead-letter routes alone, and then there are none.
    pub(super) async fn traces(&self, query: &str) -> Result<Vec<Trace>, Fault> {
        let body = match self.api.get(&format!("/api/traces{query}")).await {
            Err(fault) if fault.is_refusal() => return Ok(Vec::new()),
            reply => reply?,
        };
        let reply = body.json()?;
        let traces = reply.get("traces").ok_or_else(|| Fault::lacking("a \"traces\" list", reply))?;
        Ok(traces.items().filter_map(Trace::read).collect())
    }

    /// The id of the newest trace. `None` if the traces cannot be read.
    pub(super) async fn newest_trace(&self) -> Option<StreamId> {
        Some(self.traces("?count=1").await.ok()?.first().map_or((0, 0), |trace| trace.id))
    }
}
