//! Values by slot. Slots are never reused, so a stretch of them is freed once all of its values have gone.

const SLOTS_IN_A_CHUNK: usize = 256;

pub struct SlotTable<T> {
    /// Each chunk, with the number of values left in it. An emptied chunk gives up its memory.
    chunks: Vec<(usize, Vec<Option<T>>)>,
    len: usize,
}

impl<T> Default for SlotTable<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }
}

impl<T> SlotTable<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.chunks.get(index / SLOTS_IN_A_CHUNK)?.1.get(index % SLOTS_IN_A_CHUNK)?.as_ref()
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.chunks.get_mut(index / SLOTS_IN_A_CHUNK)?.1.get_mut(index % SLOTS_IN_A_CHUNK)?.as_mut()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.chunks.iter_mut().flat_map(|(_, values)| values).flatten()
    }

    pub fn push(&mut self, value: T) {
        if self.len.is_multiple_of(SLOTS_IN_A_CHUNK) {
            self.chunks.push((0, Vec::with_capacity(SLOTS_IN_A_CHUNK)));
        }
        let (count, values) = &mut self.chunks[self.len / SLOTS_IN_A_CHUNK];
        values.push(Some(value));
        (*count, self.len) = (*count + 1, self.len + 1);
    }

    pub fn take(&mut self, index: usize) -> Option<T> {
        let (count, values) = self.chunks.get_mut(index / SLOTS_IN_A_CHUNK)?;
        let value = values.get_mut(index % SLOTS_IN_A_CHUNK)?.take()?;
        *count -= 1;
        if *count == 0 && values.len() == SLOTS_IN_A_CHUNK {
            *values = Vec::new();
        }
        Some(value)
    }
}
