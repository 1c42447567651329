//! What adapters need of the world. The browser provides it, and tests provide their own.

use futures_util::future::LocalBoxFuture;

use crate::domain::format::time::Millis;

pub trait Transport: Clock {
    /// Sends once, and follows a redirect only for a `GET`.
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, Broken>>;

    fn cookie(&self, name: &str) -> Option<String>;

    /// The headers that a portal wants on requests to `url`. `was_rejected` tells it that the last ones got a 401.
    fn portal_headers(
        &self,
        url: &str,
        was_rejected: bool,
    ) -> LocalBoxFuture<'_, Result<Vec<(String, String)>, String>>;
}

pub trait Clock {
    fn now(&self) -> Millis;

    /// Time since some start. It never goes back, and it goes on while the machine sleeps.
    fn elapsed(&self) -> Millis;

    /// A span of 0 lets the page draw, and goes on at once.
    fn sleep(&self, span: Millis) -> LocalBoxFuture<'static, ()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    pub fn name(self) -> &'static str {
        ["GET", "POST", "PUT", "PATCH", "DELETE"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub method: Method,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    /// It changes nothing, whatever its method.
    pub is_read: bool,
    /// Whether cookies go to another origin. The page's own origin always gets them.
    pub sends_cookies: bool,
    /// How long to wait for the reply to begin.
    pub timeout: Millis,
}

impl Request {
    /// A large page on a slow link takes longer to arrive than to begin.
    pub fn body_timeout(&self) -> Millis {
        4 * self.timeout
    }

    /// For a file, with no login but the page's own.
    pub fn get(url: &str, timeout: Millis) -> Self {
        Self {
            method: Method::Get,
            url: url.into(),
            headers: Vec::new(),
            body: None,
            is_read: true,
            sends_cookies: false,
            timeout,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    pub body: String,
    pub headers: Vec<(String, String)>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

/// Why there is no response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Broken {
    Unreachable,
    /// The server answered, but its CORS headers do not let this page read the answer.
    Blocked,
    /// The page's Content-Security-Policy does not allow the address. Nothing was sent.
    Forbidden,
    TimedOut,
    Redirected,
    /// A token has characters that HTTP does not allow. Nothing was sent.
    InvalidHeader,
}
