//! The payload viewer.

use leptos::ev::KeyboardEvent;
use leptos::html::Div;
use leptos::prelude::*;

use crate::browser::locale::{self, number};
use crate::domain::inventory::Slot;
use crate::domain::letter::Status;
use crate::domain::payload::{Body, Document, Line, Style};
use crate::domain::secret::{HIDDEN, Mask};
use crate::domain::text::Text;
use crate::ui::widgets::{Viewport, button, icon_button, px, text_field, virtual_list};
use crate::ui::{Ui, effect};

/// As in the stylesheet.
const LINE_PX: f64 = 24.0;
const INDENT_PX: f64 = 14.0;
/// Deeper lines are indented no further, so that they stay in sight.
const DEEPEST_INDENT: usize = 40;

pub fn section(ui: Ui, slot: Slot) -> AnyView {
    let listed = ui.session().catalog.letter(slot);
    let absence = match listed.as_ref().map(|listed| listed.status) {
        Some(Status::Discarded) if ui.is_team() && ui.console().config().keep_days > 0 => {
            "The team's server keeps discarded payloads. Find this id in the audit log, and download the originals."
        }
        _ => "The backend has no payload for this letter.",
    };
    let known = listed.and_then(|listed| listed.payload);
    let (payload, problem) = (RwSignal::new(known), RwSignal::new("Reading the payload…".to_owned()));
    if payload.read_untracked().is_none() {
        ui.spawn(async move {
            match ui.session().payloads.payload(slot).await {
                Ok(Some(text)) => payload.set(Some(text)),
                Ok(None) => problem.set(absence.into()),
                Err(fault) => problem.set(format!("The payload could not be read. {}", fault.for_the_record())),
            }
        });
    }
    let content = move || match payload.get() {
        Some(payload) => untrack(|| viewer(ui, "Payload", &payload)),
        None => view! { <h3>"Payload"</h3> <p class="muted">{problem.get()}</p> }.into_any(),
    };
    content.into_any()
}

#[derive(Clone, Copy)]
struct Viewer {
    ui: Ui,
    /// The payload, then each string that has been opened within it, with its path.
    bodies: RwSignal<Vec<(String, Body)>>,
    document: RwSignal<Document>,
    is_raw: RwSignal<bool>,
    is_revealed: RwSignal<bool>,
    /// The id of the line that Find is on.
    found: RwSignal<Option<usize>>,
    viewport: Viewport,
    /// False for headers, whose values cannot become columns.
    is_payload: bool,
}

