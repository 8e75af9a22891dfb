//! The same actions give the same market, through an environment or in a run.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_agents::policy::Observer;
use prelaunch_core::{Decision, Event, EventKind, Time, VaultId};
use prelaunch_drive::Simulation;
use prelaunch_engine::{Host, Poll};
use prelaunch_market::{Sellers, World, to_eth};
use prelaunch_rl::env::{EnvSpec, Episode, Settings};
use prelaunch_runner::Chain;

use crate::{Written, all, native, now};

#[test]
fn a_script_cohort_with_the_same_actions_gives_the_same_digest_on_either_chain() {
    let written = Written::new(
        r#"
        [cohort.learner]
        vaults = 2
        poll_offset = "aligned"
        agent = "script"
        deposit = 20
        script = [
            { at = "0s", tool = "buy_token", token = "OTTER", spend_pct = 90 },
            { at = "5m", tool = "buy_token", token = "SIGMA", spend_pct = 10 },
            { at = "10m", tool = "sell_token", token = "WAFFLE", spend_pct = 10 },
            { at = "30m", tool = "buy_token", token = "SIGMA", spend_pct = 10 },
            { at = "175m", tool = "sell_token", token = "OTTER", spend_pct = 12.5 },
        ]"#,
    );
    let numbers = |minutes| match minutes {
        0 => [1.0, 0.0, 90.0],
        5 | 30 => [1.0, 2.0, 10.0],
        10 => [2.0, 1.0, 10.0],
        175 => [2.0, 0.0, 12.5],
        _ => [0.0; 3],
    };
    let mut options = native();
    (options.seed, options.out) = (Some(5), Some(written.0.path().join("run")));
    let run = prelaunch_runner::run(&written.path(), &options).unwrap().result;

    for chain in [Chain::Native, Chain::Evm] {
        let mut options = native();
        options.chain = chain;
        let spec = EnvSpec::load(&written.path(), &options, &Settings::default()).unwrap();
        let (mut episode, mut reasons) = (Episode::start(&spec, 5).unwrap(), BTreeSet::new());
        while !episode.is_over() {
            episode.step(all(&episode, numbers(now(&episode) / 60))).unwrap();
            reasons.extend(episode.reports().iter().filter_map(|report| report.reason));
        }
        assert_eq!(episode.digest(), run.digest);
        let guards =
            ["cut_to_launch_cap", "cut_to_price_impact", "insufficient_balance", "not_tradable", "slippage"];
        assert_eq!(Vec::from_iter(reasons), guards);
    }
}

/// Each poll's observation and decision, by vault and time.
struct Log {
    observer: Observer,
    seen: BTreeMap<(VaultId, Time), Vec<f32>>,
    decided: BTreeMap<(VaultId, Time), Decision>,
}

impl Host for Log {
    fn event(&mut self, event: &Event, _: &World) {
        if let EventKind::Decision(decision) = &event.kind {
            self.decided.insert((decision.vault, decision.polled_at), decision.clone());
        }
    }

    fn poll(&mut self, Poll { ticket, .. }: Poll, world: &World) {
        let mut row = vec![0.0; self.observer.width()];
        self.observer.look(world.board());
        self.observer.write(&world.observe(ticket.vault, ticket.number), &mut row);
        self.seen.insert((ticket.vault, world.board().time), row);
    }
}

#[test]
fn learners_that_copy_surrogates_see_and_earn_what_those_did() {
    let written = Written::new(
        r#"
        [cohort.learner]
        vaults = 30
        poll_offset = "aligned"
        sliders.trading_activity = 5
        presale = { share = "50%", total = 1_000_000 }

        [cohort.learner.owners]
        join = [{ from = "0s", to = "0s" }, { from = "0s", to = "1h" }]
        stay = { median = "150m", sigma = 0.5 }
        top_up = { every = "1h", size = "50%" }
        withdraw = { every = "1h", size = "20%" }
        pause = { every = "1h", lasts = "20m" }"#,
    );
    let setup = written.setup(3);
    let observer = Observer::new(&setup.scenario);
    let width = observer.width();
    let mut log = Log { observer, seen: BTreeMap::new(), decided: BTreeMap::new() };
    let mut run = Simulation::new(&setup, Chain::Native).unwrap();
    run.advance(&mut log, Time::NEVER).unwrap();

    let mut episode = written.episode(3);
    let learners: Vec<VaultId> = episode.spec().learners().collect();
    let (mut rewards, mut outcomes) = (vec![0.0; learners.len()], BTreeSet::new());
    while !episode.is_over() {
        let (time, rows) = (Time(now(&episode)), episode.observations());
        for ((&vault, row), report) in learners.iter().zip(rows.chunks(width)).zip(episode.reports()) {
            assert_eq!(report.polled.then_some(row), log.seen.get(&(vault, time)).map(Vec::as_slice));
        }
        let decided: Vec<_> = learners.iter().map(|&vault| log.decided.get(&(vault, time))).collect();
        episode.step(decided.iter().map(|&decision| Some(decision?.action.into())).collect()).unwrap();
        for ((decision, report), sum) in decided.iter().zip(episode.reports()).zip(&mut rewards) {
            assert_eq!(
                report.outcome,
                Some(decision.map_or("not_polled", |decision| decision.outcome.name()))
            );
            outcomes.extend(report.outcome);
            *sum += if report.took_part { report.reward() } else { 0.0 };
        }
    }

    assert_eq!(episode.digest(), run.digest.value());
    assert!(outcomes.is_superset(&["not_polled", "observed", "settled"].into()), "{outcomes:?}");
    let (world, reports) = (run.engine.world(), episode.reports());
    for ((&vault, sum), report) in learners.iter().zip(rewards).zip(reports) {
        let account = world.account(vault);
        assert!((sum - report.profit).abs() < 1e-12, "{sum} is not {}", report.profit);
        if account.status.is_open() {
            let sale = world.joint_sale(Sellers::Cohort(account.cohort)).without_leavers();
            assert!((sum - to_eth(sale.worth(vault).profit())).abs() < 1e-12);
        }
        assert_eq!(
            (report.terminated, report.truncated),
            (!account.status.is_open(), account.status.is_open())
        );
    }
    assert!(reports.iter().any(|report| report.terminated) && reports.iter().any(|report| report.truncated));
}
