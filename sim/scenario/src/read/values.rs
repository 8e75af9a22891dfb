//! Reads one value as a type, within a range.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use prelaunch_core::{Share, Span, Time, TokenId, Tokens, Wei};
use serde_json::{Map, Value as Json};

use super::Item;
use super::literal::{self, Fault, ONE};
use crate::error::Result;
use crate::source::{CURLY_QUOTES, Value};
use crate::suggest::suggestion;
use crate::tables::token;
use crate::{TextError, Token, kept, limits, text};

/// How messages speak of a kind of value.
struct Noun {
    name: &'static str,
    example: &'static str,
    finest: &'static str,
    /// The units that a bare number might have meant.
    units: &'static [&'static str],
}

const WHOLE: Noun = Noun { name: "a whole number", example: "12", finest: "a whole number", units: &[] };
const NUMBER: Noun =
    Noun { name: "a number", example: "0.5", finest: "given to 18 decimal places at most", units: &[] };
const ETH: Noun = Noun { name: "a number of ETH", ..NUMBER };
const TOKENS: Noun = Noun { name: "a number of tokens", example: "1_000_000", ..NUMBER };
const PERCENT: Noun = Noun {
    name: "a percentage",
    example: "\"2.3%\"",
    finest: "given to 7 decimal places at most",
    units: &["%"],
};
const TIME: Noun = Noun {
    name: "a length of time",
    example: "\"90s\", \"5m\", \"1.5h\" or \"2d 12h\"",
    finest: "a whole number of seconds",
    units: &["s", "m", "h", "d"],
};

