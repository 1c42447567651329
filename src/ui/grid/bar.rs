//! The row under an open group: what its letters have in common, and its actions.

use std::rc::Rc;

use leptos::prelude::*;
use rustc_hash::FxHashMap;

use super::cells::cell;
use super::{Grid, redrawn};
use crate::app::Chosen;
use crate::browser::locale::{counted, number};
use crate::domain::cause::{Cause, MergedBy};
use crate::domain::list::GroupKey;
use crate::domain::payload::CommonValue;
use crate::domain::query::Field;
use crate::ui::widgets::button;
use crate::ui::{Ui, acting, effect};

/// By group: its size when its traits were found, and the traits. Finding them reads up to 2,000 payloads.
pub type TraitCache = RwSignal<FxHashMap<GroupKey, (usize, Vec<CommonValue>)>>;

pub fn cells(grid: Grid, key: GroupKey) -> AnyView {
    let ui = grid.ui;
    keep_traits_fresh(grid, key);
    redrawn(Box::new(move || {
        ui.connection.track();
        let catalog = ui.catalog();
        let Some(cause) = catalog.with_rows(|rows| Some(rows.group(key)?.summary.cause.clone())) else {
            return Vec::new();
        };
        let pending = catalog.pending_in(key);
        let traits = grid
            .traits
            .read()
            .get(&key)
            .map(|(_, traits)| traits.iter().map(|found| trait_view(ui, found)).collect::<Vec<_>>());
        let in_common = traits
            .filter(|traits| !traits.is_empty())
            .map(|traits| view! { <span class="muted">"In common:"</span> {traits} }.into_any());
        let choose: Rc<dyn Fn() -> Chosen> = Rc::new(move || Chosen {
            slots: ui.catalog().pending_in(key),
            how: "one group".into(),
            ..Chosen::default()
        });
        let label = |action: &str| format!("{action} {}", number(pending.len()));
        let actions = acting::buttons(
            ui,
            ["small", "small danger"],
            &label,
            &|action| ui.session().allows_for_any(action, &pending),
            &choose,
        );
        let about = cause.map(|cause| about_cause(ui, &cause)).unwrap_or_default();
        vec![
            cell("common", in_common.into_any()),
            cell("about", about.into_any()),
            cell("group-actions", actions.into_any()),
        ]
    }))
}

fn keep_traits_fresh(grid: Grid, key: GroupKey) {
    let ui = grid.ui;
    // Payloads that are read later count too.
    let size = Memo::new(move |_| ui.catalog().payloads_in(key));
    effect(move || {
        let size = size.get();
        let is_fresh = move || {
            grid.traits
                .try_read_untracked()
                .is_none_or(|cache| cache.get(&key).is_some_and(|(known, _)| known.abs_diff(size) * 10 <= *known))
        };
        ui.spawn(async move {
            // After the rows have been drawn.
            ui.sleep(30).await;
            if !is_fresh() {
                let traits = ui.catalog().in_common(key);
                grid.traits.update(|cache| drop(cache.insert(key, (size, traits))));
            }
        });
    });
}

fn trait_view(ui: Ui, found: &CommonValue) -> AnyView {
    let (field, value) = (Field::Payload(found.path.clone()), found.value.clone());
    let filter = move || ui.edit_query(|query| query.set(&field, vec![value.clone()]));
    let [here, elsewhere] = [found.here, found.elsewhere].map(|share| (share * 100.0).round() as u32);
    let shares = format!("{here}% here, {elsewhere}% elsewhere");
    view! {
        {button("pill accent", format!("{}: {}", found.path, found.value), filter)}
        <span class="muted shares" title=shares.clone()>{shares.clone()}</span>
    }
    .into_any()
}

fn about_cause(ui: Ui, cause: &Cause) -> Vec<AnyView> {
    let mut parts = Vec::new();
    if let Some(merger) = &cause.merger {
        let text = if merger.varies.is_empty() {
            let by = match merger.by {
                MergedBy::Rule => " by a rule",
                MergedBy::Operator => " by hand",
                MergedBy::Evidence => "",
            };
            format!("Merged from {}{by}", counted(merger.members.len(), "cause", "causes"))
        } else {
            format!("Varies: {}", merger.varies.join(", "))
        };
        let id = cause.id.clone();
        parts.push(view! { <span class="muted varies" title=text.clone()>{text.clone()}</span> }.into_any());
        parts.push(button("link", "Split", move || ui.go(|location| location.arrangement.regrouping.split(&id))));
    }
    parts.extend(cause.runbook.clone().map(|url| crate::ui::details::external_link("Runbook".into(), url)));
    let id = cause.id.to_string();
    parts.push(button("link", "Only this cause", move || {
        ui.edit_query(|query| query.set(&Field::Cause, id.split('+').map(String::from).collect()))
    }));
    parts
}
