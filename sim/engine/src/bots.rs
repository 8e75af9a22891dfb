//! When bots trade. They act on the world as it is, with no delay, and draw only their places in a block.

mod plans;
mod snipers;

use std::cmp::Reverse;

use prelaunch_chain::{Op, Receipt};
use prelaunch_core::{
    BotAct, BotId, EventKind, Order, Purpose, Side, Span, Stream, Time, TokenId, Tokens, VaultId, Wei,
};
use prelaunch_market::UnpaidHarvest;
use prelaunch_scenario::{BotKind, Scenario};

use self::plans::{Prey, front_run, is_worth_a_look};
use crate::bug::{Broken, agree};
use crate::protocol::pool;
use crate::queue::Task;
use crate::{Engine, Host};

/// Of an order that a user's hook refuses.
const HALVINGS: u32 = 10;
/// Of a sale that it does not allow whole.
const MOST_PARTS: u32 = 64;

#[derive(Clone, Debug)]
pub(crate) struct Bots {
    /// By bot. Each is keyed by a name, so one more bot changes no other's draws.
    places: Vec<Stream>,
    /// Those that bought ahead of the open harvest's buyback, in that order.
    riders: Vec<BotId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum BotTask {
    /// With a bit for each bot that has yet to buy.
    Snipe(TokenId, u64),
    /// With the time at which it first meant to.
    Sell(BotId, TokenId, Time),
}

impl Bots {
    pub fn new(scenario: &Scenario) -> Self {
        let places = scenario.bots.iter().map(|bot| Stream::new(scenario.seed, Purpose::Bot, &bot.name, 0));
        Self { places: places.collect(), riders: Vec::new() }
    }
}

impl Engine {
    pub(crate) fn open_bots(&mut self, host: &mut impl Host) -> Result<(), Broken> {
        self.scenario.bot_ids().try_for_each(|bot| {
            self.bot_acts(host, bot, BotAct::Open(self.scenario.bots[bot.index()].eth), Receipt::Done)
        })
    }

    pub(crate) fn bot_task(&mut self, host: &mut impl Host, task: BotTask) -> Result<(), Broken> {
        match task {
            BotTask::Snipe(token, waiting) => self.snipers_look(host, token, waiting),
            // One that has since bought ahead of a buyback sells after that.
            BotTask::Sell(bot, token, _) if self.bots.riders.contains(&bot) && self.is_bought_back(token) => {
                Ok(())
            }
            BotTask::Sell(bot, token, since) => self.offer(host, bot, token, since),
        }
    }

    /// The first half of a sandwich, by the bot that would make the most. It must sell straight after the order.
    #[inline]
    pub(crate) fn sandwich(
        &mut self,
        host: &mut impl Host,
        vault: VaultId,
        order: &Order,
    ) -> Result<Option<BotId>, Broken> {
        if self.scenario.bots.is_empty()
            || order.side == Side::Sell
            || !self.would_reach_the_pool(vault, order)
        {
            return Ok(None);
        }
        let (pool, gas) = (self.world.pool(order.token), self.scenario.market.gas_eth);
        let least_out = self.world.account(vault).limits.slippage.rest().of(order.quoted_out);
        let prey = Prey { eth: Wei(order.amount_in), least_out, sold_first: Tokens::ZERO };
        if !is_worth_a_look(pool, prey) {
            return Ok(None);
        }
        let plan = |bot| {
            let plan = front_run(pool, prey, self.world.purse(bot).eth, gas)?;
            let Some(mut chain) = self.world.hooked_chain() else { return Some((bot, plan)) };
            Some((bot, plan.rehearsed(&mut chain, self.now(), order.token, prey, gas)?))
        };
        let plans = self.in_turn(BotKind::Sandwich).into_iter().filter_map(plan);
        let Some((bot, plan)) = plans.min_by_key(|(_, plan)| Reverse(plan.profit)) else { return Ok(None) };
        Ok(self.trade(host, bot, Side::Buy, order.token, plan.spend.0)?.then_some(bot))
    }

    /// `eth` is what the buyback will spend. Each bot knows that those before it will also sell before it.
    pub(crate) fn run_ahead(
        &mut self,
        host: &mut impl Host,
        target: TokenId,
        eth: Wei,
    ) -> Result<(), Broken> {
        for bot in self.in_turn(BotKind::Harvest) {
            let earlier = self.bots.riders.iter().map(|&rider| self.world.purse(rider).balance(target));
            let prey = Prey { eth, least_out: 0, sold_first: earlier.sum() };
            let (cash, gas) = (self.world.purse(bot).eth, self.scenario.market.gas_eth);
            if let Some(plan) = front_run(self.world.pool(target), prey, cash, gas) {
                self.trade_what_is_allowed(host, bot, Side::Buy, target, plan.spend.0)?;
                self.bots.riders.push(bot);
            }
        }
        Ok(())
    }

    pub(crate) fn riders_sell(&mut self, host: &mut impl Host, target: TokenId) -> Result<(), Broken> {
        std::mem::take(&mut self.bots.riders).into_iter().try_for_each(|bot| self.sell_out(host, bot, target))
    }

