//! Vaults that follow fitted rules.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

use std::sync::Arc;

use prelaunch_agents::Profile;
use prelaunch_agents::rules::{PollField, TokenField};
use prelaunch_chain::Backend;
use prelaunch_core::{Action, Event, EventKind, Side, Time};
use prelaunch_engine::{Engine, Host, Policy, Poll};
use prelaunch_market::{Shown, World};
use prelaunch_scenario::Scenario;

fn run(scenario: &str, profile: Profile, host: &mut impl Host) {
    let policy = Policy::Surrogate([Arc::new(profile.clone()), Arc::new(profile)]);
    let mut engine =
        Engine::new(Arc::new(Scenario::parse(scenario).unwrap()), vec![policy], Backend::Native).unwrap();
    engine.advance(host, Time::NEVER).unwrap();
}

struct Compared(usize);

impl Host for Compared {
    fn event(&mut self, _: &Event, _: &World) {}

    fn poll(&mut self, Poll { ticket, .. }: Poll, world: &World) {
        let snapshot = world.snapshot(ticket.vault, ticket.number);
        let both = [
            Shown::live(world, ticket.vault, world.observe(ticket.vault, ticket.number)),
            Shown::stored(&snapshot),
        ];
        let [live, stored] = both.map(|shown| {
            let of_tokens = shown
                .seen
                .board
                .tradable
                .iter()
                .flat_map(|token| TokenField::ALL.iter().map(move |field| field.read(&shown, token)));
            let values = PollField::ALL.iter().map(|field| field.read(&shown)).chain(of_tokens);
            (
                Vec::from_iter(values.map(f64::to_bits)),
                Vec::from_iter(shown.strategies().map(|(_, text)| text)),
            )
        });
        assert_eq!(live, stored);
        self.0 += usize::from(!snapshot.account.positions.is_empty());
    }
}

#[test]
fn a_stand_in_sees_in_a_run_just_what_its_fit_saw_in_a_snapshot() {
    let scenario = "duration = '8h'\nmarket.tokens = ['A', 'B', 'C']\ntoken.C.launch_at = '1h'\nharvest.at = '5h'\n\
                    cohort.crowd = { vaults = 30, strategies = [{ text = 'Go', share = '50%' }, { rule = 'hold_leader', share = '20%' }] }";
    let mut compared = Compared(0);
    run(scenario, Profile::built_in(), &mut compared);
    assert!(compared.0 > 500);
}

#[derive(Default)]
struct Actions(Vec<Action>);

impl Host for Actions {
    fn event(&mut self, event: &Event, _: &World) {
        if let EventKind::Decision(decision) = &event.kind {
            self.0.push(decision.action);
        }
    }

    fn poll(&mut self, _: Poll, _: &World) {}
}

/// It buys B after two observations, and writes "done" as it does. After that note it sells half of what it holds.
const RULES: &str = "
format = 2
[rules]
memory_length = 5
memory_filter = 'all'
impossible = false
follows_rule = 0.0
action = [
    { options = [1, 2], weight = -50.0 },
    { options = [1], when = [{ streak = 'observed', over = 1 }], weight = 100.0 },
    { options = [2], when = [{ noted = { word = 'done', last = 1 }, over = 0 }], weight = 100.0 },
]
notes = [{ word = 'done', rules = [{ options = [1], weight = -50.0 }, { options = [1], when = [{ does = 'buy', over = 0 }], weight = 100.0 }] }]
buy = { token = [{ when = [{ symbol = 'B', over = 0 }], weight = 50.0 }], size = [], sizes = [[[10.0, 1.0]]] }
sell = { token = [], size = [{ options = [1], weight = 50.0 }], sizes = [[[5.0, 1.0]], [[50.0, 1.0]]] }
";

#[test]
fn rules_act_on_the_stand_ins_own_past_actions_and_notes() {
    let profile = Profile::parse(RULES, "rules").unwrap();
    assert_eq!(Profile::parse(&profile.to_toml(), "copy").unwrap(), profile);
    let mut actions = Actions::default();
    run(
        "duration = '40m'\nmarket.tokens = ['A', 'B', 'C']\ncohort.one = { vaults = 1, poll_offset = 'aligned' }",
        profile,
        &mut actions,
    );
    let seen = actions
        .0
        .iter()
        .map(|action| action.trade().map(|trade| (trade.side, trade.token.unwrap().0, trade.spend_pct)));
    let cycle = [None, None, Some((Side::Buy, 1, 10.0)), Some((Side::Sell, 1, 50.0))];
    assert_eq!(Vec::from_iter(seen), cycle.repeat(2));
}

#[test]
fn rules_that_could_not_run_are_refused() {
    for (old, new, cause) in [
        ("options = [1, 2]", "options = [1, 4]", "a rule of `action` names an option that this choice lacks"),
        ("[[[10.0, 1.0]]]", "[]", "`buy.sizes` needs 1 to 64 lists"),
        ("[[[10.0, 1.0]]]", "[[[110.0, 1.0]]]", "at most 100"),
        ("weight = 50.0 }], size", "weight = nan }], size", "a weight of `buy.token`"),
        ("[rules]", "[act]\nbias = 1\n[rules]", "both [rules] and tables of weights"),
        ("streak = ", "strek = ", "is not a profile"),
    ] {
        let error = Profile::parse(&RULES.replace(old, new), "mine.toml").unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
