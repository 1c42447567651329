//! Repeated texts, stored once and compared as numbers.

use rustc_hash::FxHashMap;

use crate::domain::text::Text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// A field that the letter does not have.
    pub const ABSENT: Self = Self(0);

    /// The symbol of the text that was interned at this position, counting from 0.
    pub fn nth(position: usize) -> Self {
        Self(position as u32 + 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub struct Dictionary {
    symbols: FxHashMap<Text, Symbol>,
    texts: Vec<Text>,
}

impl Dictionary {
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.symbols.get(text).copied()
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(symbol) = self.find(text) {
            return symbol;
        }
        let text = Text::from(text);
        self.texts.push(text.clone());
        let symbol = Symbol(self.texts.len() as u32);
        self.symbols.insert(text, symbol);
        symbol
    }

    /// Interns `text` and replaces it with the stored copy.
    pub fn share(&mut self, text: Option<&mut Text>) -> Symbol {
        let Some(text) = text else { return Symbol::ABSENT };
        let symbol = self.intern(text);
        text.clone_from(&self.texts[symbol.index() - 1]);
        symbol
    }

    pub fn text(&self, symbol: Symbol) -> Option<&Text> {
        self.texts.get(symbol.index().checked_sub(1)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &Text)> {
        self.texts.iter().zip(1..).map(|(text, number)| (Symbol(number), text))
    }

    /// The length of a table that every symbol can index.
    pub fn table_len(&self) -> usize {
        self.texts.len() + 1
    }
}
