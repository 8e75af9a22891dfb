//! `[bot.NAME]`.

use prelaunch_core::{BotId, Share, Span, Wei, named_enum};

use crate::error::Result;
use crate::keys::{Table, any_percentage, eth, keyword, span, table};
use crate::{Scenario, limits};

table! {
    /// A trader that is no agent: it has its own money, no delay and no guards.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Bot {
        pub name: String,
        pub sniping: Option<Sniping>,
    }

    static BOT: BotKeys = {
        /// What it does. `"sandwich"` trades around vaults' buys, `"sniper"` buys in a launch's first block, and
        /// `"harvest"` buys ahead of a buyback.
        pub kind: BotKind = keyword(BotKind::ALL, BotKind::name).required("\"sandwich\"");
        /// The ETH that it starts with. With 0 it never trades.
        pub eth: Wei = eth(Wei::ZERO).or(Wei::whole(100));
        /// For a sniper: it buys as much as has this price impact, or as it can afford.
        max_price_impact: Share =
            any_percentage().or(Share::percent(12)) => |bot| Some(bot.sniping?.max_price_impact);
        /// For a sniper: it waits for the first block in which a buy's fee is no higher than this.
        max_fee: Share = any_percentage().or(Share::ALL).omit_default() => |bot| Some(bot.sniping?.max_fee);
        /// For a sniper: how long after its buy it sells everything.
        hold: Span = span(Span(1)).or(Span::HOUR) => |bot| Some(bot.sniping?.hold);
    };
}

named_enum! {
    pub enum BotKind {
        Sandwich = "sandwich",
        Sniper = "sniper",
        Harvest = "harvest",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sniping {
    pub max_price_impact: Share,
    pub max_fee: Share,
    pub hold: Span,
}

impl Scenario {
    pub fn bot_ids(&self) -> impl Iterator<Item = BotId> + use<> {
        (0..self.bots.len() as u8).map(BotId)
    }
}

pub(super) fn read_all(top: &Table, scenario: &Scenario) -> Result<Vec<Bot>> {
    top.item.section("bot").each_named(limits::BOTS, |name, item| {
        let table = BOT.open(item)?;
        let mut bot = Bot::from_table(&table, name.to_owned(), None)?;
        if bot.kind == BotKind::Sniper {
            let (max_price_impact, hold) = (table.read(&BOT.max_price_impact)?, table.read(&BOT.hold)?);
            bot.sniping = Some(Sniping { max_price_impact, max_fee: table.read(&BOT.max_fee)?, hold });
        } else {
            table.refuse(&["max_price_impact", "max_fee", "hold"], "without `kind = \"sniper\"`")?;
        }
        let in_run = |time| time < scenario.end();
        let mut launches = scenario.market.tokens.iter().filter_map(|token| token.launch_at);
        match bot.kind {
            BotKind::Sniper if !launches.any(in_run) => {
                item.warn("has nothing to do: no token has a `launch_at` within the run")
            }
            BotKind::Harvest if !scenario.harvest.at.iter().copied().any(in_run) => {
                item.warn("has nothing to do: `harvest.at` has no time within the run")
            }
            _ => {}
        }
        Ok(bot)
    })
}
