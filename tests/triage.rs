//! Searching, grouping and selecting, over an inventory made by hand.

use dlq_console::domain::cause::{CauseNote, Causes};
use dlq_console::domain::format::time::{MINUTE, Millis};
use dlq_console::domain::inventory::Inventory;
use dlq_console::domain::letter::{Category, FetchedLetter, Identity, Letter, Status};
use dlq_console::domain::list::{Arrangement, Badge, Grouping, Triage};
use dlq_console::domain::query::{Moment, Query, hint};
use proptest::prelude::*;

/// 2027-01-02T08:00:00Z.
const NOW: Moment = Moment { now: 1_798_876_800_000, zone: |_| 0 };

fn letter(id: &str, queue: &str, error: &str, minutes_old: Millis, payload: Option<&str>) -> FetchedLetter {
    let identity = Identity {
        queue: queue.into(),
        id: id.into(),
        created_at: None,
        unread_stamps: None,
        failed_at: Some(NOW.now - minutes_old * MINUTE),
    };
    FetchedLetter {
        letter: Letter { identity, error: Some(error.into()), ..Letter::default() },
        payload: payload.map(Into::into),
        ..FetchedLetter::default()
    }
}

fn triage_of(letters: impl IntoIterator<Item = FetchedLetter>) -> Triage {
    let mut inventory = Inventory::new(Causes::default(), usize::MAX);
    let reading = inventory.next_generation();
    for fetched in letters {
        inventory.receive(fetched, reading, false);
    }
    Triage::new(inventory, &[])
}

