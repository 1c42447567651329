//! Reads an error as a chain of exceptions, leaving out frames and echoed data.

use std::borrow::Cow;

use super::frame::{
    after_ruby_location, application_function, is_bare_function, is_frame, is_python_frame, is_underline,
    names_source_line,
};
use super::text::{
    has_byte, head, is_capitalised, is_digits, leading, leading_word, starts_with_any, strip_prefix, tail,
};
use super::vocabulary::Words;
use super::{class, envelope, log};

/// A longer chain or message loses its middle, since the two ends say what happened.
const MAX_LINKS: usize = 12;
const MAX_MESSAGE_BYTES: usize = 8192;
/// How deeply envelopes are opened within each other.
const MAX_NESTING: u8 = 3;

/// Lines that say nothing about the cause.
const NOISE: &[&str] = &[
    "Traceback (most recent",
    "Exception Group Traceback",
    "During handling of the above",
    "The above exception was",
    "For further information",
    "For more information",
    "(Background on this error",
    "Stack trace:",
    "[stacktrace]",
    "thrown in ",
    "note: ",
    "Node.js v",
    "exit status ",
    "[signal ",
    "goroutine ",
    "HINT:",
    "Hint:",
    "LINE ",
    "Position:",
    "Did you mean",
    "DETAIL:  Failing row",
    "Detail: Failing row",
    "CONTEXT:",
    "Where:",
    "Payload: {",
    "payload: {",
    "---",
];
/// Lines after which the text echoes data or lists frames, up to the next exception.
const ECHOES: &[&str] = &[
    "[SQL: ",
    "[parameters: ",
    "stack backtrace:",
    "Stack backtrace:",
    "stack traceback:",
    "Stacktrace:",
    "Require stack:",
];
/// What introduces the cause of the exception before it.
const CAUSE_MARKS: &[&str] = &["Caused by:", "caused by:", "[cause]:", "--->", "cause:"];
/// What runtimes write before the class.
const OPENINGS: &[&str] =
    &["Unhandled exception. ", "Unhandled Exception: ", "PHP Fatal error:", "Fatal error:", "Uncaught ", "Next "];
/// The properties worth keeping among those that Node prints after the frames.
const PROPERTIES: Words = Words::of("code status statuscode constraint column responsecode");
/// Messages that are the same for every bug of their kind, so that only the failing function tells two apart.
const GENERIC_MESSAGES: &[&str] = &[
    "Object reference not set",
    "panic: runtime error",
    "runtime error",
    "Sequence contains no",
    "No value present",
    "undefined method `[]' for nil",
    "undefined method '[]' for nil",
    "Attempt to de-reference a null",
    "** (ArithmeticError)",
    "** (ArgumentError) argument error",
    "** (MatchError)",
    "** (CaseClauseError)",
];
/// Classes whose message is always generic, in whatever language it is written.
const GENERIC_CLASSES: Words = Words::of("nullreferenceexception");

/// One exception.
#[derive(Default)]
pub struct ChainLink<'a> {
    pub class: Option<Cow<'a, str>>,
    pub message: Cow<'a, str>,
    /// The innermost application function, where the message alone would fit any bug.
    function: Option<&'a str>,
}

impl ChainLink<'_> {
    fn into_owned(self) -> ChainLink<'static> {
        ChainLink {
            class: self.class.map(|class| class.into_owned().into()),
            message: self.message.into_owned().into(),
            function: None,
        }
    }

    fn needs_function(&self) -> bool {
        self.message.is_empty()
            || starts_with_any(&self.message, GENERIC_MESSAGES)
            || self.class.as_deref().is_some_and(|class| GENERIC_CLASSES.has(class))
    }

    fn extend(&mut self, separator: &str, text: &str) {
        let message = self.message.to_mut();
        if !message.is_empty() {
            message.push_str(separator);
        }
        message.push_str(text);
    }
}

/// The exceptions in an error, innermost first.
pub fn read(error: &str) -> Vec<ChainLink<'_>> {
    let mut links = read_nested(error, 0);
    links.reverse();
    for link in links.iter_mut().filter(|link| link.message.len() > MAX_MESSAGE_BYTES) {
        let ends = [head(&link.message, MAX_MESSAGE_BYTES / 2), tail(&link.message, MAX_MESSAGE_BYTES / 2)];
        link.message = ends.join(" … ").into();
    }
    links
}

/// The line that best says what happened, as it was written.
pub fn headline(error: &str) -> &str {
    let error = error.trim_ascii();
    if let Some(message) = envelope::raw_message(error) {
        return message;
    }
    let mut reader = Reader::default();
    if error.contains('\n') {
        reader.read(error);
    }
    reader.headline.unwrap_or_else(|| log::without_prefix(error.lines().next().unwrap_or_default()))
}

