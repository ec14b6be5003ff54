//! Fits the contacts of a fast or bouncy pair to the way in which the engine solves them.

use arrayvec::ArrayVec;
use rapier3d::pipeline::ModifiableManifold;
use rapier3d::prelude::*;

use super::approach::Forecast;
use super::course::{Course, Substeps};
use super::dispatcher::LEADING;
use super::mover::{Mover, lever_share};
use super::seams;
use crate::core::assembly::Tag;
use crate::core::pairs::NEAR;
use crate::geometry::convex::{Convex, Frame};
use crate::geometry::pieces;

/// One patch of one pair, whose normal points from the first side to the second.
struct Response<'a> {
    forecast: &'a Forecast<'a>,
    colliders: [&'a Collider; 2],
    movers: [Mover; 2],
    normal: Vector,
    substeps: Substeps,
    /// How much more of the gap the step would close, were it not for a detour.
    detour: f32,
}

impl Forecast<'_> {
    pub fn respond(
        &self,
        patch: &mut ModifiableManifold,
        rbs: [&RigidBody; 2],
        colliders: [&Collider; 2],
    ) {
        let (movers, normal) = (self.movers(rbs, colliders), *patch.normal);
        let count = self.substeps_of(rbs);
        let duration = self.dt / count as f32;
        let gain =
            (movers[0].acceleration - movers[1].acceleration).dot(normal) * duration * duration;
        let substeps = Substeps {
            count,
            duration,
            gain,
        };
        let lost = |side: usize| rbs[side].linvel() - movers[side].velocity;
        let detour = (lost(0) - lost(1)).dot(normal).max(0.0) * (self.dt + duration);
        let mobility = rbs.map(|rb| rb.mass_properties().effective_inv_mass.max_element());
        Response {
            forecast: self,
            colliders,
            movers,
            normal,
            substeps,
            detour,
        }
        .fit(patch, mobility[0] + mobility[1]);
    }
}

