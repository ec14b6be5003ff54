//! What every feature owes the world. Its part in a step is not here: `step.rs` lists that.

use crate::core::body::Slot;
use crate::core::{Change, Core};
use crate::outline::Lines;
use crate::rows::Row;

/// No method has a default, so that a forgotten one does not compile.
pub trait Feature {
    fn react(&mut self, core: &mut Core, change: Change);
    /// Drops what it holds for a body that is about to go. Another will get the slot.
    fn forget(&mut self, core: &mut Core, slot: Slot);
    /// Adds its share of a portable snapshot, in any order.
    fn write_rows(&self, core: &Core, rows: &mut Vec<Row>);
    /// Picks its own out of all rows, which have been validated.
    fn read_rows(&mut self, core: &mut Core, rows: &[Row]);
    fn outline(&self, core: &Core, lines: &mut Lines);
}
