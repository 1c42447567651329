//! The fields that set a replay's trial, rate and automatic stop.

use leptos::prelude::*;

use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::BackendProfile;
use crate::domain::run::Pace;
use crate::ui::widgets::{checkbox, text_field};
use crate::ui::{Ui, runs};

/// The numbers are kept as typed.
#[derive(Clone, Copy)]
pub struct PaceFields {
    first: RwSignal<String>,
    wait_seconds: RwSignal<String>,
    rate: RwSignal<String>,
    is_in_order: RwSignal<bool>,
    stop_percent: RwSignal<String>,
}

impl PaceFields {
    pub fn new(pace: Pace) -> Self {
        Self {
            first: RwSignal::new(pace.first.to_string()),
            wait_seconds: RwSignal::new(pace.wait_seconds.to_string()),
            rate: RwSignal::new(pace.rate.to_string()),
            is_in_order: RwSignal::new(pace.is_in_order),
            stop_percent: RwSignal::new(pace.stop_percent.to_string()),
        }
    }

    pub fn read(self) -> Result<Pace, &'static str> {
        let number =
            |field: RwSignal<String>| field.read().trim().parse::<u32>().or(Err("The limits must be whole numbers."));
        Ok(Pace {
            first: number(self.first)? as usize,
            wait_seconds: number(self.wait_seconds)?,
            rate: number(self.rate)?,
            is_in_order: self.is_in_order.get(),
            stop_percent: number(self.stop_percent)?,
        })
    }

    pub fn view(self, ui: Ui, profile: BackendProfile, count: Memo<usize>) -> AnyView {
        let duration = move || {
            Some(match self.read().ok()?.rate_within(&profile) {
                0 => " (0 is as fast as the server answers)".into(),
                rate => format!(". {}", runs::ending(ui, count.get() as Millis * SECOND / Millis::from(rate))),
            })
        };
        view! {
            <span>"Try first"</span>
            <span>{text_field("number", "Try first", "", self.first)}" then wait "{text_field("number", "Seconds to wait", "", self.wait_seconds)}" s for their outcome"</span>
            <span>"Rate"</span>
            <span>{text_field("number", "Rate", "", self.rate)}" a second"{duration}</span>
            <span></span>
            <span>{checkbox("In order", self.is_in_order)}<span class="muted">" Oldest first, one at a time. Untick it on a slow link."</span></span>
            <span>"Stop if"</span>
            <span>"more than "{text_field("number", "Stop if", "", self.stop_percent)}" % fail again"</span>
        }
        .into_any()
    }
}
