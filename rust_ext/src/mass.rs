//! Mass, centre of mass and inertia, worked out in f64.

use rapier3d::glamx::{DMat3, DQuat, DVec3};
use rapier3d::na::Matrix3;
use rapier3d::prelude::{MassProperties, Pose, RigidBody, Rotation, Vector};
use serde::{Deserialize, Serialize};

/// How matter is spread: its mass, its centre, and its inertia tensor about that centre.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Solid {
    pub mass: f64,
    pub center: DVec3,
    pub inertia: DMat3,
}

impl Solid {
    pub const NOTHING: Self = Self {
        mass: 0.0,
        center: DVec3::ZERO,
        inertia: DMat3::ZERO,
    };

    /// A solid whose principal axes are its frame's; `spread` is each moment per kg.
    pub fn aligned(mass: f64, center: DVec3, spread: DVec3) -> Self {
        Self {
            mass,
            center,
            inertia: DMat3::from_diagonal(spread * mass),
        }
    }

    /// A closed surface at density 1.
    pub fn enclosed(triangles: impl Iterator<Item = [DVec3; 3]>, inside: DVec3) -> Self {
        let (mut mass, mut moment, mut covariance) = (0.0, DVec3::ZERO, DMat3::ZERO);
        for triangle in triangles {
            let [a, b, c] = triangle.map(|corner| corner - inside);
            let (volume, sum) = (a.dot(b.cross(c)) / 6.0, a + b + c);
            mass += volume;
            moment += sum * (volume / 4.0);
            covariance += (outer(a) + outer(b) + outer(c) + outer(sum)) * (volume / 20.0);
        }
        if mass <= 0.0 {
            return Self::NOTHING;
        }
        let offset = moment / mass;
        Self {
            mass,
            center: inside + offset,
            inertia: inertia_of(covariance - outer(offset) * mass),
        }
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            mass: self.mass * factor,
            center: self.center,
            inertia: self.inertia * factor,
        }
    }

    pub fn placed(self, pose: &Pose) -> Self {
        if *pose == Pose::IDENTITY {
            return self;
        }
        let turn = DMat3::from_quat(pose.rotation.as_dquat().normalize());
        Self {
            mass: self.mass,
            center: turn * self.center + pose.translation.as_dvec3(),
            inertia: turn * self.inertia * turn.transpose(),
        }
    }

    /// The integral of r·rᵀ over its mass, about its centre.
    pub fn covariance(&self) -> DMat3 {
        DMat3::IDENTITY * (trace(self.inertia) / 2.0) - self.inertia
    }

    /// After a linear map, which may mirror, at the same density.
    pub fn stretched(self, map: DMat3) -> Self {
        let growth = map.determinant().abs();
        Self {
            mass: self.mass * growth,
            center: map * self.center,
            inertia: inertia_of(map * self.covariance() * map.transpose() * growth),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        if self.mass == 0.0 || other.mass == 0.0 {
            return if other.mass == 0.0 { self } else { other };
        }
        let mass = self.mass + other.mass;
        let center = (self.center * self.mass + other.center * other.mass) / mass;
        Self {
            mass,
            center,
            inertia: self.inertia_about(center) + other.inertia_about(center),
        }
    }

    fn inertia_about(&self, point: DVec3) -> DMat3 {
        self.inertia + inertia_of(outer(self.center - point) * self.mass)
    }
}

pub enum Inertia {
    Principal(DVec3, DQuat),
    Tensor(DMat3),
}

/// What the user fixed. The rest comes from the colliders.
#[derive(Default)]
pub struct Authored {
    pub mass: Option<f64>,
    pub center: Option<DVec3>,
    pub inertia: Option<Inertia>,
}

/// A body's final mass properties, in its own frame. Mass and moments may be infinite.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mass {
    pub mass: f64,
    pub center: DVec3,
    pub moments: DVec3,
    pub axes: DQuat,
}

