//! The top level of a scenario.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use prelaunch_core::{Guards, Span, Time, VaultId, named_enum};
use serde_json::Value as Json;

use super::bot::{self, BOT};
use super::cohort::{self, COHORT};
use super::custom::{self, LABEL, METRIC};
use super::experiment::EXPERIMENT;
use super::gate::GATE;
use super::market::{self, MARKET};
use super::quotes::{self, QUOTES};
use super::token::TOKEN;
use super::window::{self, WINDOW};
use super::{guards, harvest, model, timing};
use crate::error::Result;
use crate::keys::{
    About, Shape, Table, Unset, by_hand, keys, keyword, named, nested, span, table, text, whole,
};
use crate::read::{Findings, Item, Scope};
use crate::study::FIXED_KEYS;
use crate::{Bot, Cohort, CustomMetric, HarvestPlan, Market, Model, Quotes, Timing, Window, limits};

table! {
    /// A validated scenario: everything that one run needs, with every default filled in.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Scenario {
        pub market: Market,
        pub quotes: Option<Quotes>,
        /// In name order. Vault ids run through them in this order.
        pub cohorts: Vec<Cohort>,
        /// In name order.
        pub windows: Vec<Window>,
        /// Its own metrics and labels, in name order.
        pub custom: Vec<CustomMetric>,
        /// In name order.
        pub bots: Vec<Bot>,
    }

    static TOP: TopKeys = {
        /// Another scenario file to start from. Where both files set a key, this one wins.
        extends: Json = by_hand(Shape::path);
        /// Your own description of the scenario, which is shown with the results.
        pub description: Option<String> = text().optional();
        /// How long the run lasts, such as `"3d"`. Polls stop then, but orders that are in flight still settle.
        pub duration: Span = span(Span(1)).required("\"1d\"");
        /// The seed of the random draws. An experiment uses this seed and those after it.
        pub seed: u64 = whole(0..=limits::SEED).called("a whole number").or(1);
        /// Change this number to draw the agents' choices again while everything else stays the same.
        pub decision_stream: u64 = whole(0..=limits::SEED).called("a whole number").or(0);
        /// The time between one vault's decisions. Asking a vault for a decision is called a poll.
        pub poll_every: Span = span(Span(1)).or(Span::minutes(5));
        /// Which decisions are stored with the results. `"trades"` leaves out the decisions to observe. The choice
        /// changes no digest or metric.
        pub trace: Trace = keyword(Trace::ALL, Trace::name).or(Trace::Full);
        /// How long blocks and decisions take, and how long agents are told to hold.
        pub timing: Timing = timing::kind().or_empty();
        /// The [tokens, their pools and the fee](#market-tokensymbol-and-harvest).
        market: Json = by_hand(|| MARKET.shape()) => |scenario| MARKET.write(&scenario.market, &[]);
        /// Settings for [one token](#market-tokensymbol-and-harvest), in place of the market's.
        token: Json = by_hand(|| TOKEN.shape().named("SYMBOL")) => |scenario| {
            Json::from_iter(scenario.market.tokens.iter().map(|token| (&token.symbol, TOKEN.write(token, &[]))))
        };
        /// When [harvests](#market-tokensymbol-and-harvest) happen. Each ends the token with the lowest market cap.
        pub harvest: HarvestPlan = harvest::kind().or_empty();
        /// Switches for the [protocol's guards](#guards-and-quotes). Turn one off to see what it prevents.
        pub guards: Guards = guards::kind().or_empty();
        /// With this table, each trade must carry a [signed quote](#guards-and-quotes) from its poll.
        quotes: Json = by_hand(|| QUOTES.shape())
            => |scenario| scenario.quotes.as_ref().map(|quotes| QUOTES.write(quotes, &[]));
        /// The [groups of vaults](#cohortname), each with one kind of agent. A scenario needs at least one.
        cohort: Json = by_hand(|| COHORT.shape().named("NAME")) => |scenario| {
            let tokens = &scenario.market.tokens;
            Json::from_iter(scenario.cohorts.iter().map(|cohort| (&cohort.name, COHORT.write(cohort, tokens))))
        };
        /// The [bots](#botname) that trade against the vaults.
        bot: Json = by_hand(|| BOT.shape().named("NAME")) => |scenario| {
            let bots = scenario.bots.iter().map(|bot| (&bot.name, BOT.write(bot, &[])));
            (!scenario.bots.is_empty()).then(|| Json::from_iter(bots))
        };
        /// The [language models](#modelname) that cohorts can use.
        pub models: BTreeMap<String, Model> =
            named(model::kind(), limits::MODELS).or(BTreeMap::new()).renamed("model");
        /// The [parts of the run](#windowname) that get metrics of their own.
        window: Json = by_hand(|| WINDOW.shape().named("NAME")) => |scenario| {
            Json::from_iter(scenario.windows.iter().map(|window| (&window.name, WINDOW.write(&window.span, &[]))))
        };
        /// How metrics are measured.
        pub herding_window: Span =
            nested(&METRICS, |metrics| metrics.read(&METRICS.herding_window)).or_empty().renamed("metrics");
        /// Your own [metrics](#metricname-and-labelname), as expressions over each decision.
        metric: Json = by_hand(|| METRIC.shape().named("NAME")) => |scenario| custom::write(scenario, false);
        /// Your own [labels](#metricname-and-labelname) on a model's notes.
        label: Json = by_hand(|| LABEL.shape().named("NAME")) => |scenario| custom::write(scenario, true);
        /// How the variants are [measured and compared](#experiment).
        experiment: Json = by_hand(|| EXPERIMENT.shape());
        /// The versions of the scenario to compare. Each is a [layer](#layers) of keys over the file, and may be empty.
        variant: Json = by_hand(variants);
        /// The [limits on metrics](#gate-and-sweep) that `compare` and `check` judge.
        gate: Json = by_hand(|| GATE.shape().list());
        /// Dotted scenario keys, each with a list of values for [`sweep`](sweeps.md) to try.
        sweep: Json = by_hand(|| Shape::FreeTable);
        /// Dotted scenario keys, each with a range or a list of values for [`stress`](stress.md) to search.
        stress: Json = by_hand(|| Shape::FreeTable);
    };
}

