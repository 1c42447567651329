//! One server's HTTP API: its address, and the checks that every reply goes through.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::adapter::WriteRequest;
use super::fault::{Fault, FaultKind};
use super::login::{Auth, Login};
use super::transport::{Broken, Method, Request, Response, Transport};
use crate::domain::format::json::Json;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::Restriction;

pub const USUAL_TIMEOUT: Millis = 15 * SECOND;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A request and what came back, for the connection check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    pub request: String,
    pub response: Option<Response>,
}

pub struct Api {
    transport: Rc<dyn Transport>,
    base: String,
    pub login: Login,
    timeout: Millis,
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

    pub(super) fn decode<T: serde::de::DeserializeOwned>(&self) -> Result<T, Fault> {
        serde_json::from_str(&self.0.body).map_err(|_| Fault::unexpected(""))
    }

    /// A 204 has no body.
    pub fn json_or_null(&self) -> Result<Json<'_>, Fault> {
        if self.0.status == 204 { Ok(Json::NULL) } else { self.json() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.header(name)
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
        let takes_cookies = Cell::new((!matches!(auth, Auth::Cookie(_))).then_some(false));
        Self {
            login: Login::new(transport.clone(), auth),
            transport,
            base: base.into(),
            timeout,
            takes_cookies,
            recording: RefCell::default(),
        }
    }

    pub fn url(&self) -> &str {
        &self.base
    }

    /// The exchanges that take place while `work` runs.
    pub async fn record<T>(&self, work: impl Future<Output = T>) -> (T, Vec<Exchange>) {
        self.recording.replace(Some(Vec::new()));
        (work.await, self.recording.take().unwrap_or_default())
    }

    pub async fn get(&self, path: &str) -> Result<Success, Fault> {
        self.read(Method::Get, path, None).await
    }

    /// A request that changes nothing. Some APIs take theirs as a `POST`.
    pub(super) async fn read(&self, method: Method, path: &str, body: Option<String>) -> Result<Success, Fault> {
        self.check_response(self.send(self.request(method, path, body), Millis::MAX).await?)
    }

    /// Like `read`, for a reply that may be any text but a web page.
    pub(super) async fn read_text(&self, method: Method, path: &str, body: Option<String>) -> Result<String, Fault> {
        let request = Request { headers: vec![("Accept".into(), "*/*".into())], ..self.request(method, path, body) };
        let response = self.send(request, Millis::MAX).await?;
        let is_text =
            response.status < 300 && !response.header("Content-Type").is_some_and(|kind| kind.contains("html"));
        Ok(if is_text { response } else { self.check_response(response)?.0 }.body)
    }

    /// The only request that changes a backend. A [`WriteRequest`] cannot be made without a claim in the log.
    pub(super) async fn write(
        &self,
        write: &WriteRequest,
        method: Method,
        path: &str,
        body: Option<String>,
    ) -> Result<Success, Fault> {
        self.check_response(
            self.send(Request { is_read: false, ..self.request(method, path, body) }, write.deadline).await?,
        )
    }

    /// For a server that is no backend: one that takes audit entries, alerts or commands.
    pub(super) async fn post(&self, path: &str, body: String) -> Result<Success, Fault> {
        self.check_response(
            self.send(Request { is_read: false, ..self.request(Method::Post, path, Some(body)) }, Millis::MAX).await?,
        )
    }

    /// `None` on a 404 that contains `words`, the server's message for a missing letter. Any other 404 may be a
    /// gateway's.
    pub(super) async fn find(&self, path: &str, words: &str) -> Result<Option<Success>, Fault> {
        match self.get(path).await {
            Err(fault) if fault.is_not_found() && fault.said.contains(words) => Ok(None),
            other => other.map(Some),
        }
    }

    fn request(&self, method: Method, path: &str, body: Option<String>) -> Request {
        let base = if path.is_empty() { &self.base } else { self.base.trim_end_matches('/') };
        let content_type = body.as_ref().map(|_| "Content-Type");
        let headers =
            ["Accept"].into_iter().chain(content_type).map(|name| (name.into(), "application/json".into())).collect();
        let sends_cookies = self.takes_cookies.get().unwrap_or(true);
        Request {
            method,
            url: format!("{base}{path}"),
            headers,
            body,
            is_read: true,
            sends_cookies,
            timeout: self.timeout,
        }
    }

    async fn send(&self, plain: Request, deadline: Millis) -> Result<Response, Fault> {
        let mut request = Request { headers: self.login.headers(&plain).await?, ..plain.clone() };
        // Checked as the request leaves, since the portal may have been slow to give its headers.
        let check_deadline =
            || if self.transport.elapsed() > deadline { Err(Fault::new(FaultKind::TooLate, "")) } else { Ok(()) };
        check_deadline()?;
        let mut outcome = self.exchange(&request).await;
        // `Access-Control-Allow-Origin: *` is valid only for requests without cookies.
        if outcome == Err(Broken::Blocked) && request.is_read && self.takes_cookies.get().is_none() {
            request.sends_cookies = false;
            outcome = self.exchange(&request).await;
        }
        let mut response = outcome?;
        self.takes_cookies.set(Some(request.sends_cookies));
        // A 401 was plainly not carried out, so even a write may go again with a renewed login.
        if response.status == 401 {
            let renewed = self.login.renewed(&plain, &request.headers).await?;
            if std::mem::replace(&mut request.headers, renewed) != request.headers {
                check_deadline()?;
                response = self.exchange(&request).await?;
            }
        }
        Ok(response)
    }

    fn check_response(&self, response: Response) -> Result<Success, Fault> {
        if let Some(fault) = Fault::in_response(&response, self.transport.now()) {
            return Err(self.login.explain(fault, &response));
        }
        self.login.note_accepted();
        Ok(Success(response))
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
