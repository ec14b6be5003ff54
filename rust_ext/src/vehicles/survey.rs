//! Finds what each wheel may touch during a step.
//!
//! A ray down the strut tells how the ground lies. If its plane is all that there is along the
//! wheel's way, the model gets just that. Otherwise it gets every convex piece nearby.

use std::collections::BTreeMap;

use rapier3d::glamx::{DMat3, DVec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::Vehicle;
use super::footing::{DEBRIS, Footing, PADDED, PartId, ground_proxy};
use super::model::{Chassis, HALF_WIDTH, LEAST_UPRIGHTNESS, Nearest, Plane, Proxy};
use super::model::{Site, Strut, Surface};
use super::one_way::{Meeting, Past};
use crate::core::Core;
use crate::core::body::{Slot, Velocity};
use crate::core::pairs::PARTING_GAP;
use crate::core::queries::ray;
use crate::core::queries::scene::Filter;
use crate::geometry::convex::{Convex, Form, Frame};
use crate::geometry::pieces;
use crate::material::Material;

/// In radii: how far a wheel may stray from its foreseen way, and how far that is followed.
const MARGIN: f64 = 0.1;
const LONGEST_WAY: f64 = 100.0;
/// In radii. Ground that is flat to within this is a plane.
const FLATNESS: f64 = 1e-3;
/// How far below full droop ground is looked for, in m, as a step may bring it near.
const OVERSHOOT: f64 = 0.3;
/// Tyres have their whole grip from this friction on, where no surface says otherwise.
const FULL_GRIP: f32 = 0.5;

/// A collider near the car that can bear its wheels.
struct Candidate<'a> {
    id: PartId,
    slot: Slot,
    shape: &'a dyn Shape,
    pose: Pose,
    frame: Frame,
    material: &'a Material,
    is_debris: bool,
}

/// Where a wheel's ray met a candidate.
#[derive(Clone, Copy)]
struct Sighting {
    candidate: usize,
    distance: f64,
    point: DVec3,
    normal: DVec3,
}

pub struct Survey<'a> {
    core: &'a Core,
    car: Slot,
    candidates: Vec<Candidate<'a>>,
    /// One for each wheel.
    pub sites: Vec<Site<'a>>,
    /// The candidate behind each of the sites' planes, in their order.
    sources: Vec<usize>,
    /// The bodies of those, and their proxies.
    pub slots: Vec<Slot>,
    pub grounds: Vec<Proxy>,
    pub passing: Vec<(usize, PartId)>,
}

/// One wheel, about to take a step of `dt`.
struct Approach<'a> {
    vehicle: &'a Vehicle,
    wheel: usize,
    strut: Strut,
    velocity: DVec3,
    /// How far the chassis's acceleration and turning may take it besides.
    margin: f64,
    dt: f64,
}

impl<'a> Survey<'a> {
    /// The index must be fresh.
    pub fn new(
        core: &'a Core,
        slot: Slot,
        vehicle: &Vehicle,
        chassis: &Chassis,
        surfaces: &BTreeMap<String, Surface>,
        dt: f64,
    ) -> Self {
        let (definition, axes) = (&vehicle.definition, DMat3::from_quat(chassis.rotation));
        let (radius, body) = (definition.wheel_radius, &chassis.body);
        let approaches = vehicle.car.wheels.iter().enumerate().map(|(wheel, state)| {
            let heading = libm::sincos(state.stance.steering);
            let strut = chassis.strut(&axes, definition.mount(wheel), heading);
            let swing = body.velocity.angular.length_squared() * strut.mount.distance(body.center);
            let stray = (body.acceleration.linear.length() + swing) * dt * dt / 2.0;
            Approach {
                vehicle,
                wheel,
                velocity: body.velocity_at(strut.mount),
                margin: MARGIN * radius + stray.min(LONGEST_WAY * radius),
                strut,
                dt,
            }
        });
        let approaches: Vec<_> = approaches.collect();
        let mut survey = Self {
            core,
            car: slot,
            candidates: candidates(core, slot, &approaches),
            sites: Vec::with_capacity(approaches.len()),
            sources: Vec::with_capacity(approaches.len()),
            slots: Vec::new(),
            grounds: Vec::new(),
            passing: Vec::new(),
        };
        let mut pieces = Vec::new();
        for approach in &approaches {
            let mut site = survey.site(approach, surfaces, &mut pieces);
            site.lower(definition, &approach.strut);
            survey.sites.push(site);
        }
        survey
    }

