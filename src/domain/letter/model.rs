//! A dead letter, in the words that every backend is translated into.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::capability::{Action, Capability};
use super::category::Category;
use super::side_effect::{Consent, Retention, SideEffect};
use crate::domain::format::json::Json;
use crate::domain::format::time::{self, Millis};
use crate::domain::text::{Sentence, Text, read_sentence, without_colours};

/// One failure of one message, within a backend.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub queue: Text,
    pub id: Text,
    /// Tells a reused id from the message that had it before.
    #[serde(rename = "created", skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Millis>,
    /// Tells one failure of a message from its next.
    #[serde(rename = "failed", skip_serializing_if = "Option::is_none")]
    pub failed_at: Option<Millis>,
    /// The timestamps as the server wrote them, if they could not be parsed. They still tell failures apart.
    #[serde(rename = "stamps", default, skip_serializing_if = "Option::is_none")]
    pub unread_stamps: Option<Text>,
}

impl Identity {
    /// Takes the timestamps as a server wrote them.
    pub fn read(queue: Text, id: Text, created: Option<Json>, failed: Option<Json>) -> Self {
        let [created_at, failed_at] = [created, failed].map(|stamp| stamp.and_then(time::from_server));
        let unread = [(created, created_at), (failed, failed_at)]
            .into_iter()
            .filter_map(|(written, read)| written.filter(|_| read.is_none()));
        let unread: Vec<_> =
            unread.map(Json::text).filter(|text| text.contains(|c: char| c.is_ascii_digit() && c != '0')).collect();
        Self {
            queue,
            id,
            created_at,
            failed_at,
            unread_stamps: (!unread.is_empty()).then(|| unread.join(" and ").into()),
        }
    }
}

/// What a backend knows of a dead letter, apart from its payload. What it does not know is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub identity: Identity,
    /// What stays the same when a replay gets a new id.
    pub lineage: Option<Text>,
    pub source: Option<Text>,
    pub target: Option<Text>,
    pub handler: Option<Text>,
    /// The entity or message type.
    pub kind: Option<Text>,
    pub source_id: Option<Text>,
    pub correlation_id: Option<Text>,
    /// The broker's reason code.
    pub reason: Option<Text>,
    pub error: Option<Text>,
    /// The error needs a further request, which has not been made yet.
    pub is_error_unread: bool,
    /// The frames, where the backend keeps them apart from the error.
    pub stack: Option<Text>,
    /// The frames that the inventory has taken out of `error` and `stack`, in order.
    #[serde(skip)]
    pub folds: Box<[Fold]>,
    /// An HTTP status.
    pub code: Option<u16>,
    /// The backend's own verdict.
    pub category: Option<Category>,
    pub retries: Option<u32>,
    /// Oldest first.
    pub attempts: Box<[Attempt]>,
    pub expires_at: Option<Millis>,
    /// A JSON value.
    pub headers: Option<Text>,
    pub retention: Option<Retention>,
    /// The side effects of every action, as far as this reading of the letter shows them.
    pub side_effects: Box<[SideEffect]>,
    pub restriction: Option<Restriction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub failed_at: Option<Millis>,
    pub error: Option<Text>,
}

/// A run of stack frames, and where it stood.
#[derive(Clone, Debug, PartialEq)]
pub struct Fold {
    pub is_in_stack: bool,
    pub at: usize,
    pub frames: Text,
}

/// Why one letter cannot be acted on, though others of its queue can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Restriction {
    /// The server's entry is not a dead letter as its adapter knows them.
    Unreadable,
    Unsafe(#[serde(deserialize_with = "read_sentence")] Sentence),
}

impl Restriction {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unreadable => "This entry could not be read, so nothing can be sent for it.",
            Self::Unsafe(reason) => reason,
        }
    }
}

impl Letter {
    /// Sets the error from a message and a stack trace that may repeat it.
    pub fn set_error(&mut self, message: Option<&str>, trace: Option<&str>) {
        let [message, trace] = [message, trace].map(|text| without_colours(text.unwrap_or_default()));
        let (error, frames) = split_trace(&message, &trace).unwrap_or((&message, &trace));
        let present = |text: &str| (!text.trim().is_empty()).then(|| text.trim_start_matches('\n').into());
        (self.error, self.stack) = (present(error), present(frames));
    }

