//! The wait before a discard. It is only in memory, so nothing is sent if the tab closes meanwhile.

use std::rc::Rc;

use super::activity::WaitingDiscard;
use super::commands::Command;
use super::service::Runs;
use crate::app::tasks::Alarm;
use crate::domain::letter::Action;
use crate::domain::run::{Answers, Plan};
use crate::domain::text::Text;

impl Runs {
    /// Confirms a plan and starts it. A discard or a purge first waits for `undoSeconds`. `None` if it was undone.
    pub async fn start_unless_undone(&self, plan: &Plan, answers: &Answers) -> Result<Option<Text>, String> {
        let (request, environment) = (plan.confirm(answers)?, &self.environment);
        let wait = environment.config.undo_wait;
        if plan.action != Action::Replay && wait > 0 {
            let (id, until) = (Text::from(environment.platform.new_id()), environment.platform.now() + wait);
            let alarm = environment.activity.begin_wait(WaitingDiscard {
                id: id.clone(),
                action: plan.action,
                count: request.targets.len(),
                until,
            });
            (environment.on_change)();
            alarm.sleep(&*environment.platform, wait).await;
            if self.end_wait(&id).is_none() {
                return Ok(None);
            }
        }
        self.execute(Command::Start(Box::new(request))).await.map(Some)
    }

    pub fn waiting_discards(&self) -> Vec<WaitingDiscard> {
        self.environment.activity.waiting_discards()
    }

    /// Cancels a waiting discard. `false` if it has already started.
    pub fn undo(&self, id: &str) -> bool {
        self.end_wait(id).inspect(|alarm| alarm.ring()).is_some()
    }

    pub fn discard_now(&self, id: &str) {
        self.environment.activity.cut_wait_short(id);
    }

    fn end_wait(&self, id: &str) -> Option<Rc<Alarm>> {
        let alarm = self.environment.activity.end_wait(id)?;
        (self.environment.on_change)();
        Some(alarm)
    }
}
