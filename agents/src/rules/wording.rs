//! A condition in plain words.

use prelaunch_core::Span;

use super::{Condition, Feature, Past, PollField, Test, TokenField, Unit};

/// Of an owner's text, as it is quoted.
const MOST_CHARACTERS: usize = 60;

impl Condition {
    /// A phrase that names tokens if its feature is of a token, and otherwise a clause that can follow "when".
    pub fn words(&self) -> String {
        use Feature as F;
        let test = self.test;
        let holds = !test.passes(0.0);
        let either = |yes: String, no: String| if holds { yes } else { no };
        match &self.feature {
            F::Poll(PollField::Positions) => format!("it holds {} of the tokens", count(test)),
            F::Poll(field) => match field.unit() {
                Unit::Flag(no) => either(field.words().into(), no.into()),
                unit => format!("{} is {}", field.words(), range(test, unit)),
            },
            F::Highest(field) => extreme(*field, test, true, "token"),
            F::Lowest(field) => extreme(*field, test, false, "token"),
            F::HighestHeld(field) => extreme(*field, test, true, "position"),
            F::LowestHeld(field) => extreme(*field, test, false, "position"),
            F::Holds(symbol) => either(format!("it holds {symbol}"), format!("it holds no {symbol}")),
            F::OwnerText(text) => {
                format!("its owner {} \"{}\"", if holds { "says" } else { "does not say" }, shortened(text))
            }
            F::OwnerWord(word) => {
                format!("its owner's orders {} the word \"{word}\"", if holds { "have" } else { "lack" })
            }
            F::Count { of, last: 1 } => {
                format!("its last decision was {}{}", if holds { "" } else { "not " }, endings(*of)[0])
            }
            F::Count { of, last } => {
                format!("{} of its last {last} decisions were {}", count(test), endings(*of)[1])
            }
            F::Streak(of) => format!("it has made {} {} in a row", count(test), endings(*of)[1]),
            F::Noted { word, last: 1 } => {
                format!("its last note {} the word \"{word}\"", if holds { "has" } else { "lacks" })
            }
            F::Noted { word, last } => {
                format!("{} of its last {last} notes have the word \"{word}\"", count(test))
            }
            F::Does(side) => either(format!("it {side}s"), format!("it does not {side}")),
            F::Writes(word) => format!("the same note {} \"{word}\"", if holds { "has" } else { "lacks" }),
            F::Token(TokenField::Row) => match test {
                Test::AtMost(1.0) => "the token in the first row".to_owned(),
                Test::AtMost(rows) => format!("a token in the first {rows} rows"),
                Test::Over(row) => format!("a token below row {row}"),
                Test::Is(row) => format!("the token in row {row}"),
            },
            F::Token(field) => match field.unit() {
                Unit::Flag(no) => either(field.words().into(), no.into()),
                unit => format!("a {} whose {} is {}", noun(*field), field.words(), range(test, unit)),
            },
            F::RankFromTop(TokenField::Row) => ranked(test, "token", "in the last row", "in the last rows"),
            F::RankFromTop(field) | F::RankFromBottom(field) => {
                let end = if matches!(self.feature, F::RankFromTop(_)) { "highest" } else { "lowest" };
                let with = format!("with the {end} {}", field.words());
                ranked(test, noun(*field), &with, &with)
            }
            F::Symbol(symbol) => either(symbol.clone(), format!("a token other than {symbol}")),
            F::LastTraded {} => either(
                "the token that it last traded".into(),
                "a token other than the one that it last traded".into(),
            ),
        }
    }
}

fn noun(field: TokenField) -> &'static str {
    if field.is_of_position() { "position" } else { "token" }
}

fn ranked(test: Test, noun: &str, first: &str, several: &str) -> String {
    match test {
        Test::AtMost(1.0) | Test::Is(1.0) => format!("the {noun} {first}"),
        Test::Over(1.0) => format!("a {noun} other than the one {first}"),
        Test::AtMost(rank) => format!("one of the {rank} {noun}s {several}"),
        Test::Over(rank) => format!("a {noun} other than the {rank} {several}"),
        Test::Is(rank) => format!("number {rank} of the {noun}s {several}"),
    }
}

fn extreme(field: TokenField, test: Test, is_highest: bool, noun: &str) -> String {
    let (name, unit) = (field.words(), field.unit());
    match (unit, test) {
        (Unit::Flag(_), _) => match (noun, !test.passes(0.0)) {
            ("position", true) => format!("it holds {name}"),
            ("position", false) => format!("its positions do not include {name}"),
            (_, true) => format!("it is shown {name}"),
            (_, false) => format!("it is not shown {name}"),
        },
        (_, Test::Is(_)) => {
            format!(
                "the {} {name} of any {noun} is {}",
                if is_highest { "highest" } else { "lowest" },
                range(test, unit)
            )
        }
        _ => {
            let is_some = matches!(test, Test::Over(_)) == is_highest;
            format!("{} {noun}'s {name} is {}", if is_some { "some" } else { "every" }, range(test, unit))
        }
    }
}

fn endings(ending: Past) -> [&'static str; 2] {
    match ending {
        Past::Observed => ["an observation", "observations"],
        Past::Bought => ["a buy", "buys"],
        Past::Sold => ["a sale", "sales"],
        Past::Failed => ["a failed trade", "failed trades"],
    }
}

fn count(test: Test) -> String {
    match test {
        Test::AtMost(0.0) | Test::Is(0.0) => "none".to_owned(),
        Test::AtMost(count) => format!("at most {}", count.floor()),
        Test::Over(count) => format!("{} or more", count.floor() + 1.0),
        Test::Is(count) => count.to_string(),
    }
}

fn range(test: Test, unit: Unit) -> String {
    let (Test::Over(value) | Test::AtMost(value) | Test::Is(value)) = test;
    let value = match unit {
        Unit::Eth => format!("{value} ETH"),
        Unit::Percent => format!("{value}%"),
        Unit::Seconds => Span(value as u32).to_string(),
        Unit::Number | Unit::Level | Unit::Flag(_) => value.to_string(),
    };
    match test {
        Test::Over(_) => format!("over {value}"),
        Test::AtMost(_) => format!("{value} or less"),
        Test::Is(_) => value,
    }
}

fn shortened(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_are_counted_in_whole_tokens() {
        let words = |test| Condition { feature: Feature::Poll(PollField::Positions), test }.words();
        assert_eq!(words(Test::AtMost(0.0)), "it holds none of the tokens");
        assert_eq!(words(Test::Over(2.0)), "it holds 3 or more of the tokens");
    }
}
