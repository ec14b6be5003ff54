//! What fields and water are like at single points.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::Fields;
use super::effect::{Effect, HALF_AIR, Placed};
use crate::Id;
use crate::core::Core;
use crate::core::body::Ambient;
use crate::events::triggers::Triggers;
use crate::geometry::pieces::contains;

/// Buoyancy is taken so many steps ahead.
const LEAD: f32 = 3.0;

/// A field, and the shapes that it acts in unless that is everywhere.
pub struct Reach<'a> {
    field: Placed,
    shapes: Option<Vec<(&'a dyn Shape, Pose, Aabb)>>,
}

#[derive(Default)]
pub struct Surroundings {
    pub ambient: Ambient,
    /// Of several, that whose surface is nearest above, and the next one.
    water: Option<Water>,
    outer_water: Option<Water>,
}

struct Water {
    density: f32,
    drag: f32,
    flow: Vector,
    up: Vector,
    /// How deep the underside of the matter at the point is, in its thicknesses.
    sinkage: f32,
}

impl Fields {
    /// The fields that may act on some part of a deformable.
    pub fn reaching<'a>(
        &self,
        core: &Core,
        triggers: &'a Triggers,
        id: Id,
        groups: InteractionGroups,
    ) -> Vec<Reach<'a>> {
        let reach = |(own, field): (&Id, &super::Field)| {
            let (trigger, spec) = (&triggers.all[own], field.spec);
            let pose = trigger.pose(core)?;
            let regions = trigger
                .regions
                .iter()
                .filter(|region| region.groups.test(groups));
            let shapes = regions.map(|region| {
                let at = pose * region.pose;
                (&*region.shape, at, region.shape.compute_aabb(&at))
            });
            let shapes = (!spec.takes(id, [groups].into_iter())).then(|| shapes.collect());
            let field = spec.placed(core, trigger)?;
            Some(Reach { field, shapes })
        };
        let is_near = |(_, field): &(&Id, &super::Field)| {
            field.spec.everywhere.is_some()
                || field.inside.binary_search(&id).is_ok()
                || !core.tracks.moved_before(core.bodies.slot(id))
        };
        self.all.iter().filter(is_near).filter_map(reach).collect()
    }
}

impl Reach<'_> {
    fn holds(&self, point: Vector) -> bool {
        self.shapes.as_ref().is_none_or(|shapes| {
            shapes.iter().any(|(shape, pose, bounds)| {
                bounds.intersects(&Aabb::new(point, point)) && contains(*shape, pose, point)
            })
        })
    }

    /// The normal of the first water's surface.
    pub fn water_up(all: &[Self]) -> Option<Vector> {
        all.iter().find_map(|reach| match reach.field.effect {
            Effect::Water { up, .. } => Some(up),
            Effect::Force { .. } => None,
        })
    }

    /// For matter that is spread over `thickness` around the point.
    pub fn surroundings(all: &[Self], point: Vector, thickness: f32) -> Surroundings {
        let mut here = Surroundings::default();
        for reach @ Self { field, .. } in all {
            match field.effect {
                Effect::Force { wind, .. } if reach.holds(point) => {
                    field.add_gravity(point, &mut here.ambient);
                    here.ambient.air.velocity +=
                        wind.map_or(Vector::ZERO, |wind| wind + field.velocity_at(point));
                }
                Effect::Water {
                    density,
                    drag,
                    flow,
                    up,
                } => {
                    let depth = (field.origin - point).dot(up);
                    let sinkage = 0.5 + depth / thickness;
                    let lowest = point - up * (thickness / 2.0 - depth).max(0.0);
                    if sinkage > 0.0 && reach.holds(lowest) {
                        let flow = flow + field.velocity_at(point);
                        here.add_water(Water {
                            density,
                            drag,
                            flow,
                            up,
                            sinkage,
                        });
                    }
                }
                Effect::Force { .. } => {}
            }
        }
        here
    }
}

impl Surroundings {
    fn add_water(&mut self, water: Water) {
        let mut spare = Some(water);
        for held in [&mut self.water, &mut self.outer_water] {
            let depth = |one: &Option<Water>| one.as_ref().map_or(f32::MAX, |own| own.sinkage);
            if depth(&spare) <= depth(held) {
                std::mem::swap(&mut spare, held);
            }
        }
    }

    /// The velocity of the fluid and half its density, where the air has this wind besides.
    pub fn fluid(&self, wind: Vector) -> (Vector, f32) {
        match &self.water {
            Some(water) => (water.flow, water.sinkage.min(1.0) * water.density / 2.0),
            None => (wind + self.ambient.air.velocity, HALF_AIR),
        }
    }

    /// Buoyancy and drag on a volume that has this mass and velocity. Buoyancy is taken from where
    /// it will lead, or a light thing would be thrown about. So is any drag beyond what stops it
    /// within the step: only that part acts on a node that its neighbours hold still. Where
    /// `is_dragged`, another drag may stop it already, so all of this one is taken so.
    pub fn float(
        &self,
        volume: f32,
        thickness: f32,
        (mass, velocity, is_dragged): (f32, Vector, bool),
        gravity: Vector,
        dt: f32,
    ) -> Vector {
        self.water.as_ref().map_or(Vector::ZERO, |water| {
            // What this water leaves dry may be in another.
            let outer = self.outer_water.as_ref().filter(|own| own.sinkage >= 1.0);
            let (around, slip) = (outer.map_or(0.0, |own| own.density), velocity - water.flow);
            let (displaced, borne) = (
                (water.density - around) * volume,
                gravity * (-around * volume),
            );
            let wetness = water.sinkage.min(1.0);
            let grip = |own: &Water| own.drag * own.density;
            let grip = grip(water) * wetness + outer.map_or(0.0, grip) * (1.0 - wetness);
            let stopped = grip * volume * dt / mass;
            let share = if is_dragged { 0.0 } else { stopped.min(1.0) };
            let excess = stopped - share;

            let fall = slip * (1.0 - share) + (gravity + borne / mass) * dt;
            let (lift, rise) = (displaced * -gravity.dot(water.up), fall.dot(water.up));
            let ahead = LEAD * dt / thickness;
            let buoyancy = lift.abs() * (water.sinkage - rise * ahead)
                / (1.0 + lift.abs() * ahead * dt / mass);
            let buoyancy = gravity
                * (-displaced * (buoyancy / lift.abs().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0));
            let loss = slip * share + (fall + buoyancy * (dt / mass)) * (excess / (1.0 + excess));
            borne + buoyancy - loss * (mass / dt)
        })
    }
}
