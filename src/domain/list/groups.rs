//! Letters gathered into groups, with what a group's row says of them.

use std::cmp::Ordering;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::arrangement::Arrangement;
use super::histogram::Zoom;
use super::sort::{GroupColumn, Sort};
use crate::domain::cause::{Cause, CauseRef};
use crate::domain::format::time::{HOUR, MINUTE, Millis};
use crate::domain::inventory::{Entry, Facet, Inventory, Slot, Symbol};
use crate::domain::letter::Category;
use crate::domain::text::{Choice, Text, natural, sorted};

pub const TREND_BARS: usize = 20;
/// A group is failing now if it has had this many failures within `LATELY`.
const FEWEST_WHEN_FAILING: usize = 3;
const LATELY: Millis = 10 * MINUTE;
/// It has stopped once it has been quiet for this long, and for several times its usual gap.
const LEAST_QUIET: Millis = 2 * MINUTE;
const QUIET_GAPS: Millis = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    /// One cause at one destination: queue, target and handler.
    #[default]
    Cause,
    CauseAcrossQueues,
    Queue,
    Class,
    Category,
    Nothing,
}

impl Choice for Grouping {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Cause, "cause", "cause"),
        (Self::CauseAcrossQueues, "cause-across-queues", "cause across queues"),
        (Self::Queue, "queue", "queue"),
        (Self::Class, "class", "error class"),
        (Self::Category, "category", "category"),
        (Self::Nothing, "none", "nothing"),
    ];
}

/// A group's identity, which lasts through refreshes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GroupKey {
    cause: Option<CauseRef>,
    symbols: [Symbol; 3],
    /// When the hour began.
    pub hour: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Badge {
    /// Not seen until the last hour, in a list that goes back further.
    New,
    /// At least twice as frequent in the last hour as before.
    Rising,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub key: GroupKey,
    pub cause: Option<Arc<Cause>>,
    /// For a group that is not a cause.
    pub title: String,
    /// `None` where the letters have several.
    pub destination: Option<Text>,
    pub count: usize,
    /// `None` where the letters have several.
    pub category: Option<Category>,
    pub last_hour: usize,
    /// How many new failures it has had lately, and the times of the first and the last.
    lately: Option<(usize, Millis, Millis)>,
    pub first_seen: Option<Millis>,
    pub last_seen: Option<Millis>,
    /// Counts over the time that the histogram shows.
    pub trend: [u32; TREND_BARS],
    pub badge: Option<Badge>,
}

pub struct Group {
    pub summary: Summary,
    pub letters: Vec<Slot>,
}

/// The time that a list covers, and the zone in which its hours begin.
#[derive(Clone, Copy)]
pub struct Period {
    pub start: Millis,
    pub now: Millis,
    pub zone_offset: Millis,
    pub zoom: Zoom,
}

impl Period {
    pub fn shown_from(self) -> Millis {
        self.zoom.span().map_or(self.start, |span| self.now - span)
    }
}

pub fn gather(slots: &[Slot], inventory: &Inventory, arrangement: &Arrangement, period: Period) -> Vec<Group> {
    let mut positions: FxHashMap<GroupKey, usize> = FxHashMap::default();
    let mut groups: Vec<Group> = Vec::new();
    let mut queues: Vec<Symbol> = Vec::new();
    let field = arrangement.group_path.as_ref().and_then(|path| inventory.field(path));
    for (slot, entry) in slots.iter().filter_map(|slot| Some((*slot, inventory.get(*slot)?))) {
        let mut key = key_of(entry, inventory, arrangement, period);
        if let Some(field) = field {
            let symbol = field.symbol(slot);
            (key.cause, key.symbols) =
                (None, [symbol.unwrap_or_default(), Symbol::nth(symbol.is_none().into()), Symbol::ABSENT]);
        }
        let position = *positions.entry(key).or_insert_with(|| {
            let mut summary = Summary::new(key, entry, inventory, arrangement);
            if let Some(field) = field {
                summary.title = field.value(slot).label().into();
            }
            groups.push(Group { summary, letters: Vec::new() });
            queues.push(entry.symbol(Facet::Queue));
            groups.len() - 1
        });
        let group = &mut groups[position];
        group.letters.push(slot);
        group.summary.add(entry, period);
        if queues[position] != entry.symbol(Facet::Queue) {
            group.summary.destination = None;
        }
    }
    for group in groups.iter_mut().filter(|_| !arrangement.is_split_by_hour) {
        group.summary.badge = group.summary.earned_badge(period);
    }
    sorted(groups, |a, b| a.summary.compare(&b.summary, arrangement.group_sort))
}

impl GroupKey {
    /// The group of a letter's cause at its destination, or across queues.
    pub fn of_cause(entry: &Entry, inventory: &Inventory, is_across_queues: bool) -> Self {
        let symbols = [Facet::Queue, Facet::Target, Facet::Handler]
            .map(|facet| if is_across_queues { Symbol::ABSENT } else { entry.symbol(facet) });
        Self { cause: Some(inventory.causes().shown_as(entry.cause)), symbols, hour: None }
    }
}

