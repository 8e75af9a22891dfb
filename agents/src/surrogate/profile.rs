//! A surrogate's weights, and the TOML file that holds them.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::Path;

use prelaunch_scenario::TextError;
use prelaunch_scenario::limits::PROFILE_WEIGHT as LARGEST_WEIGHT;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::features::{ACT_FEATURES, ActFeature, CHOICE_FEATURES, ChoiceFeature, SIZE_FEATURES, SizeFeature};

use crate::rules::Rules;

/// A profile of weights keeps the first format, so that its hash never changes.
const WEIGHTS_FORMAT: u32 = 1;
const FORMAT: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// Where the weights came from.
    pub description: String,
    /// The log odds of trading.
    pub act: Weights<ACT_FEATURES>,
    /// A multinomial logit over the trades that the vault has the means for.
    pub choice: Weights<CHOICE_FEATURES>,
    /// The log odds of spending the whole balance.
    pub all_in: Weights<SIZE_FEATURES>,
    /// Otherwise, the mean log odds of the share spent.
    pub part: Weights<SIZE_FEATURES>,
    pub size: SizeNoise,
    pub taste: Taste,
    /// The log odds that a trade is one for which the vault lacks the means. Only models propose those.
    pub impossible: Option<Weights<ACT_FEATURES>>,
    /// For a fitted profile.
    pub source: Option<FitSource>,
    /// The lowest and highest value of each feature of `act` at the points that were fitted to.
    pub sampled: Option<[[f64; 2]; ACT_FEATURES]>,
    /// What a fit found. They decide in place of all the weights above.
    pub rules: Option<Box<Rules>>,
}

/// The replies that a profile was fitted to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FitSource {
    pub model: String,
    /// A hash of all that shaped the prompt.
    pub prompt: String,
    pub replies: u32,
}

/// One weight for each feature, in the order of the features' enum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights<const N: usize>(pub [f64; N]);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SizeNoise {
    /// Standard deviations around `part`.
    pub buy_spread: f64,
    pub sell_spread: f64,
    /// The chance that a trade which a rule calls for has the rule's size.
    pub follows_rule: f64,
}

/// Standard deviations of each vault's own lasting offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Taste {
    pub activity: f64,
    /// Of the weight on the last hour's change: some vaults chase, and some go against.
    pub momentum: f64,
    /// Of the score for buying each token.
    pub token: f64,
    pub size: f64,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ProfileError(String);

impl<const N: usize> Default for Weights<N> {
    fn default() -> Self {
        Self([0.0; N])
    }
}

impl<const N: usize> Weights<N> {
    /// Four running sums in a fixed order: the result is the same everywhere, and the additions overlap.
    #[inline]
    pub fn score(&self, features: &[f64; N]) -> f64 {
        let mut sums = [0.0; 4];
        for (weights, features) in self.0.chunks(4).zip(features.chunks(4)) {
            for ((sum, weight), feature) in sums.iter_mut().zip(weights).zip(features) {
                *sum += weight * feature;
            }
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }
}

type Table = BTreeMap<String, Spanned<toml::Value>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    #[serde(default)]
    description: String,
    act: Option<Table>,
    rules: Option<Box<Rules>>,
    #[serde(default)]
    choice: Table,
    #[serde(default)]
    all_in: Table,
    #[serde(default)]
    part: Table,
    #[serde(default)]
    size: Table,
    #[serde(default)]
    taste: Table,
    impossible: Option<Table>,
    source: Option<FitSource>,
    sampled: Option<Sampled>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sampled {
    lowest: Table,
    highest: Table,
}

impl File {
    fn fault(&self) -> Option<String> {
        let Some(rules) = &self.rules else {
            return self.act.is_none().then(|| "it needs an [act] table, or the [rules] of a fit".to_owned());
        };
        let tables = [&self.choice, &self.all_in, &self.part, &self.size, &self.taste];
        if self.act.is_some() || self.impossible.is_some() || tables.iter().any(|table| !table.is_empty()) {
            return Some("it has both [rules] and tables of weights, which would be ignored".to_owned());
        }
        rules.fault(LARGEST_WEIGHT)
    }
}

pub(super) const SIZE_KEYS: [&str; 3] = ["buy_spread", "sell_spread", "follows_rule"];
pub(super) const TASTE_KEYS: [&str; 4] = ["activity", "momentum", "token", "size"];

impl Profile {
    /// The default crowd.
    pub fn built_in() -> Self {
        Self::parse(include_str!("../../profiles/default.toml"), "the built-in profile")
            .expect("it is tested")
    }

    pub fn load(path: &Path) -> Result<Self, ProfileError> {
        let text = prelaunch_scenario::read_text(path).map_err(|error| ProfileError(error.to_string()))?;
        Self::parse(&text, &path.display().to_string())
    }

