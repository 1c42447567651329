//! Hides secrets, known by their key or their shape, in whatever is shown, copied, linked, stored or exported.

mod json;
mod keyed;
mod keys;
mod mask;
mod shapes;
mod words;

pub use json::SecretValues;
pub use mask::{HIDDEN, Mask};
