//! The Export menu, and the download that a discard offers.

use leptos::prelude::*;

use super::Ui;
use super::widgets::{button, close_overlay};
use crate::app::ExportFormat;
use crate::browser::files::Download;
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
        let csv = move || save(ui, chosen(), ExportFormat::Csv, name_for(ui, "csv"));
        let json_lines = move || save(ui, chosen(), ExportFormat::JsonLines, name_for(ui, JSON_LINES));
        let warning = is_partial(ui).then(|| {
            view! { <p class="note warning">"This is partial: not every letter has been loaded or read."</p> }
        });
        view! {
            <p class="muted">{subject}</p>
            {warning}
            {button("item", "CSV", csv)}
            <p class="hint">"Fields and the full error, with secrets hidden"</p>
            {button("item", "JSON Lines", json_lines)}
            <p class="hint">"Exact payloads, unmasked"</p>
        }
    };
    content.into_any()
}

/// Whether an export may lack some matching letters. A hand-picked selection never does.
fn is_partial(ui: Ui) -> bool {
    let (coverage, counts) = (ui.coverage(), ui.catalog().counts());
    let is_hand_picked = counts.selected > 0 && ui.catalog().is_selection_hand_picked();
    !is_hand_picked && (!coverage.is_whole() || coverage.fault.is_some() || counts.undecided > 0)
}

fn name_for(ui: Ui, ending: &str) -> String {
    file_name(ui, if is_partial(ui) { "dead-letters-partial" } else { "dead-letters" }, ending)
}

pub fn json_lines(ui: Ui, slots: Vec<Slot>) {
    save(ui, slots, ExportFormat::JsonLines, file_name(ui, "dead-letters", JSON_LINES));
}

fn save(ui: Ui, slots: Vec<Slot>, format: ExportFormat, name: String) {
    let (session, console) = (ui.session(), ui.console());
    let work = async move {
        let mut download = Download::default();
        let sink = &mut |part: &str| download.add(part.as_bytes());
        let missing = match format {
            ExportFormat::Csv => session.payloads.export_csv(&slots, &console.config().mask, sink).await?.then_some(0),
            ExportFormat::JsonLines => session.payloads.export_json_lines(&slots, sink).await?,
        };
        if missing.is_some() {
            download.save(&name).await?;
        }
        Ok::<_, String>(missing.unwrap_or(0))
    };
    ui.spawn(async move {
        match work.await {
            Ok(0) => {}
            Ok(missing) => ui.show_error(format!(
                "The download lacks {} that the server no longer has.",
                counted(missing, "payload", "payloads")
            )),
            Err(problem) => ui.show_download_error(&problem),
        }
    });
}

pub fn file_name(ui: Ui, subject: &str, ending: &str) -> String {
    format!("{subject}-{}.{ending}", to_iso(ui.now.get_untracked())[..19].replace(':', ""))
}
