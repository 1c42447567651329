//! Replays that do not send the dead letter unchanged: an edited payload, or a message from a file.

use serde::{Deserialize, Serialize};

use crate::domain::format::json::encode;
use crate::domain::payload::{Change, digest, edit};
use crate::domain::secret::Mask;
use crate::domain::text::Text;

const CHANGED: &str = "Its payload is no longer the one that was previewed.";
const NOT_KEPT: &str = "What was to be sent was only in the tab that began this run. Begin it again.";

/// The kind of repair, as the log records it. The values that it writes are in [`Contents`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Repair {
    /// With the paths that are changed.
    Fix(Vec<String>),
    FromFile,
}

/// The values that a repair writes. They are no part of the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Contents {
    Changes(Vec<Change>),
    /// One for each of the run's targets.
    Messages(Vec<NewMessage>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewMessage {
    pub kind: Option<Text>,
    pub payload: Text,
}

/// A payload as it was previewed, and as it is to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digests {
    pub before: Text,
    pub after: Text,
}

/// How far a letter's edit has come, where that is a request of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum EditState {
    #[default]
    Unedited,
    /// Recorded, and perhaps carried out.
    Editing,
    Edited,
}

impl Contents {
    /// Whether it holds no whole payload and no secret, so that a browser may store it until the run is over.
    pub fn is_plain(&self, mask: &Mask) -> bool {
        let is_plain = |change: &Change| {
            let written = encode(change);
            !matches!(change, Change::Rewrite(_)) && !mask.hides_path(change.path()) && mask.json(&written) == written
        };
        matches!(self, Self::Changes(changes) if changes.iter().all(is_plain))
    }

    pub fn message(contents: Option<&Self>, index: usize) -> Result<NewMessage, &'static str> {
        let Some(Self::Messages(messages)) = contents else { return Err(NOT_KEPT) };
        messages.get(index).cloned().ok_or(NOT_KEPT)
    }
}

impl Digests {
    /// What the payload that has just been read must become. `None` if it has been edited already.
    pub fn next_payload(&self, current: &str, contents: Option<&Contents>) -> Result<Option<Text>, &'static str> {
        match (digest(current), contents) {
            (now, _) if now == self.after => Ok(None),
            (now, _) if now != self.before => Err(CHANGED),
            (_, Some(Contents::Changes(changes))) => {
                let edited = edit(current, changes).ok().filter(|edited| digest(&edited.payload) == self.after);
                Ok(Some(edited.ok_or(CHANGED)?.payload.into()))
            }
            _ => Err(NOT_KEPT),
        }
    }
}
