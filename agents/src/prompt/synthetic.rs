//! Made-up snapshots that between them take a template down its branches. No model ever sees one.

use std::sync::Arc;

use prelaunch_core::{
    Action, Cut, Event, EventKind, Level, OwnerAct, QuoteLabel, Rejection, ReplyFault, Revert, Share, Side,
};
use prelaunch_core::{Sliders, Span, Time, TokenId, Tokens, Trade, VaultId, Wei};
use prelaunch_market::{Claim, Remembered, Snapshot, Standing, World};
use prelaunch_scenario::{Cohort, Priority, Quotes, RateLimit, Rule, Scenario};

/// A part of a snapshot that may be filled or empty.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Tokens,
    Cash,
    Positions,
    Memory,
    Strategies,
    Launches,
    Harvest,
    Payout,
    /// Within the others: expiries, last trades, launch caps, and the notices that come with quotes.
    Details,
}

const PARTS: [Part; 9] = {
    use Part::*;
    [Tokens, Cash, Positions, Memory, Strategies, Launches, Harvest, Payout, Details]
};
const NOW: Time = Time(7200);
const VAULT: VaultId = VaultId(0);

/// Everything filled, with quotes and all their notices whatever the scenario has: a template may
/// name them under a condition that this scenario never meets.
pub fn fullest(scenario: &Scenario, cohort: &Cohort) -> Snapshot {
    let quotes = Quotes { rate_limit: Some(RateLimit { trades: 1, per: Span::HOUR }), ..Quotes::default() };
    let scenario = Scenario { quotes: Some(quotes), ..scenario.clone() };
    let mut snapshot = world(&scenario, cohort, Level::ALL[0], &|_| true).snapshot(VAULT, 24);
    fill(&mut snapshot, &|_| true);
    snapshot
}

/// Everything filled, at each slider level; then each part alone, each part missing, and nothing. A part that this
/// cohort always has is never left empty, so a template may rely on it.
pub fn snapshots(scenario: &Scenario, cohort: &Cohort) -> Vec<Snapshot> {
    let alone = PARTS.map(|part| vec![part]);
    let missing = PARTS.map(|part| Vec::from_iter(PARTS.into_iter().filter(|&other| other != part)));
    let mixes =
        Level::ALL.map(|_| PARTS.to_vec()).into_iter().chain(alone).chain(missing).chain([Vec::new()]);
    let made = mixes.zip(Level::ALL.into_iter().cycle()).map(|(parts, level)| {
        let has = |part| parts.contains(&part) || always_has(scenario, cohort, part);
        let mut snapshot = world(scenario, cohort, level, &has).snapshot(VAULT, 24);
        fill(&mut snapshot, &has);
        snapshot
    });
    made.collect()
}

fn always_has(scenario: &Scenario, cohort: &Cohort, part: Part) -> bool {
    let launches = || scenario.market.tokens.iter().map(|token| token.launch_at);
    match part {
        Part::Tokens => launches().any(|at| at.is_none()),
        Part::Launches => launches().flatten().any(|at| at >= scenario.end()),
        Part::Harvest => scenario.harvest.at.last().is_some_and(|&at| at >= scenario.end()),
        Part::Strategies => cohort.strategies.iter().any(|strategy| {
            let for_good = strategy.expires.is_none() && strategy.lasts.is_none();
            strategy.share == Share::ALL && strategy.from == Time::START && for_good
        }),
        Part::Cash | Part::Positions | Part::Memory | Part::Payout | Part::Details => false,
    }
}

