//! Word lists. Most words are in none, and are turned away without reading the list.

use super::text::words;

pub struct Words {
    /// Lower case, between single spaces: far smaller in the download than a slice of strings.
    list: &'static [u8],
    /// A Bloom filter with one bit for each listed word.
    filter: [u8; 64],
}

impl Words {
    pub const fn of(list: &'static str) -> Self {
        let (list, mut filter) = (list.as_bytes(), [0; 64]);
        let (mut start, mut end) = (0, 1);
        while end <= list.len() {
            if end == list.len() || list[end] == b' ' {
                let bit = bit_of(list[start], list[end - 1], end - start);
                filter[bit / 8] |= 1 << (bit % 8);
                start = end + 1;
            }
            end += 1;
        }
        Self { list, filter }
    }

    /// Whether `word` is listed, in any letter case.
    pub fn has(&self, word: &str) -> bool {
        let (list, word) = (self.list, word.as_bytes());
        let Some(&first) = word.first() else { return false };
        let bit = bit_of(first, word[word.len() - 1], word.len());
        let is_at = |start: usize| {
            let end = start + word.len();
            (start == 0 || list[start - 1] == b' ')
                && list.get(end).map_or(end == list.len(), |&next| next == b' ')
                && list[start..end].eq_ignore_ascii_case(word)
        };
        self.filter[bit / 8] & (1 << (bit % 8)) != 0 && memchr::memchr_iter(first.to_ascii_lowercase(), list).any(is_at)
    }

    pub fn has_any_in(&self, text: &str) -> bool {
        words(text).any(|word| self.has(word))
    }
}

/// The same for either letter case.
const fn bit_of(first: u8, last: u8, len: usize) -> usize {
    ((first & 31) as usize * 151 + (last & 31) as usize * 23 + len % 512 * 61) % 512
}
