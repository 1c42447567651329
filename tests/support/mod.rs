//! A world for the app to run in, natively: virtual time, a log in memory, and a server that is a function.
#![allow(dead_code, unused_imports, reason = "each test binary uses its own part")]

pub mod shapes;
pub mod store;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use dlq_console::app::{Config, Console, Log, Platform, Session, Terms};
use dlq_console::backend::{Broken, Clock, Request, Response, TYPES, Transport};
use dlq_console::domain::format::time::Millis;
use dlq_console::domain::letter::Action;
use dlq_console::domain::list::Arrangement;
use dlq_console::domain::query::Moment;
use dlq_console::domain::run::Outcome;
use dlq_console::domain::text::Text;
use futures_executor::{LocalPool, LocalSpawner};
use futures_util::future::{AbortHandle, Abortable, LocalBoxFuture};
use futures_util::task::LocalSpawnExt;

/// 2027-01-02T08:00:00Z.
pub const START: Millis = 1_798_876_800_000;

pub type Answer = Result<Response, Broken>;
type Server = dyn Fn(&Request) -> Answer;

#[expect(clippy::unnecessary_wraps, reason = "it stands beside the answers that are failures")]
pub fn answer(status: u16, body: impl Into<String>) -> Answer {
    Ok(Response { status, body: body.into(), retry_after: None })
}

/// What all tabs share.
pub struct World {
    pub now: Cell<Millis>,
    pub log: RefCell<Vec<String>>,
    /// Why the log refuses writes, while it does.
    pub log_problem: RefCell<Option<String>>,
    pub requests: RefCell<Vec<Request>>,
    /// Each way, for a request and for the log.
    pub latency: Cell<Millis>,
    server: RefCell<Rc<Server>>,
    timers: RefCell<BTreeMap<(Millis, u64), Waker>>,
    serial: Cell<u64>,
    pool: RefCell<LocalPool>,
    spawner: LocalSpawner,
}

impl World {
    pub fn new() -> Rc<Self> {
        let pool = LocalPool::new();
        Rc::new(Self {
            now: Cell::new(START),
            log: RefCell::default(),
            log_problem: RefCell::default(),
            requests: RefCell::default(),
            latency: Cell::new(1),
            server: RefCell::new(Rc::new(|_| Err(Broken::Unreachable))),
            timers: RefCell::default(),
            serial: Cell::default(),
            spawner: pool.spawner(),
            pool: RefCell::new(pool),
        })
    }

    pub fn serve(&self, server: impl Fn(&Request) -> Answer + 'static) {
        self.server.replace(Rc::new(server));
    }

    /// Lets time pass up to the next timer, if that is due by `deadline`, and says whether there was one.
    pub fn step(&self, deadline: Millis) -> bool {
        self.pool.borrow_mut().run_until_stalled();
        let next = self
            .timers
            .borrow_mut()
            .first_entry()
            .filter(|timer| timer.key().0 <= deadline)
            .map(std::collections::btree_map::OccupiedEntry::remove_entry);
        let Some(((at, _), waker)) = next else { return false };
        self.now.set(self.now.get().max(at));
        waker.wake();
        self.pool.borrow_mut().run_until_stalled();
        true
    }

    pub fn pass(&self, span: Millis) {
        let deadline = self.now.get() + span;
        while self.step(deadline) {}
        self.now.set(deadline);
    }

    pub fn finish<T: 'static>(&self, work: impl Future<Output = T> + 'static) -> T {
        let result = Rc::new(RefCell::new(None));
        let slot = result.clone();
        self.spawner.spawn_local(async move { drop(slot.replace(Some(work.await))) }).unwrap();
        self.pool.borrow_mut().run_until_stalled();
        let deadline = self.now.get() + 600_000;
        while result.borrow().is_none() {
            assert!(self.step(deadline), "the work never finished");
        }
        result.take().unwrap()
    }

    pub fn sleep(self: &Rc<Self>, span: Millis) -> LocalBoxFuture<'static, ()> {
        let (world, key) = (self.clone(), (self.now.get() + span, self.serial.replace(self.serial.get() + 1)));
        let mut is_set = false;
        Box::pin(poll_fn(move |context| {
            if is_set && !world.timers.borrow().contains_key(&key) {
                return Poll::Ready(());
            }
            is_set = true;
            world.timers.borrow_mut().insert(key, context.waker().clone());
            Poll::Pending
        }))
    }

    pub fn configure(self: &Rc<Self>, config: &str) -> Result<(Rc<Browser>, Config), String> {
        let browser = Rc::new(Browser { world: self.clone(), tasks: RefCell::default(), is_hidden: Cell::new(false) });
        let resolve = |url: &str| (!url.starts_with("javascript:")).then(|| url.to_owned());
        Ok((browser.clone(), Config::parse(config, TYPES, &resolve, &(browser as Rc<dyn Platform>))?))
    }

    /// Opens the console, and lets it load.
    pub fn open(self: &Rc<Self>, config: &str) -> Tab {
        let (browser, config) = self.configure(config).unwrap();
        let console = Console::start(config, browser.clone(), Rc::new(|_| {}));
        console.open_journal();
        console.show(0);
        let tab = Tab { session: console.sessions()[0].clone(), console, browser };
        let is_settled = || tab.session.coverage().is_loaded || tab.session.coverage().fault.is_some();
        let deadline = self.now.get() + 600_000;
        while !is_settled() {
            assert!(self.step(deadline), "the console never loaded");
        }
        tab
    }

    /// Lets the tasks of closed tabs end, so that the world can be freed.
    pub fn shut_down(&self) {
        self.pool.borrow_mut().run_until_stalled();
        self.timers.take();
    }

    pub fn writes(&self) -> Vec<Request> {
        self.requests.borrow().iter().filter(|request| request.method.name() != "GET").cloned().collect()
    }
}

