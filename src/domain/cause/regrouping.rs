//! Merging and splitting causes by hand.

use crate::domain::text::Text;

/// The operator's say in what is shown as one, by cause id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Regrouping {
    pub merged: Vec<Vec<String>>,
    pub split: Vec<String>,
}

impl Regrouping {
    pub(super) fn id_of(merged: &[String]) -> String {
        merged.join("+")
    }

    /// Shows the causes as one. Those that the operator merged before are taken in.
    pub fn merge(&mut self, ids: &[Text]) {
        self.merged.retain(|earlier| !ids.iter().any(|id| **id == Self::id_of(earlier)));
        self.merged.push(ids.iter().flat_map(|id| id.split('+')).map(String::from).collect());
    }

    /// Shows a merger's members apart.
    pub fn split(&mut self, id: &str) {
        match self.merged.iter().position(|merged| Self::id_of(merged) == id) {
            Some(position) => drop(self.merged.remove(position)),
            None => self.split.push(id.into()),
        }
    }
}