    /// What each wheel last stood on.
    pub fn footings(&self) -> Vec<Option<Footing>> {
        let mut sources = &self.sources[..];
        let footings = self.sites.iter().map(|site| {
            let own = sources.split_off(..site.planes.len())?;
            let touch = site.touch?;
            let Candidate {
                id,
                material,
                frame,
                ..
            } = self.candidates[own[touch.plane]];
            let partner = touch.partner.map(|plane| self.candidates[own[plane]].id.0);
            let belt = site.planes[touch.plane].belt;
            Some(Footing {
                ground: id.0,
                part: id.1,
                partner,
                compression: touch.compression as f32,
                point: touch.point.as_vec3(),
                spot: frame.unplace(touch.point).as_vec3(),
                surface: material.surface.clone(),
                is_on_belt: belt.reject_from_normalized(touch.normal).length()
                    > 1e-5 * belt.length(),
            })
        });
        footings.collect()
    }

    /// `pieces` is room to work in. Each has the index of its candidate.
    fn site(
        &mut self,
        approach: &Approach,
        surfaces: &BTreeMap<String, Surface>,
        pieces: &mut Vec<(Convex<'a>, usize)>,
    ) -> Site<'a> {
        let (definition, strut) = (&approach.vehicle.definition, &approach.strut);
        pieces.clear();
        let mut sighting: Option<Sighting> = None;
        for index in 0..self.candidates.len() {
            let count = pieces.len();
            self.gather(approach, index, pieces);
            if pieces.len() == count {
                continue;
            }
            let candidate = &self.candidates[index];
            let seen = candidate.sight(approach, index).filter(|seen| {
                // A one-way mesh may have other floors than the one that bears the wheel.
                candidate.material.directions.is_none()
                    || is_on(seen.point, &pieces[count..], approach)
            });
            if candidate.is_debris && is_too_tall(approach, seen, &pieces[count..]) {
                pieces.truncate(count);
            } else if seen.is_some_and(|new| sighting.is_none_or(|old| new.distance < old.distance))
            {
                sighting = seen;
            }
        }

        let mut site = Site::default();
        if let Some(seen) = sighting.filter(|seen| self.is_plain(approach, seen, pieces)) {
            let place = (seen.point, seen.normal);
            (site.planes).push(self.plane(approach, seen.candidate, place, surfaces));
            return site;
        }
        let compression = approach.vehicle.car.wheels[approach.wheel]
            .stance
            .compression;
        let foot = strut.hub(definition, compression - definition.wheel_radius);
        let place = (foot, sighting.map_or(strut.up, |seen| seen.normal));
        for own in pieces.chunk_by(|a, b| a.1 == b.1) {
            let plane = site.planes.len();
            (site.pieces).extend(own.iter().map(|(piece, _)| (*piece, plane)));
            (site.planes).push(self.plane(approach, own[0].1, place, surfaces));
        }
        site
    }

