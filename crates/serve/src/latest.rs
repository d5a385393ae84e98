//! A value that is made again when what it was made from has changed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) struct Latest<T>(Mutex<Option<Made<T>>>);

struct Made<T> {
    stamp: String,
    time: Instant,
    value: Arc<T>,
}

impl<T> Default for Latest<T> {
    fn default() -> Latest<T> {
        Latest(Mutex::new(None))
    }
}

impl<T> Latest<T> {
    /// `stamp` was taken before anything is read. `make` gets the earlier value, and others wait for it.
    pub fn get(
        &self,
        stamp: String,
        fresh_for: Duration,
        make: impl FnOnce(Option<&T>) -> anyhow::Result<T>,
    ) -> anyhow::Result<Arc<T>> {
        let mut held = locked(&self.0);
        if let Some(made) = held.as_ref().filter(|made| made.stamp == stamp && made.time.elapsed() < fresh_for) {
            return Ok(made.value.clone());
        }
        let value = Arc::new(make(held.as_ref().map(|made| &*made.value))?);
        *held = Some(Made { stamp, time: Instant::now(), value: value.clone() });
        Ok(value)
    }

    /// The next caller makes it again.
    pub fn expire(&self) {
        locked(&self.0).iter_mut().for_each(|made| made.stamp.clear());
    }
}

/// One request that panics must not stop all later ones.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
