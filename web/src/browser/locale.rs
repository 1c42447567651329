//! Numbers and times as the operator's browser writes them.

use std::cell::OnceCell;

use js_sys::{Array, Date, Function, Intl};
use wasm_bindgen::JsValue;

use super::options;
use crate::domain::format::time::{DAY, HOUR, MINUTE, Millis, SECOND};

#[derive(Clone, Copy)]
pub enum Precision {
    Exact,
    DayAndHour,
    Clock,
    Seconds,
    Date,
}

impl Precision {
    /// For `Intl.DateTimeFormat`. The zone is named because, on the night that clocks go back, two moments read 1:30.
    fn fields(self) -> &'static [(&'static str, &'static str)] {
        const YEAR: (&str, &str) = ("year", "numeric");
        const MONTH: (&str, &str) = ("month", "short");
        const DAY: (&str, &str) = ("day", "numeric");
        const HOUR: (&str, &str) = ("hour", "numeric");
        const MINUTE: (&str, &str) = ("minute", "2-digit");
        const SECOND: (&str, &str) = ("second", "2-digit");
        const ZONE: (&str, &str) = ("timeZoneName", "short");
        match self {
            Self::Exact => &[YEAR, MONTH, DAY, ("hour", "2-digit"), MINUTE, SECOND, ZONE],
            Self::DayAndHour => &[MONTH, DAY, HOUR, MINUTE, ZONE],
            Self::Clock => &[HOUR, MINUTE],
            Self::Seconds => &[HOUR, MINUTE, SECOND],
            Self::Date => &[MONTH, DAY],
        }
    }
}

thread_local! {
    static NUMBER: Function = Intl::NumberFormat::new(&Array::new(), &js_sys::Object::new()).format();
    /// By precision, then local and UTC. Each takes milliseconds to make.
    static TIMES: [[OnceCell<Function>; 2]; 5] = Default::default();
}

pub fn number(count: usize) -> String {
    NUMBER.with(|format| apply(format, count as f64))
}

/// "1 attempt", "2 attempts".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", number(count), if count == 1 { one } else { many })
}

/// "40 customers".
pub fn distinct_values(count: usize, name: &str) -> String {
    let one = name.to_lowercase();
    let many = match one.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        Some(stem) => format!("{stem}ies"),
        None if one.ends_with('s') => format!("{one} values"),
        None if ["x", "ch", "sh"].iter().any(|ending| one.ends_with(ending)) => format!("{one}es"),
        None => format!("{one}s"),
    };
    counted(count, &one, &many)
}

pub fn time(moment: Millis, precision: Precision, is_utc: bool) -> String {
    let make = || {
        let zone: &[_] = if is_utc { &[("timeZone", "UTC")] } else { &[] };
        Intl::DateTimeFormat::new(&Array::new(), &options(&[precision.fields(), zone].concat())).format()
    };
    TIMES.with(|formats| apply(formats[precision as usize][usize::from(is_utc)].get_or_init(make), moment as f64))
}

/// "4 s", "3 min", "2 h", "5 d".
pub fn span(span: Millis) -> String {
    let units = [(2 * DAY, DAY, "d"), (2 * HOUR, HOUR, "h"), (MINUTE, MINUTE, "min")];
    let (_, unit, name) = units.into_iter().find(|(least, ..)| span >= *least).unwrap_or((0, SECOND, "s"));
    format!("{} {name}", number((span.max(0) / unit) as usize))
}

pub fn age(moment: Option<Millis>, now: Millis) -> String {
    match moment {
        None => "unknown".into(),
        // A minute's difference between two clocks is not worth showing.
        Some(moment) if moment > now + MINUTE => format!("in {}", span(moment - now)),
        Some(moment) => format!("{} ago", span(now - moment)),
    }
}

pub fn size(bytes: usize) -> String {
    let (unit, name) =
        [(1_000_000, "MB"), (1000, "kB")].into_iter().find(|(unit, _)| bytes >= *unit).unwrap_or((1, "B"));
    format!("{} {name}", NUMBER.with(|format| apply(format, (bytes as f64 * 10.0 / unit as f64).round() / 10.0)))
}

pub fn zone_offset(moment: Millis) -> Millis {
    -(Date::new(&(moment as f64).into()).get_timezone_offset() as Millis) * MINUTE
}

fn apply(format: &Function, value: f64) -> String {
    format.call1(&JsValue::NULL, &value.into()).ok().and_then(|text| text.as_string()).unwrap_or_default()
}
