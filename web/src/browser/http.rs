//! Requests through `fetch`, each with a timeout and none stored in the browser's cache.

use std::cell::Cell;
use std::rc::Rc;

use futures_util::future::{Either, LocalBoxFuture, select};
use gloo_timers::future::TimeoutFuture;
use js_sys::{Array, Promise, Reflect};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, Headers, HtmlDocument, RequestCache, RequestCredentials, RequestInit, RequestMode,
    RequestRedirect, ResponseType, Url,
};

use super::listener::Listener;
use super::{Browser, describe, document, window};
use crate::backend::{Broken, Method, Request, Response, Transport, USUAL_TIMEOUT};
use crate::domain::format::time::{Millis, SECOND};

/// A violation of the page's policy is reported just after the request has failed.
const VIOLATION_DELAY_MS: u32 = 50;
const PORTAL_TIMEOUT: Millis = 30 * SECOND;

impl Transport for Browser {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, Broken>> {
        Box::pin(async move {
            let outcome = self.take_or_exchange(&request, &options_for(&request)?).await;
            if outcome == Err(Broken::Unreachable) && request.is_read { Err(diagnose(&request).await) } else { outcome }
        })
    }

    fn cookie(&self, name: &str) -> Option<String> {
        let cookies = document().unchecked_into::<HtmlDocument>().cookie().ok()?;
        cookies.split("; ").find_map(|cookie| cookie.strip_prefix(name)?.strip_prefix('=')).map(String::from)
    }

    fn portal_headers(
        &self,
        url: &str,
        was_rejected: bool,
    ) -> LocalBoxFuture<'_, Result<Vec<(String, String)>, String>> {
        let asked =
            self.hooks.get_headers.as_ref().map(|ask| ask.call2(&JsValue::NULL, &url.into(), &was_rejected.into()));
        Box::pin(async move {
            let failed = |error: JsValue| format!("The portal's getHeaders failed: {}", describe(&error));
            let Some(answer) = asked.transpose().map_err(failed)? else { return Ok(Vec::new()) };
            let answer = within(PORTAL_TIMEOUT, JsFuture::from(Promise::resolve(&answer))).await;
            let pairs = answer.map_err(|_| "The portal's getHeaders did not answer.")?.map_err(failed)?;
            let pair = |pair: JsValue| {
                let pair: Array = pair.unchecked_into();
                Some((pair.get(0).as_string()?, pair.get(1).as_string()?))
            };
            Ok(pairs.unchecked_into::<Array>().iter().filter_map(pair).collect())
        })
    }
}

/// `path` as an absolute address, if it is an `http(s)` one without credentials.
pub fn resolve_url(path: &str, base: &str) -> Option<String> {
    let url = Url::new_with_base(path, base).ok()?;
    (matches!(url.protocol().as_str(), "http:" | "https:") && url.username().is_empty() && url.password().is_empty())
        .then(|| url.href())
}

impl Browser {
    /// With the default options, so that the page's preload of it is used.
    pub async fn fetch_config(&self, url: &str) -> Result<Response, Broken> {
        self.take_or_exchange(&Request::get(url, USUAL_TIMEOUT), &RequestInit::new()).await
    }

    async fn take_or_exchange(&self, request: &Request, options: &RequestInit) -> Result<Response, Broken> {
        let take = || self.hooks.take_early.call1(&JsValue::NULL, &request.url.as_str().into()).ok();
        match (request.method == Method::Get).then(take).flatten().and_then(|early| early.dyn_into::<Promise>().ok()) {
            Some(early) => {
                let response =
                    within(request.timeout, JsFuture::from(early)).await?.map_err(|_| Broken::Unreachable)?;
                read(request, response.unchecked_into::<web_sys::Response>().into()).await
            }
            None => exchange(request, options).await,
        }
    }
}

