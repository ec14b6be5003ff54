//! How one collider is moving at the start of a step, in world space.

use rapier3d::prelude::*;

use crate::geometry::convex::{Convex, Frame};
use crate::geometry::pieces::Extent;

#[derive(Clone, Copy)]
pub struct Mover {
    pub kind: RigidBodyType,
    /// Its body's centre of mass, and how that moves.
    pub pivot: Vector,
    pub velocity: Vector,
    pub acceleration: Vector,
    pub spin: Vector,
    /// The part of the spin that moves the surface about the centre, and not just matter along it.
    pub visible_spin: Vector,
    /// That of a capsule, a cylinder or a cone.
    pub axis: Option<Vector>,
    pub center: Vector,
    pub inner: f32,
    pub outer: f32,
    /// The radius of a ball or a capsule.
    pub skin: f32,
}

impl Mover {
    pub fn new(rb: &RigidBody, shape: &dyn Shape, pose: &Pose, gravity: Vector) -> Self {
        let (spin, whole) = (rb.angvel(), Convex::of(shape, Frame::IDENTITY));
        let extent = whole
            .as_ref()
            .map_or_else(|| Extent::of(shape), Extent::from);
        let is_round = matches!(
            shape.shape_type(),
            ShapeType::Capsule | ShapeType::Cylinder | ShapeType::Cone
        );
        let axis = is_round.then(|| pose.rotation * Vector::Y);
        Self {
            kind: rb.body_type(),
            pivot: rb.center_of_mass(),
            velocity: rb.linvel(),
            acceleration: acceleration(rb, gravity),
            spin,
            visible_spin: match shape.shape_type() {
                ShapeType::Ball => Vector::ZERO,
                _ => axis.map_or(spin, |axis| spin.reject_from_normalized(axis)),
            },
            axis,
            center: pose * extent.center.as_vec3(),
            inner: extent.inner as f32,
            outer: extent.outer as f32,
            skin: whole.map_or(0.0, |whole| whole.skin as f32),
        }
    }

    pub fn center_velocity(&self) -> Vector {
        self.velocity + self.spin.cross(self.center - self.pivot)
    }

    /// How far turning takes its centre off a straight path.
    pub fn curve(&self, dt: f32) -> f32 {
        let turn_squared = self.spin.length_squared() * dt * dt;
        self.center.distance(self.pivot) * (turn_squared / 2.0).min(2.0 + turn_squared.sqrt())
    }

    /// How far turning may move its surface, within `range` of its centre, off a straight path.
    pub fn swing(&self, dt: f32, range: f32) -> f32 {
        if self.spin == Vector::ZERO {
            return 0.0;
        }
        let arc = self.visible_spin.length() * dt * range.min(self.outer);
        // A runaway is disabled only when the step ends. In the pieces until then the square of its
        // spin may be infinite, which makes `curve` NaN, and bounds refuse to grow by that.
        (arc.min(self.outer - self.inner) + self.curve(dt)).max(0.0)
    }

    /// Whether it is round, and spins about an axis of that roundness.
    pub fn rolls(&self) -> bool {
        self.spin != self.visible_spin || self.skin > 0.0 && self.spin != Vector::ZERO
    }
}

/// What gravity and forces alone would do to a body. A sleeping one is being held up.
pub fn acceleration(rb: &RigidBody, gravity: Vector) -> Vector {
    let mobility = rb.mass_properties().effective_inv_mass;
    match rb.is_dynamic() && !rb.is_sleeping() {
        true => (gravity * rb.gravity_scale() * rb.mass() + rb.user_force()) * mobility,
        false => Vector::ZERO,
    }
}

/// Where between two sides the solver's lever arms should end: 0 on the first, 1 on the second.
///
/// Both share that point while they are still apart. It is right for only one of them, which will
/// do if the other is held still or is much larger.
pub fn lever_share([first, second]: &[Mover; 2]) -> f32 {
    let outweighs = |a: &Mover, b: &Mover| {
        !a.kind.is_dynamic() || b.kind.is_dynamic() && a.outer > 4.0 * b.outer
    };
    match (outweighs(first, second), outweighs(second, first)) {
        (true, false) => 1.0,
        (false, true) => 0.0,
        _ => 0.5,
    }
}
