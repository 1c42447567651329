//! Editing a payload without touching its other bytes, and reading an exported file back.

use dlq_console::domain::format::json::{Json, quote};
use dlq_console::domain::list::import::{LARGEST_FILE, check_size, read_letters};
use dlq_console::domain::payload::{Change, Mismatch, digest, edit, has_long_number};
use proptest::prelude::*;

fn set(payload: &str, path: &str, only_where: &str, value: &str) -> Result<String, Mismatch> {
    edit(payload, &[Change::set(path, only_where, value)]).map(|edited| edited.payload)
}

fn remove(payload: &str, path: &str) -> String {
    edit(payload, &[Change::Remove { path: path.into(), only_where: String::new() }]).unwrap().payload
}

/// JSON that a parser and printer would not give back as it is. It has no key `at`.
fn awkward_value() -> impl Strategy<Value = String> {
    let leaves = [
        "9007199254740993",
        "10.10",
        "-0",
        "1E+400",
        "null",
        r#""UK""#,
        r#""\u00e9\/é\ud83d\ude00""#,
        r#""\ud83d}\"""#,
        r#""{\"x\": \"UK\"}""#,
    ];
    prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(|items| format!("[{}]", items.join(" ,"))),
            prop::collection::vec(("[zaA]", inner), 0..3).prop_map(|members| format!(
                "{{{}}}",
                members.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect::<Vec<_>>().join(",\n")
            )),
        ]
    })
}

/// The ways in which servers escape JSON inside a string.
fn embed(json: &str, style: usize) -> String {
    let quoted = quote(json);
    if style == 0 { quoted } else { quoted.replace('é', "\\u00E9").replace('{', "\\u007b") }
}

