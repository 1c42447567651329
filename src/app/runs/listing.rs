//! Lists a whole queue for a run, where reading one letter does not show whether it is still dead.

use futures_util::lock::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::app::tasks::retry_on_429;
use crate::backend::{Backend, Clock, Fault, Position};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{FetchedLetter, Identity, Status};
use crate::domain::text::Text;

/// A listing is reused for this long, plus `USE_RATIO` times as long as it took, so that listing does not dominate a
/// long run.
const SHORTEST_USE: Millis = SECOND;
const USE_RATIO: Millis = 4;

pub struct WholeQueue {
    pub pending: Vec<FetchedLetter>,
    /// How many letters were listed, of any status, and how many the server counts.
    pub listed: usize,
    pub total: Option<usize>,
    pub doubt: Option<&'static str>,
}

pub async fn read_whole(adapter: &dyn Backend, clock: &dyn Clock, queue: &Text) -> Result<WholeQueue, Fault> {
    let (mut pending, mut seen, mut total, mut doubt) = (Vec::new(), FxHashSet::default(), None, None);
    let mut next = Some(Position { limit: adapter.profile().largest_page, ..Position::default() });
    while let Some(position) = next {
        let page = retry_on_429(clock, &|| adapter.page(queue, &position)).await?;
        // A server that ignores the position would be read for ever.
        next = page.next.filter(|_| position.offset <= 4 * seen.len() + position.limit);
        (total, doubt) = (page.total.or(total), page.doubt);
        let new = page.letters.into_iter().filter(|fetched| seen.insert(fetched.letter.identity.clone()));
        pending.extend(new.filter(|fetched| fetched.status == Status::Pending));
    }
    Ok(WholeQueue { pending, listed: seen.len(), total, doubt })
}

/// Whether the list has a letter with this id.
pub enum Listed {
    As(Box<FetchedLetter>),
    /// `is_certain` unless the server counts more letters than it listed.
    Absent {
        is_certain: bool,
    },
}

/// The latest listing of each queue.
#[derive(Default)]
pub struct Listings(Mutex<FxHashMap<Text, Listing>>);

struct Listing {
    letters: FxHashMap<(Text, Text), FetchedLetter>,
    is_whole: bool,
    began_at: Millis,
    good_until: Millis,
}

impl Listings {
    /// `queue` is the backend's queue that holds the letter. A listing that began before `not_before` is trusted only
    /// if it lacks the letter.
    pub async fn find(
        &self,
        adapter: &dyn Backend,
        clock: &dyn Clock,
        queue: &Text,
        identity: &Identity,
        not_before: Millis,
    ) -> Result<Listed, Fault> {
        let mut listings = self.0.lock().await;
        let key = (identity.queue.clone(), identity.id.clone());
        let has_it = |listing: &Listing| listing.letters.contains_key(&key);
        let is_usable = |listing: &Listing| {
            clock.elapsed() < listing.good_until && (listing.began_at >= not_before || !has_it(listing))
        };
        if !listings.get(queue).is_some_and(is_usable) {
            let mut listing = Listing::read(adapter, clock, queue).await?;
            // Paging skips entries when others leave meanwhile, so a letter that has vanished is looked for twice.
            if !has_it(&listing) && listings.get(queue).is_some_and(has_it) {
                listing = Listing::read(adapter, clock, queue).await?;
            }
            listings.insert(queue.clone(), listing);
        }
        let listing = &listings[queue];
        Ok(match listing.letters.get(&key) {
            Some(listed) => Listed::As(Box::new(listed.clone())),
            None => Listed::Absent { is_certain: listing.is_whole },
        })
    }
}

impl Listing {
    async fn read(adapter: &dyn Backend, clock: &dyn Clock, queue: &Text) -> Result<Self, Fault> {
        let began_at = clock.elapsed();
        let WholeQueue { pending, listed, total, doubt } = read_whole(adapter, clock, queue).await?;
        let entry = |fetched: FetchedLetter| {
            ((fetched.letter.identity.queue.clone(), fetched.letter.identity.id.clone()), fetched)
        };
        let now = clock.elapsed();
        Ok(Self {
            letters: pending.into_iter().filter(|fetched| fetched.letter.restriction.is_none()).map(entry).collect(),
            is_whole: doubt.is_none() && total.is_none_or(|total| listed >= total),
            began_at,
            good_until: now + SHORTEST_USE + USE_RATIO * (now - began_at),
        })
    }
}
