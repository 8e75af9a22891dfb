//! Draws a decision from rules.

use prelaunch_core::{Action, Draws, Side, Stream, TokenId, TokenSet, Trade, Uniforms};
use prelaunch_market::Shown;

use super::{BUY, IMPOSSIBLE, MOST_OPTIONS, OBSERVE, Recent, Rule, Rules, SELL, View};
use crate::surrogate::{Distribution, impossible_trade, logistic};

/// What is one vault's own, where its agent follows rules.
#[derive(Clone, Debug)]
pub(crate) struct Follower {
    pub recent: Recent,
    /// The words of the rules' notes.
    vocabulary: Vec<String>,
    choice_draws: Stream,
    note_draws: Uniforms,
}

impl Follower {
    pub fn new(choice_draws: Stream) -> Self {
        let note_draws = choice_draws.branch(0).uniforms();
        Self { recent: Recent::default(), vocabulary: Vec::new(), choice_draws, note_draws }
    }

    /// It trades if `draw` is under its chance of trading. Also gives the chance of that tool and token.
    #[inline]
    pub fn decide(&mut self, rules: &Rules, shown: &Shown<'_>, draw: f64) -> (Action, f64) {
        self.take_words(rules);
        let mut view =
            View { shown, recent: &self.recent, vocabulary: &self.vocabulary, side: None, note: 0 };
        let odds = action_odds(rules, &view);
        let trading = odds[BUY] + odds[SELL] + odds[IMPOSSIBLE];
        let (action, chance) = if draw * (odds[OBSERVE] + trading) < trading {
            let (trade, share) = trade(rules, &view, &odds, &mut self.choice_draws.at(shown.seen.number));
            (Action::Trade(trade), share)
        } else {
            (Action::Observe, odds[OBSERVE])
        };

        view.side = action.trade().map(|trade| trade.side);
        let first_draw = shown.seen.number.wrapping_mul(rules.notes.len() as u32);
        for (at, note) in (0..).zip(&rules.notes) {
            let [without, with] = scores(&note.rules, &view, None);
            view.note |=
                u64::from(self.note_draws.at(first_draw.wrapping_add(at)) < logistic(with - without)) << at;
        }
        let note = view.note;
        self.recent.push(rules.memory(), &action, note, rules.notes.len());
        (action, chance / (odds[OBSERVE] + trading))
    }

    pub fn distribution(&mut self, rules: &Rules, shown: &Shown<'_>) -> Distribution {
        self.take_words(rules);
        let view = View { shown, recent: &self.recent, vocabulary: &self.vocabulary, side: None, note: 0 };
        let odds = action_odds(rules, &view);
        let chance = odds.map(|own| own / odds.iter().sum::<f64>());
        let of_side = |(side, option): (Side, usize)| {
            let tokens = shown.seen.means(side);
            let odds = exponentials(&token_scores(&rules.trade(side).token, &view, tokens));
            let each = chance[option] / odds.iter().sum::<f64>();
            tokens.iter().zip(odds).map(move |(token, odds)| (side, token, each * odds))
        };
        let open =
            [(Side::Buy, BUY), (Side::Sell, SELL)].into_iter().filter(|&(_, option)| chance[option] > 0.0);
        Distribution::new(&shown.seen, chance[OBSERVE], chance[IMPOSSIBLE], open.flat_map(of_side))
    }

    /// The prompts of one fit share their words, so these change only where a rollout joins two fits.
    #[inline]
    fn take_words(&mut self, rules: &Rules) {
        if !self.vocabulary.iter().eq(rules.notes.iter().map(|note| &note.word)) {
            self.vocabulary = rules.notes.iter().map(|note| note.word.clone()).collect();
        }
    }
}

/// In proportion to each action's chance.
#[inline]
fn action_odds(rules: &Rules, view: &View<'_>) -> [f64; 4] {
    let (seen, scores) = (&view.shown.seen, scores::<4>(&rules.action, view, None));
    let (buys, sells) = (!seen.buyable.is_empty(), !seen.sellable.is_empty());
    let is_open = [true, buys, sells, rules.impossible && (buys || sells)];
    let open = || (0..4).filter(|&option| is_open[option]);
    let highest = open().fold(f64::NEG_INFINITY, |highest, option| highest.max(scores[option]));
    let mut odds = [0.0; 4];
    for option in open() {
        odds[option] = if scores[option] == highest { 1.0 } else { libm::exp(scores[option] - highest) };
    }
    odds
}

/// With the odds of its side and token.
fn trade(rules: &Rules, view: &View<'_>, odds: &[f64; 4], draws: &mut Draws) -> (Trade, f64) {
    let (seen, option) = (&view.shown.seen, BUY + draws.weighted(&odds[BUY..]));
    let (side, tokens) = match option {
        BUY => (Side::Buy, seen.buyable),
        SELL => (Side::Sell, seen.sellable),
        _ => return (impossible_trade(seen), odds[option]),
    };
    let own = rules.trade(side);
    let token_odds = exponentials(&token_scores(&own.token, view, tokens));
    let at = draws.weighted(&token_odds);
    let token: TokenId = tokens.iter().nth(at).expect("each token has a score");
    let takes_rules_size = draws.chance(rules.follows_rule);
    let spend_pct = match seen.duty.call.filter(|call| takes_rules_size && call.is_for(side, token)) {
        Some(call) => call.spend_pct,
        None => {
            let scores = scores::<MOST_OPTIONS>(&own.size, view, Some((tokens, at)));
            let class = &own.sizes[draws.weighted(&exponentials(&scores[..own.sizes.len()]))];
            class[draws.weighted(&Vec::from_iter(class.iter().map(|[_, weight]| *weight)))][0]
        }
    };
    (Trade::new(side, token, spend_pct), odds[option] * token_odds[at] / token_odds.iter().sum::<f64>())
}

/// For a choice with numbered options. `chosen` is the tokens that were on offer, and the position of the one taken.
#[inline]
fn scores<const N: usize>(rules: &[Rule], view: &View<'_>, chosen: Option<(TokenSet, usize)>) -> [f64; N] {
    let mut scores = [0.0; N];
    for rule in rules {
        let holds = rule.when.iter().all(|condition| {
            condition.test.passes(match chosen {
                Some((tokens, at)) if condition.feature.is_of_token() => {
                    condition.feature.of_tokens(view, tokens)[at]
                }
                _ => condition.feature.of_poll(view),
            })
        });
        if holds {
            rule.options.iter().for_each(|&option| scores[option] += rule.weight);
        }
    }
    scores
}

fn token_scores(rules: &[Rule], view: &View<'_>, tokens: TokenSet) -> Vec<f64> {
    let mut scores = vec![0.0; tokens.len()];
    for rule in rules {
        let mut holds = u64::MAX;
        for condition in &rule.when {
            let values = condition.feature.of_tokens(view, tokens).into_iter().enumerate();
            holds &= values.fold(0, |mask, (at, value)| mask | u64::from(condition.test.passes(value)) << at);
        }
        scores
            .iter_mut()
            .enumerate()
            .for_each(|(at, score)| *score += rule.weight * (holds >> at & 1) as f64);
    }
    scores
}

fn exponentials(scores: &[f64]) -> Vec<f64> {
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter().map(|score| libm::exp(score - highest)).collect()
}
