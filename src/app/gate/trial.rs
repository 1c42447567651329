//! A replay sends its first few letters, and goes on only if they fare well.

use super::stint::{End, Stint};
use crate::domain::format::time::SECOND;
use crate::domain::letter::FailureShows;
use crate::domain::run::{Outcome, Run, State};

impl Stint {
    pub(super) async fn judge_trial(&self, seconds: u32) -> Result<(), End> {
        let (session, failure_shows) = (&self.session, self.session.profile().failure_shows);
        let ask = |reason: String| Err(End::Halt(State::Asking, reason));
        let outcomes = |run: &Run| {
            (self.first_target..run.first_unsent).map(|index| (index, run.progress[index].outcome)).collect::<Vec<_>>()
        };
        let tried = self.read(outcomes)?.iter().filter(|(_, outcome)| *outcome != Outcome::Skipped).count();
        let reason_to_stop = |run: &Run| self.intent.pace.reason_to_stop(run, self.first_target, tried);
        let may_learn_more = |(index, outcome): &(usize, Outcome)| {
            outcome.is_open() && (failure_shows == FailureShows::InList || session.watchlist.has(&self.id, *index))
        };
        let is_decided = || !self.read(outcomes).is_ok_and(|outcomes| outcomes.iter().any(may_learn_more));
        for _ in 0..if failure_shows == FailureShows::Never { 0 } else { seconds } {
            if !session.wait_until(SECOND, &is_decided).await && failure_shows == FailureShows::InList {
                session.refresh();
            }
        }
        if let Some(reason) = self.read(reason_to_stop)? {
            return Err(End::Halt(State::Stopped, reason));
        }
        if failure_shows == FailureShows::Never {
            return ask("The first letters are sent, but this backend cannot show whether they failed again. Check the target, then resume.".into());
        }
        let is_in_doubt = |(index, outcome): &&(usize, Outcome)| {
            let is_still_listed =
                self.read(|run| session.pending_slot(&run.targets[*index].identity).is_some()).unwrap_or(false);
            *outcome == Outcome::Unknown
                || (outcome.is_open() && (is_still_listed || session.watchlist.has(&self.id, *index)))
        };
        match self.read(outcomes)?.iter().filter(is_in_doubt).count() {
            0 => Ok(()),
            waiting => ask(format!(
                "{waiting} of the first {tried} still had no outcome after {seconds} s. Resume to send the rest anyway."
            )),
        }
    }
}
