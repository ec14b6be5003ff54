//! The tyre: a Magic Formula curve for combined slip, fed by slip that builds up with distance.
//!
//! Vectors here lie in the ground: x along the wheel, y to its left.

use rapier3d::glamx::DVec2;

use super::definition::G;

/// The curve sin(C·atan(B·ρ)) peaks at ρ = 1, and falls towards 0.8.
/// C = 2 − (2/π)·asin(0.8), and B = tan(π/2C).
const C: f64 = 1.409_665_529_398_267;
const B: f64 = 2.036_297_872_381_126;
/// The distances over which slip builds up, in m.
const RELAXATION: DVec2 = DVec2::new(0.25, 0.4);
/// On the reference surface.
pub const PEAK_SLIP_RATIO: f64 = 0.12;
const PEAK_SLIP_TANGENT: f64 = 0.15;

pub fn curve(slip: f64) -> f64 {
    libm::sin(C * libm::atan(B * slip))
}

/// A tyre under one load, on one surface.
pub struct Tyre {
    load: f64,
    peak_force: DVec2,
    peak_slip: DVec2,
}

pub struct Traction {
    pub force: DVec2,
    /// How much the force along the wheel grows within a substep, per m/s of sliding.
    pub resistance: f64,
}

impl Tyre {
    /// `load` is above zero. Friction falls as it rises beyond `rated_load`.
    pub fn new(friction: f64, grip: f64, load: f64, rated_load: f64) -> Self {
        let burden = load / rated_load;
        let friction = friction * grip * (1.0 - 0.1 * (burden - 1.0)).max(0.5);
        Self {
            load,
            peak_force: DVec2::new(1.1, 1.0) * (friction * load),
            peak_slip: DVec2::new(PEAK_SLIP_RATIO, PEAK_SLIP_TANGENT * (1.0 + burden) / 2.0) * grip,
        }
    }

    /// The slip `h` later, for a tread that slides backwards and rightwards at `sliding`.
    ///
    /// Rolling, it tends to the slip ratio and the slip angle's tangent. Stopped, it is a spring's
    /// deflection, so `speed` must have no floor in the first line, or a parked car would creep.
    pub fn relax(&self, slip: DVec2, sliding: DVec2, speed: f64, h: f64) -> DVec2 {
        let slip = (slip * RELAXATION + sliding * h) / (RELAXATION + h * speed);
        let limit = self.peak_slip.max(sliding.abs() / speed.max(0.5));
        slip.max(-limit).min(limit)
    }

    /// The force of the slip alone, and the share of the peak that sliding has left.
    pub fn steady_force(&self, slip: DVec2) -> (DVec2, f64) {
        let scaled = slip / self.peak_slip;
        let size = scaled.length();
        if size < 1e-12 {
            return (DVec2::ZERO, 1.0);
        }
        let (share, direction) = (curve(size), scaled / size);
        if size <= 1.0 {
            return (self.peak_force * direction * share, 1.0);
        }
        // Past the peak the force turns against the slide itself, as on a locked wheel.
        let direction = direction.lerp(slip.normalize(), (size - 1.0).min(1.0));
        (self.peak_force * direction.normalize() * share, share)
    }

    /// The steady force, with the damping that stills the spring below 2 m/s.
    pub fn traction(
        &self,
        slip: DVec2,
        sliding: DVec2,
        speed: f64,
        most_damping: f64,
        h: f64,
    ) -> Traction {
        let (mut force, left) = self.steady_force(slip);
        let stiffness = self.peak_force * (B * C) / (self.peak_slip * RELAXATION);
        let mut resistance = h * stiffness.x;
        if speed < 2.0 {
            let critical = (stiffness * (self.load / G)).map(f64::sqrt);
            let damping = (critical * (1.4 * (1.0 - speed / 2.0))).min(DVec2::splat(most_damping));
            force += damping * sliding;
            force /= (force / (self.peak_force * left)).length().max(1.0);
            resistance += damping.x;
        }
        Traction { force, resistance }
    }
}

/// The share of brake or throttle that a driving aid lets through at this slip ratio.
pub fn allowance(slip_ratio: f64, grip: f64) -> f64 {
    let peak = PEAK_SLIP_RATIO * grip;
    (1.0 - (slip_ratio - peak) / (1.5 * peak)).clamp(0.0, 1.0)
}
