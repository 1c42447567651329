//! Works out what a write must carry, from the letter as it was just read.

use crate::domain::cause::CauseNote;
use crate::domain::letter::{Action, BackendProfile, Editing, FetchedLetter};
use crate::domain::list::Exported;
use crate::domain::run::{Contents, Intent, NewMessage, Target};
use crate::domain::text::Text;

const NO_PAYLOAD: &str = "Its payload could not be read, and the request must carry it.";

#[derive(Clone, Default)]
pub struct Prepared {
    pub payload: Option<Text>,
    /// The type of a new message.
    pub kind: Option<Text>,
    pub needs_edit: bool,
    /// The letter as it is now, if the write will destroy its payload.
    pub original: Option<FetchedLetter>,
}

/// `seen` is `None` for a letter from a file. `Err` says why the letter must be skipped.
pub fn prepare(
    intent: &Intent,
    (index, target): (usize, &Target),
    seen: Option<FetchedLetter>,
    contents: Option<&Contents>,
    profile: &BackendProfile,
) -> Result<Prepared, &'static str> {
    if intent.is_from_file() {
        profile.adding?;
        let NewMessage { kind, payload } = Contents::message(contents, index)?;
        return Ok(Prepared { payload: Some(payload), kind, ..Prepared::default() });
    }
    if intent.action != Action::Replay {
        return Ok(Prepared { original: seen, ..Prepared::default() });
    }
    // An adapter gives `null` for a payload that it did not find, and that must not be written back.
    let current =
        seen.as_ref().and_then(|seen| seen.payload.clone()).filter(|payload| &**payload != "null").ok_or(NO_PAYLOAD);
    let edited = match &target.digests {
        Some(digests) => profile.editing.and(digests.next_payload(&current.clone()?, contents))?,
        None => None,
    };
    let is_carried = profile.editing == Ok(Editing::WithReplay);
    Ok(Prepared {
        needs_edit: edited.is_some() && !is_carried,
        original: seen.filter(|_| edited.is_some()),
        payload: if is_carried && edited.is_none() { Some(current?) } else { edited },
        kind: None,
    })
}

/// As a line of a JSON Lines export, so that it can be sent again from a file.
pub fn original_line(FetchedLetter { letter, payload, status, .. }: &FetchedLetter, cause: &CauseNote) -> String {
    Exported { letter, cause: &cause.cause(), category: cause.category, status: *status, values: Vec::new() }
        .json_line(payload.as_ref())
}
