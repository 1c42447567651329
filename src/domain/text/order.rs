//! Sorting through one function, because every distinct `sort_by` closure adds kilobytes to the download.

use std::cmp::Ordering;

/// A stable sort that is quick on input that is nearly in order.
pub fn sort_indexes(indexes: &mut [u32], compare: &dyn Fn(u32, u32) -> Ordering) {
    indexes.sort_by(|a, b| compare(*a, *b));
}

pub fn sorted<T>(items: Vec<T>, compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let mut indexes: Vec<u32> = (0..items.len() as u32).collect();
    sort_indexes(&mut indexes, &|a, b| compare(&items[a as usize], &items[b as usize]));
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    indexes.iter().filter_map(|index| items[*index as usize].take()).collect()
}

/// The start of a text as a number that orders as [`natural`] does. Only texts with equal keys need comparing.
pub fn natural_key(text: &str) -> u128 {
    let (mut key, mut length, mut digits_left) = ([0; 16], 0, 0);
    let mut push = |byte: u8| {
        if let Some(slot) = key.get_mut(length) {
            *slot = byte;
        }
        length += 1;
    };
    let bytes = text.as_bytes();
    for at in 0..bytes.len().min(size_of::<u128>()) {
        // A run of digits stands where a digit would, and orders by its length first.
        if digits_left == 0 && bytes[at].is_ascii_digit() {
            digits_left = bytes[at..].iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(bytes.len() - at);
            push(b'0');
            push(digits_left.min(255) as u8);
        }
        digits_left = digits_left.saturating_sub(1);
        push(bytes[at].to_ascii_lowercase());
    }
    u128::from_be_bytes(key)
}

/// Compares as people do: `job-9` before `job-10`, and without regard to letter case.
pub fn natural(a: &str, b: &str) -> Ordering {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    while let (Some(first_a), Some(first_b)) = (a.first(), b.first()) {
        let (order, length) = match (digits(a), digits(b)) {
            (0, _) | (_, 0) => (first_a.to_ascii_lowercase().cmp(&first_b.to_ascii_lowercase()), 1),
            (in_a, in_b) => (in_a.cmp(&in_b).then_with(|| a[..in_a].cmp(&b[..in_b])), in_a),
        };
        if order.is_ne() {
            return order;
        }
        (a, b) = (&a[length..], &b[length..]);
    }
    a.len().cmp(&b.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_inside_ids_sort_by_value() {
        let ids = sorted(vec!["job-10", "Job-9", "job-9b", "100", "99", "job"], |a, b| natural(a, b));
        assert_eq!(ids, ["99", "100", "job", "Job-9", "job-9b", "job-10"]);
    }

    proptest::proptest! {
        #[test]
        fn keys_never_disagree_with_the_comparison(a in "[aB0-2.é-]{0,20}", b in "[aB0-2.é-]{0,20}") {
            proptest::prop_assert_eq!(natural_key(&a).cmp(&natural_key(&b)).then(natural(&a, &b)), natural(&a, &b));
        }
    }
}