proptest! {
    #[test]
    fn only_the_bytes_at_the_path_change(
        [before, after, outer] in prop::array::uniform3(awkward_value()),
        (space, key) in ("[ \t\r\n]{0,2}", prop::sample::select(vec!["at", "\\u0061t"])),
        (depth, style, is_doubled) in (0..3_usize, 0..2_usize, any::<bool>()),
    ) {
        let payload_with = |value: &str| {
            let member = format!("\"{key}\"{space}:{space}{value}{space}");
            let twin = if is_doubled { format!(",{member}") } else { String::new() };
            let inner = format!("{{\"z\":{before},{member},\"z\":{after}{twin}}}");
            format!("{{\"z\":{outer},\"body\":{}}}", (0..depth).fold(inner, |json, _| embed(&json, style)))
        };
        prop_assert_eq!(set(&payload_with(r#""UK""#), "body.at", "UK", "GB"), Ok(payload_with(r#""GB""#)));
    }

    #[test]
    fn a_removal_leaves_the_other_members_as_they_were(members in prop::collection::vec((any::<bool>(), awkward_value()), 0..5)) {
        let object = |keeps_all: bool| {
            let kept = members.iter().filter(|(is_removed, _)| keeps_all || !is_removed);
            let written: Vec<_> = kept.map(|(is_removed, value)| format!("\"{}\": {value}", if *is_removed { "at" } else { "k" })).collect();
            format!("{{{}}}", written.join(", "))
        };
        prop_assume!(object(true) != object(false));
        prop_assert_eq!(remove(&object(true), "at"), object(false));
    }

    #[test]
    fn any_change_leaves_valid_json(payload in awkward_value(), path in "[zaAx01.]{1,6}", value in r#"[é"\\1{ ]{1,4}"#) {
        for change in [Change::set(&path, "", &value), Change::Remove { path, only_where: String::new() }, Change::Replace { old: "é".into(), new: value }] {
            if let Ok(edited) = edit(&payload, &[change]) {
                prop_assert!(Json::parse(&edited.payload).is_ok(), "{}", edited.payload);
            }
        }
    }
}

#[test]
fn a_list_stands_for_its_items_unless_a_number_picks_one() {
    let payload = r#"{"items":[{"n":1},{"n":2},{"n":1}],"a.b":1}"#;
    assert_eq!(set(payload, "items.n", "1", "7").unwrap(), r#"{"items":[{"n":7},{"n":2},{"n":7}],"a.b":1}"#);
    assert_eq!(
        set(payload, "payload.items.2.n", "", "007").unwrap(),
        r#"{"items":[{"n":1},{"n":2},{"n":"007"}],"a.b":1}"#
    );
    assert_eq!(remove(&remove(payload, "items.1"), "a.b"), r#"{"items":[{"n":1},{"n":1}]}"#);
}

#[test]
fn a_payload_that_does_not_change_says_why() {
    let payload = r#"{"country":"FR"}"#;
    assert_eq!(set(payload, "Country", "", "GB"), Err(Mismatch::Lacks("Country".into())));
    assert_eq!(set(payload, "country", "UK", "GB"), Err(Mismatch::OtherValue));
    assert_eq!(set(payload, "country", "", "FR"), Err(Mismatch::AlreadySo));
    assert_eq!(edit(payload, &[Change::Replace { old: "FR".into(), new: "GB".into() }]), Err(Mismatch::NotText));
}

#[test]
fn text_is_replaced_between_the_escapes_that_were_there() {
    let change = Change::Replace { old: "|UK\r".into(), new: "|\"GB\"\r".into() };
    assert_eq!(edit(r#""MSH|\u00e9\/|UK\u000dPID""#, &[change]).unwrap().payload, r#""MSH|\u00e9\/|\"GB\"\rPID""#);
}

#[test]
fn a_masked_value_a_bad_path_and_broken_json_are_refused() {
    for change in [
        Change::set("token", "", "••••••"),
        Change::set("/a/b", "", "1"),
        Change::set(" ", "", "1"),
        Change::set("a", "", r#"{"b":1"#),
        Change::Rewrite("{".into()),
    ] {
        assert!(change.check().is_err(), "{change:?}");
    }
}

#[test]
fn a_digest_ignores_formatting_but_not_content() {
    assert_eq!(digest(r#"{"a": 10.10, "b": "\u00e9"}"#), digest(r#"{"a":10.1,"b":"é"}"#));
    for other in [r#"{"a":"100"}"#, r#"{"a":1}"#, r#"{"a":[100]}"#, r#"{"b":100}"#] {
        assert_ne!(digest(r#"{"a":100}"#), digest(other));
    }
}

#[test]
fn a_number_is_long_if_javascript_could_round_it() {
    let numbers =
        ["9007199254740991", "10.25", r#""9007199254740993""#, "9007199254740992", "1e400", "0.12345678901234567"];
    assert_eq!(numbers.map(|number| has_long_number(&format!("[{number}]"))), [false, false, false, true, true, true]);
}

const EXPORTED: [&str; 2] = [
    r#"{"id":"1","queue":"q","failedAt":"2027-01-02T08:00:00Z","payload":{"n":10.10}}"#,
    r#"{"id":"2","queue":"q","payload":null}"#,
];

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let [a, b] = EXPORTED;
    let clean = read_letters(&format!("{a}\n{b}\n")).unwrap();
    assert_eq!(
        clean.iter().map(|read| read.payload.as_deref().unwrap()).collect::<Vec<_>>(),
        [r#"{"n":10.10}"#, "null"]
    );
    for variant in [
        format!("\u{feff}{a}\r\n\r\n  {b}"),
        format!("[\n{a},\n{b}\n]"),
        format!(
            "{}\n{b}",
            a.replace(",\"", ",\n  \"").replace("\"id\":\"1\"", "\"ID\":1").replace("08:00:00Z", "09:00:00+01:00")
        ),
    ] {
        assert_eq!(read_letters(&variant).unwrap(), clean, "{variant}");
    }
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    let [a, b] = EXPORTED;
    for (file, problem) in [
        (format!("Export of Monday\n{a}"), "Line 1 is not JSON"),
        (format!("{a}\n{}", &b[..20]), "Line 2 is not JSON"),
        (format!("{a}\n\n{}", b.replace("queue", "topic")), "Line 3 has no \"queue\""),
        (a.replace("2027-01-02T08:00:00Z", "Monday"), "Line 1 has a \"failedAt\" that is no time"),
        ("\n".into(), "The file has no letters"),
    ] {
        assert!(read_letters(&file).unwrap_err().starts_with(problem), "{problem}");
    }
    assert!(check_size(LARGEST_FILE + 1).unwrap_err().contains("at most 100 MB"));
}
