//! Internal to prelaunch: the scripted models that the studies share.

pub mod habit;
pub mod market;
pub mod model;
pub mod screen;
