//! How a step's time divides. A step in which nothing moves does not read the clock.

use std::time::{Duration, Instant};

/// In the order of `PHASES` in drawcall_physics/world/stats.py.
#[derive(Clone, Copy)]
pub enum Phase {
    Controls,
    Lookahead,
    Engine,
    Joints,
    Motion,
    Characters,
    Events,
}

#[derive(Default)]
pub struct Phases {
    pub times: [Duration; Phase::Events as usize + 1],
    lap: Option<Instant>,
}

impl Phases {
    pub fn start(is_busy: bool) -> Self {
        Self {
            lap: is_busy.then(Instant::now),
            ..Self::default()
        }
    }

    /// Books the time since the last call.
    pub fn end(&mut self, phase: Phase) {
        if let Some(lap) = &mut self.lap {
            let now = Instant::now();
            self.times[phase as usize] += now - std::mem::replace(lap, now);
        }
    }
}
