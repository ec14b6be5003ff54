//! The engine, and all that couples its speed and the wheels': clutch, differentials and brakes.
//!
//! Each coupling is a constraint on speeds whose impulse is bounded. A torque by the sign of a
//! speed would chatter.

use super::definition::{Definition, MOST_WHEELS};

const SWEEPS: usize = 8;
/// The share of the clutch's torque that reaches the wheels.
const EFFICIENCY: f64 = 0.9;
/// The clutch's capacity over the engine's peak torque.
const CLUTCH_MARGIN: f64 = 1.7;
/// The clutch is open at idle, and closed at this multiple of it, so nothing stalls.
const BITE: f64 = 2.5;
/// What a limited-slip differential holds with no torque through it, in N·m.
const PRELOAD: f64 = 20.0;
/// Shares of the peak torque, at shares of the redline.
const CURVE: [(f64, f64); 4] = [(0.15, 0.65), (0.6, 1.0), (0.8, 1.0), (1.0, 0.85)];

fn full_torque(definition: &Definition, revs: f64) -> f64 {
    let mut share = CURVE[0].1;
    for pair in CURVE.windows(2) {
        let ((from, low), (to, high)) = (pair[0], pair[1]);
        share += (high - low) * ((revs - from) / (to - from)).clamp(0.0, 1.0);
    }
    share * definition.peak_torque
}

/// The engine's speed `h` later, with nothing coupled to it.
pub fn rev(definition: &Definition, speed: f64, throttle: f64, h: f64) -> f64 {
    let revs = speed / definition.redline();
    let throttle = throttle * ((1.0 - revs) / 0.02).clamp(0.0, 1.0);
    let full = full_torque(definition, revs);
    let drag = definition.peak_torque * (0.05 + 0.2 * revs);
    let after = |torque: f64| speed + h * torque / definition.engine_inertia;
    let governed = after(full).min(definition.idle());
    let ceiling = definition.redline().max(speed);
    after(throttle * full - (1.0 - throttle) * drag)
        .min(ceiling)
        .max(governed)
}

/// One wheel, as the couplings see it.
#[derive(Clone, Copy, Default)]
pub struct Shaft {
    pub spin: f64,
    /// The inverse of its inertia.
    pub mobility: f64,
    /// In N·m.
    pub brake: f64,
}

/// The engine's side of the couplings, and what it may do in one substep.
pub struct Clutch {
    pub engine: f64,
    pub ratio: f64,
    /// How far the gearbox lets the clutch close.
    pub engagement: f64,
}

/// What has been added up at a wheel. An axle's entries are at its first wheel.
#[derive(Clone, Copy, Default)]
struct Impulses {
    center: f64,
    across: f64,
    brake: f64,
}

/// Adds to an impulse as far as `limit` allows, and returns what was added.
fn accumulate(total: &mut f64, wanted: f64, limit: f64) -> f64 {
    let before = *total;
    *total = (before + wanted).max(-limit).min(limit);
    *total - before
}

impl Clutch {
    pub fn couple(&mut self, definition: &Definition, shafts: &mut [Shaft], h: f64) {
        // The compiler unrolls the sweeps for the usual car.
        match <&mut [Shaft; 4]>::try_from(&mut *shafts) {
            Ok(four) => self.sweep::<4>(definition, four, h),
            Err(_) => self.sweep::<MOST_WHEELS>(definition, shafts, h),
        }
    }

