//! Every letter that has been loaded from one backend.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::column::Column;
use super::dictionary::{Dictionary, Symbol};
use super::facet::Facet;
use super::folding::SharedTexts;
use super::payload_field::PayloadField;
use crate::domain::cause::{CauseNote, CauseRef, Causes};
use crate::domain::format::time::Millis;
use crate::domain::letter::{Category, FetchedLetter, Identity, Letter, Queue, Retention, Status};
use crate::domain::table::SlotTable;
use crate::domain::text::{Choice, Text, TrigramFilter, sort_indexes};

const MOST_FIELDS: usize = 24;

/// Where a letter is kept. Slots are never reused, so one cannot come to mean another letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub(in crate::domain) u32);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One look at the server. Later ones are greater, which tells a stale page from a letter that is really still there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Generation(u32);

#[allow(clippy::struct_excessive_bools, reason = "they are independent of each other")]
pub struct Entry {
    pub letter: Arc<Letter>,
    /// `None` if it has not been read, or did not fit the budget.
    pub payload: Option<Text>,
    pub cause: CauseRef,
    pub category: Category,
    pub status: Status,
    /// These two are copied here because listing reads them for every letter.
    pub failed_at: Option<Millis>,
    pub is_error_unread: bool,
    /// Waiting behind "N new · Show": in no list, and so never a target.
    pub is_unshown: bool,
    /// A replay made it fail again, so it is no new failure.
    pub is_return: bool,
    symbols: [Symbol; Facet::COUNT],
    seen_in: Generation,
    was_missed: bool,
}

