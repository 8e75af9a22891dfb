//! Numbers and lengths of time, as people write them.

use std::time::Duration;

use prelaunch_core::{AmountError, Wei};

use crate::source::has_comma_between_digits;

/// One, in the units of [`decimal`].
pub(super) const ONE: u128 = Wei::whole(1).0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Malformed,
    Comma,
    NoUnit,
    OutOfRange,
    TooPrecise,
}

/// A number from zero up, exactly, in units of 10^-18. It may have `_` between digits, and an exponent.
pub(super) fn decimal(text: &str) -> Result<u128, Fault> {
    let text = plain(text)?;
    let (negative, unsigned) = match text.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(&text)),
    };
    let value =
        Wei::from_decimal(&within_places(without_exponent(unsigned)?, 18)).map_err(|error| match error {
            AmountError::Malformed => Fault::Malformed,
            AmountError::TooPrecise => Fault::TooPrecise,
            AmountError::TooLarge => Fault::OutOfRange,
        })?;
    if negative && !value.is_zero() { Err(Fault::OutOfRange) } else { Ok(value.0) }
}

pub(super) fn float(text: &str) -> Result<f64, Fault> {
    plain(text)?.parse().ok().filter(|value: &f64| value.is_finite()).ok_or(Fault::Malformed)
}

/// A percentage, as billionths of the whole. Only zero may go without its sign.
pub(super) fn percent(text: &str) -> Result<u64, Fault> {
    const BILLIONTH: u128 = ONE / 10_000_000;
    let Some(number) = text.trim().strip_suffix(['%', '％']) else { return bare(text).map(|()| 0) };
    let value = decimal(number)?;
    let value = if is_printed_float(number) {
        value.saturating_add(BILLIONTH / 2) / BILLIONTH * BILLIONTH
    } else {
        value
    };
    if value % BILLIONTH != 0 {
        return Err(Fault::TooPrecise);
    }
    u64::try_from(value / BILLIONTH).map_err(|_| Fault::OutOfRange)
}

/// Such as `2d 12h`, `1.5h` or `90 Minutes`. Only zero may go without a unit.
pub(super) fn duration(text: &str) -> Result<Duration, Fault> {
    // Lower case also keeps `5M` from meaning five months.
    let text = text.trim().to_lowercase();
    if float(&text).is_ok() || has_comma_between_digits(&text) {
        return bare(&text).map(|()| Duration::ZERO);
    }
    // humantime would read `1 30m` as 130 minutes.
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let words: Vec<&str> = text.split_whitespace().collect();
    if words.windows(2).any(|pair| pair[0].ends_with(numeric) && pair[1].starts_with(numeric)) {
        return Err(Fault::Malformed);
    }
    // It also panics on a sum just past the largest `Duration`, which these lengths cannot reach.
    if text.starts_with('-')
        || text.len() > 100
        || text.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() > 10)
    {
        return Err(Fault::OutOfRange);
    }
    humantime::parse_duration(&words.join(" ")).map_err(|error| match error {
        humantime::DurationError::NumberOverflow => Fault::TooPrecise,
        _ => Fault::Malformed,
    })
}

/// Nobody types so many digits, so those that do not fit carry no meaning.
fn is_printed_float(number: &str) -> bool {
    const FEWEST_DIGITS: usize = 12;
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    let digits = String::from_iter(mantissa.chars().filter(char::is_ascii_digit));
    (FEWEST_DIGITS..=f64::DIGITS as usize + 2).contains(&digits.trim_matches('0').len())
}

fn within_places(mut number: String, places: usize) -> String {
    if let Some(point) = number.find('.').filter(|_| number.is_ascii() && is_printed_float(&number)) {
        number.truncate(point + 1 + places);
    }
    number
}

fn bare(text: &str) -> Result<(), Fault> {
    if float(text)? == 0.0 { Ok(()) } else { Err(Fault::NoUnit) }
}

fn plain(text: &str) -> Result<String, Fault> {
    if has_comma_between_digits(text) {
        return Err(Fault::Comma);
    }
    Ok(text.trim().replace('_', ""))
}

fn without_exponent(text: &str) -> Result<String, Fault> {
    let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else { return Ok(text.to_owned()) };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: i64 = exponent.parse().map_err(|_| Fault::Malformed)?;
    if whole.is_empty() || !mantissa.is_ascii() {
        return Err(Fault::Malformed);
    }
    if exponent.unsigned_abs() > 100 {
        return Err(if exponent < 0 { Fault::TooPrecise } else { Fault::OutOfRange });
    }
    let zeros = "0".repeat(exponent.unsigned_abs() as usize);
    let (mut digits, point) = if exponent < 0 {
        (format!("{zeros}{whole}{fraction}"), whole.len())
    } else {
        (format!("{whole}{fraction}{zeros}"), whole.len() + zeros.len())
    };
    digits.insert(point, '.');
    Ok(digits)
}
