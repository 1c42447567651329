//! A browser profile: the log that its tabs share.

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;

use dlq_console::app::Append;
use dlq_console::domain::run::{Ledger, Record};

#[derive(Default)]
pub struct Profile {
    pub records: RefCell<Vec<String>>,
    pub snapshots: RefCell<BTreeMap<String, String>>,
    /// Why the log refuses writes, while it does.
    pub problem: RefCell<Option<String>>,
    /// How many records a power cut would leave.
    pub durable: Cell<usize>,
    /// How much text has been read from it.
    pub bytes_read: Cell<usize>,
    ledger: RefCell<Ledger>,
}

impl Profile {
    pub fn append(&self, append: Append) -> Result<bool, String> {
        self.problem.borrow().clone().map_or(Ok(()), Err)?;
        let mut records = self.records.borrow_mut();
        if records.len() as u64 != append.after {
            return Ok(false);
        }
        records.extend(append.records);
        for (key, text) in append.keyed {
            let mut keyed = self.snapshots.borrow_mut();
            if text.is_empty() {
                keyed.remove(&key)
            } else {
                keyed.insert(key, text)
            };
        }
        if append.is_durable {
            self.durable.set(records.len());
        }
        Ok(true)
    }

    /// The log folded from its first record, with no snapshot.
    pub fn ledger(&self) -> Ref<'_, Ledger> {
        let known = self.ledger.borrow().record_count() as usize;
        for record in &self.records.borrow()[known..] {
            self.ledger.borrow_mut().apply(Record::decode(record).unwrap());
        }
        self.ledger.borrow()
    }
}
