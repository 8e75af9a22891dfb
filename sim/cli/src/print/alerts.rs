//! The warnings that lead a result.

use std::io::{self, Write};

use super::text::escape_controls;

pub fn alerts(alerts: &[String], out: &mut dyn Write) -> io::Result<()> {
    alerts.iter().try_for_each(|alert| writeln!(out, "Warning: {}.\n", escape_controls(alert)))
}
