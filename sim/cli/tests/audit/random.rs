//! Seeded random scenarios, extreme ones among them. `PRELAUNCH_SCENARIOS=N` runs the first N instead of a few.

#[path = "../../../runner/tests/spine/generate.rs"]
mod generate;

use prelaunch_core::{Purpose, Stream};

use crate::harness::{Project, Reply, Server};

const USUAL: u64 = 20;

/// The rules of `TestHook.sol`, by their numbers.
const HOOK: &str = "
market.pair = '<eth|weth>'
market.sorts_first = <true|false>
market.tick_spacing = <1|60|200|32767>
market.pool_fee = '<dynamic|dynamic|0%|1%>'
market.hook = { artefact = 'ARTEFACT', args = [['$pool_manager', '$weth']], setup = [
    { function = 'set', args = [0, <0|20000|500000>] },
    { function = 'set', args = [1, <0|3000|900000>] },
    { function = 'set', args = [2, <0|3000>] },
    { function = 'set', args = [3, <0|0|200>] },
    { function = 'set', args = [4, <0|0|'1e24'>] },
    { function = 'set', args = [5, <0|0|0|1>] },
    { function = 'set', args = [9, <0|0|1|90>] },
] }
";

#[test]
fn every_run_passes() {
    passes(1, "native", generate::scenario);
}

#[test]
fn every_run_on_a_users_hook_passes() {
    let artefact = concat!(env!("CARGO_MANIFEST_DIR"), "/../../contracts/artefacts/TestHook.json");
    passes(3, "evm", |seed| {
        let mut draws = Stream::new(seed, Purpose::Bot, "hook", 0).at(0);
        generate::choose(HOOK, &mut draws).replace("ARTEFACT", artefact) + &generate::scenario(seed)
    });
}

/// Takes one of the scenarios in every `step`.
fn passes(step: usize, chain: &str, scenario: impl Fn(u64) -> String) {
    let asked = std::env::var("PRELAUNCH_SCENARIOS").map(|count| count.parse().expect("a whole number"));
    let server = Server::start(|request| {
        let seed = request["seed"].as_u64().expect("a seed") as usize;
        let (token, percent) =
            (["A", "A", "B", "C", "UNHEARD"][seed % 5], [1e-7, 0.5, 60.0, 100.0][seed / 5 % 4]);
        match seed / 20 % 6 {
            0 | 1 => Reply::buy(token, percent),
            2 | 3 => Reply::sell(token, percent),
            4 => Reply::observe("Waiting."),
            _ => Reply::text("Hard to say."),
        }
    });
    let failure = |seed: u64| {
        let project = Project::with(&[("s.toml", &format!("{}\n{}", scenario(seed), server.model("m")))]);
        let mut run = format!("run s.toml --out run --chain {chain}");
        // Enough for herding, cascades and stampedes.
        if seed.is_multiple_of(4) {
            run += " --set cohort.crowd.vaults=80 --set cohort.script.vaults=24 --set metrics.herding_window=20m";
        }
        if seed.is_multiple_of(5) {
            run += " --set trace=trades";
        }
        let ran = project.run(&run);
        let audit = if ran.code == Some(0) { project.run("audit run") } else { ran };
        (audit.code != Some(0)).then(|| format!("{run}, of:\n{}\n{}", scenario(seed), audit.stderr))
    };
    let failures: Vec<String> = (0..asked.unwrap_or(USUAL)).step_by(step).filter_map(failure).collect();
    assert!(failures.is_empty(), "{} failed. The first is {}", failures.len(), failures[0]);
}
