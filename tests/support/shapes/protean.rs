//! A stand-in for Protean's Observatory.

use dlq_console::backend::{Method, Request};
use dlq_console::domain::format::time::{DAY, to_iso};
use dlq_console::domain::letter::Action;
use serde_json::{Value, json};

use super::Shape;
use crate::support::store::{Message, State, Store, Url};
use crate::support::{Answer, START, answer};

pub const SHAPE: Shape = Shape {
    config: r#"{"backends":[{"type":"protean","url":"/observatory"}]}"#,
    serve,
    removal: Some(Action::Purge),
    id: |n| format!("{}-0", START - DAY + n as i64),
};

const HANDLERS: [&str; 2] = ["Ship", "Email"];

fn serve(store: &Store, request: &Request) -> Answer {
    let url = Url::of(request);
    let path: Vec<&str> = url.segments.iter().skip(2).map(String::as_str).collect();
    // The routes take the first stream that holds an id.
    let first_with = |id: &str| {
        store.queues.borrow().iter().find_map(|queue| store.find(queue, id).filter(|found| found.state == State::Dead))
    };
    let reply = match (request.method, path.as_slice()) {
        (Method::Get, ["subscriptions"]) => Some(subscriptions(store)),
        (Method::Get, ["traces", ..]) => Some(json!({ "traces": [] })),
        (Method::Get, ["dlq"]) => Some(list(store, &url)),
        (Method::Get, ["dlq", id]) => first_with(id).map(|message| {
            let mut entry = row(&message);
            entry["payload"] = json!({ "data": message.payload, "metadata": { "headers": { "id": message.id } } });
            entry
        }),
        (Method::Post, ["dlq", id, "replay"]) => first_with(id).map(|message| {
            store.requeue(&message.queue, id);
            json!({ "status": "ok", "replayed": true, "target_stream": message.queue })
        }),
        (Method::Delete, ["dlq"]) => {
            let dead = store.dead_in(url.get("subscription").unwrap());
            for message in &dead {
                store.remove(&message.queue, &message.id);
            }
            Some(json!({ "status": "ok", "purged": dead.len() }))
        }
        _ => panic!("this stand-in for Protean has no route for {request:?}"),
    };
    reply.map_or(answer(404, r#"{"error":"DLQ message not found"}"#), |reply| answer(200, reply.to_string()))
}

fn subscriptions(store: &Store) -> Value {
    let rows = |queue: &String| {
        let depth = store.dead_in(queue).len();
        HANDLERS.map(|handler| {
            json!({
                "name": format!("shop.{handler}"), "handler_name": handler, "subscription_type": "stream",
                "stream_category": queue, "status": "ok", "dlq_depth": depth,
            })
        })
    };
    json!({ "shop": { "subscriptions": store.queues.borrow().iter().flat_map(rows).collect::<Vec<_>>() } })
}

fn list(store: &Store, url: &Url) -> Value {
    let streams = url.get("subscription").map_or(store.queues.borrow().clone(), |one| vec![one.into(); HANDLERS.len()]);
    let mut dead: Vec<_> = streams.iter().flat_map(|stream| store.dead_in(stream)).collect();
    dead.sort_by_key(|message| -message.created_at);
    dead.truncate(10_000);
    let entries: Vec<_> = dead.iter().skip(url.number("offset")).take(url.number("limit")).map(row).collect();
    json!({ "entries": entries, "total_count": dead.len() })
}

fn row(message: &Message) -> Value {
    message.garbled.clone().unwrap_or(json!({
        "dlq_id": message.id, "dlq_stream": format!("{}:dlq", message.queue), "consumer_group": "shop.Ship",
        "failure_reason": "unknown", "failed_at": to_iso(message.created_at), "retry_count": 3,
    }))
}
