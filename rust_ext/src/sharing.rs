//! Keeps the shapes that colliders share from being written, and read back, once for each.

use std::sync::Arc;

use rapier3d::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::world::World;

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Holder {
    Collider(ColliderHandle),
    Trigger(Id, usize),
}

/// The meshes and hulls that have several holders.
#[derive(Serialize, Deserialize)]
pub struct Shared(Vec<(SharedShape, Vec<Holder>)>);

impl World {
    /// Leaves balls in their places, until `put_back`.
    pub fn take_shared(&mut self) -> Shared {
        let colliders = self.core.engine.colliders.iter();
        let colliders =
            colliders.map(|(handle, one)| (one.shared_shape(), Holder::Collider(handle)));
        let regions = self.triggers.all.iter().flat_map(|(id, trigger)| {
            let regions = trigger.regions.iter().enumerate();
            regions.map(|(index, region)| (&region.shape, Holder::Trigger(*id, index)))
        });
        let (mut all, mut places) = (Vec::new(), FxHashMap::default());
        for (shape, holder) in colliders.chain(regions).filter(|one| is_large(one.0)) {
            let place = *places
                .entry(Arc::as_ptr(&shape.0).addr())
                .or_insert(all.len());
            if place == all.len() {
                all.push((shape.clone(), Vec::new()));
            }
            all[place].1.push(holder);
        }
        all.retain(|(_, holders)| holders.len() > 1);
        let (shared, ball) = (Shared(all), SharedShape::ball(1.0));
        self.hand_round(&shared, Some(&ball));
        shared
    }

    pub fn put_back(&mut self, shared: &Shared) {
        self.hand_round(shared, None);
    }

    /// The engine must not learn of this, or it would find the colliders' contacts anew.
    fn hand_round(&mut self, shared: &Shared, instead: Option<&SharedShape>) {
        if shared.0.is_empty() {
            return;
        }
        let set = &mut self.core.engine.colliders;
        let modified = set.take_modified();
        for (shape, holders) in &shared.0 {
            for holder in holders {
                let shape = instead.unwrap_or(shape).clone();
                match *holder {
                    Holder::Collider(handle) => {
                        set[handle] = with_shape(set[handle].clone(), shape)
                    }
                    Holder::Trigger(id, index) => {
                        let trigger = self.triggers.all.get_mut(&id).expect("a known trigger");
                        trigger.regions[index].shape = shape;
                    }
                }
            }
        }
        set.take_modified();
        // The set lists a collider when it lends out one that is not marked as listed.
        let unmarked = unmarked_collider();
        for &handle in modified.iter() {
            if let Some(collider) = set.get(handle).cloned() {
                set[handle] = unmarked.clone();
                set[handle] = collider;
            }
        }
    }
}

fn is_large(shape: &SharedShape) -> bool {
    use ShapeType::{Compound, ConvexPolyhedron, HeightField, TriMesh};
    matches!(
        shape.shape_type(),
        Compound | ConvexPolyhedron | HeightField | TriMesh
    )
}

/// Unlike `set_shape`, this does not mark the collider as changed.
fn with_shape(mut collider: Collider, shape: SharedShape) -> Collider {
    let field = std::ptr::from_ref(collider.shared_shape()).addr();
    let whole = &raw mut collider;
    let offset = field.wrapping_sub(whole.addr());
    assert!(offset <= size_of::<Collider>() - size_of::<SharedShape>());
    // SAFETY: a `SharedShape` lies at that offset within `collider`, which is ours and not borrowed.
    unsafe { *whole.byte_add(offset).cast::<SharedShape>() = shape };
    collider
}

fn unmarked_collider() -> Collider {
    let mut engine = PhysicsWorld::default();
    let handle = engine.insert_collider(ColliderBuilder::ball(1.0).build(), None);
    engine.step();
    engine.colliders[handle].clone()
}
