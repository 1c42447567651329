//! The confirmation. All that it shows comes from the frozen plan, so a refresh changes nothing in it.

mod changes;
mod letters;
mod pace;

use std::rc::Rc;

use leptos::prelude::*;

use self::changes::ChangeFields;
use self::pace::PaceFields;
use super::widgets::{action_button, button, cancel_button, modal, name_field, reextract_checkbox, text_field};
use super::{Ui, acting, export};
use crate::browser::locale::{counted, number};
use crate::domain::format::time::SECOND;
use crate::domain::letter::{Action, Consent};
use crate::domain::run::{Answers, Inclusion, Plan};

#[derive(Clone, Copy)]
struct Form {
    plan: StoredValue<Rc<Plan>, LocalStorage>,
    count: Memo<usize>,
    inclusion: Memo<Inclusion>,
    reextract: RwSignal<bool>,
    pace: PaceFields,
    changes: Option<ChangeFields>,
    typed: RwSignal<String>,
    note: RwSignal<String>,
    operator: RwSignal<String>,
}

pub fn dialog(ui: Ui, plan: &Rc<Plan>, reextract: bool) -> AnyView {
    let (action, usual) = (plan.action, plan.usual_answers(&ui.operator()));
    let (stored, force) = (StoredValue::new_local(plan.clone()), RwSignal::new(false));
    let ticks: Vec<_> =
        plan.side_effects(Consent::Tick).into_iter().map(|effect| (effect, RwSignal::new(false))).collect();
    let boxes: Vec<_> =
        ticks.iter().map(|(effect, is_ticked)| letters::side_effect_box(ui, plan, effect, *is_ticked)).collect();
    let unticked = RwSignal::new(Vec::new());
    let changes = plan.is_fix().then(|| ChangeFields::new(ui, plan));
    let preview = Memo::new(move |_| Some(changes?.read().map(|changes| stored.read_value().preview(&changes))));
    let inclusion = Memo::new(move |_| Inclusion {
        unchanged: preview.read().iter().flatten().flat_map(|preview| preview.unchanged.iter().copied()).collect(),
        unticked_groups: unticked.get(),
        force: force.get(),
        side_effects: ticks.iter().filter(|(_, is_ticked)| is_ticked.get()).map(|((kind, ..), _)| *kind).collect(),
    });
    let form = Form {
        plan: stored,
        count: Memo::new(move |_| stored.read_value().write_count(&inclusion.read())),
        inclusion,
        reextract: RwSignal::new(reextract),
        pace: PaceFields::new(usual.pace),
        changes,
        typed: RwSignal::default(),
        note: RwSignal::default(),
        operator: RwSignal::new(usual.operator),
    };
    let is_replay = action == Action::Replay;
    let can_reextract = is_replay && plan.profile.can_reextract && plan.repair.is_none();
    let has_command = ui.is_team() && plan.repair.is_none() && action != Action::Purge;
    let about = [plan.backend.name.clone(), letters::queues(plan), plan.shown_scope.clone()]
        .into_iter()
        .filter(|part| !part.is_empty());
    let content = view! {
        <p class="muted">{format!("{}. {}", about.collect::<Vec<_>>().join(" · "), consequence(ui, plan))}</p>
        {letters::groups(plan, inclusion, unticked)}
        {changes.map(ChangeFields::view)}
        {move || preview.read().as_ref().map(|preview| changes::preview(ui, &stored.read_value(), preview))}
        {letters::warnings(plan)}
        {move || letters::copies(&stored.read_value(), &inclusion.read())}
        {boxes}
        {letters::force_box(ui, plan, force)}
        {can_reextract.then(|| reextract_checkbox(form.reextract))}
        {(is_replay && plan.letters.len() > 1).then(|| form.pace.view(ui, plan, form.count))}
        <div class="form">
            <span>"Note"</span>
            {text_field("text", "Note", "Why, for the audit log", form.note)}
            {name_field(ui, form.operator)}
        </div>
        {proof_field(form)}
        <div class="actions">
            {(!is_replay || plan.is_fix()).then(|| download_button(ui, form))}
            {has_command.then(|| button("quiet", "Copy as command", move || copy_command(ui, form)))}
            {cancel_button(ui, "Cancel")}
            {move || confirm_button(ui, form)}
        </div>
    };
    let (chosen, label) = (plan.letters.len(), plan.label());
    let title = move || {
        let part = (form.count.get() != chosen).then(|| format!("{} of ", number(form.count.get())));
        format!("{label} {}{}?", part.unwrap_or_default(), counted(chosen, "dead letter", "dead letters"))
    };
    modal(ui, Signal::derive(title), content.into_any())
}

