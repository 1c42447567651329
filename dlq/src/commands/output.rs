//! Writing to the terminal.

use std::io::{ErrorKind, Write};

use dlq_console::app::RunView;

pub fn receipt(RunView { summary: run, is_live, .. }: &RunView) -> String {
    let counts = run
        .receipt(*is_live)
        .present()
        .map(|(outcome, count)| format!("{count} {}", outcome.label_in(run.intent.action)));
    format!("{}: {}. {}", run.standing(*is_live), counts.collect::<Vec<_>>().join(", "), run.reason).trim_end().into()
}

/// A closed pipe is no error, since a reader such as `head` stops early.
pub fn print(parts: impl IntoIterator<Item = String>) -> anyhow::Result<()> {
    let mut out = std::io::stdout().lock();
    match parts.into_iter().try_for_each(|part| out.write_all(part.as_bytes())).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}

/// An error's text must not move the cursor or begin another line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
