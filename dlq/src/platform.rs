//! The operating system, as the core's platform.

use std::cell::Cell;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{Local, TimeZone, Utc};
use dlq_console::app::Platform;
use dlq_console::backend::{Broken, Clock, Method, Request, Response, Transport};
use dlq_console::domain::format::time::{Millis, SECOND};
use dlq_console::domain::query::Moment;
use futures_util::future::LocalBoxFuture;
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, ClientBuilder};
use tokio::time::timeout;

/// Shorter than servers keep an idle connection, since a write on one that is just closing would be left in doubt.
const LONGEST_IDLE: Duration = Duration::from_secs(1);
const MOST_REDIRECTS: usize = 5;

pub struct NativePlatform {
    for_gets: Client,
    for_others: Client,
    /// `NAME:PASSWORD`, for a command that talks to nothing but the team's server.
    login: Option<String>,
    started: Instant,
    /// The most that the wall clock has been ahead of `started`. `Instant` stops while the machine sleeps, and adding
    /// this makes up for it.
    greatest_lead: Cell<Millis>,
}

impl NativePlatform {
    pub fn new(login: Option<String>) -> anyhow::Result<Self> {
        let client = |redirects| {
            ClientBuilder::new().user_agent("dlq").pool_idle_timeout(LONGEST_IDLE).redirect(redirects).build()
        };
        let within_origin = Policy::custom(|attempt: Attempt| {
            let is_same_origin = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
            if is_same_origin && attempt.previous().len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
        });
        Ok(Self {
            for_gets: client(within_origin)?,
            for_others: client(Policy::none())?,
            login,
            started: Instant::now(),
            greatest_lead: Cell::new(0),
        })
    }

    async fn exchange(&self, request: Request) -> Result<Response, Broken> {
        let client = if request.method == Method::Get { &self.for_gets } else { &self.for_others };
        let method = request.method.name().parse().or(Err(Broken::Unreachable))?;
        let mut prepared = client.request(method, &request.url);
        for (name, value) in &request.headers {
            prepared = prepared.header(name, value);
        }
        if request.method != Method::Get {
            // Some proxies refuse a write that states no length.
            let body = request.body.clone().unwrap_or_default();
            prepared = prepared.header("Content-Length", body.len()).body(body);
        }
        let broken =
            |error: reqwest::Error| if error.is_builder() { Broken::InvalidHeader } else { Broken::Unreachable };
        let reply =
            timeout(duration(request.timeout), prepared.send()).await.or(Err(Broken::TimedOut))?.map_err(broken)?;
        let status = reply.status().as_u16();
        let headers = reply
            .headers()
            .iter()
            .filter_map(|(name, value)| Some((name.as_str().into(), value.to_str().ok()?.into())))
            .collect();
        let body =
            timeout(duration(request.body_timeout()), reply.text()).await.or(Err(Broken::TimedOut))?.map_err(broken)?;
        Ok(Response { status, body, headers })
    }
}

impl Platform for NativePlatform {
    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        let task = tokio::task::spawn_local(task);
        // A panic may leave the core half changed, so the process ends. The log is safe, and a restart goes on from it.
        tokio::spawn(async {
            if task.await.is_err_and(|error| error.is_panic()) {
                std::process::exit(1);
            }
        });
    }

    fn new_id(&self) -> String {
        format!("{:016x}", rand::random::<u64>())
    }

    fn is_hidden(&self) -> bool {
        false
    }

    fn moment(&self) -> Moment {
        let zone = |at| {
            Local
                .timestamp_millis_opt(at)
                .single()
                .map_or(0, |time| Millis::from(time.offset().local_minus_utc()) * SECOND)
        };
        Moment { now: self.now(), zone }
    }
}

impl Clock for NativePlatform {
    fn now(&self) -> Millis {
        Utc::now().timestamp_millis()
    }

    fn elapsed(&self) -> Millis {
        let awake = self.started.elapsed().as_millis() as Millis;
        self.greatest_lead.update(|lead| lead.max(self.now() - awake));
        awake + self.greatest_lead.get()
    }

    fn sleep(&self, span: Millis) -> LocalBoxFuture<'static, ()> {
        if span > 0 { Box::pin(tokio::time::sleep(duration(span))) } else { Box::pin(tokio::task::yield_now()) }
    }
}

impl Transport for NativePlatform {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, Broken>> {
        Box::pin(self.exchange(request))
    }

    fn cookie(&self, _: &str) -> Option<String> {
        None
    }

    fn portal_headers(&self, _: &str, _: bool) -> LocalBoxFuture<'_, Result<Vec<(String, String)>, String>> {
        let header = |login| ("Authorization".into(), format!("Basic {}", STANDARD.encode(login)));
        Box::pin(async move { Ok(self.login.iter().map(header).collect()) })
    }
}

pub fn duration(span: Millis) -> Duration {
    Duration::from_millis(span.max(0) as u64)
}
