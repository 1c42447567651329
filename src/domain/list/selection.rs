//! The ticked letters. It holds slots, never row numbers, because rows move under the operator.

use crate::domain::inventory::Slot;

/// How much of what a checkbox stands for is selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ticks {
    /// It stands for no pending letter.
    Impossible,
    None,
    Some,
    All,
}

impl Ticks {
    pub fn of(selected: usize, pending: usize) -> Self {
        match selected {
            _ if pending == 0 => Self::Impossible,
            0 => Self::None,
            _ if selected < pending => Self::Some,
            _ => Self::All,
        }
    }
}

#[derive(Default)]
pub struct Selection {
    /// By slot.
    is_selected: Vec<bool>,
    count: usize,
    /// Some letters came in with a group or with "all matching", so the operator may not have seen them.
    has_unseen: bool,
}

impl Selection {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn contains(&self, slot: Slot) -> bool {
        self.is_selected.get(slot.index()) == Some(&true)
    }

    pub fn iter(&self) -> impl Iterator<Item = Slot> {
        self.is_selected.iter().zip(0..).filter(|(is_selected, _)| **is_selected).map(|(_, index)| Slot(index))
    }

    pub fn is_hand_picked(&self) -> bool {
        !self.has_unseen
    }

    pub fn set(&mut self, slots: &[Slot], is_selected: bool, is_hand_picked: bool) {
        for slot in slots {
            if self.is_selected.len() <= slot.index() {
                self.is_selected.resize(slot.index() + 1, false);
            }
            let was_selected = std::mem::replace(&mut self.is_selected[slot.index()], is_selected);
            self.count = self.count + usize::from(is_selected) - usize::from(was_selected);
        }
        self.has_unseen = self.count > 0 && (self.has_unseen || (is_selected && !is_hand_picked));
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// Lets go of every letter that is not among `listed`.
    pub fn keep_only(&mut self, listed: &[Slot]) {
        let kept: Vec<_> = listed.iter().copied().filter(|slot| self.contains(*slot)).collect();
        let was_hand_picked = self.is_hand_picked();
        self.clear();
        self.set(&kept, true, was_hand_picked);
    }
}
