//! Huge and damaged errors are read quickly and without a panic.

use dlq_console::domain::cause::Regrouping;
use dlq_console::domain::cause::fingerprint::{Fingerprint, Piece, headline, is_frame};
use proptest::prelude::*;

use crate::queue::Queue;
use crate::samples::samples;

/// A quadratic algorithm would never finish on these megabytes.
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
