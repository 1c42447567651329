//! Splits a pattern into words, and says what kind of place each stands in.

use std::ops::Range;

use super::context::{DEMANDS, NAME_CUES, PARTICLES, SUBJECTS, is_complaint, is_vocabulary};
use super::pattern::{CLOSE, OPEN, Piece, WIDENED, pieces};
use super::text::{bracketed_len, head, is_unspaced, last_word, quotation, tail};
use super::vocabulary::Words;

/// Extensions of files that people upload. A program seldom depends on one by name.
const DOCUMENTS: Words =
    Words::of("pdf png jpg jpeg gif webp heic tif tiff svg doc docx xls xlsx ppt pptx odt rtf mp3 mp4 mov wav eml dcm");
/// Extensions of files that may be either uploads or the program's own.
const DATA_FILES: Words = Words::of("csv tsv json jsonl ndjson xml txt dat bin parquet avro gz tgz tar zip");
const PROGRAM_FILES: Words = Words::of("html htm js ts py rb php yml yaml toml sql erb hbs so dll jar proto avsc xsd");
const OBJECT_STORES: Words = Words::of("s3 s3a gs az abfs abfss wasb wasbs oss hdfs");
/// Nouns that are followed by a name that someone chose, as in `team acme`.
const NAMED: Words = Words::of(
    "user username login uid handle slug team channel mailbox domain sender repo repository project site folder \
     shopper buyer author assignee assign notify invite \
     benutzer kunde mandant utilisateur usuario usuário cliente utente gebruiker klant użytkownik Пользователь \
     пользователь пользователя ユーザー 用户 사용자",
);
/// Keys whose values name a kind or an outcome.
const KINDS: Words = Words::of("type kind status state code reason event action error result name");
const PREPOSITIONS: Words = Words::of("for to of from by in für von van pour para di de en");
/// After these, `to` begins a verb.
const ATTEMPTS: Words = Words::of(
    "failed fail fails failure unable able not trying tried attempt attempted attempting permission allowed \
     permitted authorized forbidden refused refusing due",
);
/// A message with one of these is about the program's own parts, so a word after a preposition names such a part.
const PROGRAM_TALK: Words = Words::of(
    "field column property attribute parameter argument value values type format mapping handler listener \
     subscriber route method missing required invalid unknown unsupported connect connecting connection waiting \
     resolve call calling response reply transition move change convert cast exception consumer registered step stage job task timed timeout upstream service \
     feld pflichtfeld spalte wert fehlt champ colonne valeur manquant campo columna coluna valor falta veld",
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The inside of `#<Order id: 7, note: "rush">`.
    PrintedObject,
    Document,
    DataFile,
    /// A folder above a file.
    Folder,
    /// `acme` in `/accounts/acme/contacts`.
    Member,
    /// Any other part of a path or a compound key.
    Segment,
    /// `acme` in `team acme`.
    Named,
    /// After `customer` or in `x = "…"`, where a field or a setting may stand as well.
    Subject,
    /// After a preposition.
    Object,
    Plain,
}

pub struct Word {
    pub range: Range<usize>,
    pub place: Place,
}

pub fn words_of(pattern: &str) -> Vec<Word> {
    let mut words = Vec::<Word>::new();
    let mut is_about_program = None;
    let mut at = 0;
    while let Some(c) = pattern[at..].chars().next() {
        if let Some(word) = enclosed(pattern, at, c) {
            at = word.range.end;
            words.push(word);
            continue;
        }
        if !is_letter(c) {
            at += c.len_utf8();
            continue;
        }
        let range = at..at + name_len(&pattern[at..]);
        at = range.end;
        let place = match file_place(pattern, &range).unwrap_or_else(|| place_after(pattern, &words, &range)) {
            Place::Object if *is_about_program.get_or_insert_with(|| speaks_of_program(pattern)) => Place::Plain,
            place => place,
        };
        if matches!(place, Place::Document | Place::DataFile) {
            mark_folders(pattern, &mut words, range.start);
        }
        words.push(Word { range, place });
    }
    words
}

pub fn is_file_name(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, end)| DOCUMENTS.has(end) || DATA_FILES.has(end) || PROGRAM_FILES.has(end))
}

pub fn speaks_of_program(pattern: &str) -> bool {
    // The names of placeholders are not the error's words.
    pieces(pattern).filter_map(Piece::text).any(|text| PROGRAM_TALK.has_any_in(text))
}

/// A printed object or a quoted file name, which is one word whatever spaces it holds.
fn enclosed(pattern: &str, at: usize, first: char) -> Option<Word> {
    let rest = &pattern[at..];
    if matches!(first, '"' | '\'' | '“') && !pattern[..at].ends_with(char::is_alphanumeric) {
        let (name, _) = quotation(head(rest, 80))?;
        let start = at + first.len_utf8();
        let is_file = DOCUMENTS.has(name.rsplit_once('.')?.1) && !name.contains(['/', '\\', ':']);
        return (is_file && !is_complaint(name))
            .then(|| Word { range: start..start + name.len(), place: Place::Document });
    }
    if !(rest.starts_with("#<") || rest.starts_with("%{")) {
        return None;
    }
    let end = bracketed_len(&rest[1..])?;
    let start = if first == '#' { rest[..end].find(' ')? + 1 } else { 2 };
    let reports = KINDS.has_any_in(&rest[..end]) || is_complaint(&rest[..end]) || rest[..start].contains("Error");
    (!reports && rest[start..end].contains([':', '=']))
        .then(|| Word { range: at + start..at + end, place: Place::PrintedObject })
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | OPEN | CLOSE | WIDENED)
}

