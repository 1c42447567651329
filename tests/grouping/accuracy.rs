//! How well the groups agree with the labels of the samples.

use std::collections::{BTreeMap, BTreeSet};

use dlq_console::domain::cause::Regrouping;

use crate::queue::Queue;
use crate::samples::{Sample, read, samples};

/// Each sample's label and group.
fn grouped(samples: Vec<Sample>) -> Vec<(String, String)> {
    let mut queue = Queue::default();
    for sample in &samples {
        queue.add(&sample.text, None);
    }
    queue.causes.regroup(&Regrouping::default());
    samples.into_iter().enumerate().map(|(at, sample)| (sample.label, queue.group(at).id.to_string())).collect()
}

#[test]
fn no_group_in_the_sample_holds_two_causes() {
    let mut causes = BTreeMap::new();
    for (label, id) in grouped(samples()) {
        assert_eq!(causes.entry(id).or_insert_with(|| label.clone()), &label);
    }
}

#[test]
fn nearly_every_cause_in_the_sample_is_one_group() {
    let mut ids = BTreeMap::<_, BTreeSet<_>>::new();
    for (label, id) in grouped(samples()) {
        ids.entry(label).or_default().insert(id);
    }
    let split: Vec<_> = ids.iter().filter(|(_, ids)| ids.len() > 1).map(|(label, _)| label).collect();
    assert!(split.len() * 100 <= ids.len() * 8, "split: {split:?}");
}

#[test]
fn held_out_errors_are_grouped_as_documented() {
    let (held_out, unfamiliar) =
        (include_str!("../fixtures/held-out-errors.jsonl"), include_str!("../fixtures/unfamiliar-errors.jsonl"));
    for (errors, most, least_accuracy) in [(held_out, 12, 0.91), (held_out, 3, 0.79), (unfamiliar, 10, 0.8)] {
        let (mut samples, mut counts) = (read(errors), BTreeMap::new());
        samples
            .retain(|sample| *counts.entry(sample.label.clone()).and_modify(|count| *count += 1).or_insert(1) <= most);
        let rows = grouped(samples);
        let share = |holds: &dyn Fn(&(String, String)) -> bool| {
            rows.iter().filter(|row| holds(row)).count() as f64 / rows.len() as f64
        };
        let accuracy = share(&|(label, id)| rows.iter().all(|other| (other.0 == *label) == (other.1 == *id)));
        let wrong = share(&|(label, id)| rows.iter().any(|other| other.0 != *label && other.1 == *id));
        println!("{most} errors a cause: accuracy {accuracy:.3}, wrong merges {wrong:.3}");
        assert!(accuracy >= least_accuracy && wrong == 0.0);
    }
}
