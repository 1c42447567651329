//! What can go wrong with a request, told apart as far as a browser can.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::transport::{Broken, Response};
use crate::domain::format::json::Json;
use crate::domain::format::time::{HOUR, Millis, SECOND, parse_moment};

const LONGEST_QUOTATION: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// More of the cause, in the console's own words.
    pub detail: String,
    /// The server's words. They may quote a payload, so they are shown but never stored.
    pub said: String,
    /// Replaces the usual advice for its kind, unless it is empty.
    pub own_advice: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    Unreachable,
    Blocked,
    Forbidden,
    TimedOut,
    Redirected,
    LoginPage,
    /// A 401, or no credentials to send.
    Unauthorized,
    /// A 404 in HTML or plain text, as a proxy sends when it has lost the route to the API.
    WrongPath,
    RateLimited,
    /// The server understood and said no, with this status. Some say it in a 200.
    Refused(u16),
    Failed(u16),
    /// A success whose body is not what this kind of backend sends.
    Unexpected,
    /// A write's second look was out of date when the request was ready, so it was not sent.
    TooLate,
    /// The reply to a write shows that it reached something other than its letter.
    Overreach,
}

impl Fault {
    pub fn new(kind: FaultKind, detail: &str) -> Self {
        Self { kind, detail: detail.into(), said: String::new(), own_advice: String::new(), retry_after: None }
    }

    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { own_advice: advice.into(), ..self }
    }

    /// Names the key of the configuration that made the request, if the fault may lie there.
    pub fn blaming(self, key: &str) -> Self {
        let advice = match self.kind {
            FaultKind::Redirected => {
                format!("Check whether \"{key}\" lacks a / at its end. If not, log in from another tab.")
            }
            FaultKind::LoginPage => {
                format!("Log in from another tab, then retry. If you are logged in, check \"{key}\".")
            }
            FaultKind::WrongPath | FaultKind::Refused(400 | 404 | 405 | 422) => {
                format!("Check \"{key}\", with any / at its end, and the backend's \"url\".")
            }
            _ => return self,
        };
        self.advising(advice)
    }

    /// Adds the explanation in a reply, if it has one.
    pub fn quoting(self, reply: Json) -> Self {
        self.saying(&explanation(reply).unwrap_or_default())
    }

    fn saying(self, words: &str) -> Self {
        Self { said: words[..words.floor_char_boundary(LONGEST_QUOTATION)].trim().into(), ..self }
    }

    pub fn unexpected(detail: &str) -> Self {
        Self::new(FaultKind::Unexpected, detail)
    }

    /// For a write that this backend has no request for.
    pub fn unsupported() -> Self {
        Self::new(FaultKind::Refused(405), "")
    }

    /// For a 200 that lacks what was asked for. Some servers send their errors that way.
    pub fn lacking(what: &str, reply: Json) -> Self {
        Self::unexpected(&format!("It lacks {what}.")).quoting(reply)
    }

    /// The fault in a response, if it has one.
    pub fn in_response(response: &Response, now: Millis) -> Option<Self> {
        let is_page = response.body.trim_start_matches('\u{feff}').trim_start().starts_with('<');
        let kind = match response.status {
            200..=299 if is_page => FaultKind::LoginPage,
            200..=299 => return None,
            300..=399 => FaultKind::Redirected,
            401 => FaultKind::Unauthorized,
            404 if !response.body.is_empty() && Json::parse(&response.body).is_err() => FaultKind::WrongPath,
            429 => FaultKind::RateLimited,
            // A proxy's timeout says nothing of what the server behind it did.
            status @ 400..=498 if status != 408 => FaultKind::Refused(status),
            status => FaultKind::Failed(status),
        };
        let said = Json::parse(&response.body).map_or(Some(response.body.as_str().into()), explanation);
        let fault = Self { retry_after: retry_after(response, now), ..Self::new(kind, "") };
        Some(fault.saying(&said.filter(|_| !is_page).unwrap_or_default()))
    }

    pub fn status(&self) -> Option<u16> {
        match self.kind {
            FaultKind::Refused(status) | FaultKind::Failed(status) => Some(status),
            _ => None,
        }
    }

    /// The server asks for a pause: with a 429, or with `Retry-After` on any fault.
    pub fn asks_for_rest(&self) -> bool {
        self.kind == FaultKind::RateLimited || self.retry_after.is_some()
    }

    /// Any 404, from the API or from a proxy.
    pub fn is_not_found(&self) -> bool {
        matches!(self.kind, FaultKind::Refused(404) | FaultKind::WrongPath)
    }

    /// The server plainly did not act, and would not if asked again.
    pub fn is_refusal(&self) -> bool {
        matches!(self.kind, FaultKind::Refused(_) | FaultKind::WrongPath)
    }

    fn headline(&self) -> String {
        match self.kind {
            FaultKind::Unreachable => "The server cannot be reached.".into(),
            FaultKind::Blocked => "The server's CORS headers do not let this page read its answer.".into(),
            FaultKind::Forbidden => "This page's Content-Security-Policy does not allow requests to the server.".into(),
            FaultKind::TimedOut => "The request timed out: the server did not answer.".into(),
            FaultKind::Redirected => "The request was redirected.".into(),
            FaultKind::LoginPage => "The server sent an HTML page instead of JSON, probably a login page.".into(),
            FaultKind::Unauthorized => "The login is missing or has expired (401 Unauthorized).".into(),
            FaultKind::WrongPath => "The server has nothing at this path (HTTP 404).".into(),
            FaultKind::RateLimited => "The server asks for fewer requests (HTTP 429).".into(),
            FaultKind::Refused(200..=299) => "The server answered with an error.".into(),
            FaultKind::Refused(403) => "This login is not allowed to do that (HTTP 403).".into(),
            FaultKind::Refused(status) => format!("The server refused the request (HTTP {status})."),
            FaultKind::Failed(status @ (502 | 504)) => {
                format!("A proxy got no answer from the server behind it (HTTP {status}).")
            }
            FaultKind::Failed(status) => format!("The server failed (HTTP {status})."),
            FaultKind::Unexpected => "The server's answer is not what this type of backend sends.".into(),
            FaultKind::TooLate => "The look at the letter was out of date, so nothing was sent.".into(),
            FaultKind::Overreach => "The server acted on something other than the letter that was named.".into(),
        }
    }

    /// The cause without the server's words, which is safe to store.
    pub fn for_the_record(&self) -> String {
        format!("{} {}", self.headline(), self.detail).trim_end().into()
    }

    pub fn describe(&self) -> String {
        if self.said.is_empty() {
            self.for_the_record()
        } else {
            format!("{} It said: “{}”", self.for_the_record(), self.said)
        }
    }

    pub fn advice(&self) -> &str {
        match self.kind {
            _ if !self.own_advice.is_empty() => &self.own_advice,
            FaultKind::Forbidden => "Add the origin of the backend's \"url\" to the policy's connect-src.",
            FaultKind::Failed(502 | 504) => {
                "Check that the backend is running, at the host and port that the proxy is given."
            }
            FaultKind::Unreachable => "Check that it is running, and the backend's \"url\".",
            FaultKind::Blocked => {
                "Put the API behind a proxy on this page's origin, or allow this origin on the server."
            }
            FaultKind::Redirected | FaultKind::LoginPage => {
                "The login may have expired: log in from another tab, then retry. If you are logged in, check the backend's \"url\"."
            }
            FaultKind::Unauthorized => "Log in again, then retry. Nothing has been lost.",
            FaultKind::WrongPath | FaultKind::Refused(404) | FaultKind::Unexpected => {
                "Check the backend's \"url\" and \"type\"."
            }
            _ => "",
        }
    }

    /// How long to wait before the next try, after `failures` in a row.
    pub fn back_off(&self, failures: u32) -> Millis {
        let doubling = SECOND << failures.saturating_sub(1).min(5);
        let usual = if self.kind == FaultKind::RateLimited { doubling } else { doubling / 2 };
        self.retry_after.map_or(usual, |asked| asked.max(SECOND / 4))
    }
}