    /// Before a token is harvested, and when the run ends.
    pub(crate) fn bots_leave(&mut self, host: &mut impl Host, token: TokenId) -> Result<(), Broken> {
        if self.is_bought_back(token) {
            self.riders_sell(host, token)?;
        }
        let holders = BotKind::ALL.iter().flat_map(|&kind| self.in_turn(kind));
        Vec::from_iter(holders).into_iter().try_for_each(|bot| self.sell_out(host, bot, token))
    }

    /// Gives what they were paid together.
    pub(crate) fn pay_bots(
        &mut self,
        host: &mut impl Host,
        harvest: &UnpaidHarvest,
    ) -> Result<Tokens, Broken> {
        let mut paid = Tokens::ZERO;
        for bot in self.scenario.bot_ids() {
            let held = self.world.purse(bot).balance(harvest.source);
            if !held.is_zero() {
                let (target, tokens) =
                    (harvest.target, harvest.bought.mul_div_down(held.0, harvest.total_held.0));
                self.bot_acts(host, bot, BotAct::Payout { target, tokens }, Receipt::Paid(tokens))?;
                paid += tokens;
            }
        }
        Ok(paid)
    }

    pub(crate) fn sell_out(
        &mut self,
        host: &mut impl Host,
        bot: BotId,
        token: TokenId,
    ) -> Result<(), Broken> {
        self.offer(host, bot, token, self.now())
    }

    /// What it cannot sell now it offers again, less often as time goes by.
    fn offer(&mut self, host: &mut impl Host, bot: BotId, token: TokenId, since: Time) -> Result<(), Broken> {
        for _ in 0..MOST_PARTS {
            let held = self.world.purse(bot).balance(token);
            if held.is_zero() || !self.trade_what_is_allowed(host, bot, Side::Sell, token, held.0)? {
                break;
            }
        }
        if !self.world.purse(bot).balance(token).is_zero() && self.world.board().tradable.contains(token) {
            let again =
                (self.now() + Span((self.now() - since).0 / 20)).next_multiple(self.scenario.timing.block);
            self.schedule(again, Task::Bot(BotTask::Sell(bot, token, since)));
        }
        Ok(())
    }

    /// A bot sends its orders and the vault's as one bundle, and so only if the vault's would settle.
    fn would_reach_the_pool(&self, vault: VaultId, buy: &Order) -> bool {
        let (facts, account) =
            (self.facts(vault, buy.side, buy.token, buy.amount_in), self.world.account(vault));
        facts.reaches_the_pool(self.scenario.guards)
            && facts.pool == pool::State::Trading
            && buy.amount_in <= account.limits.max_trade.of(account.eth.0)
    }

    /// As much of the amount as the pool can take, and a user's hook allows. Gives whether it traded.
    fn trade_what_is_allowed(
        &mut self,
        host: &mut impl Host,
        bot: BotId,
        side: Side,
        token: TokenId,
        amount_in: u128,
    ) -> Result<bool, Broken> {
        let most = amount_in.min(self.world.capacity(token, side));
        let halvings = if self.scenario.market.hook.is_some() { HALVINGS } else { 0 };
        for part in (0..=halvings).map(|halvings| most >> halvings).take_while(|&part| part > 0) {
            if self.trade(host, bot, side, token, part)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// It sends no order that would fail, or whose gas it could not pay. Gives whether it traded.
    fn trade(
        &mut self,
        host: &mut impl Host,
        bot: BotId,
        side: Side,
        token: TokenId,
        amount_in: u128,
    ) -> Result<bool, Broken> {
        let (cash, gas) = (self.world.purse(bot).eth, self.scenario.market.gas_eth);
        let fill = self.world.fill_now(token, side, amount_in);
        let Some(fill) = fill.filter(|fill| side == Side::Buy || cash + fill.eth >= gas) else {
            return Ok(false);
        };
        self.bot_acts(host, bot, BotAct::Trade { side, token, fill }, Receipt::Swapped(fill))?;
        if !gas.is_zero() {
            self.bot_acts(host, bot, BotAct::Gas(gas), Receipt::Done)?;
        }
        Ok(true)
    }

    fn bot_acts(
        &mut self,
        host: &mut impl Host,
        bot: BotId,
        act: BotAct,
        expected: Receipt,
    ) -> Result<(), Broken> {
        agree("a bot's transaction", expected, self.execute(&Op::of_bot(bot.account(), act))?)?;
        self.emit(host, EventKind::Bot { bot, act });
        Ok(())
    }

    fn is_bought_back(&self, token: TokenId) -> bool {
        self.world.unpaid_harvest().is_some_and(|harvest| harvest.target == token)
    }

    /// The bots of one kind, in the order drawn for this second.
    fn in_turn(&self, kind: BotKind) -> Vec<BotId> {
        let mut bots = Vec::from_iter(
            self.scenario.bot_ids().filter(|bot| self.scenario.bots[bot.index()].kind == kind),
        );
        bots.sort_by_cached_key(|bot| self.bots.places[bot.index()].at(self.now().0).bits());
        bots
    }
}