pub fn viewer(ui: Ui, title: &'static str, payload: &Text) -> AnyView {
    let body = Body::of(payload);
    let viewer = Viewer {
        ui,
        document: RwSignal::new(Document::new(&body, &ui.console().config().mask, false, false)),
        bodies: RwSignal::new(vec![(String::new(), body)]),
        is_raw: RwSignal::new(false),
        is_revealed: RwSignal::new(false),
        found: RwSignal::new(None),
        viewport: Viewport::new(LINE_PX, 0.0),
        is_payload: title == "Payload",
    };
    let about = move || {
        viewer.with_body(|path, body| format!("{path}{} · {}", body.format().label, locale::size(body.bytes().len())))
    };
    let back = move || {
        (viewer.bodies.read().len() > 1).then(|| {
            button("quiet", "Back", move || viewer.change(&|| viewer.bodies.update(|bodies| drop(bodies.pop()))))
        })
    };
    let toggles = move || {
        let is_json = viewer.with_body(|_, body| matches!(body, Body::Json(_)));
        let raw = is_json.then(|| {
            button("quiet", if viewer.is_raw.get() { "Tree" } else { "Raw" }, move || {
                viewer.change(&|| viewer.is_raw.update(|is_raw| *is_raw = !*is_raw))
            })
        });
        let reveal = viewer
            .document
            .read()
            .is_masked_throughout()
            .then(|| button("quiet", "Reveal", move || viewer.change(&|| viewer.is_revealed.set(true))));
        (reveal, raw)
    };
    let download = move || {
        viewer.with_body(|_, body| {
            ui.download(
                &format!("{}-unmasked.{}", title.to_ascii_lowercase(), body.format().extension),
                &mut std::iter::once(body.bytes()),
            )
        })
    };
    let copy = move || viewer.with_body(|_, body| viewer.copy(body, false));
    let (frame, is_full) = (NodeRef::<Div>::new(), RwSignal::new(false));
    // As a popover it covers the window from inside any portal, and keeps its folds and scroll position.
    let set_full = move |should_be_full: bool| {
        let Some(frame) = frame.get_untracked() else { return };
        _ = if should_be_full {
            frame.set_attribute("popover", "manual").and_then(|()| frame.show_popover())
        } else {
            frame.remove_attribute("popover")
        };
        is_full.set(should_be_full);
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" && is_full.get_untracked() {
            event.prevent_default();
            set_full(false);
        }
    };
    let full_screen_button = move || {
        let (icon, name) = if is_full.get() { ("⤡", "Leave full screen") } else { ("⤢", "Full screen") };
        icon_button(icon, name, move || set_full(!is_full.get_untracked()))
    };
    let count = Signal::derive(move || viewer.document.read().line_count());
    let line = move |index| viewer.document.read().line(index).map(|line| viewer.line(line)).into_any();
    view! {
        <div class="viewer" node_ref=frame on:keydown=on_key>
            <div class="heading">
                <h3>{title}</h3>
                <span class="muted about">{about}</span>
                <div class="end">
                    {back}
                    {toggles}
                    {button("quiet", "Copy", copy)}
                    {full_screen_button}
                </div>
            </div>
            <div class="heading">
                {viewer.finder()}
                <div class="end">{button("quiet", "Download (unmasked)", download)}</div>
            </div>
            {virtual_list(viewer.viewport, "code", title, count, Box::new(line))}
        </div>
    }
    .into_any()
}

impl Viewer {
    fn with_body<T: Default>(self, read: impl FnOnce(&str, &Body) -> T) -> T {
        self.bodies.read().last().map(|(path, body)| read(path, body)).unwrap_or_default()
    }

    fn mask(self) -> Mask {
        self.ui.console().config().mask.clone()
    }

    /// Lays the document out again after a change of what is shown.
    fn change(self, change: &dyn Fn()) {
        change();
        untrack(|| {
            self.with_body(|_, body| {
                self.document.set(Document::new(body, &self.mask(), self.is_raw.get(), self.is_revealed.get()))
            })
        });
        self.found.set(None);
        self.viewport.scroll_to(self.document.read_untracked().line_count(), 0.0);
    }

    fn copy(self, body: &Body, is_secret: bool) {
        let (exact, masked) = body.for_copying(&self.mask(), is_secret);
        self.ui.copy(exact, masked);
    }

    /// Copies the line's value in a tree, and otherwise its text.
    fn copy_line(self, id: usize) {
        let document = self.document.read_untracked();
        if let Some((value, is_secret)) = document.value(id) {
            return self.copy(&Body::of(&value), is_secret);
        }
        let line: String = document.line(id).into_iter().flat_map(|line| line.spans).map(|(_, text)| text).collect();
        if self.is_revealed.get_untracked() || !line.contains(HIDDEN) {
            return self.ui.copy(line, None);
        }
        self.ui.copy_with_message(line, "Copied, with secret values hidden. Reveal them to copy them.");
    }

