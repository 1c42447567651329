//! Listing and counting a stream's letters.
//!
//! Every list call blocks the server while it loads and sorts all the rows that match, and only the newest 10,000 can
//! be reached. A stream's own listing has a row for each letter and handler; the listing of all streams has no repeats.

use rustc_hash::FxHashSet;

use super::streams::Stream;
use super::{Protean, entry};
use crate::backend::adapter::{Page, Position};
use crate::backend::api::encode;
use crate::backend::fault::Fault;
use crate::domain::format::json::Json;
use crate::domain::format::time::{MINUTE, Millis};
use crate::domain::letter::{Capability, FetchedLetter};
use crate::domain::text::Text;

pub const PAGE: usize = 200;
const MOST_ROWS: usize = 10_000;
const OLDEST_COUNT: Millis = MINUTE;

/// What listings have shown of a stream.
#[derive(Clone, Default)]
pub struct ListingNotes {
    /// For a stream with no usable depth: its count from the list. That holds until `counted_until`, or until
    /// `activity` changes.
    count: usize,
    counted_until: Millis,
    activity: String,
    /// The last listing reached the cap, so the server may hold more.
    is_cut: bool,
    /// How many letters the last listing to reach its end had.
    pub listed: usize,
}

impl Protean {
    pub(super) fn listing(&self, queue: &Text) -> ListingNotes {
        self.listings.borrow().get(queue).cloned().unwrap_or_default()
    }

    pub(super) fn expire_count(&self, queue: &Text) {
        self.listings.borrow_mut().entry(queue.clone()).or_default().counted_until = 0;
    }

    /// The stream's depth, or else a count from the list that is kept while the stream is idle.
    ///
    /// A depth of 0 leaves out a priority lane's letters, so it too is checked against the list, once a minute.
    pub(super) async fn count(&self, stream: &Stream) -> Result<usize, Fault> {
        if let Some(depth @ 1..) = stream.depth {
            self.expire_count(&stream.name);
            return Ok(depth);
        }
        let listing = self.listing(&stream.name);
        if self.clock.elapsed() >= listing.counted_until
            || (stream.depth.is_none() && listing.activity != stream.activity)
        {
            self.list_rows(stream, false, 0, 0).await?;
        }
        Ok(self.listing(&stream.name).count)
    }

    pub(super) fn may_purge(&self, stream: &Stream) -> Capability {
        if stream.is_unknown {
            Err("Protean cannot tell the state of this stream, so what a purge would delete is not known.")
        } else if self.listing(&stream.name).is_cut || stream.depth > Some(MOST_ROWS) {
            Err("Protean lists at most 10,000 rows, so a purge could delete letters that nobody has seen.")
        } else {
            Ok(())
        }
    }

    /// The cursor holds which listing is being read, and the next row of it.
    pub(super) async fn list(&self, queue: &Text, position: &Position) -> Result<Page, Fault> {
        let stream = self.stream(queue)?;
        let (is_shared, row) = match position.cursor.split_once(' ') {
            Some((listing, row)) => (listing == "shared", row.parse().unwrap_or_default()),
            None => (self.prefers_shared(&stream), 0),
        };
        self.list_rows(&stream, is_shared, row, position.offset).await
    }

    fn prefers_shared(&self, stream: &Stream) -> bool {
        let size =
            |stream: &Stream| stream.depth.filter(|depth| *depth > 0).unwrap_or(self.listing(&stream.name).count);
        let streams = self.streams.borrow();
        let others = streams.iter().filter(|other| other.name != stream.name).map(size).fold(0, usize::saturating_add);
        is_shared_better(size(stream), stream.repeats, others)
    }

    /// `earlier` is how many letters the pages before this one had.
    async fn list_rows(&self, stream: &Stream, is_shared: bool, row: usize, earlier: usize) -> Result<Page, Fault> {
        let filter = if is_shared { String::new() } else { format!("subscription={}&", encode(&stream.name)) };
        let body = self.api.get(&format!("/api/dlq?{filter}limit={PAGE}&offset={row}")).await?;
        let reply = body.json()?;
        let [entries, rows] = reply.pick(["entries", "total_count"]);
        let (Some(entries), Some(rows)) = (entries.filter(|entries| entries.is_array()), rows.and_then(Json::count))
        else {
            return Err(Fault::lacking("\"entries\" and their \"total_count\"", reply));
        };
        let (streams, mut seen) = (self.streams.borrow(), FxHashSet::default());
        let read = |(index, entry)| {
            entry::read(entry, &streams).unwrap_or_else(|| FetchedLetter::unreadable(&stream.name, row + index, entry))
        };
        let mut letters: Vec<FetchedLetter> = entries.items().enumerate().map(read).collect();
        letters.retain(|FetchedLetter { letter, .. }| {
            letter.identity.queue == stream.name && seen.insert(letter.identity.clone())
        });

        let mut listings = self.listings.borrow_mut();
        let (listing, is_last) = (listings.entry(stream.name.clone()).or_default(), row + PAGE >= rows.min(MOST_ROWS));
        let (listed, mut total) = (earlier + letters.len(), None);
        listing.is_cut = rows >= MOST_ROWS;
        if is_last {
            listing.listed = listed;
        }
        if row == 0 && (is_last || !is_shared) && stream.depth.unwrap_or(0) == 0 {
            listing.count = if is_last { listed } else { rows / stream.repeats.max(1) };
            listing.counted_until = self.clock.elapsed() + OLDEST_COUNT;
            listing.activity.clone_from(&stream.activity);
            total = Some(listing.count);
        }
        let cursor = format!("{} {}", if is_shared { "shared" } else { "own" }, row + PAGE);
        let next = (!is_last).then_some(Position { offset: listed, limit: PAGE, cursor });
        Ok(Page { letters, next, total, bytes: body.size(), ..Page::default() })
    }
}

/// Whether the listing of all streams is sure to reach more of a stream's letters, or as many in fewer rows.
fn is_shared_better(letters: usize, repeats: usize, others: usize) -> bool {
    let own_reach = letters.min(MOST_ROWS / repeats.max(1));
    let shared_reach = letters.min(MOST_ROWS.saturating_sub(others));
    shared_reach > own_reach
        || (shared_reach == own_reach && letters.saturating_add(others) < letters.saturating_mul(repeats))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_listing_that_reaches_more_wins_and_then_the_shorter() {
        assert!(is_shared_better(8000, 2, 1000), "its own would stop at 5,000");
        assert!(!is_shared_better(8000, 2, 7000), "the shared one could stop at 3,000");
        assert!(is_shared_better(1000, 3, 500));
        assert!(!is_shared_better(1000, 3, 2500));
        assert!(!is_shared_better(1000, 1, 0));
    }
}
