//! A few bytes for each letter, which tell a search that it need not read most of them.

use super::filter::searched_texts;
use crate::domain::letter::{Letter, Text};

const BITS: usize = 512;
/// A longer text would set nearly every bit.
const LONGEST_TEXT: usize = 4 * BITS;

/// A bit for every three bytes that stand together in some text, in either letter case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sieve([u64; BITS / 64]);

impl Sieve {
    /// Rules nothing out.
    pub const OPEN: Self = Self([u64::MAX; BITS / 64]);

    pub fn of_letter(letter: &Letter, payload: Option<&Text>) -> Self {
        // An escape can spell any character.
        let is_plain = |text: &Text| text.len() <= LONGEST_TEXT && memchr::memchr(b'\\', text.as_bytes()).is_none();
        let texts = searched_texts(letter, payload);
        if payload.is_none() || letter.is_error_unread || !texts.clone().all(is_plain) {
            return Self::OPEN;
        }
        texts.fold(Self([0; _]), |sieve, text| sieve.with(text))
    }

    pub fn of_text(text: &str) -> Self {
        Self([0; _]).with(text)
    }

    pub fn may_hold(&self, part: &Self) -> bool {
        self.0.iter().zip(&part.0).fold(0, |missing, (ours, theirs)| missing | (theirs & !ours)) == 0
    }

    fn with(mut self, text: &str) -> Self {
        let mut recent = 0_u32;
        for (position, byte) in text.bytes().enumerate() {
            recent = (recent << 8) | u32::from(byte | 0x20);
            if position >= 2 {
                let bit = (recent << 8).wrapping_mul(0x9e37_79b1) >> (u32::BITS - BITS.ilog2());
                self.0[bit as usize / 64] |= 1 << (bit % 64);
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::query::Needle;

    fn sieve_of(payload: &str) -> Sieve {
        Sieve::of_letter(&Letter::default(), Some(&payload.into()))
    }

    #[test]
    fn rules_out_only_a_letter_that_has_been_read() {
        let wanted = Needle::new("Gift wrap").sieve();
        assert!(!sieve_of(r#"{"note":"Call before delivery"}"#).may_hold(&wanted));
        assert!(Sieve::of_letter(&Letter::default(), None).may_hold(&wanted));
        assert!(sieve_of(r#""\u0047ift wrap""#).may_hold(&wanted));
    }

    proptest! {
        #[test]
        fn never_rules_out_a_part_of_the_text(before in "[ -Z]{0,9}", part in r"[a-zA-Z0-9é@\[{ ]{1,9}", after in "[ -Zé]{0,9}") {
            let sieve = sieve_of(&[before.as_str(), &part, &after].concat());
            prop_assert!(sieve != Sieve::OPEN && sieve.may_hold(&Needle::new(&part.to_uppercase()).sieve()));
        }
    }
}
