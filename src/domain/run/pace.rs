//! How a run is to be sent: its trial, its rate, and when it stops by itself.

use serde::{Deserialize, Serialize};

use super::keep_trying::KeepTrying;
use crate::domain::letter::{Action, BackendProfile};

pub(super) const USUAL_TRIAL: usize = 5;
const LARGEST_WITHOUT_TRIAL: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pace {
    /// How many letters are sent before waiting for their outcomes. 0 skips the trial.
    pub first: usize,
    /// How long those are waited for.
    pub wait_seconds: u32,
    /// Letters a second. 0 is as fast as the server answers.
    pub rate: u32,
    /// A replay's writes go one after another, so that they arrive oldest first.
    pub is_in_order: bool,
    /// The run stops when more than this share of recent letters fail.
    pub stop_percent: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_trying: Option<KeepTrying>,
}

impl Default for Pace {
    fn default() -> Self {
        Self { first: 0, wait_seconds: 10, rate: 0, is_in_order: true, stop_percent: 20, keep_trying: None }
    }
}

impl Pace {
    pub fn suited_to(action: Action, count: usize, profile: &BackendProfile) -> Self {
        let (first, rate) = match action {
            Action::Replay if profile.is_fragile => (usize::from(count > 1), 20),
            Action::Replay => (if count > LARGEST_WITHOUT_TRIAL { USUAL_TRIAL } else { 0 }, 20),
            Action::Discard | Action::Purge => (0, 0),
        };
        Self { first, rate, ..Self::default() }
    }

    /// The rate that the run really keeps.
    pub fn rate_within(self, profile: &BackendProfile) -> u32 {
        profile.greatest_rate.map_or(self.rate, |limit| if self.rate == 0 { limit } else { self.rate.min(limit) })
    }
}
