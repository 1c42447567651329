//! The proposed mapping, on the shapes of public APIs. Each is served from one model-written sample reply, with its own
//! paging, and has model-labelled answers. `--nocapture` shows the misses.

mod support;

use dlq_console::backend::{Request, Response};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use support::World;
use support::store::Url;

const LETTERS: usize = 130;
const USUAL_PAGE: usize = 30;

struct Shape {
    sample: Value,
    items: Vec<Value>,
}

impl Shape {
    fn new(sample: &Value) -> Self {
        let expected = &sample["expected"];
        let listed = sample["reply"].pointer(expected["items"].as_str().unwrap()).unwrap();
        let samples =
            listed.as_array().cloned().unwrap_or_else(|| listed.as_object().unwrap().values().cloned().collect());
        let item = |n: usize| {
            let mut item = samples[n % samples.len()].clone();
            for pointer in expected["fields"]["id"].as_array().unwrap() {
                let Some(id) = item.pointer_mut(pointer.as_str().unwrap()) else { continue };
                *id = id.as_str().map_or(json!(7000 + n), |id| json!(format!("{id}{n:03}")));
            }
            item
        };
        Self { sample: sample.clone(), items: (0..LETTERS).map(item).collect() }
    }

    /// The name of the parameter that takes the placeholder.
    fn parameter(&self, placeholder: &str) -> Option<&str> {
        self.sample["expected"]["paging"]
            .as_str()?
            .split('&')
            .find_map(|pair| pair.strip_suffix(&format!("={{{placeholder}}}")))
    }

    /// Where the reply has no cursor, it is the last item's id.
    fn cursor_after(&self, position: usize) -> String {
        let expected = &self.sample["expected"];
        let id = self.items[position].pointer(expected["fields"]["id"][0].as_str().unwrap()).unwrap();
        if expected["next"].is_null() { id.to_string().replace('"', "") } else { format!("c{position}") }
    }

    fn serve(&self, request: &Request) -> Response {
        let (url, expected) = (Url::of(request), &self.sample["expected"]);
        let given = |placeholder| {
            url.get(self.parameter(placeholder)?).map(|value| percent_decode_str(value).decode_utf8_lossy())
        };
        let number = |placeholder| given(placeholder)?.parse::<usize>().ok();
        let size = number("limit").unwrap_or(USUAL_PAGE);
        let after = given("cursor").and_then(|cursor| (0..LETTERS).position(|n| self.cursor_after(n) == cursor));
        let start = after
            .map(|n| n + 1)
            .or(number("offset"))
            .or(number("page").map(|page| page.saturating_sub(1) * size))
            .unwrap_or(0);
        let (mut reply, mut headers) = (self.sample["reply"].clone(), Vec::new());
        let (listed, page) = (
            reply.pointer_mut(expected["items"].as_str().unwrap()).unwrap(),
            self.items.iter().enumerate().skip(start).take(size),
        );
        *listed = if listed.is_array() {
            page.map(|(_, item)| item.clone()).collect()
        } else {
            page.map(|(n, item)| (format!("k{n:03}"), item.clone())).collect()
        };
        if let Some(total) = expected["total"].as_str() {
            *reply.pointer_mut(total).unwrap() = LETTERS.into();
        }
        let cursor = (start + size < LETTERS).then(|| self.cursor_after(start + size - 1));
        let address = cursor.as_ref().map(|cursor| {
            let paging =
                expected["paging"].as_str().unwrap().replace("{limit}", &size.to_string()).replace("{cursor}", cursor);
            let route = request.url.split('?').next().unwrap();
            format!("https://api.example{route}?{}", paging.replace("{page}", &(start / size + 2).to_string()))
        });
        match expected["next"].as_str() {
            Some("header:Link") => {
                headers.extend(address.map(|address| ("link".into(), format!("<{address}>; rel=\"next\""))))
            }
            Some(pointer) => {
                let next = reply.pointer_mut(pointer).unwrap();
                *next = json!(if next.as_str().is_some_and(|next| next.contains('?')) { address } else { cursor });
            }
            None => {}
        }
        Response { status: 200, body: reply.to_string(), headers }
    }
}

/// What is wrong with the proposal.
fn misses(sample: &Value) -> Vec<String> {
    let (world, shape) = (World::new(), Shape::new(sample));
    world.serve(move |request| Ok(shape.serve(request)));
    let given = json!({ "backends": [{ "type": "rest", "url": "/api", "list": { "path": sample["path"] } }] });
    let Some(proposal) = world.open(&given.to_string()).session.backend.adapter.proposal() else {
        return vec!["no proposal".into()];
    };
    let (copied, mut misses) = (proposal.configuration(), Vec::new());
    if let Err(problem) = world.configure(&copied) {
        return vec![problem];
    }
    let tab = world.open(&copied);
    if tab.search("status:pending,replayed,discarded").len() != LETTERS || !tab.coverage().is_whole() {
        misses.push(format!("{} letters, {:?}", tab.ids().len(), tab.coverage()));
    }
    let backend = &serde_json::from_str::<Value>(&copied).unwrap()["backends"][0];
    assert!(["replay", "discard", "purge"].iter().all(|write| backend[write].is_null()));
    assert!(world.writes().is_empty());
    for (field, accepted) in sample["expected"]["fields"].as_object().unwrap() {
        let proposed = &backend["fields"][field];
        if !accepted.as_array().map_or(proposed == accepted, |accepted| accepted.contains(proposed)) {
            misses.push(format!("{field} is {proposed}, not one of {accepted}"));
        }
    }
    misses
}

#[test]
fn the_proposal_is_right_for_most_public_shapes() {
    let lines = include_str!("fixtures/api-shapes.jsonl").lines();
    let samples: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    let is_right = |sample: &&Value| {
        let misses = misses(sample);
        println!("{}: {misses:?}", sample["name"]);
        misses.is_empty()
    };
    let right = samples.iter().filter(is_right).count();
    assert!(right >= 32, "{right} of {}", samples.len());
}
