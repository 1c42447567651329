//! What must hold for each parser on any text. `scripts/fuzz` runs it, and names the parser in `DLQ_FUZZ`.
//!
//! Where a parser takes several texts, NUL separates them.
#![no_main]

#[path = "../tests/support/mod.rs"]
mod support;

use std::sync::LazyLock;

use dlq_console::backend::Position;
use dlq_console::domain::cause::fingerprint::{Fingerprint, headline};
use dlq_console::domain::cause::{Causes, Regrouping};
use dlq_console::domain::format::json::{Json, quote};
use dlq_console::domain::inventory::Inventory;
use dlq_console::domain::letter::{FetchedLetter, Identity, Letter};
use dlq_console::domain::list::{Arrangement, Triage};
use dlq_console::domain::payload::{Body, Document};
use dlq_console::domain::query::{Moment, Paste, Query, read_paste, suggest, without_unfinished_term};
use dlq_console::domain::secret::Mask;
use dlq_console::domain::view::Location;

use support::{START, World, answer};

static TARGET: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("DLQ_FUZZ").as_deref() {
    Ok("query") => query,
    Ok("fingerprint") => fingerprint,
    Ok("payload") => payload,
    Ok("location") => location,
    Ok("config") => config,
    _ => panic!("DLQ_FUZZ must be query, fingerprint, payload, location or config"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(&String::from_utf8_lossy(bytes)));

fn query(text: &str) {
    let query = Query::parse(text);
    assert_eq!(Query::parse(&query.to_string()), query);
    assert!(text.starts_with(without_unfinished_term(text)));
    if let Paste::Term(term) = read_paste(text) {
        assert_eq!(Query::parse(&term.to_string()).terms, [term]);
    }
    let arranged = |query| triage(Arrangement { query, ..Arrangement::default() });
    let mut triage = arranged(text.into());
    suggest(text, &mut |facet| triage.values_of(facet));
    if let [term] = &query.terms[..] {
        let mut opposite = term.clone();
        opposite.is_negated ^= true;
        let others = arranged(opposite.to_string()).matching();
        assert!(
            triage.matching().iter().all(|slot| !others.contains(slot)),
            "a letter matches a term and its negation"
        );
    }
}

fn location(text: &str) {
    let location = Location::parse(text);
    let written = location.to_string();
    let again = Location::parse(&written);
    assert_eq!(again.to_string(), written);
    assert_eq!((&again.arrangement.query, &again.letter), (&location.arrangement.query, &location.letter));
    triage(location.arrangement);
}

fn triage(arrangement: Arrangement) -> Triage {
    let mut inventory = Inventory::new(Causes::default(), usize::MAX);
    let reading = inventory.next_generation();
    for (id, queue, error, payload) in [
        (17, "orders", "timed out", Some(r#"{"customer":{"tier":"Pro"},"items":[{"sku":"Ren\u00e9"}]}"#)),
        (18, "billing", "HTTPError: 401", Some(r#""{\"İ\":[1.50]}""#)),
        (19, "big orders", "timed out", None),
    ] {
        let failed_at = payload.map(|_| START - i64::from(id) * 600_000);
        let identity = Identity { queue: queue.into(), id: id.to_string().into(), failed_at, ..Identity::default() };
        let letter = Letter { identity, error: Some(error.into()), retries: Some(id), ..Letter::default() };
        let fetched = FetchedLetter { letter, payload: payload.map(Into::into), ..FetchedLetter::default() };
        inventory.receive(fetched, reading, false);
    }
    let mut triage = Triage::new(inventory, &[]);
    triage.arrange(arrangement, Moment { now: START, zone: |_| 3_600_000 });
    let mut listed = triage.matching();
    listed.sort_by_key(|slot| slot.index());
    listed.dedup();
    assert_eq!(listed.len(), triage.counts.matching);
    triage
}

/// Errors. Each one's payload is the text after it if that is JSON, and otherwise its own last word.
fn fingerprint(text: &str) {
    let errors: Vec<_> = text.split('\0').take(8).collect();
    let (mut causes, mut found) = (Causes::default(), Vec::new());
    for (index, error) in errors.iter().enumerate() {
        assert!(error.contains(headline(error)));
        let last_word = || format!("[{}]", quote(error.split_whitespace().last().unwrap_or_default()));
        let next = errors.get(index + 1).and_then(|next| Json::parse(next).ok());
        let payload = next.map_or_else(last_word, |json| json.raw().into());
        let cause = causes.of(&Letter { error: Some((*error).into()), ..Letter::default() }, Some(&payload));
        assert_eq!(*causes.get(cause).id, Fingerprint::of(error).id(), "an id depends on other letters");
        found.push(cause);
    }
    causes.regroup(&Regrouping::default());
    for cause in found {
        let (own, shown) = (causes.get(cause), causes.get(causes.shown_as(cause)));
        assert!(causes.members_of(&shown.id).contains(&cause));
        assert_eq!(own.fingerprint.status, shown.fingerprint.status);
        shown.describe();
    }
}

/// A payload, and a text to find in it.
fn payload(text: &str) {
    let (text, wanted) = text.split_once('\0').unwrap_or((text, "a"));
    let mask = Mask::new(&["ssn".into()]);
    _ = (mask.hides(text), mask.text(text), mask.excerpt(text, text, 99));
    let payload = Json::parse(text).map_or_else(|_| quote(text), |json| json.raw().into());
    assert!(Json::parse(&mask.json(&payload)).is_ok());
    assert_eq!(Json::from_raw(&quote(text)).text(), text);
    let json = Json::from_raw(text);
    _ = (json.pointer(wanted), json.get(wanted), json.number(), json.cursor().member(wanted));
    for child in json.items().chain(json.members().map(|(_, value)| value)) {
        assert!(Json::parse(text).is_err() || Json::parse(child.raw()).is_ok_and(|parsed| parsed == child));
    }

    let body = Body::of(&payload.as_str().into());
    _ = (body.format(), body.for_copying(&mask, false));
    for (is_raw, is_revealed) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut document = Document::new(&body, &mask, is_raw, is_revealed);
        let lines: Vec<_> = (0..document.line_count()).map(|index| document.line(index).unwrap()).collect();
        match &body {
            Body::Json(exact) if !is_raw => assert_eq!(*document.value(0).unwrap().0, *exact.trim()),
            Body::Json(exact) | Body::Text(exact) if is_revealed => {
                let shown: String = lines.iter().flat_map(|line| &line.spans).map(|span| span.1.as_str()).collect();
                assert_eq!(shown, exact.replace(['\r', '\n'], ""));
            }
            _ => {}
        }
        for line in lines.iter().filter(|line| line.is_value).take(16) {
            assert!(Json::parse(&document.value(line.id).unwrap().0).is_ok());
            document.path(line.id);
            if line.is_masked {
                document.reveal(line.id);
            } else if line.is_open.is_some() {
                document.toggle(line.id);
            }
        }
        for id in document.find(wanted).into_iter().take(16) {
            let index = document.uncover(id);
            assert_eq!(document.line(index).unwrap().id, id);
        }
    }
}

/// A configuration, a letter's id, and what a server in memory answers to every request.
fn config(text: &str) {
    let mut parts = text.split('\0');
    let [text, id, reply] = ["", "7", "[]"].map(|default| parts.next().unwrap_or(default).to_owned());
    let world = World::new();
    let Ok(config) = world.configure(&text) else { return };
    world.serve(move |_| answer(200, &reply));
    for backend in config.backends.iter().filter(|backend| backend.id.address.starts_with("rest ")) {
        let adapter = backend.adapter.clone();
        world.finish(async move {
            _ = (adapter.profile(), adapter.queues().await);
            _ = adapter.page(&"q".into(), &Position { limit: 10, ..Position::default() }).await;
        });
        let requests_for = |id: &str| {
            let adapter = backend.adapter.clone();
            let identity = Identity { queue: "q".into(), id: id.into(), ..Identity::default() };
            world.requests.take();
            world.finish(async move {
                _ = (adapter.inspect(&identity).await, adapter.background(&identity).await);
            });
            world.requests.take()
        };
        // An id stays one value: it changes the structure of no request, and each names it.
        let structure = |url: &str| url.replace(|c| !"/?#&=".contains(c), "");
        for (request, plain) in requests_for(&id).iter().zip(requests_for("plain")) {
            assert_eq!(structure(&request.url), structure(&plain.url));
            assert!(request.body.as_deref().is_none_or(|body| Json::parse(body).is_ok()));
            assert!(id == "plain" || *request != plain, "a request does not name its letter");
        }
    }
}
