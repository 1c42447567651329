//! `dlq`: the console's core as a server for a team, and as commands. `docs/teams.md` is its manual.

mod arguments;
mod commands;
mod configuration;
mod platform;
mod serve;
mod store;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::{Arguments, Subcommand, UsageError};

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = Arguments::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    // The core is written for a browser's one thread, so it stays on this one.
    match tokio::task::LocalSet::new().run_until(run(arguments.subcommand)).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("dlq: {error:#}");
            ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
        }
    }
}

async fn run(subcommand: Subcommand) -> anyhow::Result<()> {
    match subcommand {
        Subcommand::Serve(options) => serve::run(options).await,
        Subcommand::Causes(options) => commands::causes(options).await,
        Subcommand::Export(options) => commands::export(options).await,
        Subcommand::Runs(options) => commands::runs(options).await,
        Subcommand::Replay(options) => commands::replay(options).await,
        Subcommand::Discard(options) => commands::discard(options).await,
        Subcommand::Resume(options) => commands::resume(options).await,
        Subcommand::Cancel(options) => commands::cancel(options).await,
        Subcommand::Hold(options) => commands::hold(options).await,
        Subcommand::Release(options) => commands::release(options).await,
        Subcommand::Backup(options) => store::back_up(&options.data.folder()?, &options.file),
    }
}
