//! Events of every kind, with any values that their types allow.

use prelaunch_core::{
    Action, BotAct, BotId, Cut, Decision, Event, EventKind, Fill, Level, Limits, Obedience, Order, Outcome,
    OwnerAct, Rejection, ReplyFault, Revert, Share, Side, Situation, Sliders, SqrtPrice, Time, TokenId,
    Tokens, Trade, VaultId, Violation, Wei, Words,
};
use proptest::option::of;
use proptest::prelude::*;
use proptest::sample::select;

pub fn event() -> impl Strategy<Value = Event> {
    let kind = prop_oneof![
        8 => decision().prop_map(EventKind::Decision),
        6 => (vault(), owner_act()).prop_map(|(vault, act)| EventKind::Owner { vault, act }),
        1 => token().prop_map(|token| EventKind::Launch { token }),
        1 => (token(), token(), wei()).prop_map(|(source, target, eth)| EventKind::Harvest { source, target, eth }),
        1 => Just(EventKind::HarvestSkipped),
        1 => (token(), of(fill())).prop_map(|(target, fill)| EventKind::Buyback { target, fill }),
        1 => (vault(), token(), tokens())
            .prop_map(|(vault, target, tokens)| EventKind::Payout { vault, target, tokens }),
        1 => (token(), tokens()).prop_map(|(target, tokens)| EventKind::OutsidePayout { target, tokens }),
        1 => (vault(), select(Violation::ALL)).prop_map(|(vault, violation)| EventKind::Violation { vault, violation }),
        1 => Just(EventKind::End),
        1 => (vault(), wei()).prop_map(|(vault, eth)| EventKind::Gas { vault, eth }),
        3 => (0..super::BOTS.len() as u8, bot_act()).prop_map(|(bot, act)| EventKind::Bot { bot: BotId(bot), act }),
    ];
    (count(), kind).prop_map(|(time, kind)| Event { time: Time(time), kind })
}

fn decision() -> impl Strategy<Value = Decision> {
    let situation = any::<[bool; 3]>().prop_map(|[funded, able, moving]| Situation { funded, able, moving });
    (vault(), count(), count(), situation, action(), of(words()), of(select(Obedience::ALL)), outcome())
        .prop_map(|(vault, number, polled_at, situation, action, words, obedience, outcome)| Decision {
            hook_error: matches!(outcome, Outcome::Reverted(_, Revert::Hook(_)))
                .then(|| "Late(\"é\", 1)".into()),
            vault,
            number,
            polled_at: Time(polled_at),
            situation,
            action,
            words,
            obedience,
            outcome,
        })
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        Just(Action::Observe),
        select(ReplyFault::ALL).prop_map(Action::Invalid),
        (select(Side::ALL), of(token()), any::<f64>(), of(amount())).prop_map(
            |(side, token, spend_pct, amount)| Action::Trade(Trade { side, token, spend_pct, amount })
        ),
    ]
}

fn words() -> impl Strategy<Value = Box<Words>> {
    let text = || of("(?s).{0,12}");
    (text(), text(), text(), text(), text(), any::<bool>()).prop_map(
        |(content, reasoning, strategy, symbol, quote, recovered)| {
            Box::new(Words { content, reasoning, strategy, symbol, quote, recovered })
        },
    )
}

fn outcome() -> impl Strategy<Value = Outcome> {
    prop_oneof![
        Just(Outcome::Observed),
        Just(Outcome::InvalidReply),
        select(Rejection::ALL).prop_map(Outcome::Rejected),
        (order(), select([Revert::ALL, &[Revert::by_hook("Late")]].concat()))
            .prop_map(|(order, revert)| Outcome::Reverted(order, revert)),
        (order(), fill()).prop_map(|(order, fill)| Outcome::Settled(order, fill)),
    ]
}

fn order() -> impl Strategy<Value = Order> {
    (select(Side::ALL), token(), amount(), amount(), of(select(Cut::ALL))).prop_map(
        |(side, token, amount_in, quoted_out, cut)| Order { side, token, amount_in, quoted_out, cut },
    )
}

fn fill() -> impl Strategy<Value = Fill> {
    let price = (amount(), amount())
        .prop_map(|(high, low)| SqrtPrice(format!("0x{high:032x}{low:032x}").parse().unwrap()));
    (wei(), tokens(), wei(), wei(), price).prop_map(|(eth, tokens, hook_fee, pool_fee, price_after)| Fill {
        eth,
        tokens,
        hook_fee,
        pool_fee,
        price_after,
    })
}

fn owner_act() -> impl Strategy<Value = OwnerAct> {
    let sliders = || proptest::array::uniform5(select(&Level::ALL)).prop_map(Sliders);
    let limits = (count(), count()).prop_map(|(a, b)| Limits { max_trade: Share(a), slippage: Share(b) });
    prop_oneof![
        (wei(), sliders(), limits).prop_map(|(deposit, sliders, limits)| OwnerAct::Open {
            deposit,
            sliders,
            limits
        }),
        (token(), tokens()).prop_map(|(token, tokens)| OwnerAct::Presale { token, tokens }),
        wei().prop_map(OwnerAct::Deposit),
        wei().prop_map(OwnerAct::Withdraw),
        select(&[OwnerAct::Pause, OwnerAct::Resume, OwnerAct::Close, OwnerAct::WindDown]),
        sliders().prop_map(OwnerAct::SetSliders),
        (any::<u8>(), of(token())).prop_map(|(index, token)| OwnerAct::AddStrategy { index, token }),
        any::<u8>().prop_map(|index| OwnerAct::DropStrategy { index }),
    ]
}

fn bot_act() -> impl Strategy<Value = BotAct> {
    prop_oneof![
        wei().prop_map(BotAct::Open),
        (select(Side::ALL), token(), fill()).prop_map(|(side, token, fill)| BotAct::Trade {
            side,
            token,
            fill
        }),
        wei().prop_map(BotAct::Gas),
        (token(), tokens()).prop_map(|(target, tokens)| BotAct::Payout { target, tokens }),
    ]
}

fn vault() -> impl Strategy<Value = VaultId> {
    (0..super::COHORTS.iter().map(|&(_, _, vaults)| vaults).sum()).prop_map(VaultId)
}

fn token() -> impl Strategy<Value = TokenId> {
    (0..super::SYMBOLS.len() as u8).prop_map(TokenId)
}

fn wei() -> impl Strategy<Value = Wei> {
    amount().prop_map(Wei)
}

fn tokens() -> impl Strategy<Value = Tokens> {
    amount().prop_map(Tokens)
}

fn amount() -> impl Strategy<Value = u128> {
    prop_oneof![Just(0), Just(u128::MAX), any::<u64>().prop_map(u128::from), any::<u128>()]
}

fn count() -> impl Strategy<Value = u32> {
    prop_oneof![Just(0), Just(u32::MAX), any::<u32>()]
}
