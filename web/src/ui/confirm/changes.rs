//! The fields of a fix, and the preview of what it changes.

use std::rc::Rc;

use leptos::prelude::*;

use crate::browser::locale::{counted, number};
use crate::domain::payload::{Body, Change, Difference, Mismatch};
use crate::domain::run::{Plan, Preview};
use crate::domain::secret::{HIDDEN, Mask};
use crate::domain::text::Text;
use crate::ui::Ui;
use crate::ui::widgets::{button, icon_button, select, text_field};

const MOST_DIFFERENCES: usize = 3;
const LONGEST_VALUE: usize = 200;
const MOST_IDS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Set,
    Remove,
    Replace,
}

const KINDS: [(Kind, &str); 3] =
    [(Kind::Set, "Set a value"), (Kind::Remove, "Remove a key"), (Kind::Replace, "Replace text")];

/// One change, as it is typed.
#[derive(Clone, Copy)]
struct Row {
    kind: RwSignal<Kind>,
    path: RwSignal<String>,
    old: RwSignal<String>,
    new: RwSignal<String>,
}

#[derive(Clone, Copy)]
pub struct ChangeFields {
    plan: StoredValue<Rc<Plan>, LocalStorage>,
    owner: StoredValue<Owner>,
    rows: RwSignal<Vec<Row>>,
    is_text: RwSignal<bool>,
    /// The one letter's whole payload.
    text: RwSignal<String>,
}

impl Row {
    fn new(kind: Kind, (path, old): (String, String)) -> Self {
        Self { kind: RwSignal::new(kind), path: RwSignal::new(path), old: RwSignal::new(old), new: RwSignal::default() }
    }

    fn read(self) -> Result<Change, &'static str> {
        Ok(match self.kind.get() {
            Kind::Set if self.new.read().is_empty() && !self.path.read().trim().is_empty() => {
                return Err("Type the new value. For an empty text, type \"\".");
            }
            Kind::Set => Change::set(&self.path.read(), &self.old.read(), &self.new.read()),
            Kind::Remove => Change::Remove { path: self.path.read().trim().into(), only_where: self.old.get() },
            Kind::Replace => Change::Replace { old: self.old.get(), new: self.new.get() },
        })
    }

    fn view(self, remove: Option<AnyView>) -> AnyView {
        let Self { kind, path, old, new } = self;
        let field = |name, hint, text| {
            view! { <label><span>{name}</span>{text_field("text", name, hint, text)}</label> }.into_any()
        };
        let options = KINDS.iter().map(|(_, label)| ((*label).into(), (*label).into())).collect();
        let chosen = KINDS[kind.get_untracked() as usize].1;
        let choose =
            move |label: String| KINDS.iter().filter(|known| known.1 == label).for_each(|known| kind.set(known.0));
        let fields = move || match kind.get() {
            Kind::Set => vec![
                field("Path", "address.country", path),
                field("Only where it is", "any value", old),
                field("New value", "JSON, or else a string", new),
            ],
            Kind::Remove => vec![field("Path", "address.country", path), field("Only where it is", "any value", old)],
            Kind::Replace => vec![field("Text to replace", "", old), field("New text", "", new)],
        };
        view! {
            <div class="change">{fields}{select("Kind of change", options, chosen, Box::new(choose))}{remove}</div>
        }
        .into_any()
    }
}

impl ChangeFields {
    pub fn new(ui: Ui, plan: &Rc<Plan>) -> Self {
        let first = plan.letters.first().and_then(|planned| planned.payload.as_ref());
        let kind = if first.is_some_and(|payload| matches!(Body::of(payload), Body::Text(_))) {
            Kind::Replace
        } else {
            Kind::Set
        };
        let row = Row::new(kind, plan.likely_fault(&ui.console().config().mask).unwrap_or_default());
        Self {
            plan: StoredValue::new_local(plan.clone()),
            owner: StoredValue::new(Owner::new()),
            rows: RwSignal::new(vec![row]),
            is_text: RwSignal::new(false),
            text: RwSignal::new(first.map(ToString::to_string).unwrap_or_default()),
        }
    }

