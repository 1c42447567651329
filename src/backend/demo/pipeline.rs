//! The demo's story: six hours of an online shop's orders, and twelve ways in which they failed.

use std::fmt::Write;

use crate::domain::cause::fingerprint::Fingerprint;
use crate::domain::format::json;
use crate::domain::format::time::{MINUTE, Millis, SECOND};
use crate::domain::letter::{Attempt, FetchedLetter, Identity, Letter};
use crate::domain::text::Text;

pub const QUEUES: [&str; 3] = ["orders", "billing", "notifications"];
const FIRST_ORDER: usize = 70_000;
/// Shorter than an hour, so that the sixth ends before now and still lies within the last real hour.
const STORY_HOUR: Millis = 56 * MINUTE;

#[derive(Clone, Copy)]
pub enum Healing {
    Healed,
    Mostly,
    ByReextracting,
    /// By a payload that says `GB`, or by re-extracting.
    ByFixing,
    Never,
}

struct Scenario {
    /// `{order}`, `{id}`, `{uuid}`, `{n}`, `{ms}` and `{email}` vary from letter to letter.
    error: &'static str,
    route: usize,
    /// How often it fails, in each of the last six hours, oldest first.
    weights: [u8; 6],
    healing: Healing,
}

/// Queue, source, target, handler and type.
const ROUTES: [(usize, &str, &str, &str, &str); 5] = [
    (0, "Shop", "Warehouse", "ShipOrder", "order"),
    (1, "Shop", "Payments", "ChargeCard", "payment"),
    (1, "Payments", "Ledger", "BookInvoice", "invoice"),
    (0, "Warehouse", "Carrier", "BookPickup", "shipment"),
    (2, "Shop", "Mailer", "SendReceipt", "receipt"),
];

const fn scenario(route: usize, weights: [u8; 6], healing: Healing, error: &'static str) -> Scenario {
    Scenario { error, route, weights, healing }
}

const VALIDATION: usize = 1;
const SCENARIOS: [Scenario; 12] = [
    scenario(
        1,
        [0, 0, 0, 0, 0, 186],
        Healing::Mostly,
        "TimeoutError: POST https://pay.example/v1/charges/ch_{id} timed out after {ms} ms",
    ),
    scenario(
        0,
        [0, 0, 24, 50, 40, 0],
        Healing::ByFixing,
        "ValidationError: shipping.country \"UK\" is not a valid ISO 3166-1 code (order {order})",
    ),
    scenario(0, [0, 60, 18, 0, 0, 0], Healing::Healed, "Error: connect ECONNREFUSED 10.2.0.{n}:5432"),
    scenario(1, [12, 18, 12, 12, 6, 0], Healing::Healed, "HTTPError: 429 Too Many Requests, retry after {n} s"),
    scenario(
        2,
        [12, 11, 12, 10, 0, 0],
        Healing::Never,
        "UniqueViolation: duplicate key value violates unique constraint \"invoices_order_key\"\nDETAIL: Key (order_id)=({order}) already exists.",
    ),
    scenario(
        0,
        [0, 22, 11, 0, 0, 0],
        Healing::Healed,
        "psycopg.errors.DeadlockDetected: deadlock detected, process {ms} waits on transaction {order}",
    ),
    scenario(0, [0, 0, 0, 0, 0, 27], Healing::Never, "TypeError: Cannot read properties of undefined (reading 'sku')"),
    scenario(2, [6, 5, 6, 4, 0, 0], Healing::Never, "HTTPError: 401 Unauthorized, the session {uuid} has expired"),
    scenario(4, [4, 4, 4, 3, 3, 0], Healing::ByReextracting, "NotFoundError: customer cus_{id} does not exist"),
    scenario(
        3,
        [0, 0, 7, 0, 0, 0],
        Healing::Healed,
        "HTTPError: 503 Service Unavailable from https://carrier.example/pickups/{order}",
    ),
    scenario(4, [1, 1, 1, 1, 1, 0], Healing::Never, "SMTPError: 550 5.1.1 mailbox {email} unavailable"),
    scenario(3, [0, 1, 0, 0, 1, 0], Healing::Never, "Error: expected <Pickup id={n}> got <b>nil</b>"),
];

