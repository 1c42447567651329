//! The page's files, which are inside the program.

use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use super::access::Refusal;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub async fn file(uri: Uri, headers: HeaderMap) -> Result<Response, Refusal> {
    if FILES.is_empty() {
        return Err(Refusal(
            StatusCode::NOT_FOUND,
            "This program was built without its page. Build it with scripts/dlq.".into(),
        ));
    }
    let name = Some(uri.path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let find = |name: &str| FILES.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes);
    let accepted = headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let mut encodings = [("br", "br"), ("gzip", "gz")].into_iter().filter(|(encoding, _)| accepted.contains(encoding));
    let compressed = encodings.find_map(|(encoding, ending)| Some((encoding, find(&format!("{name}.{ending}"))?)));
    let bytes = compressed.map(|(_, bytes)| bytes).or_else(|| find(name)).ok_or(StatusCode::NOT_FOUND)?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("json") => "application/json",
        _ => "text/plain; charset=utf-8",
    };
    let is_hashed = ["app-", "style-", "loader-"].iter().any(|stem| name.starts_with(stem));
    let caching = if is_hashed { "private, max-age=31536000, immutable" } else { "no-cache" };
    let usual = [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, caching), (header::VARY, "Accept-Encoding")];
    Ok((usual, compressed.map(|(encoding, _)| [(header::CONTENT_ENCODING, encoding)]), bytes).into_response())
}
