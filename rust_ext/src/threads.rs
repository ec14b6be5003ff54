//! Decides which threads do the work.
//!
//! Rayon's global pool is never started: a forked child would wait for its workers forever.

use std::cell::Cell;
use std::process;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::available_parallelism;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// With fewer awake bodies, handing the step to other threads costs more than it saves.
const SMALLEST_SHARED_LOAD: usize = 250;
const MOST_AUTOMATIC_THREADS: usize = 8;

/// How many worlds are at work in this process. Results do not depend on it, only speed.
static BUSY_WORLDS: AtomicUsize = AtomicUsize::new(0);
/// How often a world has started work while another was at it.
static ENCOUNTERS: AtomicUsize = AtomicUsize::new(0);

/// Rayon never frees the 7 KB that it takes to make a thread its own pool. So only this many
/// threads get that at once, and a later one when it has made this many calls.
const WELCOME: usize = 256;
const CALLS_TO_EARN: usize = 2000;
const MOST_IDLE_THREADS: usize = 64;

static ADOPTED: AtomicUsize = AtomicUsize::new(0);
/// The pools that no world is using now, each with the process that started it.
static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work`, and any parallel code in it, on one thread.
pub fn alone<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_none() {
        CALLS.set(CALLS.get() + 1);
        if ADOPTED.load(Ordering::Relaxed) >= WELCOME && CALLS.get() < CALLS_TO_EARN {
            return in_pool(1, work);
        }
        adopt_this_thread();
    }
    work()
}

fn adopt_this_thread() {
    ADOPTED.fetch_add(1, Ordering::Relaxed);
    let pool = ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    // The thread stays a member of this pool for life.
    std::mem::forget(pool.build());
}

/// Runs `work` on several threads at once, and on each as `alone` would. There are `jobs` to do.
pub fn spread(wanted: Option<usize>, jobs: usize, work: &(impl Fn() + Sync)) {
    let _busy = Busy::enter();
    let helpers = wanted.unwrap_or_else(cores).min(jobs).saturating_sub(1);
    let pools: Vec<_> = (0..helpers).filter_map(|_| borrow(1)).collect();
    beside(&pools, work);
    pools.into_iter().for_each(give_back);
}

fn beside(pools: &[ThreadPool], work: &(impl Fn() + Sync)) {
    match pools.split_first() {
        None => alone(work),
        Some((pool, others)) => pool.in_place_scope(|scope| {
            scope.spawn(|_| work());
            beside(others, work);
        }),
    }
}

fn in_pool<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    let Some(pool) = borrow(count) else {
        adopt_this_thread();
        return work();
    };
    let result = pool.install(work);
    give_back(pool);
    result
}

/// Pools are borrowed, so that there are only as many as there are worlds at work at one time.
///
/// The lock is only tried, because a forked child may have inherited it taken.
fn borrow(count: usize) -> Option<ThreadPool> {
    let process = process::id();
    let borrowed = IDLE.try_lock().ok().and_then(|mut idle| {
        // A forked child has the parent's pools but none of their threads, so it cannot stop them.
        (idle.extract_if(.., |one| one.0 != process)).for_each(std::mem::forget);
        let index = (idle.iter()).rposition(|one| one.1.current_num_threads() == count)?;
        Some(idle.remove(index).1)
    });
    borrowed.or_else(|| ThreadPoolBuilder::new().num_threads(count).build().ok())
}

fn give_back(pool: ThreadPool) {
    if let Ok(mut idle) = IDLE.try_lock() {
        idle.push((process::id(), pool));
        let threads = |one: &(u32, ThreadPool)| one.1.current_num_threads();
        while idle.len() > 1 && idle.iter().map(threads).sum::<usize>() > MOST_IDLE_THREADS {
            idle.remove(0);
        }
    }
}

/// A world's choice of threads.
#[derive(Default)]
pub struct Threads {
    pub wanted: Option<usize>,
    /// The count of encounters when this world last looked, and for how many more runs it yields.
    encounters: usize,
    yielding: u32,
    cores: Option<usize>,
}

impl Threads {
    /// `None` picks by the load.
    pub fn new(wanted: Option<usize>) -> Self {
        Self {
            wanted,
            encounters: ENCOUNTERS.load(Ordering::Relaxed),
            yielding: 0,
            cores: None,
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
            None => *self
                .cores
                .get_or_insert_with(|| cores().min(MOST_AUTOMATIC_THREADS)),
        };
        match count {
            1 => alone(work),
            _ => in_pool(count, work),
        }
    }
}

fn cores() -> usize {
    available_parallelism().map_or(1, usize::from)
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