impl Mass {
    pub fn resolve(solid: Solid, authored: &Authored) -> Self {
        let mass = authored.mass.unwrap_or(solid.mass);
        let center = authored.center.unwrap_or(solid.center);
        let (moments, axes) = match authored.inertia {
            Some(Inertia::Principal(moments, axes)) => (moments, axes),
            Some(Inertia::Tensor(tensor)) => diagonalize(tensor),
            None if mass.is_infinite() => (DVec3::INFINITY, DQuat::IDENTITY),
            None if solid.mass == 0.0 => (DVec3::ZERO, DQuat::IDENTITY),
            None => diagonalize(solid.inertia_about(center) * (mass / solid.mass)),
        };
        Self {
            mass,
            center,
            moments,
            axes,
        }
    }

    pub fn for_engine(&self) -> MassProperties {
        let invert = |x: f64| if x > 0.0 { (1.0 / x) as f32 } else { 0.0 };
        MassProperties {
            local_com: self.center.as_vec3(),
            inv_mass: invert(self.mass),
            inv_principal_inertia: self.moments.to_array().map(invert).into(),
            principal_inertia_local_frame: self.axes.as_quat(),
        }
    }
}

/// Linear, and angular about the centre of mass. What cannot move or turn counts as having none.
pub fn momentum(mass: &MassProperties, rotation: Rotation, velocity: &[DVec3; 2]) -> [DVec3; 2] {
    let axes = (rotation * mass.principal_inertia_local_frame)
        .as_dquat()
        .normalize();
    let spin = axes * (mass.principal_inertia().as_dvec3() * (axes.inverse() * velocity[1]));
    [velocity[0] * f64::from(mass.mass()), spin]
}

/// The rate along itself that this impulse, with this moment about its centre, gives a loose body.
pub fn mobility(rb: &RigidBody, push: Vector, turn: Vector) -> f32 {
    let mass = rb.mass_properties();
    push.dot(mass.effective_inv_mass * push) + turn.dot(mass.effective_world_inv_inertia * turn)
}

pub fn outer(v: DVec3) -> DMat3 {
    DMat3::from_cols(v * v.x, v * v.y, v * v.z)
}

pub fn trace(matrix: DMat3) -> f64 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

fn inertia_of(covariance: DMat3) -> DMat3 {
    DMat3::from_diagonal(DVec3::splat(trace(covariance))) - covariance
}

/// Principal moments and axes. A tensor that is diagonal already keeps its order.
pub fn diagonalize(tensor: DMat3) -> (DVec3, DQuat) {
    let diagonal = DVec3::new(tensor.x_axis.x, tensor.y_axis.y, tensor.z_axis.z);
    let products = DVec3::new(tensor.x_axis.y, tensor.x_axis.z, tensor.y_axis.z);
    if products.abs().max_element() <= 1e-7 * diagonal.min_element() {
        return (diagonal, DQuat::IDENTITY);
    }
    let eigen = Matrix3::from_column_slice(&tensor.to_cols_array()).symmetric_eigen();
    let mut axes = DMat3::from_cols_slice(eigen.eigenvectors.as_slice());
    axes.z_axis = axes.x_axis.cross(axes.y_axis);
    let moments = DVec3::from_slice(eigen.eigenvalues.as_slice());
    (moments, DQuat::from_mat3(&axes).normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_points_on_a_diagonal_have_no_moment_about_it() {
        let point = |at: DVec3| Solid::aligned(2.0, at, DVec3::ZERO);
        let pair = point(DVec3::ONE).plus(point(-DVec3::ONE));
        let mass = Mass::resolve(pair, &Authored::default());
        let axis = mass.axes * DVec3::AXES[mass.moments.min_position()];
        assert!(mass.moments.min_element().abs() < 1e-12);
        assert!((mass.moments.max_element() - 2.0 * 2.0 * 3.0).abs() < 1e-12);
        assert!(axis.cross(DVec3::ONE).length() < 1e-9);
    }
}
