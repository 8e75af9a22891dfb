//! A small market built from events, and prompts written to a temporary folder.

mod faults;
mod fields;
mod files;
mod messages;
mod shipped;
mod variables;

use std::path::Path;
use std::sync::Arc;

use prelaunch_core::{Action, Decision, Event, EventKind, Level, Order, Outcome, OwnerAct, Rejection, Side};
use prelaunch_core::{Situation, Sliders, Span, Time, TokenId, Trade, VaultId, Wei, Words};
use prelaunch_market::{Snapshot, World};
use prelaunch_scenario::{Memory, MemoryFilter, Scenario};

use super::{Prompt, PromptError, Rendered, Vars};

pub const MEMORY: Memory = Memory { length: 20, filter: MemoryFilter::All };
const PILOT: VaultId = VaultId(0);
const WHALE: VaultId = VaultId(1);
const SCENARIO: &str = r#"
duration = "3d"
market.tokens = ["OTTER", "WAFFLE", "SIGMA", "PLUM", "YETI"]
token.PLUM.launch_at = "1d 2h"
token.YETI.launch_at = "2d"
harvest.at = ["1d 1h 45m", "2d 12h"]
model.local = { url = "http://127.0.0.1:1/v1", name = "none" }

[cohort.pilot]
vaults = 2
agent = "llm"
max_trade = "50%"
vars = { tone = "mild" }
strategies = [
    { text = "Keep some {{ ETH }}\nfor launches", priority = "low", expires = "2d" },
    { rule = "take_profit_stop_loss" },
]
"#;

fn scenario() -> Scenario {
    Scenario::parse(SCENARIO).unwrap()
}

/// The first vault's view on day 2, with every part filled: SIGMA is being harvested, and PLUM is new.
pub fn snapshot() -> Snapshot {
    let [otter, waffle, sigma, plum] = [0, 1, 2, 3].map(TokenId);
    let mut market = Market(World::new(Arc::new(scenario())));
    for token in [otter, waffle, sigma] {
        market.at(0, EventKind::Launch { token });
    }
    let (limits, levels) =
        (market.0.cohort(PILOT).limits, [4, 2, 3, 2, 1].map(|n| Level::try_from(n).unwrap()));
    for (vault, eth) in [(PILOT, 2), (WHALE, 20)] {
        let act = OwnerAct::Open { deposit: Wei::whole(eth), sliders: Sliders(levels), limits };
        market.at(0, EventKind::Owner { vault, act });
    }
    for index in [0, 1] {
        market.at(0, EventKind::Owner { vault: PILOT, act: OwnerAct::AddStrategy { index, token: None } });
    }
    market.trade(60, PILOT, Side::Buy, sigma, 10.0, "Cheap and quiet.");
    market.trade(90, PILOT, Side::Buy, otter, 25.0, "Early buyers are arriving.");
    market.trade(600, WHALE, Side::Buy, waffle, 15.0, "");
    market.trade(1530, WHALE, Side::Buy, otter, 40.0, "");
    market.trade(1535, PILOT, Side::Sell, otter, 50.0, "Up 26%, taking half\nas {{ the owner }} asks.");
    market.decide(1540, PILOT, Action::Observe, Outcome::Observed, "Nothing stands out.");
    market.decide(1544, PILOT, Action::Observe, Outcome::Observed, "Still quiet.");
    market.at(1545, EventKind::Harvest { source: sigma, target: otter, eth: Wei::whole(50) });
    let too_early = Action::Trade(Trade::new(Side::Buy, plum, 5.0));
    market.decide(1555, PILOT, too_early, Outcome::Rejected(Rejection::NotTradable), "Getting in first.");
    market.at(1560, EventKind::Launch { token: plum });
    market.trade(1569, WHALE, Side::Sell, waffle, 60.0, "");
    market.0.advance(Time::START + Span::minutes(1572));
    market.0.snapshot(PILOT, 314)
}

/// Times are in minutes.
struct Market(World);

impl Market {
    fn at(&mut self, minute: u32, kind: EventKind) {
        self.0.apply(&Event { time: Time::START + Span::minutes(minute), kind });
    }

    fn trade(&mut self, minute: u32, vault: VaultId, side: Side, token: TokenId, percent: f64, note: &str) {
        let account = self.0.account(vault);
        let balance = if side == Side::Buy { account.eth.0 } else { account.balance(token).0 };
        let amount_in = balance / 100 * percent as u128;
        let fill = self.0.pool(token).quote(side, amount_in).unwrap();
        let order = Order { side, token, amount_in, quoted_out: fill.amount_out(side), cut: None };
        let action = Action::Trade(Trade::new(side, token, percent));
        self.decide(minute, vault, action, Outcome::Settled(order, fill), note);
    }

    fn decide(&mut self, minute: u32, vault: VaultId, action: Action, outcome: Outcome, note: &str) {
        let words = Some(Box::new(Words { content: Some(note.into()), ..Words::default() }));
        let (polled_at, situation) = (Time::START + Span::minutes(minute), Situation::default());
        let decision = Decision {
            vault,
            number: 0,
            polled_at,
            situation,
            action,
            words,
            obedience: None,
            outcome,
            hook_error: None,
        };
        self.at(minute, EventKind::Decision(decision));
    }
}

/// Loads the first of the files from a folder that is gone by the time the prompt is used.
fn load(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<Prompt, PromptError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    Prompt::load(&folder.path().join(&files[0].0))
}

fn render(prompt: &Prompt) -> Rendered {
    prompt.render(&snapshot(), MEMORY, &Vars::new()).unwrap()
}
