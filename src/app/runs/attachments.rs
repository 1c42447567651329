//! What belongs to a run and must not be in the log: the values that it writes, and the payloads that it destroys.

use std::cell::RefCell;
use std::collections::BTreeMap;

/// A key and its text. An empty text deletes the key.
pub type Attachment = (String, String);

/// Those that the log's store may not have.
#[derive(Default)]
pub struct UnstoredAttachments(RefCell<BTreeMap<String, String>>);

pub fn contents_key(run: &str) -> String {
    format!("contents/{run}/")
}

pub fn originals_prefix(run: &str) -> String {
    format!("original/{run}/")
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
