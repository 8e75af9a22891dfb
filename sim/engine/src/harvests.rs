//! Harvests: the smallest token's liquidity buys the largest, for the smallest's holders.

use prelaunch_chain::{ChainError, Op, Receipt, Refusal};
use prelaunch_core::{EventKind, Fill, Guard, Side, Span, TokenId, TokenSet, Tokens, VaultId, Wei};
use prelaunch_market::UnpaidHarvest;

use crate::bug::{Broken, agree};
use crate::protocol::harvest::{Input, State, step};
use crate::protocol::{pool, vault};
use crate::queue::Task;
use crate::{Engine, Host};

#[derive(Clone, Debug)]
pub(crate) struct Harvests {
    state: State,
    /// The open harvest's place in the schedule.
    current: usize,
    unspent: Wei,
    /// Pools that have lost their liquidity, and are still to be halted.
    pulled: TokenSet,
    /// Vaults whose owners wait for the payout before they close.
    pub closing: Vec<VaultId>,
}

impl Default for Harvests {
    fn default() -> Self {
        Self {
            state: State::Idle,
            current: 0,
            unspent: Wei::ZERO,
            pulled: TokenSet::EMPTY,
            closing: Vec::new(),
        }
    }
}

impl Engine {
    /// One that falls due during another's buyback completes that first, so that its own countdown holds.
    pub(crate) fn harvest(&mut self, host: &mut impl Host, harvest: usize) -> Result<(), Broken> {
        if self.harvests.state != State::Idle && self.world.board().harvest_candidates().is_some() {
            self.step_harvest(Input::Hurry)?;
            self.buy_slice(host)?;
        }
        let Some((source, target)) = self.world.board().harvest_candidates() else {
            self.emit(host, EventKind::HarvestSkipped);
            return Ok(());
        };
        let (buyback, slices) = (self.scenario.harvest.buyback, self.scenario.harvest.slices);
        self.bots_leave(host, source)?;
        self.pull(source)?;
        self.step_harvest(Input::Begin { slices })?;
        let Receipt::Harvested(eth) = self.execute(&Op::Harvest { source, target })? else {
            return Err(Broken("a harvest gave no ETH".into()));
        };
        (self.harvests.current, self.harvests.unspent) = (harvest, eth);
        self.emit(host, EventKind::Harvest { source, target, eth });
        let mut in_run = 0;
        for slice in 1..=u64::from(slices) {
            let time = self.now() + Span((u64::from(buyback.0) * slice / u64::from(slices)) as u32);
            if time <= self.scenario.end() {
                self.queue.push(time, Task::BuybackSlice { harvest });
                in_run += 1;
            }
        }
        self.run_ahead(host, target, eth.mul_div_down(in_run, slices.into()))
    }

    /// Without its guard, the halt is a transaction of its own, which comes last in the next block.
    fn pull(&mut self, source: TokenId) -> Result<(), Broken> {
        let (guards, mut state) = (self.scenario.guards, self.pool_state(source));
        if guards.has(Guard::HaltBeforePull) {
            state = pool::step(guards, state, pool::Input::Halt)?;
        }
        if pool::step(guards, state, pool::Input::Pull)? == pool::State::Pulled {
            self.harvests.pulled.insert(source);
            self.queue.push(self.now().next_multiple(self.scenario.timing.block), Task::Halt(source));
        }
        for (holder, _) in self.world.accounts().filter(|(_, account)| account.position(source).is_some()) {
            self.step_vault(holder, vault::Input::Claim)?;
        }
        Ok(())
    }

    pub(crate) fn halt(&mut self, token: TokenId) -> Result<(), Broken> {
        pool::step(self.scenario.guards, self.pool_state(token), pool::Input::Halt)?;
        self.harvests.pulled.remove(token);
        Ok(())
    }

