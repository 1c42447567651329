//! Finds the fingerprints that are one cause, from the [`Evidence`] of the whole queue.
//!
//! Patterns that differ only in their slots are a family. A slot is judged by all the texts that its family has there.
//! Their number alone proves little, since twelve field names look much like twelve tenants.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fingerprint;
use super::context::is_vocabulary;
use super::evidence::{Evidence, NAME, SECRET, VALUE, digest, is_person};
use super::hint::{self, Leaning};
use super::pattern::{Digest, OPEN, WIDENED};
use super::place::{Place, words_of};
use super::slot::{PatternSlot, QUOTES, slots};
use super::variants::{MANY, Row, Seen, data_words};
use crate::domain::secret::HIDDEN;

/// How many merged patterns an unmerged fingerprint is compared with. The limit keeps the work linear.
const MOST_TEMPLATES: usize = 100;
const MOST_EXAMPLES: usize = 5;
/// A merged pattern is looked for among the combinations of this many slots.
const MOST_COMBINED_SLOTS: usize = 6;
/// A merger's id starts with a letter that is no hex digit, and so is never a fingerprint's.
const ID_PREFIX: &str = "m";
const MERGED_VALUE: &str = "‹value›";

/// Fingerprints that are one cause.
pub struct Likeness {
    pub id: String,
    pub pattern: String,
    /// Positions among the candidates.
    pub members: Vec<usize>,
    pub varies: Vec<String>,
}

/// A candidate's family, and its slots.
type Analysis = (Digest, Vec<PatternSlot>);

/// The distinct texts that a family has in one slot.
#[derive(Clone, Copy, Default)]
struct Variety {
    all: usize,
    values: usize,
    irregular: usize,
    people: usize,
    names: usize,
}

impl Variety {
    /// Whether a text may be taken for data because the others in its slot are.
    fn is_open(self, leaning: Leaning) -> bool {
        leaning != Leaning::Name && self.names * 3 <= self.all
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    /// Seen as a value elsewhere.
    Known,
    /// Unlike any name.
    Odd,
    /// Not spelled as names usually are.
    Irregular,
    Name,
    Unsure,
}

impl Evidence {
    fn slots(&self, fingerprint: &Fingerprint) -> Vec<PatternSlot> {
        let mut slots = slots(&fingerprint.pattern, &|text| self.roles(text) & VALUE != 0);
        // `KeyError: 'zip'` has its only cue in the class.
        if let Some(slot) = slots.first_mut().filter(|slot| slot.range.start == 0)
            && fingerprint.class.as_deref().is_some_and(hint::is_about_names)
        {
            slot.leaning = Leaning::Name;
        }
        slots
    }

    fn verdict(&self, slot: &str) -> Verdict {
        let text = slot.trim_matches(QUOTES);
        match self.roles(text) {
            VALUE if hint::STATES.has(text) => Verdict::Unsure,
            VALUE => Verdict::Known,
            0 if is_person(text) && text.split(' ').any(|part| self.facts(part) & VALUE != 0) => Verdict::Known,
            0 if hint::may_name_cause(text) => Verdict::Name,
            0 if hint::is_unlike_name(text) => Verdict::Odd,
            0 if hint::is_irregular(text) => Verdict::Irregular,
            0 => Verdict::Unsure,
            _ => Verdict::Name,
        }
    }

    /// Each candidate is a fingerprint and its kind. Only those with the same class, status and kind are merged.
    pub fn likenesses(&self, candidates: &[(&Fingerprint, usize)]) -> Vec<Likeness> {
        let mut found = self.alike_in_slots(candidates);
        found.retain(|likeness| likeness.members.len() > 1);
        let mut found = self.alike_in_words(candidates, found);
        // Two kinds may share a pattern, and so an id. Only the first keeps it.
        let mut taken = FxHashSet::default();
        found.retain_mut(|likeness| {
            likeness.pattern = likeness.pattern.replace(WIDENED, MERGED_VALUE);
            likeness.members.len() > 1 && taken.insert(digest(&likeness.id))
        });
        found
    }

