//! A stand-in for a rigid body during one step.

use rapier3d::glamx::{DMat3, DVec3};
use serde::{Deserialize, Serialize};

/// A velocity, an acceleration or an impulse, at the centre of mass and in world axes.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Motion {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Motion {
    pub fn add(&mut self, other: Self, factor: f64) {
        self.linear += other.linear * factor;
        self.angular += other.angular * factor;
    }
}

#[derive(Clone, Copy)]
pub struct Proxy {
    pub center: DVec3,
    pub velocity: Motion,
    /// Along each world axis, since some may be locked.
    pub inverse_mass: DVec3,
    pub inverse_inertia: DMat3,
    /// From everything but the car's own forces.
    pub acceleration: Motion,
    /// The sum of the car's own forces so far, which the real body is owed.
    pub impulse: Motion,
}

impl Proxy {
    pub const FIXED: Self = {
        let (linear, angular) = (DVec3::ZERO, DVec3::ZERO);
        Self {
            center: DVec3::ZERO,
            velocity: Motion { linear, angular },
            inverse_mass: DVec3::ZERO,
            inverse_inertia: DMat3::ZERO,
            acceleration: Motion { linear, angular },
            impulse: Motion { linear, angular },
        }
    };

    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity.linear + self.velocity.angular.cross(point - self.center)
    }

    /// A force at a point, as a force and a torque.
    pub fn wrench(&self, force: DVec3, point: DVec3) -> Motion {
        Motion {
            linear: force,
            angular: (point - self.center).cross(force),
        }
    }

    pub fn response(&self, wrench: Motion) -> Motion {
        Motion {
            linear: self.inverse_mass * wrench.linear,
            angular: self.inverse_inertia * wrench.angular,
        }
    }

    /// The speed along `direction` that a unit impulse along it gives the point.
    pub fn mobility_along(&self, point: DVec3, direction: DVec3) -> f64 {
        let push = self.wrench(direction, point);
        let response = self.response(push);
        push.linear.dot(response.linear) + push.angular.dot(response.angular)
    }

    /// A bound on that, for any direction.
    pub fn mobility(&self, point: DVec3) -> f64 {
        let turning = DVec3::AXES.map(|axis| {
            let lever = (point - self.center).cross(axis);
            lever.dot(self.inverse_inertia * lever)
        });
        self.inverse_mass.max_element() + turning.iter().sum::<f64>()
    }

    /// Velocity first, then position.
    pub fn advance(&mut self, wrench: Motion, h: f64) {
        self.impulse.add(wrench, h);
        self.velocity.add(self.response(wrench), h);
        self.velocity.add(self.acceleration, h);
        self.center += self.velocity.linear * h;
    }
}
