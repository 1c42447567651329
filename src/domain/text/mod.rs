//! Comparing, ordering and searching text.

mod ascii;
mod choice;
mod needle;
mod order;
mod sentence;
pub mod spelling;
mod terminal;
mod trigrams;

pub use ascii::{has_digit, hump_count, is_digits};
pub use choice::Choice;
pub use needle::{Needle, fold};
pub use order::{natural, natural_key, sort_indexes, sorted};
pub use sentence::{Sentence, read_sentence};
pub use terminal::without_colours;
pub use trigrams::TrigramFilter;

/// Text that is shared rather than copied.
pub type Text = std::sync::Arc<str>;
