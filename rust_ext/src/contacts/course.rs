//! What would become of one contact in a step, if nothing stopped the two bodies.
//!
//! In each substep the solver lets a point close its gap and no more. It follows the point as a
//! speck of matter on each body, with the lever arms that it had at the start of the step.

use rapier3d::prelude::Vector;
use smallvec::SmallVec;

use super::mover::Mover;

/// One number for the start of each substep, and one for the end of the last.
pub type Series = SmallVec<[f32; 9]>;

/// Lengths are in m, and a stride is how far one substep closes the gap at first.
pub struct Course {
    /// Between the surfaces.
    pub gaps: Series,
    pub stride: f32,
    /// Between the specks that the solver follows. They differ where a round shape spins.
    pub tracked_gaps: Series,
    pub tracked_stride: f32,
}

/// The substeps of a step, as one pair of bodies meets them.
#[derive(Clone, Copy)]
pub struct Substeps {
    pub count: usize,
    pub duration: f32,
    /// How much gravity and forces add to the stride in each.
    pub gain: f32,
}

impl Course {
    pub fn new(
        movers: &[Mover; 2],
        point: Vector,
        normal: Vector,
        gap: f32,
        substeps: Substeps,
    ) -> Self {
        let Substeps {
            count,
            duration,
            gain,
        } = substeps;
        let stride = (movers[0].velocity - movers[1].velocity).dot(normal) * duration;
        let at = |k: f32| gap - stride * k - gain * k * (k + 1.0) / 2.0;
        let gaps: Series = (0..=count).map(|k| at(k as f32)).collect();
        let mut course = Self {
            tracked_gaps: gaps.clone(),
            gaps,
            stride,
            tracked_stride: stride,
        };
        for (mover, away) in movers.iter().zip([-normal, normal]) {
            let (pivot, turn) = (mover.pivot, mover.spin * duration);
            course.tracked_stride -=
                add_turning(&mut course.tracked_gaps, turn, point - pivot, away);
            let gaps = &mut course.gaps;
            course.stride -= match mover.axis {
                _ if mover.skin > 0.0 => {
                    add_turning(gaps, turn, point + away * mover.skin - pivot, away)
                }
                None => add_turning(gaps, turn, point - pivot, away),
                Some(axis) => {
                    let spoke = (point - mover.center).reject_from_normalized(axis);
                    add_turning(gaps, turn, point - spoke - pivot, away)
                        + add_tilting(gaps, turn, (axis, spoke), away)
                }
            };
        }
        course
    }

    pub fn first_touch(&self) -> Option<usize> {
        self.gaps.iter().position(|gap| *gap <= 0.0)
    }

    /// How much wider the gap must seem for the solver never to act on it. It brakes for what is
    /// one substep ahead, even at the end of the step, and for specks that only swing past.
    pub fn clearance(&self, substeps: Substeps) -> f32 {
        let short =
            |(gap, k): (&f32, u16)| 1.01 * self.tracked_stride + substeps.gain * f32::from(k) - gap;
        self.tracked_gaps
            .iter()
            .zip(1..)
            .map(short)
            .fold(0.0, f32::max)
    }

    /// How far the specks have parted beyond the surfaces, less `slope` for each substep.
    pub fn errors(&self, slope: f32) -> Series {
        let error = |k: usize| self.tracked_gaps[k] - self.gaps[k] - slope * k as f32;
        (0..self.gaps.len()).map(error).collect()
    }

    /// The slope of the steepest line from the error at `substep` that stays below the later ones.
    pub fn error_slope(&self, substep: usize) -> f32 {
        let errors = self.errors(0.0);
        let slopes =
            (1..errors.len() - substep).map(|k| (errors[substep + k] - errors[substep]) / k as f32);
        slopes.reduce(f32::min).unwrap_or_default()
    }

    /// How much deeper the contact must seem, so that the body ends the step where it would if the
    /// solver's gaps were not too wide by `errors`. Seeming deep lifts a body by the share
    /// `recovery` in each substep, and gives it no speed.
    pub fn sag(&self, errors: &[f32], substeps: Substeps, recovery: f32) -> f32 {
        let end = |error: &dyn Fn(usize) -> f32| {
            let (mut gap, mut stride) = (self.gaps[0], self.stride);
            for k in 0..substeps.count {
                let seen = gap + error(k);
                stride += substeps.gain;
                gap -= stride.min(if seen > 0.0 { seen } else { seen * recovery });
                stride = stride.min((gap + error(k + 1)).max(0.0));
            }
            gap
        };
        let (mut low, mut high) = (0.0, errors.iter().copied().fold(0.0, f32::max));
        if high < 1e-5 {
            return 0.0;
        }
        let wanted = end(&|_| 0.0);
        for _ in 0..8 {
            let sag = (low + high) / 2.0;
            if end(&|k| errors[k] - sag) < wanted {
                low = sag
            } else {
                high = sag
            }
        }
        low
    }
}

/// Adds how far `arm` has moved along `away` after each substep's `turn`, and returns its speed
/// that way at first, per substep.
fn add_turning(series: &mut [f32], turn: Vector, arm: Vector, away: Vector) -> f32 {
    for (value, moved) in series.iter_mut().zip(displacements(turn, arm)) {
        *value += moved.dot(away);
    }
    turn.cross(arm).dot(away)
}

/// The same for a `spoke` of a wheel, which tilts with the `axis` but does not spin about it.
fn add_tilting(
    series: &mut [f32],
    turn: Vector,
    (axis, spoke): (Vector, Vector),
    away: Vector,
) -> f32 {
    for (value, moved) in series.iter_mut().zip(displacements(turn, axis)) {
        let tilted = spoke
            .reject_from_normalized(axis + moved)
            .normalize_or_zero()
            * spoke.length();
        *value += (tilted - spoke).dot(away);
    }
    turn.reject_from_normalized(axis).cross(spoke).dot(away)
}

/// Of the end of `arm`, from the start of each substep on. The engine turns by 2·atan(θ/2) where
/// it means θ.
fn displacements(turn: Vector, arm: Vector) -> impl Iterator<Item = Vector> {
    let (pole, angle) = (turn.normalize_or_zero(), turn.length());
    let sideways = pole.cross(arm);
    let (inward, scale) = (pole.cross(sideways), 1.0 / (1.0 + angle * angle / 4.0));
    let (step_cos, step_sin) = (2.0 * scale - 1.0, angle * scale);
    let next = move |&(cos, sin): &(f32, f32)| {
        Some((
            cos * step_cos - sin * step_sin,
            sin * step_cos + cos * step_sin,
        ))
    };
    std::iter::successors(Some((1.0, 0.0)), next)
        .map(move |(cos, sin)| sideways * sin + inward * (1.0 - cos))
}
