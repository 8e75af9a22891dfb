//! What a request can cost at most, and what it did cost.

use prelaunch_wire::{Api, Request, Usage};
use serde::{Deserialize, Serialize};

use crate::{Endpoint, LlmError};

/// Room for what a server's chat template adds to a request.
pub const TEMPLATE_TOKENS: u64 = 512;
const PRICED_TOKENS: u128 = 1_000_000;

/// An amount in each unit that can be limited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spend {
    pub calls: u64,
    /// Read and written together.
    pub tokens: u64,
    /// In billionths of the prices' currency.
    #[serde(rename = "cost_billionths")]
    pub cost: u64,
}

/// For a million tokens, in billionths of a currency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prices {
    pub input: u64,
    pub cached_input: u64,
    pub cache_write: u64,
    pub output: u64,
}

/// The tokens that one or more requests are charged for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TokenCounts {
    pub input: u64,
    /// These two are parts of `input`.
    pub cached: u64,
    pub cache_writes: u64,
    pub output: u64,
}

/// One of a model's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Calls(u64),
    Tokens(u64),
    Cost(u64),
}

impl TokenCounts {
    /// No tokenizer makes more than one token of a byte.
    pub fn at_most(request: &Request, api: Api) -> Self {
        let body = api.encode(request);
        let input = body.to_string().len() as u64 + TEMPLATE_TOKENS;
        Self { input, output: api.max_output_tokens(&body), ..Self::default() }
    }

    /// What the server reports, and `self` for whatever it does not.
    pub(crate) fn as_reported(self, Usage { input, cached, cache_writes, output }: Usage) -> Self {
        Self {
            input: input.unwrap_or(self.input),
            cached,
            cache_writes,
            output: output.unwrap_or(self.output),
        }
    }
}

impl Spend {
    /// The cost is rounded up.
    pub fn new(calls: u64, usage: TokenCounts, prices: Prices) -> Self {
        let priced = [
            (usage.input.saturating_sub(usage.cached).saturating_sub(usage.cache_writes), prices.input),
            (usage.cache_writes, prices.cache_write),
            (usage.cached, prices.cached_input),
            (usage.output, prices.output),
        ];
        let cost = priced.map(|(tokens, price)| u128::from(tokens) * u128::from(price));
        let cost = cost.into_iter().fold(0, u128::saturating_add).div_ceil(PRICED_TOKENS);
        Self {
            calls,
            tokens: usage.input.saturating_add(usage.output),
            cost: cost.try_into().unwrap_or(u64::MAX),
        }
    }

    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    /// The larger in each unit.
    #[must_use]
    pub fn most(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    pub fn exceeds(self, limit: Limit) -> bool {
        self.in_unit_of(limit).amount() > limit.amount()
    }

    /// The limit that this would just meet.
    pub fn in_unit_of(self, limit: Limit) -> Limit {
        match limit {
            Limit::Calls(_) => Limit::Calls(self.calls),
            Limit::Tokens(_) => Limit::Tokens(self.tokens),
            Limit::Cost(_) => Limit::Cost(self.cost),
        }
    }

    pub(crate) fn within_limits(self, endpoint: &Endpoint) -> Result<Self, LlmError> {
        match endpoint.limits().find(|&limit| self.exceeds(limit)) {
            Some(limit) => Err(LlmError::BudgetSpent { label: endpoint.label.clone(), limit }),
            None => Ok(self),
        }
    }

    fn combine(self, other: Self, by: fn(u64, u64) -> u64) -> Self {
        Self {
            calls: by(self.calls, other.calls),
            tokens: by(self.tokens, other.tokens),
            cost: by(self.cost, other.cost),
        }
    }
}

impl Limit {
    /// In the model's table of the scenario.
    pub fn key(self) -> &'static str {
        match self {
            Self::Calls(_) => "max_calls",
            Self::Tokens(_) => "max_total_tokens",
            Self::Cost(_) => "max_cost",
        }
    }

    pub fn amount(self) -> u64 {
        let (Self::Calls(amount) | Self::Tokens(amount) | Self::Cost(amount)) = self;
        amount
    }

    /// As the scenario writes it.
    pub fn value(self) -> f64 {
        self.amount() as f64 / if matches!(self, Self::Cost(_)) { 1e9 } else { 1.0 }
    }
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let unit = match self {
            Self::Calls(_) => "calls",
            Self::Tokens(_) => "tokens",
            Self::Cost(_) => "in money",
        };
        write!(f, "{} {unit}", self.value())
    }
}
