//! A queue of errors for the tests to group.

use std::collections::BTreeSet;

use dlq_console::domain::cause::{Cause, CauseRef, Causes, Regrouping};
use dlq_console::domain::letter::Letter;

/// Letters, grouped as the console groups them.
#[derive(Default)]
pub struct Queue {
    pub causes: Causes,
    pub letters: Vec<CauseRef>,
}

impl Queue {
    /// Adds a letter for each of the `|`-separated `words`, with that word in place of `@` in the error and the
    /// payload.
    pub fn with(mut self, error: &str, words: &str, payload: Option<&str>) -> Self {
        for word in words.split('|') {
            self.add(&error.replace('@', word), payload.map(|payload| payload.replace('@', word)).as_deref());
        }
        self.causes.regroup(&Regrouping::default());
        self
    }

    pub fn add(&mut self, error: &str, payload: Option<&str>) {
        self.letters.push(self.causes.of(&Letter { error: Some(error.into()), ..Letter::default() }, payload));
    }

    pub fn group(&self, letter: usize) -> &Cause {
        self.causes.get(self.causes.shown_as(self.letters[letter]))
    }

    pub fn group_count(&self) -> usize {
        (0..self.letters.len()).map(|letter| &self.group(letter).id).collect::<BTreeSet<_>>().len()
    }
}
