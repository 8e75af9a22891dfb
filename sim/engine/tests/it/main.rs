//! The market's rules, each on a scenario small enough to work out by hand.

mod bench;
mod bots;
mod draws;
mod gas;
mod guards;
mod harvests;
mod owners;
mod polls;
mod rules;
mod stand_ins;
mod switches;
