//! One module for each table of a scenario: its type, its keys, and the checks that involve several of them.

pub(crate) mod agent;
pub(crate) mod bot;
pub(crate) mod cohort;
pub(crate) mod custom;
pub(crate) mod experiment;
pub(crate) mod funding;
pub(crate) mod gate;
pub(crate) mod guards;
pub(crate) mod harvest;
pub(crate) mod market;
pub(crate) mod model;
pub(crate) mod owner_action;
pub(crate) mod owner_file;
pub(crate) mod owners;
pub(crate) mod quotes;
pub(crate) mod rollout;
pub(crate) mod rule;
pub(crate) mod scenario;
pub(crate) mod script;
pub(crate) mod sliders;
pub(crate) mod strategy;
pub(crate) mod timing;
pub(crate) mod token;
pub(crate) mod weights;
pub(crate) mod window;
