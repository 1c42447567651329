//! The command line.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use anyhow::Context;
use axum::http::{HeaderName, HeaderValue};
use clap::{Args, Parser};
use dlq_console::domain::run::KeepTrying;
use ipnet::IpNet;

/// Triage, replay and discard dead letters, with one log for the whole team.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 if all went through, 1 if not all did, 2 for a wrong call.")]
pub struct Arguments {
    #[command(subcommand)]
    pub subcommand: Subcommand,
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Serve the console, and perform the team's runs
    Serve(Serve),
    /// List the groups of dead letters, largest first
    Causes(Causes),
    /// Write the letters as JSON Lines with exact payloads, or as CSV
    Export(Export),
    /// List the runs, newest first
    Runs(Runs),
    /// Replay the letters that a query finds
    Replay(Replay),
    /// Discard the letters that a query finds
    Discard(Write),
    /// Send what a paused or stopped run has left
    Resume(Steer),
    /// End a run. What it has not sent stays in the queue
    Cancel(Steer),
    /// Keep the causes that a query finds out of every run
    Hold(Hold),
    /// End the holds on the causes that a query finds
    Release(Remark),
    /// Copy the log and the kept payloads, while the server runs or not
    Backup(Backup),
}

/// Which backends, where there is no server to ask.
#[derive(Args)]
pub struct Backends {
    /// bull-board, protean, bunqueue or demo
    #[arg(value_name = "TYPE")]
    pub kind: Option<String>,
    /// The backend's address. Its token, if it takes one, is read from the variable `DLQ_TOKEN`
    pub url: Option<String>,
    /// A config.json, in place of a type and an address
    #[arg(long, value_name = "FILE", conflicts_with = "kind")]
    pub config: Option<PathBuf>,
}

#[derive(Args)]
pub struct Data {
    /// The folder of the log [default: ~/.local/share/dlq-console]
    #[arg(long, value_name = "FOLDER", env = "DLQ_DATA")]
    data: Option<PathBuf>,
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    pub backends: Backends,
    #[command(flatten)]
    pub data: Data,
    /// Any address but loopback needs a login
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,
    /// Logins, as `htpasswd -B` writes them
    #[arg(long, value_name = "FILE", conflicts_with = "user_header")]
    pub users: Option<PathBuf>,
    /// The header in which a proxy gives the login
    #[arg(long, value_name = "NAME", requires = "trust")]
    pub user_header: Option<HeaderName>,
    /// That proxy's address or network. May be repeated
    #[arg(long, value_name = "ADDRESS", requires = "user_header", value_parser = network)]
    pub trust: Vec<IpNet>,
    /// A login that may only read. May be repeated
    #[arg(long, value_name = "LOGIN")]
    pub viewer: Vec<String>,
    /// A host name by which the server is reached, besides localhost. May be repeated
    #[arg(long, value_name = "NAME")]
    pub host: Vec<String>,
    /// The origin of a page or a portal that joins from elsewhere. May be repeated
    #[arg(long, value_name = "ORIGIN", value_parser = origin)]
    pub allow_origin: Vec<HeaderValue>,
}

#[derive(Args)]
pub struct Source {
    /// The address of dlq serve. A login is read from the variable `DLQ_LOGIN`, as NAME:PASSWORD
    #[arg(long, value_name = "URL", conflicts_with_all = ["kind", "config"])]
    pub server: Option<String>,
    #[command(flatten)]
    pub backends: Backends,
    #[command(flatten)]
    pub data: Data,
    /// The backend's name, where there are several
    #[arg(long, value_name = "NAME")]
    pub backend: Option<String>,
}

#[derive(Args)]
pub struct Causes {
    #[command(flatten)]
    pub source: Source,
    /// As in the page's search
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    pub query: String,
    /// One JSON object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub source: Source,
    /// As in the page's search
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    pub query: String,
    /// Fields and errors with secrets hidden, and no payloads
    #[arg(long)]
    pub csv: bool,
}