impl From<Broken> for Fault {
    fn from(broken: Broken) -> Self {
        let kind = match broken {
            Broken::Unreachable => FaultKind::Unreachable,
            Broken::Blocked => FaultKind::Blocked,
            Broken::Forbidden => FaultKind::Forbidden,
            Broken::TimedOut => FaultKind::TimedOut,
            Broken::Redirected => FaultKind::Redirected,
            Broken::InvalidHeader => {
                return Self::new(FaultKind::Unauthorized, "The token has characters that a header cannot hold.");
            }
        };
        Self::new(kind, "")
    }
}

/// A date is measured against the server's clock, if the reply has a `Date` header.
fn retry_after(response: &Response, now: Millis) -> Option<Millis> {
    let (asked, moment) = (response.header("Retry-After")?.trim(), |text| parse_moment(text, &|_| 0));
    let in_seconds = asked.parse::<u32>().ok().map(|seconds| Millis::from(seconds) * SECOND);
    let wait = in_seconds.or_else(|| Some(moment(asked)? - response.header("Date").and_then(moment).unwrap_or(now)))?;
    Some(wait.clamp(0, HOUR))
}

/// The message in an error body, wherever the common frameworks put it.
fn explanation(body: Json<'_>) -> Option<Cow<'_, str>> {
    let places =
        ["/message", "/data/message", "/error/message", "/error/key", "/error", "/detail/0/msg", "/detail", "/title"];
    places.iter().find_map(|place| body.pointer(place)?.string())
}
