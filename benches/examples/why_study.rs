//! How often `why` names the change that was planted, and no change where none was.
//!
//!     cargo run --release -p prelaunch-benches --example why_study
//!
//! Each experiment makes eight changes to a prompt. A scripted model reads the text, and holds back more or less often
//! where it finds the planted ones. It exits 1 if it misses a target.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::ExitCode;

use clap::Parser;
use prelaunch_benches::habit::within;
use prelaunch_benches::market::{Result, reply};
use prelaunch_benches::model::Decision;
use prelaunch_core::{Draws, Purpose, Side, Stream};
use prelaunch_drive::Cores;
use prelaunch_project::{Options, Project};
use prelaunch_results::{TogetherKind, Why};
use prelaunch_study::WhyQuery;
use prelaunch_wire::Request;

const SCENARIO: &str = "duration = '3h'
    cohort.crowd = { vaults = 200, agent = 'fitted', prompt = 'old.md', sliders.trading_activity = [1, 1, 1, 1, 1] }
    model.script = { url = 'http://127.0.0.1:9', name = 'never called', reply = 'json' }
    variant = { old = {}, new.cohort.crowd.prompt = 'new.md' }";
const STATE: &str = "\n\nYou are {{ vault.id }}, with {{ vault.eth | round(3) }} ETH.\nActivity {{ vault.sliders.trading_activity }}";
/// They stand between the changes, and never change.
const KEPT: [&str; 9] = [
    "You manage a vault for its owner.",
    "Prices are quoted in ETH.",
    "One action is allowed at each poll.",
    "Tokens can be harvested.",
    "Other agents trade beside you.",
    "Orders settle after a delay.",
    "The owner may write to you.",
    "Past notes are shown below.",
    "Answer with a single call.",
];
/// Each as the old prompt has it, and as the new one does. The last moves to the front.
const CHANGES: [[&str; 2]; 8] = [
    ["", "Every swap costs a fee."],
    ["", "Patience is often rewarded!"],
    ["", "不要频繁交易。"],
    ["Idle cash earns nothing.", ""],
    ["Never chase a green candle.", ""],
    ["Keep each position fairly small.", "Keep each position very small."],
    ["Think about momentum first.", "Think about risk first."],
    ["Mistakes are expensive here.", "Mistakes are expensive here."],
];
const MOVED: usize = 7;

#[derive(Parser)]
struct Args {
    /// Of each kind
    #[arg(long, default_value_t = 50)]
    experiments: u64,
    /// The first experiment's seed. Those under 10,000 are for development
    #[arg(long, default_value_t = 10_000)]
    first: u64,
}

#[derive(Clone, Copy)]
enum Planted {
    Nothing,
    /// Its effect lies between these.
    One([f64; 2]),
    Pair(TogetherKind),
}

struct Trial {
    why: Why,
    /// The sentences at fault, and their effect.
    causes: Vec<&'static str>,
    effect: f64,
}

fn main() -> Result<ExitCode> {
    let (args, mut met) = (Args::parse(), true);
    let trials = |planted, offset: u64| -> Result<Vec<Trial>> {
        let seeds = Vec::from_iter((0..args.experiments).map(|at| args.first + 1000 * offset + at));
        Cores::of(&Options::default()).map(&seeds, 0, |&seed, _| trial(planted, seed)).into_iter().collect()
    };
    let mut tally = |what: &str, trials: &[Trial], target: Option<f64>, holds: &dyn Fn(&Trial) -> bool| {
        let count = trials.iter().filter(|trial| holds(trial)).count();
        let is_met = target.is_none_or(|share| count as f64 >= share * trials.len() as f64);
        met &= is_met;
        println!("{count:>4} of {}  {what}{}", trials.len(), if is_met { "" } else { ": MISSED" });
    };
    for (offset, sizes, target) in [(0, [0.1, 0.25], Some(0.9)), (1, [0.04, 0.1], None)] {
        println!("One change moves paralysis by {:.0} to {:.0} points", 100.0 * sizes[0], 100.0 * sizes[1]);
        let all = trials(Planted::One(sizes), offset)?;
        tally("it is ranked first", &all, target, &|it| it.why.changes[0].text.contains(it.causes[0]));
        tally("it is named, and no other", &all, None, &Trial::names_its_causes);
        tally("an innocent change is named", &all, None, &|it| {
            it.why.named().iter().any(|named| !named.text.contains(it.causes[0]))
        });
        tally("its interval holds its true effect", &all, None, &|it| {
            let change = it.why.changes.iter().find(|change| change.text.contains(it.causes[0]));
            change
                .and_then(|change| change.interval)
                .is_some_and(|[low, high]| (low..=high).contains(&it.effect))
        });
        tally("it kept to its budget", &all, Some(1.0), &|it| it.why.replies <= 2000);
    }
    println!("No change does anything");
    tally("none is named", &trials(Planted::Nothing, 2)?, Some(0.9), &|it| it.why.named().is_empty());
    for (offset, kind) in [(3, TogetherKind::OnlyTogether), (4, TogetherKind::EitherAlone)] {
        println!("Two changes move it by 15 to 30 points, {kind}");
        let says_so = |it: &Trial| {
            it.names_its_causes() && it.why.together.first().is_some_and(|pair| pair.kind == kind)
        };
        tally("the pair is named as such", &trials(Planted::Pair(kind), offset)?, None, &says_so);
    }
    Ok(ExitCode::from(u8::from(!met)))
}