    /// A feature that the file leaves out has weight 0. `origin` names the file in errors.
    pub fn parse(text: &str, origin: &str) -> Result<Self, ProfileError> {
        #[derive(Deserialize)]
        struct Header {
            format: Spanned<toml::Value>,
        }
        let source = Source { text, origin };
        let unreadable = |error| source.unreadable(&error);
        let Header { format } = toml::from_str(text).map_err(unreadable)?;
        let format = source.number("format", &format)?;
        if format > FORMAT.into() {
            return Err(ProfileError(format!(
                "{origin} is a profile of format {format}, and this prelaunch reads up to format {FORMAT}; upgrade prelaunch"
            )));
        }
        let file: File = toml::from_str(text).map_err(unreadable)?;
        // A weight that is left out counts as 0, so nothing else would notice.
        if file.source.is_some() && file.sampled.is_none() {
            return Err(ProfileError(format!(
                "{origin} is cut short: a profile with a [source] ends with [sampled.highest]. Restore it, or fit again"
            )));
        }
        if let Some(fault) = file.fault() {
            return Err(ProfileError(format!("{origin} is not a profile: {fault}")));
        }
        let [buy_spread, sell_spread, follows_rule] = source.numbers("size", &file.size, &SIZE_KEYS)?;
        let [activity, momentum, token, size] = source.numbers("taste", &file.taste, &TASTE_KEYS)?;
        if let Some(chance) = file.size.get("follows_rule").filter(|_| !(0.0..=1.0).contains(&follows_rule)) {
            return Err(source.error(chance, "`follows_rule` is a chance; write a number from 0 to 1"));
        }
        let by_act_feature =
            |name, table: &Table| source.numbers::<ACT_FEATURES>(name, table, ActFeature::ALL);
        let ranges = |Sampled { lowest, highest }: &Sampled| {
            let (lowest, highest) =
                (by_act_feature("sampled.lowest", lowest)?, by_act_feature("sampled.highest", highest)?);
            Ok(std::array::from_fn(|at| [lowest[at], highest[at]]))
        };
        Ok(Self {
            impossible: file
                .impossible
                .map(|table| by_act_feature("impossible", &table).map(Weights))
                .transpose()?,
            sampled: file.sampled.as_ref().map(ranges).transpose()?,
            source: file.source,
            act: Weights(source.numbers("act", &file.act.unwrap_or_default(), ActFeature::ALL)?),
            choice: Weights(source.numbers("choice", &file.choice, ChoiceFeature::ALL)?),
            all_in: Weights(source.numbers("all_in", &file.all_in, SizeFeature::ALL)?),
            part: Weights(source.numbers("part", &file.part, SizeFeature::ALL)?),
            size: SizeNoise { buy_spread, sell_spread, follows_rule },
            taste: Taste { activity, momentum, token, size },
            description: file.description,
            rules: file.rules,
        })
    }

    /// Every number as `(table, key, value)`, in the file's order.
    fn entries(&self) -> Vec<(&'static str, String, f64)> {
        fn table(
            name: &'static str,
            keys: &[impl Display],
            values: &[f64],
        ) -> Vec<(&'static str, String, f64)> {
            keys.iter().zip(values).map(|(key, &value)| (name, key.to_string(), value)).collect()
        }
        let (size, taste) = (self.size, self.taste);
        let bounds = |end: usize| self.sampled.iter().flatten().map(|range| range[end]).collect::<Vec<_>>();
        [
            table("act", ActFeature::ALL, &self.act.0),
            table("choice", ChoiceFeature::ALL, &self.choice.0),
            table("all_in", SizeFeature::ALL, &self.all_in.0),
            table("part", SizeFeature::ALL, &self.part.0),
            table("size", &SIZE_KEYS, &[size.buy_spread, size.sell_spread, size.follows_rule]),
            table("taste", &TASTE_KEYS, &[taste.activity, taste.momentum, taste.token, taste.size]),
            table("impossible", ActFeature::ALL, self.impossible.as_ref().map_or(&[], |weights| &weights.0)),
            table("sampled.lowest", ActFeature::ALL, &bounds(0)),
            table("sampled.highest", ActFeature::ALL, &bounds(1)),
        ]
        .concat()
    }

