//! The fingerprint of a run: BLAKE3 over a canonical encoding of every event.

use crate::{
    Action, BotAct, Decision, Event, EventKind, Fill, Order, Outcome, OwnerAct, Revert, Sliders, Span, Time,
    Words,
};

/// BLAKE3 is fastest on inputs of many chunks, so events are hashed in batches.
const BATCH_BYTES: usize = 32 * 1024;

#[derive(Clone, Debug)]
pub struct Digest {
    hasher: blake3::Hasher,
    batch: Vec<u8>,
    next_hour: Time,
    hourly: Vec<u64>,
}

impl Default for Digest {
    fn default() -> Self {
        let next_hour = Time::START + Span::HOUR;
        Self { hasher: blake3::Hasher::new(), batch: Vec::new(), next_hour, hourly: Vec::new() }
    }
}

impl Digest {
    #[inline]
    pub fn record(&mut self, event: &Event) {
        while event.time >= self.next_hour {
            let [a, b, c, d, e, f, g, h, ..] = *self.hash().as_bytes();
            self.hourly.push(u64::from_be_bytes([a, b, c, d, e, f, g, h]));
            self.next_hour = self.next_hour + Span::HOUR;
        }
        Encoder(&mut self.batch).event(event);
        if self.batch.len() >= BATCH_BYTES {
            self.hasher.update(&self.batch[..BATCH_BYTES]);
            self.batch.drain(..BATCH_BYTES);
        }
    }

    /// The digest of the events so far, in hex.
    pub fn value(&self) -> String {
        self.hash().to_hex().to_string()
    }

    /// The first 16 hex digits of the digest at the end of each whole hour, to tell where two runs parted.
    pub fn hourly(&self) -> Vec<String> {
        self.hourly.iter().map(|prefix| format!("{prefix:016x}")).collect()
    }

    fn hash(&self) -> blake3::Hash {
        self.hasher.clone().update(&self.batch).finalize()
    }
}

/// Every variable part follows a tag or a length, so different streams never encode alike.
struct Encoder<'a>(&'a mut Vec<u8>);

