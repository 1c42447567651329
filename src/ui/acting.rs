//! From a click on Replay, Discard or Purge to a confirmation or a run.

use std::rc::Rc;

use leptos::prelude::*;

use super::Ui;
use super::context::Dialog;
use super::widgets::{action_button, close_overlay};
use crate::app::{Session, Terms};
use crate::domain::inventory::{Entry, Slot};
use crate::domain::letter::{Action, Capability, Letter, Status};
use crate::domain::run::{Guard, Plan, Target};
use crate::domain::text::Text;

/// The letters that a click is about, as they are at that moment.
#[derive(Default)]
pub struct Chosen {
    pub slots: Vec<Slot>,
    /// How they were chosen, for the dialog and the audit log.
    pub how: String,
    pub is_hand_picked: bool,
    pub reextract: bool,
    /// A reason to confirm that lies in the click itself.
    pub warning: Option<&'static str>,
}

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
    slot: Slot,
    entry: &Entry,
    complete: Rc<dyn Fn(Chosen) -> Chosen>,
) -> Vec<AnyView> {
    let allows = |action| match entry.status {
        Status::Pending if entry.is_held => Err("This letter is new. Show it in the list first."),
        Status::Pending => ui.session().allows_for(action, &entry.letter),
        Status::Replayed => Err("This letter has been replayed."),
        Status::Discarded => Err("This letter has been discarded."),
    };
    let choose: Rc<dyn Fn() -> Chosen> = Rc::new(move || {
        complete(Chosen { slots: vec![slot], how: "one letter".into(), is_hand_picked: true, ..Chosen::default() })
    });
    buttons(ui, classes, &str::to_owned, &allows, &choose)
}

/// Whether the duplicate guard holds a letter back, though the server still lists it.
pub fn was_sent(ui: Ui, letter: &Letter) -> bool {
    ui.runs.track();
    let (backend, target) = (ui.session().backend().key.clone(), Target::of(letter));
    ui.console().journal().ledger().guard(&backend, Action::Replay, &target, usize::MAX, 0) == Some(Guard::AlreadySent)
}

pub fn act(ui: Ui, action: Action, Chosen { slots, how, is_hand_picked, reextract, warning }: Chosen) {
    let session = ui.session();
    // A value that no letter has could be any text, and the log keeps none.
    let is_sound = session.triage().findings().problems.is_empty();
    let filter = if is_sound { untrack(|| ui.query()).redacted() } else { "a filter with a mistyped value".into() };
    let scope = if filter.is_empty() || is_hand_picked { how } else { format!("{how} · {filter}") };
    let mut plan = session.freeze(action, &slots, scope, is_hand_picked);
    plan.warnings.extend(warning.map(String::from));
    while_planning(
        ui,
        Box::pin(async move {
            session.consult_guard(&mut plan).await?;
            if plan.needs_confirmation() {
                confirm(ui, &session, plan, reextract);
                return Ok(());
            }
            begin(ui, &session, &plan, Terms { reextract, ..session.usual_terms(&plan) }).await
        }),
    );
}

pub fn purge(ui: Ui, queue: Text) {
    let session = ui.session();
    close_overlay(ui);
    ui.say("Counting the queue…");
    while_planning(
        ui,
        Box::pin(async move {
            let mut plan = session.freeze_purge(&queue).await?;
            session.consult_guard(&mut plan).await?;
            ui.toast.set(None);
            confirm(ui, &session, plan, false);
            Ok(())
        }),
    );
}

pub fn confirmed(ui: Ui, plan: Rc<Plan>, terms: Terms) {
    let session = ui.session();
    close_overlay(ui);
    while_planning(ui, Box::pin(async move { begin(ui, &session, &plan, terms).await }));
}

/// A plan is for one backend, and is dropped if the operator has turned to another meanwhile.
fn confirm(ui: Ui, session: &Rc<Session>, plan: Plan, reextract: bool) {
    if Rc::ptr_eq(session, &ui.session()) {
        ui.dialog.set(Some(Dialog::Confirm(Rc::new(plan), reextract)));
    }
}

async fn begin(ui: Ui, session: &Session, plan: &Plan, terms: Terms) -> Result<(), String> {
    let id = session.begin(plan, terms, ui.operator()).await?;
    let slots: Vec<_> = plan.letters.iter().map(|planned| planned.slot).collect();
    session.adjust(|triage| triage.select(&slots, false, true));
    ui.latest_run.set(Some(id));
    ui.list_wants_focus.set(true);
    Ok(())
}

/// One click at a time: a second, before the first has become a dialog or a run, is dropped.
fn while_planning(ui: Ui, work: futures_util::future::LocalBoxFuture<'static, Result<(), String>>) {
    if std::mem::replace(&mut *ui.is_planning.write_value(), true) {
        return ui.say("Nothing was done: the last action is still being prepared.");
    }
    ui.spawn(async move {
        let outcome = work.await;
        ui.is_planning.set_value(false);
        _ = outcome.map_err(|problem| ui.complain(problem));
    });
}
