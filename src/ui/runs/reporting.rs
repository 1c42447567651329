//! Telling the host of this tab's runs.

use leptos::prelude::*;
use rustc_hash::FxHashMap;

use crate::domain::run::audit::entries_since;
use crate::domain::text::Text;
use crate::ui::{Ui, effect};

/// Each is reported when it starts, and then whenever it changes while at rest.
pub fn report_to_host(ui: Ui) {
    let mut reported_to = FxHashMap::<Text, u64>::default();
    effect(move || {
        ui.runs.track();
        let console = ui.console();
        for id in console.journal().own_runs() {
            let (since, is_sending) = (reported_to.entry(id.clone()).or_default(), console.journal().is_sending(&id));
            let ledger = console.journal().ledger();
            if let Some(run) = ledger.run(&id).filter(|run| run.changed_in > *since && (*since == 0 || !is_sending)) {
                ui.host().report_audit(&|| entries_since(run, *since, is_sending));
                *since = run.changed_in;
            }
        }
    });
}
