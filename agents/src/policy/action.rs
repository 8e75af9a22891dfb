//! An action as three numbers: the tool, the token's place in the market's list, and the percentage to spend.

use prelaunch_core::{Action, Side, TokenId, Trade};

/// What the first number chooses among.
const TOOLS: [Option<Side>; 3] = [None, Some(Side::Buy), Some(Side::Sell)];

/// `tokens` is how many the market lists. A trade of 0% is an observation, so that any three numbers within the
/// bounds are a valid action. The error says which number is out of bounds.
#[inline]
pub fn numeric_action([tool, token, spend_pct]: [f64; 3], tokens: usize) -> Result<Action, String> {
    let place =
        |number: f64, count: usize| Some(number as usize).filter(|&at| at < count && at as f64 == number);
    let tool = place(tool, TOOLS.len())
        .ok_or_else(|| format!("the tool is {tool}, and must be 0 (observe), 1 (buy) or 2 (sell)"))?;
    let token = place(token, tokens).ok_or_else(|| {
        format!(
            "the token is {token}, and must be a whole number from 0 to {}: a place in `env.tokens`",
            tokens - 1
        )
    })?;
    if !(0.0..=100.0).contains(&spend_pct) {
        return Err(format!("spend_pct is {spend_pct}, and must be from 0 to 100"));
    }
    let side = TOOLS[tool].filter(|_| spend_pct > 0.0);
    Ok(side.map_or(Action::Observe, |side| Action::Trade(Trade::new(side, TokenId(token as u8), spend_pct))))
}
