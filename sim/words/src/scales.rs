//! Figures that mean nothing to most readers, each on a scale of words.

use prelaunch_fit::{Gain, Score};

/// The root of the excess variance of a token's buy share, so in an even market it moves that share by as much.
///
/// Such as `strong (72 in 100 take one side)`.
pub fn herding(herding: f64) -> String {
    let word = match herding {
        0.0 => return "not measurable (all took the same side in every token)".to_owned(),
        ..0.05 => return "none (as by chance)".to_owned(),
        ..0.1 => "slight",
        ..0.2 => "moderate",
        ..0.3 => "strong",
        _ => "extreme",
    };
    format!("{word} ({:.0} in 100 take one side)", 50.0 + 100.0 * herding.min(0.5))
}

pub const ABOUT_HERDING: &str = "Of 100 vaults that trade a token in the same hour, 50 would take each side if they \
    chose alone in an even market.";

/// What each of a fit's scores is about, in the order of [`fit_scores`].
pub const FIT_QUESTIONS: [&str; 3] = ["when it trades", "which trade it makes", "how much it trades"];

/// Such as `fairly well (31%)`.
pub fn fit_scores(score: &Score) -> [String; 3] {
    let in_words = |gain: Gain| {
        let percent = (100.0 * gain.explained).round();
        match percent {
            ..2.0 => "no better than a guess".to_owned(),
            ..15.0 => format!("poorly ({percent}%)"),
            ..40.0 => format!("fairly well ({percent}%)"),
            _ => format!("well ({percent}%)"),
        }
    };
    [score.act, score.choice, score.size].map(|gain| gain.map_or("too few replies".to_owned(), in_words))
}

pub const ABOUT_FIT_SCORES: &str = "The scores are on vaults that the stand-in was not fitted to, and 100% is a perfect \
    prediction. A guess still trades as often as the model does. A model that decides by chance cannot be predicted, so \
    a low score is no fault if the fit check passes.";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn herding_reads_as_a_split_and_a_market_that_is_all_on_one_side_is_not_called_calm() {
        assert_eq!(herding(0.22), "strong (72 in 100 take one side)");
        assert_eq!(herding(-0.02), "none (as by chance)");
        assert!(herding(0.0).starts_with("not measurable"));
    }
}
