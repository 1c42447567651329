//! What takes further requests: a job's place in its flow, its logs, and on some backends its stack.

use leptos::prelude::*;

use super::error;
use crate::app::LetterView;
use crate::backend::{Background, Fault, FlowJob};
use crate::browser::locale::{counted, number};
use crate::domain::inventory::Slot;
use crate::domain::letter::{Letter, Status};
use crate::domain::text::without_colours;
use crate::ui::widgets::{badge, button, px};
use crate::ui::{Ui, effect};

const MOST_JOBS_SHOWN: usize = 60;
const MOST_LINES_SHOWN: usize = 500;
const LONGEST_LINE: usize = 2000;
/// The wait before asking, so that holding a key down to step through letters sends no requests.
const DEBOUNCE_MS: i64 = 100;

/// `None` until the server has answered for the letter in `slot`.
pub fn read(ui: Ui, slot: Memo<Option<Slot>>) -> RwSignal<Option<Result<Background, Fault>>> {
    let background = RwSignal::new(None);
    effect(move || {
        background.set(None);
        let (asked, session) = (slot.get()?, ui.session());
        let is_readable = |listed: &LetterView| listed.status == Status::Pending && listed.letter.restriction.is_none();
        let letter = session.catalog.letter(asked).filter(is_readable)?.letter;
        let is_open = move || slot.try_get_untracked() == Some(Some(asked));
        ui.spawn(async move {
            ui.sleep(DEBOUNCE_MS).await;
            if is_open() {
                let answer = session.payloads.background(&letter.identity).await;
                _ = is_open().then(|| background.set(Some(answer)));
            }
        });
        Some(())
    });
    background
}

pub fn flow(ui: Ui, letter: &Letter, Background { flow, .. }: &Background) -> Option<AnyView> {
    let own = flow.iter().position(|job| job.is(&letter.identity))?;
    let item = |(position, job): (usize, &FlowJob)| {
        let label = format!("{}/{}", job.queue, job.id);
        let address = (job.queue.to_string(), job.id.to_string());
        let name = if job.is_dead_letter() && position != own {
            button("link", label, move || ui.go(|location| location.letter = Some(address.clone())))
        } else {
            view! { <span>{label}</span> }.into_any()
        };
        let tone = if job.is_dead_letter() { "danger" } else { "neutral" };
        view! {
            <li aria-current=(position == own).then_some("true") style:padding-left=px(6.0 + 16.0 * job.depth as f64)>
                {name}" "<span class="muted">{job.name.as_deref().map(String::from)}</span>" "{badge(tone, &*job.state)}
            </li>
        }
        .into_any()
    };
    let shown = flow.iter().enumerate().filter(|(position, _)| *position < MOST_JOBS_SHOWN || *position == own);
    let items: Vec<_> = shown.map(item).collect();
    let more = (flow.len() > items.len()).then(|| format!("and {} more", number(flow.len() - items.len())));
    Some(view! { <h3>"Flow"</h3> <ul class="flow" aria-label="Flow">{items}</ul> {more} }.into_any())
}

pub fn stack(ui: Ui, Background { stack, .. }: Background) -> Option<AnyView> {
    let blocks = error::blocks(&ui.console().config().mask.text(&without_colours(&stack?)));
    Some(
        view! { <h3>"Stack"</h3> <div class="error" tabindex="0" role="group" aria-label="Stack">{blocks}</div> }
            .into_any(),
    )
}

pub fn logs(ui: Ui, background: Result<Background, Fault>) -> Option<AnyView> {
    let logs = match background {
        Ok(background) => background.logs,
        Err(fault) => {
            let text = format!("Its further details could not be read. {}", fault.for_the_record());
            return Some(view! { <p class="muted">{text}</p> }.into_any());
        }
    };
    let (console, earlier) = (ui.console(), logs.len().saturating_sub(MOST_LINES_SHOWN));
    let masked = logs[earlier..].iter().map(|line| console.config().mask.text(&without_colours(line)).into_owned());
    let lines: Vec<_> = masked.map(|line| line[..line.floor_char_boundary(LONGEST_LINE)].to_owned()).collect();
    let note =
        (earlier > 0).then(|| format!("{} not shown.", counted(earlier, "earlier line is", "earlier lines are")));
    (!logs.is_empty()).then(|| {
        view! {
            <details>
                <summary>{format!("Logs ({})", number(logs.len()))}</summary>
                <div class="error" tabindex="0" role="group" aria-label="Logs">
                    <p class="muted">{note}</p>
                    <pre>{lines.join("\n")}</pre>
                </div>
            </details>
        }
        .into_any()
    })
}
