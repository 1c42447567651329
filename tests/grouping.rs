//! Fingerprints and categories.
//!
//! `fixtures/errors.jsonl` holds up to three errors for each cause: some from Ruby, PHP, Go, .NET, Java, Rust, Node
//! and Python code made to fail, and some (`app…`) written in the style of application messages. The data in them is
//! invented, and their causes and categories are model-labelled. The rules were tuned on them, so they guard against
//! regressions and do not predict quality on other errors. `fixtures/held-out-errors.jsonl` was made in the same way
//! after the rules were written. Tuning a rule to it, or to `fixtures/unfamiliar-errors.jsonl`, would spoil the
//! figures in the docs.

use std::collections::{BTreeMap, BTreeSet};

use dlq_console::domain::cause::fingerprint::{Fingerprint, Piece, headline, is_frame};
use dlq_console::domain::cause::{Cause, CauseRef, Causes, MergedBy, Regrouping, Rule, diagnose};
use dlq_console::domain::letter::{Category, Letter};
use dlq_console::domain::secret::Mask;
use proptest::prelude::*;

#[derive(serde::Deserialize)]
struct Sample {
    label: String,
    category: Option<Category>,
    text: String,
}

fn samples() -> Vec<Sample> {
    read(include_str!("fixtures/errors.jsonl"))
}

fn read(lines: &str) -> Vec<Sample> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Letters, grouped as the console groups them.
#[derive(Default)]
struct Queue {
    causes: Causes,
    letters: Vec<CauseRef>,
}

impl Queue {
    /// Adds a letter for each of the words between bars, which takes the place of `@` in the error and the payload.
    fn with(mut self, error: &str, words: &str, payload: Option<&str>) -> Self {
        for word in words.split('|') {
            self.add(&error.replace('@', word), payload.map(|payload| payload.replace('@', word)).as_deref());
        }
        self.causes.regroup(&Regrouping::default());
        self
    }

    fn add(&mut self, error: &str, payload: Option<&str>) {
        self.letters.push(self.causes.of(&Letter { error: Some(error.into()), ..Letter::default() }, payload));
    }

    fn group(&self, letter: usize) -> &Cause {
        self.causes.get(self.causes.shown_as(self.letters[letter]))
    }

    fn group_count(&self) -> usize {
        (0..self.letters.len()).map(|letter| &self.group(letter).id).collect::<BTreeSet<_>>().len()
    }
}

