//! What a cohort's vaults start with: `deposit`, `holdings` and `presale`.

use prelaunch_core::{Share, TokenId, Tokens, Wei};

use crate::error::Result;
use crate::keys::{Kind, Table, any_percentage, eth, nested, number, sigma, table, token_amount};
use crate::{Cohort, Market, limits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deposit {
    Fixed(Wei),
    /// In ETH. A draw above `max` is cut to it.
    LogNormal {
        median: f64,
        sigma: f64,
        max: Wei,
    },
}

table! {
    #[derive(Clone)]
    pub(crate) struct DrawnDeposit {}

    static DRAWN: DrawnKeys = {
        /// The median of the deposits, in ETH.
        pub median: f64 = number(1e-9..=limits::ETH.to_f64().round()).required("0.2");
        /// How widely the deposits are spread: the standard deviation of their logarithm.
        pub sigma: f64 = sigma().required("1.5");
        /// A larger draw is cut to this amount.
        pub max: Wei = eth(Wei::ZERO).or(Wei::whole(1000));
    };
}

table! {
    /// Uneven holdings of the tokens that trade from the start, among the vaults that are there at the start.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Presale {}

    static PRESALE: PresaleKeys = {
        /// The chance that a vault is a holder of any one token.
        pub share: Share = any_percentage().or(Share::percent(20));
        /// How much of each token its holders split between them.
        pub total: Tokens = token_amount(Tokens::ZERO).or(Tokens::whole(50_000_000));
        /// How uneven the holders' parts are. The parts are drawn from a log-normal distribution with this spread.
        pub sigma: f64 = sigma().or(1.0);
    };
}

pub(super) fn deposit() -> Kind<Deposit> {
    Kind::new(
        || eth(Wei::ZERO).shape().or(DRAWN.shape()),
        |item| match item.is_table() {
            true => drawn_deposit(&DRAWN.open(item)?),
            false => item.eth(Wei::ZERO).map(Deposit::Fixed),
        },
        |&deposit, tokens| match deposit {
            Deposit::Fixed(amount) => eth(Wei::ZERO).write(&amount, tokens),
            Deposit::LogNormal { median, sigma, max } => {
                DRAWN.write(&DrawnDeposit { median, sigma, max }, tokens)
            }
        },
    )
}

fn drawn_deposit(table: &Table) -> Result<Deposit> {
    let DrawnDeposit { median, sigma, max } = DrawnDeposit::from_table(table)?;
    if max < Wei::from_f64(median) {
        let problem = format!("has a `median` above its `max` of {max} ETH");
        return Err(table
            .error(&["max", "median"], problem)
            .help("raise `max`, to which larger draws are cut"));
    }
    Ok(Deposit::LogNormal { median, sigma, max })
}

/// In token order.
pub(super) fn holdings() -> Kind<Vec<(TokenId, Tokens)>> {
    Kind::new(
        || token_amount(Tokens::ZERO).shape().named("SYMBOL"),
        |table| {
            let mut holdings = Vec::new();
            for (symbol, item) in table.distinct_entries()? {
                holdings.push((item.token_named(symbol)?, item.tokens(Tokens::ZERO)?));
            }
            // Tables merge, so zero is how a variant takes a holding away.
            holdings.retain(|(_, amount)| !amount.is_zero());
            holdings.sort();
            Ok(holdings)
        },
        |holdings, tokens| {
            let amount = token_amount(Tokens::ZERO);
            holdings
                .iter()
                .map(|(id, held)| (&tokens[id.index()].symbol, amount.write(held, tokens)))
                .collect()
        },
    )
}

pub(super) fn presale() -> Kind<Presale> {
    nested(&PRESALE, Presale::from_table)
}

/// Takes the cohort's holdings and presale out of what is left of each token's supply.
pub(super) fn claim_tokens(
    table: &Table,
    cohort: &Cohort,
    market: &Market,
    unclaimed: &mut [Tokens],
) -> Result<()> {
    let held = cohort
        .holdings
        .iter()
        .map(|&(id, each)| ("holdings", id, Tokens(each.0.saturating_mul(cohort.vaults.into()))));
    let presold = market
        .ids()
        .filter(|&id| market.token(id).launch_at.is_none())
        .filter_map(|id| Some(("presale", id, cohort.presale?.total)));
    for (key, id, claim) in held.chain(presold) {
        let (token, left) = (market.token(id), &mut unclaimed[id.index()]);
        if claim > *left {
            return Err(table
                .error(&[key], format!("is given more {} than the {left} that are left of its supply", token.symbol))
                .note(format!(
                    "the supply of {} must cover the pool, outside holders, every vault's `holdings` and each `presale`",
                    token.supply
                ))
                .help(format!("lower `{key}` or `outside_tokens`, or raise `supply`")));
        }
        *left -= claim;
    }
    Ok(())
}