impl Response<'_> {
    /// `mobility` is the sum of the inverse masses.
    fn fit(&self, patch: &mut ModifiableManifold, mobility: f32) {
        let (points, contacts) = (&patch.manifold.points, &mut *patch.solver_contacts);
        // The point that is solved last gets its way, which would steer a roller to one side.
        if self.forecast.is_odd_step {
            contacts.reverse();
        }
        let leads =
            |contact: &SolverContact| points[contact.contact_indices()[0] as usize].fid1 == LEADING;
        contacts.sort_by_key(|contact| !leads(contact));
        let ends: ArrayVec<_, 4> = contacts.iter().map(|c| [c.anchor1, c.anchor2]).collect();
        let levers: ArrayVec<_, 4> = contacts.iter_mut().map(|c| self.place_lever(c)).collect();
        let rolls = self.movers.iter().any(Mover::rolls);
        if !rolls && *patch.restitution == 0.0 && contacts.iter().any(|contact| contact.dist <= 0.0)
        {
            return;
        }

        let course = |(contact, lever): (&SolverContact, _)| {
            Course::new(
                &self.movers,
                lever,
                self.normal,
                contact.dist,
                self.substeps,
            )
        };
        let courses: ArrayVec<Course, 4> = contacts.iter().zip(levers).map(course).collect();
        let touching = (0..courses.len()).filter_map(|index| {
            Some((courses[index].first_touch()?, courses[index].gaps[0], index))
        });
        let touching: ArrayVec<_, 4> = touching.collect();
        let Some(&(substep, _, first)) = touching
            .iter()
            .min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
        else {
            return self.hold_off(contacts, &courses);
        };
        if substep > 0 && touching.iter().all(|touch| self.is_buried(ends[touch.2])) {
            return contacts.clear();
        }
        let lands_flat = substep > 0
            && touching.len() == courses.len()
            && touching.iter().all(|touch| touch.0 <= substep + 1);
        if lands_flat
            && touching.len() > 1
            && !leads(&contacts[0])
            && self.is_borne_by_neighbour(ends[first])
        {
            contacts
                .iter_mut()
                .for_each(|contact| contact.dist += courses[first].stride.max(0.0));
        }
        // One factor serves all points, and must not fling back the quick ones to suit a slow one.
        let quicker = courses
            .iter()
            .filter(|course| course.tracked_stride >= courses[first].tracked_stride);
        let factors = quicker.map(|course| self.restitution(*patch.restitution, course));
        *patch.restitution = factors.reduce(f32::min).unwrap_or_default();
        if rolls {
            let impulse: f32 = points.iter().map(|point| point.data.impulse).sum();
            let load = impulse * mobility / self.forecast.dt;
            self.follow_surfaces(contacts, &courses, (first, substep.saturating_sub(1)), load);
        }
    }

    /// Puts the true gap back, and the anchors about the point where the lever arms should end.
    fn place_lever(&self, contact: &mut SolverContact) -> Vector {
        if contact.dist == NEAR {
            contact.dist = (contact.anchor2 - contact.anchor1).dot(self.normal);
        }
        let lever = contact
            .anchor1
            .lerp(contact.anchor2, lever_share(&self.movers));
        let half = self.normal * (contact.dist / 2.0);
        (contact.anchor1, contact.anchor2) = (lever - half, lever + half);
        lever
    }

    /// Keeps contacts that are not going to touch out of the solver's way, but for a ricochet.
    fn hold_off(&self, contacts: &mut SolverContacts, courses: &[Course]) {
        let is_wary = |side: usize| {
            let watch = &self.forecast.lookout[Tag::of(self.colliders[side]).slot];
            !self.movers[side].kind.is_dynamic() || watch.sideways > 0.0
        };
        if !is_wary(0) && !is_wary(1) && contacts.iter().all(|contact| contact.dist >= NEAR) {
            return contacts.clear();
        }
        for (contact, course) in contacts.iter_mut().zip(courses) {
            contact.dist += course.clearance(self.substeps) + self.detour;
        }
    }

    /// A speck on a spinning ball or wheel rises off the ground, and the solver would let the
    /// surface sink by as much. We take out a straight line of that rise, the one that is exact at
    /// the `substep` in which contact `first` touches. `load` is what it last bore, in m/s².
    fn follow_surfaces(
        &self,
        contacts: &mut [SolverContact],
        courses: &[Course],
        (first, substep): (usize, usize),
        load: f32,
    ) {
        let slope = courses[first].error_slope(substep);
        // A wheel falls with the load that it bore, but a blow is no load.
        let mut substeps = self.substeps;
        if load < 10.0 * self.gravity().length() {
            substeps.gain = substeps
                .gain
                .max(load * substeps.duration * substeps.duration);
        }
        let recovery =
            self.forecast.springs[usize::from(self.fixed_side().is_some())].erp(substeps.duration);
        for (contact, course) in contacts.iter_mut().zip(courses) {
            let mut errors = course.errors(slope);
            let least = errors.iter().copied().fold(f32::MAX, f32::min);
            errors.iter_mut().for_each(|error| *error -= least);
            let hurry = (course.tracked_stride - course.stride).max(0.0);
            contact.dist += hurry - least - course.sag(&errors, substeps, recovery);
            contact.tangent_velocity += self.normal * (slope / substeps.duration);
        }
    }

    /// The engine turns round the speed at the start of the step, not that at the impact.
    fn restitution(&self, wanted: f32, course: &Course) -> f32 {
        let Substeps { duration, gain, .. } = self.substeps;
        let stride = course.tracked_stride;
        // The engine's velocities run half a substep behind its positions.
        let lag = gain / 2.0;
        let impact = ((stride + lag) * (stride + lag) + 2.0 * gain * course.gaps[0])
            .max(0.0)
            .sqrt();
        let lowest = 3.0 * self.gravity().dot(self.normal).abs() * self.forecast.dt;
        let bounces = wanted > 0.0 && stride > 0.0 && impact >= lowest * duration;
        if bounces {
            ((wanted * impact + lag) / stride).max(0.0)
        } else {
            0.0
        }
    }

    /// The world's, or what the fields make of it for a side that is in some.
    fn gravity(&self) -> Vector {
        let (bodies, world) = (self.forecast.bodies, self.forecast.gravity);
        let ambient = |collider: &&Collider| bodies[Tag::of(collider).slot].ambient.as_ref();
        (self.colliders.iter().find_map(ambient)).map_or(world, |own| own.with(world))
    }

    fn fixed_side(&self) -> Option<usize> {
        self.movers.iter().position(|mover| mover.kind.is_fixed())
    }

    /// Whether a foreseen point on a static collider is covered by its neighbour, as the side of a
    /// floor tile is. The body will meet that neighbour first, and never get there.
    fn is_buried(&self, ends: [Vector; 2]) -> bool {
        self.fixed_side().is_some_and(|fixed| {
            let depth = self.movers[1 - fixed].skin.max(self.tolerance(1 - fixed));
            let rounding =
                1e-6 * (ends[fixed].length() + self.colliders[fixed].translation().length());
            let probe = ends[fixed]
                + if fixed == 0 {
                    self.normal
                } else {
                    -self.normal
                } * depth;
            self.has_neighbour(
                fixed,
                &[
                    (probe, 0.998 * depth - rounding),
                    (ends[fixed], 0.25 * depth + rounding),
                ],
            )
        })
    }

    /// Whether the body's centre of mass comes down on the next tile, which had better take the
    /// whole blow. The two are solved in no particular order.
    fn is_borne_by_neighbour(&self, ends: [Vector; 2]) -> bool {
        self.fixed_side().is_some_and(|fixed| {
            let to_center = (self.movers[1 - fixed].pivot - ends[1 - fixed])
                .reject_from_normalized(self.normal);
            self.has_neighbour(
                fixed,
                &[(ends[fixed] + to_center, 0.1 * self.tolerance(1 - fixed))],
            )
        })
    }

    fn tolerance(&self, side: usize) -> f32 {
        let thickness = self.forecast.lookout[Tag::of(self.colliders[side]).slot].thickness;
        seams::tolerance(f64::from(thickness) / 2.0) as f32
    }

    /// Whether one other piece of scenery is within the given distance of each of these points.
    fn has_neighbour(&self, fixed: usize, points: &[(Vector, f32)]) -> bool {
        let (own, mut found) = (Tag::of(self.colliders[fixed]), false);
        let region = Aabb::from_half_extents(points[0].0, Vector::splat(points[0].1.max(0.0)));
        let Forecast {
            bodies, lookout, ..
        } = self.forecast;
        lookout
            .scenery
            .near(bodies, &region, self.colliders[1 - fixed], |piece| {
                let frame = Frame::of(piece.pose);
                // Beside a speck, rounding may leave no distance at all.
                let is_near = |&(point, gap): &(Vector, f32)| {
                    gap >= 0.0
                        && pieces::reaches(
                            piece.shape,
                            &Convex::point(frame.unplace(point.as_dvec3())),
                            gap.into(),
                        )
                };
                let is_other = (piece.id, piece.part) != (own.id, own.part)
                    || piece.shape.as_compound().is_some();
                let slot = bodies.slot(piece.id);
                let material = &bodies[slot].parts[piece.part as usize].material;
                // A one-way surface covers nothing from another side.
                let is_solid = material.solid_side(&Rotation::IDENTITY).is_none();
                found = found || is_other && is_solid && points.iter().all(is_near);
            });
        found
    }
}
