//! What a car is, what its driver does, and what it drives on.

use rapier3d::glamx::DVec3;
use serde::{Deserialize, Serialize};

/// The gravity for which springs and tyres are rated, in m/s².
pub const G: f64 = 9.81;

/// Front, then rear.
type Axles = [f64; 2];

/// drawcall_physics/vehicles/definition.py has the meanings and units, and has checked the values.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject), pyo3(from_item_all))]
pub struct Definition {
    pub mass: f64,
    pub wheelbase: f64,
    pub track: f64,
    pub front_axle_distance: f64,
    pub wheel_radius: f64,
    pub wheel_inertia: f64,
    pub tyre_friction: Axles,
    pub rolling_resistance: f64,
    pub spring_rate: Axles,
    pub anti_roll_rate: Axles,
    pub bump_damping: Axles,
    pub rebound_damping: Axles,
    pub suspension_travel: f64,
    pub brake_torque: Axles,
    pub handbrake_torque: f64,
    pub max_steering_angle: f64,
    pub drag_area: f64,
    pub downforce_area: Axles,
    pub peak_torque: f64,
    pub idle_rpm: f64,
    pub redline_rpm: f64,
    pub engine_inertia: f64,
    pub gear_ratios: Vec<f64>,
    pub reverse_ratio: f64,
    pub final_drive: f64,
    pub shift_time: f64,
    pub front_torque_share: f64,
    /// Of each driven axle's differential: `None` is open, and infinity is locked.
    pub bias_ratio: Option<f64>,
    pub locked_center: bool,
    pub anti_lock_brakes: bool,
    pub traction_control: bool,
}

/// Wheels are numbered front left, front right, rear left, rear right.
impl Definition {
    /// The wheel's centre at ride height.
    pub fn hub(&self, wheel: usize) -> DVec3 {
        let x = self.front_axle_distance - [0.0, self.wheelbase][wheel / 2];
        let y = self.track * [0.5, -0.5][wheel % 2];
        DVec3::new(x, y, self.wheel_radius)
    }

    /// The wheel's centre at the top of its travel, where its ray starts.
    pub fn mount(&self, wheel: usize) -> DVec3 {
        self.hub(wheel) + DVec3::Z * self.suspension_travel
    }

    /// By the lever rule.
    pub fn static_load(&self, wheel: usize) -> f64 {
        let rear = self.front_axle_distance / self.wheelbase;
        self.mass * G * [1.0 - rear, rear][wheel / 2] / 2.0
    }

    pub fn torque_share(&self, wheel: usize) -> f64 {
        [self.front_torque_share, 1.0 - self.front_torque_share][wheel / 2] / 2.0
    }

    /// Ackermann steering: both front wheels turn about one point on the rear axle's line.
    pub fn steering_angle(&self, wheel: usize, steering: f64) -> f64 {
        if wheel >= 2 || steering == 0.0 {
            return 0.0;
        }
        let tangent = libm::tan(steering * self.max_steering_angle);
        let run = self.wheelbase - self.hub(wheel).y * tangent;
        libm::atan2(self.wheelbase * tangent, run)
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
