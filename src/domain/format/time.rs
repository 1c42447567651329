//! Moments and spans, as servers and operators write them.

use chrono::{DateTime, NaiveDate, SecondsFormat};

use super::json::Json;

/// Milliseconds: since 1970 for a moment, or a span.
pub type Millis = i64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// As seconds this is the year 5138, and as milliseconds 1973, so no real time is mistaken for the other unit.
const FIRST_EPOCH_IN_MILLIS: f64 = 1e11;
const END_OF_YEAR_9999: Millis = 253_402_300_800_000;

/// A server's time: ISO 8601 (UTC if it names no zone), or epoch seconds or milliseconds, quoted or not.
/// Zero and earlier are what servers write for "never", so they are unknown.
pub fn from_server(value: Json) -> Option<Millis> {
    let text = value.text();
    let moment = match Json::from_raw(&text).number() {
        Some(seconds) if seconds < FIRST_EPOCH_IN_MILLIS => (seconds * 1000.0).round() as Millis,
        Some(millis) => millis as Millis,
        None => parse_iso(&text, &|_| 0)?,
    };
    (1..END_OF_YEAR_9999).contains(&moment).then_some(moment)
}

/// An ISO 8601 date, with a time of any precision or none. Without a zone, `zone` gives the offset at a moment.
pub fn parse_iso(text: &str, zone: &dyn Fn(Millis) -> Millis) -> Option<Millis> {
    let (date, time) = text.trim().split_once(['T', 't', ' ']).unwrap_or((text.trim(), "00:00"));
    let (clock, offset) = time.find(['Z', 'z', '+', '-']).map_or((time, ""), |at| time.split_at(at));
    let (clock, fraction) = clock.trim().split_once(['.', ',']).unwrap_or((clock.trim(), ""));
    let [year, month, day] = numbers(date, '-').filter(|[year, ..]| *year >= 1000)?;
    let [hour, minute, second] = numbers(clock, ':')?;
    let millis = format!("{fraction:0<3}").get(..3)?.parse().ok()?;
    let wall_clock = NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)?
        .and_hms_milli_opt(hour, minute, second, millis)?
        .and_utc()
        .timestamp_millis();
    let offset = if offset.is_empty() { zone(wall_clock - zone(wall_clock)) } else { parse_offset(offset)? };
    Some(wall_clock - offset)
}

fn numbers(text: &str, separator: char) -> Option<[u32; 3]> {
    let mut numbers = [0; 3];
    for (position, part) in text.split(separator).enumerate() {
        *numbers.get_mut(position)? = part.parse().ok()?;
    }
    Some(numbers)
}

fn parse_offset(text: &str) -> Option<Millis> {
    if text.eq_ignore_ascii_case("z") {
        return Some(0);
    }
    let digits: u16 = format!("{:0<4}", text.get(1..)?.replace(':', "")).parse().ok()?;
    let offset = Millis::from(digits / 100) * HOUR + Millis::from(digits % 100) * MINUTE;
    Some(if text.starts_with('-') { -offset } else { offset })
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

/// The same as a clock that is `offset` ahead of UTC reads: `2027-01-02T01:59:12-05:00`.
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
        ] {
            assert_eq!(read(text), Some(MOMENT), "{text}");
        }
        assert_eq!(to_iso(MOMENT + 120), "2027-01-02T07:04:59.120Z");
    }

    #[test]
    fn a_missing_time_is_unknown_rather_than_1970() {
        for text in ["null", "0", "-1", r#""""#, r#""0001-01-01T00:00:00Z""#, r#""01/02/2027""#, "1e300"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn a_time_without_a_zone_is_read_in_the_operators() {
        assert_eq!(parse_iso("2027-01-02T02:04:59", &|_| -5 * HOUR), Some(MOMENT));
        assert_eq!(parse_iso("27-01-02", &|_| 0), None);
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
        assert_eq!(parse_iso(&to_iso_at(moment, 9 * HOUR), &|_| 0), Some(moment));
    }
}