/// Outermost first.
fn read_nested(error: &str, nesting: u8) -> Vec<ChainLink<'_>> {
    let error = error.trim_ascii();
    if nesting < MAX_NESTING
        && let Some(texts) = envelope::open(log::without_prefix(error))
    {
        let mut links = Vec::new();
        for text in texts.iter().skip(texts.len().saturating_sub(MAX_LINKS)) {
            links.extend(read_nested(text, nesting + 1).into_iter().map(ChainLink::into_owned));
        }
        links.drain(..links.len().saturating_sub(2 * MAX_LINKS));
        return links;
    }
    let mut reader = Reader::default();
    reader.read(error);
    if reader.links.is_empty() {
        reader.push(None, error.lines().next().unwrap_or_default());
    }
    for link in &mut reader.links {
        if let Some(function) = link.function {
            link.extend(" ", &["in ", function, "()"].concat());
        }
    }
    reader.links
}

/// The part of an error that is being read.
#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Start,
    Message,
    Frames,
    /// In a Python traceback whose frames are indented this far. The next line that is indented less has the class.
    Traceback(usize),
    /// In the list under a bare `Caused by:`, as Rust prints it.
    Causes,
    Echo,
}

#[derive(Default)]
struct Reader<'a> {
    /// Outermost first.
    links: Vec<ChainLink<'a>>,
    /// The link that further lines belong to.
    current: usize,
    section: Section,
    /// Python and PHP print the cause first, and then what wraps it.
    next_is_outer: bool,
    headline: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, error: &'a str) {
        let mut lines = error.lines().peekable();
        // Node opens a crash with the place alone on a line.
        lines.next_if(|line| !has_byte(line, b' ') && (names_source_line(line) || line.starts_with("node:")));
        while let Some(line) = lines.next() {
            let is_quoted_source = lines.peek().is_some_and(|next| is_underline(next.trim_ascii()))
                && !line.trim_ascii().starts_with("File ");
            if self.section != Section::Start && lines.peek().is_some_and(|next| is_bare_function(line, next)) {
                self.read_bare_function(line);
            } else if !is_quoted_source && !is_underline(line.trim_ascii()) {
                self.read_line(line);
            }
        }
    }

    fn read_line(&mut self, line: &'a str) {
        // Python draws a margin beside an exception group.
        let text = line.trim_start_matches([' ', '\t', '|', '+']).trim_ascii_end();
        let indent = line.trim_ascii_end().len().saturating_sub(text.len());
        if text.is_empty() || matches!(self.section, Section::Traceback(depth) if indent >= depth) {
            return;
        }
        if is_python_frame(text) {
            self.section = Section::Traceback(indent.max(1));
        } else if let Some(cause) = CAUSE_MARKS.iter().find_map(|mark| strip_prefix(text, mark)) {
            self.start(cause.trim_ascii_start());
            if cause.is_empty() {
                self.section = Section::Causes;
            }
        } else if text.starts_with("Traceback (") && !self.next_is_outer {
            self.drop_announcement();
        } else if starts_with_any(text, NOISE) {
            self.next_is_outer |= text.ends_with("exception:") || text.ends_with("occurred:");
        } else if starts_with_any(text, ECHOES) {
            self.section = Section::Echo;
        } else if !matches!(self.section, Section::Start | Section::Causes) && is_frame(line) {
            self.read_frame(text);
        } else {
            self.read_statement(text, indent);
        }
    }

    /// Celery prints `Task … raised unexpected: Error(arguments)` before the traceback, which repeats it more fully.
    fn drop_announcement(&mut self) {
        if let Some(end) = self.links.first().and_then(|link| link.message.find(" raised unexpected")) {
            self.links.truncate(1);
            self.links[0].message.to_mut().truncate(end);
            self.current = 0;
        }
    }

    fn read_frame(&mut self, frame: &'a str) {
        if let Some(link) = self.links.get_mut(self.current)
            && link.needs_function()
        {
            // The frames above Go's `panic` frame are the code that recovered, not the code that failed.
            link.function =
                link.function.or_else(|| application_function(frame)).filter(|_| !frame.starts_with("panic("));
        }
        if self.section != Section::Echo {
            self.section = Section::Frames;
        }
    }

    fn read_bare_function(&mut self, name: &'a str) {
        if let Some(link) = self.links.get_mut(self.current).filter(|link| link.needs_function()) {
            link.function = link.function.or(name.rsplit('/').next().filter(|name| !name.starts_with("runtime")));
        }
    }

    fn read_statement(&mut self, text: &'a str, indent: usize) {
        let starts_exception =
            || class::split(without_opening(text), false).is_some() || after_ruby_location(text).is_some();
        match self.section {
            Section::Start | Section::Traceback(_) => self.start(text),
            Section::Causes => {
                self.start(
                    text.split_once(": ").filter(|(number, _)| is_digits(number)).map_or(text, |(_, cause)| cause),
                );
                self.section = Section::Causes;
            }
            Section::Frames if indent > 0 => {
                let value = text.split('\'').nth(1).unwrap_or(text);
                let is_new =
                    || self.links.get(self.current).is_some_and(|link| !head(&link.message, 1000).contains(value));
                if PROPERTIES.has(leading_word(text)) && !text.contains("undefined") && is_new() {
                    self.extend(", ", text.trim_end_matches(','));
                }
            }
            Section::Frames if text.len() > 3 => self.start(text),
            Section::Message | Section::Echo if starts_exception() => self.start(text),
            Section::Message => self.continue_message(text, indent),
            Section::Echo if text.starts_with("On instance") => self.extend("\n", text),
            Section::Frames | Section::Echo => {}
        }
    }

    fn continue_message(&mut self, text: &str, indent: usize) {
        // jsonschema names the rule and the field, and prints the whole schema or instance after each.
        if let Some((rule, _)) = text.split_once(" in schema").filter(|_| text.starts_with("Failed validating")) {
            self.section = Section::Echo;
            return self.extend("\n", rule);
        }
        let ends_in_word = |link: &ChainLink<'_>| link.message.ends_with(|c: char| c.is_ascii_alphanumeric());
        let explains_last_line =
            indent > 0 && is_capitalised(text) && self.links.get(self.current).is_some_and(ends_in_word);
        self.extend(if explains_last_line { ": " } else { "\n" }, text);
    }

    fn extend(&mut self, separator: &str, text: &str) {
        match self.links.get_mut(self.current) {
            Some(link) => link.extend(separator, without_location(text)),
            None => self.push(None, ""),
        }
    }

    /// Reads the first line of an exception, which may hold its causes too.
    fn start(&mut self, line: &'a str) {
        let mut expects_class = matches!(self.section, Section::Traceback(_));
        self.section = Section::Message;
        self.next_is_outer |= line.starts_with("Next ");
        let line = log::without_prefix(line);
        let mut rest = without_opening(line);
        if rest.is_empty() {
            self.section = Section::Start;
            return;
        }
        if !self.next_is_outer {
            self.headline = Some(rest);
        }
        if let Some((class, message)) = class::split_trailing(rest).filter(|_| class::split(rest, false).is_none()) {
            self.push(Some(class), message);
        } else {
            for _ in 0..MAX_LINKS {
                let (class, message) =
                    class::split(rest, expects_class).map_or((None, rest), |(class, message)| (Some(class), message));
                let Some((wrapper, cause)) = split_at_cause(message).filter(|_| !self.next_is_outer) else {
                    self.push(class, message);
                    break;
                };
                self.push(class, wrapper);
                (rest, expects_class) = (cause, false);
            }
        }
        self.next_is_outer = false;
        if rest.starts_with("panicked at") && rest.ends_with(':') {
            // The message of a Rust panic is on the next line.
            self.section = Section::Start;
        }
    }

    fn push(&mut self, class: Option<&'a str>, message: &'a str) {
        let (class, message) = match validated_model(message) {
            Some(model) => (class.or(Some("ValidationError")), model),
            None => (class, message),
        };
        if self.links.len() >= MAX_LINKS {
            self.links.remove(MAX_LINKS / 2);
        }
        self.current = if self.next_is_outer { 0 } else { self.links.len() };
        self.links.insert(
            self.current,
            ChainLink { class: class.map(Cow::from), message: without_location(message).into(), function: None },
        );
    }
}