impl Encoder<'_> {
    #[inline]
    fn event(&mut self, event: &Event) {
        self.u32(event.time.0);
        match &event.kind {
            EventKind::Decision(decision) => self.decision(decision),
            EventKind::Owner { vault, act } => self.bytes([1]).u32(vault.0).owner(act),
            EventKind::Launch { token } => self.bytes([2, token.0]),
            EventKind::Harvest { source, target, eth } => self.bytes([3, source.0, target.0]).u128(eth.0),
            EventKind::HarvestSkipped => self.bytes([4]),
            EventKind::Buyback { target, fill: Some(fill) } => self.bytes([5, target.0]).fill(fill),
            EventKind::Buyback { target, fill: None } => self.bytes([6, target.0]),
            EventKind::Payout { vault, target, tokens } => {
                self.bytes([7, target.0]).u32(vault.0).u128(tokens.0)
            }
            EventKind::OutsidePayout { target, tokens } => self.bytes([8, target.0]).u128(tokens.0),
            EventKind::End => self.bytes([9]),
            EventKind::Violation { vault, violation } => self.bytes([10, *violation as u8]).u32(vault.0),
            EventKind::Gas { vault, eth } => self.bytes([11]).u32(vault.0).u128(eth.0),
            EventKind::Bot { bot, act } => self.bytes([12, bot.0]).bot(act),
        };
    }

    fn bot(&mut self, act: &BotAct) -> &mut Self {
        match act {
            BotAct::Open(eth) => self.bytes([0]).u128(eth.0),
            BotAct::Trade { side, token, fill } => self.bytes([1, *side as u8, token.0]).fill(fill),
            BotAct::Gas(eth) => self.bytes([2]).u128(eth.0),
            BotAct::Payout { target, tokens } => self.bytes([3, target.0]).u128(tokens.0),
        }
    }

    #[inline]
    fn decision(&mut self, decision: &Decision) -> &mut Self {
        let Decision { vault, number, polled_at, situation, action, words, obedience, outcome, hook_error } =
            decision;
        let flags = u8::from(situation.funded)
            | u8::from(situation.able) << 1
            | u8::from(situation.moving) << 2
            | u8::from(words.is_some()) << 3
            | obedience.map_or(0, |obedience| obedience as u8 + 1) << 4;
        self.bytes([0, flags]).u32(vault.0).u32(*number).u32(polled_at.0);
        if let (Action::Observe, Outcome::Observed, None) = (action, outcome, words) {
            return self.bytes([0, 0]);
        }
        self.action(action).outcome(outcome);
        if let Outcome::Reverted(_, Revert::Hook(name)) = outcome {
            self.text(Some(name)).text(hook_error.as_deref());
        }
        match words {
            Some(words) => self.words(words),
            None => self,
        }
    }

    fn action(&mut self, action: &Action) -> &mut Self {
        match action {
            Action::Observe => self.bytes([0]),
            Action::Invalid(fault) => self.bytes([1, *fault as u8]),
            Action::Trade(trade) => {
                let token = trade.token.map_or(u8::MAX, |token| token.0);
                self.bytes([2, trade.side as u8, token]).bytes(trade.spend_pct.to_le_bytes());
                match trade.amount {
                    Some(amount) => self.bytes([1]).u128(amount),
                    None => self.bytes([0]),
                }
            }
        }
    }

    fn outcome(&mut self, outcome: &Outcome) -> &mut Self {
        match outcome {
            Outcome::Observed => self.bytes([0]),
            Outcome::InvalidReply => self.bytes([1]),
            Outcome::Rejected(rejection) => self.bytes([2, *rejection as u8]),
            Outcome::Reverted(order, revert) => {
                let position = Revert::ALL.iter().position(|ours| ours == revert);
                self.bytes([3, position.map_or(u8::MAX, |at| at as u8)]).order(order)
            }
            Outcome::Settled(order, fill) => self.bytes([4]).order(order).fill(fill),
        }
    }

    fn order(&mut self, order: &Order) -> &mut Self {
        let Order { side, token, amount_in, quoted_out, cut } = *order;
        self.bytes([side as u8, token.0, cut.map_or(0, |cut| cut as u8 + 1)]).u128(amount_in).u128(quoted_out)
    }

    fn fill(&mut self, fill: &Fill) -> &mut Self {
        let Fill { eth, tokens, hook_fee, pool_fee, price_after } = *fill;
        self.u128(eth.0).u128(tokens.0).u128(hook_fee.0).u128(pool_fee.0);
        self.bytes(price_after.0.to_le_bytes::<32>())
    }

    fn words(&mut self, words: &Words) -> &mut Self {
        let Words { content, reasoning, strategy, symbol, quote, recovered } = words;
        for text in [content, reasoning, strategy, symbol] {
            self.text(text.as_deref());
        }
        self.bytes([u8::from(*recovered) | u8::from(quote.is_some()) << 1]);
        if quote.is_some() { self.text(quote.as_deref()) } else { self }
    }

    fn text(&mut self, text: Option<&str>) -> &mut Self {
        self.bytes(text.map_or(u64::MAX, |text| text.len() as u64).to_le_bytes());
        self.0.extend_from_slice(text.unwrap_or_default().as_bytes());
        self
    }

    fn owner(&mut self, act: &OwnerAct) -> &mut Self {
        match *act {
            OwnerAct::Open { deposit, sliders, limits } => self
                .bytes([0])
                .u128(deposit.0)
                .sliders(sliders)
                .u32(limits.max_trade.0)
                .u32(limits.slippage.0),
            OwnerAct::Presale { token, tokens } => self.bytes([1, token.0]).u128(tokens.0),
            OwnerAct::Deposit(eth) => self.bytes([2]).u128(eth.0),
            OwnerAct::Withdraw(eth) => self.bytes([3]).u128(eth.0),
            OwnerAct::Pause => self.bytes([4]),
            OwnerAct::Resume => self.bytes([5]),
            OwnerAct::Close => self.bytes([6]),
            OwnerAct::SetSliders(sliders) => self.bytes([7]).sliders(sliders),
            OwnerAct::AddStrategy { index, token } => {
                self.bytes([8, index, token.map_or(u8::MAX, |token| token.0)])
            }
            OwnerAct::DropStrategy { index } => self.bytes([9, index]),
            OwnerAct::WindDown => self.bytes([10]),
        }
    }

    fn sliders(&mut self, sliders: Sliders) -> &mut Self {
        self.bytes(sliders.0.map(u8::from))
    }

    #[inline]
    fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(value.to_le_bytes())
    }

    fn u128(&mut self, value: u128) -> &mut Self {
        self.bytes(value.to_le_bytes())
    }

    #[inline]
    fn bytes<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.0.extend_from_slice(&bytes);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TokenId;

    fn digest(launches: &[(u32, u8)]) -> Digest {
        let mut digest = Digest::default();
        for &(time, token) in launches {
            digest.record(&Event { time: Time(time), kind: EventKind::Launch { token: TokenId(token) } });
        }
        digest
    }

    #[test]
    fn hourly_values_show_where_two_runs_parted() {
        let one = digest(&[(10, 0), (4000, 1), (8000, 2)]);
        let other = digest(&[(10, 0), (4000, 3), (8000, 2)]);
        assert_ne!(one.value(), other.value());
        assert_eq!(one.hourly()[0], other.hourly()[0]);
        assert_ne!(one.hourly()[1], other.hourly()[1]);
        assert_eq!(one.hourly()[0], digest(&[(10, 0)]).value()[..16]);
    }

    #[test]
    fn batching_hashes_every_byte_once() {
        let events = vec![(7, 1); 20_000];
        assert_eq!(
            digest(&events).value(),
            blake3::hash(&[7, 0, 0, 0, 2, 1].repeat(20_000)).to_hex().as_str()
        );
    }
}
