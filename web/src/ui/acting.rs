//! From a click on Replay, Discard or Purge to a confirmation or a run.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use leptos::prelude::*;

use super::Ui;
use super::context::Dialog;
use super::widgets::{action_button, close_overlay};
use crate::app::{Chosen, LetterView, ListCommand, Session};
use crate::domain::inventory::Slot;
use crate::domain::letter::{Action, Capability, Letter, Status};
use crate::domain::run::{Answers, Plan, Repair};
use crate::domain::text::Text;

/// Replay, then Discard. `label` gets the action's name.
pub fn buttons(
    ui: Ui,
    classes: [&'static str; 2],
    label: &dyn Fn(&str) -> String,
    allows: &dyn Fn(Action) -> Capability,
    choose: &Rc<dyn Fn() -> Chosen>,
) -> Vec<AnyView> {
    let button = |(action, class): (Action, &'static str)| {
        let choose = choose.clone();
        let tools = ui.tools.get().ok_or("The console is still downloading.");
        let act = move || _ = tools.map(|tools| (tools.act)(ui, action, choose()));
        action_button(class, label(action.label()), allows(action).and(tools.map(drop)), act)
    };
    [Action::Replay, Action::Discard].into_iter().zip(classes).map(button).collect()
}

pub fn letter_buttons(
    ui: Ui,
    classes: [&'static str; 2],
    listed: &LetterView,
    complete: Rc<dyn Fn(Chosen) -> Chosen>,
) -> Vec<AnyView> {
    buttons(ui, classes, &str::to_owned, &|action| allows_one(ui, action, listed), &choose_one(listed.slot, complete))
}

pub fn allows_one(ui: Ui, action: Action, listed: &LetterView) -> Capability {
    match listed.status {
        Status::Pending if listed.is_unshown => Err("This letter is new. Show it in the list first."),
        Status::Pending => ui.session().allows_for(action, &listed.letter),
        Status::Replayed => Err("This letter has been replayed."),
        Status::Discarded => Err("This letter has been discarded."),
    }
}

pub fn choose_one(slot: Slot, complete: Rc<dyn Fn(Chosen) -> Chosen>) -> Rc<dyn Fn() -> Chosen> {
    Rc::new(move || {
        complete(Chosen { slots: vec![slot], how: "one letter".into(), is_hand_picked: true, ..Chosen::default() })
    })
}

pub fn was_sent(ui: Ui, letter: &Letter) -> bool {
    ui.runs().was_sent(ui.session().position, letter)
}

pub fn act(ui: Ui, action: Action, chosen: Chosen) {
    let (session, reextract) = (ui.session(), chosen.reextract);
    let plan = session.freeze(action, chosen);
    let work = async move {
        let plan = session.review(&ui.runs(), plan).await?;
        let answers = Answers { reextract, ..plan.usual_answers(&ui.operator()) };
        if plan.needs_confirmation(&answers) {
            confirm(ui, &session, plan, reextract);
            return Ok(());
        }
        begin(ui, &session, &plan, &answers).await
    };
    while_planning(ui, Box::pin(work));
}

pub fn purge(ui: Ui, queue: Text) {
    let session = ui.session();
    close_overlay(ui);
    let work = async move {
        let plan = session.review(&ui.runs(), session.freeze_purge(&queue).await?).await?;
        confirm(ui, &session, plan, false);
        Ok(())
    };
    while_planning(ui, Box::pin(work));
}

pub fn confirmed(ui: Ui, plan: Rc<Plan>, answers: Answers) {
    let session = ui.session();
    close_overlay(ui);
    ui.remember_operator(&answers.operator);
    ui.list_wants_focus.set(true);
    // A discard waits, and other clicks must work meanwhile.
    ui.spawn(async move { _ = begin(ui, &session, &plan, &answers).await.map_err(|problem| ui.show_error(problem)) });
}

/// A plan is for one backend, and is dropped if the operator has turned to another meanwhile.
pub fn confirm(ui: Ui, session: &Session, plan: Plan, reextract: bool) {
    if session.position == ui.session().position {
        ui.dialog.set(Some(Dialog::Confirm(Rc::new(plan), reextract)));
    }
}

async fn begin(ui: Ui, session: &Session, plan: &Plan, answers: &Answers) -> Result<(), String> {
    let Some(id) = ui.runs().start_unless_undone(plan, answers).await? else { return Ok(()) };
    if plan.repair != Some(Repair::FromFile) {
        session.catalog.apply(ListCommand::Unselect(plan.letters.iter().map(|planned| planned.slot).collect()));
    }
    ui.latest_run.set(Some(id));
    // After a wait, the operator may be typing elsewhere.
    if plan.action == Action::Replay {
        ui.list_wants_focus.set(true);
    }
    Ok(())
}

/// One click at a time: a second, before the first has become a dialog or a run, is dropped.
pub fn while_planning(ui: Ui, work: LocalBoxFuture<'static, Result<(), String>>) {
    if std::mem::replace(&mut *ui.is_planning.write(), true) {
        return ui.show_message("Nothing was done: the last action is still being prepared.");
    }
    ui.spawn(async move {
        let outcome = work.await;
        ui.is_planning.set(false);
        _ = outcome.map_err(|problem| ui.show_error(problem));
    });
}