fn without_opening(line: &str) -> &str {
    if let Some(message) = after_ruby_location(line).and_then(|rest| rest.strip_prefix(": ")) {
        return message;
    }
    if let Some((_, rest)) = line.strip_prefix("Exception in thread \"").and_then(|rest| rest.split_once("\" ")) {
        return rest;
    }
    if let Some(at) = line.starts_with("thread '").then(|| line.find("panicked at")).flatten() {
        return &line[at..];
    }
    OPENINGS.iter().fold(line, |rest, opening| strip_prefix(rest, opening).map_or(rest, str::trim_ascii_start))
}

/// Drops PHP's ` in /app/Job.php:12`.
fn without_location(message: &str) -> &str {
    if !message.ends_with(|c: char| c.is_ascii_digit()) {
        return message;
    }
    match message.rsplit_once("in /") {
        Some((text, place)) if place.contains(".php") => text.trim_ascii_end(),
        _ => message,
    }
}

/// Splits a message where it quotes another exception: `send failed: java.io.IOException: closed`.
fn split_at_cause(message: &str) -> Option<(&str, &str)> {
    let prose = leading(head(message, 1000), |byte| byte != b'{');
    let mut word_starts = std::iter::once(0).chain(memchr::memchr_iter(b' ', prose.as_bytes()).map(|at| at + 1));
    word_starts.find_map(|at| {
        let before = message[..at].trim_ascii_end();
        let wrapper = match before.as_bytes().last() {
            None if at == 0 => "",
            Some(b's') => before.strip_suffix("nested exception is")?,
            Some(b'>') => before.strip_suffix("--->")?,
            Some(b':') => before.strip_suffix(':')?,
            Some(b'-') => before.strip_suffix(" -")?,
            _ => return None,
        };
        let (class, _) = class::split(&message[at..], false)?;
        (!class::is_generic(class)).then(|| (wrapper.trim_end_matches([' ', ';']), &message[at..]))
    })
}

/// `Order` from pydantic's `2 validation errors for Order`, whose count varies with the length of a list.
fn validated_model(message: &str) -> Option<&str> {
    let count = leading(message, |byte| byte.is_ascii_digit());
    message[count.len()..].strip_prefix(" validation error")?.trim_start_matches('s').strip_prefix(" for ")
}
