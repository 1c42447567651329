//! Virtual time, and the server.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use dlq_console::app::{Config, Console, Platform};
use dlq_console::backend::{Broken, Request, Response, TYPES};
use dlq_console::domain::format::time::Millis;
use futures_executor::{LocalPool, LocalSpawner};
use futures_util::future::LocalBoxFuture;
use futures_util::task::LocalSpawnExt;

use super::{Browser, Profile, Tab};

/// 2027-01-02T08:00:00Z.
pub const START: Millis = 1_798_876_800_000;

pub type Answer = Result<Response, Broken>;
type Server = dyn Fn(&Request) -> Answer;

#[expect(clippy::unnecessary_wraps, reason = "it stands beside the answers that are failures")]
pub fn answer(status: u16, body: impl Into<String>) -> Answer {
    Ok(Response { status, body: body.into(), headers: Vec::new() })
}

pub struct World {
    pub now: Cell<Millis>,
    /// The browser profile that tabs are opened in, unless another is named.
    pub profile: Rc<Profile>,
    pub requests: RefCell<Vec<Request>>,
    /// The profile whose request is being served.
    pub sender: RefCell<Rc<Profile>>,
    /// The time that a request takes to arrive, and its reply to return.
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
            profile: Rc::default(),
            requests: RefCell::default(),
            sender: RefCell::default(),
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
        let (world, key) = (self.clone(), (self.now.get() + span, self.next_serial()));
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

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.spawner.spawn_local(task).unwrap();
    }

    pub fn next_serial(&self) -> u64 {
        self.serial.replace(self.serial.get() + 1)
    }

    /// A request that has left arrives, even if its tab has been closed or frozen since.
    pub async fn exchange(self: &Rc<Self>, sender: Rc<Profile>, request: Request) -> Answer {
        let (world, way_there, timeout) = (self.clone(), self.sleep(self.latency.get()), request.timeout);
        let reply = Rc::new(Cell::new(None));
        let outbox = reply.clone();
        self.spawn(async move {
            way_there.await;
            let server = world.server.borrow().clone();
            world.sender.replace(sender);
            outbox.set(Some(server(&request)));
            world.requests.borrow_mut().push(request);
        });
        self.sleep(2 * self.latency.get()).await;
        let answer = reply.take().unwrap();
        if answer == Err(Broken::TimedOut) {
            self.sleep(timeout).await;
        }
        answer
    }

    pub fn configure(self: &Rc<Self>, config: &str) -> Result<Config, String> {
        read_config(&Browser::new(self.clone(), self.profile.clone()), config)
    }

    /// Opens the console, and lets it load.
    pub fn open(self: &Rc<Self>, config: &str) -> Tab {
        self.open_in(&self.profile, config)
    }

    pub fn open_without_waiting(self: &Rc<Self>, config: &str) -> Tab {
        self.start(&self.profile, config)
    }

    fn start(self: &Rc<Self>, profile: &Rc<Profile>, config: &str) -> Tab {
        let browser = Browser::new(self.clone(), profile.clone());
        let console = Console::start(read_config(&browser, config).unwrap(), browser.clone(), Rc::new(|_| {}));
        let runs = console.open_runs(browser.clone());
        console.show(0);
        Tab { session: console.sessions()[0].clone(), console, runs, browser }
    }

    pub fn open_in(self: &Rc<Self>, profile: &Rc<Profile>, config: &str) -> Tab {
        let tab = self.start(profile, config);
        let deadline = self.now.get() + 600_000;
        while !tab.coverage().is_loaded && tab.coverage().fault.is_none() {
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
        self.requests.borrow().iter().filter(|request| !request.is_read).cloned().collect()
    }
}

fn read_config(browser: &Rc<Browser>, text: &str) -> Result<Config, String> {
    let resolve = |url: &str| (!url.starts_with("javascript:")).then(|| url.to_owned());
    Config::build(&Config::read(text)?, TYPES, &resolve, &(browser.clone() as Rc<dyn Platform>))
}
