//! Accepts connections, with limits on their number and on the time to send headers.

use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

/// Below the usual limit of 1,024 open files, so that the log and the backends can always be reached.
const MOST_CONNECTIONS: usize = 512;
const LONGEST_WAIT_FOR_HEADERS: Duration = Duration::from_secs(10);
const LARGEST_HEADERS: usize = 64 * 1024;

pub async fn accept(listener: TcpListener, router: Router) {
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = room.clone().acquire_owned().await {
        let Ok((stream, peer)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone().layer(Extension(peer.ip().to_canonical())));
        tokio::spawn(async move {
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(LONGEST_WAIT_FOR_HEADERS).max_buf_size(LARGEST_HEADERS);
            _ = http.serve_connection(TokioIo::new(stream), service).await;
            drop(place);
        });
    }
}
