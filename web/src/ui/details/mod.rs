//! The details of the open letter.

mod background;
mod error;
mod fields;
mod payload;

use std::rc::Rc;
use std::sync::Arc;

use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::prelude::*;
use web_sys::Element;

use super::repair::fix_button;
use super::widgets::{badge, button, category_badge, icon_button, px, reextract_checkbox, status_badge};
use super::{Ui, acting, effect};
use crate::app::{Chosen, LetterView};
use crate::domain::inventory::Slot;
use crate::domain::letter::{Action, Letter};
use crate::domain::view::Location;

pub use fields::{external_link, facts};

const USUAL_WIDTH_PX: usize = 440;
const MIN_WIDTH_PX: usize = 300;
const MAX_WIDTH_PX: usize = 1600;
const KEY_STEP_PX: usize = 40;

pub fn open(ui: Ui, slot: Slot) {
    let Some(LetterView { letter, .. }) = ui.session().catalog.letter(slot) else { return };
    let identity = &letter.identity;
    let show = |location: &mut Location| location.letter = Some((identity.queue.to_string(), identity.id.to_string()));
    ui.opened.set(Some(slot));
    // Stepping through letters is one step in the history.
    if ui.location.read_untracked().letter.is_some() { ui.adjust(show) } else { ui.go(show) }
}

pub fn close(ui: Ui) {
    ui.go(|location| location.letter = None);
    ui.list_wants_focus.set(true);
}

/// The letter that was clicked, if the location still names it, or else the latest with that id.
pub fn open_slot(ui: Ui) -> Option<Slot> {
    let (queue, id) = ui.location.read().letter.clone()?;
    let catalog = ui.catalog();
    let is_named =
        |LetterView { letter, .. }: &LetterView| *letter.identity.queue == *queue && *letter.identity.id == *id;
    let opened = ui.opened.get().and_then(|slot| catalog.letter(slot)).filter(is_named);
    opened.or_else(|| catalog.latest(&queue, &id)).map(|listed| listed.slot)
}

pub fn panel(ui: Ui) -> AnyView {
    let named = Memo::new(move |_| ui.location.read().letter.clone());
    let is_open = Memo::new(move |_| named.read().is_some());
    let dragged_width = RwSignal::new(None);
    let width = move || dragged_width.get().or(ui.preferences.read().details_width_px).unwrap_or(USUAL_WIDTH_PX);
    let panel = move || {
        // The panel stays on the letter that was opened. It moves on to that message's next failure, but never to
        // another message that has taken over the id.
        let shown = Memo::new(move |earlier: Option<&Option<(Slot, Arc<Letter>)>>| {
            let is_named = |letter: &Letter| {
                named
                    .read()
                    .as_ref()
                    .is_some_and(|(queue, id)| **queue == *letter.identity.queue && **id == *letter.identity.id)
            };
            let earlier = earlier.cloned().flatten().filter(|(_, letter)| is_named(letter));
            let latest = open_slot(ui).and_then(|slot| Some((slot, ui.catalog().letter(slot)?.letter)));
            match (earlier, latest) {
                (Some(earlier), Some(latest))
                    if earlier.1.identity.created_at != latest.1.identity.created_at
                        && ui.opened.get() != Some(latest.0) =>
                {
                    Some(earlier)
                }
                (earlier, latest) => latest.or(earlier),
            }
        });
        let slot = Memo::new(move |_| shown.read().as_ref().map(|(slot, _)| *slot));
        let background = background::read(ui, slot);
        let reextract = RwSignal::new(false);
        effect(move || (slot.get(), reextract.set(false)));
        let reextract_box = ui.session().profile().can_reextract.then(|| {
            view! { <span class="start">{reextract_checkbox(reextract)}</span> }
        });
        view! {
            <section
                class="details"
                role="region"
                aria-label="Details"
                style:--details-width=move || px(width() as f64)
            >
                {resizer(ui, dragged_width, Signal::derive(width))}
                {move || heading(ui, slot.get(), &named.get().map(|(_, id)| id).unwrap_or_default())}
                <div class="scrolling">
                    {move || shown.get().map_or_else(|| absent(ui), |(slot, letter)| fields::about(ui, slot, &letter))}
                    {move || background::stack(ui, background.get()?.ok()?)}
                    {move || background::flow(ui, &shown.get()?.1, &background.get()?.ok()?)}
                    {move || slot.get().map(|slot| untrack(|| payload::section(ui, slot)))}
                    {move || background.get().and_then(|background| background::logs(ui, background))}
                    {move || shown.get().map(|(_, letter)| fields::attempts_and_headers(ui, &letter))}
                </div>
                <div class="actions">
                    {reextract_box}
                    {move || actions(ui, slot.get(), reextract)}
                </div>
            </section>
        }
    };
    (move || is_open.get().then(|| untrack(panel))).into_any()
}

