//! Which fingerprints are merged because of what other letters and their payloads show.

use dlq_console::domain::cause::{Causes, MergedBy, Regrouping, Rule};
use dlq_console::domain::secret::Mask;

use crate::queue::Queue;

const FULL: &str = "[@] export queue is full";
const TENANT: Option<&str> = Some(r#"{"shop": "@"}"#);
const TENANTS: &str = "acme|hooli|wonka|tyrell|oscorp|north-star";

#[test]
fn a_known_value_is_recognised_in_capitals_and_as_a_prefix() {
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
fn values_named_in_other_errors_make_their_whole_slot_data() {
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
fn a_varying_segment_does_not_merge_paths_that_differ_after_it() {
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
fn regrouping_does_nothing_until_there_is_new_evidence() {
    let queue = Queue::default().with(FULL, "acme|hooli", TENANT);
    let before = queue.causes.get(queue.causes.shown_as(queue.letters[0])).clone();
    let queue = queue.with(FULL, "acme", TENANT);
    assert!(std::ptr::eq(queue.group(0), &raw const *before));
    assert_eq!(queue.with(FULL, "wonka", TENANT).group(0).merger.as_ref().unwrap().members.len(), 3);
}
