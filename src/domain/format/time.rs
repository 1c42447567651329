//! Moments and spans, as servers and operators write them.

use std::ops::Range;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat};

use super::json::Json;

/// Milliseconds: since 1970 for a moment, or a span.
pub type Millis = i64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// Epoch numbers are taken to be before this, the year 2286, so that their size tells their unit.
const LAST_EPOCH_SECOND: f64 = 1e10;
const END_OF_YEAR_9999: Millis = 253_402_300_800_000;

const DATES: [&str; 6] = ["%Y-%m-%d", "%Y/%m/%d", "%a, %d %B %Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y"];
const CLOCKS: [&str; 4] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// As HL7 writes them.
const COMPACT: [&str; 2] = ["%Y%m%d%H%M%S%.f", "%Y%m%d%H%M"];

/// A server's time: a date (UTC if it names no zone), or an epoch number in any unit from seconds to nanoseconds,
/// quoted or not. Servers write zero or earlier for "never", so those give `None`.
pub fn from_server(value: Json) -> Option<Millis> {
    let text = value.text();
    let is_compact = text.starts_with("20") && matches!(text.bytes().take_while(u8::is_ascii_digit).count(), 12 | 14);
    let moment = match Json::from_raw(&text).number().filter(|_| !is_compact) {
        Some(number) => {
            let per_second = [1.0, 1e3, 1e6, 1e9].into_iter().find(|unit| number / unit < LAST_EPOCH_SECOND)?;
            (number / (per_second / 1e3)).round() as Millis
        }
        None => parse_moment(&text, &|_| 0)?,
    };
    (1..END_OF_YEAR_9999).contains(&moment).then_some(moment)
}

/// A date, with a time or none. Without a zone of its own, `zone` gives the offset at a moment.
pub fn parse_moment(text: &str, zone: &dyn Fn(Millis) -> Millis) -> Option<Millis> {
    if let Ok(moment) = DateTime::parse_from_rfc3339(text) {
        return Some(moment.timestamp_millis());
    }
    let text = text.trim().replace('\u{202f}', " ");
    let (wall_clock, rest) = parse_wall_clock(&text).filter(|(time, _)| time.year() >= 1000)?;
    let wall_clock = wall_clock.and_utc().timestamp_millis();
    // Python's logs put a comma before the milliseconds.
    let (wall_clock, rest) =
        match rest.strip_prefix(',').and_then(|rest| Some((rest.get(..3)?.parse::<Millis>().ok()?, &rest[3..]))) {
            Some((millis, rest)) => (wall_clock + millis, rest),
            None => (wall_clock, rest),
        };
    Some(
        wall_clock - if rest.is_empty() { zone(wall_clock - zone(wall_clock)) } else { parse_zone(rest.trim_start())? },
    )
}

/// The day that a date without a time names.
pub fn parse_day(text: &str, zone: &dyn Fn(Millis) -> Millis) -> Option<Range<Millis>> {
    let date = DATES.iter().find_map(|format| NaiveDate::parse_from_str(text.trim(), format).ok())?;
    Some(parse_moment(&date.to_string(), zone)?..parse_moment(&date.succ_opt()?.to_string(), zone)?)
}

fn parse_wall_clock(text: &str) -> Option<(NaiveDateTime, &str)> {
    let Some((date, rest)) = DATES.iter().find_map(|format| NaiveDate::parse_and_remainder(text, format).ok()) else {
        return COMPACT.iter().find_map(|format| NaiveDateTime::parse_and_remainder(text, format).ok());
    };
    let clock = rest.trim_start_matches(['T', 't', ',', ' ']);
    let time = CLOCKS.iter().find_map(|format| NaiveTime::parse_and_remainder(clock, format).ok());
    Some(time.map_or((date.into(), rest), |(time, rest)| (date.and_time(time), rest)))
}

