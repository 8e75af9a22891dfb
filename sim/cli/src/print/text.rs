//! Numbers, tables and untrusted text.

use std::fmt::Write;

use comfy_table::{CellAlignment, Table};
use serde::Serialize;

/// Escapes whatever could drive a terminal or reorder a line. Line feeds and tabs stay.
pub fn escape_controls(text: &str) -> String {
    escaping(text, |c, text| text.extend(c.escape_unicode()))
}

/// JSON leaves some control characters unescaped, and terminals obey them.
pub fn json(value: &impl Serialize) -> String {
    let mut json = Vec::new();
    prelaunch_store::write_json(&mut json, value).expect("results have string keys");
    escaped_json(&String::from_utf8_lossy(&json))
}

pub fn json_line(value: &impl Serialize) -> String {
    escaped_json(&serde_json::to_string(value).expect("results have string keys"))
}

fn escaped_json(json: &str) -> String {
    escaping(json, |c, text| _ = write!(text, "\\u{:04x}", u32::from(c)))
}

fn escaping(text: &str, escape: impl Fn(char, &mut String)) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || c.is_control() && !matches!(c, '\n' | '\t') {
            escape(c, &mut escaped)
        } else {
            escaped.push(c)
        }
    }
    escaped
}

/// So that no text can pass for a line of our own.
pub fn one_line(text: &str) -> String {
    escape_controls(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// In lines that fit a wide terminal, each after its indent.
pub fn wrapped(text: &str, first_indent: &str, indent: &str) -> String {
    const WIDTH: usize = 110;
    let mut lines = vec![first_indent.to_owned()];
    for (at, word) in one_line(text).split(' ').enumerate() {
        match lines.last_mut().filter(|line| at == 0 || line.chars().count() + word.chars().count() < WIDTH) {
            Some(line) => line.extend([if at == 0 { "" } else { " " }, word]),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n")
}

/// `1 seed`, `3,505 vaults`.
pub fn count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// Four decimals for rates, and about four figures for the rest. Only a true zero prints as 0.
pub fn number(value: Option<f64>) -> String {
    let Some(value) = value else { return "-".to_owned() };
    let (sign, size) = (if value < 0.0 { "-" } else { "" }, value.abs());
    match size {
        1000.0.. => format!("{sign}{}", grouped(size.round() as u64)),
        _ if size.fract() == 0.0 => format!("{sign}{size}"),
        100.0.. => format!("{value:.1}"),
        10.0.. => format!("{value:.2}"),
        0.0001.. => format!("{value:.4}"),
        _ => format!("{value:.1e}"),
    }
}

pub fn signed(value: Option<f64>) -> String {
    format!("{}{}", if value.is_some_and(|value| value > 0.0) { "+" } else { "" }, number(value))
}

pub fn interval(ends: Option<[f64; 2]>) -> String {
    ends.map_or_else(
        || number(None),
        |[low, high]| format!("{} to {}", signed(Some(low)), signed(Some(high))),
    )
}

/// An interval of values, as against one of differences.
pub fn range(ends: Option<[f64; 2]>) -> String {
    ends.map_or_else(
        || number(None),
        |[low, high]| format!("{} to {}", number(Some(low)), number(Some(high))),
    )
}

pub fn p_value(p: Option<f64>) -> String {
    p.map_or_else(|| number(None), |p| if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") })
}

/// The first `text_columns` are set left, and the numbers after them right.
pub fn table(header: &[&str], text_columns: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header).add_rows(rows);
    table
        .column_iter_mut()
        .skip(text_columns)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_size_and_sign() {
        let printed = [0.0, 0.96214, -0.00002, 12.0, 123.456, -10_400.4].map(|value| number(Some(value)));
        assert_eq!(printed, ["0", "0.9621", "-2.0e-5", "12", "123.5", "-10,400"]);
        assert_eq!(number(None), "-");
    }

    #[test]
    fn text_cannot_drive_a_terminal() {
        assert_eq!(escape_controls("a\u{1b}[2J\r\u{9b}\u{202e}é\n"), "a\\u{1b}[2J\\u{d}\\u{9b}\\u{202e}é\n");
        assert_eq!(json_line(&"\u{1b}\u{9b}"), r#""\u001b\u009b""#);
    }
}
