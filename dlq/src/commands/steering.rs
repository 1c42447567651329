//! `resume` and `cancel`.

use dlq_console::app::Command;
use dlq_console::domain::text::Text;

use super::client::Client;
use super::output::{print, printable, receipt};
use super::sending::see_through;
use crate::arguments::{Steer, usage_error};

const NO_SUCH_RUN: &str = "There is no such run. dlq runs lists their ids.";

pub async fn resume(Steer { source, run, operator }: Steer) -> anyhow::Result<()> {
    let client = Client::open(source).await?;
    let (runs, id, by) = (client.runs().await?, Text::from(run), client.operator(operator));
    let run = runs.run(&id).ok_or_else(|| usage_error(NO_SUCH_RUN))?;
    if run.is_live || !run.summary.can_resume() {
        anyhow::bail!("The run cannot be resumed. {}", printable(&receipt(&run)));
    }
    runs.execute(Command::Resume { run: id.clone(), by: by.clone() }).await.map_err(anyhow::Error::msg)?;
    see_through(&client, &runs, &id, &by).await
}

pub async fn cancel(Steer { source, run, operator }: Steer) -> anyhow::Result<()> {
    let client = Client::open(source).await?;
    let (runs, id, by) = (client.runs().await?, Text::from(run), client.operator(operator));
    runs.run(&id).ok_or_else(|| usage_error(NO_SUCH_RUN))?;
    runs.execute(Command::Cancel { run: id.clone(), by }).await.map_err(anyhow::Error::msg)?;
    client.deliver_audit(&runs).await;
    print(runs.run(&id).map(|run| printable(&receipt(&run)) + "\n"))
}