fn consequence(ui: Ui, plan: &Plan) -> String {
    const ONLY_THESE: &str = "Whatever arrives later is left alone.";
    const TWICE: &str = "A target that already got the data some other way may get it twice.";
    let keep_days = if ui.is_team() { ui.console().config().keep_days } else { 0 };
    match plan.action {
        _ if plan.is_fix() => format!("Each payload is overwritten on the server, just before its replay. {TWICE}"),
        _ if plan.repair.is_some() => {
            format!("Each is sent as a new message, with a new id and its queue's usual options. {TWICE}")
        }
        Action::Replay => format!("{ONLY_THESE} {TWICE}"),
        Action::Discard if keep_days > 0 => {
            format!("The team's server keeps their payloads for {}. {ONLY_THESE}", counted(keep_days, "day", "days"))
        }
        Action::Discard if let seconds @ 1.. = ui.console().config().undo_wait / SECOND => {
            format!("You have {seconds} s to undo it, and then it is permanent. {ONLY_THESE}")
        }
        Action::Discard => format!("Discarding is permanent. {ONLY_THESE}"),
        Action::Purge => "Purging is permanent. It deletes the whole queue, whatever the filter. The queue is listed \
            again just before, and nothing is deleted if it has changed."
            .into(),
    }
}

fn proof_field(form: Form) -> AnyView {
    let proof = Memo::new(move |_| form.plan.read_value().proof(&form.inclusion.read()));
    let field = move || {
        proof.get().map(|proof| {
            view! {
                <label class="proof">
                    <span>"Type "<b>{proof}</b>" to confirm"</span>
                    <input
                        type="text"
                        required
                        autocomplete="off"
                        prop:value=move || form.typed.get()
                        on:input=move |event| form.typed.set(event_target_value(&event))
                    />
                </label>
            }
        })
    };
    field.into_any()
}

fn download_button(ui: Ui, form: Form) -> AnyView {
    let download = move || {
        let slots =
            form.plan.read_value().included(&form.inclusion.get_untracked()).map(|planned| planned.slot).collect();
        export::json_lines(ui, slots);
    };
    let name =
        if form.changes.is_some() { "Download the originals (unmasked)" } else { "Download them first (unmasked)" };
    let label = move || {
        ui.connection.track();
        ui.session().payloads.job().map(|job| format!("{} of {}", number(job.done), number(job.total)))
    };
    view! { <span class="start">{button("link", name, download)}<span class="muted">{label}</span></span> }.into_any()
}

fn copy_command(ui: Ui, form: Form) {
    let Some(server) = ui.console().config().team.clone() else { return };
    match untrack(|| form.answers())
        .and_then(|answers| ui.session().command_for(&form.plan.read_value(), &answers, server.url()))
    {
        Ok(command) => ui.copy(command, None),
        Err(reason) => ui.show_error(format!("Nothing was copied. {reason}")),
    }
}

fn confirm_button(ui: Ui, form: Form) -> AnyView {
    ui.connection.track();
    let plan = form.plan.get_value();
    let awaits_download = ui.session().payloads.job().is_some()
        && (plan.action != Action::Replay || plan.is_fix() || !plan.at_risk.is_empty());
    let readiness = form.answers().and_then(|answers| plan.check(&answers)).and(if awaits_download {
        Err("Letters are still being read.")
    } else {
        Ok(())
    });
    let class = if plan.action == Action::Replay { "primary" } else { "primary danger" };
    let confirm =
        move || _ = untrack(|| form.answers()).map(|answers| acting::confirmed(ui, form.plan.get_value(), answers));
    action_button(
        class,
        format!("{} {}", if plan.is_fix() { plan.label() } else { plan.action.label() }, number(form.count.get())),
        readiness,
        confirm,
    )
}

impl Form {
    fn answers(self) -> Result<Answers, &'static str> {
        Ok(Answers {
            inclusion: self.inclusion.get(),
            reextract: self.reextract.get(),
            pace: self.pace.read()?,
            changes: self.changes.map(ChangeFields::read).transpose()?.unwrap_or_default(),
            note: self.note.get(),
            operator: self.operator.get(),
            typed: self.typed.get(),
        })
    }
}
