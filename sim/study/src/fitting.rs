//! Probing a model inside a running market, and fitting stand-ins to its replies.
//!
//! Each distinct prompt is an `arm`. `probing` goes in rounds: it runs the market on the fit so far, and at each of its
//! `scenes` every arm drives the same few vaults for a `stretch` of polls. The replies are kept as `samples`. `fits` turns
//! those into profiles, and `refits` measures how far their error moves a result.

pub(crate) mod arm;
pub(crate) mod fits;
pub(crate) mod probing;
pub(crate) mod refits;
pub(crate) mod rereading;
pub(crate) mod sampler;
pub(crate) mod samples;
pub(crate) mod sampling_plan;
pub(crate) mod scenes;
pub(crate) mod scoring;
pub(crate) mod shown;
pub(crate) mod stretch;
pub(crate) mod verdicts;
