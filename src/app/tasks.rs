//! Small tools for waiting.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use futures_util::future::{Either, select};
use futures_util::task::AtomicWaker;

use crate::backend::{Clock, Fault, FaultKind, Reply};
use crate::domain::format::time::Millis;

const MOST_RATE_LIMITED_TRIES: u32 = 4;

/// Wakes one task. A ring that nobody is waiting for is kept for the next wait.
#[derive(Default)]
pub(super) struct Alarm {
    has_rung: Cell<bool>,
    sleeper: AtomicWaker,
}

impl Alarm {
    pub fn ring(&self) {
        self.has_rung.set(true);
        self.sleeper.wake();
    }

    pub async fn wait(&self) {
        poll_fn(|context| {
            self.sleeper.register(context.waker());
            if self.has_rung.take() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    /// Sleeps for `span`, or until it rings. Returns whether it rang.
    pub async fn sleep(&self, clock: &dyn Clock, span: Millis) -> bool {
        within(clock, span, self.wait()).await.is_some()
    }
}

/// A read that waits out the server's rate limit.
pub(super) async fn retry_on_429<'a, T>(clock: &dyn Clock, read: &dyn Fn() -> Reply<'a, T>) -> Result<T, Fault> {
    let mut tries = 1;
    loop {
        match read().await {
            Err(fault) if fault.kind == FaultKind::RateLimited && tries < MOST_RATE_LIMITED_TRIES => {
                clock.sleep(fault.back_off(tries)).await;
                tries += 1;
            }
            outcome => return outcome,
        }
    }
}

/// `None` if the work takes longer than `span`.
pub(super) async fn within<T>(clock: &dyn Clock, span: Millis, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), clock.sleep(span)).await {
        Either::Left((outcome, _)) => Some(outcome),
        Either::Right(_) => None,
    }
}
