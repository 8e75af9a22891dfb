//! From an event to a row. Structs are taken apart in full, so that a new field cannot be forgotten.

use prelaunch_core::{
    Action, BotAct, Decision, Event, EventKind, Fill, Limits, Order, Outcome, OwnerAct, Side, Situation,
    Sliders, Tokens, Trade, VaultId, Wei, Words,
};

use super::batch::{Batch, Kind, OutcomeName, Tool};
use super::value::{AgentOf, CohortOf};

impl Batch {
    pub fn push(&mut self, event: &Event) {
        let row = self.rows;
        let kind = self.put_details(row, &event.kind);
        self.time.put(row, event.time);
        self.kind.put(row, kind);
        self.rows += 1;
    }

    fn put_details(&mut self, row: u16, kind: &EventKind) -> Kind {
        match *kind {
            EventKind::Decision(ref decision) => {
                self.put_decision(row, decision);
                Kind::Decision
            }
            EventKind::Owner { vault, act } => {
                self.put_vault(row, vault);
                self.put_owner_act(row, act)
            }
            EventKind::Launch { token } => {
                self.token.put(row, token);
                Kind::Launch
            }
            EventKind::Harvest { source, target, eth } => {
                self.token.put(row, source);
                self.target.put(row, target);
                self.put_eth(row, eth);
                Kind::Harvest
            }
            EventKind::HarvestSkipped => Kind::HarvestSkipped,
            EventKind::Buyback { target, fill } => {
                self.token.put(row, target);
                if let Some(fill) = fill {
                    self.put_fill(row, fill);
                }
                Kind::Buyback
            }
            EventKind::Payout { vault, target, tokens } => {
                self.put_vault(row, vault);
                self.token.put(row, target);
                self.put_tokens(row, tokens);
                Kind::Payout
            }
            EventKind::OutsidePayout { target, tokens } => {
                self.token.put(row, target);
                self.put_tokens(row, tokens);
                Kind::OutsidePayout
            }
            EventKind::Violation { vault, violation } => {
                self.put_vault(row, vault);
                self.reason.put(row, violation.name().into());
                Kind::Violation
            }
            EventKind::End => Kind::End,
            EventKind::Gas { vault, eth } => {
                self.put_vault(row, vault);
                self.put_eth(row, eth);
                Kind::Gas
            }
            EventKind::Bot { bot, act } => {
                self.bot.put(row, bot);
                self.put_bot_act(row, act)
            }
        }
    }

    fn put_bot_act(&mut self, row: u16, act: BotAct) -> Kind {
        match act {
            BotAct::Open(eth) => {
                self.put_eth(row, eth);
                Kind::BotOpen
            }
            BotAct::Trade { side, token, fill } => {
                self.token.put(row, token);
                self.put_fill(row, fill);
                if side == Side::Buy { Kind::BotBuy } else { Kind::BotSell }
            }
            BotAct::Gas(eth) => {
                self.put_eth(row, eth);
                Kind::BotGas
            }
            BotAct::Payout { target, tokens } => {
                self.token.put(row, target);
                self.put_tokens(row, tokens);
                Kind::BotPayout
            }
        }
    }

    fn put_decision(&mut self, row: u16, decision: &Decision) {
        let Decision { vault, number, polled_at, situation, action, words, obedience, outcome, hook_error } =
            decision;
        let Situation { funded, able, moving } = *situation;
        self.put_vault(row, *vault);
        self.number.put(row, *number);
        self.polled_at.put(row, *polled_at);
        self.funded.put(row, funded);
        self.able.put(row, able);
        self.moving.put(row, moving);
        self.put_action(row, action);
        self.obedience.put_some(row, *obedience);
        self.put_outcome(row, outcome);
        self.reason.put_some(row, decision.reason().map(Into::into));
        if let Some(error) = hook_error {
            self.text_bytes += error.len();
            self.hook_error.put(row, error.to_string());
        }
        if let Some(words) = words {
            self.put_words(row, words);
        }
    }

    fn put_action(&mut self, row: u16, action: &Action) {
        match *action {
            Action::Observe => self.tool.put(row, Tool::Observe),
            Action::Invalid(fault) => self.reply_fault.put(row, fault),
            Action::Trade(Trade { side, token, spend_pct, amount }) => {
                self.tool.put(row, if side == Side::Buy { Tool::Buy } else { Tool::Sell });
                self.token.put_some(row, token);
                self.spend_pct.put(row, spend_pct);
                self.spend_wei.put_some(row, amount);
            }
        }
    }

