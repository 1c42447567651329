//! A replay's trial, rate and automatic stop: in one sentence, and as fields for those who want to change them.

use std::rc::Rc;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::domain::run::{KeepTrying, Pace, Plan};
use crate::ui::widgets::{button, checkbox, text_field};
use crate::ui::{Ui, effect, runs};

/// The numbers are kept as typed.
#[derive(Clone, Copy)]
pub struct PaceFields {
    first: RwSignal<String>,
    wait_seconds: RwSignal<String>,
    rate: RwSignal<String>,
    is_in_order: RwSignal<bool>,
    stop_percent: RwSignal<String>,
    keeps_trying: RwSignal<bool>,
    minutes: RwSignal<String>,
    most_failures: RwSignal<String>,
}

impl PaceFields {
    pub fn new(pace: Pace) -> Self {
        let (field, limits) = (|number: u32| RwSignal::new(number.to_string()), KeepTrying::default());
        Self {
            first: field(pace.first as u32),
            wait_seconds: field(pace.wait_seconds),
            rate: field(pace.rate),
            is_in_order: RwSignal::new(pace.is_in_order),
            stop_percent: field(pace.stop_percent),
            keeps_trying: RwSignal::new(false),
            minutes: field(limits.minutes),
            most_failures: field(limits.most_failures),
        }
    }

    pub fn read(self) -> Result<Pace, &'static str> {
        let number =
            |field: RwSignal<String>| field.read().trim().parse::<u32>().or(Err("The limits must be whole numbers."));
        let limits =
            || Ok::<_, &str>(KeepTrying { minutes: number(self.minutes)?, most_failures: number(self.most_failures)? });
        Ok(Pace {
            first: number(self.first)? as usize,
            wait_seconds: number(self.wait_seconds)?,
            rate: number(self.rate)?,
            is_in_order: self.is_in_order.get(),
            stop_percent: number(self.stop_percent)?,
            keep_trying: self.keeps_trying.get().then(limits).transpose()?,
        })
    }

    pub fn view(self, ui: Ui, plan: &Rc<Plan>, count: Memo<usize>) -> AnyView {
        let (stored, is_open) = (StoredValue::new_local(plan.clone()), RwSignal::new(false));
        let sentence =
            move || self.read().map_or_else(String::from, |pace| describe(ui, &stored.read_value(), pace, count.get()));
        let limits = move || {
            self.keeps_trying.get().then(|| {
                view! {
                    " for up to "
                    {text_field("number", "Minutes to try", "", self.minutes)}
                    " minutes, or "
                    {text_field("number", "Most failures", "", self.most_failures)}
                    " failures"
                }
            })
        };
        let keep_trying =
            (!plan.is_fix()).then(|| view! { <p>{checkbox("Keep trying", self.keeps_trying)}{limits}</p> });
        view! {
            <div class="pace">
                <p class="heading">
                    {sentence}
                    <span class="end">
                        {move || (!is_open.get()).then(|| button("link", "Change", move || is_open.set(true)))}
                    </span>
                </p>
                {move || is_open.get().then(|| self.fields())}
                {keep_trying}
            </div>
        }
        .into_any()
    }

    fn fields(self) -> AnyView {
        let form = NodeRef::<Div>::new();
        effect(move || Some(form.get()?.query_selector("input").ok()??.unchecked_into::<HtmlElement>().focus()));
        view! {
            <div class="form" node_ref=form>
                <span>"Try first"</span>
                <span>
                    {text_field("number", "Try first", "", self.first)}
                    " then wait "
                    {text_field("number", "Seconds to wait", "", self.wait_seconds)}
                    " s for their outcome"
                </span>
                <span>"Rate"</span>
                <span>
                    {text_field("number", "Rate", "", self.rate)}
                    " a second"
                    <span class="muted">" 0 is as fast as the server answers."</span>
                </span>
                <span></span>
                <span>
                    {checkbox("In order", self.is_in_order)}
                    <span class="muted">" Oldest first, one at a time. Untick it on a slow link."</span>
                </span>
                <span>"Stop if"</span>
                <span>"more than "{text_field("number", "Stop if", "", self.stop_percent)}" % fail again"</span>
            </div>
        }
        .into_any()
    }
}

fn describe(ui: Ui, plan: &Plan, pace: Pace, count: usize) -> String {
    let rate = pace.rate_within(&plan.profile);
    let start = if pace.first > 0 { format!("Tries {}, then sends", pace.first) } else { "Sends".into() };
    let speed = if rate > 0 { format!("{rate} a second") } else { "as fast as the server answers".into() };
    let order = if pace.is_in_order { " in order" } else { "" };
    let on_failure = if pace.keep_trying.is_some() { "Waits and tries again" } else { "Stops" };
    let end = plan.duration(pace, count).map(|span| runs::end_estimate(ui, span)).unwrap_or_default();
    format!("{start} {speed}{order}. {on_failure} if more than {}% fail. {end}", pace.stop_percent)
}