    /// With its error and stack exactly as the server gave them.
    pub fn unfolded(&self) -> Cow<'_, Self> {
        let unfold = |text: &Text, is_in_stack| {
            let (mut whole, mut copied_to) = (String::new(), 0);
            for Fold { at, frames, .. } in self.folds.iter().filter(|fold| fold.is_in_stack == is_in_stack) {
                whole.extend([text.get(copied_to..*at).unwrap_or_default(), frames]);
                copied_to = *at;
            }
            Text::from(whole + text.get(copied_to..).unwrap_or_default())
        };
        if self.folds.is_empty() {
            return Cow::Borrowed(self);
        }
        let (error, stack) = (
            self.error.as_ref().map(|error| unfold(error, false)),
            self.stack.as_ref().map(|stack| unfold(stack, true)),
        );
        Cow::Owned(Self { error, stack, folds: Box::default(), ..self.clone() })
    }

    /// Fills the gaps in this reading from an earlier one, since a server's list and its details may have different
    /// fields.
    pub fn filled_from(mut self, earlier: &Self) -> Self {
        let earlier = &*earlier.unfolded();
        for (field, known) in [
            (&mut self.lineage, &earlier.lineage),
            (&mut self.source, &earlier.source),
            (&mut self.target, &earlier.target),
            (&mut self.handler, &earlier.handler),
            (&mut self.kind, &earlier.kind),
            (&mut self.source_id, &earlier.source_id),
            (&mut self.correlation_id, &earlier.correlation_id),
            (&mut self.reason, &earlier.reason),
            (&mut self.error, &earlier.error),
            (&mut self.stack, &earlier.stack),
            (&mut self.headers, &earlier.headers),
        ] {
            *field = field.take().or_else(|| known.clone());
        }
        Self {
            code: self.code.or(earlier.code),
            category: self.category.or(earlier.category),
            retries: self.retries.or(earlier.retries),
            attempts: if self.attempts.is_empty() { earlier.attempts.clone() } else { self.attempts },
            expires_at: self.expires_at.or(earlier.expires_at),
            ..self
        }
    }

    /// The texts that a search looks in. The stack is left out, because a frame such as `Timeout._onTimeout` would make
    /// any error match "timeout".
    pub fn searched_texts<'a>(&'a self, payload: Option<&'a Text>) -> impl Iterator<Item = &'a Text> + Clone {
        let fields =
            [&self.error, &self.source_id, &self.correlation_id, &self.reason, &self.headers].map(Option::as_ref);
        [Some(&self.identity.id), payload].into_iter().chain(fields).flatten()
    }

    /// Whether the action is possible on this letter, if it is on its queue.
    pub fn allows(&self, action: Action) -> Capability {
        let forbidden = self.side_effects_of(action).find(|effect| effect.kind.consent() == Consent::Never);
        let restriction = self.restriction.filter(|_| action != Action::Purge).map(Restriction::reason);
        forbidden.map(|effect| effect.kind.reason()).or(restriction).map_or(Ok(()), Err)
    }

    pub fn side_effects_of(&self, action: Action) -> impl Iterator<Item = &SideEffect> {
        self.side_effects.iter().filter(move |effect| effect.kind.action() == action)
    }

    /// Its queue, target and handler.
    pub fn destination(&self) -> Text {
        let parts = [(" → ", &self.target), (" · ", &self.handler)]
            .into_iter()
            .filter_map(|(joint, part)| Some((joint, part.as_ref()?)));
        parts.fold(self.identity.queue.clone(), |text, (joint, part)| format!("{text}{joint}{part}").into())
    }

    pub fn route(&self) -> Option<String> {
        let [source, target] = [&self.source, &self.target].map(|end| end.as_deref().unwrap_or_default());
        (self.source.is_some() || self.target.is_some()).then(|| format!("{source} → {target}").trim().into())
    }

    pub fn message(&self) -> Message {
        Message::of(&self.identity, self.lineage.as_ref())
    }

    /// Whether a second reading shows the very failure that this one does.
    pub fn is_same_failure(&self, other: &Self) -> bool {
        // Without a failure stamp, the retry count is the only sign of a new failure.
        let has_more_retries = self.retries.zip(other.retries).is_some_and(|(ours, theirs)| ours != theirs);
        self.identity == other.identity && (self.identity.failed_at.is_some() || !has_more_retries)
    }
}

