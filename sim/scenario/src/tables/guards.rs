//! `[guards]`.

use prelaunch_core::{Guard, Guards};

use crate::keys::{Kind, each_of, switch};

pub(super) fn kind() -> Kind<Guards> {
    let keys = Guard::ALL.iter().map(|&guard| switch().or(true).declared(guard.name(), help(guard)));
    each_of(keys).map(
        |_, switches| {
            let off = Guard::ALL.iter().zip(switches).filter(|&(_, on)| !on);
            Ok(off.fold(Guards::ALL, |guards, (&guard, _)| guards.without(guard)))
        },
        |guards| Guard::ALL.iter().map(|&guard| guards.has(guard)).collect(),
    )
}

fn help(guard: Guard) -> &'static str {
    match guard {
        Guard::RecheckPause => "An order does not settle if its vault was paused while it was in flight.",
        Guard::OneOrderInFlight => "A vault has at most one order in flight.",
        Guard::HaltBeforePull => "A harvest halts trading in a pool before it pulls the liquidity.",
        Guard::FixHolders => "A harvest fixes who will be paid before any holder can leave.",
    }
}
