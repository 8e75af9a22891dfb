//! From a row back to its event.

use parquet::errors::Result;
use prelaunch_core::{
    Action, BotAct, Decision, Event, EventKind, Fill, Limits, Order, Outcome, OwnerAct, Rejection, Revert,
    Side, Situation, Sliders, Tokens, Trade, Violation, Wei, Words,
};

use super::batch::{Batch, Kind, OutcomeName, Tool};

impl Batch {
    pub fn event(&self, row: u16) -> Result<Event> {
        Ok(Event { time: self.time.require(row)?, kind: self.details(row)? })
    }

    fn details(&self, row: u16) -> Result<EventKind> {
        let token = || self.token.require(row);
        let eth = || self.eth_wei.require(row).map(Wei);
        let tokens = || self.token_wei.require(row).map(Tokens);
        let index = || self.strategy_index.require(row);
        let owner = |act| self.vault.require(row).map(|vault| EventKind::Owner { vault, act });
        let bot = |act| self.bot.require(row).map(|bot| EventKind::Bot { bot, act });
        let trade = |side| bot(BotAct::Trade { side, token: token()?, fill: self.fill(row)? });
        Ok(match self.kind.require(row)? {
            Kind::Decision => EventKind::Decision(self.decision(row)?),
            Kind::Open => owner(OwnerAct::Open {
                deposit: eth()?,
                sliders: self.sliders(row)?,
                limits: self.limits(row)?,
            })?,
            Kind::Presale => owner(OwnerAct::Presale { token: token()?, tokens: tokens()? })?,
            Kind::Deposit => owner(OwnerAct::Deposit(eth()?))?,
            Kind::Withdraw => owner(OwnerAct::Withdraw(eth()?))?,
            Kind::Pause => owner(OwnerAct::Pause)?,
            Kind::Resume => owner(OwnerAct::Resume)?,
            Kind::Close => owner(OwnerAct::Close)?,
            Kind::SetSliders => owner(OwnerAct::SetSliders(self.sliders(row)?))?,
            Kind::AddStrategy => {
                owner(OwnerAct::AddStrategy { index: index()?, token: self.token.get(row) })?
            }
            Kind::DropStrategy => owner(OwnerAct::DropStrategy { index: index()? })?,
            Kind::WindDown => owner(OwnerAct::WindDown)?,
            Kind::Launch => EventKind::Launch { token: token()? },
            Kind::Harvest => {
                EventKind::Harvest { source: token()?, target: self.target.require(row)?, eth: eth()? }
            }
            Kind::HarvestSkipped => EventKind::HarvestSkipped,
            Kind::Buyback => {
                let fill = self.eth_wei.get(row).map(|_| self.fill(row)).transpose()?;
                EventKind::Buyback { target: token()?, fill }
            }
            Kind::Payout => {
                EventKind::Payout { vault: self.vault.require(row)?, target: token()?, tokens: tokens()? }
            }
            Kind::OutsidePayout => EventKind::OutsidePayout { target: token()?, tokens: tokens()? },
            Kind::Violation => EventKind::Violation {
                vault: self.vault.require(row)?,
                violation: self.reason(row, Violation::from_name)?,
            },
            Kind::End => EventKind::End,
            Kind::Gas => EventKind::Gas { vault: self.vault.require(row)?, eth: eth()? },
            Kind::BotOpen => bot(BotAct::Open(eth()?))?,
            Kind::BotBuy => trade(Side::Buy)?,
            Kind::BotSell => trade(Side::Sell)?,
            Kind::BotGas => bot(BotAct::Gas(eth()?))?,
            Kind::BotPayout => bot(BotAct::Payout { target: token()?, tokens: tokens()? })?,
        })
    }

    fn decision(&self, row: u16) -> Result<Decision> {
        Ok(Decision {
            vault: self.vault.require(row)?,
            number: self.number.require(row)?,
            polled_at: self.polled_at.require(row)?,
            situation: Situation {
                funded: self.funded.require(row)?,
                able: self.able.require(row)?,
                moving: self.moving.require(row)?,
            },
            action: self.action(row)?,
            words: self.words(row),
            obedience: self.obedience.get(row),
            outcome: self.outcome(row)?,
            hook_error: self.hook_error.get(row).map(Into::into),
        })
    }

    fn action(&self, row: u16) -> Result<Action> {
        let side = match self.tool.get(row) {
            None => return self.reply_fault.require(row).map(Action::Invalid),
            Some(Tool::Observe) => return Ok(Action::Observe),
            Some(Tool::Buy) => Side::Buy,
            Some(Tool::Sell) => Side::Sell,
        };
        let spend_pct = self.spend_pct.require(row)?;
        Ok(Action::Trade(Trade {
            side,
            token: self.token.get(row),
            spend_pct,
            amount: self.spend_wei.get(row),
        }))
    }

    fn words(&self, row: u16) -> Option<Box<Words>> {
        let recovered = self.recovered.get(row)?;
        Some(Box::new(Words {
            content: self.content.get(row),
            reasoning: self.reasoning.get(row),
            strategy: self.strategy.get(row),
            symbol: self.unlisted_symbol.get(row),
            quote: self.quote.get(row),
            recovered,
        }))
    }

    fn outcome(&self, row: u16) -> Result<Outcome> {
        Ok(match self.outcome.require(row)? {
            OutcomeName::Observed => Outcome::Observed,
            OutcomeName::InvalidReply => Outcome::InvalidReply,
            OutcomeName::Rejected => Outcome::Rejected(self.reason(row, Rejection::from_name)?),
            OutcomeName::Reverted => {
                Outcome::Reverted(self.order(row)?, self.reason(row, Revert::from_name)?)
            }
            OutcomeName::Settled => Outcome::Settled(self.order(row)?, self.fill(row)?),
        })
    }

    fn reason<T>(&self, row: u16, from_name: fn(&str) -> Option<T>) -> Result<T> {
        from_name(&self.reason.require(row)?).ok_or_else(|| self.reason.unknown_value())
    }

    fn order(&self, row: u16) -> Result<Order> {
        Ok(Order {
            side: self.order_side.require(row)?,
            token: self.order_token.require(row)?,
            amount_in: self.order_in_wei.require(row)?,
            quoted_out: self.order_quote_wei.require(row)?,
            cut: self.order_cut.get(row),
        })
    }

    fn fill(&self, row: u16) -> Result<Fill> {
        Ok(Fill {
            eth: Wei(self.eth_wei.require(row)?),
            tokens: Tokens(self.token_wei.require(row)?),
            hook_fee: Wei(self.hook_fee_wei.require(row)?),
            pool_fee: Wei(self.pool_fee_wei.require(row)?),
            price_after: self.sqrt_price_x96.require(row)?,
        })
    }

    fn sliders(&self, row: u16) -> Result<Sliders> {
        Ok(Sliders([
            self.trading_activity.require(row)?,
            self.asset_risk.require(row)?,
            self.trade_size.require(row)?,
            self.holding_style.require(row)?,
            self.diversification.require(row)?,
        ]))
    }

    fn limits(&self, row: u16) -> Result<Limits> {
        Ok(Limits { max_trade: self.max_trade.require(row)?, slippage: self.slippage.require(row)? })
    }
}
