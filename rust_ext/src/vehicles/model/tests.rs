//! The model alone, on a flat road, against closed forms.

use rapier3d::glamx::{DMat3, DQuat, DVec2, DVec3};

use super::definition::{Corner, G};
use super::drivetrain::{Clutch, Shaft, rev};
use super::gearbox::Gearbox;
use super::tyre::{Tyre, curve};
use super::*;

const DT: f64 = 1.0 / 60.0;

fn hatchback() -> Definition {
    let corner = |wheel: usize| Corner {
        ahead: [1.02, -1.53][wheel / 2],
        left: [0.75, -0.75][wheel % 2],
        opposite: wheel ^ 1,
        load: 1220.0 * G * [0.3, 0.2][wheel / 2],
        steering_angle: [0.6, 0.0][wheel / 2],
        torque_share: [0.5, 0.0][wheel / 2],
        tyre_friction: 0.95,
        spring_rate: [24e3, 20e3][wheel / 2],
        anti_roll_rate: [16e3, 6e3][wheel / 2],
        bump_damping: 2000.0,
        rebound_damping: 2900.0,
        brake_torque: [1700.0, 700.0][wheel / 2],
        handbrake_torque: [0.0, 1000.0][wheel / 2],
        downforce_area: 0.0,
    };
    Definition {
        mass: 1220.0,
        corners: (0..4).map(corner).collect(),
        wheel_radius: 0.3,
        wheel_inertia: 1.4,
        rolling_resistance: 0.012,
        suspension_travel: 0.1,
        drag_area: 0.0,
        peak_torque: 172.0,
        idle_rpm: 800.0,
        redline_rpm: 6500.0,
        engine_inertia: 0.18,
        gear_ratios: vec![3.55, 1.95, 1.28, 0.97, 0.76],
        reverse_ratio: 3.2,
        final_drive: 4.1,
        shift_time: 0.3,
        bias_ratio: None,
        locked_center: false,
        anti_lock_brakes: false,
        traction_control: false,
    }
}

fn pedals(throttle: f64, brake: f64) -> Controls {
    Controls {
        throttle,
        brake,
        ..Controls::default()
    }
}

/// A car whose proxy is its only body.
struct Rig {
    car: Car,
    chassis: Chassis,
    ground: Proxy,
}

impl Rig {
    fn new(speed: f64) -> Self {
        let (definition, center) = (hatchback(), DVec3::Z * 0.52);
        let mut chassis = Chassis {
            body: Proxy {
                center,
                inverse_mass: DVec3::splat(1.0 / definition.mass),
                inverse_inertia: DMat3::from_diagonal(DVec3::new(420.0, 1500.0, 1700.0).recip()),
                ..Proxy::FIXED
            },
            rotation: DQuat::IDENTITY,
            center_of_mass: center,
            wind: None,
        };
        chassis.body.velocity.linear.x = speed;
        let mut car = Car::new(&definition, &Controls::default());
        car.launch(&definition, &Controls::default(), &chassis, speed);
        let ground = Proxy::FIXED;
        Self {
            car,
            chassis,
            ground,
        }
    }

    fn run(&mut self, controls: Controls, gravity: DVec3, seconds: f64) {
        let definition = hatchback();
        for _ in 0..(seconds / DT).round() as usize {
            self.chassis.body.acceleration.linear = gravity;
            let mut sites = [0, 1, 2, 3].map(|wheel| {
                let point = self.chassis.place(definition.hub(wheel)).with_z(0.0);
                Site {
                    planes: [Plane::new(point, DVec3::Z, 0)].into(),
                    ..Site::default()
                }
            });
            let (chassis, ground) = (&mut self.chassis, std::slice::from_mut(&mut self.ground));
            (self.car).step(&definition, &controls, chassis, &mut sites, ground, DT);
        }
    }
}

const DOWN: DVec3 = DVec3::new(0.0, 0.0, -G);

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not {expected} ± {tolerance}"
    );
}

#[test]
fn the_curve_peaks_at_one_and_falls_to_four_fifths() {
    assert_near(curve(1.0), 1.0, 1e-12);
    assert!(curve(0.99) < 1.0 && curve(1.01) < 1.0);
    assert_near(curve(1e9), 0.8, 1e-6);
}

#[test]
fn combined_slip_stays_inside_the_friction_ellipse() {
    let tyre = Tyre::new(1.0, 1.0, 3000.0, 3000.0);
    for (i, j) in (-20..=20).flat_map(|i| (-20..=20).map(move |j| (i, j))) {
        let slip = DVec2::new(i.into(), j.into()) * 0.03;
        let force = tyre.traction(slip, slip * 9.0, 0.5, f64::MAX, 1e-3).force;
        assert!((force / DVec2::new(3300.0, 3000.0)).length() <= 1.0 + 1e-12);
        assert!(force.dot(slip) >= 0.0);
    }
}

