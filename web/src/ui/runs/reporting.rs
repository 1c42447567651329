//! Telling the host of this tab's runs.

use rustc_hash::FxHashMap;

use crate::app::RunView;
use crate::domain::text::Text;
use crate::ui::{Ui, effect};

/// A run is reported when it starts, and after that only when it has changed and is not sending.
pub fn report_to_host(ui: Ui) {
    if !ui.host().wants_audit() {
        return;
    }
    let mut reported_to = FxHashMap::<Text, u64>::default();
    effect(move || {
        for RunView { summary: run, is_live, .. } in ui.runs().own_runs() {
            let since = reported_to.get(&run.id).copied().unwrap_or(0);
            if run.changed_in > since && (since == 0 || !is_live) {
                reported_to.insert(run.id.clone(), run.changed_in);
                ui.spawn(async move {
                    ui.runs().audit_entries(&run.id, since).await.iter().for_each(|entry| ui.host().report_audit(entry))
                });
            }
        }
    });
}
