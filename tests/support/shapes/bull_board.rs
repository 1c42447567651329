//! A stand-in for bull-board.

use dlq_console::backend::{Method, Request};
use dlq_console::domain::letter::Action;
use serde_json::{Value, json};

use super::Shape;
use crate::support::store::{Message, State, Store, Url, decode};
use crate::support::{Answer, answer};

pub const SHAPE: Shape = Shape {
    config: r#"{"backends":[{"type":"bull-board","url":"/board"}]}"#,
    serve,
    removal: Some(Action::Discard),
    id: |n| format!("m{n}"),
};

fn serve(store: &Store, request: &Request) -> Answer {
    let url = Url::of(request);
    let [_, _, _, queue, id, verb @ ..] = url.segments.as_slice() else { return list(store, &url) };
    let Some(message) = store.find(queue, id) else {
        return answer(404, r#"{"error":{"key":"ERRORS.JOB_NOT_FOUND"}}"#);
    };
    match (request.method, verb.concat().as_str()) {
        (Method::Get, "") => {
            let status = ["failed", "waiting", "completed"][message.state as usize];
            return answer(200, json!({ "job": job(&message), "status": status }).to_string());
        }
        (Method::Get, "flow") => {
            return answer(200, json!({ "flowRoot": { "id": id, "queueName": queue, "children": [] } }).to_string());
        }
        (Method::Put, "retry") if message.state == State::Waiting => {
            return answer(400, r#"{"error":{"key":"ERRORS.JOB_NOT_RETRIABLE"}}"#);
        }
        (Method::Put, "retry") => store.requeue(queue, id),
        (Method::Patch, "update-data") => {
            let mut body: Value = serde_json::from_str(request.body.as_ref().unwrap()).unwrap();
            store.change(id, |message| message.payload = body["jobData"].take());
            return answer(200, "{}");
        }
        (Method::Put, "clean") => store.remove(queue, id),
        _ => return answer(404, "<pre>Cannot PUT</pre>"),
    }
    answer(204, "")
}

fn list(store: &Store, url: &Url) -> Answer {
    if url.number("jobsPerPage") > 300 {
        return answer(400, r#"{"error":{"key":"ERRORS.INVALID_QUERY_PARAM","options":{"field":"jobsPerPage"}}}"#);
    }
    let queue = |name: &String| {
        let dead = store.dead_in(name);
        let size =
            if url.get("activeQueue").map(decode).as_ref() == Some(name) { url.number("jobsPerPage") } else { 0 };
        let jobs: Vec<_> =
            dead.iter().rev().skip(url.number("page").saturating_sub(1) * size).take(size).map(job).collect();
        json!({ "name": name, "counts": { "failed": dead.len() }, "jobs": jobs, "hasWorkers": true })
    };
    answer(200, json!({ "queues": store.queues.borrow().iter().map(queue).collect::<Vec<_>>() }).to_string())
}

fn job(message: &Message) -> Value {
    let Message { id, created_at, failed_at, error, payload, attempts, .. } = message;
    let job = json!({
        "id": id, "timestamp": created_at, "finishedOn": failed_at, "failedReason": error, "data": payload,
        "attempts": attempts,
    });
    message.garbled.clone().unwrap_or(job)
}
