//! `dlq serve`. The core runs on the main thread, and requests reach it through `core`.

mod access;
mod alerts;
mod core;
mod listener;
mod logins;
mod metrics;
mod page;
mod reads;
mod routes;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use dlq_console::app::{Config, Console, Platform};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use self::access::Access;
use self::core::Core;
use crate::arguments::Serve;
use crate::configuration;
use crate::platform::NativePlatform;
use crate::store::Store;

const BETWEEN_EXPIRIES: Duration = Duration::from_hours(1);
/// How long a shutdown waits for the writes that are on their way.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(20);

pub async fn run(options: Serve) -> anyhow::Result<()> {
    let access = Arc::new(Access::new(&options)?);
    let platform: Rc<dyn Platform> = Rc::new(NativePlatform::new(None)?);
    let text = configuration::read_text(&options.backends)?;
    // The server only counts its own letters. Pages and commands load theirs through it.
    let config = Config { payload_budget: 0, ..configuration::build(&text, &platform)? };
    let folder = options.data.folder()?;
    let store = Store::open(&folder, config.keep_days)?;
    let listener =
        TcpListener::bind(options.listen).await.with_context(|| format!("Cannot listen on {}", options.listen))?;

    let console = Console::start(config, platform.clone(), Rc::new(|_| {}));
    let runs = console.open_runs(Rc::new(store.clone()));
    console.show_all();
    let core = Rc::new(Core {
        console,
        runs,
        platform: platform.clone(),
        store: store.clone(),
        config_text: text,
        cursor_key: rand::random(),
    });
    platform.spawn(Box::pin(resume_runs_and_expire_payloads(core.clone())));
    platform.spawn(Box::pin(alerts::keep_alerting(core.clone())));

    println!("Serving http://{}/ with its log in {}", listener.local_addr()?, folder.display());
    let router = routes::router(core.clone().serve(), store, access);
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = tokio::spawn(listener::accept(listener, router)) => {}
        _ = tokio::signal::ctrl_c() => {}
        _ = terminate.recv() => {}
    }
    _ = tokio::time::timeout(LONGEST_SHUTDOWN, core.runs.wind_down()).await;
    Ok(())
}

async fn resume_runs_and_expire_payloads(core: Rc<Core>) {
    // The disk may be full at the start, and have room later.
    while let Err(problem) = core.runs.resume_interrupted().await {
        tracing::error!("The log is unavailable: {problem}");
        tokio::time::sleep(Duration::from_secs(5)).await;
    }
    loop {
        if let Err(problem) = core.store.expire_payloads(core.platform.now()).await {
            tracing::error!("Old payloads could not be deleted: {problem}");
        }
        tokio::time::sleep(BETWEEN_EXPIRIES).await;
    }
}
