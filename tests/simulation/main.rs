//! Ten thousand seeded runs of the whole app under every fault at once, checked from the server's side.

mod night;
mod referee;
#[path = "../support/mod.rs"]
mod support;

use dlq_console::domain::run::Outcome;

use self::night::{Sabotage, play};
use self::referee::Violation;

#[test]
fn no_write_is_stale_repeated_or_unrecorded_and_every_outcome_is_true() {
    let (mut runs, mut outcomes) = (0, [0; Outcome::ALL.len()]);
    for seed in 0.. {
        let (tallies, violations) = play(seed, None);
        assert_eq!(violations, [], "seed {seed}");
        runs += tallies.len();
        for (outcome, count) in tallies.iter().flat_map(|tally| tally.present()) {
            outcomes[outcome as usize] += count;
        }
        if runs >= 10_000 {
            break;
        }
    }
    println!("{runs} runs: {:?}", Outcome::ALL.iter().zip(outcomes).collect::<Vec<_>>());
    assert!(outcomes.iter().all(|count| *count > 0), "every outcome should have come up: {outcomes:?}");
}

fn shows(sabotage: Sabotage, violation: Violation) -> bool {
    (0..3000).any(|seed| play(seed, Some(sabotage)).1.iter().any(|(found, _)| *found == violation))
}

#[test]
fn without_the_guard_letters_are_written_twice() {
    assert!(shows(Sabotage::NoGuard, Violation::Repeated));
}

#[test]
fn without_the_second_look_writes_hit_letters_that_have_changed() {
    assert!(shows(Sabotage::NoSecondLook, Violation::Stale));
}

#[test]
fn without_the_deadline_a_frozen_tab_writes_on_an_old_look() {
    assert!(shows(Sabotage::NoDeadlineAfterFreeze, Violation::Stale));
}

#[test]
fn without_the_deadline_a_slow_login_writes_on_an_old_look() {
    assert!(shows(Sabotage::NoDeadlineAfterLogin, Violation::Stale));
}

#[test]
fn if_any_404_meant_gone_receipts_would_be_false() {
    assert!(shows(Sabotage::Trusted404, Violation::FalseOutcome));
}

#[test]
fn without_comparing_payloads_an_edit_overwrites_one_that_nobody_saw() {
    assert!(shows(Sabotage::NoPayloadCheck, Violation::WrongPayload));
}

#[test]
fn without_its_record_a_hold_binds_nothing() {
    assert!(shows(Sabotage::NoHold, Violation::Held));
}

#[test]
fn without_undo_a_discard_goes_ahead() {
    assert!(shows(Sabotage::NoUndo, Violation::Unconfirmed));
}

#[test]
fn without_durable_claims_a_write_could_outlive_its_record() {
    assert!(shows(Sabotage::NoDurability, Violation::Unrecorded));
}
