//! Decides which threads do the work.
//!
//! Rayon's global pool is never started: a forked child would wait for its workers forever.

use std::process;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::available_parallelism;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// With fewer awake bodies, handing the step to other threads costs more than it saves.
const SMALLEST_SHARED_LOAD: usize = 200;
const MOST_AUTOMATIC_THREADS: usize = 8;

/// How many worlds are at work in this process. Results do not depend on it, only speed.
static BUSY_WORLDS: AtomicUsize = AtomicUsize::new(0);
/// How often a world has started work while another was at it.
static ENCOUNTERS: AtomicUsize = AtomicUsize::new(0);

/// Makes parallel code that this thread calls run on this thread.
pub fn stay_on_this_thread() {
    if rayon::current_thread_index().is_none() {
        let pool = ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        // The thread stays a member of this pool for life.
        std::mem::forget(pool.build());
    }
}

/// A world's own pool, started on first need and again after a fork.
#[derive(Default)]
pub struct Threads {
    pub wanted: Option<usize>,
    /// The count of encounters when this world last looked, and for how many more runs it yields.
    encounters: usize,
    yielding: u32,
    cores: Option<usize>,
    pool: Option<(u32, ThreadPool)>,
}

impl Threads {
    /// `None` picks by the load.
    pub fn new(wanted: Option<usize>) -> Self {
        Self {
            wanted,
            encounters: ENCOUNTERS.load(Ordering::Relaxed),
            yielding: 0,
            cores: None,
            pool: None,
        }
    }

    /// Runs `work`, which is as heavy as stepping `load` bodies.
    pub fn run<T: Send>(&mut self, load: usize, work: impl FnOnce() -> T + Send) -> T {
        let _busy = Busy::enter();
        // While other threads step worlds of their own, the cores are taken.
        let encounters = ENCOUNTERS.load(Ordering::Relaxed);
        let crowded = std::mem::replace(&mut self.encounters, encounters) != encounters;
        self.yielding = if crowded {
            16
        } else {
            self.yielding.saturating_sub(1)
        };
        let count = match self.wanted {
            Some(count) => count,
            None if load < SMALLEST_SHARED_LOAD || self.yielding > 0 => 1,
            None => *self.cores.get_or_insert_with(|| {
                available_parallelism().map_or(1, |n| n.get().min(MOST_AUTOMATIC_THREADS))
            }),
        };
        stay_on_this_thread();
        match self.pool(count) {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    fn pool(&mut self, count: usize) -> Option<&ThreadPool> {
        if count == 1 {
            return None;
        }
        self.abandon_inherited_pool();
        if self.pool.is_none() {
            let pool = ThreadPoolBuilder::new().num_threads(count).build();
            self.pool = pool.ok().map(|pool| (process::id(), pool));
        }
        self.pool.as_ref().map(|(_, pool)| pool)
    }

    /// A forked child has the parent's pool but none of its threads, so it cannot even stop it.
    fn abandon_inherited_pool(&mut self) {
        std::mem::forget(self.pool.take_if(|(owner, _)| *owner != process::id()));
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.abandon_inherited_pool();
    }
}

struct Busy;

impl Busy {
    fn enter() -> Self {
        if BUSY_WORLDS.fetch_add(1, Ordering::Relaxed) > 0 {
            ENCOUNTERS.fetch_add(1, Ordering::Relaxed);
        }
        Self
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY_WORLDS.fetch_sub(1, Ordering::Relaxed);
    }
}
