//! The banner above the list for letters whose payloads have not been read.

use leptos::prelude::*;

use super::Ui;
use super::widgets::button;
use crate::app::Job;
use crate::browser::locale::{counted, number};
use crate::domain::list::Counts;

/// The progress of a long read, or else an offer to read the payloads that the search or the columns need.
pub fn banner(ui: Ui) -> AnyView {
    let job = Memo::new(move |_| {
        ui.connection.track();
        ui.session().payloads.job()
    });
    (move || reading_or_unread(ui, job.get())).into_any()
}

fn reading_or_unread(ui: Ui, job: Option<Job>) -> Option<AnyView> {
    let (text, action) = if let Some(job) = job {
        (
            format!("{}: {} of {}", job.title, number(job.done), number(job.total)),
            button("small", "Cancel", move || ui.session().payloads.cancel_job()),
        )
    } else {
        let Counts { undecided: unread @ 1.., covered: all, .. } = ui.catalog().counts() else {
            return unread_columns(ui);
        };
        let scan = move || ui.read_payloads(ui.catalog().undecided());
        let text = format!(
            "The search has covered {} of {} letters. The other {} are unread, and are neither listed nor acted on.",
            number(all - unread),
            number(all),
            number(unread)
        );
        (text, button("small", "Scan the rest", scan))
    };
    Some(view! { <div class="banner neutral"><p>{text}</p>{action}</div> }.into_any())
}

fn unread_columns(ui: Ui) -> Option<AnyView> {
    let catalog = ui.catalog();
    let path = catalog.arrangement().group_path.or_else(|| Some(catalog.payload_columns().pop()?.path))?;
    let unread = Some(catalog.unread_at(&path, None)).filter(|unread| !unread.is_empty())?;
    let text = format!(
        "The payload columns do not cover {} yet.",
        counted(unread.len(), "letter, whose payload is not read", "letters, whose payloads are not read")
    );
    Some(
        view! {
            <div class="banner neutral">
                <p>{text}</p>
                {button("small", "Read them", move || ui.read_payloads(unread.clone()))}
            </div>
        }
        .into_any(),
    )
}
