//! A cohort's `script`.

use prelaunch_core::{Action, Side, Time, TokenId, Trade};

use crate::error::Result;
use crate::keys::{Kind, Table, keyword, list, nested, number, table, text, time_in_run, token};
use crate::limits;

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct ScriptStep {}

    static STEP: StepKeys = {
        /// The step is taken at the vault's first poll at or after this time.
        pub at: Time = time_in_run().required("\"6h\"");
        /// What the vault does.
        tool: Option<Side> = keyword(&[Some(Side::Buy), Some(Side::Sell), None], tool).required("\"buy_token\"")
            => |step| step.action.trade().map(|trade| trade.side);
        /// The token to trade. A buy or a sell needs it.
        token: Option<TokenId> = token().optional() => |step| step.action.trade()?.token;
        /// How much to spend, in percent of the vault's ETH for a buy, or of its tokens for a sell. A buy or a sell
        /// needs it.
        spend_pct: Option<f64> = number(0.0..=100.0).read_with(|item| item.percent_number()).above_zero().optional()
            => |step| Some(step.action.trade()?.spend_pct);
        pub action: Action = from action;
        /// A reason for the step, which is kept in the trace.
        pub content: Option<String> = text().optional();
    };
}

/// In time order.
pub(super) fn kind() -> Kind<Vec<ScriptStep>> {
    list(nested(&STEP, ScriptStep::from_table), limits::STEPS).then(|_, mut steps| {
        steps.sort_by_key(|step| step.at);
        Ok(steps)
    })
}

fn tool(side: Option<Side>) -> &'static str {
    side.map_or(Action::OBSERVE_TOOL, Side::tool)
}

fn action(step: &Table) -> Result<Action> {
    let Some(side) = step.read(&STEP.tool)? else {
        step.refuse(&["token", "spend_pct"], &format!("by `{}`", Action::OBSERVE_TOOL))?;
        return Ok(Action::Observe);
    };
    let token = step.needed(&STEP.token, &format!("\"{}\"", step.item.scope.tokens[0].symbol))?;
    Ok(Action::Trade(Trade::new(side, token, step.needed(&STEP.spend_pct, "50")?)))
}
