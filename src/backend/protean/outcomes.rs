//! What became of a replay, from the traces that were written after it.
//!
//! The list is no help to a run in progress: it is slow, and it sorts a letter that failed again where the first stood.

use std::cell::RefCell;
use std::hash::BuildHasher;

use futures_util::lock::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Protean;
use super::entry::StreamId;
use super::streams::{Handler, Stream};
use super::traces::{Trace, TraceEvent};
use crate::backend::adapter::{LetterState, SentLetter};
use crate::backend::fault::Fault;
use crate::domain::format::time::{DAY, Millis};
use crate::domain::letter::{FetchedLetter, Identity};
use crate::domain::text::Text;

/// All the letters of a run share one reading of the traces for this long.
const OLDEST_SNAPSHOT: Millis = 500;
/// A dead letter's id is this close to the trace before or after it, unless the engine stalled. The list finds the rest.
const LONGEST_DELAY: Millis = 7;
const MOST_PROBES: usize = 20;
/// A bare message's traces do not name it, so this many of the first are each tried as the replay's.
const MOST_SUSPECTS: usize = 3;

#[derive(Default)]
pub struct Replays {
    /// The audit log holds none of this, so after a reload a replay is only Queued until its letter is listed again.
    by_letter: RefCell<FxHashMap<Identity, Replay>>,
    snapshot: Mutex<Option<Snapshot>>,
}

#[derive(Clone)]
struct Replay {
    /// The envelope's id. A bare message has none.
    message: Option<Text>,
    handler: Option<Text>,
    payload_hash: u64,
    /// The last trace before the replay.
    since: Option<StreamId>,
    /// When the server acknowledged it.
    written_at: Option<Millis>,
    /// The server replayed a letter with this id in another stream.
    is_astray: bool,
}

struct Snapshot {
    taken_at: Millis,
    streams: Vec<Stream>,
    traces: Vec<Trace>,
}

enum Verdict {
    Succeeded,
    Waiting,
    None,
    /// Spans of time in which it may have been dead-lettered again.
    Suspects(Vec<(Millis, Millis)>),
}

impl Replays {
    /// Notes what is needed to follow a letter, while it can still be read.
    pub fn prepare(&self, fetched: &FetchedLetter, since: Option<StreamId>) {
        let letter = &fetched.letter;
        let replay = Replay {
            message: letter.source_id.clone().filter(|_| letter.is_error_unread),
            handler: letter.handler.clone(),
            payload_hash: FxBuildHasher.hash_one(&fetched.payload),
            since,
            written_at: None,
            is_astray: false,
        };
        self.by_letter.borrow_mut().insert(letter.identity.clone(), replay);
    }

    pub fn note_written(&self, identity: &Identity, is_astray: bool, now: Millis) {
        let mut replays = self.by_letter.borrow_mut();
        // Only before the table would grow, so that it costs little for each letter.
        if replays.len() == replays.capacity() {
            replays.retain(|_, replay| replay.written_at.is_none_or(|at| now - at < DAY));
        }
        if let Some(replay) = replays.get_mut(identity) {
            (replay.written_at, replay.is_astray) = (Some(now), is_astray);
        }
    }
}

impl Protean {
    pub(super) async fn outcome(&self, sent: &SentLetter) -> Result<LetterState, Fault> {
        let identity = &sent.target.identity;
        let replay = self.replays.by_letter.borrow().get(identity).cloned();
        if replay.as_ref().is_none_or(|replay| replay.written_at.is_none()) {
            match self.read(&identity.id).await? {
                Some(found) if found.letter.identity.queue == identity.queue => return Ok(LetterState::Dead(found)),
                Some(_) => return Ok(LetterState::Unsupported),
                None => {}
            }
        }
        let Some(replay) = replay else { return Ok(LetterState::Gone) };
        // Whatever has become of the letter, this write did not do it. So it stays unconfirmed.
        if replay.is_astray {
            return Err(Fault::unexpected("The replay reached another letter."));
        }
        Ok(match self.verdict(&identity.queue, &replay).await? {
            Verdict::Succeeded => LetterState::Succeeded,
            Verdict::Waiting => LetterState::Waiting,
            Verdict::None => LetterState::Gone,
            // If it is not found, `Waiting` leaves the trial undecided, so the run asks before it sends the rest.
            Verdict::Suspects(spans) => {
                self.find_return(sent, &replay, &spans).await?.map_or(LetterState::Waiting, LetterState::Dead)
            }
        })
    }

