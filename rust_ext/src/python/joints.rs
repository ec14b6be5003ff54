//! The engine's calls on joints.

use pyo3::prelude::*;
use rapier3d::glamx::DVec3;

use super::convert::{self, Point, Rigid, Triple, Twist};
use super::engine::Engine;
use crate::Id;
use crate::joints::frames::{Axes, Frames, Side};
use crate::joints::{Drive, Limit, Mimic, Pulley, Spec};
use crate::world::World;

type LimitRecord = (u8, f32, f32, Option<(f32, f32)>);
type SpecRecord = (
    (Option<Id>, Id),
    (Rigid, Rigid),
    Vec<LimitRecord>,
    bool,
    bool,
    Option<(f32, f32)>,
    Option<(Id, f64, f64)>,
    Option<(Point, Point, f64, f64)>,
);
type DriveRecord = (u8, f64, f64, f32, bool, f64, f64, f64);
type SideRecord = (Rigid, Twist, Triple);
type StateRecord = ([f64; 6], Rigid, Twist);

fn spec(record: SpecRecord, origin: DVec3) -> Spec {
    let (bodies, (first, second), limits, enabled, collide_connected, strength, mimic, pulley) =
        record;
    let anchor = DVec3::from(first.0);
    let first = if bodies.0.is_none() {
        ((anchor - origin).into(), first.1)
    } else {
        first
    };
    let limit = |(axes, lower, upper, spring)| Limit {
        axes: Axes(axes),
        lower,
        upper,
        spring,
    };
    Spec {
        bodies,
        frames: [first, second].map(convert::pose),
        anchor,
        limits: limits.into_iter().map(limit).collect(),
        enabled,
        collide_connected,
        strength,
        mimic: mimic.map(|(leader, multiplier, offset)| Mimic {
            leader,
            multiplier,
            offset,
        }),
        pulley: pulley.map(|(first, second, ratio, length)| Pulley {
            points: [first.into(), second.into()],
            ratio,
            length,
        }),
    }
}

fn state(spec: &Spec, frames: &Frames, angle: Option<f64>) -> StateRecord {
    (
        spec.coordinates(frames, angle),
        (
            frames.relative.translation.as_dvec3().into(),
            frames.relative.rotation.to_array().into(),
        ),
        convert::twist(&frames.velocity()),
    )
}

#[pymethods]
impl Engine {
    fn set_joint(&self, id: Id, record: SpecRecord) -> PyResult<()> {
        self.with_world(|World { core, joints, .. }| {
            joints.set_joint(core, id, spec(record, core.origin.at))
        })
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

    fn set_turns(&self, id: Id, angle: f64) -> PyResult<()> {
        self.with_world(|world| world.joints.set_turns(&world.core, id, angle))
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
        // Measured from its second body, a distant joint is as exact as a near one.
        let (origin, has_first) = (DVec3::from(sides[1].0.0), record.0.0.is_some());
        let mut sides = sides.map(|((position, rotation), twist, center)| Side {
            pose: convert::pose(((DVec3::from(position) - origin).into(), rotation)),
            velocity: convert::velocity(twist),
            center: center.into(),
        });
        let angle = self.with_world(|world| world.joints.all.get(&id).map(|joint| joint.angle))?;
        if !has_first {
            sides[0] = Side::default();
        }
        let spec = spec(record, origin);
        Ok(state(&spec, &Frames::new(sides, &spec.frames), angle))
    }
}
