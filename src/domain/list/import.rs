//! Reading a JSON Lines export back, so that its letters can be sent as new messages.

use crate::domain::format::json::Json;
use crate::domain::format::time;
use crate::domain::letter::{FetchedLetter, Identity, Letter};
use crate::domain::text::Text;

use serde_json::value::RawValue;

pub const LARGEST_FILE: usize = 100_000_000;

const EXPECTED: &str = "Choose a JSON Lines file from Export, or from a discard's download.";

/// To be asked before a file is read.
pub fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > LARGEST_FILE {
        return Err(format!(
            "The file has {} MB, and at most {} MB can be sent at once. Split it by lines.",
            bytes.div_ceil(1_000_000),
            LARGEST_FILE / 1_000_000
        ));
    }
    Ok(())
}

/// Also takes the letters spread over several lines each, or as one JSON list. An error names the line.
pub fn read_letters(text: &str) -> Result<Vec<FetchedLetter>, String> {
    check_size(text.len())?;
    let (text, mut letters) = (text.trim_start_matches('\u{feff}'), Vec::new());
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value =
            Json::from_raw(value.map_err(|error| format!("Line {} is not JSON. {EXPECTED}", error.line()))?.get());
        for entry in value.items().chain((!value.is_array()).then_some(value)) {
            let line = || text[..entry.raw().as_ptr() as usize - text.as_ptr() as usize].matches('\n').count() + 1;
            letters.push(read_letter(entry).map_err(|problem| format!("Line {} {problem}. {EXPECTED}", line()))?);
        }
    }
    if letters.is_empty() { Err(format!("The file has no letters. {EXPECTED}")) } else { Ok(letters) }
}

fn read_letter(entry: Json) -> Result<FetchedLetter, String> {
    let members: Vec<_> = entry.members().collect();
    let raw = |key: &str| members.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| *value);
    let get = |key: &str| raw(key).filter(|value| !value.is_null());
    let text = |key: &str| get(key).map(|value| Text::from(value.text()));
    let required = |key: &str| text(key).ok_or_else(|| format!("has no \"{key}\""));
    // The duplicate guard identifies a letter by its times, so an unreadable one must not be taken as absent.
    let moment = |key: &str| {
        get(key)
            .map(|value| time::from_server(value).ok_or_else(|| format!("has a \"{key}\" that is no time")))
            .transpose()
    };
    let letter = Letter {
        identity: Identity {
            id: required("id")?,
            queue: required("queue")?,
            created_at: moment("createdAt")?,
            failed_at: moment("failedAt")?,
            unread_stamps: None,
        },
        kind: text("type"),
        target: text("target"),
        handler: text("handler"),
        reason: text("reason"),
        error: text("error"),
        code: get("code").and_then(Json::count).and_then(|code| code.try_into().ok()),
        retries: get("retries").and_then(Json::count).map(|retries| retries as u32),
        ..Letter::default()
    };
    Ok(FetchedLetter {
        letter,
        payload: raw("payload").map(|payload| payload.raw().into()),
        ..FetchedLetter::default()
    })
}
