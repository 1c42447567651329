//! Whether a job that fails again would make the server delete others, through its `removeOnFail`.

use crate::backend::adapter::{Backend, Position};
use crate::backend::bull_board::BullBoard;
use crate::backend::fault::Fault;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{Identity, Letter, SideEffect, SideEffectKind};
use crate::domain::text::Text;

/// How long a reading of the oldest jobs is reused, unless it is known to be still safe.
const OLDEST_FINDING: Millis = 5 * SECOND;

/// The end of a queue's list.
#[derive(Clone)]
pub struct Oldest {
    count: usize,
    /// The last two jobs, oldest first, so that one of them is not the job in question.
    jobs: Vec<Identity>,
    read_at: Millis,
}

impl BullBoard {
    pub(super) async fn trimming(&self, letter: &Letter) -> Result<Option<SideEffect>, Fault> {
        let (Some(retention), identity) = (letter.retention, &letter.identity) else { return Ok(None) };
        let is_expired =
            |job: &Identity| job.failed_at.zip(retention.age).is_some_and(|(at, age)| at + age <= self.clock.now());
        let would_trim = |oldest: &Oldest| {
            retention.count.is_some_and(|most| oldest.count > most)
                || oldest.jobs.iter().any(|job| job.id != identity.id && is_expired(job))
        };
        // The oldest jobs are only ever replaced by younger ones, so a safe result holds until one of them expires. A
        // limit by count can be passed at any time, so that result is kept only briefly.
        let is_good = |known: &Oldest| {
            let is_safe =
                retention.count.is_none() && !would_trim(known) && known.jobs.iter().any(|job| job.id != identity.id);
            is_safe || self.clock.elapsed() - known.read_at < OLDEST_FINDING
        };
        let known = self.oldest.borrow().get(&identity.queue).cloned();
        let oldest = match known.filter(is_good) {
            Some(known) => known,
            None => self.read_oldest(&identity.queue).await?,
        };
        Ok(would_trim(&oldest).then(|| SideEffect::new(SideEffectKind::TrimsQueue, Vec::new())))
    }

    async fn read_oldest(&self, queue: &Text) -> Result<Oldest, Fault> {
        /// More than the two that are needed, since jobs may leave between one request and the next.
        const PAGE: usize = 10;
        let read = async |offset| self.page(queue, &Position { offset, limit: PAGE, ..Position::default() }).await;
        let first = read(0).await?;
        let count = first.total.unwrap_or(0);
        let mut letters = first.letters;
        for offset in
            [count.saturating_sub(1 + PAGE), count.saturating_sub(1)].into_iter().filter(|offset| *offset >= PAGE)
        {
            letters.extend(read(offset).await?.letters);
        }
        let jobs = letters.into_iter().rev().take(2).map(|fetched| fetched.letter.identity).collect();
        let oldest = Oldest { count, jobs, read_at: self.clock.elapsed() };
        self.oldest.borrow_mut().insert(queue.clone(), oldest.clone());
        Ok(oldest)
    }
}
