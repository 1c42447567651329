//! Everything that the first screen does not need. It is a second download, begun once the first rows are drawn.
//!
//! The build moves whatever only [`TOOLS`] leads to into a file of its own. Naming one of these functions anywhere else
//! still works, but puts it back in the first download.

use std::ops::Range;

use leptos::prelude::*;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use super::context::Dialog;
use super::grid::{self, Grid};
use super::{
    Ui, acting, banners, check, confirm, details, effect, export, filters, keys, remarks, repair, runs, selection,
    unread, widgets,
};
use crate::app::Chosen;
use crate::browser::window;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::inventory::{Facet, PayloadColumn};
use crate::domain::letter::{Action, Letter};
use crate::domain::list::{GroupKey, Histogram, Summary};
use crate::domain::query::{Paste, Suggestion, read_paste};
use crate::domain::view::Tab;

/// A slow server must not keep the connection check from the operator.
const LONGEST_WAIT_FOR_ROWS: Millis = SECOND / 2;
pub const BETWEEN_DOWNLOADS: Millis = 2 * SECOND;
const MISSING: &str = "Part of the console could not be downloaded, so a search may be incomplete, and letters \
                       cannot be opened, replayed or discarded. It keeps trying; if this lasts, reload the page.";

type View = fn(Ui) -> AnyView;

pub struct Tools {
    start: fn(Ui),
    pub act: fn(Ui, Action, Chosen),
    pub undo_latest: fn(Ui) -> bool,
    pub was_sent: fn(Ui, &Letter) -> bool,
    pub suggest: fn(Ui, &str) -> Vec<Suggestion>,
    pub read_paste: fn(&str) -> Paste,
    pub filter_to_bars: fn(Ui, &Histogram, Range<usize>),
    pub overlays: View,
    pub run_banners: View,
    pub runs_page: View,
    pub audit_page: View,
    pub details: View,
    pub findings: View,
    pub handled: View,
    pub unread_banner: View,
    pub selection_toolbar: View,
    pub run_strip: View,
    pub group_summary: fn(Grid, GroupKey) -> AnyView,
    pub group_badges: fn(Ui, &Summary) -> Vec<AnyView>,
    pub column_menu: fn(Ui, &PayloadColumn) -> AnyView,
    pub values_menu: fn(Ui, Facet) -> AnyView,
    pub time_menu: View,
    pub views_menu: View,
    pub export_menu: View,
    pub repair_menu: View,
}

const TOOLS: Tools = Tools {
    start,
    act: acting::act,
    undo_latest: runs::undo_latest,
    was_sent: acting::was_sent,
    suggest: filters::suggestions,
    read_paste,
    filter_to_bars: filters::filter_to_bars,
    overlays,
    run_banners: runs::banners,
    runs_page: runs::page,
    audit_page: runs::audit_page,
    details: details::panel,
    findings: filters::findings,
    handled: filters::handled,
    unread_banner: unread::banner,
    selection_toolbar: selection::toolbar,
    run_strip: runs::strip,
    group_summary: grid::group_summary,
    group_badges: grid::group_badges,
    column_menu: filters::column_menu,
    values_menu: filters::values_menu,
    time_menu: filters::time_menu,
    views_menu: filters::views_menu,
    export_menu: export::menu,
    repair_menu: repair::menu,
};

#[wasm_split(tools, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "the attribute adds the error")]
fn download() -> Result<&'static Tools, SplitLoaderError> {
    Ok(&TOOLS)
}

impl Ui {
    /// At once if the tools are here, and otherwise when they arrive.
    pub fn when_tools_arrive(self, work: Box<dyn FnOnce(&Tools)>) {
        if let Some(tools) = self.tools.get_untracked() {
            return work(tools);
        }
        self.spawn(async move { _ = download().await.map(work) });
    }

    /// Empty until the tools are here.
    pub fn with_tools(self, view: impl Fn(&Tools) -> AnyView + Send + 'static) -> AnyView {
        fn build(ui: Ui, view: Box<dyn Fn(&Tools) -> AnyView + Send>) -> AnyView {
            (move || ui.tools.get().map(|tools| untrack(|| view(tools)))).into_any()
        }
        build(self, Box::new(view))
    }
}

/// Downloads the tools, and keeps trying. The view says so while that fails.
pub fn fetch(ui: Ui) -> AnyView {
    let (is_due, has_failed) = (RwSignal::new(false), RwSignal::new(false));
    ui.spawn(async move {
        ui.sleep(LONGEST_WAIT_FOR_ROWS).await;
        is_due.set(true);
    });
    let mut has_begun = false;
    effect(move || {
        if has_begun || !(is_due.get() || are_wanted(ui)) {
            return;
        }
        has_begun = true;
        ui.spawn(async move {
            ui.sleep(0).await;
            let tools = loop {
                if let Ok(tools) = download().await {
                    break tools;
                }
                if !has_failed.get_untracked() {
                    has_failed.set(true);
                    ui.host().report_error(MISSING);
                }
                // A dialog that was asked for meanwhile must not open minutes later.
                ui.dialog.set(None);
                ui.sleep(BETWEEN_DOWNLOADS).await;
            };
            has_failed.set(false);
            ui.tools.set(Some(tools));
        });
    });
    effect(move || ui.tools.get().map(|tools| untrack(|| (tools.start)(ui))));
    (move || has_failed.get().then(|| banners::alert(MISSING.into()))).into_any()
}

fn are_wanted(ui: Ui) -> bool {
    let (coverage, location) = (ui.coverage(), ui.location.read());
    location.tab != Tab::Triage
        || location.letter.is_some()
        || coverage.is_loaded
        || coverage.fault.is_some()
        || ui.catalog().counts().covered > 0
}

fn start(ui: Ui) {
    let runs = ui.runs();
    ui.listen(&window(), "beforeunload", move |event| {
        if runs.is_sending_here() || runs.has_unsaved_originals() {
            event.prevent_default();
        }
    });
    runs::report_to_host(ui);
    let has_halted = Memo::new(move |_| {
        // In a team, a colleague's run is theirs to watch.
        let runs = if ui.is_team() { ui.runs().own_runs() } else { ui.runs().unfinished() };
        runs.iter().any(|run| run.summary.needs_operator())
    });
    effect(move || ui.has_halted_run.set(has_halted.get()));
}

fn overlays(ui: Ui) -> AnyView {
    let dialog = move || {
        let dialog = ui.dialog.get()?;
        Some(untrack(|| match dialog {
            Dialog::Confirm(plan, reextract) => confirm::dialog(ui, &plan, reextract),
            Dialog::Steer(run, steer) => runs::steering_dialog(ui, run, steer),
            Dialog::Remark(draft, cause) => remarks::dialog(ui, draft, &cause),
            Dialog::Check => check::dialog(ui),
            Dialog::Keys => keys::dialog(ui),
        }))
    };
    view! { {dialog} {widgets::toast(ui)} }.into_any()
}
