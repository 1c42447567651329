//! The values that have never varied among a cause's errors. They are shown in place of their placeholders.

use super::fingerprint::{Fingerprint, Piece};

const LONGEST_VALUE: usize = 48;
/// Looking further into an error would cost more than it finds.
const LONGEST_ERROR: usize = 2000;

/// The value of each placeholder of a pattern, or `None` once it has varied. Empty when all have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constants(Vec<Option<Box<str>>>);

impl Constants {
    /// `masked` is the error with its secrets hidden. A value that differs there is a secret, and is not kept.
    pub fn new(fingerprint: &Fingerprint, error: &str, masked: &str) -> Self {
        let mut constants = Self(
            fingerprint
                .values_in(error)
                .into_iter()
                .map(|value| value.filter(|value| !value.contains('‹')).map(Box::from))
                .collect(),
        );
        constants.keep_those_in(fingerprint, masked);
        constants
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Forgets the constants that have another value in `error`, and says whether there were any.
    pub fn keep_those_in(&mut self, fingerprint: &Fingerprint, error: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut has_varied = false;
        for (constant, value) in self.0.iter_mut().zip(fingerprint.values_in(error)) {
            has_varied |= constant.take_if(|constant| Some(&**constant) != value).is_some();
        }
        if self.0.iter().all(Option::is_none) {
            self.0 = Vec::new();
        }
        has_varied
    }

    /// The pattern, with each constant in place of its placeholder.
    pub fn fill<'a>(&'a self, fingerprint: &'a Fingerprint) -> impl Iterator<Item = Piece<'a>> {
        let mut constants = self.0.iter();
        fingerprint.pieces().map(move |piece| match piece {
            Piece::Placeholder(_) => constants.next().and_then(Option::as_deref).map_or(piece, Piece::Text),
            Piece::Text(_) => piece,
        })
    }

    /// The constants of a merged pattern, given each member's pattern and constants.
    pub fn shared_by<'a>(merged: &Fingerprint, members: impl Iterator<Item = (&'a Fingerprint, &'a Self)>) -> Self {
        let mut texts = members.map(|(fingerprint, constants)| {
            constants.fill(fingerprint).map(|piece| piece.text().unwrap_or("‹›")).collect::<String>()
        });
        let first = texts.next().unwrap_or_default();
        let mut shared = Self::new(merged, &first, &first);
        while let Some(text) = texts.next().filter(|_| !shared.is_empty()) {
            shared.keep_those_in(merged, &text);
        }
        shared
    }
}

impl Fingerprint {
    /// What each placeholder stands for in an error, where the text around it can be found as it is.
    pub fn values_in<'a>(&self, error: &'a str) -> Vec<Option<&'a str>> {
        let error = &error[..error.floor_char_boundary(LONGEST_ERROR)];
        // `is_in_step` holds while `rest` begins exactly where the last piece ended.
        let (mut values, mut rest, mut is_in_step) = (Vec::new(), error, false);
        let mut pieces = self.pieces().peekable();
        while let Some(piece) = pieces.next() {
            if let Piece::Text(text) = piece {
                let after = rest.split_once(text).map(|(_, after)| after);
                (rest, is_in_step) = (after.unwrap_or(rest), after.is_some());
                continue;
            }
            let next = pieces.peek().and_then(|next| next.text());
            let value = next.map_or_else(|| rest.lines().next(), |next| Some(rest.split_once(next)?.0));
            let value = if is_in_step {
                value
            } else {
                value.filter(|_| values.is_empty() && next.is_some()).and_then(|before| before.rsplit(' ').next())
            };
            values.push(
                value.filter(|value| (1..=LONGEST_VALUE).contains(&value.len()) && !value.contains(char::is_control)),
            );
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use crate::domain::cause::Causes;
    use crate::domain::letter::Letter;

    fn title(errors: &[&str]) -> String {
        let mut causes = Causes::default();
        let found: Vec<_> = errors
            .iter()
            .map(|error| causes.of(&Letter { error: Some((*error).into()), ..Letter::default() }, None))
            .collect();
        assert!(found.iter().all(|cause| *cause == found[0]));
        causes.get(found[0]).describe()
    }

    #[test]
    fn only_what_varies_is_a_placeholder() {
        let errors = [7, 8]
            .map(|order| format!("ValidationError: country \"UK\" is not a valid ISO 3166-1 code (order {order})"));
        assert_eq!(
            title(&[&errors[0], &errors[1]]),
            "ValidationError country \"UK\" is not a valid ISO 3166-1 code (order <n>)"
        );
    }

    #[test]
    fn a_secret_that_never_varies_stays_hidden() {
        let title = title(&["login failed for token=9f8e7d6c5b4a39281706 after 3 tries"]);
        assert!(title.contains("after 3 tries") && !title.contains("9f8e"), "{title}");
    }
}