const TENANTS: [&str; 12] = [
    "northwind",
    "fjordline",
    "acme",
    "brightside",
    "kumo",
    "larkspur",
    "tidewater",
    "oakhaven",
    "bluefin",
    "redmoor",
    "saltgrass",
    "quillon",
];
const CITIES: [&str; 6] = ["Tromsø", "Lyon", "São Paulo", "Leeds", "京都", "Graz"];
const COUNTRIES: [&str; 6] = ["NO", "FR", "BR", "GB", "JP", "AT"];

/// A letter's few facts, from which the rest of it is made.
#[derive(Clone, Copy)]
pub struct Failure {
    cause: usize,
    created_at: Millis,
    pub failed_at: Millis,
    pub replays: u32,
}

/// Oldest first.
pub fn history(count: usize, now: Millis) -> impl Iterator<Item = Failure> {
    let loads: [usize; 6] =
        std::array::from_fn(|hour| SCENARIOS.iter().map(|cause| usize::from(cause.weights[hour])).sum());
    (0..count).map(move |number| {
        // Busy hours take a larger part of the letters.
        let mut place =
            (number as f64 + roll(number, 1, 1000) as f64 / 1000.0) / count as f64 * loads.iter().sum::<usize>() as f64;
        let mut hour = 0;
        while hour < 5 && place >= loads[hour] as f64 {
            (place, hour) = (place - loads[hour] as f64, hour + 1);
        }
        let hours_in = hour as f64 + place / loads[hour] as f64;
        // Traffic comes in waves.
        let wave = (hours_in * 3.0).fract();
        let hours_in = hours_in + wave * (1.0 - wave) * (0.5 - wave) * 0.2;
        failure(number, hour, now - 2 * MINUTE - 6 * STORY_HOUR + (hours_in * STORY_HOUR as f64) as Millis)
    })
}

pub fn arrival(number: usize, now: Millis) -> Failure {
    failure(number, 5, now)
}

fn failure(number: usize, hour: usize, failed_at: Millis) -> Failure {
    let weights =
        SCENARIOS.iter().enumerate().flat_map(|(index, cause)| std::iter::repeat_n(index, cause.weights[hour].into()));
    let cause = weights.clone().nth(roll(number, 2, weights.count())).unwrap_or(0);
    Failure { cause, created_at: failed_at - 3 * MINUTE, failed_at, replays: 0 }
}

/// A message that is sent anew, and meets no trouble.
pub fn added(queue: &str, now: Millis) -> Option<Failure> {
    let cause = SCENARIOS.iter().position(|scenario| QUEUES[ROUTES[scenario.route].0] == queue)?;
    Some(Failure { cause, created_at: now, failed_at: now, replays: 0 })
}

/// The id of the cause that the demo shows as having come back.
pub fn returning_cause() -> Text {
    Fingerprint::of(&fill(SCENARIOS[0].error, 0)).id().into()
}

pub fn number_in(id: &str) -> Option<usize> {
    id.split('-').nth(1)?.parse::<usize>().ok()?.checked_sub(FIRST_ORDER)
}

impl Failure {
    pub fn queue(self) -> usize {
        ROUTES[SCENARIOS[self.cause].route].0
    }

    pub fn healing(self) -> Healing {
        SCENARIOS[self.cause].healing
    }

    pub fn id(self, number: usize) -> String {
        let order = FIRST_ORDER + number;
        if self.replays == 0 { format!("msg-{order}") } else { format!("msg-{order}-r{}", self.replays) }
    }

