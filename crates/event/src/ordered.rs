//! Parallel work with results in the order of the input, in bounded memory.

use std::collections::VecDeque;
use std::sync::mpsc;

/// Long enough that the other threads stay busy while one works on a large session.
const ITEMS_PER_THREAD: usize = 16;
/// One item may be larger: it is then the last to be taken in until it is done.
const BYTES_IN_FLIGHT: usize = 48 << 20;

/// Runs `work` on rayon's threads, and `sink` on this one. Each item comes with the bytes that it will hold.
/// The first error of `sink` ends the loop.
pub fn map_ordered<I: Send, O: Send, E>(
    items: impl IntoIterator<Item = (I, usize)>,
    work: impl Fn(I) -> O + Sync,
    mut sink: impl FnMut(O) -> Result<(), E>,
) -> Result<(), E> {
    let most_items = rayon::current_num_threads() * ITEMS_PER_THREAD;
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
                let is_full = pending.len() >= most_items || bytes > BYTES_IN_FLIGHT;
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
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
    fn takes_in_no_more_than_the_budget() {
        let taken = AtomicUsize::new(0);
        let items = (0..50).map(|n| (n, BYTES_IN_FLIGHT / 2)).inspect(|(n, _)| taken.store(n + 1, Ordering::SeqCst));
        let checked =
            map_ordered(items, |n| n, |n| if taken.load(Ordering::SeqCst) - n <= 3 { Ok(()) } else { Err(n) });
        assert_eq!(checked, Ok(()));
    }
}
