//! Probing a model at frozen decision points, and fitting surrogates to its replies.
//!
//! Each distinct prompt is an `arm`. `probing` asks every arm at the same `points`, in rounds, and keeps the
//! replies as `samples`. `fits` turns those into profiles, and refits them for each seed of an experiment.

pub(crate) mod arm;
pub(crate) mod fits;
pub(crate) mod points;
pub(crate) mod probing;
pub(crate) mod rereading;
pub(crate) mod sampler;
pub(crate) mod samples;
pub(crate) mod sampling_plan;
pub(crate) mod shown;
pub(crate) mod verdicts;
