//! The payload values most likely to say who is affected.

use rustc_hash::{FxHashMap, FxHashSet};

use super::common::{sample, values_of};
use crate::domain::secret::Mask;
use crate::domain::text::{Text, sorted};

/// The likeliest first.
const PARTIES: [&str; 18] = [
    "customer",
    "tenant",
    "account",
    "organization",
    "organisation",
    "org",
    "company",
    "merchant",
    "client",
    "workspace",
    "shop",
    "store",
    "team",
    "partner",
    "user",
    "recipient",
    "region",
    "country",
];
const MOST_SAMPLED: usize = 200;
const MOST_PATHS: usize = 12;

/// Paths, the likeliest first: those that name a party, and then those whose values repeat.
pub fn likely_paths(payloads: &[&Text], mask: &Mask) -> Vec<String> {
    let (mut found, mut sampled): (FxHashMap<String, (usize, FxHashSet<String>)>, _) = (FxHashMap::default(), 0);
    for payload in sample(payloads, MOST_SAMPLED) {
        sampled += 1;
        for (path, value) in values_of(payload, mask) {
            let (count, values) = found.entry(path).or_default();
            *count += 1;
            values.insert(value);
        }
    }
    let rank = |(path, (count, values)): (String, (usize, FxHashSet<String>))| {
        let lower = path.to_lowercase();
        let names_it = |party: &str| {
            let rest = lower.split_once(party)?.1.trim_start_matches(['.', '_', '-']);
            ["", "name", "slug", "id", "code", "email"].iter().position(|ending| *ending == rest)
        };
        let party = PARTIES.iter().enumerate().find_map(|(rank, party)| Some((rank, names_it(party)?)));
        // Nearly every letter has an address of its own, so any other party says more.
        let party =
            party.map(|(rank, ending)| if lower.ends_with("email") { (PARTIES.len(), rank) } else { (rank, ending) });
        let repeats = values.len() > 1 && values.len() * 2 <= count;
        ((party.is_some() || repeats) && count * 4 >= sampled && !path.is_empty())
            .then(|| (party.unwrap_or((PARTIES.len() + 1, count.abs_diff(sampled))), path))
    };
    sorted(found.into_iter().filter_map(rank).collect(), Ord::cmp)
        .into_iter()
        .take(MOST_PATHS)
        .map(|(_, path)| path)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_customers_name_comes_before_its_id_and_before_what_only_repeats() {
        let payload = |n: usize| -> Text {
            format!(r#"{{"orderId":{n},"method":"m{}","customer":{{"id":{n},"name":"c{n}","tier":"pro"}},"userToken":"t{}"}}"#, n % 2, n % 2).into()
        };
        let payloads: Vec<_> = (0..20).map(payload).collect();
        assert_eq!(
            likely_paths(&payloads.iter().collect::<Vec<_>>(), &Mask::default()),
            ["customer.name", "customer.id", "method"]
        );
    }
}