    pub fn letter(self, number: usize) -> FetchedLetter {
        let (queue, source, target, handler, kind) = ROUTES[SCENARIOS[self.cause].route];
        let error = Text::from(fill(SCENARIOS[self.cause].error, number));
        let is_transient = matches!(self.healing(), Healing::Healed | Healing::Mostly);
        let retries = 1 + roll(number, 3, if is_transient { 6 } else { 3 });
        let attempt = |left: usize| Attempt {
            failed_at: Some(self.failed_at - left as Millis * 20 * SECOND),
            error: Some(error.clone()),
        };
        let letter = Letter {
            identity: Identity {
                queue: QUEUES[queue].into(),
                id: self.id(number).into(),
                created_at: Some(self.created_at),
                failed_at: Some(self.failed_at),
                unread_stamps: None,
            },
            lineage: Some(format!("{number}@{}", self.created_at).into()),
            source: Some(source.into()),
            target: Some(target.into()),
            handler: Some(handler.into()),
            kind: Some(kind.into()),
            source_id: Some(fill("ord-{order}", number).into()),
            correlation_id: Some(fill("{uuid}", number).into()),
            reason: Some(if is_transient { "max_retries" } else { "rejected" }.into()),
            stack: Some(
                [
                    "    at ",
                    handler,
                    ".handle (src/handlers.ts:48:11)\n    at Consumer.dispatch (src/consumer.ts:112:9)",
                ]
                .concat()
                .into(),
            ),
            retries: Some(retries as u32),
            attempts: (0..retries).rev().map(attempt).collect(),
            headers: Some(
                fill(r#"{"content-type":"application/json","authorization":"Bearer demo{id}"}"#, number).into(),
            ),
            error: Some(error),
            ..Letter::default()
        };
        FetchedLetter { letter, payload: Some(self.payload(number, kind).into()), ..FetchedLetter::default() }
    }

    fn payload(self, number: usize, kind: &str) -> String {
        let is_northwind = roll(number, 4, 100) < if self.cause == VALIDATION { 98 } else { 6 };
        let tenant = TENANTS[if is_northwind { 0 } else { 1 + roll(number, 5, 11) * roll(number, 19, 11) / 10 }];
        let (order, city) = (FIRST_ORDER + number, CITIES[roll(number, 6, 6)]);
        if kind == "shipment" {
            return json::quote(&format!(
                "<pickup order=\"{order}\">\n  <tenant>{tenant}</tenant>\n  <city>{city}</city>\n</pickup>"
            ));
        }
        let country = if self.cause == VALIDATION { "UK" } else { COUNTRIES[roll(number, 6, 6)] };
        let item = |line: usize| {
            format!(
                r#"{{"sku":"SKU-{}","quantity":{}}}"#,
                100 + roll(number, 8 + line, 900),
                1 + roll(number, 12 + line, 5)
            )
        };
        let items: Vec<_> = (0..=roll(number, 16, 3)).map(item).collect();
        format!(
            r#"{{"orderId":{order},"tenant":"{tenant}","ledgerRef":{},"total":{}.{}0,{},"shipping":{{"city":"{city}","country":"{country}"}},"items":[{}]}}"#,
            9_007_199_254_740_993_u64 + 2 * number as u64,
            10 + roll(number, 17, 400),
            roll(number, 18, 10),
            fill(r#""email":"{email}","apiToken":"tok_{id}""#, number),
            items.join(","),
        )
    }
}

fn fill(template: &str, number: usize) -> String {
    let mut text = String::with_capacity(template.len() + 32);
    let hex = |salt| 0x1000 + roll(number, salt, 0xf000);
    let mut parts = template.split('{');
    text.extend(parts.next());
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or_default();
        _ = match name {
            "order" => write!(text, "{}{rest}", FIRST_ORDER + number),
            "id" => write!(text, "{}{:x}{:x}{rest}", 10 + number % 90, hex(20), hex(21)),
            "uuid" => write!(text, "{:x}{:x}-{:x}-4e1d-9a07-{:012x}{rest}", hex(22), hex(23), hex(24), number),
            "n" => write!(text, "{}{rest}", 2 + roll(number, 25, 58)),
            "ms" => write!(text, "{}{rest}", 3000 + roll(number, 26, 2000)),
            "email" => write!(text, "buyer{}@example.com{rest}", roll(number, 27, 90_000)),
            _ => write!(text, "{{{part}"),
        };
    }
    text
}

/// A number below `limit` that looks random, and is the same for the same order and `salt`.
fn roll(number: usize, salt: usize, limit: usize) -> usize {
    let mixed = (number as u64 * 64 + salt as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (((mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) % limit as u64) as usize
}
