//! What one error's text is reduced to. In the tables, `@` marks the part that varies.

use dlq_console::domain::cause::fingerprint::{Fingerprint, Piece, headline, is_frame};

const TRACEBACK: &str = "Traceback (most recent call last):
  File \"/app/net.py\", line 7, in read
    return socket.recv(size)
TimeoutError: timed out

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File \"/app/sync.py\", line 20, in run
    raise SyncError(order) from error
shop.SyncError: could not sync ORD-1042";

fn fingerprints(template: &str, parts: [&str; 2]) -> [Fingerprint; 2] {
    parts.map(|part| Fingerprint::of(&template.replace('@', part)))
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
        let [one, other] = fingerprints(template, [one, other]);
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
        let [one, other] = fingerprints(template, [one, other]);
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
        let [one, other] = fingerprints(template, [one, other]);
        assert_ne!(one, other);
    }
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
