//! Letters as CSV for a spreadsheet, and as JSON Lines that keep every payload exact.

use std::borrow::Cow;

use crate::domain::cause::Cause;
use crate::domain::format::csv::csv_row;
use crate::domain::format::json::{self, quote};
use crate::domain::format::time::to_iso;
use crate::domain::inventory::{FieldValue, PayloadColumn};
use crate::domain::letter::{Category, Letter, Status};
use crate::domain::secret::{HIDDEN, Mask};
use crate::domain::text::Text;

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
    /// Its value in each payload column.
    pub values: Vec<FieldValue>,
}

pub struct Csv<'a> {
    mask: &'a Mask,
    /// By column: the configuration masks it by name.
    is_hidden: [bool; COLUMNS.len()],
}

impl<'a> Csv<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { mask, is_hidden: COLUMNS.map(|column| mask.hides(column)) }
    }

    /// With a byte order mark, without which Excel does not read UTF-8.
    pub fn header(columns: &[PayloadColumn]) -> String {
        let names = COLUMNS.into_iter().chain(columns.iter().map(|column| column.name.as_str()));
        format!("\u{feff}{}", csv_row(&mut names.map(Cow::from)))
    }

    pub fn row(&self, letter: &Exported) -> String {
        let fields = letter.fields();
        let cell = |column: usize| match (COLUMNS[column], fields[column].as_deref()) {
            (_, None | Some("")) => "".into(),
            ("id", Some(id)) => id.into(),
            _ if self.is_hidden[column] => HIDDEN.into(),
            // The console wrote these itself.
            ("status" | "category" | "retries" | "createdAt" | "failedAt" | "cause", Some(value)) => value.into(),
            (_, Some(value)) => self.mask.text(value),
        };
        let from_payload =
            letter.values.iter().map(|value| if *value == FieldValue::Absent { "" } else { value.label() }.into());
        csv_row(&mut (0..COLUMNS.len()).map(cell).chain(from_payload))
    }
}

impl Exported<'_> {
    /// `payload` is left out where it could not be read.
    pub fn json_line(&self, payload: Option<&Text>) -> String {
        let typed = |(column, value): (&'static str, Option<String>)| {
            Some((column, if matches!(column, "code" | "retries") { value? } else { quote(&value?) }))
        };
        let mut members: Vec<_> = COLUMNS.into_iter().zip(self.fields()).filter_map(typed).collect();
        members.extend(self.letter.stack.as_ref().map(|stack| ("stack", quote(stack))));
        // Line breaks in JSON stand only between tokens, so dropping them changes no value.
        for (name, raw) in [("headers", self.letter.headers.as_ref()), ("payload", payload)] {
            members.extend(raw.map(|raw| (name, raw.replace(['\n', '\r'], ""))));
        }
        json::object(members) + "\n"
    }

    fn fields(&self) -> [Option<String>; COLUMNS.len()] {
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
