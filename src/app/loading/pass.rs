//! A pass: one read of a queue, page by page from its first.

use std::rc::Rc;

use crate::app::catalog::Catalog;
use crate::app::tasks::retry_on_429;
use crate::backend::{Backend, Clock, Fault, Page, Position};
use crate::domain::format::time::Millis;
use crate::domain::inventory::{Arrival, Generation, Inventory};
use crate::domain::letter::{Queue, Status};
use crate::domain::text::Text;

/// Small enough to take in without a pause that can be felt.
const PAGE_BYTES: usize = 2_000_000;
const PAGE_GROWTH: usize = 20;
/// A cursor may lead through pages that the server has filtered down to nothing.
const MOST_EMPTY_PAGES: usize = 50;

const ENDLESS: &str = "The server's pages bring nothing new, and never end.";

pub struct Pass {
    pub queue: Queue,
    /// It goes on to the end, even once the counts agree.
    pub is_whole: bool,
    pub began_at: Millis,
    pub pages: usize,
    /// Why the list may have more letters than can be read.
    pub doubt: Option<&'static str>,
    generation: Generation,
    position: Position,
    seen: usize,
    /// The count changed between pages, so entries may have slipped past.
    has_shifted: bool,
    /// The next page, if it was fetched while the last was taken in.
    pub ahead: Option<Result<Page, Fault>>,
    pub has_read_end: bool,
}

/// Where a pass stands after a page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PageResult {
    /// The page had only new letters.
    AllNew,
    MetKnown,
    End,
}

/// How letters are taken in.
#[derive(Clone, Copy)]
pub struct Intake {
    pub most_letters: usize,
    /// New letters wait behind "N new · Show".
    pub is_unshown: bool,
}

/// What a pass that reached its end shows.
pub struct PassResult {
    pub pending: usize,
    /// It accounted for every letter.
    pub is_settled: bool,
    pub unlisted: usize,
}

pub async fn fetch_page(
    adapter: &dyn Backend,
    clock: &dyn Clock,
    queue: &Text,
    position: &Position,
) -> Result<Page, Fault> {
    let page = retry_on_429(clock, &|| adapter.page(queue, position)).await?;
    if page.bytes > PAGE_BYTES / 2 {
        // Yields between parsing a large page and adding its letters, so that the page stays responsive.
        clock.sleep(0).await;
    }
    Ok(page)
}

impl Pass {
    pub fn new(queue: Queue, is_whole: bool, first_page: usize, catalog: &Catalog, now: Millis) -> Self {
        Self {
            queue,
            is_whole,
            began_at: now,
            pages: 0,
            doubt: None,
            generation: catalog.inventory_mut().next_generation(),
            position: Position { limit: first_page, ..Position::default() },
            seen: 0,
            has_shifted: false,
            ahead: None,
            has_read_end: false,
        }
    }

    pub async fn fetch(&mut self, adapter: &dyn Backend, clock: &dyn Clock) -> Result<Page, Fault> {
        match self.ahead.take() {
            Some(page) => page,
            None => fetch_page(adapter, clock, &self.queue.name, &self.position).await,
        }
    }

    pub fn position_after(&self, page: &Page, largest_page: usize) -> Option<Position> {
        Some(Position {
            limit: self.next_limit(page.bytes / page.letters.len().max(1), largest_page),
            ..page.next.clone()?
        })
    }

    pub fn take_in(&mut self, page: Page, catalog: &Rc<Catalog>, intake: Intake, largest_page: usize) -> PageResult {
        let next = self.position_after(&page, largest_page);
        let Page { letters, total, doubt, .. } = page;
        self.doubt = doubt;
        self.has_shifted |= self.pages > 0 && total.is_some_and(|total| Some(total) != self.queue.count);
        (self.pages, self.queue.count) = (self.pages + 1, total.or(self.queue.count));
        let (listed, seen_before) = (letters.len(), self.seen);
        let (mut has_met_known, mut has_new, mut is_full) = (false, false, false);
        let mut inventory = catalog.inventory_mut();
        for fetched in letters {
            is_full |= inventory.pending() >= intake.most_letters;
            if is_full && inventory.find(&fetched.letter.identity).is_none() {
                continue;
            }
            let is_unshown = intake.is_unshown && fetched.status == Status::Pending;
            let arrival = inventory.receive(fetched, self.generation, is_unshown);
            self.seen += usize::from(arrival != Arrival::Repeated);
            has_met_known |= arrival == Arrival::Known;
            has_new |= arrival == Arrival::New;
        }
        drop(inventory);
        if has_new {
            catalog.list_soon();
        }
        // A server that ignores the position would be read for ever.
        let is_stuck = self.seen == seen_before && self.position.offset > self.seen * 2 + listed * 4 + MOST_EMPTY_PAGES;
        self.doubt = self.doubt.or((is_stuck && next.is_some() && total.is_none()).then_some(ENDLESS));
        let Some(next) = next.filter(|_| !is_stuck && (!is_full || self.seen > seen_before)) else {
            return PageResult::End;
        };
        self.position = next;
        if has_met_known { PageResult::MetKnown } else { PageResult::AllNew }
    }

    /// Drops the letters that the pass did not see.
    pub fn finish(&self, inventory: &mut Inventory) -> PassResult {
        let is_exact = self.pages == 1 || (!self.has_shifted && self.queue.count == Some(self.seen));
        inventory.sweep(&self.queue, self.generation, is_exact);
        let pending = inventory.pending_in(&self.queue);
        let is_settled = is_exact || (!self.has_shifted && pending <= self.seen);
        let unlisted = self.queue.count.filter(|_| is_settled).map_or(0, |count| count.saturating_sub(self.seen));
        PassResult { pending, is_settled, unlisted }
    }

    fn next_limit(&self, bytes_a_letter: usize, largest_page: usize) -> usize {
        let last = self.position.limit;
        let limit = (PAGE_BYTES / bytes_a_letter.max(1)).min(last * PAGE_GROWTH).clamp(1, largest_page);
        // Sizes that keep changing would make a server that serves whole pages repeat much of each.
        if (last * 2 / 3..last * 3 / 2).contains(&limit) { last } else { limit }
    }
}