fn options_for(request: &Request) -> Result<RequestInit, Broken> {
    let (options, headers) = (RequestInit::new(), Headers::new().map_err(|_| Broken::Unreachable)?);
    for (name, value) in &request.headers {
        headers.set(name, value).map_err(|_| Broken::InvalidHeader)?;
    }
    options.set_method(request.method.name());
    options.set_headers(&headers);
    options.set_cache(RequestCache::NoStore);
    options.set_credentials(if request.sends_cookies {
        RequestCredentials::Include
    } else {
        RequestCredentials::SameOrigin
    });
    // A redirect to another origin sheds `Authorization`, but would take any other header of the portal's with it.
    let is_harmless = |name: &str| name.eq_ignore_ascii_case("Accept") || name.eq_ignore_ascii_case("Authorization");
    let may_follow = request.method == Method::Get && request.headers.iter().all(|(name, _)| is_harmless(name));
    options.set_redirect(if may_follow { RequestRedirect::Follow } else { RequestRedirect::Manual });
    if let Some(body) = &request.body {
        options.set_body(&body.into());
    }
    Ok(options)
}

async fn exchange(request: &Request, options: &RequestInit) -> Result<Response, Broken> {
    let mut abort = AbortOnDrop(AbortController::new().ok());
    options.set_signal(abort.0.as_ref().map(AbortController::signal).as_ref());
    let prepared = web_sys::Request::new_with_str_and_init(&request.url, options).map_err(|_| Broken::Unreachable)?;
    let response = within(request.timeout, gloo_net::http::Request::from(prepared).send())
        .await?
        .map_err(|_| Broken::Unreachable)?;
    read(request, response).await.inspect(|_| abort.0 = None)
}

async fn read(request: &Request, response: gloo_net::http::Response) -> Result<Response, Broken> {
    if response.type_() == ResponseType::Opaqueredirect {
        return Err(Broken::Redirected);
    }
    let body = within(request.body_timeout(), response.binary()).await?.map_err(|_| Broken::Unreachable)?;
    Ok(Response {
        status: response.status(),
        body: String::from_utf8_lossy(&body).into_owned(),
        headers: response.headers().entries().collect(),
    })
}

/// `fetch` fails alike for a dead server, a missing CORS header, the page's own policy, and a redirect to another
/// origin. A second read, whose answer need not be readable, tells them apart.
async fn diagnose(request: &Request) -> Broken {
    let options = RequestInit::new();
    options.set_cache(RequestCache::NoStore);
    let is_own_origin = Url::new(&request.url).is_ok_and(|url| url.origin() == window().origin());
    if is_own_origin {
        options.set_redirect(RequestRedirect::Manual);
        return exchange(request, &options).await.err().unwrap_or(Broken::Unreachable);
    }
    options.set_mode(RequestMode::NoCors);
    let (is_forbidden, url) = (Rc::new(Cell::new(false)), request.url.clone());
    let noted = is_forbidden.clone();
    let _listener = Listener::new(&document(), "securitypolicyviolation", move |event| {
        let blocked = Reflect::get(&event, &"blockedURI".into()).ok().and_then(|blocked| blocked.as_string());
        noted.set(noted.get() || blocked.is_some_and(|blocked| !blocked.is_empty() && url.starts_with(&blocked)));
    });
    if exchange(request, &options).await.is_ok() {
        return Broken::Blocked;
    }
    TimeoutFuture::new(VIOLATION_DELAY_MS).await;
    if is_forbidden.get() { Broken::Forbidden } else { Broken::Unreachable }
}

async fn within<T>(timeout: Millis, work: impl Future<Output = T>) -> Result<T, Broken> {
    match select(std::pin::pin!(work), TimeoutFuture::new(timeout as u32)).await {
        Either::Left((outcome, _)) => Ok(outcome),
        Either::Right(_) => Err(Broken::TimedOut),
    }
}

struct AbortOnDrop(Option<AbortController>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortController::abort);
    }
}
