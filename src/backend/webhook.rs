//! The receiver at `audit.url` or `alerts.url`.

use std::rc::Rc;

use super::api::{Api, USUAL_TIMEOUT};
use super::fault::Fault;
use super::login::Auth;
use super::transport::Transport;

pub struct Webhook(Api);

impl Webhook {
    pub fn new(transport: Rc<dyn Transport>, url: &str, auth: Auth) -> Self {
        Self(Api::new(transport, url, auth, USUAL_TIMEOUT))
    }

    pub fn url(&self) -> &str {
        self.0.url()
    }

    pub async fn post(&self, entry: String) -> Result<(), Fault> {
        self.0.post("", entry).await.map(drop)
    }
}
