//! "Did you mean…?" for config keys and search terms.

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 80;
    if typed.len() > LONGEST_COMPARED {
        return None;
    }
    let plain = |word: &str| word.to_ascii_lowercase().replace(['_', '-'], "");
    let typed = plain(typed);
    candidates
        .filter(|candidate| candidate.len() <= LONGEST_COMPARED)
        .map(|candidate| (strsim::osa_distance(&typed, &plain(candidate)), candidate))
        .filter(|(distance, _)| *distance <= (typed.len() / 3).clamp(1, 3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// ` Did you mean "x"?`, or nothing.
pub fn suggestion(typed: &str, candidates: &mut dyn Iterator<Item = &str>) -> String {
    nearest(typed, candidates).map(|nearest| format!(" Did you mean \"{nearest}\"?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_slips_of_case_separator_and_order_but_not_other_words() {
        let keys = ["pollSeconds", "readOnly", "url"];
        assert_eq!(nearest("poll_seconds", &mut keys.into_iter()), Some("pollSeconds"));
        assert_eq!(nearest("ulr", &mut keys.into_iter()), Some("url"));
        assert_eq!(nearest("timeout", &mut keys.into_iter()), None);
    }
}
