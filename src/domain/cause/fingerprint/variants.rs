//! Finds the words that are data because of how many others stand in their place.
//!
//! How many it takes depends on the `place`: three files' names are data, but three words in a sentence may be three
//! reasons.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{COMPLAINTS, FAULTS, IMPERSONAL, is_shouted, is_vocabulary};
use super::hint::{self, Leaning};
use super::pattern::{Digest, OPEN, WIDENED};
use super::place::{Place, Word, is_file_name, speaks_of_program, words_of};
use super::text::{Around, has_digit, hump_count, last_word, starts_with_any, words};
use super::vocabulary::Words;

/// More variants than a program has reasons or fields for in one message.
pub const MANY: usize = 50;
/// Enough that a list of fields, services or states would nearly always hold a common name.
const SEVERAL: usize = 6;
/// More than a program has names of any kind.
const COUNTLESS: usize = 500;
const FEW: usize = 3;

/// Common fields, states and operations, beyond those that masking knows.
const PROGRAM_NAMES: Words = Words::of(
    "age avatar bio birthday body color comment count discount gender height iban image label language level locale \
     mobile nickname note priority rank rating region score segment size source subject summary surname tag tax text \
     tier timezone unit vat website weight width paid sent done void held lost failed frozen ready create read update \
     delete list search export import refund payout capture cancel charge transfer login logout redis postgres kafka",
);
/// In a message with one of these, a preposition leads to a person.
const CORRESPONDENCE: Words = Words::of("deliver delivered delivery mailbox inbox notify invite invitation greeting");
/// What is said of a field.
const FIELD_VERDICTS: &[&str] = &[" is too ", " is invalid", " cannot be ", " can't be ", " should ", " differs"];

/// One fingerprint, or several that are merged already.
pub struct Row<'a> {
    /// Rows are compared only if they agree in this.
    pub heading: u64,
    pub pattern: &'a str,
    pub members: usize,
}

/// What the rest of the queue says of a word.
#[derive(Clone, Copy, PartialEq)]
pub enum Seen {
    AsValue,
    AsName,
    Never,
}

/// The distinct words in one place.
#[derive(Clone, Copy, Default)]
struct Tally {
    all: usize,
    values: usize,
    names: usize,
    /// Spelled as chosen names are: `north-star`, `ann.lee`.
    handles: usize,
    /// Spelled as a program's names are: `costCentre`, `on_hold`, `refunds`.
    identifiers: usize,
    capitalised: usize,
    documents: usize,
}

/// For each row, the words that are data.
pub fn data_words(rows: &[Row<'_>], seen: &dyn Fn(&str) -> Seen) -> Vec<Vec<Word>> {
    let mut tables = FxHashMap::<u64, Vec<usize>>::default();
    for (index, row) in rows.iter().enumerate() {
        tables.entry(row.heading).or_default().push(index);
    }
    let mut by_width = FxHashMap::<(u64, usize), Vec<Line>>::default();
    for &index in tables.values().filter(|table| table.len() > 1).flatten() {
        let line = Line::read(index, rows[index].pattern);
        by_width.entry((rows[index].heading, line.words.len())).or_default().push(line);
    }
    let judge = |seen: &dyn Fn(&str) -> Seen| {
        let mut found: Vec<_> = rows.iter().map(|_| Vec::new()).collect();
        for ((_, width), lines) in &by_width {
            (0..*width).for_each(|column| judge_column(rows, lines, column, seen, &mut found));
        }
        found
    };
    let found = judge(seen);
    // A tenant found in one error's URL is a value in other errors too, so judge again knowing those.
    let mut owners = FxHashSet::default();
    for (row, words) in rows.iter().zip(&found) {
        let named = words.iter().filter(|word| matches!(word.place, Place::Member | Place::Named | Place::Folder));
        owners.extend(named.map(|word| &row.pattern[word.range.clone()]).filter(|name| !name.contains(OPEN)));
    }
    if owners.is_empty() {
        return found;
    }
    judge(&|word| match seen(word) {
        Seen::Never if owners.contains(word) && !is_name(word) => Seen::AsValue,
        known => known,
    })
}

/// A row, read as words.
struct Line<'a> {
    row: usize,
    pattern: &'a str,
    words: Vec<Word>,
    /// A digest of the punctuation and the plain words. It is a sum, so that one word can be taken out in constant
    /// time.
    outline: u64,
}

