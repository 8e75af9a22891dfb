//! `[market.hook]`, and the keys of `[market]` that only a user's hook has a use for.

mod artefact;

use prelaunch_core::Share;
use prelaunch_pool::Layout;
use prelaunch_pool::hook::{Act, Artefact, Flags, Hook, Moment, Placeholder, Step, names_in};
use serde_json::Value as Json;

pub use self::artefact::to_json;
use super::market::MARKET;
use crate::error::Result;
use crate::keys::{Kind, Shape, Table, filled_text, keys, keyword, list, nested};
use crate::read::Item;
use crate::suggest::suggestion;
use crate::{Token, limits};

const BILLIONTHS_PER_PIP: u32 = 1000;
const ONLY_BESIDE_A_HOOK: [&str; 4] = ["pool_fee", "tick_spacing", "pair", "sorts_first"];

keys! {
    static HOOK: HookKeys for Hook = {
        /// The JSON file that Foundry or Hardhat wrote for the contract.
        artefact: Artefact = artefact::kind().required("\"out/MyHook.sol/MyHook.json\"") => |hook| hook.artefact.clone();
        /// The [arguments](hooks.md#arguments) of its constructor.
        args: Json = arguments().or(Json::Array(Vec::new())) => |hook| hook.args.clone();
        /// The flags in its address, such as `"0x0080"`.
        flags: Option<Flags> = flags().optional().unset("what its `getHookPermissions()` says") => |hook| hook.flags;
        /// The [calls and helper contracts](hooks.md#set-up) that it needs, in order.
        setup: Vec<Step> = list(nested(&STEP, step), limits::HOOK_STEPS).or(Vec::new()) => |hook| hook.setup.clone();
    };
}

keys! {
    static STEP: StepKeys for Step = {
        /// The function to call: its name, or its whole signature.
        function: Option<String> = filled_text().optional()
            => |step| if let Act::Call { function, .. } = &step.act { Some(function.clone()) } else { None };
        /// The name of the helper to call.
        to: Option<String> = filled_text().optional().unset("the hook")
            => |step| if let Act::Call { to, .. } = &step.act { to.clone() } else { None };
        /// In place of `function`: the artefact of a helper contract or a library to deploy.
        deploy: Option<Artefact> = artefact::kind().optional()
            => |step| if let Act::Deploy { artefact, .. } = &step.act { Some(artefact.clone()) } else { None };
        /// With `deploy`: the name by which later arguments give its address, after a `$`.
        name: Option<String> = filled_text().optional().unset("the file's name, without `.json`")
            => |step| if let Act::Deploy { name, .. } = &step.act { Some(name.clone()) } else { None };
        /// The [arguments](hooks.md#arguments) of the function or the constructor.
        args: Json = arguments().or(Json::Array(Vec::new())) => |step| step.args.clone();
        /// When a call is made: once, or at each token's launch.
        at: Option<Moment> = keyword(Moment::ALL, Moment::name).optional()
            .unset("`\"before_launch\"` if an argument is about that token, or else `\"start\"`") => |step| Some(step.at);
    };
}

/// `None` is a fee that the hook sets.
pub(super) fn pool_fee() -> Kind<Option<u32>> {
    let read = |item: &Item| {
        if item.text().is_ok_and(|text| text.trim().eq_ignore_ascii_case("dynamic")) {
            return Ok(None);
        }
        if let Ok(pips) = item.whole(1..=990_000u32) {
            let help = format!(
                "if that is in millionths, as in a pool's key, write \"{}\"",
                Share(pips * BILLIONTHS_PER_PIP)
            );
            return Err(item.error("must be a percentage, or \"dynamic\"").help(help));
        }
        let share = item
            .share(Share::ZERO..=Share::percent(99))
            .map_err(|error| error.help("or write \"dynamic\""))?;
        match share.0 % BILLIONTHS_PER_PIP {
            0 => Ok(Some(share.0 / BILLIONTHS_PER_PIP)),
            _ => Err(item.error("must be a multiple of 0.0001%, as Uniswap counts it")),
        }
    };
    let write = |pips: &Option<u32>, _: &[Token]| {
        pips.map_or("dynamic".to_owned(), |pips| Share(pips * BILLIONTHS_PER_PIP).to_string()).into()
    };
    Kind::new(
        || Shape::Percentage("a percentage up to 99%".into()).or(Shape::Keyword(vec!["dynamic"])),
        read,
        write,
    )
}

