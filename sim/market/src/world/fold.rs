//! How each event changes the world.

use prelaunch_core::{
    Event, EventKind, Fill, Guard, Outcome, OwnerAct, Side, Time, TokenId, Tokens, VaultId, Wei,
};

use super::holdings::Lots;
use super::{UnpaidHarvest, World};
use crate::tape::Tape;
use crate::{Account, Claim, Stage, Status};

impl World {
    /// Moves the clock. How often this is called on the way makes no difference.
    #[inline]
    pub fn advance(&mut self, now: Time) {
        assert!(now >= self.board.time, "simulated time went back");
        self.board.time = now;
        if now >= self.stale_at {
            self.refresh_rows();
        }
        if now >= self.fees_stale_at {
            self.refresh_fees();
        }
    }

    #[inline]
    pub fn apply(&mut self, event: &Event) {
        self.advance(event.time);
        if let Some(hooked) = &mut self.hooked {
            hooked.follow(event);
        }
        match event.kind {
            EventKind::Decision(ref decision) => {
                if self.any_remembers {
                    self.memories[decision.vault.index()].record(decision);
                }
                if let Some(client) = self.clients.get_mut(decision.vault.index()) {
                    client.record(decision, &self.scenario);
                }
                if let Outcome::Settled(order, fill) = &decision.outcome {
                    self.trade(decision.vault, order.side, order.token, fill);
                }
            }
            EventKind::Owner { vault, act } => self.owner(vault, act),
            EventKind::Launch { token } => self.launch(token),
            EventKind::Harvest { source, target, eth } => self.harvest(source, target, eth),
            EventKind::HarvestSkipped => self.pass_harvest(),
            EventKind::Buyback { target, fill: Some(ref fill) } => {
                let lost = Wei(self.gain_of_bots(target, fill).try_into().unwrap_or(0));
                let harvest = self.unpaid.as_mut().expect("a buyback needs a harvest");
                harvest.bought += fill.tokens;
                harvest.spent += fill.eth;
                harvest.lost_to_bots += lost.min(fill.eth);
                self.swap(None, Side::Buy, target, fill);
            }
            EventKind::Payout { vault, target, tokens } => self.payout(vault, target, tokens),
            EventKind::OutsidePayout { target, tokens } => {
                self.listings[target.index()].outside += tokens;
                if let Some(harvest) = self.unpaid.take() {
                    self.holdings.pay_leavers(&harvest, |vault| self.accounts[vault.index()].cohort);
                }
            }
            EventKind::Gas { vault, eth } => self.accounts[vault.index()].eth -= eth,
            EventKind::Bot { bot, act } => self.bot_acts(bot, act),
            EventKind::Buyback { fill: None, .. } | EventKind::Violation { .. } | EventKind::End => {}
        }
    }

    fn trade(&mut self, vault: VaultId, side: Side, token: TokenId, fill: &Fill) {
        let now = self.board.time;
        self.change_balance(vault, token, |account| match side {
            Side::Buy => account.buy(token, fill, now),
            Side::Sell => account.sell(token, fill, now),
        });
        self.swap(Some(vault), side, token, fill);
    }

    pub(super) fn swap(&mut self, trader: Option<VaultId>, side: Side, token: TokenId, fill: &Fill) {
        let (listing, row) = (&mut self.listings[token.index()], &mut self.board.rows[token.index()]);
        listing.pool.move_to(fill.price_after);
        listing.tape.swap(self.board.time, trader, side, fill, row.holders);
        listing.stale_at = self.board.time;
        row.price_eth = listing.tape.latest().price;
        row.market_cap_eth = row.price_eth * self.scenario.market.token(token).supply.to_f64();
        row.pool_eth = listing.pool.reserves().0.to_f64();
        self.notice_fee(token, side, fill);
        self.refresh_rows();
    }

    fn owner(&mut self, vault: VaultId, act: OwnerAct) {
        let now = self.board.time;
        let account = &mut self.accounts[vault.index()];
        match act {
            OwnerAct::Open { deposit, sliders, limits } => {
                (account.status, account.sliders, account.limits) = (Status::Running, sliders, limits);
                (account.eth, account.put_in, account.opened_at) = (deposit, deposit, now);
            }
            OwnerAct::Presale { token, tokens } => self.presale(vault, token, tokens),
            OwnerAct::Deposit(eth) => {
                account.eth += eth;
                account.put_in += eth;
            }
            OwnerAct::Withdraw(eth) => {
                account.eth -= eth;
                account.taken_out += eth;
            }
            OwnerAct::Pause => account.status = Status::Paused,
            OwnerAct::Resume => account.status = Status::Running,
            OwnerAct::Close => self.close(vault),
            OwnerAct::SetSliders(sliders) => account.sliders = sliders,
            OwnerAct::AddStrategy { index, token } => {
                account.add_strategy(&self.scenario.cohorts[usize::from(account.cohort)], index, token, now);
            }
            OwnerAct::DropStrategy { index } => {
                account.strategies.retain(|standing| standing.index != Some(index))
            }
            OwnerAct::WindDown => account.wind_down(now),
        }
        if let Some(client) = self.clients.get_mut(vault.index()) {
            use OwnerAct::{AddStrategy, DropStrategy, SetSliders, WindDown};
            client.edits +=
                u32::from(matches!(act, SetSliders(_) | AddStrategy { .. } | DropStrategy { .. } | WindDown));
        }
        let is_running = self.account(vault).status == Status::Running;
        let was_running = std::mem::replace(&mut self.running[vault.index()], is_running);
        self.board.running_vaults += u32::from(is_running);
        self.board.running_vaults -= u32::from(was_running);
    }

