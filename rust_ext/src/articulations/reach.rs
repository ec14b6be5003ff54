//! Inverse kinematics: damped least squares within the limits, from several starts.

use std::f64::consts::TAU;

use rapier3d::glamx::{DQuat, DVec3};
use rapier3d::na::{Matrix6, Vector6};

use super::model::{Model, Posture, Stance};
use crate::core::body::Way;

/// A miss of less than this has converged, in m and rad.
const NEAR: (f64, f64) = (1e-4, 1e-3);
/// A miss of one radian counts as this many metres.
const LEVER: f64 = 0.3;
/// A round's damping is this times the square of its miss, and more after one that gained nothing.
const CAUTION: f64 = 0.1;
const STARTS: usize = 48;
const ROUNDS: usize = 100;
/// A start is given up once so many rounds in a row have not gained a thousandth.
const PATIENCE: usize = 6;

/// Measured from the base's origin.
pub struct Goal {
    pub link: usize,
    /// In the link's frame.
    pub point: DVec3,
    pub position: DVec3,
    pub rotation: Option<DQuat>,
    /// In place of that: an axis of the link, and where it is to point.
    pub aim: Option<[DVec3; 2]>,
}

struct Search<'a> {
    model: &'a Model,
    base: DQuat,
    goal: &'a Goal,
    /// The links of the coordinates that move the goal's.
    movers: Vec<usize>,
    limits: Vec<[f64; 2]>,
}

/// Returns the best stances that were found, and whether they reach the goal.
pub fn reach(model: &Model, base: DQuat, start: &[Stance], goal: &Goal) -> (Vec<Stance>, bool) {
    let joints = model
        .lineage(goal.link)
        .filter(|at| model.links[*at].way.freedoms() == 1);
    let mut movers: Vec<_> =
        (joints.map(|at| model.links[at].mimic.map_or(at, |mimic| mimic.leader))).collect();
    movers.sort_unstable();
    movers.dedup();
    let search = Search {
        model,
        base,
        goal,
        movers,
        limits: limits_with_followers(model),
    };
    let mut first = start.to_vec();
    for &link in &model.coordinates {
        let [lower, upper] = search.limits[link];
        first[link].position = first[link].position.clamp(lower, upper);
    }
    let (mut best, mut seed) = (search.descend(first.clone()), 0_u64);
    for _ in 1..STARTS {
        if has_arrived(&best.1) {
            break;
        }
        let found = search.descend(search.scattered(first.clone(), &mut seed));
        // Of starts that miss alike, the earliest is nearest to where the robot is.
        if has_arrived(&found.1) || found.1.norm() < 0.999 * best.1.norm() {
            best = found;
        }
    }
    search.unwind(&mut best.0, &first);
    (best.0, has_arrived(&best.1))
}

/// Those of each link's joint, narrowed to where its followers can go if there is any such place.
fn limits_with_followers(model: &Model) -> Vec<[f64; 2]> {
    let mut limits: Vec<_> = model.links.iter().map(|link| link.limits).collect();
    for link in &model.links {
        if let Some(mimic) = link.mimic.filter(|mimic| mimic.multiplier != 0.0) {
            let [a, b] = link
                .limits
                .map(|end| (end - mimic.offset) / mimic.multiplier);
            let [lower, upper] = limits[mimic.leader];
            let narrowed = [lower.max(a.min(b)), upper.min(a.max(b))];
            if narrowed[0] <= narrowed[1] {
                limits[mimic.leader] = narrowed;
            }
        }
    }
    limits
}

fn has_arrived(miss: &Vector6<f64>) -> bool {
    miss.fixed_rows::<3>(0).norm() < NEAR.0 && miss.fixed_rows::<3>(3).norm() < NEAR.1 * LEVER
}