/// A trace's heading and its frames, if the heading quotes the message.
///
/// JavaScript's trace begins with the class and the message, and only it names the class. But a trace can be left over
/// from an earlier failure, so one that has another message is not believed.
pub fn split_trace<'a>(message: &str, trace: &'a str) -> Option<(&'a str, &'a str)> {
    let first_line = trace.lines().next()?;
    if message.trim().is_empty() {
        let class = first_line.trim_end().trim_end_matches(':');
        // A plain `Error` says nothing, and is also what a stack begins with when only its frames were kept.
        let is_class = class.starts_with(char::is_alphabetic) && !class.contains(": ") && class != "Error";
        return is_class.then(|| (class, &trace[first_line.len()..]));
    }
    let (class, _) = first_line.split_once(": ")?;
    let frames = trace[class.len() + 2..].strip_prefix(message)?;
    (frames.is_empty() || frames.starts_with('\n')).then(|| trace.split_at(trace.len() - frames.len()))
}

/// A message, through all of its failures and replays.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    queue: Text,
    name: Text,
    created_at: Option<Millis>,
}

impl Message {
    pub fn of(identity: &Identity, lineage: Option<&Text>) -> Self {
        let queue = identity.queue.clone();
        match lineage {
            Some(lineage) => Self { queue, name: lineage.clone(), created_at: None },
            None => Self { queue, name: identity.id.clone(), created_at: identity.created_at },
        }
    }
}

/// A letter as a backend delivers it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FetchedLetter {
    pub letter: Letter,
    /// One JSON value, exactly as the server wrote it; other formats arrive as a JSON string. `None` if not read.
    pub payload: Option<Text>,
    pub status: Status,
    /// The reply had no failure time, so the letter keeps the one that it was requested with. It may have failed again
    /// since.
    pub is_stamp_assumed: bool,
}

impl FetchedLetter {
    /// A flagged stand-in for an entry that has no usable id. `position` keeps several of them apart.
    pub fn unreadable(queue: &Text, position: usize, entry: Json) -> Self {
        let problem = if entry.is_object() { "it has no id" } else { "it is not an object" };
        let letter = Letter {
            identity: Identity {
                queue: queue.clone(),
                id: format!("unreadable-{}", position + 1).into(),
                ..Identity::default()
            },
            error: Some(format!("Unreadable entry: {problem}").into()),
            category: Some(Category::Unknown),
            restriction: Some(Restriction::Unreadable),
            ..Letter::default()
        };
        Self { letter, payload: Some(entry.raw().into()), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Status {
    #[default]
    Pending,
    Replayed,
    Discarded,
}

impl Status {
    pub const ALL: [Self; 3] = [Self::Pending, Self::Replayed, Self::Discarded];

    pub fn label(self) -> &'static str {
        match self {
            Self::Pending => "Pending",
            Self::Replayed => "Replayed",
            Self::Discarded => "Discarded",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(message: &str, trace: &str) -> (Option<String>, Option<String>) {
        let mut letter = Letter::default();
        letter.set_error(Some(message), Some(trace));
        (letter.error.as_deref().map(String::from), letter.stack.as_deref().map(String::from))
    }

    #[test]
    fn the_class_comes_from_a_trace_that_quotes_the_message() {
        let expected = (Some("TypeError: a: b".into()), Some("    at f".into()));
        assert_eq!(error_of("a: b", "TypeError: a: b\n    at f"), expected);
    }

    #[test]
    fn an_error_without_a_message_is_its_class() {
        let error = |trace| error_of("", trace).0;
        assert_eq!(error("AggregateError [ECONNREFUSED]: \n    at f").unwrap(), "AggregateError [ECONNREFUSED]");
        assert_eq!(error("CardDeclinedError\n    at f").unwrap(), "CardDeclinedError");
        assert_eq!(error("    at f (a.js:1:2)"), None);
    }

    #[test]
    fn a_stale_or_generic_trace_does_not_replace_the_message() {
        assert_eq!(error_of("stalled", "TypeError: stalled twice\n    at f").0.unwrap(), "stalled");
        assert_eq!(error_of("", "Error: old\n    at f").0, None);
    }
}