    async fn verdict(&self, queue: &str, replay: &Replay) -> Result<Verdict, Fault> {
        let mut snapshot = self.replays.snapshot.lock().await;
        let taken_at = self.clock.elapsed();
        if snapshot.as_ref().is_none_or(|snapshot| taken_at - snapshot.taken_at > OLDEST_SNAPSHOT) {
            // Streams are read first, so the traces of a handler that has caught up are sure to be there.
            let streams = self.read_streams().await?;
            *snapshot = Some(Snapshot { taken_at, streams, traces: self.traces("?count=1000").await? });
        }
        let Some(Snapshot { streams, traces, .. }) =
            snapshot.as_ref().filter(|taken| Some(taken.taken_at) >= replay.written_at)
        else {
            return Ok(Verdict::Waiting);
        };
        let later = traces.iter().take_while(|trace| replay.since.is_some_and(|since| trace.id > since)).count();
        let stream = streams.iter().find(|stream| *stream.name == *queue);
        Ok(stream.map_or(Verdict::None, |stream| verdict_from_traces(replay, &stream.handlers, &traces[..later])))
    }

    /// Tries the ids that the new letter can have, and takes only one with the very same payload.
    async fn find_return(
        &self,
        sent: &SentLetter,
        replay: &Replay,
        spans: &[(Millis, Millis)],
    ) -> Result<Option<Box<FetchedLetter>>, Fault> {
        let near_either_end = |&(start, end): &(Millis, Millis)| {
            let late = start.max(end - LONGEST_DELAY);
            (late..=end).rev().chain(start..late.min(start.saturating_add(LONGEST_DELAY)))
        };
        let mut moments = spans.iter().flat_map(near_either_end);
        let mut next = moments.next().map(|at| (at, 0));
        for _ in 0..MOST_PROBES {
            let Some((at, place)) = next else { break };
            let Some(mut found) = self.read(&format!("{at}-{place}")).await? else {
                next = moments.next().map(|at| (at, 0));
                continue;
            };
            let (identity, target) = (&found.letter.identity, &sent.target);
            if identity.queue == target.identity.queue
                && !target.siblings.contains(&identity.id)
                && FxBuildHasher.hash_one(&found.payload) == replay.payload_hash
            {
                found.letter.lineage.clone_from(&target.lineage);
                self.recover_error(&mut found.letter).await?;
                return Ok(Some(found));
            }
            next = Some((at, place + 1));
        }
        Ok(None)
    }
}

/// `traces` are those since the replay, newest first.
///
/// It has succeeded only if the handler that had failed completed it, and no other has failed or has yet to read it.
fn verdict_from_traces(replay: &Replay, handlers: &[Handler], traces: &[Trace]) -> Verdict {
    let (mut suspects, mut is_waiting, mut has_completed) = (Vec::new(), false, false);
    for Handler { name, is_bare, is_caught_up } in handlers {
        let own = || traces.iter().filter(|trace| trace.is_of(name));
        let deaths = || own().rev().filter(|trace| trace.event == TraceEvent::DeadLettered);
        let is_attempt = |trace: &&Trace| {
            matches!(trace.event, TraceEvent::Completed | TraceEvent::Failed)
                && replay.message.is_some()
                && trace.message == replay.message
        };
        match own().find(is_attempt) {
            Some(last) if last.event == TraceEvent::Completed => has_completed |= replay.handler.as_ref() == Some(name),
            Some(last) => {
                is_waiting = true;
                suspects.extend(deaths().find(|death| death.id > last.id).map(|death| (last.id.0, death.id.0)));
            }
            None => {
                is_waiting |= !is_caught_up;
                let start = replay.since.unwrap_or_default().0;
                suspects
                    .extend(deaths().take(if *is_bare { MOST_SUSPECTS } else { 0 }).map(|death| (start, death.id.0)));
            }
        }
    }
    match (suspects.is_empty(), is_waiting, has_completed) {
        (false, ..) => Verdict::Suspects(suspects),
        (_, true, _) => Verdict::Waiting,
        (.., true) => Verdict::Succeeded,
        _ => Verdict::None,
    }
}
