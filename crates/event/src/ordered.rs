//! Parallel work with results in the order of the input, in bounded memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

/// These are enough that the other threads stay busy while one works on a large session.
const ITEMS_PER_THREAD: usize = 64;
const BYTES_PER_THREAD: usize = 4 << 20;
/// Up to this, each thread has an item however large they are. One item may be larger: it is then the last to be taken
/// in until it is done.
const BYTES_IN_FLIGHT: usize = 48 << 20;
/// An item below this part of a thread's share delays the end by little, whenever it starts.
const SMALL_PART: u64 = 32;

/// Runs `work` on rayon's threads, and `sink` on this one. Each item comes with the bytes that it will hold.
/// The first error of `sink` ends the loop.
pub fn map_ordered<I: Send, O: Send, E>(
    items: impl IntoIterator<Item = (I, usize)>,
    work: impl Fn(I) -> O + Sync,
    mut sink: impl FnMut(O) -> Result<(), E>,
) -> Result<(), E> {
    let threads = rayon::current_num_threads();
    let work = &work;
    rayon::in_place_scope_fifo(|scope| {
        let mut pending: VecDeque<(mpsc::Receiver<O>, usize)> = VecDeque::new();
        let mut bytes = 0;
        for (item, size) in items {
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn_fifo(move |_| drop(sender.send(work(item))));
            pending.push_back((receiver, size));
            bytes += size;
            while let Some((oldest, size)) = pending.front() {
                let is_full = pending.len() >= threads * ITEMS_PER_THREAD
                    || pending.len() > threads && bytes > threads * BYTES_PER_THREAD
                    || bytes > BYTES_IN_FLIGHT;
                let result = if is_full { oldest.recv().ok() } else { oldest.try_recv().ok() };
                match result {
                    Some(result) => sink(result)?,
                    // The work panicked, and the scope passes that on.
                    None if is_full => return Ok(()),
                    None => break,
                }
                bytes -= size;
                pending.pop_front();
            }
        }
        pending.iter().map_while(|(receiver, _)| receiver.recv().ok()).try_for_each(sink)
    })
}

/// As [`map_ordered`], for results that are small enough to wait. Each item comes with how much work it is. The large
/// ones start first, so that no thread is left alone with one at the end.
pub fn map_largest_first<I: Send, O: Send, E>(
    items: impl IntoIterator<Item = (I, u64)>,
    work: impl Fn(I) -> O + Sync,
    mut sink: impl FnMut(O) -> Result<(), E>,
) -> Result<(), E> {
    let mut items: Vec<(usize, (I, u64))> = items.into_iter().enumerate().collect();
    let total = items.iter().fold(0, |total: u64, (_, (_, size))| total.saturating_add(*size));
    let small = (total / SMALL_PART / rayon::current_num_threads() as u64).max(1);
    // Items of about one size keep their order, since neighbours may share a file.
    items.sort_by_key(|(_, (_, size))| Reverse((size / small).checked_ilog2()));
    let (work, has_failed) = (&work, &AtomicBool::new(false));
    rayon::in_place_scope_fifo(|scope| {
        let (sender, receiver) = mpsc::channel();
        for (place, (item, _)) in items {
            let sender = sender.clone();
            scope.spawn_fifo(move |_| {
                if !has_failed.load(Ordering::Relaxed) {
                    drop(sender.send((place, work(item))));
                }
            });
        }
        drop(sender);
        let (mut early, mut next) = (BTreeMap::new(), 0);
        for (place, result) in receiver {
            early.insert(place, result);
            while let Some(result) = early.remove(&next) {
                sink(result).inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?;
                next += 1;
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;
    use std::sync::atomic::AtomicUsize;
    use std::time::Duration;

    use super::*;

    #[test]
    fn keeps_the_order_when_early_items_are_slow() {
        let mut seen = Vec::new();
        let slow_at_first = |n: u64| {
            std::thread::sleep(Duration::from_millis(10_u64.saturating_sub(n)));
            n
        };
        map_ordered((0..200).map(|n| (n, 1)), slow_at_first, |n| {
            seen.push(n);
            Ok::<(), ()>(())
        })
        .unwrap();
        assert_eq!(seen, (0..200).collect::<Vec<_>>());
    }

    #[test]
    fn the_largest_starts_before_the_rest_are_done_and_ends_in_its_place() {
        let (has_started, mut seen) = (Mutex::new(false), Vec::new());
        let work = |n: u64| {
            *has_started.lock().unwrap() |= n == 999;
            let has_seen_it = |_| {
                std::thread::sleep(Duration::from_millis(if *has_started.lock().unwrap() { 0 } else { 5 }));
                *has_started.lock().unwrap()
            };
            (n, (0..1000).any(has_seen_it))
        };
        let items = (0..1000).map(|n| (n, if n == 999 { 1 << 30 } else { n }));
        let checked = map_largest_first(items, work, |(n, has_seen_it)| {
            seen.push(n);
            if has_seen_it { Ok(()) } else { Err(n) }
        });
        assert_eq!((checked, seen), (Ok(()), (0..1000).collect()));
    }

    #[test]
    fn takes_in_no_more_than_the_budget() {
        let taken = AtomicUsize::new(0);
        let items = (0..50).map(|n| (n, BYTES_IN_FLIGHT / 2)).inspect(|(n, _)| taken.store(n + 1, Ordering::SeqCst));
        let checked =
            map_ordered(items, |n| n, |n| if taken.load(Ordering::SeqCst) - n <= 3 { Ok(()) } else { Err(n) });
        assert_eq!(checked, Ok(()));
    }
}
