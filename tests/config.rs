//! The configuration: its errors, its examples, and its schema.

mod support;

use std::fs;

use dlq_console::backend::{FIRST_TYPES, TYPES};
use serde_json::{Value, json};

use support::{World, answer};

fn problem(config: &str) -> Option<String> {
    World::new().configure(config).err()
}

fn read(path: &str) -> String {
    fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn examples() -> Vec<String> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/configs")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

/// Every pointer into the value.
fn pointers(value: &Value) -> Vec<String> {
    let members = value.as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, inner)| (index.to_string(), inner));
    let below =
        |(step, inner)| [String::new()].into_iter().chain(pointers(inner)).map(move |rest| format!("/{step}{rest}"));
    members.chain(items).flat_map(below).collect()
}

/// The HL7 example with one value of its backend replaced.
fn hl7_with(key: &str, value: Value) -> String {
    let mut config: Value = serde_json::from_str(&read("examples/configs/hl7-engine.json")).unwrap();
    config["backends"][0][key] = value;
    config.to_string()
}

#[test]
fn an_error_names_the_key_and_the_near_miss() {
    for (config, expected) in [
        ("", "not valid JSON"),
        (r#"{"backends":[{"type":"demo"},]}"#, "line 1 column 30"),
        ("{}", r#""backends" is missing"#),
        (r#"{"backends":[]}"#, "at least one backend"),
        (r#"{"backends":[{"type":"bullboard","url":"/"}]}"#, r#"Did you mean "bull-board"?"#),
        (
            r#"{"backends":[{"type":"bull-board","uri":"/"}]}"#,
            r#""backends[0].uri" is not a known key. Did you mean "url"?"#,
        ),
        (r#"{"backends":[{"type":"bull-board","url":"javascript:x"}]}"#, r#""backends[0].url" must be"#),
        (r#"{"backends":[{"type":"bull-board","url":"/admin/queues#/"}]}"#, "must stop before any ? or #"),
        (r#"{"pollSeconds":0.1,"backends":[{"type":"demo"}]}"#, r#""pollSeconds" must be a number from 0.5 to 86400"#),
        (r#"{"readOnly":"true","backends":[{"type":"demo"}]}"#, r#""readOnly" must be true or false"#),
        (r#"{"readOnly":true,"readOnly":false,"backends":[{"type":"demo"}]}"#, r#""readOnly" is given twice"#),
        (
            r#"{"links":[{"label":"a","url":"https://{id}/"}],"backends":[{"type":"demo"}]}"#,
            r#""links[0].url" must begin"#,
        ),
        (r#"{"links":[{"label":"a","url":"https:///{id}"}],"backends":[{"type":"demo"}]}"#, "must begin"),
        (r#"{"links":[{"label":"a","url":"/\\{id}"}],"backends":[{"type":"demo"}]}"#, "must begin"),
        (r#"{"backends":[{"type":"bunqueue","url":"/","replay":true}]}"#, "is true, but must be one of: generated-ids"),
        (r#"{"rules":[{"match":{}}],"backends":[{"type":"demo"}]}"#, r#""rules[0].match" needs at least one"#),
    ] {
        let problem = problem(config).unwrap_or_default();
        assert!(problem.contains(expected), "{config}: {problem}");
    }
}

#[test]
fn a_mapping_that_could_reach_too_far_or_miss_letters_is_refused() {
    for (key, value, expected) in [
        ("discard", json!({"method":"DELETE","path":"/messages"}), r#""backends[0].discard.path" must use {id}"#),
        ("replay", json!({"method":"POST","path":"/m/{ID}"}), r#"Did you mean "id"?"#),
        ("replay", json!({"method":"GET","path":"/m/{id}"}), "must be one of: POST, PUT, PATCH, DELETE"),
        ("replay", json!({"method":"POST","path":"{id}"}), "must begin with /"),
        ("purge", json!({"method":"DELETE","path":"/q/{queue}"}), "may have: none"),
        ("list", json!({"path":"/m?limit={limit}"}), "letters would be missed"),
        ("list", json!({"path":"/m?after={cursor}"}), r#""backends[0].list.next" is missing"#),
        ("fields", json!({"id":"id"}), r#""backends[0].fields.id" must be a JSON Pointer"#),
        ("statuses", json!({"pending":["DEAD"],"succeeded":["dead"]}), "already means something else"),
    ] {
        let problem = problem(&hl7_with(key, value)).unwrap_or_default();
        assert!(problem.contains(expected), "{key}: {problem}");
    }
}

#[test]
fn the_shipped_configurations_and_those_in_the_docs_are_valid() {
    let pages = ["README.md", "docs/configuration.md", "docs/rest.md"].map(read);
    let blocks = pages
        .iter()
        .flat_map(|page| page.split("```json\n").skip(1))
        .map(|block| block.split("```").next().unwrap().to_owned());
    for config in examples()
        .into_iter()
        .chain([read("public/config.json")])
        .chain(blocks.filter(|block| block.contains("\"backends\"")))
    {
        assert_eq!(problem(&config), None, "{config}");
    }
}

#[test]
fn the_schema_has_exactly_the_keys_that_the_console_takes() {
    let schema: Value = serde_json::from_str(&read("public/config.schema.json")).unwrap();
    // The error for an unknown key lists the known ones.
    let assert_same = |described: &Value, config: Value| {
        let problem = problem(&config.to_string()).unwrap();
        let mut known: Vec<_> =
            problem.split("The keys here are: ").nth(1).unwrap().trim_end_matches('.').split(", ").collect();
        known.sort_unstable();
        assert_eq!(described["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), known);
    };
    let unknown = json!({ "stranger": 1 });
    assert_same(&schema, unknown.clone());
    let kinds = schema["properties"]["backends"]["items"]["oneOf"].as_array().unwrap();
    let described = |name: &str| kinds.iter().find(|kind| kind["properties"]["type"]["const"] == name).unwrap();
    for kind in TYPES {
        assert_same(described(kind.name), json!({ "backends": [{ "type": kind.name, "stranger": 1 }] }));
    }
    for key in ["queues", "list", "get", "fields", "statuses", "categories"] {
        assert_same(
            &described("rest")["properties"][key],
            serde_json::from_str(&hl7_with(key, unknown.clone())).unwrap(),
        );
    }
    assert_same(&schema["$defs"]["write"], serde_json::from_str(&hl7_with("replay", unknown)).unwrap());
}

/// Replaces each value of each example in turn, though never with `null`, which the console takes as absent. The
/// console may also refuse what a schema cannot express, such as a path that lacks a placeholder.
#[test]
fn the_schema_and_the_console_accept_the_same_files() {
    const BEYOND_THE_SCHEMA: [&str; 9] = [
        "must use {",
        "would be missed",
        "is missing",
        "must begin with a path",
        "needs \"method\"",
        "placeholder",
        "must stop before",
        "already means",
        "must begin",
    ];
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("config.json", serde_json::from_str(&read("public/config.schema.json")).unwrap()).unwrap();
    let schema = compiler.compile("config.json", &mut schemas).unwrap();
    let others = json!([true, -1, 0, 1, 1.5, 500, 5_000_000, "", "x", "/x", "#", "POST", "basic", [], ["/a", "/b"], {}, { "at": "/x" }, { "header": "X" }]);
    let mut differences = Vec::new();
    for example in examples() {
        let example: Value = serde_json::from_str(&example).unwrap();
        assert!(schemas.validate(&example, schema).is_ok(), "{example}");
        for (pointer, other) in pointers(&example)
            .iter()
            .flat_map(|pointer| others.as_array().unwrap().iter().map(move |other| (pointer, other)))
        {
            let mut config = example.clone();
            *config.pointer_mut(pointer).unwrap() = other.clone();
            let (problem, is_valid) = (problem(&config.to_string()), schemas.validate(&config, schema).is_ok());
            let is_beyond_the_schema =
                problem.as_ref().is_some_and(|problem| BEYOND_THE_SCHEMA.iter().any(|words| problem.contains(words)));
            if is_valid != problem.is_none() && !is_beyond_the_schema {
                differences.push(format!("{pointer} = {other}: {problem:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_loader_sends_early_what_the_console_reads_first() {
    let [kind] = FIRST_TYPES else { panic!("early.js knows one type") };
    let world = World::new();
    world.serve(|_| answer(200, r#"{"queues":[{"name":"QUEUE","counts":{"failed":1},"hasWorkers":true,"jobs":[]}]}"#));
    world.open(&json!({ "backends": [{ "type": kind.name, "url": "/" }] }).to_string());
    let (requests, script) = (world.requests.take(), read("public/early.js"));
    for (name, value) in [("FIRST_TYPE", kind.name), ("COUNTS", &requests[0].url), ("FIRST_PAGE", &requests[1].url)] {
        assert!(script.contains(&format!("const {name} = \"{value}\";")), "{name} should be {value}");
    }
}
