//! `[quotes]`: signed quotes that trades must carry, and the rules of the service that takes them.

use std::ops::{Range, RangeInclusive};

use prelaunch_core::{Span, Time};
use serde_json::Value as Json;

use super::timing;
use crate::error::Result;
use crate::keys::{
    Table, by_hand, filled_text, keys, list, nested, span, switch, table, time, time_in_run, whole,
};
use crate::read::Item;
use crate::{AgentKind, OwnTools, Scenario, ToolMeaning};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Quotes {}

    static QUOTES: QuotesKeys = {
        /// Set this to `false` to let a variant go without quotes.
        enabled: bool = switch().or(true) => |_| true;
        /// How long a quote is valid, counted from its poll. Give a range such as `["10s", "2m"]` to have each
        /// quote's lifetime drawn from it.
        pub lifetime: RangeInclusive<Span> = timing::range("lifetime").or(Span::minutes(5)..=Span::minutes(5));
        /// The length of a quote, in letters and digits.
        pub bytes: u32 = whole(Quotes::BYTES).or(32);
        /// The argument of a trade's tool call in which the agent must pass the quote back.
        pub argument: String = filled_text().or("quote".to_owned());
        /// A limit on how often each vault may trade, such as `{ trades = 3, per = "1h" }`.
        pub rate_limit: Option<RateLimit> = nested(&RATE_LIMIT, RateLimit::from_table).optional();
        /// The periods in which the service takes no trade, such as `[{ from = "2h", to = "3h" }]`. They are put
        /// in order, and those that touch are joined.
        pub maintenance: Vec<Range<Time>> =
            list(nested(&OUTAGE, outage), Quotes::MOST_TIMES).then(joined).or(Vec::new());
        /// Changes of settings, after which the service refuses earlier quotes.
        versions: Json = by_hand(|| VERSIONS.shape()) => |quotes| VERSIONS.write(quotes, &[]);
        /// When the operator's settings get a new version, in order.
        pub versions_at: Vec<Time> = from |quotes| versions(quotes)?.read(&VERSIONS.at);
        /// An owner's change of sliders or strategies makes a new version for that vault.
        pub owners_make_versions: bool = from |quotes| versions(quotes)?.read(&VERSIONS.owners);
        /// Whether agents are shown a handle of five or six characters in place of each quote.
        pub handles: bool = switch().or(false);
        /// Whether an agent is shown the label that says why its attempt failed, until its next attempt.
        pub hints: bool = switch().or(false);
    };
}

impl Default for Quotes {
    fn default() -> Self {
        Self::from_table(&Table::empty()).expect("every key of `[quotes]` has a default")
    }
}

impl Quotes {
    pub const BYTES: RangeInclusive<u32> = 16..=4096;
    /// Of maintenance windows, and of versions.
    pub const MOST_TIMES: usize = 1000;
}

table! {
    /// For each vault.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct RateLimit {}

    static RATE_LIMIT: RateLimitKeys = {
        /// The most trades that a vault may make in one period.
        pub trades: u32 = whole(1..=1_000_000).required("3");
        /// The length of the periods, which are counted from the start of the run.
        pub per: Span = span(Span(1)).required("\"1h\"");
    };
}

impl RateLimit {
    pub fn period(self, time: Time) -> u32 {
        time.0 / self.per.0
    }
}

keys! {
    static OUTAGE: OutageKeys for Range<Time> = {
        /// When the service stops.
        from: Time = time().required("\"2h\"") => |outage| outage.start;
        /// When the service is back.
        to: Time = time().required("\"3h\"") => |outage| outage.end;
    };
}

keys! {
    static VERSIONS: VersionsKeys for Quotes = {
        /// The times at which the operator's settings get a new version.
        at: Vec<Time> =
            list(time_in_run(), Quotes::MOST_TIMES).then(each_once).called("a list of times").or(Vec::new())
            => |quotes| quotes.versions_at.clone();
        /// Whether an owner's change of sliders or strategies also makes a new version, for that vault.
        owners: bool = switch().or(false) => |quotes| quotes.owners_make_versions;
    };
}

/// The arguments that the built-in tools have already.
const TAKEN: [&str; 5] = ["tool", "token", "spend_pct", "content", "strategy"];

/// `scenario` has its cohorts and models.
pub(super) fn read(top: &Table, scenario: &Scenario) -> Result<Option<Quotes>> {
    let Some(item) = top.get("quotes") else { return Ok(None) };
    let table = QUOTES.open(&item)?;
    // A fault in one of these two is reported before any other.
    let longest = *table.read(&QUOTES.lifetime)?.end();
    versions(&table)?;
    let quotes = Quotes::from_table(&table)?;
    if !table.read(&QUOTES.enabled)? {
        return Ok(None);
    }
    check_agents(&table, &quotes, scenario)?;
    if let Some(item) = table.get("lifetime").filter(|_| longest < scenario.timing.delay_min) {
        item.warn("is shorter than `timing.inference`, so every quote expires before its use");
    }
    Ok(Some(quotes))
}

fn versions<'a>(quotes: &Table<'a>) -> Result<Table<'a>> {
    VERSIONS.open(&quotes.item.section("versions"))
}

fn outage(table: &Table) -> Result<Range<Time>> {
    let (from, to) = (table.read(&OUTAGE.from)?, table.read(&OUTAGE.to)?);
    if to <= from {
        return Err(table
            .error(&["to"], "must end after it starts")
            .help("both times count from the start of the run"));
    }
    table.item.warn_if_late(from);
    Ok(from..to)
}

/// Windows that touch are joined, so that a prompt can say when the service is really back.
fn joined(_: &Item, mut windows: Vec<Range<Time>>) -> Result<Vec<Range<Time>>> {
    windows.sort_by_key(|window| window.start);
    windows.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    Ok(windows)
}

fn each_once(_: &Item, mut times: Vec<Time>) -> Result<Vec<Time>> {
    times.sort_unstable();
    times.dedup();
    Ok(times)
}

fn check_agents(table: &Table, quotes: &Quotes, scenario: &Scenario) -> Result<()> {
    let argument = &quotes.argument;
    for cohort in &scenario.cohorts {
        if cohort.agent.kind() == AgentKind::Fitted {
            return Err(table
                .error(&[], format!("cannot be tested on the fitted cohort `{}`", cohort.name))
                .note("a fitted agent writes nothing, so it would never miscopy a quote, however often its model does")
                .help("use `agent = \"llm\"` there"));
        }
        let Some(agent) = cohort.agent.model_agent() else { continue };
        match &scenario.models[&agent.model].tools {
            None if TAKEN.contains(&argument.as_str()) => {
                return Err(table
                    .error(&["argument"], format!("names `{argument}`, which the built-in tools use already"))
                    .help("remove `argument`"));
            }
            None => {}
            Some(tools) => {
                if let Some(tool) = lacking(tools, argument) {
                    return Err(table
                        .error(&["argument"], format!("needs the argument `{argument}` in the tool `{tool}`"))
                        .help("add it to that tool's schema, or set `quotes.argument` to the one that takes the quote"));
                }
            }
        }
    }
    Ok(())
}

/// A tool that trades, and has no such argument.
fn lacking<'a>(tools: &'a OwnTools, argument: &str) -> Option<&'a str> {
    let takes_it = |name: &str| tools.arguments(name).iter().any(|each| each.name == argument);
    let trading =
        tools.mappings.iter().filter(|mapping| matches!(mapping.meaning, ToolMeaning::Trade { .. }));
    trading.map(|mapping| mapping.tool.as_str()).find(|name| !takes_it(name))
}
