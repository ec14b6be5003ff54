//! A deformable's settings, and what they mean to the engine.

use std::f32::consts::TAU;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::tissue::{Fabric, Tissue, size_of_simplex};
use crate::core::body::Settings;
use crate::material::Material;

/// The frequencies of an edge that does not stretch, and of full bending, in Hz.
const RIGID: f32 = 1e6;
const BENDING: f32 = 30.0;
/// A cloth any thicker, in edges, would push itself apart.
const THICKEST: f32 = 0.7;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Matter {
    pub mass: f32,
    /// From its middle to its surface, in m.
    pub radius: f32,
    /// In N for a rope, N/m for cloth and Pa for a solid.
    pub stiffness: f32,
    pub poisson_ratio: f32,
    pub bending: f32,
    pub drag: f32,
    pub tear_force: Option<f32>,
    pub collides_with_itself: bool,
    pub substeps: Option<usize>,
    pub material: Material,
    pub groups: InteractionGroups,
}

impl Matter {
    /// The engine's bodies for these sets of nodes, at rest.
    pub fn builders(
        &self,
        tissue: &Tissue,
        settings: &Settings,
        pieces: &[Vec<u32>],
    ) -> Vec<SoftBodyBuilder> {
        let (mut places, mut all) = (vec![(0, 0); tissue.rest.len()], Vec::new());
        for (piece, nodes) in pieces.iter().enumerate() {
            let mut builder = self.blank(tissue, settings);
            for (&node, index) in nodes.iter().zip(0..) {
                places[node as usize] = (piece, index);
                builder.positions.push(tissue.rest[node as usize]);
                builder
                    .masses
                    .push(self.mass * tissue.shares[node as usize]);
            }
            all.push(builder);
        }
        let (piece, own) = (|n: u32| places[n as usize].0, |n: u32| places[n as usize].1);
        let [edges, bends] = tissue.edges();
        for edge in edges {
            let builder = &mut all[piece(edge[0])];
            let spring = self
                .spring(tissue, edge)
                .map(|s| (builder.edges.len() as u32, s));
            builder.edge_softness.extend(spring);
            builder.edges.push(edge.map(own));
        }
        for bend in bends.into_iter().filter(|_| self.bending > 0.0) {
            all[piece(bend[0])].bend_edges.push(bend.map(own));
        }
        for (_, corners) in tissue.faces() {
            let builder = &mut all[piece(corners[0])];
            match corners[..] {
                [a, b, c] => builder.surface.push([a, b, c].map(own)),
                _ => builder.wire.push([corners[0], corners[1]].map(own)),
            }
        }
        all
    }

    fn blank(&self, tissue: &Tissue, settings: &Settings) -> SoftBodyBuilder {
        let mut builder = SoftBodyBuilder::new(Vec::new());
        builder.particle_radius = self.radius;
        builder.self_contacts = self.collides_with_itself;
        builder.material.edge_softness = SpringCoefficients::new(RIGID, 1.0);
        builder.material.bend_softness = SpringCoefficients::new(BENDING * self.bending, 1.0);
        builder.particle_settings.linear_damping = settings.linear_damping;
        builder.particle_settings.gravity_scale = settings.gravity_scale;
        if tissue.fabric == Fabric::Cloth {
            // A closed one is a bag, which may hold things.
            builder.oriented = Some(false);
            if self.collides_with_itself {
                builder.particle_radius = self.radius.min(THICKEST * tissue.spacing / 2.0);
            }
        }
        if let Some(skin) = &tissue.skin {
            builder.cells.clone_from(&tissue.cells);
            builder.cell_model = SoftBodyCellModel::NeoHookean;
            builder.material.young_modulus = self.stiffness * skin.fullness;
            builder.material.poisson_ratio = self.poisson_ratio;
            builder.skin = skin.collision_mesh(&tissue.rest);
            builder.skin_collision = builder.skin.is_some();
        }
        builder
    }

    /// The engine knows an edge's softness as the frequency at which its two ends would ring.
    fn spring(&self, tissue: &Tissue, edge: [u32; 2]) -> Option<SpringCoefficients<f32>> {
        let [a, b] = edge.map(|node| self.mass * tissue.shares[node as usize]);
        let rate = match tissue.fabric {
            Fabric::Rope => self.stiffness / size_of_simplex(&tissue.rest, &edge),
            _ => self.stiffness,
        };
        let frequency = (rate * (1.0 / a + 1.0 / b)).sqrt() / TAU;
        (frequency < RIGID).then(|| SpringCoefficients::new(frequency, 1.0))
    }
}
