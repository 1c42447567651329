//! The connection check: the console's own first reads, with everything that was sent and received.

use crate::app::config::BackendConfig;
use crate::backend::{Backend, Exchange, Fault, LetterState, Page, Position, Proposal};
use crate::domain::letter::{FetchedLetter, Status};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Check {
    pub exchanges: Vec<Exchange>,
    pub fault: Option<Fault>,
    /// The first letter, as it was mapped.
    pub first: Option<FetchedLetter>,
    /// What is amiss, though the requests worked.
    pub problems: Vec<String>,
    pub proposal: Option<Proposal>,
}

pub async fn check_connection(backend: &BackendConfig) -> Check {
    let mut check = Check::default();
    let (outcome, exchanges) = backend.api.record(read_first_letter(&*backend.adapter, &mut check)).await;
    Check { exchanges, fault: outcome.err(), proposal: backend.adapter.proposal(), ..check }
}

async fn read_first_letter(adapter: &dyn Backend, check: &mut Check) -> Result<(), Fault> {
    let queues = adapter.queues().await?;
    let Some(queue) = queues.iter().find(|queue| queue.count != Some(0)) else { return Ok(()) };
    let page =
        adapter.page(&queue.name, &Position { limit: adapter.profile().first_page, ..Position::default() }).await?;
    let second = match &page.next {
        Some(next) => adapter.page(&queue.name, next).await?,
        None => Page::default(),
    };
    check.first = page.letters.into_iter().find(|fetched| fetched.status == Status::Pending);
    check.problems = adapter.check(&queue.name).await?;
    check.problems.extend(page.doubt.or(second.doubt).map(String::from));
    let Some(first) = check.first.as_mut().filter(|first| first.letter.restriction.is_none()) else {
        return Ok(());
    };
    match adapter.inspect(&first.letter.identity).await? {
        LetterState::Dead(read) if read.letter.is_same_failure(&first.letter) => {
            first.letter = read.letter.filled_from(&first.letter);
            first.payload = read.payload.or(first.payload.take());
            Ok(())
        }
        LetterState::Unsupported => Ok(()),
        _ => Err(Fault::unexpected(
            "Read on its own, the first letter is missing, is not pending, or has other times than in the list.",
        )
        .advising("Check again, in case it has just changed.")),
    }
}
