//! The bounds on what a scenario may ask for. Each is far above real use, and is listed in `docs/reference/limits.md`.

use prelaunch_core::{BotId, Span, TokenId, Tokens, Wei};

pub const FILE_BYTES: usize = 1 << 20;
/// Files in one chain of `extends`, not counting the first.
pub const EXTENDS_DEPTH: usize = 16;
/// Tables and lists inside one another.
pub const NESTING: usize = 32;
pub const NAME_BYTES: usize = 100;
/// Room for an address, or for a pool's id of 32 bytes.
pub const SYMBOL_CHARS: usize = 66;
pub const ALIASES: usize = 16;

/// Three years. It bounds every time and span, so that a few of them can be added without overflow.
pub const TIME: Span = Span::days(1096);
pub const VAULTS: u32 = 1_000_000;
pub const DECISIONS: u64 = 10_000_000_000;
pub const TOKENS: usize = TokenId::LIMIT;
pub const COHORTS: usize = 1000;
pub const BOTS: usize = BotId::LIMIT;
/// Of one token's pool.
pub const RANGES: usize = 16;
/// A range's ends, as multiples of the opening price.
pub const MULTIPLE: std::ops::RangeInclusive<f64> = 1e-9..=1e9;
pub const ARTEFACT_BYTES: usize = 64 << 20;
/// In a hook's `setup`, and likewise in one list of `args`.
pub const HOOK_STEPS: usize = 100;
pub const MODELS: usize = 100;
pub const TURNS: u32 = 50;
pub const LOOKUPS: usize = 100;
/// In a program's `command`, its `watch`, or a model's `omit`.
pub const WORDS: usize = 1000;
pub const WATCHED_FILES: usize = 10_000;
pub const WATCHED_BYTES: u64 = 1 << 30;
pub const WINDOWS: usize = 32;
pub const VARIANTS: usize = 100;
pub const SEEDS: u32 = 10_000;
pub const GATES: usize = 100;
/// In one sweep: its combinations of values, times its variants.
pub const SETTINGS: usize = 10_000;
pub const SWEEP_RUNS: usize = 100_000;
/// TOML's largest integer.
pub const SEED: u64 = i64::MAX as u64;
pub const HARVESTS: usize = 1000;
pub const SLICES: u32 = 1000;

pub const STRATEGIES: usize = 32;
pub const STRATEGY_BYTES: usize = 1024;
/// In the file that `strategies_from` names.
pub const OWNER_ROWS: usize = 100_000;
pub const OWNER_FILE_BYTES: usize = 64 << 20;
/// A scenario's own metrics, and likewise its own labels.
pub const CUSTOM_METRICS: usize = 32;
/// An expression, a pattern or a judge's question.
pub const EXPRESSION_BYTES: usize = 2000;
/// In `[stress]`, or in an environment's `randomize`.
pub const STRESS_KEYS: usize = 32;
pub const MEMORY_LENGTH: usize = 200;
/// Entries in one cohort's `script`, `owners.actions` or `owners.join`.
pub const STEPS: usize = 10_000;
/// The spread of any log-normal draw.
pub const SIGMA: f64 = 10.0;
pub const WEIGHT: f64 = 1e12;
/// No sum of a profile's weights of this size can overflow, and a logit is saturated long before.
pub const PROFILE_WEIGHT: f64 = 1000.0;

pub const ETH: Wei = Wei::whole(1_000_000_000);
pub const LEAST_POOL_ETH: Wei = Wei(1_000_000_000_000);
pub const SUPPLY: Tokens = Tokens::whole(1_000_000_000_000_000);
/// Replies for one fit.
pub const SAMPLES: std::ops::RangeInclusive<u32> = 10..=50_000;
