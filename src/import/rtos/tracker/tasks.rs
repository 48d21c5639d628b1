//! Tasks: their lives, their switches, and the calls that they wait in.

use super::{Context, Key, MAX_NESTING, NO_REASON, OpenCall, Reason, State, Tracker, WokenBy};

impl<'a> Tracker<'a> {
    /// The key's holder, or a new one if that is gone. A task that deletes itself runs on for a moment.
    pub(super) fn living(&mut self, key: Key) -> usize {
        let object = self.found.objects.current(key);
        let holder = &self.found.objects.all[object];
        let is_on_a_core = holder.thread.is_some_and(|task| self.threads[task].core.is_some());
        if holder.is_deleted && !is_on_a_core { self.found.objects.replace(key, self.event) } else { object }
    }

    fn task(&mut self, key: Key) -> usize {
        let object = self.living(key);
        *self.found.objects.all[object].thread.get_or_insert_with(|| {
            self.threads.push(Context { object: Some(object), ..Context::default() });
            self.threads.len() - 1
        })
    }

    pub(super) fn create(&mut self, key: Key) {
        let object = self.living(key);
        // Some ports record no deletions.
        if let Some(task) = self.found.objects.all[object].thread
            && self.threads[task].has_run
            && self.threads[task].core.is_none()
        {
            self.delete(key, None);
            let new = self.living(key);
            self.found.objects.all[new].name = self.found.objects.all[object].name.clone();
        }
    }

    pub(super) fn delete(&mut self, key: Key, name: Option<String>) {
        let object = self.found.objects.current(key);
        let object = &mut self.found.objects.all[object];
        object.is_deleted = true;
        object.name = name.or(object.name.take());
        if let Some(task) = object.thread
            && self.threads[task].core.is_none()
        {
            self.exit(task);
        }
    }

    fn exit(&mut self, task: usize) {
        self.threads[task].end.get_or_insert(self.time);
        self.change(task, State::Exited);
    }

    pub(super) fn switch(&mut self, key: Key) {
        let task = self.task(key);
        self.end_isrs(0);
        if self.cores[self.core].task != Some(task) {
            self.leave(Some(key), false);
            let context = &mut self.threads[task];
            if let Some(other) = context.core.replace(self.core) {
                self.cores[other].task = None;
            }
            (context.has_run, context.blocked, context.doubtful) = (true, None, None);
            self.cores[self.core].task = Some(task);
        }
        self.resume();
    }

    /// Takes the core's task off it.
    pub(super) fn leave(&mut self, next: Option<Key>, must_wait: bool) {
        let Some(task) = self.cores[self.core].task.take() else { return };
        let context = &mut self.threads[task];
        context.core = None;
        let blocked = context.blocked.take();
        let recent = context.calls.iter().rev().take_while(|call| call.event >= self.whole_since);
        let reason = recent.filter_map(|call| call.reason).chain(blocked).next().unwrap_or(NO_REASON);
        let Some(object) = context.object.map(|object| &self.found.objects.all[object]) else { return };
        if object.is_deleted {
            self.exit(task);
        } else if must_wait || blocked.is_some() {
            self.change(task, State::Waiting(reason));
        } else {
            if self.recording.may_have_blocked(object.key, next) {
                context.doubtful = Some((self.found.changes.len(), reason));
            }
            self.change(task, State::Ready);
        }
    }

    pub(super) fn block(&mut self, task: Option<Key>, reason: Reason<'a>) {
        let Some(task) = task.map(|key| self.task(key)).or(self.cores[self.core].task) else { return };
        let reason = self.reason(reason);
        if self.threads[task].core.is_some() {
            self.threads[task].blocked = Some(reason);
        } else {
            self.threads[task].doubtful = None;
            self.change(task, State::Waiting(reason));
        }
    }

    pub(super) fn wake(&mut self, key: Key, is_ticking: bool) {
        let task = self.task(key);
        self.threads[task].blocked = None;
        if let Some((change, reason)) = self.threads[task].doubtful.take()
            && self.found.changes[change].event as usize >= self.whole_since
        {
            self.found.changes[change].state = State::Waiting(reason);
        }
        self.cores[self.core].is_ticking = is_ticking;
        let waker = match self.running() {
            _ if is_ticking && self.cores[self.core].isrs.is_empty() => WokenBy::Tick,
            Some(thread) => WokenBy::Thread(thread as u32),
            None => WokenBy::Unknown,
        };
        self.change(task, State::Woken(waker));
    }

    pub(super) fn call(&mut self, thread: usize, number: u32, reason: Reason<'a>) {
        let reason = reason.object.is_some().then(|| self.reason(reason));
        let calls = &mut self.threads[thread].calls;
        if calls.len() == MAX_NESTING {
            calls.remove(0);
        }
        calls.push(OpenCall { number, event: self.event, reason });
    }

    /// Only a call that ends is a slice, since a port may record the ends of some and not of others.
    pub(super) fn end_call(&mut self, thread: usize, number: u32) {
        let calls = &mut self.threads[thread].calls;
        let Some(depth) = calls.iter().rposition(|call| call.number == number) else { return };
        let begin = calls[depth].event;
        calls.truncate(depth);
        if begin >= self.whole_since {
            let slice = self.begin_slice(begin, thread, None);
            self.found.slices[slice].end = Some(self.event as u32);
        }
    }
}
