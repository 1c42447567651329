//! The controls that start "Fix and replay" and "Replay from file".

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use leptos::html::Input;
use leptos::prelude::*;

use super::widgets::{action_button, close_overlay};
use super::{Ui, acting, triage};
use crate::app::Chosen;
use crate::browser::files;
use crate::domain::letter::{Action, Capability};
use crate::domain::list::import::check_size;

pub fn fix_button(
    ui: Ui,
    class: &'static str,
    label: &'static str,
    can_replay: Capability,
    choose: &Rc<dyn Fn() -> Chosen>,
) -> AnyView {
    let (readiness, choose) = (can_replay.and(ui.session().profile().editing.map(drop)), choose.clone());
    action_button(class, label, readiness, move || fix(ui, choose()))
}

/// The Repair menu, which acts on the whole list.
pub fn menu(ui: Ui) -> AnyView {
    let (session, input) = (ui.session(), NodeRef::<Input>::new());
    let label = if triage::is_filtered(ui) { "Fix and replay all filtered" } else { "Fix and replay all" };
    let on_chosen = move |_| {
        if let Some(file) = input.get_untracked().and_then(|input| input.files()?.get(0)) {
            let read = async move {
                check_size(file.size() as usize)?;
                Ok(files::read(&file).await?)
            };
            replay_file(ui, Box::pin(read));
        }
    };
    let pick = move || input.get_untracked().iter().for_each(|input| input.click());
    view! {
        {fix_button(ui, "item", label, triage::allows_all(ui, Action::Replay), &triage::choose_all(ui))}
        <p class="hint">"Changes the payloads first, with a preview"</p>
        {action_button("item", "Replay from file", ui.console().allows_writes().and(session.profile().adding), pick)}
        <p class="hint">"Sends a JSON Lines export as new messages"</p>
        <input type="file" hidden node_ref=input on:change=on_chosen />
    }
    .into_any()
}

fn fix(ui: Ui, chosen: Chosen) {
    close_overlay(ui);
    let session = ui.session();
    let plan = session.freeze(Action::Replay, chosen);
    let work = async move {
        if let Some(plan) = session.prepare_fix(session.review(&ui.runs(), plan).await?).await? {
            acting::confirm(ui, &session, plan, false);
        }
        Ok(())
    };
    acting::while_planning(ui, Box::pin(work));
}

/// `file` gives JSON Lines.
pub fn replay_file(ui: Ui, file: LocalBoxFuture<'static, Result<String, String>>) {
    close_overlay(ui);
    let session = ui.session();
    let work = async move {
        let plan = async { session.plan_file(&ui.runs(), &file.await?).await };
        acting::confirm(ui, &session, plan.await.map_err(|problem| format!("Nothing was sent. {problem}"))?, false);
        Ok(())
    };
    acting::while_planning(ui, Box::pin(work));
}
