//! A tree of links and where its joints put them, in f64 and with no engine.
//!
//! Everything is in world axes, and measured from the origin of the base.

use std::ops::{Add, AddAssign, Mul, Sub};

use rapier3d::glamx::{DPose3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::Way;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Dynamics {
    pub damping: f64,
    pub friction: f64,
    pub armature: f64,
    pub stiffness: f64,
    pub rest: f64,
    pub top_speed: f64,
}

/// Its leader is a link whose joint mimics none.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Mimic {
    pub leader: usize,
    pub multiplier: f64,
    pub offset: f64,
}

/// A body, and the joint that it hangs by.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// 0 for the world.
    pub body: Id,
    pub parent: usize,
    pub way: Way,
    /// In the parent's frame, and in its own.
    pub frames: [DPose3; 2],
    pub limits: [f64; 2],
    pub dynamics: Dynamics,
    pub mimic: Option<Mimic>,
    pub meets_parent: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// Parents come first. The first is the base, and has no joint.
    pub links: Vec<Link>,
    /// The links whose joints are the coordinates, in the user's order.
    pub coordinates: Vec<usize>,
    pub floats: bool,
    pub collides_with_itself: bool,
}

/// The state of one joint.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Stance {
    pub position: f64,
    /// A ball's.
    pub turn: DQuat,
    /// In the joint's first frame. A hinge or a slider has only x.
    pub rate: DVec3,
}

/// A spin with the velocity at the origin, or a torque about the origin with a force.
#[derive(Clone, Copy, Default)]
pub struct Screw {
    pub angular: DVec3,
    pub linear: DVec3,
}

/// Where the links are.
pub struct Posture {
    pub poses: Vec<DPose3>,
    /// Each joint's first frame.
    pub seats: Vec<DPose3>,
}

impl Link {
    /// Its motion relative to its parent, at this rate.
    pub fn motion(&self, seat: &DPose3, rate: DVec3) -> Screw {
        let way = seat.rotation * rate;
        match self.way {
            Way::Fixed => Screw::default(),
            Way::Slider => Screw::motion(way, DVec3::ZERO, DVec3::ZERO),
            Way::Hinge | Way::Ball => Screw::motion(DVec3::ZERO, way, seat.translation),
        }
    }
}

impl Model {
    pub fn posture(&self, base: DQuat, stances: &[Stance]) -> Posture {
        let mut poses = vec![DPose3::from_rotation(base); self.links.len()];
        let mut seats = poses.clone();
        for (index, link) in self.links.iter().enumerate().skip(1) {
            let Stance { position, turn, .. } = stances[index];
            let way = match link.way {
                Way::Fixed => DPose3::IDENTITY,
                Way::Hinge => DPose3::from_rotation(DQuat::from_rotation_x(position)),
                Way::Slider => DPose3::from_translation(DVec3::X * position),
                Way::Ball => DPose3::from_rotation(turn),
            };
            seats[index] = poses[link.parent] * link.frames[0];
            poses[index] = seats[index] * way * link.frames[1].inverse();
        }
        Posture { poses, seats }
    }

    /// Each link's motion, given that of the base.
    pub fn motions(&self, posture: &Posture, base: Screw, stances: &[Stance]) -> Vec<Screw> {
        let mut motions = vec![base; self.links.len()];
        for (index, link) in self.links.iter().enumerate().skip(1) {
            motions[index] =
                motions[link.parent] + link.motion(&posture.seats[index], stances[index].rate);
        }
        motions
    }

    /// Has each mimic follow its leader.
    pub fn gear(&self, stances: &mut [Stance]) {
        for (index, link) in self.links.iter().enumerate() {
            if let Some(mimic) = link.mimic {
                let leader = stances[mimic.leader];
                stances[index].position = mimic.multiplier * leader.position + mimic.offset;
                stances[index].rate = mimic.multiplier * leader.rate;
            }
        }
    }

    /// A link, and all above it.
    pub fn lineage(&self, link: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(link), |at| (*at > 0).then(|| self.links[*at].parent))
    }
}

impl Screw {
    /// The motion of a body whose matter at `point` has this velocity.
    pub fn motion(velocity: DVec3, spin: DVec3, point: DVec3) -> Self {
        Self {
            angular: spin,
            linear: velocity - spin.cross(point),
        }
    }

    /// A force at `point`, and a torque.
    pub fn wrench(force: DVec3, torque: DVec3, point: DVec3) -> Self {
        Self {
            angular: torque + point.cross(force),
            linear: force,
        }
    }

    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.linear + self.angular.cross(point)
    }

    pub fn torque_about(&self, point: DVec3) -> DVec3 {
        self.angular - point.cross(self.linear)
    }

    /// The power of a wrench on a motion.
    pub fn dot(&self, other: Self) -> f64 {
        self.angular.dot(other.angular) + self.linear.dot(other.linear)
    }
}

impl Add for Screw {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            angular: self.angular + other.angular,
            linear: self.linear + other.linear,
        }
    }
}

impl AddAssign for Screw {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Screw {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Screw {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            angular: self.angular * factor,
            linear: self.linear * factor,
        }
    }
}