    /// Adds the candidate's pieces that lie along the wheel's way, and can bear it.
    fn gather(&mut self, approach: &Approach, index: usize, pieces: &mut Vec<(Convex<'a>, usize)>) {
        let (candidate, count) = (&self.candidates[index], pieces.len());
        let way = approach.way(self.core, Some(candidate.slot));
        let region = approach.region(way, &candidate.frame);
        if !region.intersects(&candidate.shape.compute_local_aabb()) {
            return;
        }
        pieces::near(candidate.shape, candidate.frame, &region, |piece| {
            pieces.push((*piece, index));
        });
        let turn = self.core.rb(candidate.slot).rotation();
        let Some(side) = (candidate.material.solid_side(turn)).filter(|_| pieces.len() > count)
        else {
            return;
        };
        let (vehicle, wheel) = (approach.vehicle, approach.wheel);
        let stood = |one: &Footing| (one.ground, one.part) == candidate.id;
        let meeting = Meeting {
            definition: &vehicle.definition,
            strut: &approach.strut,
            compression: vehicle.car.wheels[wheel].stance.compression,
            side: side.as_dvec3(),
            bears_chassis: self.core.pairs_of(self.car).any(|(pair, _, other, _)| {
                (other.id, other.part) == candidate.id && pair.total_impulse_magnitude() > 0.0
            }),
            past: match vehicle.footings[wheel].as_ref().is_some_and(stood) {
                true => Past::Stood,
                false if vehicle.passing.contains(&(wheel, candidate.id)) => Past::Passing,
                false => Past::Apart,
            },
        };
        let mut own = pieces.drain(count..).map(|(piece, _)| piece).collect();
        if meeting.sift(&mut own) {
            self.passing.push((wheel, candidate.id));
        }
        pieces.extend(own.into_iter().map(|piece| (piece, index)));
    }

    /// Whether nothing rises above the plane that the ray found, and it lasts the wheel's way.
    fn is_plain(&self, approach: &Approach, seen: &Sighting, pieces: &[(Convex, usize)]) -> bool {
        let (definition, normal) = (&approach.vehicle.definition, seen.normal);
        let (radius, ground) = (definition.wheel_radius, &self.candidates[seen.candidate]);
        let way = approach.way(self.core, Some(ground.slot));
        if way.length() > 0.99 * LONGEST_WAY * radius {
            return true;
        }
        let level = seen.point.dot(normal) + FLATNESS * radius;
        let is_below = |(piece, candidate): &(Convex, usize)| {
            let is_parallel = || piece.frame.turn.y_axis.distance_squared(normal) < 1e-12;
            *candidate == seen.candidate && ground.shape.is_convex()
                || piece.extent(normal) <= level
                    && (!matches!(piece.form, Form::Plane) || is_parallel())
        };
        let foot = approach.strut.tread(definition).foot(normal);
        let hub =
            seen.point - approach.strut.up * (foot.dot(normal) / normal.dot(approach.strut.up));
        let feet = [hub + foot, hub + foot + way.reject_from_normalized(normal)];
        pieces.iter().all(is_below) && feet.into_iter().all(|foot| is_on(foot, pieces, approach))
    }

    fn plane(
        &mut self,
        approach: &Approach,
        candidate: usize,
        (point, normal): (DVec3, DVec3),
        surfaces: &BTreeMap<String, Surface>,
    ) -> Plane {
        let (core, mass) = (self.core, approach.vehicle.definition.mass);
        let Candidate { slot, material, .. } = self.candidates[candidate];
        self.sources.push(candidate);
        let ground = self.slots.iter().position(|known| *known == slot);
        let ground = ground.unwrap_or_else(|| {
            self.slots.push(slot);
            self.grounds.push(ground_proxy(core, slot, mass));
            self.slots.len() - 1
        });
        let mut plane = Plane::new(point, normal, ground);
        match (material.surface.as_deref()).and_then(|name| surfaces.get(name)) {
            Some(surface) => plane.surface = *surface,
            None => plane.surface.grip = (material.friction / FULL_GRIP).clamp(0.001, 1.0).into(),
        }
        // The tyre itself takes only the part that lies in its patch.
        let belt = material.surface_velocity(core.rb(slot).rotation(), Vector::ZERO);
        plane.belt = belt.as_dvec3();
        plane.is_loose = is_lighter(core, slot, PADDED * mass as f32);
        plane
    }
}

impl Approach<'_> {
    /// How far the step takes the wheel, as that ground or else the world sees it.
    fn way(&self, core: &Core, ground: Option<Slot>) -> DVec3 {
        let longest = LONGEST_WAY * self.vehicle.definition.wheel_radius;
        let theirs = ground.map(|slot| core.rb(slot).velocity_at_point(self.strut.mount.as_vec3()));
        let velocity = self.velocity - theirs.unwrap_or_default().as_dvec3();
        (velocity * self.dt).clamp_length_max(longest)
    }

    /// From the mount to the lowest ground that matters.
    fn depth(&self) -> f64 {
        let definition = &self.vehicle.definition;
        definition.wheel_radius + 2.0 * definition.suspension_travel + OVERSHOOT
    }

    /// The bounds, in that frame, of all that the tyre's lower half may reach on its way.
    fn region(&self, way: DVec3, frame: &Frame) -> Aabb {
        let (Strut { mount, up, heading }, depth) = (&self.strut, self.depth());
        let radius = self.vehicle.definition.wheel_radius;
        let sides = [
            *heading * radius,
            up.cross(*heading) * (HALF_WIDTH * radius),
            *up * (depth / 2.0),
            way / 2.0,
        ];
        let half: DVec3 = sides.into_iter().map(|side| frame.unturn(side).abs()).sum();
        let center = frame.unplace(*mount - sides[2] + sides[3]);
        Aabb::from_half_extents(center.as_vec3(), (half + self.margin).as_vec3())
    }
}