/// An offset, with any name after it. A name alone, such as `CST`, means several zones, and so is not read.
fn parse_zone(text: &str) -> Option<Millis> {
    let offset = ["Z", "z", "UTC", "GMT"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(text);
    let offset = offset.split([' ', '[']).next()?;
    if offset.is_empty() {
        return Some(0);
    }
    let (sign, digits) = offset.split_at_checked(1)?;
    let hours_length = digits.find(':').unwrap_or(digits.len().min(2));
    let (hours, minutes) = digits.split_at_checked(hours_length)?;
    let offset: FixedOffset = format!("{sign}{hours:0>2}:{:0>2}", minutes.trim_start_matches(':')).parse().ok()?;
    Some(Millis::from(offset.local_minus_utc()) * SECOND)
}

/// A span such as `90s`, `15m`, `1.5h`, `2 days` or `1w`.
pub fn parse_span(text: &str) -> Option<Millis> {
    let (amount, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let unit = match unit.to_ascii_lowercase().as_str() {
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
        "h" | "hr" | "hrs" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        "w" | "week" | "weeks" => 7 * DAY,
        _ => return None,
    };
    let amount = Json::from_raw(amount.trim()).number().filter(|amount| (0.0..1e6).contains(amount))?;
    Some((amount * unit as f64) as Millis)
}

/// `2027-01-02T06:59:12.345Z`, with the fraction only where there is one.
pub fn to_iso(moment: Millis) -> String {
    DateTime::from_timestamp_millis(moment).unwrap_or_default().to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

/// Like [`to_iso`], in a zone that is `offset` ahead of UTC: `2027-01-02T01:59:12-05:00`.
pub fn to_iso_at(moment: Millis, offset: Millis) -> String {
    let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / MINUTE);
    let zone = if offset == 0 { "Z".into() } else { format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60) };
    to_iso(moment + offset).replace('Z', &zone)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOMENT: Millis = 1_798_873_499_000;

    fn read(text: &str) -> Option<Millis> {
        from_server(Json::parse(text).unwrap())
    }

    #[test]
    fn every_spelling_of_a_server_time_is_the_same_moment() {
        for text in [
            "1798873499",
            "1798873499000",
            "1798873499000.4",
            r#""1798873499""#,
            r#""2027-01-02T07:04:59Z""#,
            r#""2027-01-02 07:04:59""#,
            r#""2027-01-02T07:04:59.000760+00:00""#,
            r#""2027-01-02T02:04:59-0500""#,
            r#""2027-01-02 12:34:59 +05:30""#,
            r#""2027-01-02T08:04:59+01""#,
            "1798873499000000",
            "1798873499000000123",
            r#""2027-01-02 07:04:59 UTC""#,
            r#""2027-01-02 07:04:59.000000001 +0000 UTC""#,
            r#""2027-01-02 02:04:59 -0500 EST m=+0.1""#,
            r#""2027-01-02T08:04:59+01:00[Europe/Paris]""#,
            r#""2027-01-02 07:04:59,000""#,
            r#""Sat, 02 Jan 2027 07:04:59 GMT""#,
            r#""Jan 2, 2027, 06:04:59 PM GMT+11""#,
            r#""20270102070459""#,
            "20270102070459",
            r#""20270102020459.000-0500""#,
        ] {
            assert_eq!(read(text), Some(MOMENT), "{text}");
        }
        assert_eq!(to_iso(MOMENT + 120), "2027-01-02T07:04:59.120Z");
    }

    #[test]
    fn a_missing_time_is_unknown_rather_than_1970() {
        for text in [
            "null",
            "0",
            "-1",
            r#""""#,
            r#""0001-01-01T00:00:00Z""#,
            r#""01/02/2027""#,
            r#""2027-01-02 06:59:12.123 EST""#,
            "1e300",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn a_time_without_a_zone_is_local() {
        assert_eq!(parse_moment("2027-01-02T02:04:59", &|_| -5 * HOUR), Some(MOMENT));
        assert_eq!(parse_moment("27-01-02", &|_| 0), None);
    }

    #[test]
    fn spans_take_short_and_long_units() {
        assert_eq!(parse_span("1.5H"), Some(90 * MINUTE));
        assert_eq!(parse_span("2 days"), Some(2 * DAY));
        assert_eq!([parse_span("1"), parse_span("h"), parse_span("1y")], [None; 3]);
    }

    #[test]
    fn a_time_in_a_zone_reads_back_as_the_same_moment() {
        let moment = 1_798_876_800_000;
        assert_eq!(to_iso_at(moment, -3 * HOUR - 30 * MINUTE), "2027-01-02T04:30:00-03:30");
        assert_eq!(parse_moment(&to_iso_at(moment, 9 * HOUR), &|_| 0), Some(moment));
    }
}
