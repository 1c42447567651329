//! The headers that say who is asking: the portal's, a CSRF token, or a secret that the operator typed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::lock::Mutex;
use percent_encoding::percent_decode_str;

use super::fault::{Fault, FaultKind};
use super::transport::{Method, Request, Response, Transport};

type Headers = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Auth {
    Cookie(Option<Csrf>),
    Bearer,
    Basic,
    /// A token, as it is typed, in the header of this name.
    Header(String),
}

/// Any request but a `GET` repeats this cookie's value in this header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Csrf {
    pub cookie: String,
    pub header: String,
}

pub struct Login {
    transport: Rc<dyn Transport>,
    auth: Auth,
    /// The typed secret, as a header. It is never stored anywhere else.
    secret: RefCell<Option<(String, String)>>,
    /// The server has taken a request, or the portal has given headers.
    is_set_up: Cell<bool>,
    renewal: Mutex<()>,
}

impl Login {
    pub(super) fn new(transport: Rc<dyn Transport>, auth: Auth) -> Self {
        Self { transport, auth, secret: RefCell::default(), is_set_up: Cell::default(), renewal: Mutex::default() }
    }

    pub fn auth(&self) -> &Auth {
        &self.auth
    }

    /// Whether the operator must type a token or a password.
    pub fn is_typed(&self) -> bool {
        !matches!(self.auth, Auth::Cookie(_))
    }

    pub fn has_secret(&self) -> bool {
        self.secret.borrow().is_some()
    }

    /// Only Basic has a `user`.
    pub fn set_secret(&self, user: &str, secret: &str) {
        let token = secret.trim();
        let (name, value) = match &self.auth {
            Auth::Basic => ("Authorization", format!("Basic {}", STANDARD.encode(format!("{}:{secret}", user.trim())))),
            Auth::Header(name) => (name.as_str(), token.into()),
            _ => ("Authorization", format!("Bearer {}", token.strip_prefix("Bearer ").unwrap_or(token))),
        };
        self.secret.replace(Some((name.into(), value)));
    }

    /// The request's own headers, with the login.
    pub(super) async fn headers(&self, request: &Request) -> Result<Headers, Fault> {
        self.build_headers(request, false).await
    }

    /// New headers after `rejected` got a 401. If several requests fail at once, only the first asks the portal to
    /// renew.
    pub(super) async fn renewed(&self, request: &Request, rejected: &Headers) -> Result<Headers, Fault> {
        let _turn = self.renewal.lock().await;
        let current = self.build_headers(request, false).await?;
        if current == *rejected { self.build_headers(request, true).await } else { Ok(current) }
    }

    pub(super) fn note_accepted(&self) {
        self.is_set_up.set(true);
    }

    /// Advises on a 401. If no request has ever worked, a missing `auth` is likelier than an expired login.
    pub(super) fn explain(&self, fault: Fault, response: &Response) -> Fault {
        if fault.kind != FaultKind::Unauthorized || self.is_typed() || self.is_set_up.get() {
            return fault;
        }
        let asks_for_basic =
            response.header("WWW-Authenticate").is_some_and(|challenge| challenge.starts_with("Basic"));
        let (secret, auth) = if asks_for_basic { ("password", "basic") } else { ("token", "bearer") };
        fault.advising(format!("If this API takes a {secret}, set the backend's \"auth\" to \"{auth}\". Otherwise log in from another tab, then retry."))
    }

    async fn build_headers(&self, request: &Request, was_rejected: bool) -> Result<Headers, Fault> {
        let from_portal = self.transport.portal_headers(&request.url, was_rejected).await;
        let mut headers = from_portal.map_err(|problem| Fault::new(FaultKind::Unauthorized, &problem))?;
        self.is_set_up.set(self.is_set_up.get() || !headers.is_empty());
        // The server's challenge would open the browser's own prompt, which keeps the password.
        if self.auth == Auth::Basic && headers.is_empty() && !self.has_secret() {
            return Err(Fault::new(FaultKind::Unauthorized, ""));
        }
        let own = match &self.auth {
            Auth::Cookie(Some(Csrf { cookie, header })) if request.method != Method::Get => self
                .transport
                .cookie(cookie)
                .map(|value| (header.clone(), percent_decode_str(&value).decode_utf8_lossy().into())),
            _ => self.secret.borrow().clone(),
        };
        for (name, value) in request.headers.iter().cloned().chain(own) {
            if !headers.iter().any(|(known, _)| known.eq_ignore_ascii_case(&name)) {
                headers.push((name, value));
            }
        }
        Ok(headers)
    }
}
