//! The labelled errors in `tests/fixtures`.
//!
//! `errors.jsonl` holds up to three errors for each cause: some from Ruby, PHP, Go, .NET, Java, Rust, Node and Python
//! code made to fail, and some (`app…`) written in the style of application messages. The data in them is invented, and
//! their causes and categories are model-labelled. The rules were tuned on them, so they guard against regressions and
//! do not predict quality on other errors.
//!
//! `held-out-errors.jsonl` was made in the same way after the rules were written. Tuning a rule to it, or to
//! `unfamiliar-errors.jsonl`, would spoil the figures in the docs.

use dlq_console::domain::letter::Category;

#[derive(serde::Deserialize)]
pub struct Sample {
    pub label: String,
    pub category: Option<Category>,
    pub text: String,
}

pub fn samples() -> Vec<Sample> {
    read(include_str!("../fixtures/errors.jsonl"))
}

pub fn read(lines: &str) -> Vec<Sample> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
