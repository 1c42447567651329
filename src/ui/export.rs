//! The Export menu, and the download that a discard offers.

use leptos::prelude::*;

use super::Ui;
use super::widgets::{button, close_overlay};
use crate::app::Download;
use crate::browser::locale::counted;
use crate::domain::format::time::to_iso;
use crate::domain::inventory::Slot;
use crate::domain::list::Counts;

pub fn menu(ui: Ui) -> AnyView {
    let content = move || {
        let Counts { selected, matching, .. } = ui.catalog().counts();
        let subject = if selected > 0 {
            counted(selected, "selected letter", "selected letters")
        } else {
            counted(matching, "matching letter", "matching letters")
        };
        let chosen = move || {
            close_overlay(ui);
            let catalog = ui.catalog();
            if catalog.counts().selected > 0 { catalog.selected() } else { catalog.matching() }
        };
        let csv = move || {
            let slots = chosen();
            ui.spawn(async move {
                save(ui, "csv", &ui.session().payloads.export_csv(&slots, &ui.console().config().mask).await)
            });
        };
        view! {
            <p class="muted">{subject}</p>
            {button("item", "CSV", csv)}
            <p class="hint">"Fields and the full error, with secrets hidden"</p>
            {button("item", "JSON Lines", move || json_lines(ui, chosen()))}
            <p class="hint">"Exact payloads, unmasked"</p>
        }
    };
    content.into_any()
}

pub fn json_lines(ui: Ui, slots: Vec<Slot>) {
    ui.spawn(async move {
        match ui.session().payloads.export_json_lines(&slots).await {
            Ok(download) => download.iter().for_each(|download| save(ui, "unmasked.jsonl", download)),
            Err(fault) => ui.complain(format!("Nothing was downloaded. {}", fault.for_the_record())),
        }
    });
}

fn save(ui: Ui, ending: &str, download: &Download) {
    ui.download(&file_name(ui, "dead-letters", ending), &mut download.parts.iter().map(String::as_bytes));
    if download.missing > 0 {
        ui.complain(format!(
            "The download lacks {} that the server no longer has.",
            counted(download.missing, "payload", "payloads")
        ));
    }
}

pub fn file_name(ui: Ui, subject: &str, ending: &str) -> String {
    format!("{subject}-{}.{ending}", to_iso(ui.now.get_untracked())[..19].replace(':', ""))
}
