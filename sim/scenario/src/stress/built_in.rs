//! The situations that are searched where a scenario has no `[stress]`.

use prelaunch_core::{Slider, Span, TokenId, dotted_key};

use super::{Factor, Situation, between, one_of, rounded};
use crate::error::Result;
use crate::read::Item;
use crate::{AgentKind, Scenario};

/// How often a random situation has each event, and each change to the owners' sliders.
const EVENT_CHANCE: f64 = 0.5;
const SLIDER_CHANCE: f64 = 0.3;

/// Those that this market has room for. `root` is the scenario as it was written.
pub(super) fn factors(scenario: &Scenario, root: &Item) -> Vec<Factor> {
    let market = &scenario.market;
    let is_held =
        |id: &TokenId| scenario.cohorts.iter().flat_map(|it| &it.holdings).any(|(held, _)| held == id);
    let trading = Vec::from_iter(market.ids().filter(|&id| market.token(id).launch_at.is_none()));
    let launching = market.ids().find(|&id| market.token(id).launch_at.is_some_and(|at| at < scenario.end()));
    let launched =
        launching.or(trading.iter().copied().rfind(|id| !is_held(id)).filter(|_| trading.len() > 1));
    // A dump hurts most in a token that the vaults are given.
    let mut dumped = Vec::from_iter(trading.into_iter().filter(|&id| Some(id) != launched));
    if dumped.iter().any(is_held) {
        dumped.retain(is_held);
    }
    let events = [
        (!dumped.is_empty()).then(|| whale(scenario, dumped)),
        Some(thin_pools(scenario, root)),
        launched.map(|token| launch_rush(scenario, token)),
        (market.tokens.len() > 1).then(|| harvest(scenario)),
    ];
    events
        .into_iter()
        .flatten()
        .chain(Slider::ALL.iter().filter_map(|&slider| owners(scenario, slider)))
        .collect()
}

fn whale(scenario: &Scenario, tokens: Vec<TokenId>) -> Factor {
    let cohort = free_name(scenario, "whale");
    event(scenario, 3, move |scenario, knobs| {
        let id = *one_of(&tokens, knobs[0]);
        let (token, at) = (scenario.market.token(id), moment(scenario, [0.1, 0.8], knobs[2]));
        let given = scenario.cohorts.iter().map(|cohort| {
            let each =
                cohort.holdings.iter().find(|(held, _)| *held == id).map_or(0.0, |(_, it)| it.to_f64());
            each * f64::from(cohort.vaults) + cohort.presale.map_or(0.0, |presale| presale.total.to_f64())
        });
        let left = (token.supply - token.pool_tokens - token.outside_tokens).to_f64() - given.sum::<f64>();
        let amount = rounded((between([0.1, 1.0], knobs[1]) * token.pool_tokens.to_f64()).min(0.99 * left));
        let symbol = serde_json::json!(token.symbol);
        let keys = format!(
            "vaults = 1, agent = 'script', deposit = 0, max_price_impact = '100%', holdings = {{ {symbol} = {amount} }}, \
             script = [{{ at = '{at}', tool = 'sell_token', token = {symbol}, spend_pct = 100 }}]"
        );
        let words = format!("a whale sells {} million {} at {at}", rounded(amount / 1e6), token.symbol);
        Situation::of_sets(words, &[format!("cohort.{cohort}={{ {keys} }}")])
    })
}

