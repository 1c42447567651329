//! Prints the id of the group that the console would show for each line of input. `scripts/group` runs it.

use std::io::{self, BufRead, BufWriter, Write};
use std::process::ExitCode;

use dlq_console::domain::cause::{CauseRef, Causes, Regrouping};
use dlq_console::domain::format::json::Json;
use dlq_console::domain::letter::Letter;

fn main() -> ExitCode {
    let Err(problem) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {problem}");
    ExitCode::FAILURE
}

fn run() -> Result<(), String> {
    let explains = std::env::args().any(|argument| argument == "--explain");
    let mut causes = Causes::default();
    let mut found = Vec::new();
    for (index, line) in io::stdin().lock().lines().enumerate() {
        let cause = line.map_err(|error| error.to_string()).and_then(|line| read(&line, &mut causes));
        found.push(cause.map_err(|problem| format!("line {}: {problem}", index + 1))?);
    }
    causes.regroup(&Regrouping::default());
    match print(&found, &causes, explains) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
        _ => Ok(()),
    }
}

fn read(line: &str, causes: &mut Causes) -> Result<CauseRef, String> {
    let record = Json::parse(line).map_err(|error| format!("not JSON, at column {}", error.column()))?;
    let [text, payload] = record.pick(["text", "payload"]);
    let text = text.and_then(Json::string).ok_or("expected an object with a string under \"text\"")?;
    let letter = Letter { error: Some(text.as_ref().into()), ..Letter::default() };
    Ok(causes.of(&letter, payload.map(Json::text).as_deref()))
}

fn print(found: &[CauseRef], causes: &Causes, explains: bool) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    for cause in found.iter().map(|cause| causes.get(causes.shown_as(*cause))) {
        if explains {
            writeln!(output, "{}\t{}\t{}", cause.id, cause.diagnosis.category.label(), cause.describe())?;
        } else {
            writeln!(output, "{}", cause.id)?;
        }
    }
    output.flush()
}
