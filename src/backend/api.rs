//! One server's HTTP API: its address, its login, and the checks that every reply goes through.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::adapter::WriteRequest;
use super::fault::{Fault, FaultKind};
use super::transport::{Broken, Method, Request, Response, Transport};
use crate::domain::format::json::Json;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::Restriction;

pub const USUAL_TIMEOUT: Millis = 15 * SECOND;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Auth {
    Cookie(Option<Csrf>),
    Bearer,
}

/// Writes repeat this cookie's value in this header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Csrf {
    pub cookie: String,
    pub header: String,
}

/// A request and what came back, for the connection check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    pub request: String,
    pub response: Option<Response>,
}

pub struct Api {
    transport: Rc<dyn Transport>,
    base: String,
    auth: Auth,
    timeout: Millis,
    /// Never stored anywhere else.
    token: RefCell<Option<String>>,
    /// Whether another origin takes requests with cookies. `None` until one has been answered.
    takes_cookies: Cell<Option<bool>>,
    recording: RefCell<Option<Vec<Exchange>>>,
}

/// A successful reply.
pub struct Success(Response);

impl Success {
    pub fn json(&self) -> Result<Json<'_>, Fault> {
        Json::parse(self.0.body.trim_start_matches('\u{feff}'))
            .map_err(|error| Fault::unexpected(&format!("It is not JSON: {error}.")))
    }

    pub fn size(&self) -> usize {
        self.0.body.len()
    }

    pub fn is_deferred(&self) -> bool {
        self.0.status == 202
    }
}

impl Api {
    pub fn new(transport: Rc<dyn Transport>, base: &str, auth: Auth, timeout: Millis) -> Self {
        let takes_cookies = Cell::new((auth == Auth::Bearer).then_some(false));
        Self {
            transport,
            base: base.into(),
            auth,
            timeout,
            token: RefCell::default(),
            takes_cookies,
            recording: RefCell::default(),
        }
    }

    pub fn url(&self) -> &str {
        &self.base
    }

    pub fn takes_token(&self) -> bool {
        self.auth == Auth::Bearer
    }

    pub fn has_token(&self) -> bool {
        self.token.borrow().is_some()
    }

    pub fn set_token(&self, token: &str) {
        let token = token.trim();
        self.token.replace(Some(token.strip_prefix("Bearer ").unwrap_or(token).into()));
    }

    /// The exchanges that take place while `work` runs.
    pub async fn record<T>(&self, work: impl Future<Output = T>) -> (T, Vec<Exchange>) {
        self.recording.replace(Some(Vec::new()));
        (work.await, self.recording.take().unwrap_or_default())
    }

    pub async fn get(&self, path: &str) -> Result<Success, Fault> {
        self.send(Method::Get, path, None, Millis::MAX).await
    }

    /// The only request that changes a backend. A [`WriteRequest`] cannot be made without a claim in the log.
    pub(super) async fn write(
        &self,
        write: &WriteRequest,
        method: Method,
        path: &str,
        body: Option<String>,
    ) -> Result<Success, Fault> {
        self.send(method, path, body, write.deadline).await
    }

    /// `None` on a 404 with the server's own `words` for a missing letter. Any other may be a gateway's.
    pub(super) async fn find(&self, path: &str, words: &str) -> Result<Option<Success>, Fault> {
        match self.get(path).await {
            Err(fault) if fault.is_not_found() && fault.said.contains(words) => Ok(None),
            other => other.map(Some),
        }
    }

    async fn send(&self, method: Method, path: &str, body: Option<String>, deadline: Millis) -> Result<Success, Fault> {
        let base = if path.is_empty() { &self.base } else { self.base.trim_end_matches('/') };
        let sends_cookies = self.takes_cookies.get().unwrap_or(true);
        let url = format!("{base}{path}");
        let mut request = Request { method, url, headers: Vec::new(), body, sends_cookies, timeout: self.timeout };
        request.headers = self.headers(&request, false).await?;
        // Checked as the request leaves, since the portal may have taken any time over its headers.
        let check_deadline =
            || if self.transport.elapsed() > deadline { Err(Fault::new(FaultKind::TooLate, "")) } else { Ok(()) };
        check_deadline()?;
        let mut outcome = self.exchange(&request).await;
        // `Access-Control-Allow-Origin: *` is valid only for requests without cookies.
        if outcome == Err(Broken::Blocked) && method == Method::Get && self.takes_cookies.get().is_none() {
            request.sends_cookies = false;
            outcome = self.exchange(&request).await;
        }
        let mut response = outcome?;
        self.takes_cookies.set(Some(request.sends_cookies));
        // A 401 was plainly not carried out, so even a write may go again with a renewed login.
        if response.status == 401 {
            let renewed = self.headers(&request, true).await?;
            if std::mem::replace(&mut request.headers, renewed) != request.headers {
                check_deadline()?;
                response = self.exchange(&request).await?;
            }
        }
        Fault::in_response(&response).map_or(Ok(Success(response)), Err)
    }

    async fn exchange(&self, request: &Request) -> Result<Response, Broken> {
        let outcome = self.transport.send(request.clone()).await;
        if let Some(exchanges) = self.recording.borrow_mut().as_mut() {
            exchanges.push(Exchange {
                request: format!("{} {}", request.method.name(), request.url),
                response: outcome.clone().ok(),
            });
        }
        outcome
    }

    async fn headers(&self, request: &Request, was_rejected: bool) -> Result<Vec<(String, String)>, Fault> {
        let from_portal = self.transport.portal_headers(&request.url, was_rejected).await;
        let mut headers = from_portal.map_err(|problem| Fault::new(FaultKind::Unauthorized, &problem))?;
        let mut add = |name: &str, value: String| {
            if !headers.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) {
                headers.push((name.into(), value));
            }
        };
        add("Accept", "application/json".into());
        if request.body.is_some() {
            add("Content-Type", "application/json".into());
        }
        match &self.auth {
            Auth::Cookie(Some(Csrf { cookie, header })) if request.method != Method::Get => {
                if let Some(value) = self.transport.cookie(cookie) {
                    add(header, percent_decode_str(&value).decode_utf8_lossy().into());
                }
            }
            Auth::Cookie(_) => {}
            Auth::Bearer => {
                self.token.borrow().iter().for_each(|token| add("Authorization", format!("Bearer {token}")))
            }
        }
        Ok(headers)
    }
}

/// Where `audit.url` leads.
pub struct AuditSink(Api);

impl AuditSink {
    pub fn new(transport: Rc<dyn Transport>, url: &str, auth: Auth) -> Self {
        Self(Api::new(transport, url, auth, USUAL_TIMEOUT))
    }

    pub fn url(&self) -> &str {
        self.0.url()
    }

    pub async fn post(&self, entry: String) -> Result<(), Fault> {
        self.0.send(Method::Post, "", Some(entry), Millis::MAX).await.map(drop)
    }
}

/// A path segment or query value.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Browsers resolve `.` and `..` in a path even when encoded, and an empty segment names the whole collection.
/// U+FFFD stands for characters that were lost in reading, so the id is no longer the server's.
pub fn unaddressable(segments: &[&str]) -> Option<Restriction> {
    let is_unsafe = |segment: &&str| matches!(*segment, "" | "." | "..") || segment.contains('\u{fffd}');
    segments.iter().any(is_unsafe).then_some(Restriction::Unsafe(
        "This id cannot be put in a URL safely: a request for it could reach other letters.",
    ))
}
