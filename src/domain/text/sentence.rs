//! Deserialises the fixed sentences that adapters give as reasons. They are `&'static str`, so one that arrives from
//! the team's server is leaked, once.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// The program has far fewer, so only a broken server can reach this.
const MOST_KEPT: usize = 1000;

pub type Sentence = &'static str;

/// A value that is read with a `String` in the place of its sentence.
pub trait WithSentence {
    type Owned: DeserializeOwned;

    fn from_owned(owned: Self::Owned) -> Self;
}

/// For `#[serde(deserialize_with)]`.
pub fn read_sentence<'a, T: WithSentence, D: Deserializer<'a>>(input: D) -> Result<T, D::Error> {
    T::Owned::deserialize(input).map(T::from_owned)
}

impl WithSentence for Sentence {
    type Owned = String;

    /// Each distinct sentence is kept once, for good.
    fn from_owned(text: String) -> Self {
        thread_local!(static KEPT: RefCell<FxHashSet<Sentence>> = RefCell::default());
        KEPT.with_borrow_mut(|kept| match kept.get(&*text) {
            Some(known) => *known,
            None if kept.len() >= MOST_KEPT => "The server does not allow this.",
            None => {
                let sentence: Sentence = text.leak();
                kept.insert(sentence);
                sentence
            }
        })
    }
}

impl<T: WithSentence> WithSentence for Option<T> {
    type Owned = Option<T::Owned>;

    fn from_owned(owned: Self::Owned) -> Self {
        owned.map(T::from_owned)
    }
}

impl<T: DeserializeOwned> WithSentence for Result<T, Sentence> {
    type Owned = Result<T, String>;

    fn from_owned(owned: Self::Owned) -> Self {
        owned.map_err(Sentence::from_owned)
    }
}