impl Trial {
    fn names_its_causes(&self) -> bool {
        let named = self.why.named();
        named.len() == self.causes.len()
            && self.causes.iter().all(|cause| named.iter().any(|it| it.text.contains(cause)))
    }
}

/// On an odd seed the model's draws follow the request's seed, and on an even one any change of text redraws them.
fn trial(planted: Planted, seed: u64) -> Result<Trial> {
    let mut draws = Stream::new(seed, Purpose::Why, "study", 0).at(0);
    let mut order = Vec::from_iter(0..CHANGES.len());
    draws.shuffle(&mut order);
    let (count, [least, most]) = match planted {
        Planted::Nothing => (0, [0.0; 2]),
        Planted::One(sizes) => (1, sizes),
        Planted::Pair(_) => (2, [0.15, 0.3]),
    };
    let causes = order[..count].to_vec();
    let effect = within(least, most, &mut draws) * if draws.chance(0.5) { 1.0 } else { -1.0 };
    let usual = within(0.45, 0.55, &mut draws);
    let script = |request: &Request| {
        let text = &request.messages[request.messages.len() - 1].content;
        let present = causes.iter().filter(|&&change| has(change, text)).count();
        let acts = match planted {
            Planted::Pair(TogetherKind::OnlyTogether) => present == 2,
            _ => present > 0,
        };
        // Vaults differ, as real ones do: by their slider, and each in its own way.
        let activity = f64::from(text.trim_end().bytes().last().unwrap_or(b'3') - b'0');
        let own = noise(text.split("You are ").last().and_then(|rest| rest.split(',').next()), 0).uniform();
        let chance = usual + 0.05 * (3.0 - activity) + 0.1 * (own - 0.5) + if acts { effect } else { 0.0 };
        let waits = noise(seed.is_multiple_of(2).then_some(text), request.sampling.seed).chance(chance);
        reply(Decision { trade: (!waits).then_some((Side::Buy, "OTTER", 10.0)), note: "As I see it." })
    };

    let folder = tempfile::tempdir()?;
    draws.shuffle(&mut order);
    std::fs::write(folder.path().join("old.md"), prompt(&order, 0))?;
    std::fs::write(folder.path().join("new.md"), prompt(&order, 1))?;
    std::fs::write(folder.path().join("study.toml"), format!("seed = {seed}\n{SCENARIO}"))?;
    let mut options = Options::default();
    (options.out, options.recording) = (Some(folder.path().join("out")), folder.path().join("none.sqlite"));
    options.jobs = 1.try_into().ok();
    let project = Project::load(&folder.path().join("study.toml"), &options)?;
    let why = prelaunch_study::why(&project, &WhyQuery::default(), &options, Some(&script))?.result;
    assert_eq!(why.changes.len(), CHANGES.len(), "each change is found apart");
    let sentence = |&change: &usize| CHANGES[change][usize::from(!CHANGES[change][1].is_empty())];
    Ok(Trial { why, causes: causes.iter().map(sentence).collect(), effect })
}

/// The old one for side 0, and the new one for side 1.
fn prompt(order: &[usize], side: usize) -> String {
    let changed = |&change: &usize| if change == MOVED && side == 1 { "" } else { CHANGES[change][side] };
    let body = order.iter().map(changed).zip(&KEPT[1..]).flat_map(|(changed, &kept)| [changed, kept]);
    let front = [if side == 1 { CHANGES[MOVED][1] } else { "" }, KEPT[0], "Read all of this."];
    Vec::from_iter(front.into_iter().chain(body).filter(|sentence| !sentence.is_empty())).join(" ") + STATE
}

fn has(change: usize, text: &str) -> bool {
    match CHANGES[change] {
        [moved, _] if change == MOVED => text.starts_with(moved),
        [removed, ""] => !text.contains(removed),
        [_, new] => text.contains(new),
    }
}

fn noise(key: impl Hash, seed: u32) -> Draws {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    Stream::new(hasher.finish(), Purpose::Sampling, "", 0).at(seed)
}
