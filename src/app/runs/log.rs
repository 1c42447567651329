//! Where runs are stored.

use futures_util::future::LocalBoxFuture;

/// Durable storage that all tabs share: numbered records, and texts under keys. An error is a phrase that says why
/// storage failed.
pub trait Log {
    /// Up to `most` of the records after the first `count`.
    fn read_records(&self, count: u64, most: usize) -> LocalBoxFuture<'_, Result<Vec<String>, String>>;

    /// The snapshots or attachments whose keys have this prefix, in key order.
    fn read_keyed(&self, prefix: String) -> LocalBoxFuture<'_, Result<Vec<String>, String>>;

    /// Stores all of it in one transaction, or nothing (`false`) if another tab has appended first.
    fn append(&self, append: Append) -> LocalBoxFuture<'_, Result<bool, String>>;

    /// Whether it may hold payloads and secrets. A browser's storage may not.
    fn keeps_payloads(&self) -> bool {
        false
    }
}

pub struct Append {
    /// How many records the log must hold for this to be stored.
    pub after: u64,
    pub records: Vec<String>,
    /// Snapshots and attachments, under their keys. An empty text deletes its key.
    pub keyed: Vec<(String, String)>,
    /// It must survive a power cut.
    pub is_durable: bool,
}
