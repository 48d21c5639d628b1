//! Interrupts. Their time is not their task's, which is ready meanwhile.

use super::{BETWEEN_INTERRUPTS, Context, Key, MAX_NESTING, State, Tracker};

impl Tracker<'_> {
    /// Each core has its own thread for an ISR, since both can be in it at once.
    pub(super) fn isr(&mut self, key: Key) -> usize {
        *self.isr_threads.entry((self.core, key)).or_insert_with(|| {
            self.threads
                .push(Context { object: Some(self.found.objects.current(key)), ..Context::default() });
            self.threads.len() - 1
        })
    }

    pub(super) fn depth_of(&self, isr: usize) -> Option<usize> {
        self.cores[self.core].isrs.iter().position(|&(thread, _)| thread == isr)
    }

    pub(super) fn enter_isr(&mut self, key: Key) -> usize {
        let isr = self.isr(key);
        // An ISR cannot interrupt itself, so its last run is over.
        if let Some(depth) = self.depth_of(isr) {
            self.end_isrs(depth);
        } else if self.cores[self.core].isrs.len() == MAX_NESTING {
            self.end_isrs(0);
        }
        if let Some(interrupted) = self.running() {
            self.change(interrupted, State::Ready);
        }
        let slice = self.begin_slice(self.event, isr, self.threads[isr].object);
        self.cores[self.core].isrs.push((isr, slice));
        self.resume();
        isr
    }

    /// Ends all but the outermost `kept`.
    pub(super) fn end_isrs(&mut self, kept: usize) {
        while self.cores[self.core].isrs.len() > kept
            && let Some((isr, slice)) = self.cores[self.core].isrs.pop()
        {
            self.found.slices[slice].end = Some(self.event as u32);
            self.change(isr, State::Waiting(BETWEEN_INTERRUPTS));
        }
    }

    pub(super) fn resume(&mut self) {
        if let Some(thread) = self.running() {
            self.change(thread, State::Running(self.core as u8));
        }
    }
}