fn word_len(text: &str) -> usize {
    let starts_unspaced = text.starts_with(is_unspaced);
    let mut len = 0;
    for (at, c) in text.char_indices() {
        if is_letter(c) && is_unspaced(c) == starts_unspaced {
            len = at + c.len_utf8();
        } else if at > len || !matches!(c, '-' | '.' | '\'' | '’' | '%' | '+') {
            break;
        }
    }
    len
}

/// The length of a word, or of a run of capitalised ones such as `Omar de la Cruz`.
fn name_len(text: &str) -> usize {
    let is_proper = |word: &str| word.starts_with(char::is_uppercase) && !is_vocabulary(word) && !NAMED.has(word);
    let mut len = word_len(text);
    if !is_proper(&text[..len]) {
        return len;
    }
    let mut scanned = len;
    while let Some(rest) = text[scanned..].strip_prefix(' ') {
        let word = &rest[..word_len(rest)];
        scanned += 1 + word.len();
        if is_proper(word) {
            len = scanned;
        } else if !PARTICLES.has(word) {
            break;
        }
    }
    len
}

/// What stands before a word in the same path or URL.
fn path_before(pattern: &str, start: usize) -> &str {
    tail(&pattern[..start], 200).rsplit([' ', '"', '\'', '`', '(', '[']).next().unwrap_or_default()
}

fn file_place(pattern: &str, word: &Range<usize>) -> Option<Place> {
    let is_in_path = pattern[..word.start].ends_with(['/', '\\']);
    let extension = pattern[word.clone()].rsplit_once('.').map_or("", |(_, extension)| extension);
    if (extension.is_empty() && !is_in_path) || pattern[word.end..].starts_with(['/', '\\', '(']) {
        return None;
    }
    let path = path_before(pattern, word.start);
    if path.contains("emplate") || path.ends_with("//") {
        return None;
    }
    if DOCUMENTS.has(extension) {
        return Some(Place::Document);
    }
    // In a web address, `orders.json` is a resource. Outside a path, `billing.zip` is a field.
    let is_resource = path.contains("http") && matches!(extension, "json" | "xml");
    let is_data = DATA_FILES.has(extension) && !is_resource && (is_in_path || extension != "zip");
    let is_stored = path.split_once("://").is_some_and(|(scheme, _)| OBJECT_STORES.has(last_word(scheme)));
    (is_data || is_stored).then_some(Place::DataFile)
}

/// Marks the words before a file name as folders, except the first, which is the host, bucket or root.
fn mark_folders(pattern: &str, words: &mut [Word], mut end: usize) {
    for word in words.iter_mut().rev() {
        let before = &pattern[..word.range.start];
        if !matches!(&pattern[word.range.end..end], "/" | "\\") || before.ends_with("//") {
            return;
        }
        word.place = if before.ends_with(['/', '\\']) { Place::Folder } else { Place::Segment };
        end = word.range.start;
    }
}

fn place_after(pattern: &str, earlier: &[Word], word: &Range<usize>) -> Place {
    let Some((last, earlier)) = earlier.split_last() else { return Place::Plain };
    let (cue, gap) = (&pattern[last.range.clone()], &pattern[last.range.end..word.start]);
    let before_cue = earlier.last().map_or("", |word| &pattern[word.range.clone()]);
    let is_owner = |noun: &str| SUBJECTS.has(noun) || NAMED.has(noun);
    if gap == "/" && (cue.strip_suffix('s').is_some_and(is_owner) || matches!(cue, "companies" | "repositories")) {
        // At the end of a path stand actions too: `/users/search`.
        return if pattern[word.end..].starts_with('/') { Place::Member } else { Place::Subject };
    }
    // Erlang prints a failed call with its arguments, where a name is an atom and a string is data.
    if gap == ",<<\"" && tail(&pattern[..word.start], 200).contains(",call,[") {
        return Place::Named;
    }
    if matches!(gap, "/" | "\\" | ":" | ",") {
        return Place::Segment;
    }
    if gap == " " && PREPOSITIONS.has(cue) {
        let leads_to_name = NAME_CUES.has(before_cue) || (cue == "to" && ATTEMPTS.has(before_cue));
        return if leads_to_name { Place::Plain } else { Place::Object };
    }
    // After `update customer:` comes a cause, and after `(customer:` a customer.
    let is_label = !gap.contains(':') || pattern[..last.range.start].trim_ascii_end().ends_with(['(', '[', ',', '{']);
    if !is_label || gap.contains([',', ';', '.', ')', ']', '/', '←']) || DEMANDS.has(before_cue) {
        return Place::Plain;
    }
    let noun = if cue.is_ascii() { last_word(cue) } else { cue };
    if NAMED.has(noun) {
        Place::Named
    } else if SUBJECTS.has(noun)
        || (gap.contains('=') && gap.contains(['"', '\'']) && !KINDS.has(noun) && !NAME_CUES.has(noun))
    {
        Place::Subject
    } else {
        Place::Plain
    }
}