fn heading(ui: Ui, slot: Option<Slot>, id: &str) -> AnyView {
    let standing = slot.and_then(|slot| ui.catalog().letter(slot)).map(|listed| (listed.category, listed.status));
    let badges = match standing {
        Some((category, status)) => vec![category_badge(category), status_badge(status)],
        None => slot.map(|_| badge("warning", "No longer in the queue")).into_iter().collect(),
    };
    let step = move |is_forward: bool| {
        let neighbour = slot.and_then(|slot| ui.catalog().with_rows(|rows| rows.neighbour(slot, is_forward)));
        if let Some(neighbour) = neighbour {
            open(ui, neighbour);
        }
    };
    let copy_link = move || {
        let (backend, letter) = (Some(ui.session().name().to_owned()), ui.location.get_untracked().letter);
        // Without the search, which may hold what was typed to find the letter.
        ui.copy(ui.host().link_to(&Location { backend, letter, ..Location::default() }.to_string()), None);
    };
    view! {
        <div class="heading">
            <h2 dir="auto" title=id.to_owned()>{id.to_owned()}</h2>
            {badges}
            <div class="end">
                {icon_button("↑", "Previous letter", move || step(false))}
                {icon_button("↓", "Next letter", move || step(true))}
                {button("quiet", "Link", copy_link)}
                {icon_button("×", "Close details", move || close(ui))}
            </div>
        </div>
    }
    .into_any()
}

fn absent(ui: Ui) -> AnyView {
    let text = if ui.coverage().is_loaded {
        "This letter is not in the dead-letter queue. It may have been replayed or discarded."
    } else {
        "Looking for this letter…"
    };
    view! { <p class="note neutral">{text}</p> }.into_any()
}

fn actions(ui: Ui, slot: Option<Slot>, reextract: RwSignal<bool>) -> Vec<AnyView> {
    ui.connection.track();
    let complete = move |choice| Chosen { reextract: reextract.get_untracked(), ..choice };
    let Some(listed) = slot.and_then(|slot| ui.catalog().letter(slot)) else { return Vec::new() };
    let mut buttons = acting::letter_buttons(ui, ["primary", "danger"], &listed, Rc::new(complete));
    let choose = acting::choose_one(listed.slot, Rc::new(complete));
    buttons.insert(1, fix_button(ui, "", "Fix and replay", acting::allows_one(ui, Action::Replay, &listed), &choose));
    buttons.into_iter().rev().collect()
}

fn resizer(ui: Ui, dragged: RwSignal<Option<usize>>, width: Signal<usize>) -> AnyView {
    let clamp = |width: usize| width.clamp(MIN_WIDTH_PX, MAX_WIDTH_PX);
    let keep =
        move |width: usize| _ = ui.update_preferences(&|preferences| preferences.details_width_px = Some(clamp(width)));
    let on_press = |event: PointerEvent| _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
    let on_move = move |event: PointerEvent| {
        let handle: Element = event_target(&event);
        if let Some(panel) = handle.parent_element().filter(|_| handle.has_pointer_capture(event.pointer_id())) {
            let width = panel.get_bounding_client_rect().right() - f64::from(event.client_x());
            dragged.set(Some(clamp(width as usize)));
        }
    };
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" => keep(width.get_untracked() + KEY_STEP_PX),
        "ArrowRight" => keep(width.get_untracked().saturating_sub(KEY_STEP_PX)),
        _ => {}
    };
    view! {
        <div
            class="resizer"
            role="separator"
            aria-orientation="vertical"
            aria-label="Panel width"
            aria-valuemin=MIN_WIDTH_PX.to_string()
            aria-valuemax=MAX_WIDTH_PX.to_string()
            aria-valuenow=move || width.get().to_string()
            tabindex="0"
            on:pointerdown=on_press
            on:pointermove=on_move
            on:pointerup=move |_| dragged.try_update(Option::take).flatten().into_iter().for_each(keep)
            on:keydown=on_key
        ></div>
    }
    .into_any()
}