    /// "Add as column" and "Group by", for a plain value of the payload that is not a secret.
    fn column_buttons(self, id: usize) -> Option<AnyView> {
        let (ui, document) = (self.ui, self.document.read_untracked());
        let opened =
            self.bodies.read_untracked().iter().skip(1).map(|(path, _)| path.replace(" · ", ".")).collect::<String>();
        let path = Some(opened + &document.path(id))
            .filter(|path| self.is_payload && document.is_plain_value(id) && !self.mask().hides_path(path))?;
        let name = StoredValue::new(format!("payload.{path}"));
        let add = move || ui.go(|location| location.arrangement.add_column(&name.read_value()));
        let group = move || ui.go(|location| location.arrangement.group_by(&name.read_value()));
        Some(view! { {button("link", "Add as column", add)}{button("link", "Group by", group)} }.into_any())
    }

    fn finder(self) -> AnyView {
        let (wanted, hits, position) = (RwSignal::new(String::new()), RwSignal::new(Vec::new()), RwSignal::new(0));
        let show = move |at: usize| {
            let hit = hits.read_untracked().get(at).copied();
            position.set(at);
            self.found.set(hit);
            if let Some(index) = hit.and_then(|id| self.document.try_update(|document| document.uncover(id))) {
                self.viewport.show_row(self.document.read_untracked().line_count(), index);
            }
        };
        effect(move || {
            self.bodies.track();
            self.is_raw.track();
            self.is_revealed.track();
            hits.set(self.document.read_untracked().find(wanted.read().trim()));
            show(0);
        });
        let on_key = move |event: KeyboardEvent| {
            let count = hits.read_untracked().len();
            if event.key() == "Enter" && count > 0 {
                show((position.get_untracked() + if event.shift_key() { count - 1 } else { 1 }) % count);
            }
        };
        let tally = move || match hits.read().len() {
            _ if wanted.read().trim().is_empty() => String::new(),
            0 => "Not found".into(),
            count => format!("{} of {}", number(position.get() + 1), number(count)),
        };
        let copy = move || self.found.get().map(|id| button("link", "Copy found", move || self.copy_line(id)));
        view! {
            <span class="finder" on:keydown=on_key>
                {text_field("text", "Find", "Find", wanted)}
                <span class="muted" aria-live="polite">{tally}</span>
                {copy}
            </span>
        }
        .into_any()
    }

    fn line(self, Line { id, depth, spans, is_open, is_masked, can_be_opened, is_value }: Line) -> AnyView {
        let span = |(style, text): (Style, String)| {
            view! { <span class=["", "key", "string", "literal", "muted"][style as usize]>{text}</span> }.into_any()
        };
        let fold = is_open.map(|is_open| {
            let toggle = move |_| self.document.update(|document| document.toggle(id));
            view! {
                <button
                    type="button"
                    class="fold"
                    aria-label=if is_open { "Fold" } else { "Unfold" }
                    aria-expanded=is_open.to_string()
                    on:click=toggle
                ></button>
            }
        });
        let reveal =
            is_masked.then(|| button("link", "Reveal", move || self.document.update(|document| document.reveal(id))));
        let (value, path) =
            (move || self.document.read_untracked().value(id), move || self.document.read_untracked().path(id));
        let open = move || {
            let opened = value().map(|(value, _)| (format!("{} · ", path()), Body::of(&value)));
            self.change(&|| self.bodies.update(|bodies| bodies.extend(opened.clone())));
        };
        let copy_value = move || self.copy_line(id);
        let copying = is_value.then(|| {
            view! {
                <span class="copying">
                    {self.column_buttons(id)}
                    {button("link", "Copy value", copy_value)}
                    {button("link", "Copy path", move || self.ui.copy(path(), None))}
                </span>
            }
        });
        let class = if self.found.get() == Some(id) { "line found" } else { "line" };
        view! {
            <div
                class=class
                on:click=move |_| self.found.set(Some(id))
                style:padding-left=px(22.0 + depth.min(DEEPEST_INDENT) as f64 * INDENT_PX)
            >
                {fold}
                <span class="text">{spans.into_iter().map(span).collect::<Vec<_>>()}</span>
                {reveal}
                <span class="tools">{copying}{can_be_opened.then(|| button("link", "Open", open))}</span>
            </div>
        }
        .into_any()
    }
}