impl<'a> Line<'a> {
    fn read(row: usize, pattern: &'a str) -> Self {
        let mut line = Self { row, pattern, words: words_of(pattern), outline: 0 };
        let (mut gaps, mut end) = (Digest::new(), 0);
        for (column, word) in line.words.iter().enumerate() {
            gaps.add(&pattern.as_bytes()[end..word.range.start]);
            gaps.add(&[0xff]);
            end = word.range.end;
            line.outline = line.outline.wrapping_add(line.share(column));
        }
        gaps.add(&pattern.as_bytes()[end..]);
        line.outline = line.outline.wrapping_add(gaps.value());
        line
    }

    fn text(&self, column: usize) -> &'a str {
        &self.pattern[self.words[column].range.clone()]
    }

    fn digest(&self, column: usize) -> Digest {
        let mut digest = Digest::new();
        digest.add_pattern(self.text(column));
        digest
    }

    fn share(&self, column: usize) -> u64 {
        if self.words[column].place == Place::Plain { self.digest(column).with(column as u64).value() } else { 0 }
    }

    /// A digest shared by the lines that agree in every plain word but the one in `column`.
    fn family(&self, column: usize) -> u64 {
        self.outline.wrapping_sub(self.share(column))
    }
}

fn judge_column(rows: &[Row], lines: &[Line], column: usize, seen: &dyn Fn(&str) -> Seen, found: &mut [Vec<Word>]) {
    if lines.iter().all(|line| line.text(column) == lines[0].text(column)) {
        return;
    }
    let (mut tallies, mut counted) = (FxHashMap::<u64, Tally>::default(), FxHashSet::default());
    for line in lines {
        let (family, text) = (line.family(column), line.text(column));
        if counted.insert(line.digest(column).with(family).value()) {
            tallies.entry(family).or_default().add(text, line.words[column].place, seen(text), rows[line.row].members);
        }
    }
    for line in lines {
        let Word { range, place } = &line.words[column];
        let (text, tally) = (line.text(column), tallies[&line.family(column)]);
        if tally.shows_data(*place, line.pattern)
            && seen(text) != Seen::AsName
            && may_be_data(text, *place, Around::new(line.pattern, range.start, range.end), tally)
        {
            found[line.row].push(Word { range: range.clone(), place: *place });
        }
    }
}

impl Tally {
    fn add(&mut self, text: &str, place: Place, seen: Seen, members: usize) {
        if text.contains(WIDENED) {
            // An already merged slot counts as two at most, so that it cannot outvote the words that were kept out of
            // it.
            self.all += members.min(2);
            self.values += 1;
            return;
        }
        self.all += 1;
        // A file with a date or an id in its name is no more the program's own than a document is.
        self.documents += usize::from(place == Place::Document || (place == Place::DataFile && is_stamped(text)));
        // With no cue before it, a dotted word is a qualified name.
        let is_cued = !matches!(place, Place::Plain | Place::Segment);
        self.handles += usize::from(text.contains('-') || (is_cued && text.contains('.')));
        if seen == Seen::AsValue && !is_vocabulary(text) {
            self.values += 1;
        } else if seen == Seen::AsName || is_name(text) {
            self.names += 1;
        } else {
            self.capitalised += usize::from(text.starts_with(char::is_uppercase) && !is_shouted(text));
            self.identifiers += usize::from(is_identifier(text));
        }
    }

