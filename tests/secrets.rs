//! What the mask hides, and what it leaves readable.

use std::borrow::Cow;

use dlq_console::domain::cause::Causes;
use dlq_console::domain::format::json::{self, Json};
use dlq_console::domain::letter::Letter;
use dlq_console::domain::payload::Body;
use dlq_console::domain::secret::{HIDDEN, Mask};
use proptest::prelude::*;

fn mask() -> Mask {
    Mask::new(&["ssn".into()])
}

#[test]
fn knows_secret_keys_from_lookalikes() {
    for key in ["apiToken", "access_token", "X-Api-Key", "PASSWORD", "clientSecret", "Authorization", "patientSSN"] {
        assert!(mask().hides(key), "{key}");
    }
    for key in ["tokenCount", "shipping", "author", "passenger", "key", "className"] {
        assert!(!mask().hides(key), "{key}");
    }
}

#[test]
fn json_loses_its_secrets_and_nothing_else() {
    let payload =
        r#"{"n": 10.10, "ssn": {"a": [1]}, "body": "{\"token\":7}", "url": "/a?api_key=k1&b=2", "pin": null}"#;
    let masked = r#"{"n": 10.10, "ssn": "•", "body": "{\"token\":\"•\"}", "url": "/a?api_key=•&b=2", "pin": null}"#;
    assert_eq!(mask().json(payload).replace(HIDDEN, "•"), masked);
    assert!(matches!(mask().json(r#"{"at":"12:30"}"#), Cow::Borrowed(_)));
}

#[test]
fn headers_in_a_list_lose_their_secrets() {
    let headers =
        r#"[{"key": "X-Api-Key", "value": "k"}, {"name": "Host", "value": "a"}, ["h", "Bearer 0123456789abcdef"]]"#;
    let masked = r#"[{"key": "X-Api-Key", "value": "•"}, {"name": "Host", "value": "a"}, ["h", "Bearer •"]]"#;
    assert_eq!(mask().json(headers).replace(HIDDEN, "•"), masked);
}

#[test]
fn other_text_loses_its_secrets() {
    for (text, masked) in [
        ("<a><w:Password t=\"x\">p 1</w:Password><b>2</b></a>", "<a><w:Password t=\"x\">•</w:Password><b>2</b></a>"),
        ("<login user='a' password='p 1'/>", "<login user='a' password='•'/>"),
        ("<credentials><key>K</key></credentials>", "<credentials>•</credentials>"),
        ("Authorization=Bearer abc n=1", "Authorization=• n=1"),
        (r#"got {"password":"a\"b","credentials":{"u":1,"k":2},"n":1"#, r#"got {"password":"•","credentials":•,"n":1"#),
        ("Authorization: Bearer abc\nHost: a", "Authorization: •\nHost: a"),
        ("rejected {'ssn': '123', 'n': 1}", "rejected {'ssn': '•', 'n': 1}"),
    ] {
        assert_eq!(mask().text(text).replace(HIDDEN, "•"), masked);
    }
}

#[test]
fn errors_lose_their_secrets_by_key_or_by_shape() {
    for (text, masked) in [
        ("connect amqp://svc:Plum77x@mq.example failed", "connect amqp://svc:•@mq.example failed"),
        ("postgres://app:p/ss@w0rd@db:5432/shop", "postgres://app:•@db:5432/shop"),
        ("dial app:s3cret@tcp(db:3306)/shop", "dial app:•@tcp(db:3306)/shop"),
        ("sent\nx-api-key: k9xQ2mZ7\nCookie: sid=abc; theme=dark\nHost: a", "sent\nx-api-key: •\nCookie: •\nHost: a"),
        ("401 for Bearer eyJhbGciOi.eyJzdWIi.c2ln", "401 for Bearer •"),
        ("jwt eyJhbGciOiJIUzI1NiJ9.eyJzdWIi.c2ln.", "jwt •."),
        (r#"sent [{"name":"X-Api-Key","value":"k9x"}]"#, r#"sent [{"name":"X-Api-Key","value":"•"}]"#),
        ("login failed with password: hunter2x for ada", "login failed with password: • for ada"),
        ("login failed with password: hunter for ada", "login failed with password: • for ada"),
        ("Invalid key provided: sk_live_4eC39HqLyjWDarjt", "Invalid key provided: •"),
        ("bad ssn: 123, in {Password:hunter2}", "bad ssn: •, in {Password:•}"),
        ("GET https://a.example/f?sv=2&sig=Ab3%2Fx9Qz&n=1", "GET https://a.example/f?sv=2&sig=•&n=1"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY----- is bad",
            "-----BEGIN RSA PRIVATE KEY-----•-----END RSA PRIVATE KEY----- is bad",
        ),
    ] {
        assert_eq!(mask().text(text).replace(HIDDEN, "•"), masked);
    }
}

#[test]
fn errors_that_only_speak_of_secrets_stay_whole() {
    for text in [
        "InvalidToken: it expired",
        "password: must be 8 characters",
        "Unexpected token '<'",
        "https://a.example:8080/@ada",
        "duplicate key: order-17",
    ] {
        assert_eq!(mask().text(text), text);
    }
}

#[test]
fn a_cause_and_a_row_keep_no_piece_of_a_secret() {
    let error = "refused\n-----BEGIN PRIVATE KEY-----\nMIIBVQIBADANBg\n-----END PRIVATE KEY-----";
    assert_eq!(mask().excerpt(error, error.lines().nth(2).unwrap(), 5), HIDDEN);
    assert_eq!(
        mask().derived("login ‹url› Plum refused", "login ftp://a:Plum-7@b refused").replace(HIDDEN, "•"),
        "login ‹url› • refused"
    );
}

proptest! {
        #[test]
        fn masking_never_panics_and_keeps_json_valid(text in r#"(token|ssn|key|value|name|://|@|-u |-----BEGIN PRIVATE KEY|eyJaaaaaaaaaaaaaaa|Basic | is |[=:<>/"' \\é\n{\[]){0,20}"#) {
            let masked = mask().json(&json::quote(&text)).into_owned();
            prop_assert!(Json::parse(&masked).is_ok());
_ = (mask().excerpt(&text, text.trim_start_matches('é'), 9), mask().derived(&text, &text));
        }
    }

/// A line of `fixtures/secrets.jsonl`, which is model-written and model-labelled.
#[derive(serde::Deserialize)]
struct Sample {
    kind: String,
    text: String,
    secrets: Vec<String>,
    keep: Vec<String>,
}

impl Sample {
    /// The text as the details show it and, for an error, the title of its group.
    fn shown(&self) -> [String; 2] {
        let (mut causes, letter) =
            (Causes::default(), Letter { error: Some(self.text.as_str().into()), ..Letter::default() });
        let cause = causes.of(&letter, None);
        let whole = Body::of(&json::quote(&self.text).into()).masked(&Mask::default()).into_owned();
        if self.kind == "error" {
            [Mask::default().text(&self.text).into(), causes.get(cause).describe()]
        } else {
            [whole, String::new()]
        }
    }

    /// Ten characters of a secret count as all of it, unless they also stand elsewhere in the text.
    fn leaks(&self) -> bool {
        let (shown, rest) = (
            self.shown().concat(),
            self.secrets.iter().fold(self.text.clone(), |text, secret| text.replace(secret, "")),
        );
        self.secrets.iter().any(|secret| {
            let characters: Vec<_> = secret.chars().collect();
            let mut pieces = characters.windows(characters.len().min(10)).map(String::from_iter);
            pieces.any(|piece| shown.contains(&piece) && !rest.contains(&piece))
        })
    }
}

#[test]
fn on_samples_from_many_ecosystems_few_secrets_show_and_errors_stay_readable() {
    let samples: Vec<Sample> =
        include_str!("fixtures/secrets.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let those = |is_wrong: &dyn Fn(&Sample) -> bool| -> Vec<_> {
        samples.iter().filter(|sample| is_wrong(sample)).map(|sample| sample.shown().join(" ▸ ")).collect()
    };
    let leaks = those(&Sample::leaks);
    let unreadable = those(&|sample| sample.keep.iter().any(|needed| !sample.shown()[0].contains(needed)));
    let touched = those(&|sample| sample.secrets.is_empty() && sample.shown()[0] != sample.text);
    println!(
        "of {}: {} leak, {} lose a needed part, {} are masked needlessly",
        samples.len(),
        leaks.len(),
        unreadable.len(),
        touched.len()
    );
    assert!(
        leaks.len() <= 9 && unreadable.len() <= 21 && touched.len() <= 20,
        "{leaks:#?}\n{unreadable:#?}\n{touched:#?}"
    );
}
