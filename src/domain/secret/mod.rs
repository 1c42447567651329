//! Hiding secrets in whatever is shown, copied, linked, stored or exported. They are known by their key or their shape.

mod json;
mod keyed;
mod keys;
mod mask;
mod shapes;
mod words;

pub use json::SecretValues;
pub use mask::{HIDDEN, Mask};
