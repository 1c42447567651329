//! Whether a dead letter is worth replaying as it is.

use serde::{Deserialize, Serialize};

/// What a replay is likely to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// Worth replaying.
    Transient,
    /// Needs a fix first.
    Permanent,
    /// The error does not say.
    Unknown,
}

impl Category {
    pub const ALL: [Self; 3] = [Self::Transient, Self::Permanent, Self::Unknown];

    pub fn label(self) -> &'static str {
        match self {
            Self::Transient => "Transient",
            Self::Permanent => "Permanent",
            Self::Unknown => "Unknown",
        }
    }
}
