//! Which gear is in, and how far a shift has come.

use serde::{Deserialize, Serialize};

use super::definition::{Controls, Definition};

/// Shares of the redline, at full throttle. A closed throttle scales both by `LIGHT_PEDAL`.
const UPSHIFT: f64 = 0.92;
const DOWNSHIFT: f64 = 0.4;
const LIGHT_PEDAL: f64 = 0.55;
/// In s: how long the clutch takes to close, and how long a gear is then held.
const CLOSING: f64 = 0.2;
const HOLD: f64 = 0.6;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Gearbox {
    pub gear: i32,
    /// Seconds since the gear went in. Negative while it is on its way.
    pub age: f64,
}

impl Gearbox {
    /// Settled in the gear that suits wheels that roll at `spin`.
    pub fn new(definition: &Definition, controls: &Controls, spin: f64) -> Self {
        let fitting = || lowest_below(definition, spin, UPSHIFT * eagerness(controls));
        Self {
            gear: controls.gear.unwrap_or_else(fitting),
            age: CLOSING + HOLD,
        }
    }

    /// `spin` is that of a wheel that rolls with the road, so that wheelspin causes no shift.
    pub fn advance(
        &mut self,
        definition: &Definition,
        controls: &Controls,
        spin: Option<f64>,
        h: f64,
    ) {
        self.age = (self.age + h).min(CLOSING + HOLD);
        let wanted = match (controls.gear, spin) {
            (Some(gear), _) => gear,
            _ if self.gear < 1 => Self::new(definition, controls, spin.unwrap_or(0.0)).gear,
            (_, Some(spin)) if self.age == CLOSING + HOLD => self.next(definition, controls, spin),
            _ => self.gear,
        };
        if wanted != self.gear {
            let from_neutral = self.gear == 0;
            self.gear = wanted;
            self.age = if from_neutral {
                0.0
            } else {
                -definition.shift_time
            };
        }
    }

    pub fn is_shifting(&self) -> bool {
        self.age < 0.0
    }

    /// How far the shift lets the clutch close.
    pub fn engagement(&self) -> f64 {
        if self.gear == 0 {
            return 0.0;
        }
        (self.age / CLOSING).clamp(0.0, 1.0)
    }

    fn next(&self, definition: &Definition, controls: &Controls, spin: f64) -> i32 {
        let revs =
            spin * definition.ratio(self.gear) / (definition.redline() * eagerness(controls));
        if revs > UPSHIFT {
            (self.gear + 1).min(definition.gear_ratios.len() as i32)
        } else if revs < DOWNSHIFT {
            // The margin keeps widely spaced gears from hunting.
            lowest_below(definition, spin, 0.9 * UPSHIFT * eagerness(controls)).min(self.gear)
        } else {
            self.gear
        }
    }
}

fn eagerness(controls: &Controls) -> f64 {
    LIGHT_PEDAL + (1.0 - LIGHT_PEDAL) * controls.throttle
}

/// The lowest gear that keeps the engine below this share of its redline, or else the top one.
fn lowest_below(definition: &Definition, spin: f64, revs: f64) -> i32 {
    let top = definition.gear_ratios.len() as i32;
    let fits = |gear: &i32| spin * definition.ratio(*gear) < revs * definition.redline();
    (1..top).find(fits).unwrap_or(top)
}