impl Search<'_> {
    fn descend(&self, mut stances: Vec<Stance>) -> (Vec<Stance>, Vector6<f64>) {
        let judge = |stances: &mut [Stance]| {
            self.model.gear(stances);
            let posture = self.model.posture(self.base, stances);
            (self.miss(&posture), posture)
        };
        let ((mut miss, mut posture), mut caution, mut stalls) = (judge(&mut stances), CAUTION, 0);
        for _ in 0..ROUNDS {
            if miss.norm() < 1e-8 || stalls == PATIENCE {
                break;
            }
            let mut next = stances.clone();
            self.advance(&mut next, self.columns(&posture), &miss, caution);
            let found = judge(&mut next);
            stalls = if found.0.norm() < 0.999 * miss.norm() {
                0
            } else {
                stalls + 1
            };
            if found.0.norm() < miss.norm() {
                (stances, (miss, posture), caution) = (next, found, (caution / 2.0).max(CAUTION));
            } else {
                caution *= 8.0;
            }
        }
        (stances, miss)
    }

    /// Takes off the whole turns that a hinge has made from `start`, as far as its limits let it.
    fn unwind(&self, stances: &mut [Stance], start: &[Stance]) {
        let leads = |at: usize| {
            self.model
                .links
                .iter()
                .any(|link| link.mimic.is_some_and(|m| m.leader == at))
        };
        for &at in &self.movers {
            let (link, position) = (&self.model.links[at], stances[at].position);
            let nearer = position - ((position - start[at].position) / TAU).round() * TAU;
            if link.way == Way::Hinge
                && (link.limits[0]..=link.limits[1]).contains(&nearer)
                && !leads(at)
            {
                stances[at].position = nearer;
            }
        }
    }

    fn miss(&self, posture: &Posture) -> Vector6<f64> {
        let pose = posture.poses[self.goal.link];
        let to_aim = |[axis, way]: [DVec3; 2]| DQuat::from_rotation_arc(pose.rotation * axis, way);
        let to_rotation = |wanted: DQuat| wanted * pose.rotation.inverse();
        let turn = (self.goal.rotation.map(to_rotation)).or(self.goal.aim.map(to_aim));
        let turn = turn.map_or(DVec3::ZERO, |turn| {
            (turn * 1.0_f64.copysign(turn.w)).to_scaled_axis()
        });
        six(self.goal.position - pose * self.goal.point, turn)
    }

    /// What a unit of each mover does to the goal's link.
    fn columns(&self, posture: &Posture) -> Vec<Vector6<f64>> {
        let pose = posture.poses[self.goal.link];
        let point = pose * self.goal.point;
        let mut columns = vec![Vector6::zeros(); self.movers.len()];
        for at in self.model.lineage(self.goal.link) {
            let link = &self.model.links[at];
            let (leader, ratio) = link.mimic.map_or((at, 1.0), |m| (m.leader, m.multiplier));
            if let Ok(column) = self.movers.binary_search(&leader) {
                let motion = link.motion(&posture.seats[at], DVec3::X * ratio);
                let spin = match self.goal.aim {
                    Some([axis, _]) => motion.angular.reject_from(pose.rotation * axis),
                    None => self.goal.rotation.map_or(DVec3::ZERO, |_| motion.angular),
                };
                columns[column] += six(motion.velocity_at(point), spin);
            }
        }
        columns
    }

    /// A joint that would press against its limit is left out, so that the others do its share.
    fn advance(
        &self,
        stances: &mut [Stance],
        mut columns: Vec<Vector6<f64>>,
        miss: &Vector6<f64>,
        caution: f64,
    ) {
        loop {
            let damping = Matrix6::identity() * caution * (miss.norm_squared() + 1e-8);
            let matrix = (columns.iter()).fold(damping, |sum, one| sum + one * one.transpose());
            let Some(pull) = matrix.cholesky().map(|factors| factors.solve(miss)) else {
                return;
            };
            let mut is_final = true;
            for (column, &link) in columns.iter_mut().zip(&self.movers) {
                let ([lower, upper], way) = (self.limits[link], column.dot(&pull));
                let position = stances[link].position;
                if way < 0.0 && position <= lower || way > 0.0 && position >= upper {
                    (*column, is_final) = (Vector6::zeros(), false);
                }
            }
            if is_final {
                for (column, &link) in columns.iter().zip(&self.movers) {
                    let ([lower, upper], way) = (self.limits[link], column.dot(&pull));
                    stances[link].position = (stances[link].position + way).clamp(lower, upper);
                }
                return;
            }
        }
    }

    /// Hinges stay within half a turn of where they start, if their range has a whole one.
    fn scattered(&self, mut stances: Vec<Stance>, seed: &mut u64) -> Vec<Stance> {
        for &link in &self.movers {
            *seed = (seed.wrapping_mul(6_364_136_223_846_793_005))
                .wrapping_add(1_442_695_040_888_963_407);
            let ([lower, upper], at) = (self.limits[link], stances[link].position);
            let span = match self.model.links[link].way {
                Way::Slider if (upper - lower).is_finite() => upper - lower,
                _ => (upper - lower).min(TAU),
            };
            let from = (at - span / 2.0).min(upper - span).max(lower);
            stances[link].position =
                (from + span * (*seed >> 11) as f64 / (1_u64 << 53) as f64).min(upper);
        }
        stances
    }
}

fn six(way: DVec3, turn: DVec3) -> Vector6<f64> {
    Vector6::from_column_slice([way.to_array(), (turn * LEVER).to_array()].as_flattened())
}