#[test]
fn slip_builds_up_over_its_relaxation_length() {
    let tyre = Tyre::new(1.0, 1.0, 3000.0, 3000.0);
    // 0.4 m at 10 m/s.
    let slip = (0..4000).fold(DVec2::ZERO, |slip, _| {
        tyre.relax(slip, DVec2::new(0.0, 0.5), 10.0, 1e-5)
    });
    assert_near(slip.y, 0.05 * (1.0 - (-1.0_f64).exp()), 1e-5);
}

#[test]
fn both_front_wheels_turn_about_one_point() {
    let definition = hatchback();
    for wheel in 0..2 {
        let reach = 2.55 / definition.steering_angles(0.5)[wheel].tan();
        assert_near(reach + definition.hub(wheel).y, 2.55 / 0.3_f64.tan(), 1e-9);
    }
}

#[test]
fn the_engine_stays_between_idle_and_the_redline() {
    let definition = hatchback();
    let after = |throttle| (0..20_000).fold(300.0, |w, _| rev(&definition, w, throttle, 1e-3));
    assert_eq!(after(0.0), definition.idle());
    assert_near(after(1.0) / definition.redline(), 0.99, 0.01);
}

#[test]
fn a_limited_slip_differential_holds_its_bias_ratio() {
    let definition = Definition {
        bias_ratio: Some(3.0),
        ..hatchback()
    };
    let mut shafts = [30.0, 10.0, 0.0, 0.0].map(|spin| Shaft {
        spin,
        mobility: 1.0,
        brake: 0.0,
    });
    let mut clutch = Clutch {
        engine: 600.0,
        ratio: 10.0,
        engagement: 1.0,
    };
    clutch.couple(&definition, &mut shafts, 1e-3);
    let (fast, slow) = (shafts[0].spin - 30.0, shafts[1].spin - 10.0);
    let preload = 20.0 * 1e-3;
    assert_near(fast + slow, 0.9 * 10.0 * 1.7 * 172.0 * 1e-3, 1e-9);
    assert_near((slow - preload) / (fast + preload), 3.0, 1e-9);
}

#[test]
fn widely_spaced_gears_do_not_hunt() {
    let definition = Definition {
        gear_ratios: vec![4.0, 1.0],
        ..hatchback()
    };
    let (controls, spin) = (pedals(1.0, 0.0), 0.93 * definition.redline() / (4.0 * 4.1));
    let mut gearbox = Gearbox::new(&definition, &controls, 0.0);
    for _ in 0..5000 {
        gearbox.advance(&definition, &controls, Some(spin), 1e-3);
        assert_eq!(gearbox.gear, 2);
    }
}

#[test]
fn a_braked_car_stands_still_on_a_slope() {
    let (mut rig, gravity) = (Rig::new(0.0), DVec3::new(0.2, 0.2, -1.0) * G);
    rig.run(pedals(0.0, 1.0), gravity, 10.0);
    let start = rig.chassis.body.center;
    rig.run(pedals(0.0, 1.0), gravity, 60.0);
    assert_near(rig.chassis.body.center.distance(start), 0.0, 1e-6);
}

#[test]
fn locked_wheels_stop_the_car_as_sliding_friction_predicts() {
    let mut rig = Rig::new(25.0);
    rig.run(pedals(0.0, 1.0), DOWN, 6.0);
    let ideal = 25.0 * 25.0 / (2.0 * 1.1 * 0.95 * 0.8 * G);
    // The tyres pass over their peak on the way to locking.
    assert_near(rig.chassis.body.center.x / ideal, 0.98, 0.04);
}

#[test]
fn the_ground_is_owed_what_the_chassis_gains() {
    let mut rig = Rig::new(0.0);
    rig.run(pedals(1.0, 0.0), DOWN, 3.0);
    let momentum = 1220.0 * rig.chassis.body.velocity.linear.x;
    assert!(momentum > 5000.0);
    assert_near(rig.ground.impulse.linear.x, -momentum, 1e-6);
    assert_near(rig.chassis.body.impulse.linear.z, 1220.0 * G * 3.0, 50.0);
}

#[test]
fn a_car_goes_on_alike_from_its_numbers() {
    let (mut a, mut b) = (Rig::new(9.0), Rig::new(9.0));
    let controls = Controls {
        steering: 0.1,
        ..pedals(1.0, 0.0)
    };
    for rig in [&mut a, &mut b] {
        rig.run(controls, DOWN, 1.0);
    }
    b.car = Car::from_numbers(&a.car.numbers()).unwrap();
    for rig in [&mut a, &mut b] {
        rig.run(controls, DOWN, 1.0);
    }
    assert_eq!(a.chassis.body.center, b.chassis.body.center);
}