fn sample() -> Triage {
    let mut a = letter(
        "a",
        "orders",
        "TimeoutError: timed out after 30 ms",
        5,
        Some(r#"{"customer":{"tier":"Pro","name":"Ren\u00e9"}}"#),
    );
    (a.letter.retries, a.letter.source, a.letter.target) = (Some(5), Some("Shop".into()), Some("ERP".into()));
    let mut b = letter(
        "b",
        "billing",
        "HTTPError: 401 Unauthorized",
        90,
        Some(r#"{"customer":{"tier":"free"},"ref":9007199254740993}"#),
    );
    (b.letter.retries, b.letter.source_id, b.letter.handler, b.letter.kind) =
        (Some(1), Some("a".into()), Some("Charge".into()), Some("payment".into()));
    let mut unread = letter("u", "orders", "TimeoutError: timed out after 45 ms", 0, None);
    (unread.letter.identity.failed_at, unread.letter.source_id) = (None, Some("SO-7".into()));
    triage_of([a, b, unread])
}

fn found(triage: &mut Triage, query: &str) -> String {
    triage.arrange(Arrangement { query: query.into(), grouping: Grouping::Nothing, ..Arrangement::default() }, NOW);
    triage.rows.letters().map(|slot| triage.inventory.get(slot).unwrap().letter.identity.id.to_string()).collect()
}

#[test]
fn every_term_finds_its_letters() {
    let mut triage = sample();
    let cause = triage.inventory.causes().get(triage.inventory.entries().next().unwrap().1.cause).id.clone();
    for (query, ids) in [
        ("", "abu"),
        ("queue:ORDERS,billing -class:httperror", "au"),
        ("source:shop target:erp", "a"),
        ("handler:charge type:payment code:401 category:permanent", "b"),
        (&format!("cause:{cause}"), "au"),
        ("status:replayed", ""),
        ("id:a,so-7", "au"),
        ("retries:>=3", "a"),
        ("retries:<3,5", "ab"),
        ("since:1h", "a"),
        ("until:2027-01-02T07:00", "b"),
        ("payload.customer.tier:pro", "a"),
        ("payload.ref:9007199254740993", "b"),
        ("payload.ref:9007199254740992", ""),
        ("-queue:billing, orders", ""),
        ("RENÉ", "a"),
        (r#""out after 45""#, "u"),
        ("HTTPError: 401 Unauthorized", "b"),
    ] {
        assert_eq!((found(&mut triage, query).as_str(), &triage.findings().problems[..]), (ids, &[][..]), "{query}");
    }
}

#[test]
fn what_is_unread_or_unknown_matches_neither_a_term_nor_its_negation() {
    let mut triage = sample();
    for (term, undecided) in [("payload.customer.tier:pro", 1), ("free", 1), ("since:1h", 0), ("retries:>2", 0)] {
        let both = found(&mut triage, term) + &found(&mut triage, &format!("-{term}"));
        assert_eq!((both.len(), both.contains('u'), triage.undecided.len()), (2, false, undecided), "{term}");
    }
}

#[test]
fn a_letter_whose_details_are_unread_may_have_any_type() {
    let (mut read, mut unread) = (letter("r", "orders", "boom", 1, Some("1")), letter("u", "orders", "", 2, None));
    (read.letter.kind, unread.letter.is_error_unread) = (Some("payment".into()), true);
    let mut triage = triage_of([read, unread]);
    assert_eq!((found(&mut triage, "-type:payment").as_str(), triage.undecided.len()), ("", 1));
}

#[test]
fn a_mistyped_value_matches_nothing_and_says_why() {
    let mut triage = sample();
    for query in [
        "category:transent",
        "-queue:ordrs",
        "-queue:orders,biling",
        "retries:many",
        "-since:01/02/2027",
        "-cause:ff",
        "-id:aa",
        "-payload.customer.teir:pro",
        "-catgory:permanent",
        "-payload.customer.tier:por",
        "-class: TimeoutError",
        "-payload.customer.tier: pro",
    ] {
        assert_eq!((found(&mut triage, query).as_str(), triage.findings().problems.len()), ("", 1), "{query}");
    }
}

#[test]
fn a_negation_offers_the_unread_letters_for_a_scan_even_if_it_looks_mistyped() {
    for (mut triage, problems) in [(sample(), 1), (triage_of([letter("u", "orders", "boom", 1, None)]), 0)] {
        assert_eq!(found(&mut triage, "-payload.plan:pro"), "");
        assert_eq!((triage.undecided.len(), triage.findings().problems.len()), (1, problems));
    }
}

#[test]
fn a_payload_value_that_no_letter_has_is_mistyped_once_all_are_read() {
    assert_eq!(found(&mut sample(), "-payload.customer.tier:enterprise"), "ab", "the unread letter may have it");
    let mut triage = triage_of([letter("a", "orders", "boom", 1, Some(r#"{"tier":"pro"}"#))]);
    for query in ["payload.tier:enterprise", "-payload.tier:pro,enterprise"] {
        assert_eq!((found(&mut triage, query).as_str(), triage.findings().problems.len()), ("", 1), "{query}");
    }
}

#[test]
fn a_negation_is_checked_also_where_payloads_were_read_and_not_kept() {
    for query in ["-payload.teir:pro", "-payload.tier:pro,fre"] {
        let letters = [("kept", Some(r#"{"tier":"free"}"#)), ("scanned", None), ("unread", None)];
        let mut triage = triage_of(letters.map(|(id, payload)| letter(id, "orders", "boom", 1, payload)));
        found(&mut triage, query);
        let scanned = triage.inventory.latest("orders", &"scanned".into()).unwrap();
        triage.learn(scanned, &r#"{"tier":"pro"}"#.into());
        assert_eq!((found(&mut triage, query).as_str(), triage.findings().problems.len()), ("", 1), "{query}");
    }
}

#[test]
fn a_search_that_finds_nothing_gets_a_hint_at_what_was_meant() {
    let triage = sample();
    for (query, part) in [
        ("class: TimeoutError", Some("leave out the space")),
        ("CHARGE", Some("handler:Charge")),
        ("queue:orders queue:billing", Some("queue:orders,billing")),
        ("zebra", None),
    ] {
        let hint = hint(&Query::parse(query), &triage.inventory);
        assert_eq!(hint.map(|hint| hint.contains(part.unwrap_or("?"))), part.map(|_| true), "{query}");
    }
}

#[test]
fn letters_recalled_from_the_log_keep_their_causes_apart() {
    let mut triage = triage_of([]);
    for id in ["one", "two"] {
        let note = CauseNote {
            code: None,
            merged_into: None,
            id: id.into(),
            class: Some("Error".into()),
            category: Category::Unknown,
            pattern: None,
            count: 0,
        };
        triage.inventory.recall(letter(id, "orders", "", 1, None).letter, Some(&note), Status::Replayed);
    }
    assert_eq!((found(&mut triage, "id:two").as_str(), triage.counts.handled), ("", 1));
    assert_eq!(found(&mut triage, "status:replayed cause:two"), "two");
}

#[test]
fn each_grouping_divides_the_same_letters_its_own_way() {
    let letters = [
        ("orders", "TypeError: a is null", 10),
        ("orders", "TypeError: a is null", 70),
        ("billing", "TypeError: a is null", 10),
        ("billing", "TypeError: no total", 10),
        ("billing", "TimeoutError: timed out", 10),
    ];
    let mut triage = triage_of(
        letters.iter().enumerate().map(|(id, (queue, error, age))| letter(&id.to_string(), queue, error, *age, None)),
    );
    for (grouping, is_split_by_hour, sizes) in [
        (Grouping::Cause, false, &[2, 1, 1, 1][..]),
        (Grouping::CauseAcrossQueues, false, &[3, 1, 1]),
        (Grouping::Queue, false, &[3, 2]),
        (Grouping::Class, false, &[4, 1]),
        (Grouping::Queue, true, &[3, 1, 1]),
        (Grouping::Nothing, true, &[4, 1]),
    ] {
        triage.arrange(Arrangement { grouping, is_split_by_hour, ..Arrangement::default() }, NOW);
        assert_eq!(
            triage.rows.groups().iter().map(|group| group.summary.count).collect::<Vec<_>>(),
            sizes,
            "{grouping:?}"
        );
    }
}

#[test]
fn a_cause_is_new_or_rising_only_against_its_own_past() {
    let steady = (0..36).map(|n| ("disk is full", n * 10));
    let rising = (0..30).map(|n| ("no postcode", if n < 20 { n } else { n * 12 }));
    let letters = steady.chain(rising).chain([("card was declined", 3), ("an old stray", 3000)]);
    let mut triage =
        triage_of(letters.enumerate().map(|(id, (error, age))| letter(&id.to_string(), "orders", error, age, None)));
    triage.arrange(Arrangement::default(), NOW);
    assert_eq!(
        triage.rows.groups().iter().map(|group| group.summary.badge).collect::<Vec<_>>(),
        [None, Some(Badge::Rising), Some(Badge::New), None]
    );
}

proptest! {
    #[test]
    fn the_selection_is_always_among_the_matches(moves in prop::collection::vec((0..5_usize, 0..12_usize, 0..12_usize), 0..30)) {
        let mut triage = triage_of((0..9).map(|n| letter(&format!("m{n}"), ["a", "b", "c"][n % 3], "boom", n as Millis, Some("1"))));
        for (kind, one, other) in moves {
            match (kind, triage.rows.at(one)) {
                (0, _) => triage.arrange(Arrangement { query: ["", "queue:a", "-queue:b", "m4"][other % 4].into(), ..Arrangement::default() }, NOW),
                (1, _) => triage.rows.set_all_open(other % 2 == 0),
                (2, Some(row)) => triage.tick(triage.rows.at(other), row, true),
                (3, Some(row)) => triage.tick(None, row, other % 2 == 0),
                _ => {
                    triage.matching().get(one).into_iter().for_each(|slot| triage.inventory.remove(*slot));
                    triage.refresh(NOW, true);
                }
            }
            prop_assert_eq!(triage.selected().len(), triage.selection.count());
            // A summary is several rows tall.
            for (row, first) in (0..triage.rows.count()).map(|index| triage.rows.placed_at(index).unwrap()) {
                prop_assert_eq!(triage.rows.index_of(row), Some(first));
            }
        }
    }

    #[test]
    fn no_query_panics(query in r#"(since:|until:|retries:|id:|cause:|payload\.|queue:|[-",<>=.T:+ é09h]){0,16}"#) {
        prop_assert!(found(&mut sample(), &query).len() <= 3);
    }
}

#[test]
fn words_are_found_in_headers_and_the_reason() {
    let [mut routed, mut expired, plain] = ["a", "b", "c"].map(|id| letter(id, "orders", "boom", 1, Some("{}")));
    (routed.letter.headers, expired.letter.reason) = (Some(r#"{"hop":"bravo"}"#.into()), Some("ttl_expired".into()));
    let mut triage = triage_of([routed, expired, plain]);
    for (query, count) in [("bravo", 1), ("-bravo", 2), ("ttl_expired", 1)] {
        triage.arrange(Arrangement { query: query.into(), ..Arrangement::default() }, NOW);
        assert_eq!(triage.counts.matching, count, "{query}");
    }
}

#[test]
fn a_long_trace_keeps_its_cause_and_its_text_while_its_frames_are_shared() {
    let frames = "\tat com.example.Stage.handle(Stage.java:7)\r\n".repeat(30);
    let trace = |n| {
        format!(
            "java.lang.IllegalStateException: order {n}\r\n{frames}Caused by: java.io.IOException: disk {n} is gone\n{frames}"
        )
    };
    let mut triage = triage_of([1, 2].map(|n| letter(&format!("m{n}"), "orders", &trace(n), n, Some("{}"))));
    triage.refresh(NOW, false);
    let letters: Vec<_> = triage.inventory.entries().map(|(_, entry)| entry.letter.clone()).collect();
    assert!(std::sync::Arc::ptr_eq(&letters[0].folds[0].frames, &letters[1].folds[1].frames));
    assert_eq!(letters[0].unfolded().error.as_deref(), Some(&*trace(1)));
    assert_eq!((triage.counts.causes, found(&mut triage, "\"disk 1 is\"").as_str()), (1, "m1"));
}

#[test]
fn causes_that_have_passed_through_are_freed_and_the_rest_stay_grouped() {
    let word = |n: usize| {
        format!("k{n:05}")
            .bytes()
            .map(|digit| char::from(if digit == b'k' { digit } else { digit + 49 }))
            .collect::<String>()
    };
    let mut triage = triage_of((0..4000).map(|n| {
        letter(
            &format!("m{n}"),
            "orders",
            &format!("could not deliver to {} because the mailbox is full", word(n)),
            1,
            None,
        )
    }));
    while triage.inventory.causes().has_unjudged() {
        triage.refresh(NOW, false);
    }
    assert_eq!(triage.counts.causes, 1);
    for slot in triage.matching().into_iter().skip(100) {
        triage.inventory.remove(slot);
    }
    triage.refresh(NOW, false);
    assert_eq!((triage.counts.causes, triage.counts.matching, triage.inventory.causes().count()), (1, 100, 101));
}
