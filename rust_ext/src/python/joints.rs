//! The engine's calls on joints.

use pyo3::prelude::*;

use super::convert::{self, Rigid, Triple, Twist};
use super::engine::Engine;
use crate::Id;
use crate::joints::frames::{Axes, Frames, Side};
use crate::joints::{Drive, Limit, Spec};

type LimitRecord = (u8, f32, f32, Option<(f32, f32)>);
type SpecRecord = (
    (Option<Id>, Id),
    (Rigid, Rigid),
    Vec<LimitRecord>,
    bool,
    bool,
    Option<(f32, f32)>,
);
type DriveRecord = (u8, f64, f64, f32, bool, f64, f64, f64);
type SideRecord = (Rigid, Twist, Triple);
type StateRecord = ([f64; 6], Rigid, Twist);

fn spec((bodies, frames, limits, enabled, collide_connected, strength): SpecRecord) -> Spec {
    let limit = |(axes, lower, upper, spring)| Limit {
        axes: Axes(axes),
        lower,
        upper,
        spring,
    };
    Spec {
        bodies,
        frames: [frames.0, frames.1].map(convert::pose),
        limits: limits.into_iter().map(limit).collect(),
        enabled,
        collide_connected,
        strength,
    }
}

fn state(spec: &Spec, frames: &Frames, angle: Option<f64>) -> StateRecord {
    (
        spec.coordinates(frames, angle),
        convert::rigid(&frames.relative),
        convert::twist(&frames.velocity()),
    )
}

#[pymethods]
impl Engine {
    fn set_joint(&self, id: Id, record: SpecRecord) -> PyResult<()> {
        self.with_world(|world| world.joints.set_joint(&mut world.core, id, spec(record)))
    }

    fn remove_joint(&self, id: Id) -> PyResult<()> {
        self.tidy(|world| world.joints.remove_joint(&mut world.core, id))
    }

    fn set_drives(&self, id: Id, drives: Vec<DriveRecord>) -> PyResult<()> {
        let drive = |(
            axes,
            stiffness,
            damping,
            max_force,
            by_acceleration,
            position,
            velocity,
            effort,
        ): DriveRecord| Drive {
            axes: Axes(axes),
            stiffness,
            damping,
            max_force: max_force.min(f32::MAX),
            by_acceleration,
            position,
            velocity,
            effort,
        };
        let drives = drives.into_iter().map(drive).collect();
        self.with_world(|world| world.joints.set_drives(&mut world.core, id, drives))
    }

    fn set_broken(&self, id: Id, broken: bool) -> PyResult<()> {
        self.with_world(|world| world.joints.set_broken(&mut world.core, id, broken))
    }

    fn is_broken(&self, id: Id) -> PyResult<bool> {
        self.with_world(|world| world.joints.all[&id].broken)
    }

    fn reaction(&self, id: Id) -> PyResult<(Triple, Triple)> {
        let reaction = self.with_world(|world| world.joints.all[&id].reaction)?;
        Ok((reaction.force.into(), reaction.torque.into()))
    }

    fn joint_state(&self, id: Id) -> PyResult<StateRecord> {
        self.with_world(|world| {
            let (spec, frames) = world.joints.shown_frames(&world.core, id);
            state(spec, &frames, Some(world.joints.all[&id].angle))
        })
    }

    fn preview_joint_state(
        &self,
        id: Id,
        record: SpecRecord,
        sides: [SideRecord; 2],
    ) -> PyResult<StateRecord> {
        let sides = sides.map(|(pose, twist, center)| Side {
            pose: convert::pose(pose),
            velocity: convert::velocity(twist),
            center: center.into(),
        });
        let angle = self.with_world(|world| world.joints.all.get(&id).map(|joint| joint.angle))?;
        let spec = spec(record);
        Ok(state(&spec, &Frames::new(sides, &spec.frames), angle))
    }
}