keys! {
    static METRICS: MetricsKeys for Span = {
        /// The length of the periods in which herding is measured.
        herding_window: Span = span(Span(1)).or(Span::HOUR) => |&window| window;
    };
}

impl Scenario {
    /// When polls stop.
    pub fn end(&self) -> Time {
        Time::START + self.duration
    }

    pub fn vault_count(&self) -> u32 {
        self.cohorts.iter().map(|cohort| cohort.vaults).sum()
    }

    /// Every file that it names: profiles, prompts, owners' texts, lookups, recorded replies and artefacts.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let of_agents = self.cohorts.iter_mut().flat_map(|Cohort { agent, strategies, .. }| {
            let texts = strategies.iter_mut().filter_map(|strategy| Some(&mut strategy.file.as_mut()?.path));
            agent.files_mut().into_iter().chain(texts)
        });
        let artefacts =
            self.market.hook.iter_mut().flat_map(|hook| hook.artefacts_mut().map(|it| &mut it.path));
        of_agents.chain(self.models.values_mut().flat_map(Model::files_mut)).chain(artefacts)
    }

    /// Every vault in id order, as its cohort's position and its index in that cohort.
    pub fn vaults(&self) -> impl Iterator<Item = (VaultId, usize, u32)> + '_ {
        let places =
            self.cohorts.iter().enumerate().flat_map(|(at, cohort)| (0..cohort.vaults).map(move |i| (at, i)));
        (0..).zip(places).map(|(id, (cohort, index))| (VaultId(id), cohort, index))
    }

    /// A vault's cohort, and its index in that cohort.
    pub fn locate(&self, vault: VaultId) -> Option<(&Cohort, u32)> {
        let mut index = vault.0;
        for cohort in &self.cohorts {
            if index < cohort.vaults {
                return Some((cohort, index));
            }
            index -= cohort.vaults;
        }
        None
    }

    /// As users see it: `pilot/3`.
    pub fn vault_name(&self, vault: VaultId) -> Option<String> {
        self.locate(vault).map(|(cohort, index)| format!("{}/{index}", cohort.name))
    }

    /// The inverse of [`Scenario::vault_name`].
    pub fn vault_named(&self, name: &str) -> Option<VaultId> {
        let (cohort, index) = name.rsplit_once('/')?;
        let at = self.cohorts.iter().position(|candidate| candidate.name == cohort)?;
        let index = index.parse().ok().filter(|&index: &u32| index < self.cohorts[at].vaults)?;
        Some(VaultId(self.cohorts[..at].iter().map(|cohort| cohort.vaults).sum::<u32>() + index))
    }
}

named_enum! {
    /// Which decisions a run folder keeps. It never changes the digest or a metric.
    pub enum Trace {
        Full = "full",
        /// Every event but decisions to observe.
        Trades = "trades",
        None = "none",
    }
}

/// Reads one variant. `extends`, and the keys from `experiment` on, belong to the study, which reads them.
pub(crate) fn read(root: &Item, findings: &RefCell<Findings>) -> Result<Scenario> {
    let table = TOP.open(root)?;
    let duration = table.read(&TOP.duration)?;
    let scope = Scope { end: Time::START + duration, tokens: &[], findings: Some(findings) };
    let table = table.within(scope);
    let market = market::read(&table)?;
    let tokens = market.tokens.clone();
    let table = table.within(Scope { tokens: &tokens, ..scope });

    // These are checked against the rest of the scenario, so they are read last.
    let mut scenario =
        Scenario::from_table(&table, market, None, Vec::new(), Vec::new(), Vec::new(), Vec::new())?;
    market::check_pools(&table, &scenario)?;
    scenario.cohorts = cohort::read_all(&table, &scenario)?;
    scenario.quotes = quotes::read(&table, &scenario)?;
    scenario.bots = bot::read_all(&table, &scenario)?;
    scenario.windows = window::read_all(&table, &scenario)?;

    scenario.custom = custom::read_all(&table, &scenario)?;
    check_decisions(&table, &scenario)?;
    if let Some(item) = table.get("duration").filter(|_| duration < scenario.poll_every) {
        item.warn(&format!(
            "is shorter than `poll_every`, {}, so vaults may never decide",
            scenario.poll_every
        ));
    }
    Ok(scenario)
}

fn check_decisions(root: &Table, scenario: &Scenario) -> Result<()> {
    let polls = scenario.duration.0.div_ceil(scenario.poll_every.0);
    let decisions = u64::from(polls) * u64::from(scenario.vault_count());
    if decisions > limits::DECISIONS {
        let problem =
            format!("asks for {decisions} decisions in one run, and the limit is {}", limits::DECISIONS);
        return Err(root
            .error(&["duration"], problem)
            .help("shorten `duration`, lengthen `poll_every` or use fewer vaults"));
    }
    Ok(())
}

/// A variant takes the top-level keys, except those that all variants share.
fn variants() -> Shape {
    let own = TOP.names().iter().filter(|name| !FIXED_KEYS.contains(name)).map(|&name| About {
        name,
        help: "The variant's own value, which is laid over the file's.",
        shape: Shape::SameAs(name),
        unset: Unset::Nothing,
        group: None,
    });
    Shape::Table(own.collect()).called("a table of top-level keys").named("NAME")
}