fn key_of(entry: &Entry, inventory: &Inventory, arrangement: &Arrangement, period: Period) -> GroupKey {
    let only =
        |facet| GroupKey { symbols: [entry.symbol(facet), Symbol::ABSENT, Symbol::ABSENT], ..GroupKey::default() };
    let key = match arrangement.grouping {
        Grouping::Cause => GroupKey::of_cause(entry, inventory, false),
        Grouping::CauseAcrossQueues => GroupKey::of_cause(entry, inventory, true),
        Grouping::Queue => only(Facet::Queue),
        Grouping::Class => only(Facet::Class),
        Grouping::Category => only(Facet::Category),
        Grouping::Nothing => GroupKey::default(),
    };
    let hour = entry.failed_at.filter(|_| arrangement.is_split_by_hour);
    GroupKey { hour: hour.map(|at| at - (at + period.zone_offset).rem_euclid(HOUR)), ..key }
}

impl Summary {
    fn new(key: GroupKey, first: &Entry, inventory: &Inventory, arrangement: &Arrangement) -> Self {
        let (letter, grouping) = (&first.letter, arrangement.grouping);
        let is_at_destination = grouping == Grouping::Cause && key.cause.is_some();
        let destination = if is_at_destination { letter.destination() } else { letter.identity.queue.clone() };
        let title = match grouping {
            Grouping::Queue => &letter.identity.queue,
            Grouping::Class => inventory.text(first, Facet::Class).map_or("No error class", |class| class),
            Grouping::Category => first.category.label(),
            _ => "",
        };
        Self {
            key,
            cause: key.cause.map(|cause| inventory.causes().get(cause).clone()),
            title: title.into(),
            destination: Some(destination),
            count: 0,
            category: Some(first.category),
            last_hour: 0,
            lately: None,
            first_seen: None,
            last_seen: None,
            trend: [0; TREND_BARS],
            badge: None,
        }
    }

    fn add(&mut self, entry: &Entry, period: Period) {
        self.count += 1;
        self.category = self.category.filter(|category| *category == entry.category);
        let Some(failed_at) = entry.failed_at else { return };
        self.last_hour += usize::from(failed_at >= period.now - HOUR);
        self.first_seen = Some(self.first_seen.map_or(failed_at, |first| first.min(failed_at)));
        self.last_seen = self.last_seen.max(Some(failed_at));
        if failed_at >= period.now - LATELY && !entry.is_return {
            let (count, first, last) = self.lately.unwrap_or((0, failed_at, failed_at));
            self.lately = Some((count + 1, first.min(failed_at), last.max(failed_at)));
        }
        let from = period.shown_from();
        let bar = (failed_at - from) * TREND_BARS as Millis / (period.now - from).max(1);
        self.trend[bar.clamp(0, TREND_BARS as Millis - 1) as usize] += u32::from(failed_at >= from);
    }

    /// Failures a minute, if it is failing now.
    pub fn rate(&self, now: Millis) -> Option<f64> {
        let span = (now - self.first_seen?).clamp(MINUTE, LATELY);
        let (count, first, last) = self.lately.filter(|(count, ..)| *count >= FEWEST_WHEN_FAILING)?;
        let usual_gap = (last - first) / (count as Millis - 1);
        (now - last <= LEAST_QUIET.max(QUIET_GAPS * usual_gap)).then(|| count as f64 * MINUTE as f64 / span as f64)
    }

    fn earned_badge(&self, period: Period) -> Option<Badge> {
        /// Fewer than this can double by chance.
        const FEWEST_TO_RISE: usize = 10;
        let hours_from = |start: Millis| (period.now - HOUR - start) as f64 / HOUR as f64;
        let earlier = self.count - self.last_hour;
        if hours_from(period.start) < 1.0 || self.last_hour == 0 {
            None
        } else if self.first_seen? >= period.now - HOUR {
            Some(Badge::New)
        } else {
            let earlier_rate = earlier as f64 / hours_from(self.first_seen?);
            let is_rising = self.last_hour >= FEWEST_TO_RISE && self.last_hour as f64 >= 2.0 * earlier_rate;
            is_rising.then_some(Badge::Rising)
        }
    }

    pub fn describe(&self) -> String {
        self.cause.as_ref().map_or_else(|| self.title.clone(), |cause| cause.describe())
    }

    fn compare(&self, other: &Self, sort: Sort<GroupColumn>) -> Ordering {
        let order = match sort.column {
            GroupColumn::Count => other.count.cmp(&self.count),
            GroupColumn::Category => self.category.map(Category::label).cmp(&other.category.map(Category::label)),
            GroupColumn::Cause => natural(&self.describe(), &other.describe()),
            GroupColumn::Destination => natural(
                self.destination.as_deref().unwrap_or_default(),
                other.destination.as_deref().unwrap_or_default(),
            ),
            GroupColumn::LastHour => other.last_hour.cmp(&self.last_hour),
            GroupColumn::FirstSeen => other.first_seen.cmp(&self.first_seen),
            GroupColumn::LastSeen => other.last_seen.cmp(&self.last_seen),
        };
        (if sort.is_reversed { order.reverse() } else { order }).then(other.count.cmp(&self.count))
    }
}
