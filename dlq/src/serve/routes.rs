//! Every route. Only `/api/commands` can lead to a write.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use dlq_console::app::{Command, ORIGINALS_PREFIX};
use dlq_console::backend::team::{KeyRange, Read, RecordRange};
use dlq_console::domain::run::SNAPSHOT_PREFIX;
use serde::de::DeserializeOwned;
use serde_json::json;
use tower_http::cors::{AllowHeaders, CorsLayer};

use super::access::{Access, Refusal, check_login, check_site};
use super::core::CoreHandle;
use super::logins::User;
use super::{metrics, page, reads};
use crate::store::Store;

/// A run of a million letters fits, and so does the largest file.
const LARGEST_COMMAND: usize = 256_000_000;
const LARGEST_READ: usize = 64_000_000;
const LARGEST_OTHER: usize = 4096;
const LONGEST_BODY: Duration = Duration::from_secs(20);
/// A large body gets more time, at this rate.
const BYTES_A_SECOND: usize = 500_000;
const MOST_RECORDS: usize = 2000;

const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'";

#[derive(Clone)]
struct Shared {
    core: CoreHandle,
    store: Store,
}

pub fn router(core: CoreHandle, store: Store, access: Arc<Access>) -> Router {
    let other_origins = CorsLayer::new()
        .allow_origin(access.origins.clone())
        .allow_credentials(true)
        .allow_methods([Method::GET, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .max_age(Duration::from_mins(10));
    Router::new()
        .route("/config.json", get(async || Json(json!({ "team": { "url": "." } }))))
        .route("/api/description", get(describe))
        .route("/api/backends/{position}/reads", post(read))
        .route("/api/records", post(records))
        .route("/api/keyed", post(keyed))
        .route("/api/commands", post(command))
        .route("/metrics", get(metrics))
        .fallback(get(page::file))
        .layer(from_fn_with_state(access.clone(), check_login))
        .route("/healthz", get(health))
        .layer(other_origins)
        .layer(from_fn_with_state(access, check_site))
        .layer(map_response(add_headers))
        .with_state(Shared { core, store })
}

async fn add_headers(mut response: Response) -> Response {
    let usual = [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    for (name, value) in usual {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn describe(State(shared): State<Shared>, Extension(user): Extension<User>) -> Result<Response, Refusal> {
    let description = shared.core.ask(async move |core| core.describe(&user)).await?;
    Ok(Json(description.ok_or(StatusCode::INTERNAL_SERVER_ERROR)?).into_response())
}

async fn read(
    State(shared): State<Shared>,
    Path(position): Path<usize>,
    request: Request,
) -> Result<Response, Refusal> {
    let read: Read = read_json_body(request, LARGEST_READ).await?;
    let answer = shared.core.ask(async move |core| reads::answer(&core, position, read).await).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], answer.ok_or(StatusCode::NOT_FOUND)?).into_response())
}

async fn records(State(shared): State<Shared>, request: Request) -> Result<Json<Vec<String>>, Refusal> {
    let RecordRange { after, most } = read_json_body(request, LARGEST_OTHER).await?;
    shared.store.records(after, most.min(MOST_RECORDS)).await.map(Json).map_err(unavailable)
}

async fn keyed(State(shared): State<Shared>, request: Request) -> Result<Json<Vec<String>>, Refusal> {
    let KeyRange { prefix } = read_json_body(request, LARGEST_OTHER).await?;
    // A client may read snapshots, and kept payloads one page at a time. It may never read the values of a fix.
    let is_one_page = prefix.strip_prefix(ORIGINALS_PREFIX).is_some_and(|rest| rest.matches('/').count() >= 2);
    if !prefix.starts_with(SNAPSHOT_PREFIX) && !is_one_page {
        return Err(StatusCode::FORBIDDEN.into());
    }
    shared.store.keyed(prefix).await.map(Json).map_err(unavailable)
}

async fn command(
    State(shared): State<Shared>,
    Extension(user): Extension<User>,
    request: Request,
) -> Result<Response, Refusal> {
    if user.is_viewer {
        return Err(Refusal(StatusCode::FORBIDDEN, "A viewer can only read.".into()));
    }
    let mut command: Command = read_json_body(request, LARGEST_COMMAND).await?;
    if let Some(login) = &user.login {
        command.sign(login);
    }
    Ok(Json(shared.core.ask(async move |core| core.runs.execute(command).await).await?).into_response())
}

async fn metrics(State(shared): State<Shared>) -> Result<Response, Refusal> {
    let text = shared.core.ask(async |core| metrics::report(&core)).await?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
}

/// It needs no login, so its answer gives no details.
async fn health(State(shared): State<Shared>) -> Result<&'static str, Refusal> {
    let status = shared.core.ask(async |core| core.runs.log_status()).await?;
    if status.is_open && status.problem.is_none() {
        Ok("ok\n")
    } else {
        Err(unavailable("The log is unavailable.".into()))
    }
}

fn unavailable(problem: String) -> Refusal {
    Refusal(StatusCode::SERVICE_UNAVAILABLE, problem)
}

/// Requiring JSON's content type stops cross-site requests: a form cannot send it, and a script needs CORS to.
async fn read_json_body<T: DeserializeOwned>(request: Request, largest: usize) -> Result<T, Refusal> {
    let (head, body) = request.into_parts();
    let text = |name| head.headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok());
    let too_large =
        || Refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("This request may have at most {largest} bytes."));
    if !text(header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("application/json")) {
        return Err(StatusCode::UNSUPPORTED_MEDIA_TYPE.into());
    }
    let length = text(header::CONTENT_LENGTH).and_then(|length| length.parse().ok()).unwrap_or(0);
    if length > largest {
        return Err(too_large());
    }
    let time_limit = LONGEST_BODY + Duration::from_secs((length / BYTES_A_SECOND) as u64);
    let body = tokio::time::timeout(time_limit, axum::body::to_bytes(body, largest)).await;
    let body = body.or(Err(StatusCode::REQUEST_TIMEOUT))?.map_err(|_| too_large())?;
    serde_json::from_slice(&body).map_err(|error| {
        Refusal(StatusCode::BAD_REQUEST, format!("The request is not understood, at column {}.", error.column()))
    })
}