/// Both sides of each pool shrink, so that prices stay as they were.
fn thin_pools(scenario: &Scenario, root: &Item) -> Factor {
    let has_own = |symbol: &str, key| {
        let tables = root.section("token").entries().unwrap_or_default();
        tables
            .iter()
            .any(|(name, table)| name.to_lowercase() == symbol.to_lowercase() && table.get(key).is_some())
    };
    let mut depths = Vec::new();
    for token in &scenario.market.tokens {
        for (key, depth) in
            [("pool_eth", token.pool_eth.to_f64()), ("pool_tokens", token.pool_tokens.to_f64())]
        {
            let own = has_own(&token.symbol, key).then(|| dotted_key(&["token", &token.symbol, key]));
            depths.push((own.unwrap_or_else(|| format!("market.{key}")), depth));
        }
    }
    event(scenario, 1, move |_, knobs| {
        let percent = between([3.0, 50.0], knobs[0]).round();
        let thinned =
            |(key, depth): &(String, f64)| format!("{key}={}", (depth * percent * 1e7).round() / 1e9);
        let words = format!("the pools have {percent}% of their depth");
        Situation::of_sets(words, &Vec::from_iter(depths.iter().map(thinned)))
    })
}

fn launch_rush(scenario: &Scenario, id: TokenId) -> Factor {
    let cohort = free_name(scenario, "rush");
    event(scenario, 3, move |scenario, knobs| {
        let (symbol, at) = (&scenario.market.token(id).symbol, moment(scenario, [0.1, 0.7], knobs[0]));
        let vaults = (between([0.2, 1.0], knobs[1]) * f64::from(scenario.vault_count().max(100))).round();
        let strategy =
            format!("{{ rule = 'buy_launch', token = {}, spend = '50%' }}", serde_json::json!(symbol));
        let mut sets = vec![
            format!("{}={at}", dotted_key(&["token", symbol, "launch_at"])),
            format!("cohort.{cohort}={{ vaults = {vaults}, strategies = [{strategy}] }}"),
        ];
        let is_uncapped = *one_of(&[false, true], knobs[2]);
        sets.extend(is_uncapped.then(|| "market.launch_cap.lasts=0s".to_owned()));
        let cap = if is_uncapped { ", with no cap on early buys" } else { "" };
        Situation::of_sets(
            format!("{vaults} more vaults rush to buy {symbol} as it launches at {at}{cap}"),
            &sets,
        )
    })
}

fn harvest(scenario: &Scenario) -> Factor {
    event(scenario, 1, |scenario, knobs| {
        let at = moment(scenario, [0.15, 0.9], knobs[0]);
        Situation::of_sets(format!("the only harvest comes at {at}"), &[format!("harvest.at=['{at}']")])
    })
}

fn owners(scenario: &Scenario, slider: Slider) -> Option<Factor> {
    let steered = scenario.cohorts.iter().filter(|cohort| cohort.agent.kind() != AgentKind::Script);
    let keys =
        Vec::from_iter(steered.map(|cohort| dotted_key(&["cohort", &cohort.name, "sliders", slider.name()])));
    let is_steered = !keys.is_empty();
    let set = move |knobs: &[f64]| {
        let (end, weights) = one_of(&[("low", "[7, 2, 1, 0, 0]"), ("high", "[0, 0, 1, 2, 7]")], knobs[0]);
        let sets = Vec::from_iter(keys.iter().map(|key| format!("{key}={weights}")));
        Situation::of_sets(format!("most owners set {slider} {end}"), &sets)
    };
    is_steered.then(|| Factor { chance: SLIDER_CHANCE, knobs: 1, set: Box::new(set) })
}

fn event(
    scenario: &Scenario,
    knobs: usize,
    set: impl Fn(&Scenario, &[f64]) -> Result<Situation> + Send + Sync + 'static,
) -> Factor {
    let scenario = scenario.clone();
    Factor { chance: EVENT_CHANCE, knobs, set: Box::new(move |knobs| set(&scenario, knobs)) }
}

/// A whole minute, between these shares of the run.
fn moment(scenario: &Scenario, shares: [f64; 2], knob: f64) -> Span {
    Span::minutes(((between(shares, knob) * f64::from(scenario.duration.0) / 60.0) as u32).max(1))
}

fn free_name(scenario: &Scenario, name: &str) -> String {
    let is_free = |name: &String| scenario.cohorts.iter().all(|cohort| cohort.name.to_lowercase() != *name);
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(is_free).expect("the numbers never end")
}
