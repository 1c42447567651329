//! Which letters a plan has, which it leaves out, and the boxes that bring those in.

use crate::domain::letter::Action;
use leptos::prelude::*;

use crate::browser::locale::{counted, number};
use crate::domain::letter::{SideEffectKind, SideEffectNote};
use crate::domain::run::{Guard, Inclusion, Plan, Planned};
use crate::ui::widgets::{button, category_badge, cause_text, checkbox};
use crate::ui::{Ui, export};

const MOST_CAUSES_SHOWN: usize = 6;
const MOST_COPIES_NAMED: usize = 10;

pub fn causes(plan: &Plan, inclusion: &Inclusion) -> Option<AnyView> {
    let causes = plan.causes(inclusion);
    let row = |(planned, count): &(&Planned, usize)| {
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
