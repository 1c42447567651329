//! Data that is kept beside a run's records: the values that it writes, and the payloads that it destroys.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::domain::run::LETTERS_IN_A_PAGE;

/// A key and its text. An empty text deletes the key.
pub type Attachment = (String, String);

/// Attachments that are kept in memory, because the log's store must not hold payloads or secrets.
#[derive(Default)]
pub struct UnstoredAttachments(RefCell<BTreeMap<String, String>>);

pub fn contents_key(run: &str) -> String {
    format!("contents/{run}/")
}

pub const ORIGINALS_PREFIX: &str = "original/";

/// The prefix of the keys of all letters in the same page as `index`.
pub fn originals_prefix(run: &str, index: usize) -> String {
    format!("{ORIGINALS_PREFIX}{run}/{:05}/", index / LETTERS_IN_A_PAGE)
}

pub fn original_key(run: &str, index: usize) -> String {
    format!("{}{:03}", originals_prefix(run, index), index % LETTERS_IN_A_PAGE)
}

impl UnstoredAttachments {
    pub fn keep(&self, (key, text): Attachment) {
        self.0.borrow_mut().insert(key, text);
    }

    pub fn forget(&self, key: &str) {
        self.0.borrow_mut().remove(key);
    }

    pub fn read(&self, prefix: &str) -> Vec<String> {
        let all = self.0.borrow();
        all.range(prefix.to_owned()..)
            .take_while(|(key, _)| key.starts_with(prefix))
            .map(|(_, text)| text.clone())
            .collect()
    }
}