pub(super) fn shape() -> Shape {
    HOOK.shape().or(Shape::False)
}

pub(super) fn write(hook: &Hook) -> Json {
    HOOK.write(hook, &[])
}

pub(super) fn read(market: &Table, tokens: &[Token]) -> Result<Option<Hook>> {
    let Some(item) = market.get("hook") else {
        return market
            .refuse(&ONLY_BESIDE_A_HOOK, "without a hook of your own, in `[market.hook]`")
            .map(|()| None);
    };
    if item.is_false() {
        return Ok(None);
    }
    if let Some(misplaced) = ONLY_BESIDE_A_HOOK.iter().find_map(|key| item.get(key)) {
        return Err(misplaced.key_error("is a key of the market").help("move it to `[market]`"));
    }
    let table = HOOK.open(&item)?;
    let hook = Hook {
        artefact: table.read(&HOOK.artefact)?,
        args: table.read(&HOOK.args)?,
        flags: table.read(&HOOK.flags)?,
        setup: table.read(&HOOK.setup)?,
        pool_fee: market.read(&MARKET.pool_fee)?,
        tick_spacing: market.read(&MARKET.tick_spacing)?,
        pair: market.read(&MARKET.pair)?,
    };
    if hook.flags.is_none() && !hook.artefact.code.has_function("getHookPermissions") {
        let help = "add the low 14 bits of its address, such as `flags = \"0x0080\"` for beforeSwap alone";
        return Err(table.error(&[], "needs `flags`, since the hook has no getHookPermissions()").help(help));
    }
    check_names(&table, &hook, tokens)?;
    if market.get("fee").is_some()
        || tokens.iter().any(|token| token.fee.is_some() || token.launch_fee.is_some())
    {
        item.warn("replaces our own hook, so `fee` and `launch_fee` have no effect");
    }
    let step = 100.0 * (Layout::step(hook.tick_spacing) - 1.0);
    if let Some(item) =
        market.get("tick_spacing").filter(|_| step > 5.0 && tokens.iter().any(|it| !it.ranges.is_empty()))
    {
        item.warn(&format!("rounds the opening price and the ends of `ranges` to steps of {step:.0}%"));
    }
    Ok(Some(hook))
}

fn arguments() -> Kind<Json> {
    let read = |item: &Item| match item.is_table() {
        true => item.json(),
        false => item.list(limits::HOOK_STEPS)?.iter().map(Item::json).collect(),
    };
    Kind::new(
        || Shape::Anything.list().called("a list of values, or a table of them by name"),
        read,
        |args, _| args.clone(),
    )
}

fn flags() -> Kind<Flags> {
    let read = |item: &Item| {
        let text = item.text()?.trim().to_lowercase();
        let bits =
            text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u16::from_str_radix(digits, 16));
        let wrong = || {
            item.error("must be from \"0x0000\" to \"0x3fff\"")
                .help("give the low 14 bits of the hook's address")
        };
        bits.ok().filter(|&bits| bits <= Flags::ALL).map(Flags).ok_or_else(wrong)
    };
    Kind::new(
        || Shape::Text("text from `\"0x0000\"` to `\"0x3fff\"`".into()),
        read,
        |flags, _| flags.to_string().into(),
    )
}

