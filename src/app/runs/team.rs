//! The team's server as a client's log and gate.

use futures_util::future::LocalBoxFuture;

use super::commands::{Command, Commands};
use super::log::{Append, Log};
use crate::backend::Fault;
use crate::backend::FaultKind;
use crate::backend::team::{KeyRange, RecordRange, TeamServer};
use crate::domain::format::json::encode;
use crate::domain::text::Text;

impl Log for TeamServer {
    fn read_records(&self, after: u64, most: usize) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        Box::pin(async move { self.records(&RecordRange { after, most }).await.map_err(|fault| unreadable(&fault)) })
    }

    fn read_keyed(&self, prefix: String) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        Box::pin(async move { self.keyed(&KeyRange { prefix }).await.map_err(|fault| unreadable(&fault)) })
    }

    fn append(&self, _: Append) -> LocalBoxFuture<'_, Result<bool, String>> {
        Box::pin(async { Err("only the team's server writes to it".into()) })
    }
}

impl Commands for TeamServer {
    fn execute(&self, command: Command) -> LocalBoxFuture<'_, Result<Text, String>> {
        Box::pin(async move {
            self.command(encode(&command)).await.map_err(|fault| {
                let is_in_doubt = !fault.is_refusal() && fault.kind != FaultKind::Unauthorized;
                let outcome = if is_in_doubt {
                    "The team's server did not confirm this. Check Runs before you try again."
                } else {
                    "Nothing was done."
                };
                format!("{outcome} {} {}", fault.describe(), fault.advice()).trim_end().to_owned()
            })?
        })
    }
}

fn unreadable(fault: &Fault) -> String {
    format!("it is on the team's server. {}", fault.for_the_record().trim_end_matches('.'))
}
