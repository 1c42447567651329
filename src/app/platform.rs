//! What the app needs of the world besides HTTP, and small tools for waiting.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use futures_util::future::{Either, LocalBoxFuture, maybe_done, select};
use futures_util::task::AtomicWaker;

use crate::backend::{Clock, Transport};
use crate::domain::format::time::Millis;
use crate::domain::query::Moment;

pub trait Platform: Clock + Transport + Log {
    /// Runs a task until it ends or the console is removed.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);

    /// Unique among all browsers.
    fn new_id(&self) -> String;

    fn is_hidden(&self) -> bool;

    fn moment(&self) -> Moment;
}

/// Numbered records that last, shared by every tab. An error is a phrase that says why storage failed.
pub trait Log {
    /// The records after the first `count`, or as many of them as are quick to read.
    fn read_after(&self, count: u64) -> LocalBoxFuture<'_, Result<Vec<String>, String>>;

    /// Stores all of the records if the log holds exactly `count`, and none (`false`) if another tab got in first.
    fn append_after(&self, count: u64, records: Vec<String>) -> LocalBoxFuture<'_, Result<bool, String>>;
}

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

    /// Says whether it was cut short.
    pub async fn sleep(&self, clock: &dyn Clock, span: Millis) -> bool {
        matches!(select(pin!(self.wait()), clock.sleep(span)).await, Either::Left(_))
    }
}

/// Calls `act` at once, and then once more after `span` for any number of calls meanwhile.
pub(super) fn throttled(platform: Rc<dyn Platform>, span: Millis, act: impl Fn() + 'static) -> Box<dyn Fn()> {
    let shared = Rc::new((act, Cell::new(0_usize)));
    Box::new(move || {
        if shared.1.replace(shared.1.get() + 1) > 0 {
            return;
        }
        let (shared, clock) = (shared.clone(), platform.clone());
        platform.spawn(Box::pin(async move {
            let (act, calls) = &*shared;
            while calls.replace(1) > 0 {
                act();
                clock.sleep(span).await;
                calls.set(calls.get() - 1);
            }
            calls.set(0);
        }));
    })
}

/// Runs a handful of tasks at once, starting them in order. The library's `join_all` brings machinery for thousands.
pub(super) async fn together<F: Future>(tasks: impl Iterator<Item = F>) -> Vec<F::Output> {
    let mut tasks: Vec<_> = tasks.map(|task| Box::pin(maybe_done(task))).collect();
    poll_fn(|context| {
        let waiting = tasks.iter_mut().map(|task| task.as_mut().poll(context)).filter(Poll::is_pending).count();
        if waiting == 0 { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    tasks.iter_mut().filter_map(|task| task.as_mut().take_output()).collect()
}
