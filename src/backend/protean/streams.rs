//! `/api/subscriptions`, which has a row for each handler, folded into streams.

use super::Protean;
use crate::backend::fault::Fault;
use crate::backend::field;
use crate::domain::format::json::Json;
use crate::domain::text::Text;

/// All command handlers of a stream share one subscription, whose name is this and the stream's.
pub const DISPATCHER: &str = "Commands:";

#[derive(Clone, Default)]
pub struct Stream {
    pub name: Text,
    /// The handlers that read it from the broker, and so get a replay.
    pub handlers: Vec<Handler>,
    /// How many times a listing of this stream alone repeats each letter.
    pub repeats: usize,
    /// `None` if no row's depth is reliable. A broker subscriber's is always 0, and so is any while Redis is down.
    pub depth: Option<usize>,
    /// Changes whenever a handler takes or finishes a message.
    pub activity: String,
    pub is_unknown: bool,
}

#[derive(Clone)]
pub struct Handler {
    pub name: Text,
    /// A broker subscriber, whose messages have no envelope and leave no trace of their error.
    pub is_bare: bool,
    pub is_caught_up: bool,
}

impl Stream {
    pub fn replay_warnings(&self) -> Vec<String> {
        let behind = self.handlers.iter().filter(|handler| !handler.is_caught_up);
        let warn = |Handler { name, .. }: &Handler| {
            format!("{name} has not caught up with {}, so replayed letters may only wait.", self.name)
        };
        behind.map(warn).collect()
    }

    /// Protean's default kind of subscription would otherwise look like a healthy, empty queue.
    pub fn notice(streams: &[Self]) -> Option<String> {
        let unlisted: Vec<&str> = streams
            .iter()
            .filter(|stream| stream.repeats > stream.handlers.len())
            .map(|stream| &*stream.name)
            .collect();
        (!unlisted.is_empty()).then(|| {
            format!("Protean does not list the failures of event-store subscriptions, as on {}.", unlisted.join(", "))
        })
    }

    fn add(&mut self, row: Json) {
        let [name, class, kind, status, depth, position, pending] = row
            .pick(["name", "handler_name", "subscription_type", "status", "dlq_depth", "current_position", "pending"])
            .map(|value| value.map(Json::text).unwrap_or_default());
        self.repeats += 1;
        if kind == "event_store" {
            return;
        }
        self.is_unknown |= status == "unknown";
        if kind == "stream" && status != "unknown" {
            self.depth = depth.parse().ok();
        }
        self.activity.extend([&*status, " ", &position, " ", &pending, " "]);
        let name = name.strip_prefix("commands:").map_or(class.into(), |stream| format!("{DISPATCHER}{stream}").into());
        self.handlers.push(Handler { name, is_bare: kind == "broker", is_caught_up: status == "ok" });
    }
}

impl Protean {
    pub(super) async fn read_streams(&self) -> Result<Vec<Stream>, Fault> {
        let body = self.api.get("/api/subscriptions").await?;
        let reply = body.json()?;
        // The dead-letter routes serve only the first domain.
        let domain = reply.members().next().map(|(_, domain)| domain).filter(|domain| domain.is_object());
        let rows = domain.and_then(|domain| domain.get("subscriptions")).filter(|rows| rows.is_array());
        let mut streams: Vec<Stream> = Vec::new();
        for row in rows.ok_or_else(|| Fault::lacking("a \"subscriptions\" list", domain.unwrap_or(reply)))?.items() {
            let is_outbox = row.get("subscription_type").is_some_and(|kind| kind.text() == "outbox");
            let Some(name) = field(row.get("stream_category")).filter(|_| !is_outbox) else { continue };
            let index = streams.iter().position(|stream| stream.name == name).unwrap_or_else(|| {
                streams.push(Stream { name, ..Stream::default() });
                streams.len() - 1
            });
            streams[index].add(row);
        }
        self.streams.replace(streams.clone());
        Ok(streams)
    }

    pub(super) fn stream(&self, name: &str) -> Result<Stream, Fault> {
        let found = self.streams.borrow().iter().find(|stream| *stream.name == *name).cloned();
        found.ok_or_else(|| Fault::unexpected("The stream is no longer listed."))
    }
}

/// The stream itself, or the one whose priority lane it is, as `shop::order:backfill` is of `shop::order`.
pub fn owner(name: &str, streams: &[Stream]) -> Text {
    let known = |name: &str| streams.iter().find(|stream| *stream.name == *name).map(|stream| stream.name.clone());
    known(name).or_else(|| known(name.rsplit_once(':')?.0)).unwrap_or_else(|| name.into())
}