    #[inline(always)]
    fn sweep<const ROOM: usize>(&mut self, definition: &Definition, shafts: &mut [Shaft], h: f64) {
        let (engine, corners) = (&mut self.engine, &definition.corners[..shafts.len()]);
        let engine_mobility = definition.engine_inertia.recip();
        // With nothing else, these shares make open differentials.
        let gearing = |i: usize| self.ratio * corners[i].torque_share;
        let geared = |shafts: &[Shaft]| -> f64 {
            (0..shafts.len()).map(|i| gearing(i) * shafts[i].spin).sum()
        };
        let driven: f64 = (0..shafts.len())
            .map(|i| EFFICIENCY * gearing(i) * gearing(i) * shafts[i].mobility)
            .sum();
        let clutch_inertia = (driven + engine_mobility).recip();
        let bite = (engine.max(geared(shafts)) / definition.idle() - 1.0) / (BITE - 1.0);
        let engagement = if driven > 0.0 { self.engagement } else { 0.0 };
        let clutch_limit =
            CLUTCH_MARGIN * definition.peak_torque * engagement * bite.clamp(0.0, 1.0) * h;

        let (mut clutch, mut totals) = (0.0, [Impulses::default(); ROOM]);
        for _ in 0..SWEEPS {
            let mut before = [0.0; ROOM];
            let wanted = (*engine - geared(shafts)) * clutch_inertia;
            let impulse = accumulate(&mut clutch, wanted, clutch_limit);
            *engine -= impulse * engine_mobility;
            for (i, shaft) in shafts.iter_mut().enumerate() {
                before[i] = shaft.spin;
                shaft.spin += impulse * EFFICIENCY * gearing(i) * shaft.mobility;
            }
            if definition.locked_center {
                lock_center(definition, shafts, &mut totals);
            }
            if let Some(bias) = definition.bias_ratio {
                for (left, right) in driven_axles(definition).filter(|(a, b)| a != b) {
                    let through = 2.0 * EFFICIENCY * gearing(left) * clutch + totals[left].center;
                    let limit = if bias.is_finite() {
                        PRELOAD * h + through.abs() * (bias - 1.0) / (2.0 * (bias + 1.0))
                    } else {
                        bias
                    };
                    let (a, b) = (shafts[left], shafts[right]);
                    let wanted = (a.spin - b.spin) / (a.mobility + b.mobility);
                    let impulse = accumulate(&mut totals[left].across, wanted, limit);
                    shafts[left].spin -= impulse * a.mobility;
                    shafts[right].spin += impulse * b.mobility;
                }
            }
            // Brakes come last, so that a wheel that they hold stands exactly still.
            let mut is_settled = impulse.abs() < 1e-9;
            for (i, shaft) in shafts.iter_mut().enumerate() {
                let (wanted, limit) = (shaft.spin / shaft.mobility, shaft.brake * h);
                let impulse = accumulate(&mut totals[i].brake, wanted, limit);
                shaft.spin = match totals[i].brake.abs() < limit {
                    true => 0.0,
                    false => shaft.spin - impulse * shaft.mobility,
                };
                is_settled &= (shaft.spin - before[i]).abs() < 1e-9;
            }
            if is_settled {
                break;
            }
        }
    }
}

fn driven_axles(definition: &Definition) -> impl Iterator<Item = (usize, usize)> + Clone {
    (definition.axles()).filter(|(wheel, _)| definition.corners[*wheel].torque_share > 0.0)
}

/// Gives all driven axles one mean spin, and keeps their momentum.
fn lock_center(definition: &Definition, shafts: &mut [Shaft], totals: &mut [Impulses]) {
    let spin_and_inertia = |shafts: &[Shaft], left: usize, right: usize| {
        let (a, b) = (shafts[left], shafts[right]);
        let wheels = if left == right { 1.0 } else { 2.0 };
        let inertia = 2.0 * wheels / (a.mobility + b.mobility);
        ((a.spin + b.spin) / 2.0, inertia)
    };
    let (mut momentum, mut whole) = (0.0, 0.0);
    for (left, right) in driven_axles(definition) {
        let (spin, inertia) = spin_and_inertia(shafts, left, right);
        (momentum, whole) = (momentum + spin * inertia, whole + inertia);
    }
    for (left, right) in driven_axles(definition) {
        let (spin, inertia) = spin_and_inertia(shafts, left, right);
        let impulse = (momentum / whole - spin) * inertia;
        totals[left].center += impulse;
        // Half to each wheel, which is both halves to a single one.
        for wheel in [left, right] {
            shafts[wheel].spin += impulse / 2.0 * shafts[wheel].mobility;
        }
    }
}
