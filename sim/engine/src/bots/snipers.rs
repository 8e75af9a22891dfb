//! When a sniper buys a launch.

use prelaunch_core::{BotId, Side, Span, TokenId};
use prelaunch_scenario::BotKind;

use super::BotTask;
use crate::bug::Broken;
use crate::queue::Task;
use crate::{Engine, Host};

/// How long after a launch a sniper gives up.
const PATIENCE: Span = Span::HOUR;

impl Engine {
    pub(crate) fn alert_snipers(&mut self, token: TokenId, waiting: u64) {
        let block = self.now().next_multiple(self.scenario.timing.block);
        self.schedule(block, Task::Bot(BotTask::Snipe(token, waiting)));
    }

    /// A sniper that is shut out by a user's hook, or put off by the fee, looks again in the next block.
    pub(super) fn snipers_look(
        &mut self,
        host: &mut impl Host,
        token: TokenId,
        waiting: u64,
    ) -> Result<(), Broken> {
        let mut still_waiting = 0;
        for bot in self.in_turn(BotKind::Sniper).into_iter().filter(|bot| waiting >> bot.0 & 1 == 1) {
            still_waiting |= u64::from(!self.snipe(host, bot, token)?) << bot.0;
        }
        let launch = self.world.board().row(token).launch_at.expect("only a launch alerts them");
        if still_waiting != 0 && self.now() - launch < PATIENCE {
            self.alert_snipers(token, still_waiting);
        }
        Ok(())
    }

    /// Gives whether it is done with this launch.
    fn snipe(&mut self, host: &mut impl Host, bot: BotId, token: TokenId) -> Result<bool, Broken> {
        let (sniping, pool) =
            (self.scenario.bots[bot.index()].sniping.expect("it is a sniper"), self.world.pool(token));
        if pool.fees(Side::Buy).total() > sniping.max_fee {
            return Ok(false);
        }
        let budget = self.world.purse(bot).eth.0.saturating_sub(2 * self.scenario.market.gas_eth.0);
        let spend = pool.largest_input(Side::Buy, sniping.max_price_impact).min(budget);
        if !self.trade_what_is_allowed(host, bot, Side::Buy, token, spend)? {
            return Ok(spend == 0 || self.scenario.market.hook.is_none());
        }
        let sale_at = (self.now() + sniping.hold).back(Span(1)).next_multiple(self.scenario.timing.block);
        self.schedule(sale_at, Task::Bot(BotTask::Sell(bot, token, sale_at)));
        Ok(true)
    }
}
