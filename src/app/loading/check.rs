//! The connection check: the console's own first reads, with everything that was sent and received.

use crate::app::config::BackendConfig;
use crate::backend::{Backend, Exchange, Fault, LetterState, Position};
use crate::domain::letter::FetchedLetter;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Check {
    pub exchanges: Vec<Exchange>,
    pub fault: Option<Fault>,
    /// The first letter, as it was mapped.
    pub first: Option<FetchedLetter>,
    /// The mapped fields that it did not have.
    pub misses: Vec<String>,
}

pub async fn check_connection(backend: &BackendConfig) -> Check {
    let mut check = Check::default();
    let (outcome, exchanges) = backend.api.record(read_first_letter(&*backend.adapter, &mut check)).await;
    Check { exchanges, fault: outcome.err(), ..check }
}

async fn read_first_letter(adapter: &dyn Backend, check: &mut Check) -> Result<(), Fault> {
    let queues = adapter.queues().await?;
    let Some(queue) = queues.iter().find(|queue| queue.count != Some(0)) else { return Ok(()) };
    let page = adapter.page(&queue.name, &Position { limit: 1, ..Position::default() }).await?;
    (check.first, check.misses) = (page.letters.into_iter().next(), page.misses);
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
        )),
    }
}
