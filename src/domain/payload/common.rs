//! "In common": the payload values that set a group of letters apart from the others.

use rustc_hash::FxHashMap;

use super::tree::{self, NodeKind};
use crate::domain::format::json::Json;
use crate::domain::secret::Mask;
use crate::domain::text::{Text, sorted};

/// Payloads sampled from the group, and again from the others. This many give a share to within about five points.
const MOST_SAMPLED: usize = 400;
const MOST_BYTES_SAMPLED: usize = 2 << 20;
const FEWEST_LETTERS: usize = 3;
const LONGEST_VALUE: usize = 80;
const DEEPEST: u32 = 6;
const MOST_REPORTED: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct CommonValue {
    /// As a `payload.` term names it.
    pub path: String,
    pub value: String,
    /// The shares of letters that have the value, from 0 to 1.
    pub here: f64,
    pub elsewhere: f64,
}

/// The values that most of `group` has, and that are at most half as common among `others`; the most telling first.
pub fn in_common(group: &[&Text], others: &[&Text], mask: &Mask) -> Vec<CommonValue> {
    let ((here, group_size), (elsewhere, other_size)) = (count_values(group, mask), count_values(others, mask));
    if group_size < FEWEST_LETTERS || other_size == 0 {
        return Vec::new();
    }
    let common = here.into_iter().filter(|(_, (count, _))| *count * 2 >= group_size && *count >= FEWEST_LETTERS).map(
        |(key, (count, _))| {
            let elsewhere = elsewhere.get(&key).map_or(0.0, |(count, _)| *count as f64 / other_size as f64);
            CommonValue { path: key.0, value: key.1, here: count as f64 / group_size as f64, elsewhere }
        },
    );
    let telling = common.filter(|found| found.here - found.elsewhere >= 0.3 && found.here >= 2.0 * found.elsewhere);
    let gap = |found: &CommonValue| found.here - found.elsewhere;
    let mut common = sorted(telling.collect(), |a, b| {
        gap(b).total_cmp(&gap(a)).then_with(|| (&a.path, &a.value).cmp(&(&b.path, &b.value)))
    });
    common.truncate(MOST_REPORTED);
    common
}

/// By path and value: how many payloads have it, and the last that did.
type ValueCounts = FxHashMap<(String, String), (usize, usize)>;

fn count_values(payloads: &[&Text], mask: &Mask) -> (ValueCounts, usize) {
    let mut counts = ValueCounts::default();
    let mut sampled = 0;
    for payload in sample(payloads, MOST_SAMPLED) {
        sampled += 1;
        for key in values_of(payload, mask) {
            let (count, last_in) = counts.entry(key).or_default();
            *count += usize::from(std::mem::replace(last_in, sampled) != sampled);
        }
    }
    (counts, sampled)
}

/// Stepping by a large prime spreads the sample, even where kinds of letters alternate in a regular pattern.
pub(super) fn sample<'a>(payloads: &[&'a Text], most: usize) -> impl Iterator<Item = &'a Text> {
    let mut room = MOST_BYTES_SAMPLED;
    let spread =
        (0..payloads.len().min(most) as u64).map(|n| payloads[(n * 2_147_483_647 % payloads.len() as u64) as usize]);
    spread.filter(move |payload| room.checked_sub(payload.len()).map(|left| room = left).is_some())
}

/// Each short value that is no secret, with its path.
pub(super) fn values_of(payload: &str, mask: &Mask) -> Vec<(String, String)> {
    let content = Json::from_raw(payload).text();
    let Ok(json) = Json::parse(&content) else { return Vec::new() };
    let text = json.raw();
    let nodes = tree::lay_out(text, mask);
    let mut values = Vec::new();
    for node in nodes.iter().filter(|node| node.kind == NodeKind::Leaf && node.depth <= DEEPEST) {
        let value = &text[node.value()];
        let ancestry = || tree::ancestry(&nodes, Some(node));
        let is_shown = value.len() <= LONGEST_VALUE && !value.starts_with(['{', '[']) && value != "\"\"";
        if is_shown && !ancestry().any(|node| node.is_secret) && mask.string(value).is_none() {
            let mut keys: Vec<_> = ancestry().filter_map(|node| Json::from_raw(&text[node.key()]).string()).collect();
            keys.reverse();
            values.push((keys.join("."), Json::from_raw(value).text().into_owned()));
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_what_sets_a_group_apart_but_never_a_secret() {
        let payload = |n: usize, tenant: &str| -> Text {
            format!(r#"{{"n":{n},"v":1,"customer":{{"tenant":"{tenant}"}},"apiToken":"{tenant}"}}"#).into()
        };
        let group: Vec<_> = (0..50).map(|n| payload(n, if n == 0 { "acme" } else { "northwind" })).collect();
        let others: Vec<_> = (0..100).map(|n| payload(n, if n < 6 { "northwind" } else { "acme" })).collect();
        let found = in_common(&group.iter().collect::<Vec<_>>(), &others.iter().collect::<Vec<_>>(), &Mask::default());
        assert_eq!(
            found,
            [CommonValue { path: "customer.tenant".into(), value: "northwind".into(), here: 0.98, elsewhere: 0.06 }]
        );
    }
}
