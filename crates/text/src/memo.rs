//! Results that are worked out once for all sessions, in bounded memory.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// About what an entry takes, beside what its key and its value point to.
const ENTRY_BYTES: usize = 160;

/// When it is full, it starts again empty. A value must follow from its key, so that nobody can tell.
pub struct Memo<K, V> {
    most_bytes: usize,
    held: Mutex<Held<K, V>>,
}

struct Held<K, V> {
    cells: BTreeMap<K, Arc<OnceLock<V>>>,
    bytes: usize,
}

impl<K: Ord, V: Clone> Memo<K, V> {
    pub const fn new(most_bytes: usize) -> Memo<K, V> {
        Memo { most_bytes, held: Mutex::new(Held { cells: BTreeMap::new(), bytes: 0 }) }
    }

    /// `make` gives the value, and the bytes that it and its key hold. Other threads wait only for the same key.
    pub fn get<Q>(&self, key: &Q, make: impl FnOnce() -> (V, usize)) -> V
    where
        K: Borrow<Q>,
        Q: Ord + ToOwned<Owned = K> + ?Sized,
    {
        let make = || {
            let (value, bytes) = make();
            self.held().bytes += ENTRY_BYTES + bytes;
            value
        };
        self.cell(key).get_or_init(make).clone()
    }

    fn cell<Q>(&self, key: &Q) -> Arc<OnceLock<V>>
    where
        K: Borrow<Q>,
        Q: Ord + ToOwned<Owned = K> + ?Sized,
    {
        let mut held = self.held();
        if let Some(cell) = held.cells.get(key) {
            return Arc::clone(cell);
        }
        if held.bytes >= self.most_bytes {
            *held = Held { cells: BTreeMap::new(), bytes: 0 };
        }
        Arc::clone(held.cells.entry(key.to_owned()).or_default())
    }

    fn held(&self) -> MutexGuard<'_, Held<K, V>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_made_once() {
        let memo: Memo<String, usize> = Memo::new(1 << 20);
        assert_eq!([1, 2].map(|value| memo.get("a", || (value, 0))), [1, 1]);
        assert_eq!(memo.get("b", || (3, 0)), 3);
    }

    #[test]
    fn it_lets_go_of_what_does_not_fit() {
        let (memo, value): (Memo<usize, Arc<()>>, _) = (Memo::new(10_000), Arc::new(()));
        for key in 0..100 {
            memo.get(&key, || (Arc::clone(&value), 1000));
            assert!(Arc::strong_count(&value) <= 11);
        }
    }
}
