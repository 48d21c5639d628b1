//! The program's allocator: the system's, with a last word when it fails, and an optional cap.
//!
//! Rust aborts on a failed allocation without running the panic hook, which would leave the terminal
//! raw and the message on a screen that nobody sees. Stable Rust has no hook for it but the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

static ON_FAILURE: OnceLock<fn(usize) -> !> = OnceLock::new();
static IS_CAPPED: AtomicBool = AtomicBool::new(false);
/// The bytes that are left under the cap.
static ROOM: AtomicIsize = AtomicIsize::new(0);

/// `exit` gets the size that was refused. It should not allocate: if that fails too, Rust aborts.
pub(crate) fn on_failure(exit: fn(usize) -> !) {
    ON_FAILURE.get_or_init(|| exit);
}

/// From now on, allocations fail once the process holds `bytes` more than it does now.
pub(crate) fn cap(bytes: u64) {
    ROOM.store(isize::try_from(bytes).unwrap_or(isize::MAX), Relaxed);
    IS_CAPPED.store(true, Relaxed);
}

/// For `main.rs` to install.
pub struct Allocator;

/// Whether the cap leaves room for a block to go from `old` to `new` bytes.
#[inline]
fn fits(old: usize, new: usize) -> bool {
    // No size of a `Layout` is over `isize::MAX`.
    let growth = new.cast_signed() - old.cast_signed();
    !IS_CAPPED.load(Relaxed) || ROOM.fetch_sub(growth, Relaxed) >= growth || growth <= 0
}

#[inline]
fn checked(old: usize, new: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let block = if fits(old, new) { allocate() } else { ptr::null_mut() };
    if block.is_null() {
        fail(new);
    }
    block
}

#[cold]
fn fail(size: usize) {
    thread_local!(static HAS_FAILED: Cell<bool> = const { Cell::new(false) });
    if let (Some(exit), false) = (ON_FAILURE.get(), HAS_FAILED.replace(true)) {
        exit(size);
    }
}

// SAFETY: every call goes to `System` with its caller's own arguments, or returns null, or ends the process.
#[allow(unsafe_code, reason = "an allocator is an unsafe trait")]
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(0, layout.size(), || unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(0, layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(layout.size(), size, || unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        fits(layout.size(), 0);
        unsafe { System.dealloc(block, layout) }
    }
}

#[cfg(test)]
#[global_allocator]
static ALLOCATOR: Allocator = Allocator;
