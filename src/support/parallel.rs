//! Does work on every core and takes the results in order, so that no output depends on the number
//! of threads. Each worker reuses its buffers, which keeps memory flat and the caches warm.

use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};

/// `RAYON_NUM_THREADS` if set, else the number of cores.
pub(crate) fn threads() -> usize {
    // Counting cores reads several files.
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        asked.filter(|&count| count > 0).unwrap_or_else(cores)
    });
    *COUNT
}

struct Turn<C, E> {
    next: usize,
    consume: C,
    error: Option<E>,
    stopped: bool,
}

/// Wakes the other workers if this one panics, so that the panic ends the call instead of hanging it.
struct StopOnPanic<'a, C, E>(&'a Mutex<Turn<C, E>>, &'a Condvar);

impl<C, E> Drop for StopOnPanic<'_, C, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(self.0).stopped = true;
            self.1.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on each item in parallel, and `consume` on each result in the order of the items,
/// one at a time. Both get the worker's own state. The first error ends it.
pub(crate) fn in_order<I: Iterator + Send, S, R, E: Send>(
    items: I,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, I::Item) -> R + Sync,
    consume: impl FnMut(&mut S, R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let workers = threads().min(items.size_hint().1.unwrap_or(usize::MAX));
    let items = Mutex::new(items.fuse().enumerate());
    let turn = Mutex::new(Turn { next: 0, consume, error: None, stopped: false });
    let turn_changed = Condvar::new();
    let run = || {
        let _guard = StopOnPanic(&turn, &turn_changed);
        let mut state = new_state();
        let take = || lock(&items).next();
        while let Some((number, item)) = take() {
            let result = work(&mut state, item);
            let mut turn = turn_changed
                .wait_while(lock(&turn), |turn| turn.next != number && !turn.stopped)
                .unwrap_or_else(PoisonError::into_inner);
            if turn.stopped {
                return;
            }
            turn.error = (turn.consume)(&mut state, result).err();
            turn.stopped = turn.error.is_some();
            turn.next += 1;
            turn_changed.notify_all();
            if turn.stopped {
                return;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..workers {
            // If the system has no thread to spare, the others do the work.
            let _ = std::thread::Builder::new().spawn_scoped(scope, run);
        }
        run();
    });
    turn.into_inner().unwrap_or_else(PoisonError::into_inner).error.map_or(Ok(()), Err)
}

/// Cuts `range` into pieces of `size`.
pub(crate) fn pieces(
    range: std::ops::Range<usize>,
    size: usize,
) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> + Send {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_up_to_the_first_error() {
        let mut seen = Vec::new();
        let outcome = in_order(
            0..1000,
            || (),
            |(), n| n * 2,
            |(), n| {
                seen.push(n);
                if n == 1200 { Err("stop") } else { Ok(()) }
            },
        );
        assert_eq!(outcome, Err("stop"));
        assert_eq!(seen, (0..=600).map(|n| n * 2).collect::<Vec<_>>());
    }
}
