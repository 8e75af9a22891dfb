//! `schema`.

use std::io::Write;

use crate::failure::Failure;
use crate::print::text::json;

pub fn schema(out: &mut dyn Write) -> Result<(), Failure> {
    Ok(writeln!(out, "{}", json(&prelaunch_scenario::schema::json_schema()))?)
}