const FULL: &str = "[@] export queue is full";
const TENANT: Option<&str> = Some(r#"{"shop": "@"}"#);

/// Each sample's label and group.
fn grouped(samples: Vec<Sample>) -> Vec<(String, String)> {
    let mut queue = Queue::default();
    for sample in &samples {
        queue.add(&sample.text, None);
    }
    queue.causes.regroup(&Regrouping::default());
    samples.into_iter().enumerate().map(|(at, sample)| (sample.label, queue.group(at).id.to_string())).collect()
}

fn category(error: &str) -> Category {
    diagnose(&Fingerprint::of(error)).category
}

const TRACEBACK: &str = "Traceback (most recent call last):
  File \"/app/net.py\", line 7, in read
    return socket.recv(size)
TimeoutError: timed out

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File \"/app/sync.py\", line 20, in run
    raise SyncError(order) from error
shop.SyncError: could not sync ORD-1042";

#[test]
fn no_group_in_the_sample_holds_two_causes() {
    let mut causes = BTreeMap::new();
    for (label, id) in grouped(samples()) {
        assert_eq!(causes.entry(id).or_insert_with(|| label.clone()), &label);
    }
}

#[test]
fn nearly_every_cause_in_the_sample_is_one_group() {
    let mut ids = BTreeMap::<_, BTreeSet<_>>::new();
    for (label, id) in grouped(samples()) {
        ids.entry(label).or_default().insert(id);
    }
    let split: Vec<_> = ids.iter().filter(|(_, ids)| ids.len() > 1).map(|(label, _)| label).collect();
    assert!(split.len() * 100 <= ids.len() * 8, "split: {split:?}");
}

#[test]
fn held_out_errors_are_grouped_as_documented() {
    let (held_out, unfamiliar) =
        (include_str!("fixtures/held-out-errors.jsonl"), include_str!("fixtures/unfamiliar-errors.jsonl"));
    for (errors, most, least_accuracy) in [(held_out, 12, 0.91), (held_out, 3, 0.79), (unfamiliar, 10, 0.8)] {
        let (mut samples, mut counts) = (read(errors), BTreeMap::new());
        samples
            .retain(|sample| *counts.entry(sample.label.clone()).and_modify(|count| *count += 1).or_insert(1) <= most);
        let rows = grouped(samples);
        let share = |holds: &dyn Fn(&(String, String)) -> bool| {
            rows.iter().filter(|row| holds(row)).count() as f64 / rows.len() as f64
        };
        let accuracy = share(&|(label, id)| rows.iter().all(|other| (other.0 == *label) == (other.1 == *id)));
        let wrong = share(&|(label, id)| rows.iter().any(|other| other.0 != *label && other.1 == *id));
        println!("{most} errors a cause: accuracy {accuracy:.3}, wrong merges {wrong:.3}");
        assert!(accuracy >= least_accuracy && wrong == 0.0);
    }
}

#[test]
fn no_permanent_error_in_the_sample_is_called_transient() {
    for sample in samples().iter().filter(|sample| sample.category == Some(Category::Permanent)) {
        assert_ne!(category(&sample.text), Category::Transient, "{}", sample.text);
    }
}

#[test]
fn codes_and_names_keep_causes_apart() {
    for (template, one, other) in [
        ("upstream answered @", "401", "503"),
        ("expected 200, got @", "401", "503"),
        ("upstream failed: @", "401", "503"),
        ("delivery failed: HTTP_@", "401", "503"),
        ("2026-03-01T10:00:00Z @ from the gateway", "401", "503"),
        ("received \"@\"", "401 Unauthorized", "503 Service Unavailable"),
        ("@ Requested action not taken", "550", "421"),
        ("ORA-@: see the log", "00001", "01400"),
        ("process ended with exit code @", "1", "137"),
        ("dial tcp 10.0.0.7:@: connection refused", "5432", "6379"),
        ("GET https://@.example.com/v1/items/7 timed out", "crm", "billing"),
        ("missing required value '@'", "nickname", "vat"),
        ("customer @ is missing", "nickname", "vat"),
        ("KeyError: '@'", "address1", "address2"),
        ("create customer: @", "Conflict", "Gone"),
        ("carrier rejected ORD-1042 with @", "17", "42"),
        ("(@, \"cannot run\")", "1062", "1213"),
        ("Invalid value \"@\" in configuration", "retries", "region"),
        ("Timed out waiting for @", "Tax Engine", "Label Printer"),
        (r#"{"msg": "failed", "verdict": "@"}"#, "OUT_OF_STOCK", "card_expired"),
        ("tenant @", "suspended", "mismatch"),
        ("2026-03-01T10:00:00Z @", "Ошибка доступа", "Нет места"),
        (r#"rejected: {"missing": ["@"]}"#, "email", "zip"),
        (r#"rejected: {"@": ["ist ungültig"]}"#, "email", "zip"),
        (r#"{"errors": {"@": {"zip": ["is required"]}}}"#, "billing", "shipping"),
        (r#"Invalid payload: [{"instancePath": "/@", "message": "must be number"}]"#, "qty", "vat"),
        ("JsonException: bad\n at [Source: (String)\"{}\"; line: 1] (through reference chain: O[\"@\"])", "qty", "vat"),
        ("java.lang.NullPointerException\n\tat shop.Orders.@(Orders.java:7)", "ship", "bill"),
        ("thread 'main' panicked at src/job.rs:@:5:\ncalled `Option::unwrap()` on a `None` value", "12", "40"),
        ("MSH|^~\\&|A|B|C|D|20260301||ACK|7|P|2.5\rERR||PID^1^@|101^Required field missing", "5", "11"),
        ("MSH|^~\\&|@|B|C|D|20260301||ACK|7|P|2.5\rMSA|AR|7", "LAB", "PHARMACY"),
        ("ERR|^^^@", "101", "207"),
        ("订单1042@", "不存在", "已取消"),
        ("注文1042は@", "見つかりません", "取消済みです"),
        ("支付失败，错误码：@", "4001", "4013"),
        ("SQLCODE=@", "-803", "-407"),
        ("nothing in @", "OBX-5", "OBX-11"),
        ("field @ is malformed", "39", "52"),
        ("Required tag missing, field=@", "55", "44"),
        ("cannot type parameter $@", "1", "2"),
        ("cannot scan column index @", "13", "15"),
        ("empty cell in row 7, column @", "13", "15"),
        ("unique constraint (SHOP.SYS_C00@) violated", "8213", "8377"),
        ("refused, substatus @", "3200", "3201"),
        ("Abbruch mit Fehlercode @", "17", "42"),
        ("LdapErr: AcceptSecurityContext error, data @, v4563", "52e", "533"),
        ("NoMethodError: undefined method `[]' for nil\n/app/cart.rb:7:in `@'", "total", "tax_code"),
        ("Сбой, код ошибки @", "17", "42"),
        (r#"keyNotFound(CodingKeys(stringValue: "@", intValue: nil))"#, "vat", "tier"),
        (r#"refused: {"error":"invalid","reason":"@ (truncated...)"#, "stolen", "frozen"),
        ("Error: sync\n\nCaused by:\n    0: load\n    1: @", "not_found", "over_quota"),
    ] {
        let [one, other] = [one, other].map(|part| Fingerprint::of(&template.replace('@', part)));
        assert_ne!(one.id(), other.id(), "{template} gave {one:?}");
    }
}

#[test]
fn data_does_not_split_a_cause() {
    for (template, one, other) in [
        ("order @ not found", "404", "6c6947d2-4692-4400-9e3f-5bb49c7f1a93"),
        ("trace @ was dropped", "12345678", "deadbeef"),
        ("gave up after @", "1 attempt", "5 attempts"),
        ("token expired at @", "Mon, 02 Mar 2026 10:00:00 GMT", "2026-03-01T10:00:00.5+01:00"),
        ("no account for @ in tenant acme", "Zoë O'Brien", "Omar de la Cruz"),
        ("quota used up for tenant @", "acme", "blue-sky"),
        ("ValueError: could not convert string to float: @", "'n/a'", "\"it's\""),
        ("MSH|^~\\&|A|@|C|D|20260301||ACK|7|P|2.5\rERR||PID^1^5|101", "EAST", "WEST"),
        ("订单@不存在", "1042", "ORD-77031"),
        ("ERR||OBX^@^5|102^Data type error", "1", "12"),
        ("bad JSON at line 1 column @", "17", "230"),
        (r#"refused: {"error":"invalid",@ (truncated...)"#, r#""trace_i"#, r#""trace_id":"e7"#),
        ("no seat left in '@'", "Hooli GmbH", "Wonka & Sons Ltd."),
        ("script failed, key=cart:@", "acme:ann", "hooli:bob"),
        ("note is oversized (length: @)", "503", "611"),
        ("Notiz zu lang (ist: @, maximum: 80)", "503", "611"),
        ("Note: value too long: @ (max 10)", "leave it by the door", "ring twice, then wait"),
        (
            "byte index 2 is not a char boundary; it is inside @",
            "'ü' (bytes 1..3) of `Tür`",
            "'ß' (bytes 1..3) of `aß`",
        ),
        ("sensor @ is silent", "3c:a1:ff:0b:de:4e", "ab:11:22:cd:9f:00"),
        ("peer @ left", "2001:db8:1:ab:1:ff:3:4", "2001:db8:0:aa:cafe:1f:3:beef"),
        ("cannot debit @ today", "DE89 3704 0044 0532 0130 00", "GB29 NWBK 6016 1331 9268 19"),
        ("Frist am @ verpasst", "3. März 2026", "14. Mai 2026"),
        ("digest @ differs", "q1w2e3RtYUIopASdf+gh/j==", "abcdQrstuvWxyzabcdefgh=="),
        ("cannot unpack @", r"b'\xff\xfeab'", r"b'\x00q\x12'"),
        ("cannot unpack @", "<Buffer 0a ff>", "<Buffer de ad 00>"),
        ("slot @ is taken", "2026-03-01T10:00+01:00[Europe/Paris]", "2026-03-01T10:00+09:00[Asia/Tokyo]"),
        ("slot 2026-03-01 10:00:00 @ is taken", "CET", "JST"),
        ("cannot book @", "12 CZK", "4 EUR"),
        ("cannot ship @", "ABC-1234", "ABC-1234-XL, DEF-9876"),
        ("GET https://api.example.com/orders@ timed out", "?page=2", "?tenant=acme&sort=new"),
        ("\x1b[31mERROR\x1b[0m cannot store @", r#"{"a": 1}"#, r#"{"b": {"c": "x"}}"#),
    ] {
        let [one, other] = [one, other].map(|part| Fingerprint::of(&template.replace('@', part)));
        assert_eq!(one, other);
        assert_eq!(one.id(), other.id());
    }
}

#[test]
fn frames_do_not_split_a_cause() {
    for frames in [
        "    (till 0.3.0) lib/till/cart.ex:7: Till.Cart.add/2",
        "    lib/till/cart.ex:7: anonymous fn/1 in Till.Cart.add/2",
        "    (erts 15.0) :erlang.hd([])",
        "  till (0.3.0) lib/till/cart.rb:7:in `add'",
        "   bei Till.Cart.Add(Item item) in C:\\src\\Cart.cs:Zeile 7.",
        "   在 Till.Cart.Add(Item item)",
        "Trigger.CartGuard: line 7, column 1",
        "add@https://till.example/cart.js:7:2",
        "CallStack (from HasCallStack):\n  add, called at app/Cart.hs:7:2 in main:Cart",
        "\tCart::add('pen', 2) called at bin/till line 7",
        " at bin/till line 7.\nBEGIN failed--compilation aborted at bin/till line 2.",
        "Raised at Cart.add in file \"cart.ml\", line 7, characters 2-9",
        "  in function  cart:add/2 (cart.erl, line 7)",
        "Calls: main -> add\nExecution halted",
        "#0      Cart.add (package:till/cart.dart:7:2)\n<asynchronous suspension>",
        "stack traceback:\n\tcart.lua:7: in function 'add'",
        "Stacktrace:\n [1] add(item::Item)\n   @ Main cart.jl:7",
        "3   libtill.so   0x00007f3a11c0 cart_add + 52",
        "till/cart.(*Cart).Add\n\t/src/cart.go:7\nmain.main\n\t/src/main.go:9",
    ] {
        assert_eq!(Fingerprint::of(&format!("cart is closed\n{frames}")), Fingerprint::of("cart is closed"));
    }
}

#[test]
fn what_resembles_a_frame_or_a_value_keeps_causes_apart() {
    for (template, one, other) in [
        ("NullReferenceException: Objektverweis fehlt\n   bei Till.Cart.@(Item item)", "Add", "Drop"),
        ("** (ArithmeticError) bad argument\n    (till 0.3.0) lib/cart.ex:7: Till.Cart.@/2", "add", "drop"),
        ("Attempt to de-reference a null object\nClass.Cart.@: line 7, column 1", "add", "drop"),
        ("runtime error: slice bounds\ncart.@\n\t/src/cart.go:7", "Add", "Drop"),
        ("build failed\n  lib/cart.ex:7: @ in Till.Cart.add/2", "unused variable", "bad guard"),
        ("script stopped\nExecution halted: @", "out of gas", "reverted"),
        ("missing key=till:smtp:@", "host", "port"),
        ("value too long: @ (max 40)", "surname", "town"),
        ("sync failed (status: @, maximum retries used)", "502", "503"),
        ("peer sent b'\\x00\\x07 @'", "refused", "expired"),
        ("cannot get size: @", "403", "503"),
    ] {
        let [one, other] = [one, other].map(|part| Fingerprint::of(&template.replace('@', part)));
        assert_ne!(one, other);
    }
}

#[test]
fn a_known_value_is_known_in_capitals_and_before_a_resource() {
    let informed = || Queue::default().with("quota used up for tenant @", "acme|hooli|wonka", None);
    for (error, words, groups) in [
        ("feed of @ is late", "ACME|HOOLI|Wonka", 1),
        ("pool '@_BATCH' is paused", "ACME|HOOLI|WONKA", 1),
        ("table '@.orders' is full", "acme|hooli|wonka", 1),
        ("table '@' is full", "acme.orders|hooli.refunds|wonka.parcels", 3),
        ("feed of @ is late", "RATES|STOCK|TAXES", 3),
    ] {
        assert_eq!(informed().with(error, words, None).group_count(), 1 + groups, "{error}");
    }
}

#[test]
fn a_payload_value_is_data_and_a_payload_key_is_a_name() {
    assert_eq!(Queue::default().with(FULL, "acme|hooli", None).group_count(), 2);
    let queue = Queue::default().with(FULL, "acme|hooli", TENANT);
    let merger = queue.group(1).merger.as_ref().unwrap();
    assert_eq!(queue.group(0).describe(), "[<value>] export queue is full");
    assert_eq!((merger.by, merger.varies.join(" ")), (MergedBy::Evidence, "acme hooli".into()));

    let (error, fields) = ("invalid form: @", "vat-ref|iban|nickname");
    assert_eq!(Queue::default().with(error, fields, None).group_count(), 1);
    assert_eq!(Queue::default().with(error, fields, Some(r#"{"@": 1}"#)).group_count(), 3);
    assert_eq!(Queue::default().with("no handler: @", "refund|payout", Some(r#"{"type": "@"}"#)).group_count(), 2);
}

#[test]
fn values_named_in_other_errors_are_data_and_bring_their_like() {
    let queue = Queue::default().with("bucket @ is gone", "acme|hooli|wonka", None);
    assert_eq!(queue.group_count(), 3);
    assert_eq!(queue.with("quota used up for tenant @", "acme|hooli", None).group_count(), 2);
}

#[test]
fn people_and_bad_inputs_are_merged_without_a_payload() {
    for (error, words) in [
        ("@ has opted out", "Zoë Chen|Tom Brown|Omar de la Cruz"),
        ("Invalid time zone specified: @", "Mars/Olympus|Europe/Londn|Eastern"),
        ("cannot convert @ to a BigInt", "n/a|twelve|?"),
    ] {
        assert_eq!(Queue::default().with(error, words, None).group_count(), 1, "{error}");
    }
}

#[test]
fn many_names_or_reasons_are_no_evidence() {
    for (error, words) in [
        ("KeyError: '@'", "nickname|vat|iban|tier|segment|birthday|locale|ABC-1234"),
        ("customer @ differs from CRM", "nickname|vat|iban|tier|segment|birthday"),
        ("invalid request: @", "wrong checksum|stale nonce|clock skew|weak cipher|replayed signature"),
        ("Invalid return: @", "R01|R02|R03|R04"),
        ("no number in \"@\"", "Net Weight|Gross Weight|Unit Cost"),
        ("Fehler: @", "Ungültige Menge|Fehlende Größe|Falsche Währung"),
        ("invalid: @", "库存不足|余额不足|地址无效|Нет места|Ошибка доступа"),
    ] {
        assert_eq!(Queue::default().with(error, words, None).group_count(), words.split('|').count(), "{error}");
    }
}

const TENANTS: &str = "acme|hooli|wonka|tyrell|oscorp|north-star";

#[test]
fn a_word_is_data_when_its_place_has_enough_variants() {
    for (error, words) in [
        ("PUT https://crm.example.com/accounts/@/contacts gave no answer", "acme|hooli|wonka"),
        ("cannot fetch s3://media/@", "acme/scan.pdf|hooli/logo.png|wonka/price-list.docx"),
        ("cannot read \"@\" today", "Old notes.pdf|scan.png|My price list.docx"),
        ("cannot import @", "north.csv|may.csv|stock.csv|leads.xml|old.json|misc.txt"),
        ("cannot import @_20260301.csv", "north|stock|leads"),
        ("{shutdown,{gen_statem,call,[door,{open,<<\"@\">>}]}}", "ann|bob|carla|dmitri|elif|farid"),
        ("user @ may not approve", "ann.lee|bob|carla"),
        ("Mailbox of @ is full", "ann|bob|carla|dmitri|elif|farid"),
        ("No rate for @", "Lyon|Porto|Osaka|Leeds|Graz|Turin"),
        ("lock cart:@:7 is taken", TENANTS),
        ("no method for #<Cart owner: @>", "ann|bob|carla"),
    ] {
        let queue = Queue::default().with(error, words, None);
        assert_eq!(queue.group_count(), 1, "{error}");
        let first = words.split('|').next().unwrap();
        let last = Queue::default().with(error, first, None);
        assert_eq!(last.causes.members_of(&queue.group(0).id), last.letters, "{error}");
    }
}

#[test]
fn variants_that_may_name_a_cause_stay_apart() {
    for (error, words) in [
        ("cannot read /srv/@.csv", "rates|taxes|zones"),
        ("cannot load templates/@.pdf", "welcome|reminder|receipt"),
        ("GET https://shop.example.com/api/@.json failed", "shop|cart|stock|menu|feed|basket"),
        ("POST /payments/7/@ failed", "capture|void|confirm|expire|settle|reverse"),
        ("POST /users/@ failed", "search|merge|invite"),
        ("no consumer for @", "dispute|mandate|chargeback|top-up|sweep|accrual"),
        ("cannot render mail/@.html", "welcome|reset|digest|goodbye|promo|winback"),
        ("crm.@ may not be unset", "motto|alias|pronoun|suffix|prefix|initial"),
        ("stuck in @", "triage|review|audit|escrow|transit|customs"),
        ("user @ is too long", "motto|alias|pronoun|suffix|prefix|initial"),
        ("declined: @", "high-risk|low-funds|geo-fence|card-hot|pin-tries|bin-range"),
        ("Pflichtfeld @ fehlt", "Straße|Ort|E-Mail|USt-IdNr|Haus-Nr|Anrede"),
        ("no reply from @.example.com", "tax|crm|geo|ship|pay|auth"),
    ] {
        assert_eq!(Queue::default().with(error, words, None).group_count(), words.split('|').count(), "{error}");
    }
}

#[test]
fn a_free_word_does_not_take_the_rest_of_its_path_along() {
    let queue = Queue::default().with("GET /accounts/@/deals failed", TENANTS, None);
    assert_eq!(queue.with("GET /accounts/@/notes failed", TENANTS, None).group_count(), 2);
}

#[test]
fn a_name_in_one_errors_path_is_data_in_anothers_sentence() {
    let queue = Queue::default().with("no secret for @", "acme|hooli|wonka|tyrell", None);
    assert_eq!(queue.group_count(), 4);
    assert_eq!(queue.with("GET /accounts/@/deals failed", TENANTS, None).group_count(), 2);
}

#[test]
fn ten_thousand_names_in_a_sentence_are_one_cause() {
    let syllables = ["ba", "ke", "li", "mo", "nu", "ra", "se", "ti", "vo", "zed"];
    let names: Vec<String> =
        (0..10_000).map(|n| [1, 10, 100, 1000].map(|place| syllables[n / place % 10]).concat()).collect();
    let names = names.join("|") + "|page|mark|price";
    for error in ["could not deliver to @ because the mailbox is full", "sadly @ left the building"] {
        assert_eq!(Queue::default().with(error, &names, None).group_count(), 1, "{error}");
    }
}

#[test]
fn an_absent_key_is_a_name() {
    assert_eq!(Queue::default().with("key not found: @", "vat|tier|x-ref", None).group_count(), 3);
}

#[test]
fn evidence_never_crosses_a_class_a_status_or_a_category() {
    for [one, other] in [["AError: [@] no", "BError: [@] no"], ["HTTP 401 [@]", "HTTP 503 [@]"]] {
        assert_eq!(Queue::default().with(one, "acme", TENANT).with(other, "hooli", TENANT).group_count(), 2);
    }
    assert_eq!(Queue::default().with(FULL, "acme|hooli|throttled-inc", TENANT).group_count(), 2);
}

#[test]
fn a_masked_value_is_never_an_example() {
    let queue =
        Queue::default().with(FULL, "acme|hooli", TENANT).with(FULL, "opensesame", Some(r#"{"secret": ["@"]}"#));
    assert_eq!(queue.group(2).merger.as_ref().unwrap().varies, ["acme", "hooli"]);
}

#[test]
fn a_merged_id_outlasts_its_members() {
    let id = Queue::default().with(FULL, "acme|hooli", TENANT).group(0).id.clone();
    assert_eq!(Queue::default().with(FULL, "wonka|tyrell|oscorp", TENANT).group(0).id, id);
    let last = Queue::default().with(FULL, "wonka", TENANT).with("[@] disk is full", "wonka", TENANT);
    assert_eq!(last.causes.members_of(&id), last.letters[..1]);
}

#[test]
fn the_operator_and_the_rules_overrule_evidence() {
    let mut queue = Queue::default().with(FULL, "acme|hooli", TENANT).with("disk is @", "full", None);
    let (merged, other) = (queue.group(0).id.clone(), queue.group(2).id.clone());
    let mut regrouping = Regrouping::default();
    regrouping.merge(&[merged.clone(), other]);
    queue.causes.regroup(&regrouping);
    assert_eq!(queue.group_count(), 1);
    for (id, count) in [(queue.group(0).id.clone(), 2), (merged, 3)] {
        regrouping.split(&id);
        queue.causes.regroup(&regrouping);
        assert_eq!(queue.group_count(), count);
    }

    let rule = Rule { contains: Some("acme".into()), group: Some("Acme".into()), ..Rule::default() };
    let queue = Queue { causes: Causes::new(vec![rule], Mask::default()), letters: Vec::new() };
    let queue = queue.with(FULL, "acme|hooli|wonka", TENANT);
    assert_eq!((queue.group(0).describe().as_str(), queue.group_count()), ("Acme", 2));
}

#[test]
fn regrouping_does_nothing_until_there_is_news() {
    let queue = Queue::default().with(FULL, "acme|hooli", TENANT);
    let before = queue.causes.get(queue.causes.shown_as(queue.letters[0])).clone();
    let queue = queue.with(FULL, "acme", TENANT);
    assert!(std::ptr::eq(queue.group(0), &raw const *before));
    assert_eq!(queue.with(FULL, "wonka", TENANT).group(0).merger.as_ref().unwrap().members.len(), 3);
}

#[test]
fn a_class_needs_no_module() {
    assert_eq!(Fingerprint::of("DeadlockDetected: try later").class.as_deref(), Some("DeadlockDetected"));
    assert_eq!(Fingerprint::of("Rejected: try later").class, None);
}

#[test]
fn a_chain_reads_from_its_cause_outwards() {
    let fingerprint = Fingerprint::of(TRACEBACK);
    assert_eq!(fingerprint.class.as_deref(), Some("TimeoutError"));
    assert_eq!(fingerprint.pattern, "timed out ← SyncError: could not sync ‹id›");
}

#[test]
fn a_status_is_reported_only_where_http_states_one() {
    for (error, status) in [
        ("Request failed with status code 503", Some(503)),
        ("404 Client Error: Not Found for url: /orders/7", Some(404)),
        (r#"{"statusCode": 429, "message": "slow down"}"#, Some(429)),
        ("expected status 200, got status 502", Some(502)),
        ("order 404 not found", None),
        ("no response after 500 ms", None),
        ("SMTP error 421 Service not available", None),
    ] {
        assert_eq!(Fingerprint::of(error).status, status, "{error}");
    }
}

#[test]
fn ids_do_not_change_between_releases() {
    assert_eq!(Fingerprint::of(TRACEBACK).id(), "3eef128a3550");
    assert_eq!(Fingerprint::of("HTTP 503 from 10.0.0.7").id(), "788bb91a0ece");
}

#[test]
fn an_empty_error_has_an_empty_fingerprint() {
    assert_eq!(Fingerprint::of(" \n"), Fingerprint { class: None, status: None, pattern: String::new() });
}

#[test]
fn an_errors_own_brackets_are_text() {
    let fingerprint = Fingerprint::of("expected <Order id=7> got <b>nil</b> ‹n›");
    let pieces = [Piece::Text("expected <Order id="), Piece::Placeholder("value"), Piece::Text("> got <b>nil</b> <n>")];
    assert_eq!(fingerprint.pieces().collect::<Vec<_>>(), pieces);
}

#[test]
fn errors_that_differ_beyond_the_cut_stay_apart() {
    let [email, zip] =
        ["email", "zip"].map(|field| Fingerprint::of(&format!("{}{field} is required", "so ".repeat(400))));
    assert_ne!(email, zip);
}

#[test]
fn the_headline_says_what_happened() {
    assert_eq!(headline(TRACEBACK), "TimeoutError: timed out");
    assert_eq!(headline("2026-03-01 10:00:00 ERROR [pool-1] disk is full"), "disk is full");
    assert_eq!(headline(r#"{"level": "error", "error": "order 7 is locked"}"#), "order 7 is locked");
    assert_eq!(
        headline("RuntimeException: no\n\tat a.B.c(B.java:1)\nCaused by: IOException: full"),
        "IOException: full"
    );
}

#[test]
fn frames_are_known_in_every_runtime() {
    for frame in [
        "  File \"/app/job.py\", line 3, in run",
        "    at async run (/app/job.js:3:9)",
        "\tat shop.Job.run(Job.java:3)",
        "\t... 12 more",
        "   at Shop.Job.Run() in /app/Job.cs:line 3",
        "\tfrom /app/job.rb:3:in 'Job#run'",
        "#0 /app/Job.php(3): run()",
        "main.run(0xc000012345)",
        "\t/app/job.go:3 +0x1d",
        "   4: shop::job::run",
    ] {
        assert!(is_frame(frame), "{frame}");
    }
    for line in ["at least one item is required", "KeyError: 'zip'", "job.rb:3:in 'run': boom (RuntimeError)", ""] {
        assert!(!is_frame(line), "{line}");
    }
}

#[test]
fn doubt_is_unknown() {
    assert_eq!(category("connect ECONNREFUSED 10.0.0.7:5432"), Category::Transient);
    assert_eq!(category("KeyError: 'timeout'"), Category::Permanent);
    assert_eq!(category("the inventory service is unavailable for item 7"), Category::Transient);
    for error in [
        "550 mailbox bob@x.com unavailable",
        "Product SKU-1 is unavailable",
        "",
        "HTTP 500",
        "ValueError: timeout must be positive",
        "HTTP 503: invalid credentials",
    ] {
        assert_eq!(category(error), Category::Unknown, "{error}");
    }
}

#[test]
fn what_an_error_says_outranks_its_status() {
    use Category::{Permanent, Transient, Unknown};
    for (error, expected) in [
        ("HTTP 409: version conflict on order 7", Transient),
        ("HTTP 400 Bad Request: deadlock detected", Transient),
        ("Invalid `prisma.order.create()` invocation: Can't reach database server at `db:5432`", Unknown),
        ("ThroughputExceededException: status code 400", Transient),
        ("HTTP 403 Forbidden: rate limit exceeded", Transient),
        ("HTTP 429: this call exceeds what is allowed", Transient),
        ("HTTP 429: quota exceeded for writes per minute", Transient),
        ("StaleObjectError: cannot save Order", Transient),
        ("HTTP 429: your credit balance is too low", Permanent),
        ("HTTP 409: invoice 7 already exists", Permanent),
        ("HTTP 409 Conflict", Permanent),
        ("HTTP 403: account 7 is locked", Permanent),
        ("FileNotFoundError: scan.pdf", Permanent),
        ("HTTP 429: quota exhausted", Unknown),
        ("HTTP 429: daily limit reached", Unknown),
        ("HTTP 429: invalid credentials", Unknown),
        ("HTTP 409: someone got there first", Unknown),
        ("HTTP 409: version conflict, and the name already exists", Unknown),
        ("HTTP 400: the socket timed out", Unknown),
        ("HTTP 400: the export is not ready", Unknown),
        ("HTTP 400: VERSION_MISMATCH", Unknown),
        ("could not serialize the order", Unknown),
        ("needs version 4.2.1", Unknown),
        ("invalid receipt: the lease expired", Unknown),
        ("CircuitBreakingException: batch too large for the heap", Unknown),
        ("this account is unavailable", Unknown),
        ("tenant acme: search is unavailable", Transient),
        ("java.util.ConcurrentModificationException", Unknown),
    ] {
        assert_eq!(category(error), expected, "{error}");
    }
}

/// Work that grew with the square of these lengths would not end.
#[test]
fn huge_errors_give_short_patterns() {
    for unit in [
        "x",
        "1 ",
        "{",
        "[{\"a\":",
        " '",
        "(\"",
        "AError: ",
        "a?/",
        "\n\tat a.B.c(B.java:1)",
        "\nCaused by: x",
        "\nword",
        "é ",
        "MSH|^~",
        "PID^1",
        "单1",
        "A1-.",
        "value too long: ",
        "key=a:b:",
        "DE89 ",
        "<Buffer ",
        ",\"",
    ] {
        let error = unit.repeat(1_000_000 / unit.len());
        assert!(Fingerprint::of(&error).pattern.len() <= 600);
        headline(&error);
    }
}

/// Errors from the sample, with stretches replaced by characters that mean something to the parser.
fn damaged_error() -> impl Strategy<Value = String> {
    let texts: Vec<_> = samples().into_iter().map(|sample| sample.text).collect();
    let noise = proptest::sample::select("\"'`{}[]()<>:=,.-_/\\@#?% \n\t\x1b0aE‹›é“”美€".chars().collect::<Vec<_>>());
    let edit = (any::<proptest::sample::Index>(), 0..12_usize, proptest::collection::vec(noise, 0..4));
    (proptest::sample::select(texts), proptest::collection::vec(edit, 0..12)).prop_map(|(text, edits)| {
        let mut chars: Vec<_> = text.chars().collect();
        for (index, len, noise) in edits {
            let start = index.index(chars.len() + 1);
            chars.splice(start..(start + len).min(chars.len()), noise);
        }
        chars.into_iter().collect()
    })
}

proptest! {
    #[test]
    fn any_text_gives_one_short_well_formed_line(error in prop_oneof![9 => damaged_error(), 1 => any::<String>()]) {
        let fingerprint = Fingerprint::of(&error);
        prop_assert!(fingerprint.pattern.len() <= 600 && !fingerprint.pattern.contains('\n'));
        for piece in fingerprint.pieces() {
            match piece {
                Piece::Text(text) => prop_assert!(!text.contains(['‹', '›'])),
                Piece::Placeholder(name) => prop_assert!(name.bytes().all(|byte| byte.is_ascii_lowercase())),
            }
        }
        prop_assert!(error.contains(headline(&error)));
        let mut queue = Queue::default();
        for word in ["Zoë Chen", "?", ""] {
            queue.add(&error.replacen(' ', &format!(" {word} "), 1), Some(&error));
        }
        queue.causes.regroup(&Regrouping::default());
        queue.causes.members_of("m0");
        error.lines().for_each(|line| _ = is_frame(line));
    }
}