impl Candidate<'_> {
    fn sight(&self, approach: &Approach, candidate: usize) -> Option<Sighting> {
        let Strut { mount, up, .. } = approach.strut;
        let (ray, reach) = (Ray::new(mount.as_vec3(), -up.as_vec3()), approach.depth());
        let (distance, _, normal) = ray::cast(self.shape, &self.pose, &ray, reach as f32)?;
        let (distance, normal) = (f64::from(distance), normal.as_dvec3().normalize());
        (normal.dot(up) >= LEAST_UPRIGHTNESS).then_some(Sighting {
            candidate,
            distance,
            point: ray.origin.as_dvec3() - up * distance,
            normal,
        })
    }
}

/// In the order of their ids, whatever shape the index has.
fn candidates<'a>(core: &'a Core, car: Slot, approaches: &[Approach]) -> Vec<Candidate<'a>> {
    let bounds_over = |ground: Option<Slot>| {
        let regions = approaches
            .iter()
            .map(|one| one.region(one.way(core, ground), &Frame::IDENTITY));
        regions.fold(Aabb::new_invalid(), |all, one| all.merged(&one))
    };
    let near = bounds_over(None);
    let found = candidates_in(core, car, approaches, &near);
    // Over a ground that moves, the wheels go another way than through the world.
    let mut movers: Vec<_> = found.iter().map(|candidate| candidate.slot).collect();
    movers.dedup();
    movers.retain(|slot| *core.rb(*slot).vels() != Velocity::zero());
    let wider = (movers.into_iter()).fold(near, |all, slot| all.merged(&bounds_over(Some(slot))));
    match wider == near {
        true => found,
        false => candidates_in(core, car, approaches, &wider),
    }
}

fn candidates_in<'a>(
    core: &'a Core,
    car: Slot,
    approaches: &[Approach],
    bounds: &Aabb,
) -> Vec<Candidate<'a>> {
    let (first, own) = (&approaches[0], core.bodies[car].parts.first());
    let filter = Filter {
        groups: own.map(|part| core.collider(part).collision_groups()),
        ..Filter::default()
    };
    let (debris_mass, up) = (
        DEBRIS * first.vehicle.definition.mass as f32,
        first.strut.up,
    );
    let mut found = Vec::new();
    core.scene(&filter).near(bounds, |piece| {
        let Some(slot) = core.bodies.find(piece.id).filter(|slot| *slot != car) else {
            return;
        };
        let is_debris = is_lighter(core, slot, debris_mass);
        if is_debris && !is_supported(core, slot, car, up.as_vec3())
            || core.bodies.pass_through(car, slot)
        {
            return;
        }
        let part = &core.bodies[slot].parts[piece.part as usize];
        found.push(Candidate {
            id: (piece.id, piece.part),
            slot,
            shape: core.collider(part).shape(),
            pose: *piece.pose,
            frame: Frame::of(piece.pose),
            material: &part.material,
            is_debris,
        });
    });
    found.sort_unstable_by_key(|candidate| candidate.id);
    found
}

fn is_lighter(core: &Core, slot: Slot, mass: f32) -> bool {
    core.bodies[slot].is_dynamic() && core.own_mass(slot).inv_mass * mass > 1.0
}

fn is_supported(core: &Core, slot: Slot, car: Slot, up: Vector) -> bool {
    let mut contacts = core.pairs_of(slot).filter(|pair| pair.2.slot != car);
    let rests = contacts.any(|(pair, _, _, is_first)| {
        let normal = core.touch_normal(pair, || PARTING_GAP).unwrap_or_default();
        normal.dot(up) * if is_first { -1.0 } else { 1.0 } > 0.5
    });
    rests || core.is_jointed(slot) || core.rb(slot).is_sleeping()
}

/// Whether debris comes too near the top of the wheel's travel to be driven over. Before the wheel
/// is above it, only what is flat counts: a tyre would knock a light crate aside, not climb it.
fn is_too_tall(approach: &Approach, seen: Option<Sighting>, pieces: &[(Convex, usize)]) -> bool {
    let Strut { mount, up, .. } = approach.strut;
    let room = approach.vehicle.definition.wheel_radius / 2.0;
    let is_high = |(piece, _): &(Convex, usize)| {
        let top = piece.extent(up);
        top + piece.extent(-up) > room || mount.dot(up) - top < room
    };
    seen.map_or_else(|| pieces.iter().any(is_high), |seen| seen.distance < room)
}

fn is_on(point: DVec3, pieces: &[(Convex, usize)], approach: &Approach) -> bool {
    let slack = FLATNESS * approach.vehicle.definition.wheel_radius;
    pieces.iter().any(|(piece, _)| {
        point.distance(piece.center) <= piece.outer + slack
            && Nearest::to(point, piece).gap <= slack
    })
}
