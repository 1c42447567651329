//! What every request must pass: its host, its origin and its login.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::json;

use super::logins::{Logins, User};
use crate::arguments::Serve;

pub struct Access {
    logins: Logins,
    viewers: Vec<String>,
    hosts: Vec<String>,
    pub origins: Vec<HeaderValue>,
}

pub struct Refusal(pub StatusCode, pub String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

impl From<StatusCode> for Refusal {
    fn from(status: StatusCode) -> Self {
        Self(status, status.canonical_reason().unwrap_or_default().into())
    }
}

impl Access {
    pub fn new(options: &Serve) -> anyhow::Result<Self> {
        Ok(Self {
            logins: Logins::new(options)?,
            viewers: options.viewer.clone(),
            hosts: options.host.clone(),
            origins: options.allow_origin.clone(),
        })
    }

    /// Guards against DNS rebinding: another site can point its own name at this server, but not an IP address or
    /// `localhost`.
    fn is_own_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || name.eq_ignore_ascii_case("localhost")
            || self.hosts.iter().any(|known| known.eq_ignore_ascii_case(name) || known.eq_ignore_ascii_case(host))
    }

    fn is_own_origin(&self, headers: &HeaderMap, host: &str) -> bool {
        let text = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        match text("Origin") {
            Some(origin) => {
                // A proxy may have put its own Host in the place of the name that the browser used.
                let is_own = |authority: &str| {
                    authority == host || self.hosts.iter().any(|known| known.eq_ignore_ascii_case(authority))
                };
                self.origins.iter().any(|allowed| allowed == origin)
                    || origin.split_once("://").is_some_and(|(_, authority)| is_own(authority))
            }
            // A link from a ticket or a chat may open the page.
            None => {
                !matches!(text("Sec-Fetch-Site"), Some("cross-site" | "same-site"))
                    || text("Sec-Fetch-Dest") == Some("document")
            }
        }
    }
}

pub async fn check_site(State(access): State<Arc<Access>>, request: Request, next: Next) -> Result<Response, Refusal> {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    if !access.is_own_host(host) {
        return Err(Refusal(
            StatusCode::FORBIDDEN,
            "This is not one of the server's names. Start it with --host.".into(),
        ));
    }
    if !access.is_own_origin(request.headers(), host) {
        return Err(Refusal(
            StatusCode::FORBIDDEN,
            "This request comes from another site. Start the server with --allow-origin.".into(),
        ));
    }
    Ok(next.run(request).await)
}

pub async fn check_login(
    State(access): State<Arc<Access>>,
    Extension(peer): Extension<IpAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    match access.logins.login_of(request.headers(), peer).await {
        Ok(login) => {
            let is_viewer = login
                .as_ref()
                .is_some_and(|login| access.viewers.iter().any(|viewer| viewer.eq_ignore_ascii_case(login)));
            request.extensions_mut().insert(User { login, is_viewer });
            next.run(request).await
        }
        Err(reason) => {
            let challenge = matches!(access.logins, Logins::Passwords(_))
                .then_some([(header::WWW_AUTHENTICATE, "Basic realm=\"dlq\", charset=\"UTF-8\"")]);
            (challenge, Refusal(StatusCode::UNAUTHORIZED, reason.into())).into_response()
        }
    }
}
