//! A stand-in for bunqueue.

use dlq_console::backend::{Method, Request};
use serde_json::{Value, json};

use super::Shape;
use crate::support::store::{Message, Store, Url};
use crate::support::{Answer, answer};

pub const SHAPE: Shape = Shape {
    config: r#"{"backends":[{"type":"bunqueue","url":"/bun","replay":"generated-ids"}]}"#,
    serve,
    removal: None,
    id: |n| format!("01a2d539-c7cf-71e6-be93-{n:012x}"),
};

fn serve(store: &Store, request: &Request) -> Answer {
    let url = Url::of(request);
    let path: Vec<&str> = url.segments.iter().skip(1).map(String::as_str).collect();
    let reply = match (request.method, path.as_slice()) {
        (Method::Get, ["dashboard", "queues"]) => {
            let row = |name: &String| json!({ "name": name, "dlq": store.dead_in(name).len() });
            let queues: Vec<_> = store.queues.borrow().iter().map(row).collect();
            json!({ "total": queues.len(), "queues": queues })
        }
        (Method::Get, ["queues", _, "dlq-config"]) => json!({ "config": { "maxEntries": 10_000 } }),
        (Method::Get, ["queues", queue, "dlq"]) => {
            let dead = store.dead_in(queue);
            let entries: Vec<_> = dead.iter().skip(url.number("offset")).take(url.number("limit")).map(entry).collect();
            json!({ "entries": entries, "total": dead.len() })
        }
        (Method::Get, ["jobs", _]) => {
            // This path is not decoded.
            let id = request.url.rsplit('/').next().unwrap();
            let Some(message) = store.queues.borrow().iter().find_map(|queue| store.find(queue, id)) else {
                return answer(404, r#"{"ok":false,"error":"Job not found"}"#);
            };
            json!({ "job": job(&message) })
        }
        (Method::Post, ["queues", queue, "dlq", "retry"]) => {
            let body: Value = serde_json::from_str(request.body.as_deref().unwrap_or("{}")).unwrap();
            // Without an id, it retries them all.
            let id = body["jobId"].as_str().filter(|id| !id.is_empty());
            let mut dead = store.dead_in(queue);
            dead.retain(|message| id.is_none_or(|id| id == message.id));
            for message in &dead {
                store.requeue(queue, &message.id);
            }
            json!({ "count": dead.len() })
        }
        _ => panic!("this stand-in for bunqueue has no route for {request:?}"),
    };
    answer(200, reply.to_string())
}

fn job(message: &Message) -> Value {
    let state = ["failed", "waiting", "completed"][message.state as usize];
    json!({
        "id": message.id, "queue": message.queue, "data": message.payload, "state": state,
        "createdAt": message.created_at, "runAt": message.failed_at - 1,
    })
}

fn entry(message: &Message) -> Value {
    let entry = json!({ "job": job(message), "enteredAt": message.failed_at, "error": message.error });
    message.garbled.clone().unwrap_or(entry)
}
