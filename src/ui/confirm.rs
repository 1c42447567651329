//! The confirmation. All that it shows comes from the frozen plan, so a refresh changes nothing in it.

use std::rc::Rc;

use leptos::prelude::*;

use super::widgets::{action_button, button, category_badge, cause_text, checkbox, close_overlay, modal, text_field};
use super::{Ui, acting, export};
use crate::app::Terms;
use crate::browser::locale::{self, counted, number};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{Action, Consent, SideEffectKind, SideEffectNote};
use crate::domain::run::{Guard, Inclusion, Pace, Plan};

/// Above this many, a discard's count must be typed.
const MOST_DISCARDED_UNTYPED: usize = 100;
const MOST_CAUSES_SHOWN: usize = 6;

#[derive(Clone, Copy)]
struct Form {
    plan: StoredValue<Rc<Plan>, LocalStorage>,
    count: Memo<usize>,
    inclusion: Memo<Inclusion>,
    reextract: RwSignal<bool>,
    /// The pace's numbers, and the seconds that the trial waits, as typed.
    pace: [RwSignal<String>; 4],
    typed: RwSignal<String>,
    note: RwSignal<String>,
    operator: RwSignal<String>,
}

pub fn dialog(ui: Ui, plan: &Rc<Plan>, reextract: bool) -> AnyView {
    let (action, session) = (plan.action, ui.session());
    let Terms { pace: Pace { first, rate, stop_percent }, trial_seconds, .. } = session.usual_terms(plan);
    let (stored, force) = (StoredValue::new_local(plan.clone()), RwSignal::new(false));
    let ticks: Vec<_> =
        plan.side_effects(Consent::Tick).into_iter().map(|effect| (effect, RwSignal::new(false))).collect();
    let boxes: Vec<_> = ticks.iter().map(|(effect, is_ticked)| side_effect_box(ui, plan, effect, *is_ticked)).collect();
    let inclusion = Memo::new(move |_| Inclusion {
        force: force.get(),
        side_effects: ticks.iter().filter(|(_, is_ticked)| is_ticked.get()).map(|((kind, ..), _)| *kind).collect(),
    });
    let form = Form {
        plan: stored,
        count: Memo::new(move |_| stored.read_value().write_count(&inclusion.read())),
        inclusion,
        reextract: RwSignal::new(reextract),
        pace: [first.to_string(), rate.to_string(), stop_percent.to_string(), trial_seconds.to_string()]
            .map(RwSignal::new),
        typed: RwSignal::default(),
        note: RwSignal::default(),
        operator: RwSignal::new(ui.operator()),
    };
    let is_replay = action == Action::Replay;
    let consequence = match action {
        Action::Replay => {
            "Whatever arrives later is left alone. A target that already got the data some other way may get it twice."
        }
        Action::Discard => "Discarding is permanent. Whatever arrives later is left alone.",
        Action::Purge => {
            "Purging is permanent. It deletes the whole queue, whatever the filter. The queue is listed again just before, and nothing is deleted if it has changed."
        }
    };
    let left_out = plan.left_out.iter().map(|left| {
        let place = [&*left.first.queue, &*left.first.id].join(" ");
        let which = if left.count == 1 { place } else { format!("such as {place}") };
        format!("{} left out ({}). {}", counted(left.count, "letter is", "letters are"), which.trim(), left.reason)
    });
    let warnings = plan
        .warnings
        .iter()
        .cloned()
        .chain(left_out)
        .map(|warning| view! { <p class="note warning">{warning}</p> }.into_any());
    let content = view! {
        <p class="muted">{format!("{} · {}. {consequence}", session.backend().name, plan.scope)}</p>
        {move || causes(&form.plan.read_value(), &inclusion.read())}
        {warnings.collect::<Vec<_>>()}
        {move || siblings(&form.plan.read_value(), &inclusion.read())}
        {boxes}
        {force_box(ui, plan, force)}
        {(is_replay && session.profile().can_reextract).then(|| checkbox("Re-extract from source", form.reextract))}
        <div class="form">
            {(is_replay && plan.letters.len() > 1).then(|| pace_fields(ui, form))}
            <span>"Note"</span>
            {text_field("text", "Note", "Why, for the audit log", form.note)}
            {ui.given_operator.get_untracked().is_none().then(|| view! { <span>"Your name"</span> {text_field("text", "Your name", "For the audit log", form.operator)} })}
        </div>
        {proof_field(ui, form)}
        <div class="actions">
            {(!is_replay).then(|| download_button(ui, form))}
            <button type="button" autofocus on:click=move |_| close_overlay(ui)>"Cancel"</button>
            {move || confirm_button(ui, form)}
        </div>
    };
    let chosen = plan.letters.len();
    let title = move || {
        let part = (form.count.get() != chosen).then(|| format!("{} of ", number(form.count.get())));
        format!("{} {}{}?", action.label(), part.unwrap_or_default(), counted(chosen, "dead letter", "dead letters"))
    };
    modal(ui, Signal::derive(title), content.into_any())
}

