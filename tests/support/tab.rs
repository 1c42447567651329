//! An open console, and what an operator does in it.

use std::rc::Rc;

use dlq_console::app::{Chosen, Command, Console, Coverage, Runs, Session};
use dlq_console::domain::letter::{Action, Letter};
use dlq_console::domain::list::Arrangement;
use dlq_console::domain::payload::Change;
use dlq_console::domain::run::{Answers, Outcome, Plan, Remark, RemarkKind, RunSummary, State};
use dlq_console::domain::text::Text;

use super::Browser;

use dlq_console::app::Platform;

/// Dropping it is a crash: its tasks stop wherever they are.
pub struct Tab {
    pub console: Console,
    pub session: Rc<Session>,
    pub runs: Rc<Runs>,
    pub browser: Rc<Browser>,
}

impl Tab {
    pub fn coverage(&self) -> Coverage {
        self.session.loader.coverage()
    }

    pub fn search(&self, query: &str) -> Vec<String> {
        self.session.arrange(Arrangement { query: query.into(), ..Arrangement::default() });
        self.ids()
    }

    pub fn letters(&self) -> Vec<Letter> {
        let catalog = &self.session.catalog;
        catalog.matching().into_iter().filter_map(|slot| Some((*catalog.letter(slot)?.letter).clone())).collect()
    }

    /// The listed letters' ids, sorted.
    pub fn ids(&self) -> Vec<String> {
        let mut ids: Vec<_> = self.letters().iter().map(|letter| letter.identity.id.to_string()).collect();
        ids.sort();
        ids
    }

    /// Opens the dialog for all that is listed.
    pub fn plan(&self, action: Action) -> Result<Plan, String> {
        let (session, runs) = (self.session.clone(), self.runs.clone());
        let plan = session
            .freeze(action, Chosen { slots: session.catalog.matching(), how: "all".into(), ..Chosen::default() });
        self.browser.world.finish(async move { session.review(&runs, plan).await })
    }

    pub fn plan_purge(&self, queue: &str) -> Result<Plan, String> {
        let (session, runs, queue) = (self.session.clone(), self.runs.clone(), Text::from(queue));
        self.browser.world.finish(async move { session.review(&runs, session.freeze_purge(&queue).await?).await })
    }

    pub fn confirm(&self, plan: Plan, adjust: impl FnOnce(&mut Answers)) -> Result<Text, String> {
        let (runs, mut answers) = (self.runs.clone(), plan.usual_answers("Sam"));
        adjust(&mut answers);
        answers.typed = plan.proof(&answers.inclusion).unwrap_or_default();
        self.browser.world.finish(async move { runs.start(&plan, &answers).await })
    }

    pub fn begin(&self, action: Action, adjust: impl FnOnce(&mut Answers)) -> Result<Text, String> {
        self.confirm(self.plan(action)?, adjust)
    }

    /// Fixes and replays all that is listed.
    pub fn fix(&self, change: Change, adjust: impl FnOnce(&mut Answers)) -> Result<Text, String> {
        let (session, plan) = (self.session.clone(), self.plan(Action::Replay)?);
        let plan = self.browser.world.finish(async move { session.prepare_fix(plan).await })?;
        self.confirm(plan.unwrap(), |answers| {
            answers.changes = vec![change];
            adjust(answers);
        })
    }

    pub fn discard_after_waiting(&self, note: &str) {
        let (Ok(plan), runs) = (self.plan(Action::Discard), self.runs.clone()) else { return };
        let answers = Answers { note: note.into(), ..plan.usual_answers("Sam") };
        self.browser.spawn(Box::pin(async move { _ = runs.start_unless_undone(&plan, &answers).await }));
        self.browser.world.pass(0);
    }

    /// Places a hold, a release or a note on the cause of the first listed letter.
    pub fn remark(&self, kind: RemarkKind) -> Result<(), String> {
        let slots = self.session.catalog.matching();
        let first = self.session.catalog.letter(*slots.first().ok_or("nothing is listed")?).ok_or("it has gone")?;
        let remark = Remark {
            operator: "Kim".into(),
            text: "Wait".into(),
            ..self.session.remark(kind, &first.shown_cause, &slots[..1])
        };
        self.execute(Command::Remark(Box::new(remark)))
    }

    pub fn execute(&self, command: Command) -> Result<(), String> {
        let runs = self.runs.clone();
        self.browser.world.finish(async move { runs.execute(command).await.map(drop) })
    }

    pub fn resume(&self, run: &Text) -> Result<(), String> {
        self.execute(Command::Resume { run: run.clone(), by: "Kim".into() })
    }

    pub fn pause(&self, run: &Text) -> Result<(), String> {
        self.execute(Command::Pause { run: run.clone(), by: "Kim".into() })
    }

    pub fn cancel(&self, run: &Text) -> Result<(), String> {
        self.execute(Command::Cancel { run: run.clone(), by: "Kim".into() })
    }

    pub fn summary(&self, run: &str) -> RunSummary {
        self.runs.run(run).unwrap().summary
    }

    pub fn state(&self, run: &str) -> State {
        self.summary(run).state
    }

    pub fn receipt(&self, run: &str) -> Vec<(Outcome, usize)> {
        let run = self.runs.run(run).unwrap();
        run.summary.receipt(run.is_live).present().collect()
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.browser.close();
    }
}
