//! Keeping the stack frames that many letters share only once.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::domain::cause::fingerprint::is_frame;
use crate::domain::letter::{Fold, Letter};
use crate::domain::text::Text;

/// A shorter text is not worth the trouble.
const SHORTEST_FOLDED: usize = 1000;

#[derive(Default)]
pub struct SharedTexts {
    texts: FxHashSet<Text>,
    /// How many texts were left after the unused ones were last dropped.
    in_use: usize,
}

impl SharedTexts {
    /// Takes the frames out of a letter's long texts. [`Letter::unfolded`] puts them back.
    pub fn fold(&mut self, letter: &mut Letter) {
        let mut folds = std::mem::take(&mut letter.folds).into_vec();
        for (is_in_stack, text) in [(false, &mut letter.error), (true, &mut letter.stack)] {
            let is_due = |text: &&mut Text| {
                text.len() >= SHORTEST_FOLDED && !folds.iter().any(|fold| fold.is_in_stack == is_in_stack)
            };
            let Some(text) = text.as_mut().filter(is_due) else { continue };
            let (mut rest, lines) = (
                String::new(),
                text.split_inclusive('\n').map(|line| (is_frame(line.trim_end()), line)).collect::<Vec<_>>(),
            );
            for run in lines.chunk_by(|a, b| a.0 == b.0) {
                let joined: String = run.iter().map(|(_, line)| *line).collect();
                if run[0].0 {
                    folds.push(Fold { is_in_stack, at: rest.len(), frames: self.share(&joined) });
                } else {
                    rest += &joined;
                }
            }
            *text = rest.into();
        }
        letter.folds = folds.into();
        for text in [&mut letter.stack, &mut letter.reason].into_iter().flatten() {
            *text = self.share(text);
        }
    }

    fn share(&mut self, text: &str) -> Text {
        if let Some(known) = self.texts.get(text) {
            return known.clone();
        }
        if self.texts.len() > 2 * self.in_use + 1000 {
            self.texts.retain(|text| Arc::strong_count(text) > 1);
            self.in_use = self.texts.len();
        }
        let text = Text::from(text);
        self.texts.insert(text.clone());
        text
    }
}
