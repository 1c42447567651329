//! A small Bloom filter for each dead letter, with which a search can skip most of them unread.

const BITS: usize = 512;
/// A longer text would set nearly every bit.
const LONGEST_TEXT: usize = 4 * BITS;

/// A bit for every three bytes that stand together in some text, in either letter case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrigramFilter([u64; BITS / 64]);

impl TrigramFilter {
    /// Rules nothing out.
    pub const OPEN: Self = Self([u64::MAX; BITS / 64]);

    pub fn of_texts<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Self {
        // An escape can spell any character.
        let is_plain = |text: &str| text.len() <= LONGEST_TEXT && memchr::memchr(b'\\', text.as_bytes()).is_none();
        if texts.clone().all(is_plain) { texts.fold(Self([0; _]), Self::with) } else { Self::OPEN }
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
    use crate::domain::text::Needle;

    fn trigrams_of(payload: &str) -> TrigramFilter {
        TrigramFilter::of_texts(std::iter::once(payload))
    }

    #[test]
    fn rules_out_only_text_without_escapes() {
        let wanted = Needle::new("Gift wrap").trigrams();
        assert!(!trigrams_of(r#"{"note":"Call before delivery"}"#).may_hold(&wanted));

        assert!(trigrams_of(r#""\u0047ift wrap""#).may_hold(&wanted));
    }

    proptest! {
        #[test]
        fn never_rules_out_a_part_of_the_text(before in "[ -Z]{0,9}", part in r"[a-zA-Z0-9é@\[{ ]{1,9}", after in "[ -Zé]{0,9}") {
            let trigrams = trigrams_of(&[before.as_str(), &part, &after].concat());
            prop_assert!(trigrams != TrigramFilter::OPEN && trigrams.may_hold(&Needle::new(&part.to_uppercase()).trigrams()));
        }
    }
}
