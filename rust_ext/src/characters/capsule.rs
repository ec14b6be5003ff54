//! An upright capsule among convex obstacles: how near they are, and how far it can move.
//!
//! Distances are measured from the capsule's axis by projecting points, which is exact for
//! boxes and triangles. The engine's general sweeps are off by millimetres, and snag on seams.

use rapier3d::prelude::*;

use super::cone::free_part;
use crate::core::body::Slot;

/// A path that would overlap an obstacle by less than this, in m, counts as free.
pub const SLOP: f32 = 0.002;

/// Surfaces this near, in m, count as touched.
pub const TOUCHING: f32 = 0.005;
/// Two unit vectors whose product is above this point the same way.
pub const ALIKE: f32 = 0.9999;
/// A one-way surface is solid where the cosine between its normal and its solid side is above this.
const FACING: f32 = 0.5;

/// How a body deals with the capsule, from the least yielding on.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Role {
    Fixed,
    /// Kinematic.
    Driven,
    /// Another character.
    Walker,
    /// Dynamic, and the engine lets it into the capsule.
    Loose,
    /// Dynamic, and the engine keeps it out.
    KeptOut,
}

/// The part of a body that an obstacle is a piece of.
#[derive(Clone, Copy)]
pub struct Source {
    pub slot: Slot,
    pub part: u32,
    pub role: Role,
    /// How far this step has moved the body, at the capsule's place.
    pub travel: Vector,
    pub solid_side: Option<Vector>,
}

impl Source {
    pub fn is_pusher(&self) -> bool {
        matches!(self.role, Role::Driven | Role::Loose) && self.travel != Vector::ZERO
    }
}

enum Form<'a> {
    Convex(&'a dyn Shape),
    Triangle(Triangle),
}

pub struct Obstacle<'a> {
    form: Form<'a>,
    pose: Pose,
    bounds: Aabb,
    pub source: Source,
    pub is_passable: bool,
    /// How deep the capsule may be in a one-way piece and still be on it, and not on its way through.
    pub give: f32,
}

impl<'a> Obstacle<'a> {
    /// Adds the convex pieces of a shape that reach into `region`.
    pub fn collect(
        shape: &'a dyn Shape,
        pose: Pose,
        source: Source,
        region: &Aabb,
        into: &mut Vec<Self>,
    ) {
        let mut add = |form: Form<'a>| {
            let mut obstacle = Self {
                form,
                pose,
                bounds: *region,
                source,
                is_passable: false,
                give: TOUCHING,
            };
            obstacle.bounds = obstacle.shape().compute_aabb(&pose);
            into.push(obstacle);
        };
        let local = region.transform_by(&pose.inverse());
        match shape.as_typed_shape() {
            TypedShape::TriMesh(mesh) => (mesh.bvh().intersect_aabb(&local))
                .for_each(|index| add(Form::Triangle(mesh.triangle(index)))),
            TypedShape::HeightField(field) => field
                .map_elements_in_local_aabb(&local, &mut |_, triangle| {
                    add(Form::Triangle(*triangle))
                }),
            TypedShape::Compound(compound) => (compound.bvh().intersect_aabb(&local))
                .for_each(|index| add(Form::Convex(&*compound.shapes()[index as usize].1))),
            _ => add(Form::Convex(shape)),
        }
    }

    pub fn is_solid_at(&self, near: &Approach) -> bool {
        let is_faced = |side: Vector| near.normal.dot(side) > FACING && near.gap > -self.give;
        self.source.solid_side.is_none_or(is_faced)
    }

    /// Whether it is a triangle, and is met on its face.
    pub fn is_flat_at(&self, near: &Approach) -> bool {
        let Form::Triangle(triangle) = &self.form else {
            return false;
        };
        let face = self.pose.rotation * triangle.scaled_normal();
        face.cross(near.normal).length_squared() < 1e-6 * face.length_squared()
    }

    /// Whether it is a triangle of a one-way mesh that is wound to face the solid side.
    pub fn is_front(&self) -> bool {
        let (Form::Triangle(triangle), Some(side)) = (&self.form, self.source.solid_side) else {
            return false;
        };
        (self.pose.rotation * triangle.scaled_normal()).dot(side) > 0.0
    }

    /// The outward normal at a point that lies exactly on the surface.
    fn normal_at(&self, point: Vector) -> Option<Vector> {
        let (shape, local) = (self.shape(), self.pose.inverse() * point);
        let (_, feature) = shape.project_local_point_and_get_feature(local);
        Some(self.pose.rotation * shape.feature_normal_at_point(0, feature, local)?)
    }

    fn shape(&self) -> &dyn Shape {
        match &self.form {
            Form::Convex(shape) => *shape,
            Form::Triangle(triangle) => triangle,
        }
    }
}

