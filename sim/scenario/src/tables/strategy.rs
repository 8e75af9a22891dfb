//! A cohort's `strategies`: standing instructions from a vault's owner.

use prelaunch_core::{Purpose, Share, Span, Stream, Time, named_enum};

use super::agent::AGENT;
use super::cohort::COHORT;
use super::owner_file;
use super::rule::{self, RULE, RuleKind};
use crate::error::Result;
use crate::keys::{Kind, Table, any_percentage, filled_text, keyword, list, nested, span, table, time};
use crate::read::Item;
use crate::{AgentKind, OwnerFile, Rule, limits};

table! {
    /// At least one of `text`, `rule` and `file` is present.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Strategy {
        /// For the one that `strategies_from` adds, whose text differs from vault to vault.
        pub file: Option<OwnerFile>,
    }

    static STRATEGY: StrategyKeys = {
        /// The instruction in the owner's own words. Models read it, and surrogates never see it.
        pub text: Option<String> = filled_text().then(short_enough).optional();
        /// The instruction as a rule that surrogates follow. If there is no `text`, models read the rule put into
        /// words.
        rule: Option<RuleKind> = keyword(RuleKind::ALL, RuleKind::name).optional()
            => |strategy| strategy.rule.map(Rule::kind);
        pub rule: Option<Rule> = from |table| {
            table.read(&STRATEGY.rule)?.map(|kind| rule::read(kind, table)).transpose()
        };
        /// A strategy of `"high"` or `"medium"` priority outranks the sliders, and a `"low"` one yields to them.
        pub priority: Priority = keyword(Priority::ALL, Priority::name).or(Priority::High);
        /// The chance that a vault of the cohort is given this strategy, whichever others it has.
        pub share: Share = any_percentage().or(Share::ALL);
        /// When the owner writes the strategy. An owner who joins later writes it on joining.
        pub from: Time = time().or(Time::START);
        /// When the strategy ends, counted from the start of the run.
        pub expires: Option<Time> = time().optional().unset("never");
        /// When the strategy ends, counted from when it was written. If `expires` is given too, the earlier of
        /// the two applies.
        pub lasts: Option<Span> = span(Span(1)).optional().unset("no limit");
    }
    .and("rule", &RULE)
    .written_first(&[&["rule"], RULE.names()].concat());
}

impl Strategy {
    /// The most that one vault has at a time.
    pub const PER_VAULT: usize = 8;

    /// Whether the owner of this vault writes it. `position` is its place in the cohort's list.
    pub fn is_given(&self, position: u8, seed: u64, cohort: &str, index: u32) -> bool {
        match &self.file {
            Some(file) => !file.row(seed, cohort, index).text.is_empty(),
            None => Stream::new(seed, Purpose::Strategies, cohort, index)
                .at(2 * u32::from(position))
                .chance(self.share.to_f64()),
        }
    }

    /// The words of this vault's owner, if the strategy has any.
    pub fn text_for(&self, seed: u64, cohort: &str, index: u32) -> Option<&str> {
        self.file.as_ref().map(|file| file.row(seed, cohort, index).text.as_str()).or(self.text.as_deref())
    }

    pub fn has_text(&self) -> bool {
        self.text.is_some() || self.file.is_some()
    }

    /// When it ends, if it was written at this time.
    pub fn ends(&self, written: Time) -> Option<Time> {
        [self.expires, self.lasts.map(|span| written + span)].into_iter().flatten().min()
    }
}

named_enum! {
    /// High and medium strategies outrank the sliders. Low ones yield to them.
    pub enum Priority {
        High = "high",
        Medium = "medium",
        Low = "low",
    }
}

pub(super) fn kind() -> Kind<Vec<Strategy>> {
    list(nested(&STRATEGY, read), limits::STRATEGIES)
}

/// Reads a cohort's list, and checks each entry against the cohort's agent and the entries before it.
pub(super) fn read_all(cohort: &Table) -> Result<Vec<Strategy>> {
    let agent = cohort.read(&AGENT.agent)?;
    let mut strategies: Vec<Strategy> = Vec::new();
    for item in cohort.list("strategies", limits::STRATEGIES)? {
        let strategy = read(&STRATEGY.open(&item)?)?;
        warn_if_idle(&item, &strategy, agent);
        strategies.push(strategy);
        if strategies.iter().filter(|strategy| strategy.share == Share::ALL).count() > Strategy::PER_VAULT {
            return Err(item
                .error(format!("is one too many: a vault has at most {} strategies", Strategy::PER_VAULT))
                .help("remove one, or give some of them a `share` under 100%"));
        }
    }
    if let Some(item) = cohort.get("strategies_from").filter(|item| !item.is_false()) {
        if strategies.len() >= Strategy::PER_VAULT {
            return Err(item
                .key_error(format!(
                    "may be one too many: a vault has at most {} strategies",
                    Strategy::PER_VAULT
                ))
                .help("remove some of `strategies`"));
        }
        let (file, priority) = owner_file::read(&item, cohort.read(&COHORT.vaults)?)?;
        let strategy = Strategy { priority, ..Strategy::from_table(&Table::empty(), Some(file))? };
        warn_if_idle(&item, &strategy, agent);
        // It goes last, so that the others keep their draws.
        strategies.push(strategy);
    }
    Ok(strategies)
}

fn read(table: &Table) -> Result<Strategy> {
    let strategy = Strategy::from_table(table, None)?;
    if strategy.rule.is_none() {
        if strategy.text.is_none() {
            return Err(table
                .item
                .error("needs `text`, `rule` or both")
                .help("models read `text`, and surrogates follow `rule`"));
        }
        table.refuse(RULE.names(), "without a `rule`")?;
    }
    if strategy.expires.is_some_and(|expires| expires <= strategy.from) {
        return Err(table.error(&["expires"], "expires before it starts").help(
            "`expires` counts from the start of the run, and `lasts` from when the strategy is written",
        ));
    }
    Ok(strategy)
}

fn warn_if_idle(item: &Item, strategy: &Strategy, agent: AgentKind) {
    if strategy.rule.is_none()
        && matches!(agent, AgentKind::Surrogate | AgentKind::Script | AgentKind::Policy)
    {
        item.warn(&format!(
            "has no effect: it has no `rule`, and nothing reads its text when `agent` is \"{agent}\""
        ));
    }
    if let Some(Rule::BuyLaunch { token, .. }) = strategy.rule {
        let tokens = item.scope.tokens;
        let wanted = token.map_or(tokens, |id| std::slice::from_ref(&tokens[id.index()]));
        if wanted.iter().all(|token| token.launch_at.is_none()) {
            item.warn("has no launch to buy: give the token a `launch_at`");
        }
    }
    if let Some(from) = item.get("from") {
        from.warn_if_late(strategy.from);
    }
}

fn short_enough(item: &Item, text: String) -> Result<String> {
    item.within_bytes(text, limits::STRATEGY_BYTES)
}
