//! Work that the screen never waits for.
//!
//! A pane does not start and invalidate jobs by hand. After every change it says what it wants,
//! under a key; a new key cancels the old job and drops its channel, so a stale answer has no way in.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::support::progress::{Cancelled, Progress};

/// Starts jobs, and tells the event loop when one has news.
#[derive(Clone)]
pub(super) struct Jobs {
    wake: Arc<dyn Fn() + Send + Sync>,
    running: Arc<Mutex<usize>>,
}

impl Jobs {
    pub(super) fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { wake: Arc::new(wake), running: Arc::default() }
    }

    pub(super) fn wake(&self) {
        (self.wake)();
    }

    /// Once this is false, every job has woken the loop for the last time.
    pub(super) fn are_running(&self) -> bool {
        *self.running() > 0
    }

    fn running(&self) -> MutexGuard<'_, usize> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

enum Answer<T> {
    SoFar(T),
    Whole(T),
}

/// What a job's code gets.
pub(super) struct Task<T> {
    pub(super) progress: Arc<Progress>,
    answers: Sender<Answer<T>>,
    jobs: Jobs,
}

impl<T> Task<T> {
    /// Shows a part of the answer while the job goes on.
    pub(super) fn publish(&self, so_far: T) {
        if self.answers.send(Answer::SoFar(so_far)).is_ok() {
            (self.jobs.wake)();
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        let mut running = self.jobs.running();
        *running -= 1;
        (self.jobs.wake)();
    }
}

struct Running<T> {
    progress: Arc<Progress>,
    answers: Receiver<Answer<T>>,
}

impl<T> Drop for Running<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// A value that is computed in the background from a key.
pub(super) struct AsyncValue<K, T> {
    key: Option<K>,
    running: Option<Running<T>>,
    value: Option<Arc<T>>,
    is_stale: bool,
}

impl<K, T> Default for AsyncValue<K, T> {
    fn default() -> Self {
        Self { key: None, running: None, value: None, is_stale: false }
    }
}

impl<K: PartialEq, T: Send + 'static> AsyncValue<K, T> {
    /// Starts the job that `prepare` makes if the key is new. Returns whether a value has just come.
    pub(super) fn request<F>(&mut self, key: K, jobs: &Jobs, prepare: impl FnOnce(&K) -> F) -> bool
    where
        F: FnOnce(&Task<T>) -> Result<T, Cancelled> + Send + 'static,
    {
        if self.key.as_ref() != Some(&key) {
            let work = prepare(&key);
            self.start(key, jobs, work);
        }
        self.poll()
    }

    fn start(
        &mut self,
        key: K,
        jobs: &Jobs,
        work: impl FnOnce(&Task<T>) -> Result<T, Cancelled> + Send + 'static,
    ) {
        let (sender, answers) = mpsc::channel();
        let task = Task { progress: Arc::default(), answers: sender, jobs: jobs.clone() };
        *jobs.running() += 1;
        self.running = Some(Running { progress: Arc::clone(&task.progress), answers });
        (self.key, self.is_stale) = (Some(key), true);
        std::thread::spawn(move || {
            let task = task;
            work(&task).is_ok_and(|whole| task.answers.send(Answer::Whole(whole)).is_ok())
        });
    }

    /// Takes in what the job has sent. Returns whether there was anything.
    pub(super) fn poll(&mut self) -> bool {
        let Some(answer) = self.running.as_ref().and_then(|running| running.answers.try_iter().last()) else {
            return false;
        };
        if matches!(answer, Answer::Whole(_)) {
            self.running = None;
        }
        let (Answer::SoFar(value) | Answer::Whole(value)) = answer;
        (self.value, self.is_stale) = (Some(Arc::new(value)), false);
        true
    }

    /// The value for the current key, or as much of it as there is.
    pub(super) fn get(&self) -> Option<&Arc<T>> {
        self.value.as_ref().filter(|_| !self.is_stale)
    }

    /// The value for the current key or an earlier one.
    pub(super) fn latest(&self) -> Option<&Arc<T>> {
        self.value.as_ref()
    }

    /// `Some` while the job runs.
    pub(super) fn progress(&self) -> Option<&Progress> {
        self.running.as_ref().map(|running| &*running.progress)
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Gives up a job whose pane is off screen. A finished value is kept.
    pub(super) fn pause(&mut self) {
        if self.running.take().is_some() {
            (self.key, self.is_stale) = (None, true);
        }
    }

    pub(super) fn take(&mut self) -> Option<T> {
        self.value.take().and_then(Arc::into_inner)
    }
}

impl<T: Send + 'static> AsyncValue<(), T> {
    /// A job that runs once.
    pub(super) fn started(
        jobs: &Jobs,
        work: impl FnOnce(&Task<T>) -> Result<T, Cancelled> + Send + 'static,
    ) -> Self {
        let mut value = Self::default();
        value.start((), jobs, work);
        value
    }
}

/// A key that stands for one shared value, without comparing it or keeping it alive.
pub(super) struct ByAddress<T>(Weak<T>);

impl<T> ByAddress<T> {
    pub(super) fn of(value: &Arc<T>) -> Self {
        Self(Arc::downgrade(value))
    }
}

impl<T> PartialEq for ByAddress<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_key_cancels_the_old_job_and_drops_its_answer() {
        let (woken, wakes) = mpsc::channel();
        let jobs = Jobs::new(move || woken.send(()).unwrap());
        let (release, released) = mpsc::channel();
        let (report, reported) = mpsc::channel();
        let mut value = AsyncValue::default();
        value.request(1, &jobs, |_| {
            move |task: &Task<&str>| {
                released.recv().unwrap();
                task.publish("old");
                report.send(task.progress.check().is_err()).unwrap();
                Ok("old")
            }
        });
        value.request(2, &jobs, |_| |_: &Task<&str>| Ok("new"));
        release.send(()).unwrap();
        assert!(reported.recv().unwrap());
        wakes.iter().take(2).for_each(drop);
        value.poll();
        assert_eq!(value.get().map(|value| **value), Some("new"));
        assert!(!jobs.are_running());
    }
}
