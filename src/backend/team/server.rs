//! The requests that a client makes.

use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::protocol::{Description, KeyRange, RecordRange};
use crate::backend::api::{Api, Success};
use crate::backend::fault::Fault;
use crate::backend::{Auth, FaultKind, Method, Transport};
use crate::domain::format::json::{Json, encode};
use crate::domain::format::time::{MINUTE, Millis};
use crate::domain::text::Text;

/// Longer than the server itself usually waits for a backend.
const TIMEOUT: Millis = MINUTE;

pub struct TeamServer {
    pub api: Rc<Api>,
}

impl TeamServer {
    pub fn new(transport: Rc<dyn Transport>, url: &str) -> Self {
        Self { api: Rc::new(Api::new(transport, url, Auth::Cookie(None), TIMEOUT)) }
    }

    pub fn url(&self) -> &str {
        self.api.url().trim_end_matches('/')
    }

    pub async fn describe(&self) -> Result<Description, Fault> {
        let reply = self.api.get("/api/description").await.map_err(|fault| self.advise(fault))?;
        match reply.json()?.get("release").map(Json::text) {
            Some(release) if release == Description::RELEASE => decode(&reply),
            Some(release) => {
                Err(Fault::unexpected(&format!("It is release {release}, and this is {}.", Description::RELEASE))
                    .advising("Use the same release on both sides."))
            }
            None => Err(Fault::unexpected("It is not dlq serve.").advising("Check the address.")),
        }
    }

    pub async fn records(&self, range: &RecordRange) -> Result<Vec<String>, Fault> {
        self.ask("/api/records", encode(range)).await
    }

    pub async fn keyed(&self, range: &KeyRange) -> Result<Vec<String>, Fault> {
        self.ask("/api/keyed", encode(range)).await
    }

    /// `command` is JSON. The inner result is the gate's answer.
    pub async fn command(&self, command: String) -> Result<Result<Text, String>, Fault> {
        decode(&self.api.post("/api/commands", command).await.map_err(|fault| self.advise(fault))?)
    }

    pub(super) async fn ask<T: DeserializeOwned>(&self, path: &str, body: String) -> Result<T, Fault> {
        decode(&self.api.read(Method::Post, path, Some(body)).await.map_err(|fault| self.advise(fault))?)
    }

    fn advise(&self, fault: Fault) -> Fault {
        let advice = match fault.kind {
            FaultKind::Unauthorized => {
                format!("Log in at {}, then retry. A command takes its login from DLQ_LOGIN.", self.url())
            }
            FaultKind::Unreachable => format!("Check that dlq serve is running at {}.", self.url()),
            FaultKind::Blocked => "Start dlq serve with this page's origin as --allow-origin.".into(),
            _ => return fault,
        };
        fault.advising(advice)
    }
}

fn decode<T: DeserializeOwned>(reply: &Success) -> Result<T, Fault> {
    reply.decode().map_err(|fault| fault.advising("dlq serve may have been upgraded. Reload the page."))
}