fn causes(plan: &Plan, inclusion: &Inclusion) -> Option<AnyView> {
    let causes = plan.causes(inclusion);
    let row = |(planned, count): &(&crate::domain::run::Planned, usize)| {
        let id = (plan.letters.len() == 1).then(|| view! { <code>{planned.letter.identity.id.to_string()}</code> });
        view! { <li><b>{number(*count)}</b>{category_badge(planned.category)}{id}{cause_text(&planned.cause)}</li> }
            .into_any()
    };
    let rest = causes.get(MOST_CAUSES_SHOWN..).filter(|rest| !rest.is_empty()).map(|rest| {
        let letters: usize = rest.iter().map(|(_, count)| count).sum();
        view! { <li><b>{number(letters)}</b><span class="muted">{format!("with {}", counted(rest.len(), "other cause", "other causes"))}</span></li> }
    });
    let rows: Vec<_> = causes.iter().take(MOST_CAUSES_SHOWN).map(row).collect();
    (!rows.is_empty()).then(|| view! { <ul class="tally" aria-label="Causes">{rows}{rest}</ul> }.into_any())
}

fn siblings(plan: &Plan, inclusion: &Inclusion) -> Option<AnyView> {
    let repeats = plan.included(inclusion).count() - plan.write_count(inclusion);
    let text = format!(
        "{} a message that also failed in another handler. Each message is sent once.",
        counted(repeats, "letter repeats", "letters repeat")
    );
    (repeats > 0).then(|| view! { <p class="note neutral">{text}</p> }.into_any())
}

/// Says which letters are left out for a side effect, with the box that brings them in.
fn side_effect_box(
    ui: Ui,
    plan: &Plan,
    (kind, count, note): &(SideEffectKind, usize, SideEffectNote),
    is_ticked: RwSignal<bool>,
) -> AnyView {
    let (letters, at_risk) = (counted(*count, "letter is", "letters are"), plan.at_risk.clone());
    let them = if *count == 1 { "it" } else { "them" };
    let (reach, label) = match kind {
        SideEffectKind::TrimsQueue => {
            let others = counted(at_risk.len(), "dead letter", "dead letters");
            (format!("{others} would be deleted."), format!("Include {them}, though a failure deletes {others}"))
        }
        SideEffectKind::RunsParent => {
            (format!("Parents: {}.", note.list()), format!("Include {them}, and let the parents run without {them}"))
        }
        _ => (format!("Children: {}.", note.list()), format!("Include {them}, and delete the children too")),
    };
    let download = (*kind == SideEffectKind::TrimsQueue)
        .then(|| button("link", "Download those at risk (unmasked)", move || export::json_lines(ui, at_risk.clone())));
    let standing = move || format!("{letters} {}. ", if is_ticked.get() { "included" } else { "left out" });
    view! {
        <div class="note warning side-effect">
            <p>{standing}{kind.reason()}" "{reach}{download}</p>
            {checkbox(label, is_ticked)}
        </div>
    }
    .into_any()
}

fn force_box(ui: Ui, plan: &Plan, force: RwSignal<bool>) -> Option<AnyView> {
    let times = counted(ui.console().config().max_replays, "time", "times");
    let held_back =
        [(Guard::AlreadySent, "already sent".into()), (Guard::Looping, format!("already replayed {times}"))];
    let parts: Vec<_> = held_back
        .iter()
        .filter(|(guard, _)| plan.guarded(*guard) > 0)
        .map(|(guard, why)| format!("{} {why}", number(plan.guarded(*guard))))
        .collect();
    if !parts.is_empty() {
        return Some(checkbox(format!("Force: include the {} (otherwise left out)", parts.join(" and the ")), force));
    }
    let takes_force = plan.action == Action::Replay && ui.session().profile().takes_force;
    takes_force.then(|| checkbox("Force: pass the server's own duplicate guard", force))
}

