//! The prompts that are compiled into the program.

/// A name that starts with this is a shipped prompt, wherever the file that names it lies.
pub const PREFIX: &str = "builtin/";

macro_rules! shipped {
    ($($name:literal,)+) => { &[$(($name, include_str!(concat!("../../prompts/", $name)))),+] };
}

const FILES: &[(&str, &str)] = shipped![
    "default.md",
    "compact.md",
    "quotes.md",
    "each-fee.md",
    "turn.md",
    "fee-first.md",
    "fee-last.md",
    "fee-warning.md",
    "failures/invented-rules-before.md",
    "failures/invented-rules-after.md",
    "failures/fee-paralysis-before.md",
    "failures/fee-paralysis-after.md",
    "failures/harvest-misread-before.md",
    "failures/harvest-misread-after.md",
    "failures/number-hardening-before.md",
    "failures/number-hardening-after.md",
    "failures/cadence-trading-before.md",
    "failures/cadence-trading-after.md",
];

/// With the prefix.
pub fn names() -> impl Iterator<Item = String> {
    FILES.iter().map(|(name, _)| format!("{PREFIX}{name}"))
}

/// `name` has no prefix.
pub fn text(name: &str) -> Option<String> {
    // Git may have changed the line ends in the checkout, which must not change a hash.
    FILES.iter().find(|(known, _)| *known == name).map(|(_, text)| text.replace("\r\n", "\n"))
}
