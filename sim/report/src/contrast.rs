//! One figure under a variant and under its baseline, in words that claim no more than the statistics do.

use prelaunch_analysis::Family;
use prelaunch_stats::Verdict;
use prelaunch_words::glossary::Term;

use crate::chart::{IntervalRow, Intervals};
use crate::page::{Badge, Block, Finding, Tone};

pub struct Contrast<'a> {
    pub term: Term<'a>,
    /// The baseline's first, as in `means`.
    pub names: [&'a str; 2],
    pub means: [Option<f64>; 2],
    pub difference: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub verdict: Verdict,
    /// To mark its row with.
    pub family: Option<Family>,
    /// Such as `8 paired seeds`.
    pub over: String,
    pub advice: Option<&'a str>,
    pub is_warning_sign: bool,
}

impl Contrast<'_> {
    /// Those of one pair of variants, under a heading if the page has other pairs.
    pub fn rows(contrasts: Vec<Self>, headed: bool) -> Vec<Block> {
        let Some([baseline, variant]) = contrasts.first().map(|first| first.names) else { return Vec::new() };
        let header = [
            "Metric",
            &format!("{baseline} → {variant}"),
            "Lower · no change · higher",
            "Difference, 95% interval",
        ];
        let rows = Intervals::of_differences(header, contrasts.iter().map(Self::estimate));
        let heading = headed.then(|| Block::Heading(format!("{variant} against {baseline}")));
        heading.into_iter().chain([Block::Intervals(rows)]).collect()
    }

    pub fn finding(&self, cohort: Option<&str>) -> Finding {
        let (Term { name, unit, .. }, [baseline, variant]) = (self.term, self.names);
        let what = cohort.map_or(name.to_owned(), |cohort| format!("{name} in the cohort {cohort}"));
        let [before, after] = unit.values(self.means);
        let means =
            self.difference.map(|_| format!("It averaged {after} against {before}, over {}.", self.over));
        let interval = self
            .interval
            .map(|ends| format!("The 95% interval of the difference is {}.", unit.interval(ends)));
        let (sentence, detail) = match self.verdict {
            Verdict::Invalid => (
                format!("There is no verdict on {variant}."),
                vec![self.advice.map(|why| format!("Why: {why}."))],
            ),
            Verdict::Identical => (
                format!("With {variant}, {what} was exactly the same as with {baseline} in every pair."),
                vec![means],
            ),
            Verdict::Equivalent => (
                format!(
                    "With {variant}, {what} is within the scenario's margin of its value with {baseline}."
                ),
                vec![means, interval],
            ),
            Verdict::Higher | Verdict::Lower => {
                let gap = unit.gap(self.difference.unwrap_or_default());
                (
                    format!("With {variant}, {what} is {gap} {} than with {baseline}.", self.verdict),
                    vec![means, interval],
                )
            }
            _ => (
                format!("This does not settle whether {what} differs between {variant} and {baseline}."),
                vec![
                    Some("That is not a finding of no effect.".to_owned()),
                    means,
                    interval,
                    self.advice.map(|advice| format!("What it needs: {advice}.")),
                ],
            ),
        };
        let detail: Vec<String> = detail.into_iter().flatten().collect();
        Finding { badge: self.badge(), sentence, detail: detail.join(" ") }
    }

    fn estimate(&self) -> IntervalRow {
        let family = self.family.map(|family| Badge::new(family, Tone::Plain));
        let sign = self.is_warning_sign.then(|| Badge::new("warning sign", Tone::Wary));
        IntervalRow {
            name: self.term.title(),
            note: self.term.meaning.to_owned(),
            badges: [self.badge()].into_iter().chain(sign).chain(family).collect(),
            context: self.term.unit.values(self.means).join(" → "),
            value: self.difference,
            interval: self.interval,
            firm: self.badge().tone == Tone::Firm,
            unit: self.term.unit,
        }
    }

    fn badge(&self) -> Badge {
        let tone = match self.verdict {
            Verdict::Invalid => Tone::Bad,
            Verdict::Identical | Verdict::Equivalent | Verdict::Higher | Verdict::Lower => Tone::Firm,
            _ => Tone::Open,
        };
        Badge::new(self.verdict, tone)
    }
}

#[cfg(test)]
mod tests {
    use prelaunch_core::Metric;

    use super::*;

    fn said(verdict: Verdict, difference: f64) -> String {
        let contrast = Contrast {
            term: prelaunch_words::glossary::term(Metric::Paralysis),
            names: ["old", "new"],
            means: [Some(0.5), Some(0.5 + difference)],
            difference: Some(difference),
            interval: Some([difference - 0.01, difference + 0.01]),
            verdict,
            family: None,
            over: "4 paired seeds".to_owned(),
            advice: None,
            is_warning_sign: false,
        };
        let finding = contrast.finding(None);
        format!("{} {}", finding.sentence, finding.detail).replace('\u{a0}', " ")
    }

    #[test]
    fn a_difference_is_given_with_its_direction_and_interval() {
        assert_eq!(
            said(Verdict::Lower, -0.125),
            "With new, paralysis is 12.5 points lower than with old. It averaged 37.5% against 50.0%, over 4 paired \
             seeds. The 95% interval of the difference is −13.5 to −11.5 points."
        );
    }

    #[test]
    fn an_open_or_invalid_result_claims_no_direction() {
        let (open, invalid) = (said(Verdict::Inconclusive, 0.125), said(Verdict::Invalid, 0.125));
        assert!(open.contains("does not settle") && open.contains("not a finding of no effect"), "{open}");
        assert!(!open.contains("higher"), "{open}");
        assert_eq!(invalid.trim(), "There is no verdict on new.");
    }
}
