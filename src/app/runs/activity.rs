//! What this process knows of its own runs, and never stores.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::app::tasks::Alarm;
use crate::backend::Fault;
use crate::domain::format::time::Millis;
use crate::domain::letter::{Action, FetchedLetter};
use crate::domain::text::Text;

/// Past this many, those of earlier runs are dropped when another begins.
const MOST_SERVER_MESSAGES: usize = 1000;

#[derive(Default)]
pub struct Activity {
    /// The process is about to end.
    pub is_winding_down: Cell<bool>,
    /// The runs that it has begun or resumed.
    runs: RefCell<Vec<OwnRun>>,
    /// What the server said when it refused a write, by run and letter. It may quote a payload.
    server_messages: RefCell<FxHashMap<(Text, usize), String>>,
    /// Replayed letters that were found dead again, each with its backend's position, until the catalog takes them.
    returned: RefCell<Vec<(usize, FetchedLetter)>>,
    /// The discards that can still be undone, each with the alarm that ends its wait early.
    waits: RefCell<Vec<(WaitingDiscard, Rc<Alarm>)>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitingDiscard {
    pub id: Text,
    pub action: Action,
    pub count: usize,
    pub until: Millis,
}

struct OwnRun {
    id: Text,
    /// A count, because an execution that was taken over may still await its last reply when the next one begins.
    executions: usize,
    waiting_for: Option<&'static str>,
    /// Since it last began to send.
    were_originals_read: bool,
}

impl Activity {
    pub fn own_runs(&self) -> Vec<Text> {
        self.runs.borrow().iter().map(|run| run.id.clone()).collect()
    }

    pub fn is_sending_any(&self) -> bool {
        self.runs.borrow().iter().any(|run| run.executions > 0)
    }

    pub fn is_sending(&self, id: &str) -> bool {
        self.runs.borrow().iter().any(|run| run.executions > 0 && *run.id == *id)
    }

    pub fn waiting_for(&self, id: &str) -> Option<&'static str> {
        self.runs.borrow().iter().find(|run| run.executions > 0 && *run.id == *id)?.waiting_for
    }

    pub fn note_own(&self, id: &Text) {
        let mut runs = self.runs.borrow_mut();
        if !runs.iter().any(|run| run.id == *id) {
            runs.push(OwnRun { id: id.clone(), executions: 0, waiting_for: None, were_originals_read: false });
        }
    }

    pub fn note_began(&self, id: &Text) {
        self.note_own(id);
        self.change(id, |run| (run.executions, run.were_originals_read) = (run.executions + 1, false));
        let mut messages = self.server_messages.borrow_mut();
        if messages.len() > MOST_SERVER_MESSAGES {
            messages.retain(|(run, _), _| self.is_sending(run));
        }
    }

    pub fn note_ended(&self, id: &Text) {
        self.change(id, |run| run.executions -= 1);
    }

    pub fn note_waiting(&self, id: &Text, waiting_for: Option<&'static str>) {
        self.change(id, |run| run.waiting_for = waiting_for);
    }

    pub fn note_originals_read(&self, id: &Text) {
        self.change(id, |run| run.were_originals_read = true);
    }

    pub fn with_unread_originals(&self) -> Vec<Text> {
        self.runs.borrow().iter().filter(|run| !run.were_originals_read).map(|run| run.id.clone()).collect()
    }

    fn change(&self, id: &Text, change: impl FnMut(&mut OwnRun)) {
        self.runs.borrow_mut().iter_mut().filter(|run| run.id == *id).for_each(change);
    }

    pub(super) fn waiting_discards(&self) -> Vec<WaitingDiscard> {
        self.waits.borrow().iter().map(|(discard, _)| discard.clone()).collect()
    }

    pub(super) fn cut_wait_short(&self, id: &str) {
        let alarm = self.waits.borrow().iter().find(|(discard, _)| *discard.id == *id).map(|(_, alarm)| alarm.clone());
        if let Some(alarm) = alarm {
            alarm.ring();
        }
    }

    pub(super) fn begin_wait(&self, discard: WaitingDiscard) -> Rc<Alarm> {
        let alarm = Rc::new(Alarm::default());
        self.waits.borrow_mut().push((discard, alarm.clone()));
        alarm
    }

    pub(super) fn end_wait(&self, id: &str) -> Option<Rc<Alarm>> {
        self.waits.borrow_mut().extract_if(.., |(discard, _)| *discard.id == *id).next().map(|(_, alarm)| alarm)
    }

    pub fn note_server_message(&self, run: &Text, index: usize, fault: &Fault) {
        if !fault.said.is_empty() {
            self.server_messages.borrow_mut().insert((run.clone(), index), fault.said.clone());
        }
    }

    pub fn server_message(&self, run: &Text, index: usize) -> Option<String> {
        self.server_messages.borrow().get(&(run.clone(), index)).cloned()
    }

    pub fn note_return(&self, backend: usize, letter: FetchedLetter) {
        self.returned.borrow_mut().push((backend, letter));
    }

    pub fn take_returns(&self, backend: usize) -> Vec<FetchedLetter> {
        self.returned.borrow_mut().extract_if(.., |(own, _)| *own == backend).map(|(_, letter)| letter).collect()
    }
}