    fn alike_in_slots(&self, candidates: &[(&Fingerprint, usize)]) -> Vec<Likeness> {
        let (families, tallies) = self.tally(candidates);
        let mut found = Vec::<Likeness>::new();
        let (mut positions, mut templates) = (FxHashMap::default(), FxHashMap::<u64, Vec<usize>>::default());
        let mut is_placed = vec![false; candidates.len()];
        for (member, (family, mut slots)) in families.into_iter().enumerate() {
            let (fingerprint, kind) = candidates[member];
            let (mut index, mut is_open) = (0, true);
            slots.retain(|slot| {
                let tally = tallies[&family.with(index).value()];
                let is_data = self.is_data(&fingerprint.pattern[slot.range.clone()], slot.leaning, tally);
                is_open &= !is_data || tally.is_open(slot.leaning);
                index += 1;
                is_data
            });
            if slots.is_empty() {
                continue;
            }
            let pattern = widened(&fingerprint.pattern, &slots, &|_| true);
            let identity = identity(fingerprint, &pattern);
            let position = *positions.entry(identity.with(kind as u64).value()).or_insert(found.len());
            if position == found.len() {
                found.push(Likeness { id: id_of(identity), pattern, members: Vec::new(), varies: Vec::new() });
            }
            let likeness = &mut found[position];
            let fillers: Vec<_> = slots.into_iter().map(|slot| &fingerprint.pattern[slot.range]).collect();
            self.join(likeness, member, &fillers);
            is_placed[member] = likeness.members.len() > 1;
            if let [first, _] = likeness.members[..] {
                is_placed[first] = true;
                templates
                    .entry(fingerprint.heading().with(kind as u64).value())
                    .or_default()
                    .extend(is_open.then_some(position));
            }
        }
        // A value that was not recognised has no slot, but may still fit the pattern of an existing merger.
        for (member, (fingerprint, kind)) in candidates.iter().enumerate().filter(|(member, _)| !is_placed[*member]) {
            let Some(templates) = templates.get(&fingerprint.heading().with(*kind as u64).value()) else { continue };
            for position in templates.iter().take(MOST_TEMPLATES) {
                if let Some(fillers) = fillers(&found[*position].pattern, &fingerprint.pattern)
                    && fillers.iter().all(|filler| self.may_be_value(filler))
                {
                    self.join(&mut found[*position], member, &fillers);
                    break;
                }
            }
        }
        found
    }

    /// The second pass, word by word, over the earlier likenesses and the candidates that are in none. A likeness that
    /// gains no member keeps its id.
    fn alike_in_words(&self, candidates: &[(&Fingerprint, usize)], earlier: Vec<Likeness>) -> Vec<Likeness> {
        let mut is_placed = vec![false; candidates.len()];
        earlier.iter().flat_map(|likeness| &likeness.members).for_each(|member| is_placed[*member] = true);
        let alone: Vec<_> = (0..candidates.len()).filter(|member| !is_placed[*member]).collect();
        let members_of = |row: usize| {
            earlier.get(row).map_or_else(|| std::slice::from_ref(&alone[row - earlier.len()]), |known| &known.members)
        };
        let rows: Vec<_> = (0..earlier.len() + alone.len())
            .map(|row| {
                let (fingerprint, kind) = candidates[members_of(row)[0]];
                let pattern = earlier.get(row).map_or(&fingerprint.pattern, |known| &known.pattern);
                Row {
                    heading: fingerprint.heading().with(kind as u64).value(),
                    pattern,
                    members: members_of(row).len(),
                }
            })
            .collect();
        let (mut found, mut positions) = (Vec::<(Likeness, Vec<usize>)>::new(), FxHashMap::default());
        for (row, words) in data_words(&rows, &|word| self.seen(word)).into_iter().enumerate() {
            if words.is_empty() && row >= earlier.len() {
                continue;
            }
            let (fingerprint, kind) = candidates[members_of(row)[0]];
            let pattern = with_widened(rows[row].pattern, &mut words.iter().map(|word| word.range.clone()));
            let identity = identity(fingerprint, &pattern);
            let position = *positions.entry(identity.with(kind as u64).value()).or_insert(found.len());
            if position == found.len() {
                let likeness = Likeness { id: id_of(identity), pattern, members: Vec::new(), varies: Vec::new() };
                found.push((likeness, Vec::new()));
            }
            let (likeness, parts) = &mut found[position];
            parts.push(row);
            likeness.members.extend(members_of(row));
            let examples = earlier.get(row).into_iter().flat_map(|known| &known.varies).map(String::as_str);
            // A printed object is too long for an example, and may hold what a payload's mask hides.
            let words = words.iter().filter(|word| word.place != Place::PrintedObject);
            for example in examples.chain(words.map(|word| &rows[row].pattern[word.range.clone()])) {
                self.add_example(&mut likeness.varies, example);
            }
        }
        let mut earlier: Vec<_> = earlier.into_iter().map(Some).collect();
        let unless_unchanged = |(likeness, parts): (Likeness, Vec<usize>)| match parts[..] {
            [only] => earlier.get_mut(only).and_then(Option::take),
            _ => Some(likeness),
        };
        found.into_iter().filter_map(unless_unchanged).collect()
    }

