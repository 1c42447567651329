//! Pause, Resume and Cancel.

use leptos::prelude::*;

use crate::app::{Command, NO_BACKEND, RunView};
use crate::browser::locale::{counted, number};
use crate::domain::run::State;
use crate::domain::text::Text;
use crate::ui::Ui;
use crate::ui::context::Dialog;
use crate::ui::widgets::{action_button, cancel_button, close_overlay, modal, name_field};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Steer {
    Pause,
    Resume,
    Cancel,
}

impl Steer {
    fn label(self) -> &'static str {
        match self {
            Self::Pause => "Pause",
            Self::Resume => "Resume",
            Self::Cancel => "Cancel run",
        }
    }
}

pub fn controls(ui: Ui, RunView { summary: run, is_live, backend, .. }: &RunView) -> Vec<AnyView> {
    let on_click = |steer: Steer| {
        let id = run.id.clone();
        move || match ui.operator() {
            name if steer != Steer::Cancel && !name.is_empty() => send(ui, id.clone(), steer, name),
            _ => ui.dialog.set(Some(Dialog::Steer(id.clone(), steer))),
        }
    };
    // A team's run may be a colleague's.
    let may_halt = if ui.is_team() { ui.session().allows_writes() } else { Ok(()) };
    let plain = |steer: Steer| action_button("", steer.label(), may_halt, on_click(steer));
    if run.is_over() {
        return Vec::new();
    } else if *is_live && run.is_under_way() {
        return vec![plain(Steer::Cancel), plain(Steer::Pause)];
    }
    let readiness = match backend {
        None => Err(NO_BACKEND),
        Some(_) if *is_live => Err("The last letters are still on their way."),
        Some(backend) => ui.console().sessions()[*backend].allows(run.intent.action),
    };
    // It stopped for a reason, so going on is not the obvious choice.
    let class = if run.state == State::Stopped { "" } else { "primary" };
    let resume =
        || action_button(class, format!("Resume {}", number(run.unsent())), readiness, on_click(Steer::Resume));
    std::iter::once(plain(Steer::Cancel)).chain(run.can_resume().then(resume)).collect()
}

/// Cancel always asks first. The others do only to learn the operator's name.
pub fn dialog(ui: Ui, run: Text, steer: Steer) -> AnyView {
    let (name, id) = (RwSignal::new(ui.operator()), run.clone());
    let consequence = move || {
        let unsent = counted(ui.runs().run(&id)?.summary.unsent(), "letter is", "letters are");
        (steer == Steer::Cancel)
            .then(|| format!("{unsent} not sent, and will stay in the queue. A cancelled run cannot be resumed."))
    };
    let confirm = move || {
        let (run, readiness) =
            (run.clone(), if name.read().trim().is_empty() { Err("Type your name first.") } else { Ok(()) });
        action_button("primary", steer.label(), readiness, move || {
            let name = name.get_untracked();
            close_overlay(ui);
            ui.remember_operator(&name);
            send(ui, run.clone(), steer, name);
        })
    };
    let content = view! {
        <p>{consequence}</p>
        <div class="form">{name_field(ui, name)}</div>
        <div class="actions">{cancel_button(ui, "Back")}{confirm}</div>
    };
    modal(ui, format!("{} this run?", steer.label().trim_end_matches(" run")).into(), content.into_any())
}

fn send(ui: Ui, run: Text, steer: Steer, by: String) {
    let command = match steer {
        Steer::Pause => Command::Pause { run, by },
        Steer::Resume => Command::Resume { run, by },
        Steer::Cancel => Command::Cancel { run, by },
    };
    ui.spawn(async move { _ = ui.runs().execute(command).await.map_err(|problem| ui.show_error(problem)) });
}