fn step(table: &Table) -> Result<Step> {
    let (args, given) = (table.read(&STEP.args)?, table.read(&STEP.at)?);
    let of_a_launch =
        names_in(&args).into_iter().filter_map(Placeholder::from_name).any(Placeholder::needs_a_launch);
    let Some(artefact) = table.read(&STEP.deploy)? else {
        table.refuse(&["name"], "without `deploy`")?;
        let function = table.needed(&STEP.function, "\"setLimit\"")?;
        let to = table
            .read(&STEP.to)?
            .map(|name| name.trim_start_matches('$').to_owned())
            .filter(|name| name != "hook");
        let at = given.unwrap_or(if of_a_launch { Moment::BeforeLaunch } else { Moment::Start });
        return Ok(Step { act: Act::Call { function, to }, args, at });
    };
    table.refuse(&["function", "to"], "beside `deploy`")?;
    if given.is_some_and(|at| at != Moment::Start) {
        return Err(table.error(&["at"], "can deploy a contract only at the start"));
    }
    let of_file = || artefact.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = table.read(&STEP.name)?.unwrap_or_else(of_file);
    Ok(Step { act: Act::Deploy { name, artefact }, args, at: Moment::Start })
}

/// Each `$name`, helper and library must exist by the time that it is needed.
fn check_names(table: &Table, hook: &Hook, tokens: &[Token]) -> Result<()> {
    let helpers = Vec::from_iter(hook.helpers().map(|(_, name, _)| name));
    let tokens = Vec::from_iter(tokens.iter().map(|token| format!("token.{}", token.symbol)));
    let ours = Placeholder::ALL.iter().map(|placeholder| placeholder.name());
    let known = ours.chain(helpers.iter().copied()).chain(tokens.iter().map(String::as_str));
    let check = |item: &Item, args: &Json, at: Moment, code: Option<&Artefact>| {
        for name in names_in(args) {
            if known.clone().all(|known| known != name) && Placeholder::after_start(name).is_none() {
                let written = Vec::from_iter(known.clone().map(|known| format!("${known}")));
                let help = suggestion(&format!("${name}"), written.iter().map(String::as_str));
                return Err(item
                    .error(format!("has `${name}`, which stands for nothing"))
                    .help(help)
                    .note("to begin text with a `$`, write `$$`"));
            }
            if at == Moment::Start && Placeholder::from_name(name).is_some_and(Placeholder::needs_a_launch) {
                let help =
                    "only a call at a launch can use it. For one token's address, write `$token.SYMBOL`";
                return Err(item.error(format!("has `${name}`, which is not known at the start")).help(help));
            }
        }
        match code.iter().flat_map(|it| &it.code.links).find(|(library, _)| !helpers.contains(&library.as_str())) {
            Some((library, _)) => Err(item.error(format!("needs the library `{library}`, which is not linked")).help(format!(
                "add `{{ deploy = \"path/to/{library}.json\" }}` to `market.hook.setup`, or make its functions internal"
            ))),
            None => Ok(()),
        }
    };
    check(&table.item.section("args"), &hook.args, Moment::Start, None)?;
    check(&table.item.section("artefact"), &Json::Null, Moment::Start, Some(&hook.artefact))?;
    for (at, (item, step)) in table.list("setup", limits::HOOK_STEPS)?.iter().zip(&hook.setup).enumerate() {
        let is_deployed = |name: &str| {
            hook.helpers().any(|(own, other, _)| other == name && (own < at || step.at != Moment::Start))
        };
        match &step.act {
            Act::Deploy { name, .. } if known.clone().filter(|known| known == name).count() > 1 => {
                return Err(item
                    .error(format!("has the name `{name}`, which is taken"))
                    .help("give it another `name`"));
            }
            Act::Deploy { artefact, .. } => check(item, &step.args, step.at, Some(artefact))?,
            Act::Call { to: Some(name), .. } if !is_deployed(name) => {
                return Err(item.error(format!("calls `{name}`, which no step before it deploys")));
            }
            Act::Call { to: None, .. } if step.at == Moment::Start && at < hook.steps_before() => {
                let help = "move it below the helpers that the hook's constructor needs";
                return Err(item.error("calls the hook before that can be constructed").help(help));
            }
            Act::Call { .. } => check(item, &step.args, step.at, None)?,
        }
    }
    Ok(())
}
