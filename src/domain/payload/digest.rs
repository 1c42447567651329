//! Recognising a payload after a server has parsed it and printed it again.

use sha2::{Digest, Sha256};

use crate::domain::format::json::{Json, Token};
use crate::domain::text::Text;

/// The largest whole number that JavaScript holds exactly, and how many digits of any other it is sure to keep.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;
const MOST_EXACT_DIGITS: usize = 15;

/// 64 bits of a SHA-256 of its tokens. Spacing, escapes and a fraction's last zeros make no difference.
pub fn digest(payload: &str) -> Text {
    let mut hash = Sha256::new();
    for (token, range) in Json::from_raw(payload).tokens() {
        let text = Json::from_raw(payload.get(range).unwrap_or_default()).text();
        let is_fraction = token == Token::Literal && text.contains('.') && !text.contains(['e', 'E']);
        let text = if is_fraction { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
        hash.update([token as u8]);
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    format!("{:016x}", u64::from_be_bytes(*hash.finalize().first_chunk().unwrap_or(&[0; 8]))).into()
}

/// Whether it has a number that JavaScript may have rounded, or would.
pub fn has_long_number(payload: &str) -> bool {
    let is_long = |literal: &str| {
        let digits = literal.split(['e', 'E']).next().unwrap_or_default().replace(['-', '.'], "");
        let is_number = literal.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        (is_number && Json::from_raw(literal).number().is_none_or(|number| number.abs() > LARGEST_EXACT))
            || (literal.contains('.') && digits.trim_matches('0').len() > MOST_EXACT_DIGITS)
    };
    let mut literals = Json::from_raw(payload).tokens().filter(|(token, _)| *token == Token::Literal);
    literals.any(|(_, range)| payload.get(range).is_some_and(is_long))
}
