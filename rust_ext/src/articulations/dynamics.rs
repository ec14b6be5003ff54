//! Jacobians, mass matrices and inverse dynamics of a model in one posture.
//!
//! They are over all its *freedoms*: six for a floating base, then each joint's, mimics included.

use rapier3d::glamx::{DMat3, DVec3};
use rapier3d::na::{DMatrix, DVector};
use rapier3d::prelude::MassProperties;

use super::model::{Model, Posture, Screw, Stance};
use crate::core::body::Way;
use crate::mass::outer;

/// A freedom with less than this share of its inertia to itself is lost in the engine's rounding.
const LOST: f64 = 1e-6;

/// About the origin.
#[derive(Clone, Copy)]
struct Inertia {
    mass: f64,
    moment: DVec3,
    tensor: DMat3,
}

pub struct Freedom {
    pub link: usize,
    /// Its axis in the joint's first frame. The base has three to move along, then three to turn.
    pub axis: usize,
    motion: Screw,
}

pub struct Mechanism<'a> {
    model: &'a Model,
    pub posture: Posture,
    pub freedoms: Vec<Freedom>,
    /// Each link's centre of mass.
    pub centers: Vec<DVec3>,
    inertias: Vec<Inertia>,
    /// Where each link's freedoms begin, and where the last one's end.
    starts: Vec<usize>,
}

impl Inertia {
    fn momentum(&self, motion: Screw) -> Screw {
        Screw {
            angular: self.tensor * motion.angular + self.moment.cross(motion.linear),
            linear: motion.linear * self.mass + motion.angular.cross(self.moment),
        }
    }
}

impl<'a> Mechanism<'a> {
    pub fn new(model: &'a Model, posture: Posture, masses: &[MassProperties]) -> Self {
        let (mut freedoms, mut starts) = (Vec::new(), vec![0]);
        let (mut centers, mut inertias) = (Vec::new(), Vec::new());
        for (link, (pose, own)) in posture.poses.iter().zip(masses).enumerate() {
            let (mass, center) = (f64::from(own.mass()), pose * own.local_com.as_dvec3());
            let axes = pose.rotation * own.principal_inertia_local_frame.as_dquat().normalize();
            let (axes, moments) = (DMat3::from_quat(axes), own.principal_inertia().as_dvec3());
            let offset = DMat3::IDENTITY * center.length_squared() - outer(center);
            centers.push(center);
            inertias.push(Inertia {
                mass,
                moment: center * mass,
                tensor: axes * DMat3::from_diagonal(moments) * axes.transpose() + offset * mass,
            });
            let is_free = link == 0 && model.floats;
            for axis in 0..if is_free {
                6
            } else {
                model.links[link].way.freedoms()
            } {
                let way = DVec3::AXES[axis % 3];
                let motion = match (is_free, axis) {
                    (false, _) => model.links[link].motion(&posture.seats[link], way),
                    (true, 0..3) => Screw::motion(way, DVec3::ZERO, center),
                    (true, _) => Screw::motion(DVec3::ZERO, way, center),
                };
                freedoms.push(Freedom { link, axis, motion });
            }
            starts.push(freedoms.len());
        }
        Self {
            model,
            posture,
            freedoms,
            centers,
            inertias,
            starts,
        }
    }

    /// The freedoms that move a link, and how.
    fn movers(&self, link: usize) -> impl Iterator<Item = (usize, Screw)> {
        let own = |link: usize| self.starts[link]..self.starts[link + 1];
        (self.model.lineage(link).flat_map(own)).map(|at| (at, self.freedoms[at].motion))
    }

    /// The velocity at `point` and then the spin of a link, for a unit rate of each freedom.
    pub fn jacobian(&self, link: usize, point: DVec3) -> DMatrix<f64> {
        let mut jacobian = DMatrix::zeros(6, self.freedoms.len());
        for (at, motion) in self.movers(link) {
            let parts = [motion.velocity_at(point), motion.angular].map(|part| part.to_array());
            jacobian
                .column_mut(at)
                .copy_from_slice(parts.as_flattened());
        }
        jacobian
    }

    pub fn mass_matrix(&self) -> DMatrix<f64> {
        let mut carried = self.inertias.clone();
        for (index, link) in self.model.links.iter().enumerate().skip(1).rev() {
            let (own, parent) = (carried[index], &mut carried[link.parent]);
            parent.mass += own.mass;
            parent.moment += own.moment;
            parent.tensor += own.tensor;
        }
        let mut matrix = DMatrix::zeros(self.freedoms.len(), self.freedoms.len());
        for (row, freedom) in self.freedoms.iter().enumerate() {
            let momentum = carried[freedom.link].momentum(freedom.motion);
            for (column, motion) in self.movers(freedom.link) {
                matrix[(row, column)] = momentum.dot(motion);
                matrix[(column, row)] = momentum.dot(motion);
            }
            matrix[(row, row)] += self.model.links[freedom.link].dynamics.armature;
        }
        matrix
    }

