//! The process's CPU time and heap, which other work on the machine does not change.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(block, layout) }
    }
}

pub struct Cost {
    /// Of all threads together.
    pub seconds: f64,
    /// The most that was held at once, beyond what was held before.
    pub mebibytes: f64,
}

pub fn metered<T>(work: impl FnOnce() -> T) -> (T, Cost) {
    let (held, started) = (HELD.load(Relaxed), cpu_seconds());
    PEAK.store(held, Relaxed);
    let outcome = work();
    let mebibytes = (PEAK.load(Relaxed) - held) as f64 / f64::from(1 << 20);
    (outcome, Cost { seconds: cpu_seconds() - started, mebibytes })
}

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
