//! A car's running state as numbers, in the order that docs/snapshot-format.md gives.

use rapier3d::glamx::{DVec2, DVec3};

use super::car::Car;
use super::gearbox::Gearbox;
use super::proxy::Motion;
use super::wheel::{Stance, Wheel};

const HEAD: usize = 10;
const PER_WHEEL: usize = 12;

impl Car {
    pub fn number_count(&self) -> usize {
        HEAD + PER_WHEEL * self.wheels.len()
    }

    pub fn numbers(&self) -> Vec<f64> {
        let (gear, launched) = (self.gearbox.gear.into(), self.launched.into());
        let mut numbers = vec![gear, self.gearbox.age, self.engine, launched];
        numbers.extend(self.unseen.linear.to_array());
        numbers.extend(self.unseen.angular.to_array());
        for wheel in &self.wheels {
            let (stance, slip) = (wheel.stance, wheel.slip);
            numbers.extend([stance.compression, stance.steering, stance.roll]);
            numbers.extend([wheel.spin, slip.x, slip.y]);
            numbers.extend([wheel.touching.into(), wheel.load]);
            numbers.extend(wheel.force.extend(wheel.rise).to_array());
        }
        numbers
    }

    pub fn from_numbers(numbers: &[f64]) -> Option<Self> {
        let (head, rest) = numbers.split_first_chunk::<HEAD>()?;
        let wheels = rest.as_chunks::<PER_WHEEL>().0.iter().map(|row| {
            let stance = Stance {
                compression: row[0],
                steering: row[1],
                roll: row[2],
            };
            Wheel {
                stance,
                previous: stance,
                spin: row[3],
                slip: DVec2::from_slice(&row[4..]),
                touching: row[6] != 0.0,
                foot: None,
                load: row[7],
                force: DVec3::from_slice(&row[8..]),
                rise: row[11],
            }
        });
        Some(Self {
            wheels: wheels.collect(),
            gearbox: Gearbox {
                gear: head[0] as i32,
                age: head[1],
            },
            engine: head[2],
            launched: head[3] != 0.0,
            unseen: Motion {
                linear: DVec3::from_slice(&head[4..]),
                angular: DVec3::from_slice(&head[7..]),
            },
        })
    }
}
