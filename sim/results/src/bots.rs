//! What a run's bots made, and at whose expense, in the words of the terminal and the report.

use prelaunch_analysis::BotMeasures;
use prelaunch_words::figures::{Unit, count};

use crate::Summary;

const MOST_PAYERS: usize = 4;

impl Summary {
    /// A sentence or two for each bot.
    #[doc(hidden)]
    pub fn bots_in_words(&self) -> Vec<String> {
        let has_rivals = self.measures.bots.iter().filter(|bot| bot.trades > 0).count() > 1;
        let with_rest = |bot| match has_rivals && is_partly_explained(bot) {
            true => describe(bot) + " The rest passed between bots.",
            false => describe(bot),
        };
        self.measures.bots.iter().map(with_rest).collect()
    }
}

/// Whether what it took differs from its profit and costs by more than the valuing of a sale's fee can explain.
fn is_partly_explained(bot: &BotMeasures) -> bool {
    let taken = bot.from_cohorts_eth.values().sum::<f64>() + bot.from_outside_eth;
    (bot.profit_eth + bot.fees_eth + bot.gas_eth - taken).abs() > 0.02 * (bot.profit_eth.abs() + bot.fees_eth)
}

fn describe(bot: &BotMeasures) -> String {
    let (name, eth) = (format!("The {} bot `{}`", bot.kind, bot.name), |eth: f64| Unit::Eth.value(eth.abs()));
    if bot.trades == 0 {
        return format!("{name} made no trade.");
    }
    let cohorts = bot.from_cohorts_eth.iter().map(|(cohort, &taken)| (format!("`{cohort}`"), taken));
    let mut payers = Vec::from_iter(cohorts.chain([("outside holders".to_owned(), bot.from_outside_eth)]));
    payers.retain(|(_, taken)| *taken != 0.0);
    payers.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    if payers.len() > MOST_PAYERS {
        let rest = payers.drain(MOST_PAYERS - 1..).map(|(_, taken)| taken).sum();
        payers.push(("the rest".to_owned(), rest));
    }
    let flows = Vec::from_iter(payers.iter().map(|(payer, taken)| match *taken > 0.0 {
        true => format!("took {} from {payer}", eth(*taken)),
        false => format!("gave {} to {payer}", eth(*taken)),
    }));
    format!(
        "{name} {} {} in {}, after {} of fees and gas. It {}.",
        if bot.profit_eth < 0.0 { "lost" } else { "made" },
        eth(bot.profit_eth),
        count(bot.trades, "trade"),
        eth(bot.fees_eth + bot.gas_eth),
        if flows.is_empty() { "took nothing from any vault".to_owned() } else { flows.join(", and ") }
    )
}
