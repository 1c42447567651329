//! What the audit log keeps of a cause.

use serde::{Deserialize, Serialize};

use super::causes::{Cause, UNREAD};
use super::constants::Constants;
use super::diagnosis::Diagnosis;
use super::fingerprint::Fingerprint;
use crate::domain::letter::Category;
use crate::domain::text::Text;

/// A cause as the audit log keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CauseNote {
    pub id: Text,
    pub class: Option<String>,
    pub category: Category,
    /// Its masked pattern. Version 1 of the log has neither this nor the count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// How many of the run's letters have it.
    #[serde(default)]
    pub count: usize,
    /// Its HTTP status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<u16>,
    /// The merger that evidence or a rule had put it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<Text>,
}

impl CauseNote {
    pub fn of(cause: &Cause, category: Category, count: usize) -> Self {
        let (id, Fingerprint { class, pattern, status }) = (cause.id.clone(), cause.fingerprint.clone());
        Self { id, class, category, pattern: Some(pattern), count, code: status, merged_into: None }
    }

    /// It stands for letters whose errors have not been read, and which may therefore have any cause.
    pub fn is_unread(&self) -> bool {
        self.pattern.as_deref() == Some(UNREAD)
    }

    /// As a cause of its own, for when no letter has it any more.
    pub fn cause(&self) -> Cause {
        let pattern = self.pattern.clone().unwrap_or_else(|| format!("(cause {})", self.id));
        Cause {
            id: self.id.clone(),
            fingerprint: Fingerprint { class: self.class.clone(), status: self.code, pattern },
            constants: Constants::default(),
            diagnosis: Diagnosis { category: self.category, reason: "the audit log says so", advice: "" },
            runbook: None,
            merger: None,
        }
    }
}