fn pace_fields(ui: Ui, form: Form) -> AnyView {
    let duration = move || {
        let rate = form.read_pace()?.0.rate_within(&ui.session().profile());
        let in_all = form.count.get() as Millis * SECOND / Millis::from(rate.max(1));
        Some(if rate == 0 {
            " (0 is as fast as the server answers)".into()
        } else {
            format!(", about {} in all", locale::span(in_all.max(SECOND)))
        })
    };
    view! {
        <span>"Try first"</span>
        <span>{text_field("number", "Try first", "", form.pace[0])}" then wait "{text_field("number", "Seconds to wait", "", form.pace[3])}" s for their outcome"</span>
        <span>"Rate"</span>
        <span>{text_field("number", "Rate", "", form.pace[1])}" a second"{duration}</span>
        <span>"Stop if"</span>
        <span>"more than "{text_field("number", "Stop if", "", form.pace[2])}" % fail again"</span>
    }
    .into_any()
}

fn proof_field(ui: Ui, form: Form) -> AnyView {
    let proof = Memo::new(move |_| form.proof(ui));
    let field = move || {
        proof.get().map(|proof| view! {
            <label class="proof">
                <span>"Type "<b>{proof}</b>" to confirm"</span>
                <input type="text" required autocomplete="off" prop:value=move || form.typed.get() on:input=move |event| form.typed.set(event_target_value(&event)) />
            </label>
        })
    };
    field.into_any()
}

fn download_button(ui: Ui, form: Form) -> AnyView {
    let download = move || {
        export::json_lines(
            ui,
            form.plan.read_value().included(&form.inclusion.get_untracked()).map(|planned| planned.slot).collect(),
        )
    };
    let label = move || {
        ui.connection.track();
        ui.session().job().map(|job| format!("{} of {}", number(job.done), number(job.total)))
    };
    view! { <span class="start">{button("link", "Download them first (unmasked)", download)}<span class="muted">{label}</span></span> }.into_any()
}

fn confirm_button(ui: Ui, form: Form) -> AnyView {
    ui.connection.track();
    let (action, count) = (form.plan.read_value().action, form.count.get());
    let is_proven = form.proof(ui).is_none_or(|proof| {
        let typed = form.typed.read();
        if action == Action::Purge {
            typed.trim() == proof
        } else {
            typed.replace(|c: char| c.is_whitespace() || ",.'’".contains(c), "") == proof
        }
    });
    let readiness = match form.read_pace() {
        _ if count == 0 => Err("There is nothing to send."),
        None => Err("The limits must be whole numbers, and the share at most 100."),
        _ if !is_proven => Err("Type the confirmation above first."),
        _ if ui.session().job().is_some()
            && (action != Action::Replay || !form.plan.read_value().at_risk.is_empty()) =>
        {
            Err("Letters are still being read.")
        }
        Some(_) => Ok(()),
    };
    let confirm = move || {
        let Some((pace, trial_seconds)) = untrack(|| form.read_pace()) else { return };
        if ui.given_operator.get_untracked().is_none() {
            ui.prefer(&|preferences| preferences.operator = form.operator.get_untracked().trim().into());
        }
        let terms = Terms {
            inclusion: form.inclusion.get_untracked(),
            reextract: form.reextract.get_untracked(),
            note: form.note.get_untracked(),
            pace,
            trial_seconds,
        };
        acting::confirmed(ui, form.plan.get_value(), terms);
    };
    let class = if action == Action::Replay { "primary" } else { "primary danger" };
    action_button(class, format!("{} {}", action.label(), number(count)), readiness, confirm)
}

impl Form {
    fn read_pace(self) -> Option<(Pace, u32)> {
        let [first, rate, stop_percent, seconds] = self.pace.map(|text| text.read().trim().parse::<u32>().ok());
        let stop_percent = stop_percent.filter(|percent| *percent <= 100)?;
        Some((Pace { first: first? as usize, rate: rate?, stop_percent }, seconds?))
    }

    /// What must be typed before the button works.
    fn proof(self, ui: Ui) -> Option<String> {
        let (plan, count) = (self.plan.read_value(), self.count.get());
        match plan.action {
            Action::Replay => None,
            Action::Discard => (count > MOST_DISCARDED_UNTYPED).then(|| count.to_string()),
            Action::Purge => Some(ui.session().purge_name(&plan.letters.first()?.letter.identity.queue)),
        }
    }
}
