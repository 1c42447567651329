//! The console that the server runs, and the way to it from other threads.

use std::rc::Rc;

use axum::http::StatusCode;
use dlq_console::app::{Config, Console, Platform, Runs};
use dlq_console::backend::team::Description;
use dlq_console::domain::format::json::{self, quote};
use futures_util::future::LocalBoxFuture;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};

use super::logins::User;
use crate::store::Store;

/// The keys of the configuration that pages get. The others may hold addresses that are secrets.
const SHARED_KEYS: [&str; 14] = [
    "title",
    "readOnly",
    "pollSeconds",
    "undoSeconds",
    "maxReplays",
    "maxLetters",
    "payloadMegabytes",
    "mask",
    "operator",
    "words",
    "columns",
    "links",
    "rules",
    "keepDays",
];

pub struct Core {
    pub console: Console,
    pub runs: Rc<Runs>,
    pub platform: Rc<dyn Platform>,
    pub store: Store,
    pub config_text: String,
    pub cursor_key: [u8; 32],
}

type Job = Box<dyn FnOnce(Rc<Core>) -> LocalBoxFuture<'static, ()> + Send>;

#[derive(Clone)]
pub struct CoreHandle(mpsc::UnboundedSender<Job>);

impl Core {
    pub fn serve(self: Rc<Self>) -> CoreHandle {
        let (sender, mut jobs) = mpsc::unbounded_channel::<Job>();
        tokio::task::spawn_local(async move {
            while let Some(job) = jobs.recv().await {
                tokio::task::spawn_local(job(self.clone()));
            }
        });
        CoreHandle(sender)
    }

    pub fn describe(&self, user: &User) -> Option<Description> {
        let root = Config::read(&self.config_text).ok()?;
        let for_user = |key| match key {
            "operator" => user.login.as_deref().map(quote),
            "readOnly" => Some((user.is_viewer || self.console.config().is_read_only).to_string()),
            _ => None,
        };
        let member = |key| Some((key, for_user(key).or_else(|| Some(root.raw(key)?.raw().into()))?));
        Some(Description {
            release: Description::RELEASE.into(),
            settings: RawValue::from_string(json::object(SHARED_KEYS.into_iter().filter_map(member))).ok()?,
            backends: self
                .console
                .sessions()
                .iter()
                .map(|session| (session.backend.id.clone(), session.profile()))
                .collect(),
        })
    }
}

impl CoreHandle {
    /// The work goes on to its end even if the client leaves, so a command is never cut in half.
    pub async fn ask<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(Rc<Core>) -> T + Send + 'static,
    ) -> Result<T, StatusCode> {
        let (reply, answer) = oneshot::channel();
        _ = self.0.send(Box::new(move |core| Box::pin(async move { _ = reply.send(work(core).await) })));
        answer.await.or(Err(StatusCode::INTERNAL_SERVER_ERROR))
    }
}
