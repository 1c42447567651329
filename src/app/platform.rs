//! What the app needs of the world besides HTTP and the log.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;

use crate::backend::Transport;
use crate::domain::query::Moment;

pub trait Platform: Transport {
    /// Runs a task until it ends or the console is removed.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);

    /// Unique among all browsers.
    fn new_id(&self) -> String;

    fn is_hidden(&self) -> bool;

    fn moment(&self) -> Moment;

    /// Whether requests below this address share a few connections, as a browser's do over HTTP/1.1.
    fn limits_connections(&self, _url: &str) -> bool {
        false
    }
}

/// What has changed, so that only the views of it are drawn again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The letters, their groups and the selection.
    List,
    /// Loading, faults and background jobs.
    Connection,
    Runs,
}

pub type Notify = Rc<dyn Fn(Topic)>;
