//! The energy and the momentum of many bodies, summed in f64.

use rapier3d::glamx::DVec3;
use rapier3d::prelude::{MassProperties, Vector};

use crate::core::body::Velocity;
use crate::core::origin::Place;

/// What cannot move or turn, having an infinite mass or moment, adds nothing.
#[derive(Default)]
pub struct Totals {
    pub gravity: DVec3,
    /// The point about which the angular momentum is taken.
    pub about: DVec3,
    pub kinetic: f64,
    pub potential: f64,
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Totals {
    pub fn add_point(&mut self, mass: f32, gravity_scale: f32, position: DVec3, velocity: Vector) {
        let mass = MassProperties::new(Vector::ZERO, mass, Vector::ZERO);
        let place = Place {
            position,
            ..Place::default()
        };
        self.add(
            &mass,
            gravity_scale,
            &place,
            &Velocity::new(velocity, Vector::ZERO),
        );
    }

    pub fn add(
        &mut self,
        mass: &MassProperties,
        gravity_scale: f32,
        place: &Place,
        velocity: &Velocity,
    ) {
        let (speed, spin) = (velocity.linvel.as_dvec3(), velocity.angvel.as_dvec3());
        let [linear, own] = crate::mass::momentum(mass, place.rotation, &[speed, spin]);
        let center = place.position + (place.rotation * mass.local_com).as_dvec3();
        self.kinetic += (linear.dot(speed) + own.dot(spin)) / 2.0;
        self.potential -= f64::from(mass.mass() * gravity_scale) * self.gravity.dot(center);
        self.linear += linear;
        self.angular += own + (center - self.about).cross(linear);
    }
}
