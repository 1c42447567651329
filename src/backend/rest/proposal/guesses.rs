//! What each field is usually called, and what its value is usually like. Keys are compared without case or separators.

use super::envelope::{Leaf, normalize, rank};
use crate::domain::format::json::Json;
use crate::domain::format::time;

/// Penalties. A key that matches only in part ranks below any whole name, and a nested key lower still.
const BY_PART: usize = 50;
const INNER: usize = 100;
/// An object with one of these keys only wraps an item's own fields.
const WRAPPERS: &str = "attributes node job task run execution item properties fields source value info metadata meta spec state status \
    timing";
const PAYLOADS: &str = "payload args arguments argument input inputs body data params parameters kwargs requestbody request message \
    messagebody rawmessage eventdata event content variables conf config value";
/// In an inner object, these keys could be about anything.
const VAGUE: &str =
    "type kind name url event task status state data value content config message request description args";
/// These keys hold an error only if their text sounds like one.
const PLAIN_TEXTS: &str = "message description detail result output";
const TROUBLE: &str = "error fail exception timeout timed refus denied invalid cannot couldnot unable exceed reject notfound \
    unavailable unauthori bounce killed";

pub struct Guess {
    pub field: &'static str,
    /// Whole keys, the likeliest first.
    names: &'static str,
    /// Parts of a key, the likeliest first. One that ends in `$` must end the key.
    parts: &'static str,
    /// Parts that rule a key out, unless it is among the names.
    never: &'static str,
    pub fits: fn(Json) -> bool,
}

/// In the order of choosing.
pub const GUESSES: [Guess; 13] = [
    Guess {
        field: "id",
        names: "id uuid jid jobid taskid messageid deliveryid runid executionid eventid incidentid externalid sid guid uid key token \
            jobkey workflowid name",
        parts: "id$ key$",
        never: "",
        fits: is_scalar,
    },
    Guess {
        field: "failedAt",
        names: "",
        parts: "fail died dead discard error finaliz finish ended end closed close stop complet done attempt deliver sent tried \
            incident updat modif timestamp occurred creat start time date at$",
        never: "next expir schedul due first deadline",
        fits: is_time,
    },
    Guess { field: "createdAt", names: "", parts: "creat insert", never: "", fits: is_time },
    Guess {
        field: "error",
        names: "errormessage lasterror lasterrormessage failedreason failurereason failuremessage exceptionmessage errormsg errortext \
            error errorserror errorsmessage exception excinfo failure incidentmessage reasonforincompletion errordescription \
            errordetails errors err statemessage statusmessage statusdetails statusreason reason responsebody response",
        parts: "error fail exception reason explanation cause",
        never: "type class name code id url node",
        fits: is_text,
    },
    Guess {
        field: "stack",
        names: "stacktrace stack backtrace traceback trace",
        parts: "stacktrace backtrace traceback stack$",
        never: "",
        fits: is_lines,
    },
    Guess {
        field: "queue",
        names: "queue queuename taskqueue taskqueuename topic topicname channel stream subscription queueaddress routingkey \
            destination endpoint endpointurl endpointid webhookurl targeturl url webhookid",
        parts: "queue$ topic$ stream$ channel$",
        never: "",
        fits: is_scalar,
    },
    Guess {
        field: "status",
        names: "status state statename statetype statecurrent statusname lifecyclestate phase deliverystatus executionstatus conclusion",
        parts: "status state$",
        never: "code message text reason",
        fits: is_word,
    },
    Guess {
        field: "type",
        names: "jobclass class klass tasktype messagetype eventtype taskname jobname worker kind task workflowtype typename workflowname \
            jobsignature classname displayname functionname eventname event type name jobtype dagid processdefinitionkey",
        parts: "eventtype$ taskid workflowname$ flowname$ templatename$ functionid$ flowid$ definitionid$",
        never: "",
        fits: is_name,
    },
    Guess {
        field: "retries",
        names: "attemptsmade attemptcount attempts attempt attemptnumber retrycount retried deliverycount receivecount trynumber \
            tries runcount executions errorcount failurecount retries",
        parts: "attempt retr tries trial",
        never: "max limit next delay interval remaining left timeout of$ id$",
        fits: is_count,
    },
    Guess {
        field: "code",
        names: "statuscode responsecode responsestatus httpstatus httpcode",
        parts: "statuscode$",
        never: "",
        fits: is_http_status,
    },
    Guess { field: "correlationId", names: "correlationid traceid", parts: "", never: "", fits: is_scalar },
    Guess { field: "headers", names: "headers requestheaders", parts: "", never: "", fits: is_object },
    Guess {
        field: "payload",
        names: PAYLOADS,
        parts: "payload$ parameters$ params$ args$ arguments$ input$ variables$ vars$",
        never: "",
        fits: is_present,
    },
];