/// Where an obstacle is nearest to the capsule.
#[derive(Clone, Copy)]
pub struct Approach {
    /// Which of the obstacles.
    pub obstacle: usize,
    /// Negative for an overlap.
    pub gap: f32,
    pub point: Vector,
    /// Towards the capsule.
    pub normal: Vector,
}

pub struct Capsule<'a> {
    pub radius: f32,
    pub height: f32,
    pub up: Vector,
    /// 1 along each world axis that it can move along, and else 0.
    pub freedom: Vector,
    pub obstacles: Vec<Obstacle<'a>>,
}

impl Capsule<'_> {
    pub fn bounds(&self, feet: Vector, margin: f32) -> Aabb {
        let (low, high) = (
            feet + self.up * self.radius,
            feet + self.up * (self.height - self.radius),
        );
        let reach = Vector::splat(self.radius + margin);
        Aabb::new(low.min(high) - reach, low.max(high) + reach)
    }

    pub fn source(&self, near: &Approach) -> Source {
        self.obstacles[near.obstacle].source
    }

    /// Whether the body is in it, passable or not.
    pub fn overlaps(&self, slot: Slot, feet: Vector) -> bool {
        let mut pieces = (self.obstacles.iter().zip(0..)).filter(|it| it.0.source.slot == slot);
        pieces.any(|(_, index)| self.approach(index, feet).gap < -SLOP)
    }

    pub fn shift_body(&mut self, slot: Slot, shift: Vector) {
        for obstacle in self
            .obstacles
            .iter_mut()
            .filter(|it| it.source.slot == slot)
        {
            obstacle.pose.translation += shift;
            obstacle.bounds = obstacle.bounds.translated(shift);
        }
    }

    /// The normals of walls that would hold it as its locks do.
    pub fn lock_planes(&self) -> Vec<Vector> {
        let locked = Vector::AXES
            .into_iter()
            .filter(|axis| axis.dot(self.freedom) == 0.0);
        locked.flat_map(|axis| [axis, -axis]).collect()
    }

    /// The part of `motion` that neither its locks nor planes with these normals forbid.
    pub fn free_way(&self, motion: Vector, normals: &[Vector]) -> Vector {
        match self.freedom == Vector::ONE {
            true => free_part(motion, normals),
            false => free_part(motion, &[&self.lock_planes(), normals].concat()) * self.freedom,
        }
    }

    /// The obstacles that are less than `gap` away.
    pub fn near(&self, feet: Vector, gap: f32) -> impl Iterator<Item = Approach> {
        let candidates = self.within(self.bounds(feet, gap));
        candidates
            .map(move |index| self.approach(index, feet))
            .filter(move |near| near.gap < gap && self.obstacles[near.obstacle].is_solid_at(near))
    }

    /// How much of `motion` is free, from 0 to 1, and what is in the way.
    pub fn sweep(
        &self,
        feet: Vector,
        motion: Vector,
        blocks: impl Fn(&Obstacle) -> bool,
    ) -> (f32, Option<Approach>) {
        let (start, end) = (self.bounds(feet, 0.0), self.bounds(feet + motion, 0.0));
        let swept = Aabb::new(start.mins.min(end.mins), start.maxs.max(end.maxs));
        let mut first = (1.0, None);
        for index in self
            .within(swept)
            .filter(|index| blocks(&self.obstacles[*index]))
        {
            if let Some((share, hit)) = self
                .advance(index, feet, motion)
                .filter(|hit| hit.0 < first.0 && self.obstacles[index].is_solid_at(&hit.1))
            {
                first = (share, Some(hit));
            }
        }
        if let Some(hit) = first.1
            && hit.normal.dot(self.up) < ALIKE
            && !self.obstacles[hit.obstacle].is_flat_at(&hit)
        {
            let is_met = |face: &Approach| {
                blocks(&self.obstacles[face.obstacle])
                    && face.normal.dot(motion) < -1e-4 * motion.length()
            };
            let mut faces = self.faces_over(&hit, feet + motion * first.0);
            first.1 = faces.find(is_met).or(first.1);
        }
        first
    }

    /// The nearer surfaces that a contact is only a seam of. It is seen from `feet` at an angle
    /// that no face has.
    pub fn faces_over(&self, seam: &Approach, feet: Vector) -> impl Iterator<Item = Approach> {
        let (seam, mut gap) = (*seam, None);
        let others = self.within(self.bounds(feet, TOUCHING));
        (others.filter(move |index| *index != seam.obstacle))
            .map(move |index| self.approach(index, feet))
            .filter(move |face| {
                (seam.point - face.point).dot(face.normal) < SLOP / 20.0
                    && self.obstacles[face.obstacle].is_solid_at(face)
                    && face.gap
                        < *gap.get_or_insert_with(|| self.approach(seam.obstacle, feet).gap - 1e-6)
            })
    }

    /// Where `motion` takes it, sliding along what it hits.
    pub fn slide(
        &self,
        mut feet: Vector,
        mut motion: Vector,
        blocks: impl Fn(&Obstacle) -> bool,
        hits: &mut Vec<Approach>,
    ) -> Vector {
        let mut planes = Vec::new();
        while planes.len() < 8 {
            let way = self.free_way(motion, &planes);
            if way.length_squared() < 1e-14 {
                break;
            }
            let (share, hit) = self.sweep(feet, way, &blocks);
            (feet, motion) = (feet + way * share, motion * (1.0 - share));
            hits.extend(hit);
            planes.extend(hit.map(|hit| hit.normal));
        }
        feet
    }

    /// The normal of the surface just past an edge that the capsule rests on.
    pub fn surface_beyond(&self, edge: &Approach) -> Option<Vector> {
        let inwards = (-edge.normal)
            .reject_from_normalized(self.up)
            .try_normalize()?;
        let ray = Ray::new(edge.point + inwards * 0.01 + self.up * 0.05, -self.up);
        let spot = Aabb::from_half_extents(edge.point, Vector::splat(0.05));
        let hits = self.within(spot).filter_map(|index| {
            let obstacle = &self.obstacles[index];
            crate::core::queries::ray::cast(obstacle.shape(), &obstacle.pose, &ray, 0.07)
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, _, normal)| normal)
    }

    fn within(&self, region: Aabb) -> impl Iterator<Item = usize> {
        use rapier3d::parry::bounding_volume::BoundingVolume;
        (0..self.obstacles.len()).filter(move |index| {
            let obstacle = &self.obstacles[*index];
            obstacle.bounds.intersects(&region) && !obstacle.is_passable
        })
    }

    /// Newton's method on the gap, which is convex along a straight path, so it never overshoots.
    fn advance(&self, index: usize, feet: Vector, motion: Vector) -> Option<(f32, Approach)> {
        let mut share = 0.0;
        for round in 1.. {
            let near = self.approach(index, feet + motion * share);
            let closing = -near.normal.dot(motion);
            if closing <= 1e-4 * motion.length() {
                return None;
            }
            // Only a path that truly digs in is a hit. It then ends where it just touches.
            let digs_in = near.gap < -SLOP / 2.0 || round == 12;
            if digs_in || share >= 1.0 && near.gap < 0.0 && closing > 0.3 * motion.length() {
                return Some(((share + near.gap.min(0.0) / closing).max(0.0), near));
            }
            if share >= 1.0 || near.gap >= closing * (1.0 - share) {
                return None;
            }
            share = (share + (near.gap + SLOP) / closing).min(1.0);
        }
        None
    }

    pub fn approach(&self, index: usize, feet: Vector) -> Approach {
        let obstacle = &self.obstacles[index];
        let from = |level: f32| {
            let center = feet + self.up * level;
            let projection = obstacle
                .shape()
                .project_point(&obstacle.pose, center, false);
            let inside = projection.is_inside && matches!(obstacle.form, Form::Convex(_));
            let sign = if inside { -1.0 } else { 1.0 };
            let offset = center - projection.point;
            Approach {
                obstacle: index,
                gap: sign * offset.length() - self.radius,
                point: projection.point,
                normal: ((offset * sign).try_normalize())
                    .or_else(|| obstacle.normal_at(center))
                    .unwrap_or(self.up),
            }
        };
        // Along the axis the gap is convex too, and the normal says which way it falls.
        let (mut low, mut high) = (self.radius, self.height - self.radius);
        let mut near = from(low);
        if near.normal.dot(self.up) > -1e-4 {
            return near;
        }
        near = from(high);
        if near.normal.dot(self.up) < 1e-4 {
            return near;
        }
        for _ in 0..12 {
            let middle = (low + high) / 2.0;
            near = from(middle);
            match near.normal.dot(self.up) {
                slope if slope > 1e-4 => high = middle,
                slope if slope < -1e-4 => low = middle,
                _ => break,
            }
        }
        near
    }
}
