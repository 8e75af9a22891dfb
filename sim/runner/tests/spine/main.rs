//! What makes results repeatable and comparisons honest, over whole runs.

mod choices;
mod generate;
mod live;
mod random;
mod repeats;
#[allow(dead_code)]
#[path = "../../../cli/tests/harness/server.rs"]
mod server;
mod statistics;
mod stored;
mod worth;
