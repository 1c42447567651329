//! Waiting out faults, and giving up on them.

use super::io::{Trouble, TroubleKind};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::run::record::{State, StateChange};

/// After this many faults in a row the server is taken to be down.
const MOST_FAULTS: u32 = 3;
const MOST_RATE_LIMITS: u32 = 8;

#[derive(Default)]
pub struct Troubles {
    in_a_row: u32,
    /// Nothing new is begun before this.
    pub resting_until: Millis,
}

impl Troubles {
    /// Backs off, or returns why the run must halt.
    pub fn back_off_or_halt(
        &mut self,
        Trouble { kind, reason, retry_after }: &Trouble,
        now: Millis,
    ) -> Option<StateChange> {
        // Requests that were on their way together count as one fault.
        self.in_a_row += u32::from(now >= self.resting_until);
        let (wait, patience) = match kind {
            TroubleKind::NeedsOperator | TroubleKind::Denied => {
                return Some(StateChange::because(State::Paused, reason));
            }
            TroubleKind::Fatal => (0, 0),
            TroubleKind::Passing => (back_off(self.in_a_row), MOST_FAULTS),
            TroubleKind::RateLimited => (2 * back_off(self.in_a_row), MOST_RATE_LIMITS),
        };
        self.resting_until = now + retry_after.unwrap_or(wait).max(SECOND / 4);
        (self.in_a_row >= patience)
            .then(|| StateChange::because(State::Stopped, format!("{reason} Nothing more is being sent.")))
    }

    pub fn is_clear(&self) -> bool {
        self.in_a_row == 0
    }

    pub fn clear(&mut self) {
        self.in_a_row = 0;
    }
}

fn back_off(failures: u32) -> Millis {
    (SECOND / 2) << failures.saturating_sub(1).min(5)
}
