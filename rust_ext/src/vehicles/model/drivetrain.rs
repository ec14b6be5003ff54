//! The engine, and all that couples its speed and the wheels': clutch, differentials and brakes.
//!
//! Each coupling is a constraint on speeds whose impulse is bounded. A torque by the sign of a
//! speed would chatter.

use std::array::from_fn;

use super::definition::Definition;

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

/// The speeds that the couplings act on, and what they may do in one substep.
pub struct Shafts {
    pub engine: f64,
    pub spins: [f64; 4],
    pub inertias: [f64; 4],
    /// In N·m.
    pub brakes: [f64; 4],
    pub ratio: f64,
    /// How far the gearbox lets the clutch close.
    pub engagement: f64,
}

/// Adds to an impulse as far as `limit` allows, and returns what was added.
fn accumulate(total: &mut f64, wanted: f64, limit: f64) -> f64 {
    let before = *total;
    *total = (before + wanted).max(-limit).min(limit);
    *total - before
}

impl Shafts {
    pub fn couple(&mut self, definition: &Definition, h: f64) {
        let (engine, spins) = (&mut self.engine, &mut self.spins);
        let mobility = self.inertias.map(f64::recip);
        let engine_mobility = definition.engine_inertia.recip();
        // With nothing else, these shares make open differentials.
        let gearing: [f64; 4] = from_fn(|i| self.ratio * definition.torque_share(i));
        let geared = |values: &[f64; 4]| (0..4).map(|i| gearing[i] * values[i]).sum::<f64>();
        let drive: [f64; 4] = from_fn(|i| EFFICIENCY * gearing[i] * mobility[i]);
        let clutch_inertia = (geared(&drive) + engine_mobility).recip();
        let bite = (engine.max(geared(spins)) / definition.idle() - 1.0) / (BITE - 1.0);
        let clutch_limit =
            CLUTCH_MARGIN * definition.peak_torque * self.engagement * bite.clamp(0.0, 1.0) * h;

        let (mut clutch, mut center, mut axles, mut brakes) = (0.0, 0.0, [0.0; 2], [0.0; 4]);
        for _ in 0..SWEEPS {
            let before = *spins;
            let wanted = (*engine - geared(spins)) * clutch_inertia;
            let impulse = accumulate(&mut clutch, wanted, clutch_limit);
            *engine -= impulse * engine_mobility;
            *spins = from_fn(|i| spins[i] + impulse * drive[i]);

            if definition.locked_center {
                let lead = spins[0] + spins[1] - spins[2] - spins[3];
                let impulse = lead / mobility.iter().sum::<f64>();
                center += impulse;
                *spins = from_fn(|i| spins[i] + [-impulse, impulse][i / 2] * mobility[i]);
            }
            for (axle, (left, right)) in [(0, 1), (2, 3)].into_iter().enumerate() {
                let driven = definition.torque_share(left) > 0.0;
                let Some(bias) = definition.bias_ratio.filter(|_| driven) else {
                    continue;
                };
                let through = 2.0 * (EFFICIENCY * gearing[left] * clutch + [-center, center][axle]);
                let limit = if bias.is_finite() {
                    PRELOAD * h + through.abs() * (bias - 1.0) / (2.0 * (bias + 1.0))
                } else {
                    bias
                };
                let wanted = (spins[left] - spins[right]) / (mobility[left] + mobility[right]);
                let impulse = accumulate(&mut axles[axle], wanted, limit);
                spins[left] -= impulse * mobility[left];
                spins[right] += impulse * mobility[right];
            }
            // Brakes come last, so that a wheel that they hold stands exactly still.
            for i in 0..4 {
                let (wanted, limit) = (spins[i] * self.inertias[i], self.brakes[i] * h);
                let impulse = accumulate(&mut brakes[i], wanted, limit);
                let held = brakes[i].abs() < limit;
                spins[i] = if held {
                    0.0
                } else {
                    spins[i] - impulse * mobility[i]
                };
            }
            if (0..4).all(|i| (spins[i] - before[i]).abs() < 1e-9) && impulse.abs() < 1e-9 {
                break;
            }
        }
    }
}
