//! What a car is, what its driver does, and what it drives on.

use rapier3d::glamx::DVec3;
use serde::{Deserialize, Serialize};

/// The gravity for which springs and tyres are rated, in m/s².
pub const G: f64 = 9.81;

/// Eight axles of two.
pub const MOST_WHEELS: usize = 16;

/// One wheel's share of the definition.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject), pyo3(from_item_all))]
pub struct Corner {
    /// From the centre of mass.
    pub ahead: f64,
    pub left: f64,
    /// The wheel across the axle, or else this one.
    pub opposite: usize,
    /// At ride height.
    pub load: f64,
    /// Of a wheel in the middle of its axle, at full lock.
    pub steering_angle: f64,
    /// Those of all wheels sum to 1, or to 0.
    pub torque_share: f64,
    pub tyre_friction: f64,
    pub spring_rate: f64,
    pub anti_roll_rate: f64,
    pub bump_damping: f64,
    pub rebound_damping: f64,
    pub brake_torque: f64,
    pub handbrake_torque: f64,
    pub downforce_area: f64,
}

/// drawcall_physics/vehicles/definition.py has the meanings and units, and has checked the values.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject), pyo3(from_item_all))]
pub struct Definition {
    pub mass: f64,
    /// Front to rear, left before right.
    pub corners: Vec<Corner>,
    pub wheel_radius: f64,
    pub wheel_inertia: f64,
    pub rolling_resistance: f64,
    pub suspension_travel: f64,
    pub drag_area: f64,
    pub peak_torque: f64,
    pub idle_rpm: f64,
    pub redline_rpm: f64,
    pub engine_inertia: f64,
    pub gear_ratios: Vec<f64>,
    pub reverse_ratio: f64,
    pub final_drive: f64,
    pub shift_time: f64,
    /// Of each driven axle's differential: `None` is open, and infinity is locked.
    pub bias_ratio: Option<f64>,
    pub locked_center: bool,
    pub anti_lock_brakes: bool,
    pub traction_control: bool,
}

impl Definition {
    /// The wheel's centre at ride height.
    pub fn hub(&self, wheel: usize) -> DVec3 {
        let corner = &self.corners[wheel];
        DVec3::new(corner.ahead, corner.left, self.wheel_radius)
    }

    /// The wheel's centre at the top of its travel.
    pub fn mount(&self, wheel: usize) -> DVec3 {
        self.hub(wheel) + DVec3::Z * self.suspension_travel
    }

    /// The first and the last wheel of each axle.
    pub fn axles(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let pairs = self.corners.iter().map(|one| one.opposite).enumerate();
        pairs.filter(|(wheel, opposite)| wheel <= opposite)
    }

    /// Ackermann steering: the wheels of an axle turn about one point, as far to the side as the
    /// centre of the turn that suits all axles best.
    pub fn steering_angles(&self, steering: f64) -> [f64; MOST_WHEELS] {
        let mut angles = [0.0; MOST_WHEELS];
        if steering == 0.0 {
            return angles;
        }
        let ahead = self.axles().map(|(wheel, _)| self.corners[wheel].ahead);
        let middle = ahead.clone().sum::<f64>() / ahead.clone().count() as f64;
        let spread: f64 = ahead.map(|x| (x - middle) * (x - middle)).sum();
        let (mut tangents, mut curvature) = ([0.0; MOST_WHEELS], 0.0);
        for (left, right) in self.axles() {
            let tangent = libm::tan(steering * self.corners[left].steering_angle);
            (tangents[left], tangents[right]) = (tangent, tangent);
            curvature += tangent * (self.corners[left].ahead - middle) / spread;
        }
        for (i, corner) in self.corners.iter().enumerate() {
            if tangents[i] != 0.0 {
                angles[i] = libm::atan2(tangents[i], 1.0 - corner.left * curvature);
            }
        }
        angles
    }

    /// Turns of the engine for one of the wheels. Gear 0 is neutral, and -1 is reverse.
    pub fn ratio(&self, gear: i32) -> f64 {
        self.final_drive
            * match gear {
                ..0 => -self.reverse_ratio,
                0 => 0.0,
                _ => self.gear_ratios[gear as usize - 1],
            }
    }

    /// In rad/s.
    pub fn idle(&self) -> f64 {
        self.idle_rpm * Self::RPM
    }

    /// In rad/s.
    pub fn redline(&self) -> f64 {
        self.redline_rpm * Self::RPM
    }

    /// One turn a minute, in rad/s.
    pub const RPM: f64 = std::f64::consts::TAU / 60.0;
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Controls {
    pub throttle: f64,
    pub brake: f64,
    pub steering: f64,
    pub handbrake: f64,
    /// `None` leaves the choice to the gearbox.
    pub gear: Option<i32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    /// Factors on the tyre's friction and its rolling resistance.
    pub grip: f64,
    pub rolling_resistance: f64,
    /// The share of a wheel's load that drags against its motion.
    pub ploughing: f64,
}

impl Surface {
    pub const REFERENCE: Self = Self {
        grip: 1.0,
        rolling_resistance: 1.0,
        ploughing: 0.0,
    };
}