    fn seen(&self, word: &str) -> Seen {
        match self.roles(word) {
            VALUE if !hint::STATES.has(word) => Seen::AsValue,
            0 | VALUE => Seen::Never,
            _ => Seen::AsName,
        }
    }

    /// Reads each candidate, and counts what each slot of each family holds.
    fn tally(&self, candidates: &[(&Fingerprint, usize)]) -> (Vec<Analysis>, FxHashMap<u64, Variety>) {
        let (mut families, mut tallies) = (Vec::new(), FxHashMap::<u64, Variety>::default());
        let mut seen = FxHashSet::default();
        for (fingerprint, kind) in candidates {
            let slots = self.slots(fingerprint);
            let family = identity(fingerprint, &widened(&fingerprint.pattern, &slots, &|_| true)).with(*kind as u64);
            for (index, slot) in slots.iter().enumerate() {
                let (place, text) = (family.with(index as u64), &fingerprint.pattern[slot.range.clone()]);
                if seen.insert(place.with(digest(text)).value()) {
                    let (tally, verdict) = (tallies.entry(place.value()).or_default(), self.verdict(text));
                    tally.all += 1;
                    tally.values += usize::from(matches!(verdict, Verdict::Known | Verdict::Odd));
                    tally.irregular += usize::from(verdict == Verdict::Irregular);
                    tally.people += usize::from(is_person(text));
                    tally.names += usize::from(verdict == Verdict::Name);
                }
            }
            families.push((family, slots));
        }
        (families, tallies)
    }

    fn is_data(&self, text: &str, leaning: Leaning, tally: Variety) -> bool {
        let Variety { all, values, irregular, people, names } = tally;
        if all < 2 {
            return false;
        }
        let verdict = self.verdict(text);
        let is_proven = verdict == Verdict::Known && values >= 2 && !is_vocabulary(text);
        // `Unit Cost` looks like a person too, so the slot needs a sure value such as `Zoë Chen`, or many such names.
        let is_among_people = names == 0 && people > 0 && (values > 0 || people >= 8);
        if is_among_people && (leaning != Leaning::Name || people >= 8) && (verdict == Verdict::Odd || is_person(text))
        {
            return true;
        }
        if verdict == Verdict::Name || !tally.is_open(leaning) {
            return is_proven;
        }
        let has_no_name = names == 0;
        is_proven
            || (has_no_name && all >= MANY)
            || if leaning == Leaning::Value {
                values * 3 >= all
                    || (has_no_name && all >= 3 && (values + irregular > 0 || (all >= 6 && text.starts_with(QUOTES))))
            } else {
                (values >= 2 && values * 2 >= all && !is_vocabulary(text))
                    || (has_no_name && text.starts_with(QUOTES) && values + irregular >= 4)
            }
    }

    fn may_be_value(&self, text: &str) -> bool {
        match self.verdict(text) {
            Verdict::Known => true,
            Verdict::Odd => !text.is_empty(),
            Verdict::Name => false,
            _ => hint::is_full_name(text) || !(text.contains(' ') || text.ends_with("ed") || text.ends_with("ing")),
        }
    }

    fn join(&self, likeness: &mut Likeness, member: usize, fillers: &[&str]) {
        likeness.members.push(member);
        for filler in fillers {
            self.add_example(&mut likeness.varies, filler);
        }
    }

