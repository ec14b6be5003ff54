//! Our own contacts, in place of the engine's narrow phase and its sweep. The solver stays its own.
//!
//! Before a step, `watch` picks the bodies that move far for their size. For their pairs,
//! `approach` says how the two will move, so that `pair` can find the contacts where they are going
//! to touch, and `response` fits those to the solver. Every other pair gets its contacts where it
//! is. After the step, `backstop` catches what gained its speed too late to be foreseen.

mod approach;
mod backstop;
mod course;
mod dispatcher;
mod hooks;
mod impact;
mod load;
mod locks;
mod meeting;
mod mover;
mod one_way;
mod pair;
mod patch;
mod response;
mod scenery;
mod scout;
mod seams;
mod soft;
mod watch;
mod wedge;

pub use dispatcher::install;
pub use watch::{Lookout, any_whirls};
