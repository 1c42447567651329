//! Letters as CSV for a spreadsheet, and as JSON Lines that keep every payload exact.

use std::borrow::Cow;

use super::category::Category;
use super::causes::Cause;
use super::json::{self, quote};
use super::letter::{Letter, Status, Text};
use super::payload::Mask;
use super::time::to_iso;

const COLUMNS: [&str; 18] = [
    "id",
    "queue",
    "status",
    "category",
    "source",
    "target",
    "handler",
    "type",
    "sourceId",
    "correlationId",
    "class",
    "code",
    "reason",
    "retries",
    "createdAt",
    "failedAt",
    "cause",
    "error",
];

pub struct Exported<'a> {
    pub letter: &'a Letter,
    pub cause: &'a Cause,
    pub category: Category,
    pub status: Status,
}

impl Exported<'_> {
    /// With a byte order mark, without which Excel does not read UTF-8.
    pub fn csv_header() -> String {
        format!("\u{feff}{}", csv_row(&mut COLUMNS.into_iter().map(Cow::from)))
    }

    pub fn csv(&self, mask: &Mask) -> String {
        let masked = |(column, value): (&str, Option<String>)| {
            mask.error(mask.field(column, &value.unwrap_or_default())).into_owned().into()
        };
        csv_row(&mut COLUMNS.into_iter().zip(self.values()).map(masked))
    }

    /// `payload` is left out where it could not be read.
    pub fn json_line(&self, payload: Option<&Text>) -> String {
        let typed = |(column, value): (&'static str, Option<String>)| {
            Some((column, if matches!(column, "code" | "retries") { value? } else { quote(&value?) }))
        };
        let mut members: Vec<_> = COLUMNS.into_iter().zip(self.values()).filter_map(typed).collect();
        members.extend(self.letter.stack.as_ref().map(|stack| ("stack", quote(stack))));
        // Line breaks in JSON stand only between tokens, so dropping them changes no value.
        for (name, raw) in [("headers", self.letter.headers.as_ref()), ("payload", payload)] {
            members.extend(raw.map(|raw| (name, raw.replace(['\n', '\r'], ""))));
        }
        json::object(members) + "\n"
    }

    fn values(&self) -> [Option<String>; COLUMNS.len()] {
        let (letter, fingerprint) = (self.letter, &self.cause.fingerprint);
        let text = |text: &Option<Text>| text.as_deref().map(String::from);
        [
            Some(letter.identity.id.to_string()),
            Some(letter.identity.queue.to_string()),
            Some(self.status.label().into()),
            Some(self.category.label().into()),
            text(&letter.source),
            text(&letter.target),
            text(&letter.handler),
            text(&letter.kind),
            text(&letter.source_id),
            text(&letter.correlation_id),
            fingerprint.class.clone(),
            fingerprint.status.map(|code| code.to_string()),
            text(&letter.reason),
            letter.retries.map(|retries| retries.to_string()),
            letter.identity.created_at.map(to_iso),
            letter.identity.failed_at.map(to_iso),
            Some(self.cause.id.to_string()),
            text(&letter.error),
        ]
    }
}

pub fn csv_row(cells: &mut dyn Iterator<Item = Cow<str>>) -> String {
    let quoted =
        |cell: Cow<str>| format!("\"{}{}\"", if would_change(&cell) { "'" } else { "" }, cell.replace('"', "\"\""));
    cells.map(quoted).collect::<Vec<_>>().join(",") + "\r\n"
}

/// Whether a spreadsheet would run the cell as a formula, or take it for a number and lose digits.
fn would_change(cell: &str) -> bool {
    const MOST_EXACT_DIGITS: usize = 11;
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    cell.starts_with(['\t', '\r'])
        || cell.trim_start().starts_with(['=', '+', '-', '@'])
        || (is_digits(cell) && (cell.len() > MOST_EXACT_DIGITS || (cell.len() > 1 && cell.starts_with('0'))))
        || is_short_date_or_decimal(cell)
        || cell.split_once(['e', 'E']).is_some_and(|(digits, exponent)| is_digits(digits) && is_digits(exponent))
}

/// `1-2` and `3/4` would become dates, and `1.10` would lose its zero.
fn is_short_date_or_decimal(cell: &str) -> bool {
    let is_mark = |c: char| matches!(c, '.' | '-' | '/' | ':');
    cell.len() <= 10 && cell.contains(is_mark) && cell.chars().all(|c| c.is_ascii_digit() || is_mark(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_stay_text_in_a_spreadsheet() {
        let cells = ["=1+1", " @x", "9007199254740993", "007", "12e3", "1-2", "17", "a \"b\",\nc"];
        assert_eq!(
            csv_row(&mut cells.into_iter().map(Cow::from)),
            "\"'=1+1\",\"' @x\",\"'9007199254740993\",\"'007\",\"'12e3\",\"'1-2\",\"17\",\"a \"\"b\"\",\nc\"\r\n"
        );
    }
}
