//! One payload value of every letter, kept ready for a column, a grouping or a breakdown.

use super::dictionary::{Dictionary, Symbol};
use super::store::Slot;
use crate::domain::payload::text_at;
use crate::domain::secret::Mask;
use crate::domain::text::{Text, natural, sorted};

const LONGEST_VALUE: usize = 200;

/// A payload value as the operator names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PayloadColumn {
    pub name: String,
    /// As a `payload.` term has it.
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldValue {
    Is(Text),
    Absent,
    Unread,
}

/// How often each value occurs among some letters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Breakdown {
    /// Commonest first.
    pub values: Vec<(Text, usize)>,
    pub distinct: usize,
    pub absent: usize,
    pub unread: usize,
}

pub struct PayloadField {
    pub path: String,
    dictionary: Dictionary,
    /// By slot. `None` where the payload has not been read.
    symbols: Vec<Option<Symbol>>,
    /// The slots before this have been looked at.
    pub(super) filled_to: usize,
}

impl PayloadColumn {
    /// `customer.name` is "Customer", and `shipping.countryCode` is "Country code".
    pub fn at(path: &str) -> Self {
        let mut steps = path.rsplit('.').filter(|step| step.parse::<usize>().is_err());
        let last = steps.next().unwrap_or(path);
        let key = if last == "name" {
            steps.next().unwrap_or(last).into()
        } else if last == "id" {
            format!("{} id", steps.next().unwrap_or_default())
        } else {
            last.to_owned()
        };
        let (mut name, mut previous) = (String::new(), ' ');
        for letter in key.trim().replace(['_', '-'], " ").chars() {
            name.extend((letter.is_uppercase() && previous.is_lowercase()).then_some(' '));
            name.push(if name.is_empty() { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() });
            previous = letter;
        }
        Self { name, path: path.into() }
    }
}

impl FieldValue {
    pub fn label(&self) -> &str {
        match self {
            Self::Is(text) => text,
            Self::Absent => "(none)",
            Self::Unread => "(not read yet)",
        }
    }

    pub fn text(&self) -> Option<&Text> {
        if let Self::Is(text) = self { Some(text) } else { None }
    }
}

impl PayloadField {
    pub(super) fn new(path: &str) -> Self {
        Self { path: path.into(), dictionary: Dictionary::default(), symbols: Vec::new(), filled_to: 0 }
    }

    pub(super) fn read(&mut self, slot: Slot, payload: &str, mask: &Mask) {
        let symbol = text_at(payload, &self.path).map_or(Symbol::ABSENT, |text| {
            self.dictionary
                .find(&text)
                .unwrap_or_else(|| self.dictionary.intern(&mask.excerpt(&text, &text, LONGEST_VALUE)))
        });
        self.symbols.resize(self.symbols.len().max(slot.index() + 1), None);
        self.symbols[slot.index()] = Some(symbol);
    }

    pub fn symbol(&self, slot: Slot) -> Option<Symbol> {
        *self.symbols.get(slot.index())?
    }

    pub fn text(&self, slot: Slot) -> Option<&Text> {
        self.dictionary.text(self.symbol(slot)?)
    }

    pub fn value(&self, slot: Slot) -> FieldValue {
        match self.symbol(slot) {
            Some(symbol) => self.dictionary.text(symbol).cloned().map_or(FieldValue::Absent, FieldValue::Is),
            None => FieldValue::Unread,
        }
    }

    /// Counts the values of these letters, and keeps the `most` commonest.
    pub fn breakdown(&self, slots: &[Slot], most: usize) -> Breakdown {
        let (mut counts, mut met, mut unread) = (vec![0_usize; self.dictionary.table_len()], Vec::new(), 0);
        for slot in slots {
            let Some(symbol) = self.symbol(*slot) else {
                unread += 1;
                continue;
            };
            met.extend((counts[symbol.index()] == 0 && symbol != Symbol::ABSENT).then_some(symbol));
            counts[symbol.index()] += 1;
        }
        let distinct = met.len();
        if distinct > most {
            met.select_nth_unstable_by_key(most, |symbol| std::cmp::Reverse(counts[symbol.index()]));
            met.truncate(most);
        }
        let values =
            met.into_iter().filter_map(|symbol| Some((self.dictionary.text(symbol)?.clone(), counts[symbol.index()])));
        Breakdown {
            values: sorted(values.collect(), |a, b| b.1.cmp(&a.1).then_with(|| natural(&a.0, &b.0))),
            distinct,
            absent: counts[0],
            unread,
        }
    }
}
