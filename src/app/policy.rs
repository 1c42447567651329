//! Whether the console may write at all.

use std::cell::Cell;

use crate::domain::letter::Capability;

pub struct WritePolicy {
    is_read_only_by_config: bool,
    is_read_only_by_host: Cell<bool>,
}

impl WritePolicy {
    pub fn new(is_read_only: bool) -> Self {
        Self { is_read_only_by_config: is_read_only, is_read_only_by_host: Cell::new(false) }
    }

    /// A host can forbid writes, but cannot allow what the configuration forbids.
    pub fn set_read_only(&self, is_read_only: bool) {
        self.is_read_only_by_host.set(is_read_only);
    }

    pub fn allows_writes(&self) -> Capability {
        if self.is_read_only_by_config || self.is_read_only_by_host.get() {
            Err("This console is read-only.")
        } else {
            Ok(())
        }
    }
}