/// The scenario's own tokens and one vault of the cohort.
fn world(scenario: &Scenario, cohort: &Cohort, level: Level, has: &impl Fn(Part) -> bool) -> World {
    let mut scenario = Scenario { cohorts: vec![Cohort { vaults: 1, ..cohort.clone() }], ..scenario.clone() };
    scenario.market.hook = None;
    let tokens = &mut scenario.market.tokens;
    let trading = if has(Part::Tokens) { tokens.len().min(TokenId::LIMIT - 1) } else { 0 };
    tokens.truncate(trading.max(1));
    tokens.push(tokens[0].clone());
    for (at, token) in tokens.iter_mut().enumerate() {
        let (launched, upcoming) =
            (has(Part::Details).then_some(NOW), has(Part::Launches).then_some(NOW + Span::HOUR));
        token.launch_at = if at < trading { launched } else { upcoming };
    }
    scenario.harvest.at = Vec::from_iter(has(Part::Harvest).then_some(NOW + Span::HOUR));

    let deposit = Wei::whole(has(Part::Cash).into());
    let open = OwnerAct::Open { deposit, sliders: Sliders([level; 5]), limits: cohort.limits };
    let held = scenario.market.ids().filter(|_| has(Part::Positions));
    let acts =
        [open].into_iter().chain(held.map(|token| OwnerAct::Presale { token, tokens: Tokens::whole(1000) }));
    let launches = TokenId::all(trading).map(|token| EventKind::Launch { token });
    let mut world = World::new(Arc::new(scenario));
    for kind in launches.chain(acts.map(|act| EventKind::Owner { vault: VAULT, act })) {
        world.apply(&Event { time: NOW, kind });
    }
    world
}

fn fill(snapshot: &mut Snapshot, has: &impl Fn(Part) -> bool) {
    let (account, token) = (&mut snapshot.account, TokenId(0));
    let recently = has(Part::Details).then_some(NOW);
    account.last_trade = recently;
    for position in &mut account.positions {
        (position.last_trade, position.trimmed) = (recently, recently.is_some());
        position.since = recently.unwrap_or(Time::START);
        if recently.is_some() {
            account.bought.insert(position.token);
        }
    }
    if has(Part::Payout) {
        let (tokens, value) = (Tokens::whole(1000), Wei::whole(1));
        account.claim = Some(Claim { source: token, target: token, tokens, cost_eth: 1.0, value });
    }
    if has(Part::Strategies) {
        let (rule, expires) = (Some(Rule::SellAll), recently.map(|now| now + Span::HOUR));
        let standing =
            |&priority| Standing { index: None, rule, priority, since: NOW, expires, fulfilled: false };
        account.strategies = Priority::ALL.iter().map(standing).collect();
        snapshot.strategy_texts = vec![None; Priority::ALL.len()];
    }
    if let Some(sheet) = &mut snapshot.quotes {
        sheet.next_version_at = recently.map(|now| now + Span::HOUR);
        sheet.maintenance = recently.map(|now| now..now + Span::HOUR);
        sheet.last_failure = recently.map(|_| QuoteLabel::Truncated);
    }
    if has(Part::Memory) {
        snapshot.memory = memory(token, has(Part::Details));
    }
}

/// One decision of each outcome.
fn memory(token: TokenId, with_notes: bool) -> Vec<Remembered> {
    let trade = |side| Action::Trade(Trade::new(side, token, 50.0));
    let decisions = [
        (Action::Invalid(ReplyFault::NoCall), "invalid_reply", Some(ReplyFault::NoCall.name())),
        (trade(Side::Buy), "settled", None),
        (trade(Side::Sell), "settled", Some(Cut::PriceImpact.name())),
        (trade(Side::Sell), "rejected", Some(Rejection::InsufficientBalance.name())),
        (trade(Side::Buy), "reverted", Some(Revert::Slippage.name())),
        (Action::Observe, "observed", None),
    ];
    let remember = |(action, outcome, reason): (Action, &'static str, Option<&'static str>)| Remembered {
        polled_at: Time::START,
        action,
        symbol: None,
        content: with_notes.then(|| "A note.".into()),
        outcome: outcome.into(),
        reason: reason.map(Into::into),
        eth: Wei::whole((outcome == "settled").into()),
        tokens: Tokens::whole((outcome == "settled").into()),
    };
    decisions.map(remember).into()
}