    /// Reading it back gives an equal profile.
    pub fn to_toml(&self) -> String {
        let format = if self.rules.is_some() { FORMAT } else { WEIGHTS_FORMAT };
        let mut text =
            format!("format = {format}\ndescription = {}\n", toml::Value::from(self.description.as_str()));
        if let Some(source) = &self.source {
            _ = write!(text, "\n[source]\n{}", toml::to_string(source).expect("it is a flat table"));
        }
        if let Some(rules) = &self.rules {
            write_table("rules", &toml::Table::try_from(rules).expect("rules are a table"), &mut text);
        }
        let mut entries = self.entries();
        entries.retain(|(table, ..)| self.rules.is_none() || table.starts_with("sampled"));
        for table in entries.chunk_by(|a, b| a.0 == b.0) {
            _ = write!(text, "\n[{}]\n", table[0].0);
            for (_, key, value) in table.iter().filter(|entry| entry.2 != 0.0) {
                _ = writeln!(text, "{key} = {value:?}");
            }
        }
        text
    }
}

/// With each item of a list on a line of its own.
fn write_table(name: &str, table: &toml::Table, text: &mut String) {
    _ = write!(text, "\n[{name}]\n");
    for (key, value) in table.iter().filter(|(_, value)| !value.is_table()) {
        match value.as_array().filter(|items| !items.is_empty()) {
            Some(items) => {
                let lines: String = items.iter().map(|item| format!("    {item},\n")).collect();
                _ = writeln!(text, "{key} = [\n{lines}]");
            }
            None => _ = writeln!(text, "{key} = {value}"),
        }
    }
    for (key, inner) in table.iter().filter_map(|(key, value)| Some((key, value.as_table()?))) {
        write_table(&format!("{name}.{key}"), inner, text);
    }
}

struct Source<'a> {
    text: &'a str,
    origin: &'a str,
}

impl Source<'_> {
    fn numbers<const N: usize>(
        &self,
        name: &str,
        table: &Table,
        keys: &[impl Display],
    ) -> Result<[f64; N], ProfileError> {
        let keys: Vec<String> = keys.iter().map(ToString::to_string).collect();
        let mut numbers = [0.0; N];
        for (key, value) in table {
            let Some(at) = keys.iter().position(|known| known == key) else {
                let nearest = keys.iter().min_by_key(|known| strsim::damerau_levenshtein(known, key));
                let nearest = nearest.expect("every table has keys");
                return Err(self.error(value, &format!("[{name}] has no `{key}`; did you mean `{nearest}`?")));
            };
            numbers[at] = self.number(key, value)?;
            if !(-LARGEST_WEIGHT..=LARGEST_WEIGHT).contains(&numbers[at]) {
                return Err(
                    self.error(value, &format!("`{key}` must be from -{LARGEST_WEIGHT} to {LARGEST_WEIGHT}"))
                );
            }
        }
        Ok(numbers)
    }

    /// It may be in quotes.
    fn number(&self, key: &str, value: &Spanned<toml::Value>) -> Result<f64, ProfileError> {
        let written = value.get_ref();
        let number = written.as_float().or(written.as_integer().map(|whole| whole as f64));
        number.or_else(|| written.as_str()?.trim().parse().ok()).ok_or_else(|| {
            let cause = written.as_str().and_then(TextError::likely_cause).unwrap_or("for example 0.5");
            self.error(value, &format!("`{key}` must be a number; {cause}"))
        })
    }

    fn unreadable(&self, error: &toml::de::Error) -> ProfileError {
        let line = error.span().and_then(|span| self.text.lines().nth(self.line_at(span.start) - 1));
        let help = line.and_then(TextError::likely_cause).map(|cause| format!("help: {cause}"));
        ProfileError(format!("{} is not a profile: {error}{}", self.origin, help.unwrap_or_default()))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }

    fn error(&self, value: &Spanned<toml::Value>, message: &str) -> ProfileError {
        ProfileError(format!("{}:{}: {message}", self.origin, self.line_at(value.span().start)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        Profile::parse(text, "mine.toml").unwrap_err().to_string()
    }

    #[test]
    fn a_profile_survives_its_file() {
        let source = Some(FitSource { model: "a \"model\"".into(), prompt: "1f".into(), replies: 9 });
        let (impossible, sampled) = (Some(Weights([0.25; ACT_FEATURES])), Some([[0.0, 0.5]; ACT_FEATURES]));
        let profile = Profile { source, impossible, sampled, ..Profile::built_in() };
        let text = profile.to_toml();
        assert_eq!(Profile::parse(&text, "copy").unwrap(), profile);
        assert!(error(&text[..text.find("[choice]").unwrap()]).contains("cut short"));
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        assert_eq!(
            error("format = 1\n[act]\nbias = -3\nmomentun = 1"),
            "mine.toml:4: [act] has no `momentun`; did you mean `momentum`?"
        );
        assert_eq!(error("format = 1\n[act]\nbias = nan"), "mine.toml:3: `bias` must be from -1000 to 1000");
        assert!(
            error("format = 1\n[act]\n[size]\nfollows_rule = 90").starts_with("mine.toml:4: `follows_rule`")
        );
        assert!(error("format = 3\n[later]").contains("format 3"));
    }
}
