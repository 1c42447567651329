//! The wait before a discard. It is only in memory, so nothing is sent if the tab closes meanwhile.

use std::cell::RefCell;
use std::rc::Rc;

use super::commands::Command;
use super::service::Runs;
use crate::app::tasks::Alarm;
use crate::domain::format::time::Millis;
use crate::domain::letter::Action;
use crate::domain::run::{Answers, Plan};
use crate::domain::text::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitingDiscard {
    pub id: Text,
    pub action: Action,
    pub count: usize,
    pub until: Millis,
}

#[derive(Default)]
pub(super) struct WaitingDiscards(RefCell<Vec<(WaitingDiscard, Rc<Alarm>)>>);

impl Runs {
    /// Confirms a plan and starts it, a discard only after `undoSeconds`. `None` if it was undone.
    pub async fn start_unless_undone(&self, plan: &Plan, answers: &Answers) -> Result<Option<Text>, String> {
        let (request, environment) = (plan.confirm(answers)?, &self.environment);
        let wait = environment.config.undo_wait;
        if plan.action != Action::Replay && wait > 0 {
            let (id, alarm) = (Text::from(environment.platform.new_id()), Rc::new(Alarm::default()));
            let (count, until) = (request.targets.len(), environment.platform.now() + wait);
            self.waiting
                .0
                .borrow_mut()
                .push((WaitingDiscard { id: id.clone(), action: plan.action, count, until }, alarm.clone()));
            (environment.on_change)();
            alarm.sleep(&*environment.platform, wait).await;
            if self.end_wait(&id).is_none() {
                return Ok(None);
            }
        }
        self.execute(Command::Start(Box::new(request))).await.map(Some)
    }

    pub fn waiting_discards(&self) -> Vec<WaitingDiscard> {
        self.waiting.0.borrow().iter().map(|(discard, _)| discard.clone()).collect()
    }

    /// Says whether it was in time.
    pub fn undo(&self, id: &str) -> bool {
        self.end_wait(id).inspect(|alarm| alarm.ring()).is_some()
    }

    pub fn discard_now(&self, id: &str) {
        self.waiting.0.borrow().iter().filter(|(discard, _)| *discard.id == *id).for_each(|(_, alarm)| alarm.ring());
    }

    fn end_wait(&self, id: &str) -> Option<Rc<Alarm>> {
        let (_, alarm) = self.waiting.0.borrow_mut().extract_if(.., |(discard, _)| *discard.id == *id).next()?;
        (self.environment.on_change)();
        Some(alarm)
    }
}
