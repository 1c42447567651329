//! Getting back the payloads that were edited or discarded.

use std::rc::Rc;

use leptos::prelude::*;

use crate::browser::locale::counted;
use crate::domain::run::audit::{AuditLine, LineFilter};
use crate::ui::widgets::{action_button, button};
use crate::ui::{Ui, export, repair};

/// Gives the lines of the log that a click is about.
type Lines = Rc<dyn Fn() -> LineFilter>;

/// Only the team's server keeps what is discarded.
pub fn buttons(ui: Ui, lines: Lines) -> Vec<AnyView> {
    if !ui.is_team() || ui.console().config().keep_days == 0 {
        return Vec::new();
    }
    let (readiness, download) =
        (ui.console().allows_writes().and(ui.session().profile().adding), download_button(ui, lines.clone()));
    let send = move || repair::replay_file(ui, Box::pin(read_for_sending(ui, lines())));
    vec![download, action_button("", "Send again", readiness, send)]
}

pub fn download_button(ui: Ui, lines: Lines) -> AnyView {
    button("", "Download the originals (unmasked)", move || {
        let filter = lines();
        ui.spawn(async move {
            match read(ui, filter).await {
                Ok(lines) => ui.download(
                    &export::file_name(ui, "originals", export::JSON_LINES),
                    &mut lines.iter().map(String::as_bytes),
                ),
                Err(problem) => ui.show_download_error(&problem),
            }
        });
    })
}

/// Two backends may have queues of the same name.
async fn read_for_sending(ui: Ui, filter: LineFilter) -> Result<String, String> {
    let is_elsewhere = |line: &AuditLine| {
        line.intent.destroys_payloads()
            && ui.runs().run(&line.run).is_some_and(|run| run.backend != Some(ui.session().position))
    };
    if ui.console().sessions().len() > 1
        && let Some(line) = ui.runs().lines(filter.clone()).await?.into_iter().find(is_elsewhere)
    {
        return Err(format!(
            "Some of these letters were on {}. Switch to that backend, or narrow the search.",
            line.intent.backend_name
        ));
    }
    Ok(read(ui, filter).await?.concat())
}

async fn read(ui: Ui, filter: LineFilter) -> Result<Vec<String>, String> {
    let lines =
        ui.runs().originals(filter).await.map_err(|problem| format!("The audit log is unavailable: {problem}."))?;
    match (lines.is_empty(), ui.is_team()) {
        (false, _) => Ok(lines),
        (true, true) => Err(format!(
            "None of these has a kept payload. Those of discards and edits are kept for {}.",
            counted(ui.console().config().keep_days, "day", "days")
        )),
        (true, false) => {
            Err("A browser keeps the originals only in the tab that made the edits, until it is closed.".into())
        }
    }
}