impl Entry {
    pub fn symbol(&self, facet: Facet) -> Symbol {
        self.symbols[facet as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    New,
    Known,
    /// Already seen in this reading: paging repeats entries when others arrive.
    Repeated,
}

pub struct Inventory {
    slots: SlotTable<Entry>,
    /// By slot, and apart from the entries so that a search reads them in one sweep.
    trigrams: SlotTable<TrigramFilter>,
    newest_first: Vec<u32>,
    is_ordered: bool,
    /// The latest letter under each id.
    by_id: FxHashMap<(Symbol, Text), Slot>,
    dictionaries: [Dictionary; Facet::COUNT],
    shared: SharedTexts,
    causes: Causes,
    /// The one that was last asked for comes last.
    fields: Vec<PayloadField>,
    /// By column: whether some letter has had a value for it.
    filled: [bool; Column::ALL.len()],
    generation: Generation,
    /// By queue.
    pending: Vec<usize>,
    all_pending: usize,
    revision: u64,
    payload_bytes: usize,
    payload_budget: usize,
}

impl Inventory {
    pub fn new(causes: Causes, payload_budget: usize) -> Self {
        let mut dictionaries: [Dictionary; Facet::COUNT] = Default::default();
        for (category, status) in Category::ALL.into_iter().zip(Status::ALL) {
            dictionaries[Facet::Category as usize].intern(&category.label().to_ascii_lowercase());
            dictionaries[Facet::Status as usize].intern(&status.label().to_ascii_lowercase());
        }
        Self {
            slots: SlotTable::default(),
            trigrams: SlotTable::default(),
            newest_first: Vec::new(),
            is_ordered: true,
            by_id: FxHashMap::default(),
            dictionaries,
            shared: SharedTexts::default(),
            causes,
            fields: Vec::new(),
            filled: Default::default(),
            generation: Generation::default(),
            pending: Vec::new(),
            all_pending: 0,
            revision: 0,
            payload_bytes: 0,
            payload_budget,
        }
    }

    pub fn get(&self, slot: Slot) -> Option<&Entry> {
        self.slots.get(slot.index())
    }

    /// The latest letter with this id, whatever its stamps.
    pub fn latest(&self, queue: &str, id: &Text) -> Option<Slot> {
        self.by_id.get(&(self.dictionary(Facet::Queue).find(queue)?, id.clone())).copied()
    }

    pub fn find(&self, identity: &Identity) -> Option<Slot> {
        let slot = self.latest(&identity.queue, &identity.id)?;
        (self.get(slot)?.letter.identity == *identity).then_some(slot)
    }

    /// This very failure, if it is listed as pending.
    pub fn find_pending(&self, letter: &Letter) -> Option<Slot> {
        let is_it = |entry: &Entry| entry.status == Status::Pending && entry.letter.is_same_failure(letter);
        self.find(&letter.identity).filter(|slot| self.get(*slot).is_some_and(is_it))
    }

    pub fn queue_count(&self) -> usize {
        self.dictionary(Facet::Queue).table_len() - 1
    }

    /// Whether this failure of the message is here, or another.
    pub fn has_message(&self, identity: &Identity) -> bool {
        let latest = self.latest(&identity.queue, &identity.id).and_then(|slot| self.get(slot));
        latest.is_some_and(|entry| entry.letter.identity.created_at == identity.created_at)
    }

    /// The letters that came after the first `count`, in the order that they came.
    pub fn entries_from(&self, count: usize) -> impl Iterator<Item = (Slot, &Entry)> {
        (count..self.slots.len()).filter_map(|index| Some((Slot(index as u32), self.slots.get(index)?)))
    }

    /// Newest first as of the last [`Inventory::order`], and letters without a time last.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (Slot, &Entry)> {
        self.newest_first.iter().filter_map(|index| Some((Slot(*index), self.get(Slot(*index))?)))
    }

    pub fn pending_in(&self, queue: &Queue) -> usize {
        let symbol = self.dictionary(Facet::Queue).find(&queue.name).filter(|_| !queue.name.is_empty());
        let in_all = if queue.name.is_empty() { self.all_pending } else { 0 };
        symbol.and_then(|symbol| self.pending.get(symbol.index()).copied()).unwrap_or(in_all)
    }

    fn slots_in(&self, queue: &Queue) -> impl DoubleEndedIterator<Item = Slot> {
        let symbol = (!queue.name.is_empty()).then(|| self.dictionary(Facet::Queue).find(&queue.name));
        let is_in_queue = move |entry: &Entry| symbol.is_none_or(|symbol| symbol == Some(entry.symbol(Facet::Queue)));
        self.entries()
            .filter(move |(_, entry)| entry.status == Status::Pending && is_in_queue(entry))
            .map(|(slot, _)| slot)
    }

    /// The pending letters that the server deletes if a job with this retention fails at `moment`, oldest first.
    pub fn past_retention(&self, queue: &Queue, retention: Retention, moment: Millis) -> Vec<Slot> {
        let surplus = retention.count.map_or(0, |count| self.pending_in(queue).saturating_sub(count));
        let is_expired = |slot: Slot| {
            let failed_at = self.get(slot).and_then(|entry| entry.failed_at);
            failed_at.zip(retention.age).is_some_and(|(failed_at, age)| failed_at + age <= moment)
        };
        let oldest_first = self.slots_in(queue).rev().enumerate();
        oldest_first.take_while(|(rank, slot)| *rank < surplus || is_expired(*slot)).map(|(_, slot)| slot).collect()
    }

    /// The smallest count that the queue's letters are kept to, and when the first of them expires.
    pub fn retention_limits(&self, queue: &Queue) -> (Option<usize>, Option<Millis>) {
        let letters = || self.slots_in(queue).filter_map(|slot| Some(&self.get(slot)?.letter));
        let counts = letters().filter_map(|letter| letter.retention?.count);
        (counts.min(), letters().filter_map(|letter| letter.retention.and(letter.expires_at)).min())
    }

    pub fn dictionary(&self, facet: Facet) -> &Dictionary {
        &self.dictionaries[facet as usize]
    }

    pub fn text(&self, entry: &Entry, facet: Facet) -> Option<&Text> {
        self.dictionary(facet).text(entry.symbol(facet))
    }

    /// `false` only if the letter's texts cannot hold these trigrams.
    pub fn may_hold(&self, index: usize, wanted: &TrigramFilter) -> bool {
        self.trigrams.get(index).is_some_and(|trigrams| trigrams.may_hold(wanted))
    }

    pub fn causes(&self) -> &Causes {
        &self.causes
    }

    pub fn causes_mut(&mut self) -> &mut Causes {
        &mut self.causes
    }

    pub fn field(&self, path: &str) -> Option<&PayloadField> {
        self.fields.iter().find(|field| field.path == path)
    }

    /// From now on, each payload's value at the path is kept. [`Inventory::fill_fields`] reads those that are here already.
    pub fn keep_field(&mut self, path: &str) {
        let known = self.fields.extract_if(.., |field| field.path == path).next();
        if !self.causes.mask().hides_path(path) {
            self.fields.push(known.unwrap_or_else(|| PayloadField::new(path)));
        }
        self.fields.drain(..self.fields.len().saturating_sub(MOST_FIELDS));
    }

    /// Reads about so many bytes of payloads, and says whether there are more to read.
    pub fn fill_fields(&mut self, mut bytes: usize) -> bool {
        for field in &mut self.fields {
            while field.filled_to < self.slots.len() {
                let slot = Slot(field.filled_to as u32);
                if let Some(payload) = self
                    .slots
                    .get(slot.index())
                    .and_then(|entry| entry.payload.as_ref())
                    .filter(|_| field.symbol(slot).is_none())
                {
                    if bytes == 0 {
                        return true;
                    }
                    bytes = bytes.saturating_sub(payload.len() + 100);
                    field.read(slot, payload, self.causes.mask());
                }
                field.filled_to += 1;
            }
        }
        false
    }

    pub fn fills(&self, column: Column) -> bool {
        self.filled[column as usize]
    }

    pub fn pending(&self) -> usize {
        self.all_pending
    }

    /// Rises whenever a letter comes, goes or changes its status.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The length of a table that every slot can index.
    pub fn table_len(&self) -> usize {
        self.slots.len()
    }

    /// Makes an empty queue something that can be searched for.
    pub fn name_queue(&mut self, name: &str) {
        self.dictionaries[Facet::Queue as usize].intern(name);
    }

    pub fn next_generation(&mut self) -> Generation {
        self.generation.0 += 1;
        self.generation
    }

    pub fn receive(&mut self, fetched: FetchedLetter, generation: Generation, is_unshown: bool) -> Arrival {
        let FetchedLetter { letter, payload, status, .. } = fetched;
        if let Some(slot) = self.latest(&letter.identity.queue, &letter.identity.id)
            && let Some(known) = self.slots.get_mut(slot.index())
        {
            let is_same_message = known.letter.identity.created_at == letter.identity.created_at;
            let is_same_failure = known.letter.is_same_failure(&letter);
            if known.seen_in > generation || (is_same_failure && known.seen_in == generation) {
                return Arrival::Repeated;
            }
            // A letter that was taken to have left, and has not, comes in afresh like any arrival.
            if is_same_failure && (known.status == Status::Pending || status != Status::Pending) {
                (known.seen_in, known.was_missed) = (generation, false);
                self.change_status(slot, status);
                return Arrival::Known;
            }
            // A message that failed again stays one row. An earlier message under a reused id stays as history.
            if is_same_message || known.status == Status::Pending {
                self.remove(slot);
            }
        }
        let cause = self.causes.of(&letter, payload.as_deref());
        let entry = Entry { is_unshown, seen_in: generation, ..self.index(letter, cause, status) };
        self.by_id
            .insert((entry.symbol(Facet::Queue), entry.letter.identity.id.clone()), Slot(self.slots.len() as u32));
        let slot = self.add(entry);
        self.keep_payload(slot, payload);
        Arrival::New
    }

    /// Takes in letters that have just been read, and returns where they are.
    pub fn receive_all(&mut self, letters: Vec<FetchedLetter>, is_unshown: bool) -> Vec<Slot> {
        let generation = self.next_generation();
        let receive = |fetched: FetchedLetter| {
            let identity = fetched.letter.identity.clone();
            self.receive(fetched, generation, is_unshown);
            self.find(&identity)
        };
        letters.into_iter().filter_map(receive).collect()
    }

    /// Lists a letter that only the audit log remembers.
    pub fn recall(&mut self, mut letter: Letter, note: Option<&CauseNote>, status: Status) {
        letter.category = note.map(|note| note.category);
        letter.error = note.and_then(|note| note.class.as_deref()).map(Text::from);
        let cause = match note {
            Some(note) => self.causes.recall(note),
            None => self.causes.of(&letter, None),
        };
        let entry = self.index(letter, cause, status);
        let key = (entry.symbol(Facet::Queue), entry.letter.identity.id.clone());
        let slot = self.add(entry);
        self.by_id.entry(key).or_insert(slot);
    }

    fn add(&mut self, entry: Entry) -> Slot {
        let slot = Slot(self.slots.len() as u32);
        self.count(entry.symbol(Facet::Queue), entry.status, 1);
        self.slots.push(entry);
        self.trigrams.push(TrigramFilter::OPEN);
        self.newest_first.push(slot.0);
        self.is_ordered = false;
        slot
    }

    /// Takes in a fuller reading of a letter that is already here.
    pub fn complete(&mut self, slot: Slot, letter: Letter, payload: Option<Text>) {
        let Some(status) = self.get(slot).map(|known| known.status) else { return };
        let cause = self.causes.of(&letter, payload.as_deref());
        let indexed = self.index(letter, cause, status);
        if let Some(known) = self.slots.get_mut(slot.index()) {
            *known = Entry {
                payload: known.payload.take(),
                is_unshown: known.is_unshown,
                is_return: known.is_return,
                seen_in: known.seen_in,
                ..indexed
            };
        }
        self.keep_payload(slot, payload);
    }

    /// Ends a reading of the whole queue by dropping the pending letters that it did not see.
    ///
    /// Paging skips entries when others leave meanwhile, so unless the reading `is_exact`, a letter goes only when it
    /// has been missed twice.
    pub fn sweep(&mut self, queue: &Queue, generation: Generation, is_exact: bool) {
        for slot in self.slots_in(queue).collect::<Vec<_>>() {
            if let Some(entry) = self.slots.get_mut(slot.index()).filter(|entry| entry.seen_in < generation)
                && (std::mem::replace(&mut entry.was_missed, true) || is_exact)
            {
                self.remove(slot);
            }
        }
    }

    pub fn remove(&mut self, slot: Slot) {
        let Some(entry) = self.slots.take(slot.index()) else { return };
        self.trigrams.take(slot.index());
        let key = (entry.symbol(Facet::Queue), entry.letter.identity.id.clone());
        if self.by_id.get(&key) == Some(&slot) {
            self.by_id.remove(&key);
        }
        self.payload_bytes -= entry.payload.map_or(0, |payload| payload.len());
        self.is_ordered = false;
        self.count(key.0, entry.status, -1);
    }

    /// Records what a write did. Only a reading that begins after this can overrule it.
    pub fn settle(&mut self, slot: Slot, status: Status) {
        self.change_status(slot, status);
        if let Some(entry) = self.slots.get_mut(slot.index()) {
            entry.seen_in = self.generation;
        }
    }

    pub fn mark_return(&mut self, slot: Slot) {
        if let Some(entry) = self.slots.get_mut(slot.index()).filter(|entry| !entry.is_return) {
            entry.is_return = true;
            self.revision += 1;
        }
    }

    pub fn show_all(&mut self) {
        for entry in self.slots.values_mut() {
            entry.is_unshown = false;
        }
    }

    pub fn order(&mut self) {
        if std::mem::replace(&mut self.is_ordered, true) {
            return;
        }
        self.newest_first.retain(|index| self.slots.get(*index as usize).is_some());
        let failed_at = |index: u32| self.slots.get(index as usize).and_then(|entry| entry.failed_at);
        sort_indexes(&mut self.newest_first, &|a, b| failed_at(b).cmp(&failed_at(a)));
    }

    /// Once they outnumber the letters, and so at little cost for each.
    pub fn free_unused_causes(&mut self) {
        if self.causes.count() > self.newest_first.len() * 3 / 2 + 1000 {
            let mut is_in_use = vec![false; self.causes.table_len()];
            self.entries().for_each(|(_, entry)| is_in_use[entry.cause.index()] = true);
            self.causes.keep_only(&is_in_use);
        }
    }

    /// Drops the pending letters that failed before the queue's oldest.
    pub fn drop_older(&mut self, queue: &Queue, oldest: Millis) {
        let is_older = |slot: &Slot| self.get(*slot).and_then(|entry| entry.failed_at).is_some_and(|at| at < oldest);
        for slot in self.slots_in(queue).filter(is_older).collect::<Vec<_>>() {
            self.remove(slot);
        }
    }

    fn change_status(&mut self, slot: Slot, status: Status) {
        let Some(entry) = self.slots.get_mut(slot.index()).filter(|entry| entry.status != status) else {
            return;
        };
        let (queue, earlier) = (entry.symbol(Facet::Queue), std::mem::replace(&mut entry.status, status));
        entry.symbols[Facet::Status as usize] = Symbol::nth(status as usize);
        self.count(queue, earlier, -1);
        self.count(queue, status, 1);
    }

    fn count(&mut self, queue: Symbol, status: Status, change: isize) {
        self.revision += 1;
        if status == Status::Pending {
            self.pending.resize(self.dictionary(Facet::Queue).table_len(), 0);
            for count in [&mut self.pending[queue.index()], &mut self.all_pending] {
                *count = count.wrapping_add_signed(change);
            }
        }
    }

    fn keep_payload(&mut self, slot: Slot, payload: Option<Text>) {
        let Some((entry, trigrams)) = self.slots.get_mut(slot.index()).zip(self.trigrams.get_mut(slot.index())) else {
            return;
        };
        *trigrams = match entry.payload.as_ref().or(payload.as_ref()).filter(|_| !entry.is_error_unread) {
            Some(payload) => TrigramFilter::of_texts(entry.letter.searched_texts(Some(payload)).map(|text| &**text)),
            None => TrigramFilter::OPEN,
        };
        if entry.payload.is_some() {
            return;
        }
        for (field, payload) in self.fields.iter_mut().filter_map(|field| Some((field, payload.as_ref()?))) {
            field.read(slot, payload, self.causes.mask());
        }
        entry.payload = payload.filter(|payload| self.payload_bytes + payload.len() <= self.payload_budget);
        self.payload_bytes += entry.payload.as_ref().map_or(0, |payload| payload.len());
    }

    fn index(&mut self, mut letter: Letter, cause: CauseRef, status: Status) -> Entry {
        let known = self.causes.get(cause);
        let category = letter.category.unwrap_or(known.diagnosis.category);
        let [queues, sources, targets, handlers, types, classes, codes, ..] = &mut self.dictionaries;
        let symbols = [
            queues.share(Some(&mut letter.identity.queue)),
            sources.share(letter.source.as_mut()),
            targets.share(letter.target.as_mut()),
            handlers.share(letter.handler.as_mut()),
            types.share(letter.kind.as_mut()),
            known.fingerprint.class.as_ref().map_or(Symbol::ABSENT, |class| classes.intern(class)),
            known.fingerprint.status.map_or(Symbol::ABSENT, |code| codes.intern(&code.to_string())),
            Symbol::nth(category as usize),
            Symbol::nth(status as usize),
        ];
        self.shared.fold(&mut letter);
        let entry = Entry {
            failed_at: letter.identity.failed_at,
            is_error_unread: letter.is_error_unread,
            letter: Arc::new(letter),
            payload: None,
            cause,
            category,
            status,
            is_unshown: false,
            is_return: false,
            symbols,
            seen_in: self.generation,
            was_missed: false,
        };
        for (column, ..) in Column::ALL {
            self.filled[*column as usize] = self.fills(*column) || column.is_filled_by(self, &entry);
        }
        entry
    }
}