/// A lower score is likelier. `error.message` also counts as `errormessage`, and as `error`.
pub fn score(leaf: &Leaf, guess: &Guess) -> Option<usize> {
    let (key, parents) = leaf.keys.split_last()?;
    let depth_of = |parents: &[String]| {
        parents.iter().map(|parent| if rank(WRAPPERS, parent).is_some() { 1 } else { INNER }).sum::<usize>()
    };
    let by_key = |key: &str| {
        let by_part =
            || Some(BY_PART + place_of_part(guess.parts, key).filter(|_| place_of_part(guess.never, key).is_none())?);
        rank(guess.names, key).or_else(by_part)
    };
    let joined = parents.split_last().and_then(|(parent, outer)| {
        let named =
            (guess.field != "id" && rank("name message", key).is_some()).then(|| rank(guess.names, parent)).flatten();
        let by_part = || by_key(&format!("{parent}{key}")).filter(|_| matches!(guess.field, "error" | "type"));
        Some(rank(guess.names, &format!("{parent}{key}")).or(named).or_else(by_part)? + depth_of(outer))
    });
    let is_own =
        depth_of(parents) < INNER || guess.field == "id" || (rank(VAGUE, key).is_none() && !is_within_payload(leaf));
    let alone = by_key(key)
        .or_else(|| by_value(leaf, guess.field))
        .filter(|_| is_own || (guess.field == "error" && !is_within_payload(leaf)));
    joined.into_iter().chain(alone.map(|score| score + depth_of(parents))).min()
}

pub fn is_within_payload(leaf: &Leaf) -> bool {
    leaf.keys.iter().rev().skip(1).any(|parent| rank(PAYLOADS, parent).is_some())
}

/// Scores a leaf by its value, where its key gives no hint.
fn by_value(leaf: &Leaf, field: &str) -> Option<usize> {
    let text = leaf.value.string()?;
    let is_trouble = text.contains(' ') && place_of_part(TROUBLE, &normalize(&text)).is_some();
    match field {
        "error" if is_trouble => Some(INNER - 10 + rank(PLAIN_TEXTS, leaf.key()).unwrap_or(9)),
        "error" if leaf.key() == "errorcode" || (leaf.key() == "status" && text.contains(' ')) => Some(INNER - 1),
        "status" if leaf.keys.len() == 1 => rank("failed failure dead errored", &normalize(&text)).map(|_| INNER - 1),
        _ => None,
    }
}

fn place_of_part(parts: &str, key: &str) -> Option<usize> {
    parts
        .split_whitespace()
        .position(|part| part.strip_suffix('$').map_or_else(|| key.contains(part), |end| key.ends_with(end)))
}

fn is_present(value: Json) -> bool {
    !value.is_null()
}

fn is_object(value: Json) -> bool {
    value.is_object()
}

fn is_scalar(value: Json) -> bool {
    value.string().is_some_and(|text| !text.is_empty()) || value.number().is_some()
}

fn is_text(value: Json) -> bool {
    value.string().is_some_and(|text| !text.is_empty()) && !is_time(value)
}

/// Excludes a worker's name such as `celery@w1`, and a generic word such as `job`.
fn is_name(value: Json) -> bool {
    is_text(value) && !value.raw().contains('@') && rank(WRAPPERS, &value.text()).is_none()
}

fn is_word(value: Json) -> bool {
    is_text(value) && value.raw().len() < 40 && value.count().is_none()
}

fn is_lines(value: Json) -> bool {
    is_text(value) || value.items().next().is_some_and(is_text)
}

fn is_count(value: Json) -> bool {
    value.count().is_some_and(|count| count < 100_000)
}

fn is_http_status(value: Json) -> bool {
    value.count().is_some_and(|code| (100..600).contains(&code))
}

fn is_time(value: Json) -> bool {
    const YEAR_2010: i64 = 1_262_304_000_000;
    time::from_server(value).is_some_and(|at| at > YEAR_2010)
}
