//! Which errors are called transient, permanent or unknown.

use dlq_console::domain::cause::diagnose;
use dlq_console::domain::cause::fingerprint::Fingerprint;
use dlq_console::domain::letter::Category;

use crate::samples::samples;

fn category(error: &str) -> Category {
    diagnose(&Fingerprint::of(error)).category
}

#[test]
fn no_permanent_error_in_the_sample_is_called_transient() {
    for sample in samples().iter().filter(|sample| sample.category == Some(Category::Permanent)) {
        assert_ne!(category(&sample.text), Category::Transient, "{}", sample.text);
    }
}

#[test]
fn a_clear_sign_decides_the_category() {
    assert_eq!(category("connect ECONNREFUSED 10.0.0.7:5432"), Category::Transient);
    assert_eq!(category("KeyError: 'timeout'"), Category::Permanent);
    assert_eq!(category("the inventory service is unavailable for item 7"), Category::Transient);
}

#[test]
fn an_error_with_no_clear_sign_is_unknown() {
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
