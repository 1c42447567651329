//! Hiding secrets in whatever is shown, copied or exported.

mod mask;

pub use mask::{HIDDEN, KeyMemo, Mask};
