//! Recovering a letter's error from the trace of its last attempt, which was written just before the letter.
//!
//! The server decodes every trace in the range that is asked for, so ranges are short. Letters are read newest first,
//! and so one range serves the next ones too.

use super::Protean;
use super::traces::{Trace, TraceEvent};
use crate::backend::fault::Fault;
use crate::domain::format::time::{Millis, SECOND, to_iso};
use crate::domain::letter::Letter;
use crate::domain::text::Text;

const SPAN: Millis = 3 * SECOND;
/// A letter's trace is written at most this long before the letter.
const LONGEST_GAP: Millis = SECOND;
const MOST_TRACES: usize = 200;

/// The failures that were last read: all that there are after `start` and up to `end`.
#[derive(Default)]
pub struct Window {
    start: Millis,
    end: Millis,
    traces: Vec<Trace>,
}

impl Window {
    fn error_of(&self, letter: &Letter, failed_at: Millis) -> Option<Text> {
        let is_its_attempt = |trace: &&Trace| {
            trace.event == TraceEvent::Failed
                && trace.id.0 <= failed_at
                && trace.message == letter.source_id
                && letter.handler.as_ref().is_some_and(|handler| trace.is_of(handler))
        };
        self.traces.iter().find(is_its_attempt)?.error.clone()
    }

    /// Whether these traces are enough to find the error, or to be sure that there is none.
    fn covers(&self, letter: &Letter, failed_at: Millis) -> bool {
        failed_at <= self.end && (failed_at - LONGEST_GAP > self.start || self.error_of(letter, failed_at).is_some())
    }
}

impl Protean {
    pub(super) async fn recover_error(&self, letter: &mut Letter) -> Result<(), Fault> {
        let is_traced = std::mem::take(&mut letter.is_error_unread) && letter.source_id.is_some();
        let Some(end) = letter.identity.failed_at.filter(|_| is_traced) else { return Ok(()) };
        if !self.errors.borrow().covers(letter, end) {
            // The server turns the times into floats and rounds them down.
            let (from, to) = (to_iso(end - SPAN), to_iso(end.saturating_add(1)));
            let traces = self.traces(&format!("/failed?start={from}&end={to}&limit={MOST_TRACES}")).await?;
            let start = traces.get(MOST_TRACES - 1).map_or(end - SPAN, |oldest| oldest.id.0);
            self.errors.replace(Window { start, end, traces });
        }
        let error = self.errors.borrow().error_of(letter, end);
        letter.set_error(error.as_deref(), None);
        Ok(())
    }
}