    /// The efforts that give these accelerations, with each link in its own gravity.
    pub fn efforts(
        &self,
        rates: &DVector<f64>,
        accelerations: &DVector<f64>,
        gravities: &[DVec3],
    ) -> DVector<f64> {
        let count = self.model.links.len();
        let (mut motions, mut gains) =
            (vec![Screw::default(); count], vec![Screw::default(); count]);
        let mut wrenches = Vec::with_capacity(count);
        for (index, link) in self.model.links.iter().enumerate() {
            let sum = |values: &DVector<f64>| {
                let own = self.starts[index]..self.starts[index + 1];
                own.fold(Screw::default(), |sum, at| {
                    sum + self.freedoms[at].motion * values[at]
                })
            };
            let (own, above) = (sum(rates), motions[link.parent]);
            // A joint's axes are carried by its parent, and those of the base by its centre of mass.
            let carrier = match index {
                0 => Screw::motion(own.velocity_at(self.centers[0]), DVec3::ZERO, DVec3::ZERO),
                _ => above,
            };
            let drift = Screw {
                angular: carrier.angular.cross(own.angular),
                linear: carrier.angular.cross(own.linear) + carrier.linear.cross(own.angular),
            };
            motions[index] = above + own;
            gains[index] = gains[link.parent] + sum(accelerations) + drift;
            let (motion, inertia) = (motions[index], &self.inertias[index]);
            let momentum = inertia.momentum(motion);
            let turning = Screw {
                angular: motion.angular.cross(momentum.angular)
                    + motion.linear.cross(momentum.linear),
                linear: motion.angular.cross(momentum.linear),
            };
            let fall = Screw::motion(gravities[index], DVec3::ZERO, DVec3::ZERO);
            wrenches.push(inertia.momentum(gains[index] - fall) + turning);
        }
        self.model.carry(&mut wrenches);
        DVector::from_fn(self.freedoms.len(), |at, _| {
            let Freedom { link, motion, .. } = self.freedoms[at];
            wrenches[link].dot(motion)
                + self.model.links[link].dynamics.armature * accelerations[at]
        })
    }

    /// From the rates of the base and of the coordinates to those of all freedoms. Balls are held
    /// still, unless they are to get columns too, after the others.
    pub fn gearing(&self, with_balls: bool) -> DMatrix<f64> {
        let (model, base) = (self.model, self.starts[1]);
        let is_ball = |one: &&Freedom| with_balls && model.links[one.link].way == Way::Ball;
        let (mut columns, mut next) = (vec![0; model.links.len()], base + model.coordinates.len());
        (model.coordinates.iter().zip(base..)).for_each(|(link, at)| columns[*link] = at);
        let width = next + self.freedoms.iter().filter(is_ball).count();
        let mut gearing = DMatrix::zeros(self.freedoms.len(), width);
        for (row, freedom) in self.freedoms.iter().enumerate() {
            let link = &model.links[freedom.link];
            match (link.way, link.mimic) {
                _ if row < base => gearing[(row, row)] = 1.0,
                (Way::Ball, _) if with_balls => (gearing[(row, next)], next) = (1.0, next + 1),
                (Way::Ball, _) => {}
                (_, Some(mimic)) => gearing[(row, columns[mimic.leader])] = mimic.multiplier,
                _ => gearing[(row, columns[freedom.link])] = 1.0,
            }
        }
        gearing
    }

    /// What the rates gain by these impulses on the freedoms, a column for each.
    pub fn respond(&self, impulses: &DMatrix<f64>) -> Option<DMatrix<f64>> {
        let gearing = self.gearing(true);
        let matrix = gearing.tr_mul(&self.mass_matrix().tr_mul(&gearing));
        let gains = matrix.cholesky()?.solve(&gearing.tr_mul(impulses));
        Some(gearing.transpose().tr_mul(&gains))
    }

    /// Adds to the joints' rates, and returns what is added to the base's velocity and spin.
    pub fn speed_up(&self, stances: &mut [Stance], gains: &[f64]) -> [DVec3; 2] {
        let mut base = [DVec3::ZERO; 2];
        for (&Freedom { link, axis, .. }, gain) in self.freedoms.iter().zip(gains) {
            match link {
                0 => base[axis / 3][axis % 3] = *gain,
                _ => stances[link].rate[axis] += gain,
            }
        }
        base
    }

    /// The links whose joints move no inertia that others do not move alike, each with all it moves.
    pub fn idle_links(&self) -> Vec<(usize, f64)> {
        let whole = self.mass_matrix();
        let (mut rest, mut idle) = (whole.clone(), Vec::new());
        for (at, freedom) in self.freedoms.iter().enumerate() {
            let (own, column) = (rest[(at, at)], rest.column(at).clone_owned());
            if own <= (LOST * whole[(at, at)]).max(1e-14) {
                idle.push((freedom.link, whole[(at, at)]));
            } else {
                rest.ger(-1.0 / own, &column, &column, 1.0);
            }
        }
        idle
    }
}

impl Model {
    /// Adds to each link's wrench those of all that hang from it.
    pub fn carry(&self, wrenches: &mut [Screw]) {
        for (index, link) in self.links.iter().enumerate().skip(1).rev() {
            let own = wrenches[index];
            wrenches[link.parent] += own;
        }
    }
}
