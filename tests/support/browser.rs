//! One tab's platform, which can be frozen, slowed and closed.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use dlq_console::app::{Append, Log, Platform};
use dlq_console::backend::{Clock, Request, Transport};
use dlq_console::domain::format::time::Millis;
use dlq_console::domain::query::Moment;
use futures_util::future::{AbortHandle, Abortable, LocalBoxFuture};

use super::{Answer, Profile, START, World};

pub struct Browser {
    pub world: Rc<World>,
    pub profile: Rc<Profile>,
    pub is_hidden: Cell<bool>,
    /// How long the portal's `getHeaders` takes the next time.
    pub header_delay: Cell<Millis>,
    /// Time that the tab's own clock has missed.
    pub missed: Cell<Millis>,
    frozen_until: Rc<Cell<Millis>>,
    tasks: RefCell<Vec<AbortHandle>>,
}

impl Browser {
    pub fn new(world: Rc<World>, profile: Rc<Profile>) -> Rc<Self> {
        let (is_hidden, header_delay, missed, frozen_until, tasks) = Default::default();
        Rc::new(Self { world, profile, is_hidden, header_delay, missed, frozen_until, tasks })
    }

    pub fn freeze(&self, span: Millis) {
        self.frozen_until.set(self.now() + span);
    }

    pub fn is_frozen(&self) -> bool {
        self.now() < self.frozen_until.get()
    }

    pub fn close(&self) {
        self.tasks.take().iter().for_each(AbortHandle::abort);
    }

    fn read<'a>(&self, texts: impl Iterator<Item = &'a String>) -> Vec<String> {
        texts.inspect(|text| self.profile.bytes_read.update(|bytes| bytes + text.len())).cloned().collect()
    }
}

impl Platform for Browser {
    fn spawn(&self, mut task: LocalBoxFuture<'static, ()>) {
        let (world, frozen_until, mut thaw) = (self.world.clone(), self.frozen_until.clone(), None);
        let unless_frozen = poll_fn(move |context| {
            while frozen_until.get() > world.now.get() {
                let wait = thaw.get_or_insert_with(|| world.sleep(frozen_until.get() - world.now.get()));
                if wait.as_mut().poll(context).is_pending() {
                    return Poll::Pending;
                }
                thaw = None;
            }
            thaw = None;
            task.as_mut().poll(context)
        });
        let (handle, registration) = AbortHandle::new_pair();
        self.tasks.borrow_mut().push(handle);
        self.world.spawn(async { _ = Abortable::new(unless_frozen, registration).await });
    }

    fn new_id(&self) -> String {
        format!("run-{}", self.world.next_serial())
    }

    fn is_hidden(&self) -> bool {
        self.is_hidden.get()
    }

    fn moment(&self) -> Moment {
        Moment { now: self.now(), zone: |_| 0 }
    }
}

impl Clock for Browser {
    fn now(&self) -> Millis {
        self.world.now.get()
    }

    fn elapsed(&self) -> Millis {
        self.now() - START - self.missed.get()
    }

    fn sleep(&self, span: Millis) -> LocalBoxFuture<'static, ()> {
        self.world.sleep(span)
    }
}

impl Transport for Browser {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Answer> {
        Box::pin(self.world.exchange(self.profile.clone(), request))
    }

    fn cookie(&self, name: &str) -> Option<String> {
        Some(format!("value%20of%20{name}"))
    }

    fn portal_headers(&self, _: &str, _: bool) -> LocalBoxFuture<'_, Result<Vec<(String, String)>, String>> {
        Box::pin(async {
            if let delay @ 1.. = self.header_delay.take() {
                self.sleep(delay).await;
            }
            Ok(Vec::new())
        })
    }
}

impl Log for Browser {
    fn read_records(&self, count: u64, most: usize) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        Box::pin(async move { Ok(self.read(self.profile.records.borrow().iter().skip(count as usize).take(most))) })
    }

    fn read_keyed(&self, prefix: String) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        Box::pin(async move {
            let snapshots = self.profile.snapshots.borrow();
            Ok(self.read(snapshots.iter().filter(|(key, _)| key.starts_with(&prefix)).map(|(_, text)| text)))
        })
    }

    fn append(&self, append: Append) -> LocalBoxFuture<'_, Result<bool, String>> {
        Box::pin(async move {
            self.sleep(1).await;
            let outcome = self.profile.append(append);
            self.sleep(1).await;
            outcome
        })
    }
}
