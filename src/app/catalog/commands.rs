//! What a view can ask the list to do.

use std::rc::Rc;

use super::state::Catalog;
use crate::app::platform::Topic;
use crate::domain::inventory::Slot;
use crate::domain::list::{Arrangement, GroupKey, Place, Row};

#[derive(Clone, Debug, PartialEq)]
pub enum ListCommand {
    ToggleGroup(GroupKey),
    OpenAll(bool),
    OpenGroupOf(Slot),
    /// With its height in rows.
    SizeSummary(GroupKey, usize),
    /// Ticks or unticks a row, and with `from` every row from that one.
    Tick {
        from: Option<Row>,
        row: Row,
        is_selected: bool,
    },
    SelectMatching(bool),
    Unselect(Vec<Slot>),
    ClearSelection,
    ShowNewLetters,
}

impl Catalog {
    pub fn apply(self: &Rc<Self>, command: ListCommand) {
        let mut triage = self.triage.borrow_mut();
        match command {
            ListCommand::ToggleGroup(key) => {
                let is_open = triage.rows.is_open(key);
                triage.rows.set_open(key, !is_open);
            }
            ListCommand::SizeSummary(key, rows) => triage.rows.set_summary_height(key, rows),
            ListCommand::OpenAll(are_open) => triage.rows.set_all_open(are_open),
            ListCommand::OpenGroupOf(slot) => triage.rows.open_group_of(slot),
            ListCommand::Tick { from, row, is_selected } => triage.tick(from, row, is_selected),
            ListCommand::SelectMatching(is_selected) => {
                let matching = triage.matching();
                triage.select(&matching, is_selected, false);
            }
            ListCommand::Unselect(slots) => triage.select(&slots, false, true),
            ListCommand::ClearSelection => triage.selection.clear(),
            ListCommand::ShowNewLetters => {
                triage.inventory.show_all();
                drop(triage);
                return self.list();
            }
        }
        drop(triage);
        (self.notify)(Topic::List);
    }

    /// Returns the index of the row that was at the top, if it is listed.
    pub fn return_to(&self, place: &Place) -> Option<usize> {
        let top = self.triage.borrow_mut().return_to(place);
        (self.notify)(Topic::List);
        top
    }

    pub(in crate::app) fn arrange(self: &Rc<Self>, arrangement: Arrangement) {
        self.triage.borrow_mut().arrange(arrangement, self.platform.moment());
        self.fill_fields();
        (self.notify)(Topic::List);
    }
}