    pub fn read(self) -> Result<Vec<Change>, &'static str> {
        let changes = if self.is_text.get() {
            vec![Change::Rewrite(self.text.read().trim().into())]
        } else {
            self.rows.read().iter().copied().map(Row::read).collect::<Result<_, _>>()?
        };
        self.plan.read_value().check_changes(&changes).map(|()| changes)
    }

    pub fn view(self) -> AnyView {
        let fields = move || {
            if self.is_text.get() {
                return view! {
                    <textarea
                        aria-label="Payload"
                        rows="8"
                        spellcheck="false"
                        prop:value=self.text.get_untracked()
                        on:input=move |event| self.text.set(event_target_value(&event))
                    ></textarea>
                }
                .into_any();
            }
            let row = |(position, row): (usize, Row)| {
                row.view(
                    (position > 0)
                        .then(|| icon_button("×", "Drop this change", move || _ = self.rows.write().remove(position))),
                )
            };
            let add = move || {
                self.rows.write().push(self.owner.read_value().with(|| Row::new(Kind::Set, Default::default())))
            };
            let as_text = (self.plan.read_value().letters.len() == 1)
                .then(|| button("link", "Edit as text (unmasked)", move || self.is_text.set(true)));
            view! {
                {self.rows.get().into_iter().enumerate().map(row).collect::<Vec<_>>()}
                <p>{button("link", "Add another change", add)}{as_text}</p>
            }
            .into_any()
        };
        view! { <div class="changes">{fields}</div> }.into_any()
    }
}

pub fn preview(ui: Ui, plan: &Plan, preview: &Result<Preview, &'static str>) -> AnyView {
    let preview = match preview {
        Ok(preview) => preview,
        Err(problem) => return view! { <p class="note neutral">{*problem}</p> }.into_any(),
    };
    let (console, mut lines) = (ui.console(), Vec::new());
    let mask = &console.config().mask;
    // An edit as text is one difference, from its first change to its last.
    let longest = if plan.letters.len() == 1 { usize::MAX } else { LONGEST_VALUE };
    for sample in &preview.samples {
        let others = (sample.count > 1).then(|| format!(" and {} more", number(sample.count - 1)));
        let letters = format!("{}{}", sample.id, others.unwrap_or_default());
        let differences = sample.edited.differences.iter().take(MOST_DIFFERENCES);
        lines.extend(differences.map(|difference| line(&letters, difference, mask, longest)));
    }
    let unsampled = preview.changed - preview.samples.iter().map(|sample| sample.count).sum::<usize>();
    let unsampled = (unsampled > 0).then(|| format!("{} in other ways.", counted(unsampled, "changes", "change")));
    let changed = preview.samples.first().map(|first| {
        let whole = Body::of(&first.edited.payload.as_str().into()).masked(mask).into_owned();
        let heading = format!("{}, and only like this", counted(preview.changed, "payload changes", "payloads change"));
        view! {
            <div class="diff">
                <h3>{heading}</h3>
                <ul aria-label="Preview">{lines}</ul>
                {unsampled.map(|text| view! { <p class="muted">{text}</p> })}
                <details><summary>"See a whole payload"</summary><pre tabindex="0">{whole}</pre></details>
            </div>
        }
    });
    view! { {changed} {left_out(preview)} }.into_any()
}

fn line(letters: &str, Difference { path, old, new }: &Difference, mask: &Mask, longest: usize) -> AnyView {
    let shown = |value: &str| match mask.json(value) {
        _ if mask.hides_path(path) && !value.is_empty() => HIDDEN.into(),
        masked => mask.excerpt(&masked, &masked, longest) + if masked.len() > longest { "…" } else { "" },
    };
    let key = path.rsplit('.').next().filter(|key| !key.is_empty()).map(|key| format!("\"{key}\": "));
    view! {
        <li>
            <span class="muted">{letters.to_owned()}</span>
            <span>{key}<del>{shown(old)}</del>" "<ins>{shown(new)}</ins></span>
        </li>
    }
    .into_any()
}

fn left_out(preview: &Preview) -> Option<AnyView> {
    let reason = |(mismatch, ids): &(Mismatch, Vec<Text>)| {
        let (has, is) = (counted(ids.len(), "has", "have"), counted(ids.len(), "is", "are"));
        match mismatch {
            Mismatch::Lacks(what) => format!("{has} no {what}"),
            Mismatch::OtherValue => format!("{has} another value"),
            Mismatch::AlreadySo => format!("{is} like that already"),
            Mismatch::NotText => format!("{is} JSON, which is changed by its path"),
        }
    };
    let reasons = preview.left_out.iter().map(reason).reduce(|all, next| format!("{all}, and {next}"))?;
    let ids: Vec<_> = preview.left_out.iter().flat_map(|(_, ids)| ids).take(MOST_IDS).map(|id| &**id).collect();
    let ids = ids.join(", ") + if preview.unchanged.len() > MOST_IDS { ", …" } else { "" };
    let text = format!("{} left out: {reasons}. ", counted(preview.unchanged.len(), "is", "are"));
    Some(
        view! {
            <details class="note warning left-out"><summary>{text}<span>"Show them"</span></summary>{ids}</details>
        }
        .into_any(),
    )
}