    /// One that has not been launched is as good as closed.
    pub(crate) fn pool_state(&self, token: TokenId) -> pool::State {
        if self.harvests.pulled.contains(token) {
            pool::State::Pulled
        } else if self.world.board().tradable.contains(token) {
            pool::State::Trading
        } else {
            pool::State::Closed
        }
    }

    /// Does nothing for a harvest that a later one has hurried to its end.
    pub(crate) fn scheduled_slice(&mut self, host: &mut impl Host, harvest: usize) -> Result<(), Broken> {
        let open = self.harvests.state != State::Idle && self.harvests.current == harvest;
        if open { self.buy_slice(host) } else { Ok(()) }
    }

    fn buy_slice(&mut self, host: &mut impl Host) -> Result<(), Broken> {
        let slices_left =
            if let State::Buying { slices_left } = self.harvests.state { slices_left } else { 1 };
        self.step_harvest(Input::BuySlice)?;
        let target = self.open_harvest()?.target;
        let slice = self.harvests.unspent.0 / u128::from(slices_left);
        let fill = self.buy_back(target, Wei(slice.min(self.world.capacity(target, Side::Buy))))?;
        self.emit(host, EventKind::Buyback { target, fill });
        if self.harvests.state == State::Paying { self.pay_out(host) } else { Ok(()) }
    }

    /// `None` if it would fetch nothing, or a user's hook refuses it. Its ETH is then left for the later slices.
    fn buy_back(&mut self, target: TokenId, eth: Wei) -> Result<Option<Fill>, Broken> {
        let is_ours = self.scenario.market.hook.is_none();
        if is_ours && self.world.pool(target).quote(Side::Buy, eth.0).is_none() {
            return Ok(None);
        }
        match self.execute(&Op::Buyback { eth }) {
            Ok(Receipt::Swapped(fill)) => {
                self.check_fill("a buyback", target, Side::Buy, &fill)?;
                self.harvests.unspent -= eth;
                Ok(Some(fill))
            }
            Ok(Receipt::RevertedByHook(_)) | Err(ChainError::Refused(_, Refusal::Slippage)) if !is_ours => {
                Ok(None)
            }
            other => Err(Broken(format!("a buyback ended as {other:?}"))),
        }
    }

    fn pay_out(&mut self, host: &mut impl Host) -> Result<(), Broken> {
        let harvest @ UnpaidHarvest { target, total_held, bought, .. } = self.open_harvest()?;
        let claims =
            self.world.accounts().filter_map(|(vault, account)| Some((vault, account.claim?.tokens)));
        let mut left = bought;
        for (vault, held) in claims.collect::<Vec<(VaultId, Tokens)>>() {
            self.step_harvest(Input::PayVault)?;
            self.step_vault(vault, vault::Input::Pay)?;
            let tokens = bought.mul_div_down(held.0, total_held.0);
            agree("a payout", Receipt::Paid(tokens), self.execute(&Op::Payout { vault })?)?;
            left -= tokens;
            self.emit(host, EventKind::Payout { vault, target, tokens });
        }
        left -= self.pay_bots(host, &harvest)?;
        let owed = self.world.accounts().any(|(_, account)| account.claim.is_some());
        self.step_harvest(Input::PayOutside { owed })?;
        agree("the outside holders' payout", Receipt::Paid(left), self.execute(&Op::OutsidePayout)?)?;
        self.emit(host, EventKind::OutsidePayout { target, tokens: left });
        self.riders_sell(host, target)?;
        std::mem::take(&mut self.harvests.closing).into_iter().try_for_each(|vault| self.close(host, vault))
    }

    fn step_harvest(&mut self, input: Input) -> Result<(), Broken> {
        self.harvests.state = step(self.harvests.state, input)?;
        Ok(())
    }

    fn open_harvest(&self) -> Result<UnpaidHarvest, Broken> {
        self.world.unpaid_harvest().copied().ok_or_else(|| Broken("no harvest is open".into()))
    }
}
