//! Keep trying: where a replay would stop itself, it waits and then repeats its trial.

use serde::{Deserialize, Serialize};

use super::model::RunSummary;
use super::record::{State, StateChange};
use crate::domain::format::time::{MINUTE, Millis, SECOND};

const FIRST_WAIT: Millis = 10 * SECOND;
const LONGEST_WAIT: Millis = 10 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeepTrying {
    /// From the run's start.
    pub minutes: u32,
    pub most_failures: u32,
}

impl Default for KeepTrying {
    fn default() -> Self {
        Self { minutes: 240, most_failures: 100 }
    }
}

impl RunSummary {
    pub fn gives_up_at(&self) -> Option<Millis> {
        Some(self.started_at + Millis::from(self.intent.pace.keep_trying?.minutes) * MINUTE)
    }

    /// Set while it waits.
    pub fn next_try(&self) -> Option<Millis> {
        (self.state == State::Waiting).then(|| self.active_at + wait_after(self.waits))
    }

    /// What becomes of a run that has met failures or an outage.
    pub(super) fn wait_or_stop(&self, reason: &str, now: Millis) -> StateChange {
        let failures = self.tally.failures();
        let why_not = match self.intent.pace.keep_trying {
            None => return StateChange::because(State::Stopped, reason),
            Some(limits) if failures >= limits.most_failures as usize => format!("{failures} letters have failed"),
            Some(_) if self.gives_up_at() < Some(now + wait_after(self.waits + 1)) => "its time is up".into(),
            Some(_) => return StateChange::because(State::Waiting, reason),
        };
        StateChange::because(State::Stopped, format!("{reason} It has given up trying: {why_not}."))
    }
}

fn wait_after(stops: u32) -> Millis {
    (FIRST_WAIT << stops.saturating_sub(1).min(10)).min(LONGEST_WAIT)
}