    fn add_example(&self, examples: &mut Vec<String>, slot: &str) {
        let text = slot.trim_matches(QUOTES);
        let is_secret = |part: &str| self.facts(part) & SECRET != 0;
        if examples.len() < MOST_EXAMPLES
            && !(text.is_empty() || text.contains([OPEN, WIDENED]) || text.contains(HIDDEN))
            && !(is_secret(text) || text.split([' ', '.']).any(is_secret))
            && !examples.iter().any(|example| example == text)
        {
            examples.push(text.into());
        }
    }

    /// Whether the fingerprint has one word, not known as a name, wherever a merger's pattern has a value.
    pub fn fills(&self, fingerprint: &Fingerprint, pattern: &str) -> bool {
        let fillers = fillers(&pattern.replace(MERGED_VALUE, &WIDENED.to_string()), &fingerprint.pattern);
        fillers.is_some_and(|fillers| fillers.iter().all(|word| !word.contains(' ') && self.facts(word) & NAME == 0))
    }

    /// Whether `id` is that of a merged pattern which fits the fingerprint, even if its other members are not loaded.
    pub fn fits(&self, fingerprint: &Fingerprint, id: &str) -> bool {
        if !id.starts_with(ID_PREFIX) {
            return false;
        }
        let mut slots = self.slots(fingerprint);
        slots.retain(|slot| match self.verdict(&fingerprint.pattern[slot.range.clone()]) {
            Verdict::Known => true,
            verdict => verdict != Verdict::Name && slot.leaning != Leaning::Name,
        });
        slots.truncate(MOST_COMBINED_SLOTS);
        (1..1 << slots.len()).any(|chosen: usize| {
            id_of(identity(fingerprint, &widened(&fingerprint.pattern, &slots, &|at| chosen >> at & 1 == 1))) == id
        }) || fits_by_words(fingerprint, id)
    }
}

fn fits_by_words(fingerprint: &Fingerprint, id: &str) -> bool {
    let (plain, mut placed): (Vec<_>, Vec<_>) =
        words_of(&fingerprint.pattern).into_iter().partition(|word| word.place == Place::Plain);
    placed.truncate(MOST_COMBINED_SLOTS);
    let gives_id = |ranges: &mut dyn Iterator<Item = Range<usize>>| {
        id_of(identity(fingerprint, &with_widened(&fingerprint.pattern, ranges))) == id
    };
    let is_free = |range: &Range<usize>| !hint::may_name_cause(&fingerprint.pattern[range.clone()]);
    placed.retain(|word| is_free(&word.range));
    plain.into_iter().any(|word| is_free(&word.range) && gives_id(&mut std::iter::once(word.range)))
        || (1..1 << placed.len()).any(|chosen: usize| {
            let chosen = placed.iter().enumerate().filter(|(at, _)| chosen >> at & 1 == 1);
            gives_id(&mut chosen.map(|(_, word)| word.range.clone()))
        })
}

fn widened(pattern: &str, slots: &[PatternSlot], is_chosen: &dyn Fn(usize) -> bool) -> String {
    let chosen = slots.iter().enumerate().filter(|(index, _)| is_chosen(*index));
    with_widened(pattern, &mut chosen.map(|(_, slot)| slot.range.clone()))
}

fn with_widened(pattern: &str, ranges: &mut dyn Iterator<Item = Range<usize>>) -> String {
    let (mut result, mut copied_to) = (String::with_capacity(pattern.len()), 0);
    for range in ranges {
        result.push_str(&pattern[copied_to..range.start]);
        result.push(WIDENED);
        copied_to = range.end;
    }
    result + &pattern[copied_to..]
}

/// The texts that `pattern` has in the widened slots of `template`, if the two agree everywhere else.
fn fillers<'a>(template: &str, pattern: &'a str) -> Option<Vec<&'a str>> {
    let (start, mut template) = template.split_once(WIDENED)?;
    let (mut rest, mut fillers) = (pattern.strip_prefix(start)?, Vec::new());
    while let Some((fixed, later)) = template.split_once(WIDENED) {
        let (filler, after) = rest.split_once(fixed)?;
        fillers.push(filler);
        (rest, template) = (after, later);
    }
    fillers.push(rest.strip_suffix(template)?);
    Some(fillers)
}

fn identity(fingerprint: &Fingerprint, pattern: &str) -> Digest {
    let mut digest = fingerprint.heading();
    digest.add_pattern(pattern);
    digest
}

fn id_of(identity: Digest) -> String {
    [ID_PREFIX, &identity.hex(12)].concat()
}