    fn presale(&mut self, vault: VaultId, token: TokenId, tokens: Tokens) {
        // Two lots of one token fetch less together than apart, and it is together that they are valued later.
        let had = self.account(vault).balance(token);
        let alone =
            Wei(self.opening_value(token, had + tokens).0.saturating_sub(self.opening_value(token, had).0));
        let account = &mut self.accounts[vault.index()];
        account.put_in += alone;
        self.holdings.presale(vault, account.cohort, token, tokens, alone);
        self.receive(
            vault,
            token,
            tokens,
            tokens.to_f64() * self.opening_pool(token).price().eth_per_token(),
        );
    }

    fn close(&mut self, vault: VaultId) {
        if let Some(lost) = self.take_claim(vault) {
            assert!(!self.scenario.guards.has(Guard::FixHolders), "a vault closed before its payout");
            self.listings[lost.source.index()].outside += lost.tokens;
        }
        let account = self.account(vault);
        let tokens = account.positions.iter().map(|position| (position.token, position.balance)).collect();
        let kept = Lots { tokens, alone: self.token_value(account) };
        while let Some(&position) = self.account(vault).positions.last() {
            self.listings[position.token.index()].outside += position.balance;
            self.change_balance(vault, position.token, |account| _ = account.positions.pop());
            self.note_holders(position.token);
        }
        let account = &mut self.accounts[vault.index()];
        account.taken_out += account.eth + kept.alone;
        (account.status, account.eth, account.strategies) = (Status::Closed, Wei::ZERO, Vec::new());
        for sellers in self.holdings.close(vault, account.cohort, kept) {
            let proceeds = self.joint_sale(sellers).leavers_proceeds();
            self.holdings.sell(sellers, proceeds);
        }
    }

    fn take_claim(&mut self, vault: VaultId) -> Option<Claim> {
        let account = &mut self.accounts[vault.index()];
        let claim = account.claim.take()?;
        self.holdings.change(account.cohort, claim.source, claim.tokens, Tokens::ZERO);
        Some(claim)
    }

    fn launch(&mut self, token: TokenId) {
        let row = &mut self.board.rows[token.index()];
        row.stage = Stage::Trading;
        self.listings[token.index()].tape = Tape::new(self.board.time, row.price_eth, row.holders);
        self.listings[token.index()].fees_stale_at = self.board.time;
        self.board.tradable.insert(token);
        self.board.summarise();
        self.refresh_fees();
    }

    fn harvest(&mut self, source: TokenId, target: TokenId, eth: Wei) {
        assert!(self.unpaid.is_none(), "a harvest began before the last was paid");
        let total_held = self.total_held(source);
        for account in &mut self.accounts {
            if let Some(&position) = account.position(source) {
                let (tokens, cost_eth) = (position.balance, position.cost_eth);
                let value = eth.mul_div_down(tokens.0, total_held.0);
                account.claim = Some(Claim { source, target, tokens, cost_eth, value });
                account.positions.retain(|position| position.token != source);
            }
        }
        let (bought, spent, lost_to_bots) = (Tokens::ZERO, Wei::ZERO, Wei::ZERO);
        self.unpaid = Some(UnpaidHarvest { source, target, eth, total_held, bought, spent, lost_to_bots });
        let row = &mut self.board.rows[source.index()];
        (row.stage, row.holders, row.pool_eth) = (Stage::Harvested, 0, 0.0);
        self.listings[source.index()].stale_at = Time::NEVER;
        self.board.tradable.remove(source);
        self.board.summarise();
        self.refresh_fees();
        self.pass_harvest();
    }

    fn pass_harvest(&mut self) {
        self.harvests_passed += 1;
        self.board.next_harvest = self.scenario.harvest.at.get(self.harvests_passed).copied();
    }

    fn payout(&mut self, vault: VaultId, target: TokenId, tokens: Tokens) {
        let claim = self.take_claim(vault).expect("a payout needs a claim");
        self.receive(vault, target, tokens, claim.cost_eth);
    }

    fn receive(&mut self, vault: VaultId, token: TokenId, tokens: Tokens, cost_eth: f64) {
        let now = self.board.time;
        self.change_balance(vault, token, |account| _ = account.receive(token, tokens, cost_eth, now));
        self.note_holders(token);
    }

    /// Keeps the token's count of holders and the groups' totals true across a change to one account.
    fn change_balance(&mut self, vault: VaultId, token: TokenId, change: impl FnOnce(&mut Account)) {
        let (account, row) = (&mut self.accounts[vault.index()], &mut self.board.rows[token.index()]);
        let before = account.balance(token);
        change(account);
        let after = account.balance(token);
        row.holders = row.holders + u32::from(!after.is_zero()) - u32::from(!before.is_zero());
        self.holdings.change(account.cohort, token, before, after);
        self.listings[token.index()].top_holders_share.take();
    }

    fn note_holders(&mut self, token: TokenId) {
        self.listings[token.index()].tape.set_holders(self.board.time, self.board.row(token).holders);
    }

    fn refresh_rows(&mut self) {
        let now = self.board.time;
        self.stale_at = Time::NEVER;
        for (listing, row) in self.listings.iter_mut().zip(&mut self.board.rows) {
            if now >= listing.stale_at {
                listing.stale_at = row.read(&listing.tape, now);
            }
            self.stale_at = self.stale_at.min(listing.stale_at);
        }
        self.board.summarise();
    }
}