/// One tab's platform.
pub struct Browser {
    world: Rc<World>,
    tasks: RefCell<Vec<AbortHandle>>,
    pub is_hidden: Cell<bool>,
}

impl Platform for Browser {
    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        let (handle, registration) = AbortHandle::new_pair();
        self.tasks.borrow_mut().push(handle);
        self.world.spawner.spawn_local(async { _ = Abortable::new(task, registration).await }).unwrap();
    }

    fn new_id(&self) -> String {
        format!("run-{}", self.world.serial.replace(self.world.serial.get() + 1))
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
        self.now() - START
    }

    fn sleep(&self, span: Millis) -> LocalBoxFuture<'static, ()> {
        self.world.sleep(span)
    }
}

impl Transport for Browser {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Answer> {
        Box::pin(async move {
            self.sleep(self.world.latency.get()).await;
            let server = self.world.server.borrow().clone();
            let answer = server(&request);
            let wait = if answer == Err(Broken::TimedOut) { request.timeout } else { self.world.latency.get() };
            self.world.requests.borrow_mut().push(request);
            self.sleep(wait).await;
            answer
        })
    }

    fn cookie(&self, name: &str) -> Option<String> {
        Some(format!("value%20of%20{name}"))
    }

    fn portal_headers(&self, _: &str, _: bool) -> LocalBoxFuture<'_, Result<Vec<(String, String)>, String>> {
        Box::pin(async { Ok(Vec::new()) })
    }
}

impl Log for Browser {
    fn read_after(&self, count: u64) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        Box::pin(async move { Ok(self.world.log.borrow()[count as usize..].to_vec()) })
    }

    fn append_after(&self, count: u64, records: Vec<String>) -> LocalBoxFuture<'_, Result<bool, String>> {
        Box::pin(async move {
            self.sleep(1).await;
            self.world.log_problem.borrow().clone().map_or(Ok(()), Err)?;
            let is_next = self.world.log.borrow().len() as u64 == count;
            self.world.log.borrow_mut().extend(records.into_iter().filter(|_| is_next));
            self.sleep(1).await;
            Ok(is_next)
        })
    }
}

/// Dropping it is a crash: its tasks stop wherever they are.
pub struct Tab {
    pub console: Console,
    pub session: Rc<Session>,
    pub browser: Rc<Browser>,
}

impl Tab {
    pub fn search(&self, query: &str) -> Vec<String> {
        self.session.arrange(Arrangement { query: query.into(), ..Arrangement::default() });
        self.ids()
    }

    /// The listed letters' ids, sorted.
    pub fn ids(&self) -> Vec<String> {
        let triage = self.session.triage();
        let entries = triage.rows.letters().filter_map(|slot| triage.inventory.get(slot));
        let mut ids: Vec<_> = entries.map(|entry| entry.letter.identity.id.to_string()).collect();
        ids.sort();
        ids
    }

    /// Confirms the action on all that is listed.
    pub fn begin(&self, action: Action, adjust: impl FnOnce(&mut Terms) + 'static) -> Result<Text, String> {
        let session = self.session.clone();
        let mut plan = session.freeze(action, &session.triage().matching(), "all".into(), false);
        self.browser.world.finish(async move {
            session.consult_guard(&mut plan).await?;
            let mut terms = session.usual_terms(&plan);
            adjust(&mut terms);
            session.begin(&plan, terms, "Sam".into()).await
        })
    }

    pub fn resume(&self, run: &Text) -> Result<(), String> {
        let (session, run) = (self.session.clone(), run.clone());
        self.browser.world.finish(async move { session.resume(&run).await })
    }

    pub fn receipt(&self, run: &str) -> Vec<(Outcome, usize)> {
        let (journal, ledger) = (self.console.journal(), self.console.journal().ledger());
        let run = ledger.run(run).unwrap();
        run.receipt(journal.is_live(run)).present().collect()
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.browser.tasks.take().iter().for_each(AbortHandle::abort);
    }
}
