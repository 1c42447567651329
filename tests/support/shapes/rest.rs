//! One API in the three paging styles. It serves at most 70 a page, whatever is asked.

use dlq_console::backend::{Method, Request};
use serde_json::{Value, json};

use super::Shape;
use crate::support::store::{Message, State, Store, Url};
use crate::support::{Answer, answer};

const LARGEST_PAGE: usize = 70;

macro_rules! shape {
    ($name:ident, $list:literal) => {
        pub mod $name {
            pub const SHAPE: super::Shape = super::Shape {
                config: concat!(
                    r#"{"backends":[{"type":"rest","url":"/api","list":{"items":"/items","pageSize":200,"#,
                    $list,
                    r#"},"get":{"path":"/queues/{queue}/{id}"},
                    "replay":{"method":"POST","path":"/replay","body":{"queue":"{queue}","id":"{id}"}},
                    "discard":{"method":"DELETE","path":"/queues/{queue}/{id}"},
                    "fields":{"id":"/id","queue":"/queue","createdAt":"/at/0","failedAt":"/at/1","error":"/error",
                              "payload":"/body","status":"/state"},
                    "statuses":{"pending":["Dead"],"replayed":["Waiting"],"succeeded":["Done"]}}]}"#
                ),
                serve: super::serve,
                removal: Some(dlq_console::domain::letter::Action::Discard),
                id: |n| format!("m{n}"),
            };
        }
    };
}

shape!(rest_by_offset, r#""path":"/dead?limit={limit}&offset={offset}","total":"/total""#);
shape!(rest_by_page, r#""path":"/dead?limit={limit}&page={page}""#);
shape!(rest_by_cursor, r#""path":"/dead?limit={limit}&after={cursor}","next":"/next""#);

fn serve(store: &Store, request: &Request) -> Answer {
    let url = Url::of(request);
    if request.method == Method::Post {
        let body: Value = serde_json::from_str(request.body.as_ref().unwrap()).unwrap();
        store.requeue(body["queue"].as_str().unwrap(), body["id"].as_str().unwrap());
        return answer(202, "");
    }
    if let [_, _, queue, id] = url.segments.as_slice() {
        let Some(message) = store.find(queue, id) else { return answer(404, "{}") };
        if request.method == Method::Delete {
            store.remove(queue, id);
            return answer(204, "");
        }
        return answer(200, item(&message).to_string());
    }
    let messages = store.messages.borrow();
    let dead: Vec<_> = messages.iter().filter(|message| message.state == State::Dead).collect();
    let size = url.number("limit").min(LARGEST_PAGE);
    let after = url.get("after").and_then(|after| after.parse().ok()).unwrap_or(0);
    let skipped = url.number("offset") / size * size + url.number("page").saturating_sub(1) * size;
    let page: Vec<_> = dead.iter().filter(|message| message.failed_at > after).skip(skipped).take(size).collect();
    let next = page.last().map(|last| last.failed_at).filter(|_| page.len() == size);
    let items: Vec<_> = page.iter().map(|message| item(message)).collect();
    answer(200, json!({ "items": items, "total": dead.len(), "next": next }).to_string())
}

fn item(message: &Message) -> Value {
    let Message { id, queue, created_at, failed_at, error, payload, state, .. } = message;
    let item = json!({ "id": id, "queue": queue, "at": [created_at, failed_at], "error": error, "body": payload, "state": format!("{state:?}") });
    message.garbled.clone().unwrap_or(item)
}