impl<'a> Item<'a> {
    /// A number counts as the text that it was written with, since `--set` cannot tell the two apart.
    pub fn text(&self) -> Result<&'a str> {
        match &self.node.value {
            // Only `--set` takes text without straight quotes.
            Value::Text(text)
                if text.starts_with(CURLY_QUOTES)
                    && text.ends_with(CURLY_QUOTES)
                    && text == self.node.origin.text().trim() =>
            {
                Err(self.error("would keep its quotes").help("leave them out, or use straight ones"))
            }
            Value::Text(text) => Ok(text),
            Value::Number(_) | Value::Bool(_) => Ok(self.node.origin.text()),
            Value::List(_) | Value::Table(_) => Err(self.error("must be text in quotes")),
        }
    }

    pub fn string(&self) -> Result<String> {
        self.text().map(str::to_owned)
    }

    pub fn filled_string(&self) -> Result<String> {
        if self.text()?.trim().is_empty() { Err(self.error("is empty")) } else { self.string() }
    }

    pub fn within_bytes(&self, text: String, most: usize) -> Result<String> {
        if text.len() > most {
            return Err(self.error(format!("is {} bytes long, and the limit is {most}", text.len())));
        }
        Ok(text)
    }

    pub fn whole<T>(&self, range: RangeInclusive<T>) -> Result<T>
    where
        T: TryFrom<u128> + PartialOrd + Display,
    {
        self.scalar(&WHOLE, range, |text| match literal::decimal(text)? {
            value if value % ONE == 0 => T::try_from(value / ONE).map_err(|_| Fault::OutOfRange),
            _ => Err(Fault::TooPrecise),
        })
    }

    pub fn float(&self, range: RangeInclusive<f64>) -> Result<f64> {
        self.scalar(&NUMBER, range, literal::float)
    }

    /// A number up to 100, which may have a percent sign.
    pub fn percent_number(&self) -> Result<f64> {
        self.scalar(&NUMBER, 0.0..=100.0, |text| literal::float(text.trim().trim_end_matches('%')))
    }

    pub fn eth(&self, least: Wei) -> Result<Wei> {
        self.scalar(&ETH, least..=limits::ETH, |text| literal::decimal(text).map(Wei))
    }

    pub fn tokens(&self, least: Tokens) -> Result<Tokens> {
        self.scalar(&TOKENS, least..=limits::SUPPLY, |text| literal::decimal(text).map(Tokens))
    }

    pub fn share(&self, range: RangeInclusive<Share>) -> Result<Share> {
        self.scalar(&PERCENT, range, |text| {
            literal::percent(text)?.try_into().map(Share).map_err(|_| Fault::OutOfRange)
        })
    }

    /// A percentage that may pass 100, as a fraction.
    pub fn gain(&self) -> Result<f64> {
        let percent = self.scalar(&PERCENT, 0.0..=1e6, |text| Ok(literal::percent(text)? as f64 / 1e7))?;
        self.above_zero((percent * 1e7).round() / 1e9)
    }

    pub fn above_zero<T: Default + PartialEq>(&self, value: T) -> Result<T> {
        if value == T::default() { Err(self.error("must be above zero")) } else { Ok(value) }
    }

    pub fn span(&self, range: RangeInclusive<Span>) -> Result<Span> {
        self.scalar(&TIME, range, |text| match literal::duration(text)? {
            time if time.subsec_nanos() > 0 => Err(Fault::TooPrecise),
            time => time.as_secs().try_into().map(Span).map_err(|_| Fault::OutOfRange),
        })
    }

    pub fn time(&self) -> Result<Time> {
        Ok(Time::START + self.span(Span::ZERO..=limits::TIME)?)
    }

    /// Real time, which unlike simulated time may hold a part of a second.
    pub fn wall_time(&self) -> Result<Duration> {
        let text = self.text()?;
        match literal::duration(text) {
            Ok(time) if !time.is_zero() && time <= Duration::from_secs(Span::DAY.0.into()) => Ok(time),
            _ => self.span(Span(1)..=Span::DAY).map(|span| Duration::from_secs(span.0.into())),
        }
    }

    pub fn is_false(&self) -> bool {
        matches!(self.node.value, Value::Bool(false))
    }

    /// One of `all`, by its name in any letter case.
    pub fn keyword<T: Copy>(&self, all: &[T], name: fn(T) -> &'static str) -> Result<T> {
        let text = self.text()?.trim();
        all.iter().copied().find(|&choice| name(choice).eq_ignore_ascii_case(text)).ok_or_else(|| {
            self.error(format!("cannot be `{text}`")).help(suggestion(text, all.iter().copied().map(name)))
        })
    }

    /// One of the names that the scenario gives to its `what`s.
    pub fn reference<'n>(&self, what: &str, names: impl Iterator<Item = &'n str> + Clone) -> Result<String> {
        let text = self.text()?;
        match names.clone().find(|name| name.to_lowercase() == text.to_lowercase()) {
            Some(name) => Ok(name.to_owned()),
            None => Err(self
                .error(format!("names `{text}`, and there is no such {what}"))
                .help(suggestion(text, names))),
        }
    }

    /// The token with this symbol, which is the item's own key or value.
    pub fn token_named(&self, symbol: &str) -> Result<TokenId> {
        self.token_among(symbol, self.scope.tokens)
    }

    pub fn token_among(&self, symbol: &str, tokens: &[Token]) -> Result<TokenId> {
        token::find(tokens, symbol.trim()).ok_or_else(|| {
            self.key_error(format!("names `{symbol}`, which is not in `market.tokens`"))
                .help(suggestion(symbol, tokens.iter().map(|token| token.symbol.as_str())))
        })
    }

    /// The absolute path of a readable file.
    pub fn file(&self) -> Result<PathBuf> {
        let name = self.filled_string()?;
        let path = self.node.origin.source.folder.join(&name);
        let help = match name.starts_with("builtin/") {
            true => format!("to use a shipped prompt, name a file that holds {{% extends \"{name}\" %}}"),
            false => {
                "a path is relative to the file that holds it, and in `--set` to the current folder".into()
            }
        };
        let find = || text::open(&path).and_then(|_| Ok(std::path::absolute(&path)?));
        kept::place(&path, find).map_err(|fault| {
            crate::ScenarioError::from(TextError { path, fault }).at(&self.node.origin).help(help)
        })
    }

    pub fn json_object(&self) -> Result<Map<String, Json>> {
        self.entries()?.into_iter().map(|(key, item)| Ok((key.to_owned(), item.json()?))).collect()
    }

    pub fn json(&self) -> Result<Json> {
        Ok(match &self.node.value {
            Value::Text(_) => self.text()?.into(),
            Value::Bool(value) => (*value).into(),
            Value::Number(text) if text.contains(['.', 'e', 'E']) => self.float(f64::MIN..=f64::MAX)?.into(),
            Value::Number(text) => {
                let error = |_| {
                    self.error("is not a number that a request or a template can hold")
                        .help("put it in quotes")
                };
                text.parse::<i64>().map_err(error)?.into()
            }
            Value::List(_) => self.list(usize::MAX)?.iter().map(Item::json).collect::<Result<_>>()?,
            Value::Table(_) => self.json_object()?.into(),
        })
    }

    /// A number may be in quotes.
    fn scalar<T: PartialOrd + Display>(
        &self,
        noun: &Noun,
        range: RangeInclusive<T>,
        parse: impl FnOnce(&str) -> Result<T, Fault>,
    ) -> Result<T> {
        let text = match &self.node.value {
            Value::Text(text) | Value::Number(text) => text.trim(),
            _ => "",
        };
        let value = parse(text)
            .and_then(|value| if range.contains(&value) { Ok(value) } else { Err(Fault::OutOfRange) });
        value.map_err(|fault| match fault {
            Fault::Malformed => {
                self.error(format!("must be {}", noun.name)).help(format!("for example {}", noun.example))
            }
            Fault::Comma => self
                .error("has a comma in its number")
                .help("write a decimal comma as a point (2.5), and thousands as 1000 or 1_000"),
            Fault::NoUnit => self.error("needs a unit").help(with_units(text, noun.units)),
            Fault::OutOfRange => self.error(format!("must be from {} to {}", range.start(), range.end())),
            Fault::TooPrecise => self.error(format!("must be {}", noun.finest)),
        })
    }
}

fn with_units(number: &str, units: &[&str]) -> String {
    let mut choices: Vec<String> = units.iter().map(|unit| format!("\"{number}{unit}\"")).collect();
    // A bare 0.023 more likely means 2.3% than 0.023%.
    if let (["%"], Ok(fraction @ ..=ONE)) = (units, literal::decimal(number)) {
        choices.insert(0, format!("\"{}%\"", Wei(fraction * 100)));
    }
    format!("write {}, if that is what you mean", choices.join(" or "))
}
