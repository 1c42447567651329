//! Which configured backend a stored run was on, after the configuration has changed.

use serde::{Deserialize, Serialize};

use crate::domain::text::Text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BackendId {
    pub name: String,
    /// The configuration gives the name, which otherwise comes from the type.
    pub is_named: bool,
    /// Its type, its address, and `route` with its query.
    pub address: Text,
    /// The path that tells it from another backend of its type at the same address.
    pub route: String,
}

impl BackendId {
    /// Whether a stored address is this one, but for the query of its list.
    pub fn is_at(&self, address: &str) -> bool {
        self.address.split('?').next() == address.split('?').next()
    }

    /// The backend at a stored address; failing that, the one of its type that has kept its name.
    pub fn owner_of(address: &str, name: &str, backends: &[Self]) -> Option<usize> {
        let has_name = |backend: &Self| backend.name == name;
        let has_moved = |backend: &Self| {
            let without_query = address.split('?').next().unwrap_or_default();
            has_name(backend)
                && backend.address.split(' ').next() == address.split(' ').next()
                && (backend.is_named || without_query.ends_with(&backend.route))
        };
        let find = |fits: &dyn Fn(&Self) -> bool| backends.iter().position(fits);
        find(&|backend| *backend.address == *address && has_name(backend))
            .or_else(|| find(&|backend| *backend.address == *address))
            .or_else(|| find(&has_moved))
    }
}
