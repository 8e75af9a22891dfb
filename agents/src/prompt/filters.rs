//! Filters that write numbers and notes as a reader expects them.

use minijinja::formatting::{FormatStyle, format};
use minijinja::value::{Kwargs, Rest, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value};
use prelaunch_core::Span;

pub const NAMES: [&str; 6] = ["digits", "signed_pct", "compact", "duration", "one_line", "message"];
/// A variable that is set while a prompt is reviewed. No template can write this name.
pub const REVIEWED: &str = "under review";

pub fn add_to(environment: &mut Environment<'_>) {
    environment.add_filter("digits", |value: &Value, count: Option<u8>| {
        number(value).map(|value| digits(value, count.unwrap_or(3)))
    });
    environment.add_filter("signed_pct", |value: &Value, decimals: Option<u8>| {
        number(value).map(|value| signed_pct(value, decimals.unwrap_or(1)))
    });
    environment.add_filter("compact", |value: &Value| number(value).map(compact));
    environment.add_filter("duration", |value: &Value| number(value).map(duration));
    environment.add_filter("one_line", one_line);
    environment.add_filter("tojson", tojson);
    environment.add_filter(
        "format",
        |state: &mut State<'_, '_>, text: &Value, values: Rest<ValueOrKwargs>| {
            let given = Vec::from_iter(values.iter().map(|value| Value::clone(value)));
            let formatted = minijinja::filters::format(state, text, values)?;
            refuse_unused(state, FormatStyle::Printf, text, &given).map(|()| formatted)
        },
    );
    environment.set_unknown_method_callback(|state, value, method, values| {
        let result = minijinja_contrib::pycompat::unknown_method_callback(state, value, method, values)?;
        if method == "format" {
            refuse_unused(state, FormatStyle::StrFormat, value, values)?;
        }
        Ok(result)
    });
}

/// MiniJinja drops a value that the text has no place for, so the model would never see it.
fn refuse_unused(
    state: &State<'_, '_>,
    style: FormatStyle,
    text: &Value,
    values: &[Value],
) -> Result<(), Error> {
    let (Some(text), [others @ .., _]) = (text.as_str(), values) else { return Ok(()) };
    if state.lookup(REVIEWED).is_none() || format(style, text, others).is_err() {
        return Ok(());
    }
    let advice = r#"write "%.2f" | format(x), or "{:.2f}".format(x)"#;
    Err(Error::new(
        ErrorKind::TooManyArguments,
        format!("{text:?} has no place for a value that it is given: {advice}"),
    ))
}

/// MiniJinja's own builds its whole text before it counts the work, so a huge indent would use up the memory.
fn tojson(
    state: &State<'_, '_>,
    value: &Value,
    indent: Option<Value>,
    named: Kwargs,
) -> Result<Value, Error> {
    const MOST_INDENT: usize = 16;
    let asked = indent.clone().or_else(|| named.peek("indent").ok());
    if asked.and_then(|indent| usize::try_from(indent).ok()).is_some_and(|spaces| spaces > MOST_INDENT) {
        return Err(Error::new(
            ErrorKind::InvalidOperation,
            format!("`tojson` indents by {MOST_INDENT} at most"),
        ));
    }
    let json = minijinja::filters::tojson(value, indent, named)?;
    state.consume_fuel(json.as_str().map_or(0, str::len) as u64 / 64)?;
    Ok(json)
}

/// At most `count` significant digits, and never an exponent.
pub fn digits(value: f64, count: u8) -> String {
    // Adding zero turns a negative zero into a plain one.
    (round_to_digits(value, count) + 0.0).to_string()
}

fn round_to_digits(value: f64, count: u8) -> f64 {
    format!("{value:.*e}", usize::from(count.saturating_sub(1))).parse().unwrap_or(value)
}

/// What rounds to zero has no sign.
fn signed_pct(percent: f64, decimals: u8) -> String {
    let text = format!("{percent:+.*}%", usize::from(decimals));
    if text.contains(|c| ('1'..='9').contains(&c)) { text } else { text[1..].to_owned() }
}

fn compact(value: f64) -> String {
    let rounded = round_to_digits(value, 3);
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")];
    let (size, unit) = units.into_iter().find(|(size, _)| rounded.abs() >= *size).unwrap_or((1.0, ""));
    format!("{}{unit}", digits(rounded / size, 3))
}

/// The largest unit and the one below it, rounded down.
pub fn duration(seconds: f64) -> String {
    let whole = seconds.abs() as u32;
    let step =
        [(Span::DAY, Span::HOUR), (Span::HOUR, Span::MINUTE)].into_iter().find(|(from, _)| whole >= from.0);
    let sign = if seconds <= -1.0 { "-" } else { "" };
    format!("{sign}{}", Span(whole - step.map_or(0, |(_, step)| whole % step.0)))
}

fn one_line(text: &Value, most: Option<usize>) -> Result<String, Error> {
    let words = text.as_str().ok_or_else(|| unfit(text, "text"))?.split_whitespace();
    let line = Vec::from_iter(words).join(" ");
    Ok(match most.and_then(|most| line.char_indices().nth(most)) {
        Some((end, _)) => format!("{}...", line[..end].trim_end()),
        None => line,
    })
}

fn number(value: &Value) -> Result<f64, Error> {
    f64::try_from(value.clone()).map_err(|_| unfit(value, "a number"))
}

fn unfit(value: &Value, wanted: &str) -> Error {
    let advice = if value.is_none() { ": test for that first, with `is not none`" } else { "" };
    Error::new(
        ErrorKind::InvalidOperation,
        format!("the filter needs {wanted}, and got {}{advice}", value.kind()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_filter_writes_what_the_manual_says() {
        let mut environment = Environment::new();
        add_to(&mut environment);
        for (expression, expected) in [
            ("0.00000033333 | digits", "0.000000333"),
            ("123456 | digits(2)", "120000"),
            ("0.99996 | digits", "1"),
            ("(0.0 * -1) | digits", "0"),
            ("12.34 | signed_pct", "+12.3%"),
            ("(-2.6) | signed_pct(0)", "-3%"),
            ("(-0.4) | signed_pct(0)", "0%"),
            ("4000000.5 | compact", "4M"),
            ("999999 | compact", "1M"),
            ("(-12345) | compact", "-12.3K"),
            ("0.012345 | compact", "0.0123"),
            ("0 | duration", "0s"),
            ("90 | duration", "1m 30s"),
            ("3659 | duration", "1h"),
            ("93784 | duration", "1d 2h"),
            ("' a\\n\\n b ' | one_line", "a b"),
            ("'买入并持有' | one_line(2)", "买入..."),
        ] {
            assert_eq!(environment.render_str(&format!("{{{{ {expression} }}}}"), ()).unwrap(), expected);
        }
    }
}
