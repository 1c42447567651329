//! The `rest` backend against the ways in which real frameworks write their lists and their errors.

mod support;

use std::cell::Cell;
use std::rc::Rc;

use dlq_console::app::Check;
use dlq_console::backend::{Method, Request, Response};
use dlq_console::domain::format::time::{MINUTE, SECOND};
use dlq_console::domain::letter::Action;
use dlq_console::domain::run::{Outcome, State};
use serde_json::{Value, json};

use support::store::Url;
use support::{Answer, Tab, World, answer};

/// `more` adds keys to the backend, or replaces them.
fn open(world: &Rc<World>, list: &Value, more: &Value) -> Tab {
    let mut backend = json!({ "type": "rest", "url": "https://ops.example/api", "list": list, "fields": { "id": "/id", "error": "/error" } });
    backend.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    world.open(&json!({ "backends": [backend] }).to_string())
}

fn open_on(list: &Value, serve: impl Fn(&Url) -> Value + 'static) -> Tab {
    let world = World::new();
    world.serve(move |request| answer(200, serve(&Url::of(request)).to_string()));
    open(&world, list, &Value::Null)
}

fn items(count: usize, from: usize, most: usize) -> Value {
    (from..count).take(most).map(|n| json!({ "id": n, "error": "boom" })).collect()
}

fn check(tab: &Tab) -> Check {
    let session = tab.session.clone();
    tab.browser.world.finish(async move { session.check_connection().await })
}

fn with_header(status: u16, body: &str, name: &str, value: &str) -> Answer {
    answer(status, body).map(|response| Response { headers: vec![(name.into(), value.into())], ..response })
}

