//! Reduces an error to its cause: what stays the same from one occurrence to the next.
//!
//! The text is read as a `chain` of exceptions, without its `frame`s and `log` prefixes, and with any JSON `envelope`
//! opened. Then `mask` replaces what varies, which it knows by `shape` or by `context`.
//!
//! What one error leaves in doubt, `likeness` settles by comparing many. A doubtful `slot` is a value if the `evidence`
//! of other letters says so, and any word is one if it has enough `variants` for its `place`.
//!
//! An operator discards a whole group, so merging two causes is far worse than splitting one: in doubt, a word stays.
//! Links and stored records hold fingerprint ids, and a change of rule here changes some of them.

mod chain;
mod class;
mod context;
mod echo;
mod envelope;
mod evidence;
mod frame;
mod hint;
mod hl7;
mod likeness;
mod locator;
mod log;
mod mask;
mod notation;
mod number;
mod pattern;
mod place;
mod shape;
mod slot;
mod text;
mod variants;
mod vocabulary;

use std::hash::{Hash, Hasher};

use pattern::Digest;

use crate::domain::text::without_colours;

pub use chain::headline;
pub use evidence::Evidence;
pub use frame::is_frame;
pub use likeness::Likeness;
pub use pattern::Piece;

/// The cause of an error, from its text alone.
///
/// The names of placeholders are for the reader, and count neither in equality nor in the id: a random id that
/// happens to be all digits is still the same cause.
#[derive(Clone, Debug)]
pub struct Fingerprint {
    /// The class of the innermost exception, as an operator says it: `TimeoutError`, `ECONNREFUSED`.
    pub class: Option<String>,
    /// The HTTP status, if the text states one.
    pub status: Option<u16>,
    /// The messages on one line, innermost first, with placeholders written as `‹id›`.
    pub pattern: String,
}

impl Fingerprint {
    /// Takes time linear in the length of `error`.
    pub fn of(error: &str) -> Self {
        Self::noting_values(error, &mut |_| {})
    }

    fn noting_values(error: &str, note_value: &mut dyn FnMut(&str)) -> Self {
        let error = without_colours(error);
        let links = chain::read(&error);
        let mut classes = links.iter().filter_map(|link| link.class.as_deref());
        let errno = links
            .first()
            .filter(|link| link.class.as_deref().is_none_or(class::is_generic))
            .and_then(|link| class::errno_in(&link.message));
        let named = errno.or_else(|| classes.clone().find(|class| !class::is_generic(class)));
        let mut pattern = String::with_capacity(128);
        let mut status = None;
        for (index, link) in links.iter().enumerate() {
            let masked = mask::mask(&link.message, note_value);
            status = status.or(masked.status);
            let class = link.class.as_deref().filter(|&class| named != Some(class) && !class::is_generic(class));
            let is_innermost = index == 0;
            pattern::append_link(&mut pattern, class, log::without_boilerplate(&masked.pattern, is_innermost));
        }
        let class = named.or_else(|| classes.next());
        Self { class: class.map(str::to_owned), status, pattern: pattern::bounded(pattern) }
    }

    /// Twelve hex digits, the same on every platform.
    pub fn id(&self) -> String {
        let mut digest = self.heading();
        digest.add_pattern(&self.pattern);
        digest.hex(12)
    }

    /// A digest of the class and the status.
    fn heading(&self) -> Digest {
        let mut digest = Digest::new();
        digest.add(self.class.as_deref().unwrap_or_default().as_bytes());
        digest.add(&[0xff]);
        digest.add(&self.status.unwrap_or_default().to_be_bytes());
        digest
    }

    /// The pattern as text and placeholders, in order.
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        pattern::pieces(&self.pattern)
    }

    fn fixed_texts(&self) -> impl Iterator<Item = Option<&str>> {
        self.pieces().map(Piece::text)
    }
}

impl PartialEq for Fingerprint {
    fn eq(&self, other: &Self) -> bool {
        self.class == other.class
            && self.status == other.status
            && (self.pattern == other.pattern || self.fixed_texts().eq(other.fixed_texts()))
    }
}

impl Eq for Fingerprint {}

impl Hash for Fingerprint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.class, self.status).hash(state);
        self.fixed_texts().for_each(|text| text.hash(state));
    }
}
