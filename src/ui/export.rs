//! The Export menu, and the download that a discard offers.

use leptos::prelude::*;

use super::Ui;
use super::widgets::{button, close_overlay};
use crate::app::Download;
use crate::browser::locale::counted;
use crate::domain::format::time::to_iso;
use crate::domain::inventory::Slot;
use crate::domain::list::Counts;

pub const JSON_LINES: &str = "unmasked.jsonl";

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
            let name = name_for(ui, "csv");
            ui.spawn(async move {
                save(ui, &name, &ui.session().payloads.export_csv(&slots, &ui.console().config().mask).await)
            });
        };
        view! {
            <p class="muted">{subject}</p>
            {is_partial(ui).then(|| view! { <p class="note warning">"This is partial: not every letter has been loaded or read."</p> })}
            {button("item", "CSV", csv)}
            <p class="hint">"Fields and the full error, with secrets hidden"</p>
            {button("item", "JSON Lines", move || save_json_lines(ui, chosen(), name_for(ui, JSON_LINES)))}
            <p class="hint">"Exact payloads, unmasked"</p>
        }
    };
    content.into_any()
}

/// Whether there may be matching letters that an export would lack. A selection is whole by itself.
fn is_partial(ui: Ui) -> bool {
    let (coverage, counts) = (ui.coverage(), ui.catalog().counts());
    let is_hand_picked = counts.selected > 0 && ui.catalog().is_selection_hand_picked();
    !is_hand_picked && (!coverage.is_whole() || coverage.fault.is_some() || counts.undecided > 0)
}

fn name_for(ui: Ui, ending: &str) -> String {
    file_name(ui, if is_partial(ui) { "dead-letters-partial" } else { "dead-letters" }, ending)
}

pub fn json_lines(ui: Ui, slots: Vec<Slot>) {
    save_json_lines(ui, slots, file_name(ui, "dead-letters", JSON_LINES));
}

fn save_json_lines(ui: Ui, slots: Vec<Slot>, name: String) {
    ui.spawn(async move {
        match ui.session().payloads.export_json_lines(&slots).await {
            Ok(download) => download.iter().for_each(|download| save(ui, &name, download)),
            Err(fault) => ui.complain(format!("Nothing was downloaded. {}", fault.for_the_record())),
        }
    });
}

fn save(ui: Ui, name: &str, download: &Download) {
    ui.download(name, &mut download.parts.iter().map(String::as_bytes));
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