#[test]
fn a_list_that_empties_may_say_so_in_any_usual_way() {
    for (status, body) in [(200, r#"{"items":null}"#), (200, r#"{"page":1}"#), (204, "")] {
        let world = World::new();
        world.serve(|_| answer(200, json!({ "items": items(3, 0, 3) }).to_string()));
        let tab = open(&world, &json!({ "path": "/dead", "items": "/items" }), &Value::Null);
        world.serve(move |_| answer(status, body));
        world.pass(10 * SECOND);
        assert_eq!((tab.ids().len(), tab.coverage().fault), (0, None), "{body}");
    }
}

#[test]
fn a_pointer_that_never_matched_or_an_error_in_a_200_is_not_an_empty_list() {
    for reply in
        [json!({ "rows": items(3, 0, 3) }), json!({ "items": null, "error": "no database" }), json!({ "status": "up" })]
    {
        let tab = open_on(&json!({ "path": "/dead", "items": "/items" }), move |_| reply.clone());
        assert!(tab.coverage().fault.unwrap().describe().contains("\"list.items\""));
    }
}

#[test]
fn pages_from_zero_are_noticed_and_named() {
    for count in [8, 250] {
        let tab = open_on(&json!({ "path": "/dead?page={page}&size={limit}" }), move |url| {
            items(count, url.number("page") * url.number("size"), url.number("size"))
        });
        assert_eq!(tab.ids().len(), count);
        assert!(check(&tab).problems[0].contains("list.firstPage"));
    }
}

#[test]
fn a_false_total_does_not_cut_the_list_short() {
    for total in [0, 1000] {
        let list = json!({ "path": "/dead?from={offset}&size={limit}", "items": "/items", "total": "/total" });
        let tab = open_on(
            &list,
            move |url| json!({ "total": total, "items": items(1230, url.number("from"), url.number("size")) }),
        );
        assert_eq!((tab.ids().len(), tab.session.pending()), (1230, Some(1230)));
    }
}

#[test]
fn a_list_that_cannot_be_read_to_its_end_says_so() {
    let unpaged = open_on(
        &json!({ "path": "/dead", "items": "/items" }),
        |_| json!({ "count": 230, "items": items(230, 0, 37) }),
    );
    let looping = open_on(&json!({ "path": "/dead?after={cursor}", "items": "/items", "next": "/next" }), |url| {
        let page = url.get("after").and_then(|page| page.parse().ok()).unwrap_or(0);
        json!({ "items": items(230, page * 10, 10), "next": (page % 3 + 1).to_string() })
    });
    for tab in [unpaged, looping] {
        assert!(tab.coverage().doubt.is_some() && !tab.coverage().is_whole());
        assert!(tab.plan(Action::Replay).unwrap().warnings.iter().any(|warning| warning.contains("Not every")));
    }
}

#[test]
fn a_next_address_elsewhere_is_not_followed() {
    let world = World::new();
    world.serve(|_| {
        answer(200, json!({ "items": items(3, 0, 3), "next": "https://other.example/x?page=2" }).to_string())
    });
    let tab = open(&world, &json!({ "path": "/dead", "items": "/items", "next": "/next" }), &Value::Null);
    assert!(tab.coverage().fault.unwrap().describe().contains("\"list.next\" leads outside"));
    assert!(world.requests.take().iter().all(|request| request.url.starts_with("https://ops.example/api/")));
}

#[test]
fn keys_parts_headers_and_second_requests_are_read() {
    let world = World::new();
    world.serve(|request| match Url::of(request).segments.last().unwrap().as_str() {
        "keyed" => with_header(200, r#"{"a/1":{"detail":"{\"error\":\"boom\"}"}}"#, "x-total", "1"),
        "parts" => answer(200, r#"[{"topic":"a/b","offset":7}]"#),
        "count" => answer(200, "5"),
        "body" => with_header(200, "<order/>", "content-type", "application/xml"),
        _ => answer(204, ""),
    });
    let fields = json!({ "fields": { "id": "#", "error": "/detail/error", "payload": { "path": "/{id}/body" } } });
    let tab = open(&world, &json!({ "path": "/keyed", "total": { "header": "X-Total" } }), &fields);
    assert_eq!((tab.search("boom"), tab.coverage().on_server), (vec!["a/1".into()], Some(1)));
    let (session, slot) = (tab.session.clone(), tab.session.catalog.matching()[0]);
    assert_eq!(world.finish(async move { session.payloads.payload(slot).await }), Ok(Some("\"<order/>\"".into())));

    let discard = json!({ "method": "POST", "path": "/{id1}/drop", "body": { "offset": "{id2}" } });
    let more = json!({ "fields": { "id": ["/topic", "/offset"] }, "discard": discard });
    let tab = open(&world, &json!({ "path": "/parts", "total": { "path": "/count" } }), &more);
    assert_eq!(tab.coverage().hidden, 4);
    tab.begin(Action::Discard, |_| {}).unwrap();
    world.pass(5 * SECOND);
    let [Request { url, body, .. }] = &world.writes()[..] else { panic!() };
    assert_eq!((url.as_str(), body.as_deref()), ("https://ops.example/api/a%2Fb/drop", Some(r#"{"offset":7}"#)));
}

#[test]
fn a_login_page_with_a_byte_order_mark_is_no_success() {
    let world = World::new();
    world.serve(|request| {
        answer(200, if request.method == Method::Get { items(1, 0, 1).to_string() } else { "\u{feff}<html>".into() })
    });
    let tab =
        open(&world, &json!({ "path": "/dead" }), &json!({ "discard": { "method": "DELETE", "path": "/dead/{id}" } }));
    let run = tab.begin(Action::Discard, |_| {}).unwrap();
    world.pass(5 * SECOND);
    assert_eq!((tab.state(&run), tab.receipt(&run)), (State::Stopped, vec![(Outcome::Unknown, 1)]));
}

#[test]
fn retry_after_is_honoured_as_a_date_and_on_a_503() {
    for (status, asked) in [(429, "Sat, 02 Jan 2027 08:02:00 GMT"), (503, "120")] {
        let world = World::new();
        world.serve(move |_| with_header(status, "", "retry-after", asked));
        let tab = world.open_without_waiting(
            r#"{"backends":[{"type":"rest","url":"/","list":{"path":"/dead"},"fields":{"id":"/id"}}]}"#,
        );
        world.pass(2 * MINUTE - SECOND);
        assert_eq!(world.requests.borrow().len(), 1);
        world.serve(|_| answer(200, items(1, 0, 1).to_string()));
        world.pass(2 * SECOND);
        assert_eq!(tab.ids(), ["0"]);
    }
}

#[test]
fn connection_is_green_only_if_the_pages_the_end_and_one_letter_all_work() {
    let verdict = |broken: &'static str, fields: Value| {
        let world = World::new();
        world.serve(move |request| {
            let url = Url::of(request);
            let part = match url.get("from").map(|_| url.number("from")) {
                None => "get",
                Some(0) => "first",
                Some(..250) => "second",
                Some(_) => "end",
            };
            match part {
                _ if part == broken => answer(if part == "get" { 404 } else { 500 }, "{}"),
                "get" => answer(200, items(1, 0, 1)[0].to_string()),
                _ => answer(200, items(250, url.number("from"), 100).to_string()),
            }
        });
        let more = json!({ "get": { "path": "/dead/{id}" }, "fields": fields });
        let Check { fault, problems, .. } = check(&open(&world, &json!({ "path": "/dead?from={offset}" }), &more));
        fault.map(|fault| fault.describe() + fault.advice()).unwrap_or_default() + &problems.concat()
    };
    assert_eq!(verdict("", json!({ "id": "/id" })), "");
    for (broken, fields, expected) in [
        ("second", json!({ "id": "/id" }), "500"),
        ("end", json!({ "id": "/id" }), "500"),
        ("get", json!({ "id": "/id" }), "\"get.path\""),
        ("", json!({ "id": "/Id" }), "\"fields.id\" (/Id) found no text or number. Did you mean \"/id\"?"),
        ("", json!({ "id": "/id", "error": "/eror" }), "\"fields.error\""),
    ] {
        let verdict = verdict(broken, fields);
        assert!(verdict.contains(expected), "{verdict}");
    }
}

#[test]
fn horizons_last_index_is_its_cursor_and_an_empty_list_means_gone() {
    let (world, is_gone) = (World::new(), Rc::new(Cell::new(false)));
    let has_gone = is_gone.clone();
    world.serve(move |request| {
        let (url, job) = (
            Url::of(request),
            |n| json!({ "id": format!("j{n}"), "index": n, "queue": "mail", "failed_at": "1798876000.5" }),
        );
        let Some(after) = url.get("starting_at") else {
            return answer(200, if has_gone.get() { "[]".into() } else { job(7).to_string() });
        };
        let from = after.parse::<usize>().map_or(0, |index| index + 1);
        answer(200, json!({ "total": 120, "jobs": (from..120).take(50).map(job).collect::<Value>() }).to_string())
    });
    let tab = world.open(include_str!("../examples/configs/horizon.json"));
    assert_eq!(tab.ids().len(), 120);
    tab.search("id:j7");
    is_gone.set(true);
    tab.begin(Action::Replay, |_| {}).unwrap();
    world.pass(MINUTE);
    assert!(world.writes().is_empty());
}