    fn shows_data(self, place: Place, pattern: &str) -> bool {
        let Self { all, values, names, handles, identifiers, capitalised, documents } = self;
        // Among thousands of people, some are called Bill or Page.
        let has_few_names = (all >= MANY && names * 10 <= all) || (all >= COUNTLESS && names * 3 <= all);
        if has_few_names && (place != Place::Plain || identifiers * 3 <= all * 2) {
            return true;
        }
        let is_clean = names == 0 && identifiers * 2 <= all;
        let is_vouched_for = values > 0 && all > FEW;
        match place {
            Place::PrintedObject | Place::Document => all >= FEW,
            Place::DataFile => all >= SEVERAL || (all >= FEW && documents > 1),
            Place::Member => all >= FEW && names * 3 <= all,
            Place::Folder => all >= FEW && names * 3 <= all && (all >= SEVERAL || identifiers * 2 <= all),
            Place::Named => names * SEVERAL <= all && (all >= SEVERAL || (all >= FEW && values + handles > 0)),
            Place::Object => {
                let are_people = || handles > 0 || capitalised == all || CORRESPONDENCE.has_any_in(pattern);
                is_clean && (is_vouched_for || (all >= SEVERAL && are_people()))
            }
            Place::Subject | Place::Segment => is_clean && (is_vouched_for || (all >= SEVERAL && handles > 0)),
            Place::Plain => is_clean && all >= SEVERAL && (values + handles) * 3 >= all && !speaks_of_program(pattern),
        }
    }
}

/// Whether this word may go with the others in its place.
fn may_be_data(text: &str, place: Place, around: Around<'_>, tally: Tally) -> bool {
    match place {
        Place::PrintedObject | Place::Document | Place::Member | Place::Folder => true,
        Place::DataFile => !matches!(text.split('.').next(), Some("config" | "settings" | "schema" | "credentials")),
        _ if hint::leaning(around) == Leaning::Name => false,
        // A word that ends its clause may be the outcome, but one in the middle of a sentence is like its neighbours.
        _ if tally.all >= MANY && !around.ends_clause() && (place != Place::Plain || tally.all >= COUNTLESS) => {
            !COMPLAINTS.has(text)
        }
        _ if tally.values + tally.handles == 0 && tally.all < MANY && starts_with_any(around.after, FIELD_VERDICTS) => {
            false
        }
        Place::Plain if around.before.is_empty() && around.after.is_empty() => false,
        // What follows a colon and ends the clause is the reason, however it is spelled.
        Place::Plain if around.before.ends_with(": ") && around.ends_clause() && tally.all < MANY => false,
        _ => !is_name(text),
    }
}

/// Whether a word is likelier to name a field, a system or an outcome than a person or a tenant.
pub fn is_name(text: &str) -> bool {
    if text.starts_with(OPEN) {
        return false;
    }
    let last = last_word(text);
    let is_participle = last.len() > 5 && (last.ends_with("ed") || last.ends_with("ing"));
    let is_host = text.matches('.').count() > 1 && !text.contains(".co.");
    hint::may_name_cause(text)
        || hint::STATES.has(text)
        || is_vocabulary(text.strip_suffix('s').unwrap_or(text))
        || PROGRAM_NAMES.has(last)
        || IMPERSONAL.has(text)
        || words(text).any(|word| FAULTS.has(word))
        || is_participle
        || is_host
        || is_file_name(text)
        || text.split_once('.').is_some_and(|(first, _)| is_vocabulary(first.trim_end_matches('s')))
        || is_code(text)
}

fn is_stamped(file: &str) -> bool {
    file.contains(OPEN) && is_file_name(file)
}

/// `R01`, `40001`, `v2`: a digit that masking has left.
fn is_code(text: &str) -> bool {
    has_digit(text) && text.bytes().filter(u8::is_ascii_lowercase).count() < 2
}

fn is_identifier(text: &str) -> bool {
    hump_count(text) > 0 || text.contains('_') || text.ends_with('s')
}
