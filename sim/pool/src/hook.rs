//! A user's hook as a scenario describes it. `prelaunch-chain` deploys it.

use std::path::PathBuf;
use std::sync::Arc;

use prelaunch_core::named_enum;
use serde_json::Value as Json;

/// In the order of the bits of a hook's address, from the highest of the 14.
pub const PERMISSIONS: [&str; 14] = [
    "beforeInitialize",
    "afterInitialize",
    "beforeAddLiquidity",
    "afterAddLiquidity",
    "beforeRemoveLiquidity",
    "afterRemoveLiquidity",
    "beforeSwap",
    "afterSwap",
    "beforeDonate",
    "afterDonate",
    "beforeSwapReturnDelta",
    "afterSwapReturnDelta",
    "afterAddLiquidityReturnDelta",
    "afterRemoveLiquidityReturnDelta",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub artefact: Artefact,
    /// A list, or a table by name.
    pub args: Json,
    /// Without them, the hook is asked.
    pub flags: Option<Flags>,
    pub setup: Vec<Step>,
    /// In pips. `None` lets the hook set it.
    pub pool_fee: Option<u32>,
    pub tick_spacing: i32,
    pub pair: Pair,
}

/// The low bits of a hook's address, which say when the PoolManager calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(pub u16);

/// A compiled contract.
#[derive(Clone, PartialEq)]
pub struct Artefact {
    pub path: PathBuf,
    pub code: Arc<Code>,
}

#[derive(PartialEq)]
pub struct Code {
    /// Of all the rest, so that it is the same however the file was saved.
    pub hash: String,
    pub abi: Json,
    /// It has zeros where a library's address goes.
    pub bytecode: Vec<u8>,
    /// Each library's name, with the offset of its address.
    pub links: Vec<(String, usize)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub act: Act,
    /// A list, or a table by name.
    pub args: Json,
    pub at: Moment,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    Deploy {
        name: String,
        artefact: Artefact,
    },
    /// Of the helper that `to` names, or else of the hook.
    Call {
        function: String,
        to: Option<String>,
    },
}

named_enum! {
    pub enum Moment {
        Start = "start",
        BeforeLaunch = "before_launch",
        AfterLaunch = "after_launch",
    }
}

named_enum! {
    pub enum Pair {
        Eth = "eth",
        Weth = "weth",
    }
}

named_enum! {
    /// What an argument can stand for, after a `$`.
    pub enum Placeholder {
        PoolManager = "pool_manager",
        Router = "router",
        Harvester = "harvester",
        Treasury = "treasury",
        Operator = "operator",
        Deployer = "deployer",
        Hook = "hook",
        Weth = "weth",
        StartTime = "start_time",
        Token = "token",
        PoolKey = "pool_key",
        PoolId = "pool_id",
        SqrtPrice = "sqrt_price",
        Tick = "tick",
    }
}

impl Placeholder {
    /// The seconds in such a name as `start_time + 600`.
    pub fn after_start(name: &str) -> Option<u32> {
        name.strip_prefix(Self::StartTime.name())?.trim().strip_prefix('+')?.trim().parse().ok()
    }

    /// Whether it is about the token that is being launched.
    pub fn needs_a_launch(self) -> bool {
        self >= Self::Token
    }
}

/// The names after each `$` in these arguments, however deep.
pub fn names_in(args: &Json) -> Vec<&str> {
    match args {
        Json::String(text) => Vec::from_iter(name_in(text)),
        Json::Array(items) => items.iter().flat_map(names_in).collect(),
        Json::Object(fields) => fields.values().flat_map(names_in).collect(),
        _ => Vec::new(),
    }
}

/// `$$` begins plain text with a `$`.
pub fn name_in(text: &str) -> Option<&str> {
    text.strip_prefix('$').filter(|name| !name.starts_with('$'))
}

impl Hook {
    /// The hook's own, and then each helper's.
    pub fn artefacts(&self) -> impl Iterator<Item = &Artefact> {
        std::iter::once(&self.artefact).chain(self.helpers().map(|(_, _, artefact)| artefact))
    }

    pub fn artefacts_mut(&mut self) -> impl Iterator<Item = &mut Artefact> {
        let helpers = self.setup.iter_mut().filter_map(|step| match &mut step.act {
            Act::Deploy { artefact, .. } => Some(artefact),
            Act::Call { .. } => None,
        });
        std::iter::once(&mut self.artefact).chain(helpers)
    }

    /// Each with its position in `setup`, and its name.
    pub fn helpers(&self) -> impl Iterator<Item = (usize, &str, &Artefact)> {
        self.setup.iter().enumerate().filter_map(|(at, step)| match &step.act {
            Act::Deploy { name, artefact } => Some((at, name.as_str(), artefact)),
            Act::Call { .. } => None,
        })
    }

    /// How many of the steps come before the hook's own construction: all up to the last helper that it needs.
    pub fn steps_before(&self) -> usize {
        let mut needed = names_in(&self.args);
        needed.extend(self.artefact.code.links.iter().map(|(library, _)| library.as_str()));
        self.helpers().filter(|(_, name, _)| needed.contains(name)).last().map_or(0, |(at, ..)| at + 1)
    }

    pub fn opens_at_a_tick(&self) -> bool {
        self.setup.iter().any(|step| names_in(&step.args).contains(&Placeholder::Tick.name()))
    }
}

impl Flags {
    pub const ALL: u16 = (1 << PERMISSIONS.len()) - 1;

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let bits = (0..PERMISSIONS.len()).rev();
        PERMISSIONS.into_iter().zip(bits).filter(move |(_, bit)| self.0 >> bit & 1 == 1).map(|(name, _)| name)
    }

    /// A callback that may return a delta and is never called, for which the PoolManager refuses the hook.
    pub fn lacking(self) -> Option<&'static str> {
        let mut callbacks = self.names().filter_map(|name| name.strip_suffix("ReturnDelta"));
        callbacks.find(|&callback| self.names().all(|name| name != callback))
    }
}

impl std::fmt::Display for Flags {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#06x}", self.0)
    }
}

impl Code {
    pub fn has_function(&self, name: &str) -> bool {
        self.abi
            .as_array()
            .is_some_and(|items| items.iter().any(|it| it["type"] == "function" && it["name"] == name))
    }
}

impl std::fmt::Debug for Artefact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Artefact({})", self.code.hash)
    }
}