    fn put_outcome(&mut self, row: u16, outcome: &Outcome) {
        let name = match *outcome {
            Outcome::Observed => OutcomeName::Observed,
            Outcome::InvalidReply => OutcomeName::InvalidReply,
            Outcome::Rejected(_) => OutcomeName::Rejected,
            Outcome::Reverted(..) => OutcomeName::Reverted,
            Outcome::Settled(_, fill) => {
                self.put_fill(row, fill);
                OutcomeName::Settled
            }
        };
        self.outcome.put(row, name);
        if let Some(&Order { side, token, amount_in, quoted_out, cut }) = outcome.order() {
            self.order_side.put(row, side);
            self.order_token.put(row, token);
            self.order_in_wei.put(row, amount_in);
            self.order_quote_wei.put(row, quoted_out);
            self.order_cut.put_some(row, cut);
        }
    }

    fn put_fill(&mut self, row: u16, fill: Fill) {
        let Fill { eth, tokens, hook_fee, pool_fee, price_after } = fill;
        self.put_eth(row, eth);
        self.put_tokens(row, tokens);
        self.fee_eth.put(row, hook_fee.to_f64() + pool_fee.to_f64());
        self.hook_fee_wei.put(row, hook_fee.0);
        self.pool_fee_wei.put(row, pool_fee.0);
        self.price_eth.put(row, price_after.eth_per_token());
        self.sqrt_price_x96.put(row, price_after);
    }

    fn put_words(&mut self, row: u16, words: &Words) {
        let Words { content, reasoning, strategy, symbol, quote, recovered } = words;
        let columns = [
            &mut self.content,
            &mut self.reasoning,
            &mut self.strategy,
            &mut self.unlisted_symbol,
            &mut self.quote,
        ];
        for (column, text) in columns.into_iter().zip([content, reasoning, strategy, symbol, quote]) {
            self.text_bytes += text.as_ref().map_or(0, String::len);
            column.put_some(row, text.clone());
        }
        self.recovered.put(row, *recovered);
    }

    fn put_owner_act(&mut self, row: u16, act: OwnerAct) -> Kind {
        match act {
            OwnerAct::Open { deposit, sliders, limits: Limits { max_trade, slippage } } => {
                self.put_eth(row, deposit);
                self.put_sliders(row, sliders);
                self.max_trade.put(row, max_trade);
                self.slippage.put(row, slippage);
                Kind::Open
            }
            OwnerAct::Presale { token, tokens } => {
                self.token.put(row, token);
                self.put_tokens(row, tokens);
                Kind::Presale
            }
            OwnerAct::Deposit(eth) => {
                self.put_eth(row, eth);
                Kind::Deposit
            }
            OwnerAct::Withdraw(eth) => {
                self.put_eth(row, eth);
                Kind::Withdraw
            }
            OwnerAct::Pause => Kind::Pause,
            OwnerAct::Resume => Kind::Resume,
            OwnerAct::Close => Kind::Close,
            OwnerAct::SetSliders(sliders) => {
                self.put_sliders(row, sliders);
                Kind::SetSliders
            }
            OwnerAct::AddStrategy { index, token } => {
                self.strategy_index.put(row, index);
                self.token.put_some(row, token);
                Kind::AddStrategy
            }
            OwnerAct::DropStrategy { index } => {
                self.strategy_index.put(row, index);
                Kind::DropStrategy
            }
            OwnerAct::WindDown => Kind::WindDown,
        }
    }

    fn put_sliders(&mut self, row: u16, sliders: Sliders) {
        let [trading_activity, asset_risk, trade_size, holding_style, diversification] = sliders.0;
        self.trading_activity.put(row, trading_activity);
        self.asset_risk.put(row, asset_risk);
        self.trade_size.put(row, trade_size);
        self.holding_style.put(row, holding_style);
        self.diversification.put(row, diversification);
    }

    fn put_vault(&mut self, row: u16, vault: VaultId) {
        self.vault.put(row, vault);
        self.cohort.put(row, CohortOf(vault));
        self.agent.put(row, AgentOf(vault));
    }

    fn put_eth(&mut self, row: u16, eth: Wei) {
        self.eth.put(row, eth.to_f64());
        self.eth_wei.put(row, eth.0);
    }

    fn put_tokens(&mut self, row: u16, tokens: Tokens) {
        self.tokens.put(row, tokens.to_f64());
        self.token_wei.put(row, tokens.0);
    }
}
