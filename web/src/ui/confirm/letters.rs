//! Which letters a plan has, which it leaves out, and the boxes that bring those in.

use std::rc::Rc;

use leptos::prelude::*;
use rustc_hash::FxHashSet;

use crate::browser::locale::{counted, number};
use crate::domain::letter::{Action, SideEffectKind, SideEffectNote};
use crate::domain::run::{Guard, Inclusion, Plan, PlanGroup};
use crate::ui::widgets::{button, category_badge, cause_text, checkbox};
use crate::ui::{Ui, export};

const GROUPS_SHOWN_AT_FIRST: usize = 6;
const MORE_GROUPS: usize = 50;
const MOST_QUEUES_NAMED: usize = 6;
const MOST_COPIES_NAMED: usize = 10;

/// The list's groups. Where there are several, each can be unticked.
pub fn groups(plan: &Rc<Plan>, inclusion: Memo<Inclusion>, unticked: RwSignal<Vec<usize>>) -> AnyView {
    let (stored, most) = (StoredValue::new_local(plan.clone()), RwSignal::new(GROUPS_SHOWN_AT_FIRST));
    let counts = Memo::new(move |_| stored.read_value().group_counts(&inclusion.read()));
    let row = move |rank: usize| {
        let (plan, position) = (stored.get_value(), counts.read_untracked()[rank].0);
        let PlanGroup { cause, category, destination, .. } = &plan.groups[position];
        let toggle = move |_| {
            unticked.update(|unticked| {
                if unticked.extract_if(.., |known| *known == position).count() == 0 {
                    unticked.push(position)
                }
            })
        };
        let tick = (plan.groups.len() > 1 && plan.action != Action::Purge).then(|| {
            view! {
                <input
                    type="checkbox"
                    aria-label=format!("Include {}", cause.describe())
                    prop:checked=!unticked.read_untracked().contains(&position)
                    on:change=toggle
                />
            }
        });
        let id =
            (plan.letters.len() == 1).then(|| view! { <code>{plan.letters[0].letter.identity.id.to_string()}</code> });
        view! {
            <li>
                {tick}
                <b>{move || number(counts.read()[rank].1)}</b>
                {category_badge(*category)}
                {id}
                {cause_text(cause)}
                <span class="muted where" title=destination.to_string()>{destination.to_string()}</span>
            </li>
        }
        .into_any()
    };
    let rest = move || {
        let counts = counts.read();
        let rest = counts.get(most.get()..).filter(|rest| !rest.is_empty())?;
        let more = button("link", format!("in {}", counted(rest.len(), "other group", "other groups")), move || {
            most.update(|most| *most += MORE_GROUPS)
        });
        Some(view! { <li><b>{number(rest.iter().map(|(_, count)| count).sum())}</b>{more}</li> })
    };
    let rows = move || (0..most.get().min(counts.read_untracked().len())).map(row).collect::<Vec<_>>();
    (!plan.groups.is_empty()).then(|| view! { <ul class="tally" aria-label="Causes">{rows}{rest}</ul> }).into_any()
}

/// The first few of the plan's queues.
pub fn queues(plan: &Plan) -> String {
    let mut seen = FxHashSet::default();
    let names: Vec<_> = plan
        .letters
        .iter()
        .map(|planned| &*planned.letter.identity.queue)
        .filter(|queue| !queue.is_empty() && seen.insert(*queue))
        .collect();
    let more =
        (names.len() > MOST_QUEUES_NAMED).then(|| format!(" and {} more", number(names.len() - MOST_QUEUES_NAMED)));
    names[..names.len().min(MOST_QUEUES_NAMED)].join(", ") + &more.unwrap_or_default()
}

pub fn warnings(plan: &Plan) -> Vec<AnyView> {
    let left_out = plan.left_out.iter().map(|left| {
        let place = [&*left.first.queue, &*left.first.id].join(" ");
        let which = if left.count == 1 { place } else { format!("such as {place}") };
        format!("{} left out ({}). {}", counted(left.count, "letter is", "letters are"), which.trim(), left.reason)
    });
    let note = |warning| view! { <p class="note warning">{warning}</p> }.into_any();
    plan.warnings.iter().cloned().chain(left_out).map(note).collect()
}

pub fn copies(plan: &Plan, inclusion: &Inclusion) -> Option<AnyView> {
    let ids: Vec<_> = plan.copies(inclusion).map(|planned| &*planned.letter.identity.id).collect();
    let named = ids.get(..ids.len().clamp(1, MOST_COPIES_NAMED))?.join(", ");
    let text = format!(
        "{} a message that is in this run already, and will be skipped: {named}{}. Each message is sent once.",
        counted(ids.len(), "letter repeats", "letters repeat"),
        if ids.len() > MOST_COPIES_NAMED { ", …" } else { "" }
    );
    Some(view! { <p class="note neutral">{text}</p> }.into_any())
}

/// Says which letters are left out for a side effect, with the box that brings them in.
pub fn side_effect_box(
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

pub fn force_box(ui: Ui, plan: &Plan, force: RwSignal<bool>) -> Option<AnyView> {
    let held_back = [
        (Guard::AlreadySent, "already sent".into()),
        (Guard::Unconfirmed, "that may have been sent".into()),
        (Guard::Looping, format!("already replayed {}", counted(ui.console().config().max_replays, "time", "times"))),
    ];
    let parts: Vec<_> = held_back
        .iter()
        .filter(|(guard, _)| plan.guarded(*guard) > 0)
        .map(|(guard, why)| format!("{} {why}", number(plan.guarded(*guard))))
        .collect();
    if !parts.is_empty() {
        return Some(checkbox(format!("Force: include the {} (otherwise left out)", parts.join(" and the ")), force));
    }
    let takes_force = plan.action == Action::Replay && plan.profile.takes_force;
    takes_force.then(|| checkbox("Force: pass the server's own duplicate guard", force))
}