#[derive(Args)]
pub struct Runs {
    #[command(flatten)]
    pub source: Source,
    /// One JSON object a line
    #[arg(long)]
    pub json: bool,
    /// The audit log as JSON Lines, with a line for each letter
    #[arg(long, conflicts_with = "json")]
    pub letters: bool,
}

#[derive(Args)]
pub struct Remark {
    #[command(flatten)]
    pub source: Source,
    /// As in the page's search. An empty one finds all letters
    #[arg(long, allow_hyphen_values = true)]
    pub query: String,
    /// Why, for the audit log
    #[arg(long, visible_alias = "reason", default_value = "")]
    pub note: String,
    /// The name in the audit log, where there is no login [default: the system's user]
    #[arg(long, value_name = "NAME")]
    pub operator: Option<String>,
    /// Say what would be done, and do nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask. With no terminal, nothing is sent without it
    #[arg(long)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Hold {
    #[command(flatten)]
    pub remark: Remark,
    /// A span such as 2d, or a date and time
    #[arg(long, value_name = "TIME", default_value = "")]
    pub until: String,
}

#[derive(Args)]
pub struct Write {
    #[command(flatten)]
    pub remark: Remark,
    /// Include letters that have been sent already, or may have been
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Replay {
    #[command(flatten)]
    pub write: Write,
    /// Letters a second. 0 is as fast as the server answers [default: 20]
    #[arg(long, value_name = "N")]
    pub rate: Option<u32>,
    /// How many to try before the rest [default: 5, above 20 letters]
    #[arg(long, value_name = "N")]
    pub first: Option<usize>,
    /// How long to wait for the outcomes of those [default: 10]
    #[arg(long, value_name = "SECONDS")]
    pub wait: Option<u32>,
    /// Stop if more than this share fail [default: 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=100))]
    pub stop_percent: Option<u32>,
    /// Send several at a time, and not strictly oldest first
    #[arg(long)]
    pub any_order: bool,
    /// Wait and try again on failures or an outage#[arg(long)]
    pub keep_trying: bool,
    /// Give up trying after this long
    #[arg(long, value_name = "N", requires = "keep_trying", default_value_t = KeepTrying::default().minutes)]
    pub most_minutes: u32,
    /// Give up trying after this many failures
    #[arg(long, value_name = "N", requires = "keep_trying", default_value_t = KeepTrying::default().most_failures)]
    pub most_failures: u32,
}

#[derive(Args)]
pub struct Steer {
    #[command(flatten)]
    pub source: Source,
    /// Its id, as `dlq runs` prints it
    #[arg(long, value_name = "ID")]
    pub run: String,
    /// The name in the audit log, where there is no login [default: the system's user]
    #[arg(long, value_name = "NAME")]
    pub operator: Option<String>,
}

#[derive(Args)]
pub struct Backup {
    #[command(flatten)]
    pub data: Data,
    /// It must not exist yet
    pub file: PathBuf,
}

/// A fault in the arguments, the configuration or the query.
#[derive(Debug)]
pub struct UsageError(String);

pub fn usage_error(problem: impl Into<String>) -> anyhow::Error {
    UsageError(problem.into()).into()
}

impl fmt::Display for UsageError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

impl Data {
    pub fn folder(&self) -> anyhow::Result<PathBuf> {
        let usual = || {
            std::env::var_os("XDG_DATA_HOME")
                .map(PathBuf::from)
                .or_else(|| Some(std::env::home_dir()?.join(".local/share")))
        };
        self.data
            .clone()
            .or_else(|| Some(usual()?.join("dlq-console")))
            .context("There is no home folder. Give --data.")
    }
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .or(Err("write an address such as 10.0.0.7, or a network such as 10.0.0.0/24"))
}

fn origin(text: &str) -> Result<HeaderValue, &'static str> {
    let origin =
        reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(|url| url.origin());
    origin
        .and_then(|origin| origin.ascii_serialization().parse().ok())
        .ok_or("write a scheme and a host, such as https://admin.example.com")
}
