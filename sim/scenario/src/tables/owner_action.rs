//! `owners.actions`: what owners do at fixed times.

use prelaunch_core::{Level, Share, Time, Wei, named_enum};

use super::sliders;
use crate::error::Result;
use crate::keys::{Kind, Table, any_percentage, eth, keyword, list, nested, table, time_in_run};
use crate::limits;

table! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct TimedOwnerAction {}

    static ACTION: ActionKeys = {
        /// When the owners act.
        pub at: Time = time_in_run().required("\"1d\"");
        /// What they do.
        action: ActKind = keyword(ActKind::ALL, ActKind::name).required("\"pause\"") => |action| action.act.kind();
        /// The amount to deposit. A `"deposit"` needs it.
        eth: Option<Wei> = eth(Wei::ZERO).above_zero().optional()
            => |action| if let TimedAct::Deposit(eth) = action.act { Some(eth) } else { None };
        /// The share of the vault's ETH to take out. A `"withdraw"` needs it.
        size: Option<Share> = any_percentage().above_zero().optional()
            => |action| if let TimedAct::Withdraw(size) = action.act { Some(size) } else { None };
        /// The sliders to change and their new levels, such as `{ trade_size = 5 }`. A `"set_sliders"` needs it.
        sliders: Option<[Option<Level>; 5]> = sliders::levels().optional()
            => |action| if let TimedAct::SetSliders(levels) = action.act { Some(levels) } else { None };
        pub act: TimedAct = from act;
        /// The chance that an owner acts. Only owners whose vaults are open at that time can.
        pub share: Share = any_percentage().or(Share::ALL);
    }
    .listed_first(&["at", "action", "share"]);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimedAct {
    Deposit(Wei),
    /// A share of the vault's ETH.
    Withdraw(Share),
    Pause,
    Resume,
    Close,
    /// A new level for some of `Slider::ALL`.
    SetSliders([Option<Level>; 5]),
}

named_enum! {
    pub(crate) enum ActKind {
        Deposit = "deposit",
        Withdraw = "withdraw",
        Pause = "pause",
        Resume = "resume",
        Close = "close",
        SetSliders = "set_sliders",
    }
}

impl TimedAct {
    fn kind(self) -> ActKind {
        match self {
            Self::Deposit(_) => ActKind::Deposit,
            Self::Withdraw(_) => ActKind::Withdraw,
            Self::Pause => ActKind::Pause,
            Self::Resume => ActKind::Resume,
            Self::Close => ActKind::Close,
            Self::SetSliders(_) => ActKind::SetSliders,
        }
    }
}

/// In time order.
pub(super) fn kind() -> Kind<Vec<TimedOwnerAction>> {
    list(nested(&ACTION, TimedOwnerAction::from_table), limits::STEPS).then(|_, mut actions| {
        actions.sort_by_key(|action| action.at);
        Ok(actions)
    })
}

fn act(table: &Table) -> Result<TimedAct> {
    let kind = table.read(&ACTION.action)?;
    for (key, user) in
        [("eth", ActKind::Deposit), ("size", ActKind::Withdraw), ("sliders", ActKind::SetSliders)]
    {
        if kind != user {
            table.refuse(&[key], &format!("by the action `{kind}`"))?;
        }
    }
    Ok(match kind {
        ActKind::Deposit => TimedAct::Deposit(table.needed(&ACTION.eth, "0.5")?),
        ActKind::Withdraw => TimedAct::Withdraw(table.needed(&ACTION.size, "\"50%\"")?),
        ActKind::Pause => TimedAct::Pause,
        ActKind::Resume => TimedAct::Resume,
        ActKind::Close => TimedAct::Close,
        ActKind::SetSliders => TimedAct::SetSliders(table.needed(&ACTION.sliders, "{ trade_size = 5 }")?),
    })
}
