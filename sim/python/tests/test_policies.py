"""Python functions as cohorts, and episodes as run folders."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import prelaunch

ROOT = Path(__file__).parents[3]
LEARNING = ROOT / "scenarios/learning.toml"
SMALL = {"duration": "2h", "cohort.crowd.vaults": 20}
FAST = {"set": SMALL, "chain": "native"}
CASH_SHARE = 6 + 4 * 11 + 1

pytestmark = [
    pytest.mark.usefixtures("project"),
    pytest.mark.filterwarnings("error", "ignore:one seed|no model made|1 of the 3|every settled|the run begins"),
]


def observe(observations):
    return np.zeros((len(observations), 3))


def chase(observations):
    """It depends on both parts of an observation: it buys the hour's best token while it has cash, or else sells."""
    best = observations[:, 6 + 4 : 6 + 4 * 11 : 11].argmax(axis=1)
    return np.column_stack([np.where(observations[:, CASH_SHARE] > 0.3, 1, 2), best, np.full(len(best), 40)])


def play(env, policy, seed):
    observations, info = env.reset_arrays(seed)
    while env.agents:
        observations, *_, info = env.step_arrays(policy(observations))
    return info["profit"]


def test_a_policy_in_a_run_does_what_it_does_in_an_environment(cli):
    env = prelaunch.parallel_env(LEARNING, **FAST)
    profit = play(env, chase, 3).sum()
    run = prelaunch.run(LEARNING, policies={"learner": chase}, seed=3, set=SMALL)
    assert run.digest == env.digest
    assert run.data["cohorts"]["learner"]["metrics"]["owner_profit_eth"] == pytest.approx(profit, abs=1e-12) != 0
    assert run.data["agents"]["learner"] == {"kind": "policy", "vaults": 4, "policy": "chase"}
    assert "A function of the user" in run.report.read_text()
    assert {row["agent"] for row in prelaunch.trace(run, vault="learner")} == {"policy"}
    cli("audit", str(run.folder))


def test_a_cohort_keeps_its_timetable_and_its_paused_vaults_are_not_asked():
    owners = {"join": {"from": "0s", "to": "30m"}, "actions": [{"at": "1h", "action": "pause", "share": "50%"}]}
    settings, sizes = {"cohort.crowd.vaults": 400, "cohort.crowd.owners": owners}, []

    def buy_once(observations):
        sizes.append(len(observations))
        return np.where(observations[:, [6 + 2 * 11 + 1]] == 1, [1, 1, 10], 0)

    script = {"agent": "script", "script": [{"at": "0s", "tool": "buy_token", "token": "WAFFLE", "spend_pct": 10}]}
    scripted = prelaunch.run("market.toml", set=settings | {"cohort.crowd": script}, chain="native")
    run = prelaunch.run("market.toml", set=settings, policies={"crowd": buy_once}, chain="native")
    assert run.digest == scripted.digest
    assert sum(sizes) == run.data["cohorts"]["crowd"]["decisions"] and max(sizes) > 1


def test_a_comparison_has_a_variant_for_each_policy_and_checks_a_random_one_on_the_evm():
    random = np.random.default_rng(0)
    policies = {"observing": observe, "random": lambda rows: random.integers([3, 4, 101], size=(len(rows), 3))}
    measured = SMALL | {"experiment.primary": "owner_profit_eth", "experiment.cohort": "learner"}
    result = prelaunch.compare(LEARNING, policies={"learner": policies}, set=measured, seeds=6, chain="native")
    (primary,) = (row for row in result.to_dicts() if row["family"] == "primary")
    assert (primary["variant"], primary["baseline_mean"], primary["verdict"]) == ("random", 0, "lower")
    assert result.data["cross_checked_seed"] == 1
    assert result.data["decision"]["next"].startswith("prelaunch.compare(..., seeds=10, set={..., ")


def test_a_variant_that_names_its_agent_keeps_it():
    Path("both.toml").write_text('extends = "market.toml"\n[variant.idle]\ncohort.crowd.agent = "script"\n')
    result = prelaunch.compare("both.toml", policies={"crowd": observe}, seeds=2, chain="native")
    kinds = {variant: agents["crowd"]["kind"] for variant, agents in result.data["agents"].items()}
    assert kinds == {"usual": "policy", "dear": "policy", "idle": "script"}


def test_a_sweep_adds_the_learner_that_an_environment_would():
    def buy(observations):
        return np.tile([1, 0, 50], (len(observations), 1))

    axis = {"sweep.market.pool_eth": [20, 50]}
    sweep = prelaunch.sweep("market.toml", policies={"learner": buy}, set=axis, seeds=2, chain="native")
    env = prelaunch.parallel_env("market.toml", 1, set={"market.pool_eth": 20}, chain="native")
    play(env, buy, 1)
    assert len(sweep.data["runs"]) == 8 and sweep.data["runs"][0]["digest"] == env.digest


def test_a_policy_can_stand_beside_fitted_agents():
    settings = {"cohort.crowd.vaults": 20, "duration": "1h"}
    arguments = {"set": settings, "seeds": 8, "chain": "native", "offline": True, "cross_check": False}
    with pytest.warns(prelaunch.PrelaunchWarning):
        result = prelaunch.compare(ROOT / "scenarios/fee-note.toml", policies={"learner": observe}, **arguments)
    assert result.data["fits"] and all(run["digest"] for run in result.data["runs"])


@pytest.mark.parametrize("command", ["run", "compare", "sweep"])
def test_no_result_is_reused_for_a_function_that_now_acts_otherwise(command, files):
    size = [10]

    def call(**arguments):
        seeds = {} if command == "run" else {"seeds": 2}
        policies = {"crowd": lambda rows: np.tile([1, 0, size[0]], (len(rows), 1))}
        result = getattr(prelaunch, command)("market.toml", policies=policies, chain="native", **seeds, **arguments)
        return [run["digest"] for run in result.data.get("runs", [result.data])]

    first = call(out="kept")
    assert call(out="kept") == call() == first
    stored, size[0] = files("kept"), 11
    assert not set(call()) & set(first)
    with pytest.raises(prelaunch.InputError, match="a policy that acted otherwise"):
        call(out="kept")
    assert files("kept") == stored


def test_an_interrupted_comparison_keeps_no_run_of_the_earlier_policy():
    calls = []

    def failing(observations):
        calls.append(None)
        if len(calls) == 31:
            raise ZeroDivisionError("my own")
        return chase(observations) if len(calls) < 31 else observe(observations)

    arguments = {"set": SMALL, "seeds": 2, "chain": "native", "out": "result"}
    with pytest.raises(ZeroDivisionError, match="my own"):
        prelaunch.sweep(LEARNING, policies={"learner": failing}, **arguments)
    assert len(calls) == 31 and Path("result/runs/setting-1/seed-1/summary.json").exists()
    sweep = prelaunch.sweep(LEARNING, policies={"learner": failing}, **arguments)
    assert {row["tool"] for row in prelaunch.trace("result/runs/setting-1/seed-1", vault="learner")} == {
        "record_observation"
    }
    assert not sweep.reused


def test_a_folder_repeats_its_run_without_the_function_and_no_other_run(cli):
    run = prelaunch.run(LEARNING, policies={"learner": chase}, set=SMALL | {"trace": "none"}, chain="native", out="a")
    shutil.move("a", "moved")
    assert prelaunch.run("moved/scenario.toml", set={"trace": "full"}, chain="native").digest == run.digest
    for change in ["--seed=2", "--set=market.fee=1%"]:
        assert "what its policy did in another run" in cli("run", "moved/scenario.toml", change, exits=2).stderr
    again = prelaunch.run("moved/scenario.toml", policies={"learner": observe}, chain="native")
    assert again.data["cohorts"]["learner"]["outcomes"]["settled"] == 0
    with pytest.raises(prelaunch.InputError, match="only the actions that its policy took"):
        prelaunch.gym_env("moved/scenario.toml", cohort="crowd", set={"cohort.crowd.vaults": 1})
    prelaunch.gym_env("moved/scenario.toml").reset()

    actions = Path("moved/actions.jsonl.zst")
    actions.write_bytes(actions.read_bytes()[:-9])
    assert "actions.jsonl.zst" in cli("export", "moved", "--format=transitions", "--out=rows", exits=2).stderr


@pytest.mark.parametrize("trace", ["full", "none"])
def test_a_policys_run_is_exported_and_forked(trace):
    run = prelaunch.run(LEARNING, policies={"learner": chase}, set=SMALL | {"trace": trace}, chain="native")
    steps = prelaunch.export(run, "transitions", cohorts="learner", out="steps").to_pandas()
    proposed = np.column_stack([steps.tool.map({"buy_token": 1, "sell_token": 2}), steps.spend_pct])
    assert np.array_equal(chase(np.stack(steps.observation))[:, [0, 2]], proposed)
    pairs = prelaunch.export(run, "preference", sample=5, out="pairs").to_pandas()
    assert set(zip(pairs.agent, pairs.replayed_vaults, strict=True)) == {("policy", 3)}


@pytest.mark.parametrize(
    ("policies", "arguments", "message"),
    [
        ({"learner": lambda rows: np.zeros(3)}, {}, r"gave shape \(3,\), and must give shape \(4, 3\)"),
        ({"learner": lambda rows: None}, {}, "gave None"),
        ({"learner": lambda rows: ["buy"] * 4}, {}, "must give numbers"),
        ({"learner": lambda rows: [[0, 0, 0]] * 3 + [[1, 4, 5]]}, {}, "at 0s of seed 1: in row 3, the token is 4"),
        ({"learner": lambda rows: np.full((4, 3), np.nan)}, {}, "the tool is NaN"),
        ({"lerner": observe}, {}, "did you mean `learner`"),
        ({"learner": 5}, {}, "must be a function"),
        ({"learner": "no.such:act"}, {}, "module:function"),
        ({"learner": {}}, {}, "has no function"),
        (observe, {}, "a dict of functions by cohort"),
        ({"learner": observe}, {"set": {"cohort.learner.agent": "script"}}, "would drive nothing"),
        (None, {"set": {"cohort.learner.agent": "policy"}}, "needs a policy"),
    ],
)
def test_a_bad_policy_is_explained(policies, arguments, message):
    with pytest.raises(prelaunch.InputError, match=message):
        prelaunch.run(LEARNING, policies=policies, chain="native", **arguments)


def test_what_policies_cannot_go_with_is_refused():
    with pytest.raises(prelaunch.InputError, match="the variant `cheap`, which the scenario lacks"):
        prelaunch.compare("market.toml", policies={"crowd": {"usual": observe, "cheap": observe}})
    with pytest.raises(prelaunch.InputError, match="neither `ray` nor `shard`"):
        prelaunch.sweep("market.toml", policies={"crowd": observe}, seeds=2, shard="1/2")
    with pytest.raises(prelaunch.InputError, match="`learner` learns"):
        prelaunch.gym_env(LEARNING, policies={"learner": observe})


def test_a_frozen_opponent_plays_as_it_does_in_a_run_and_is_saved(cli):
    env = prelaunch.parallel_env(LEARNING, policies={"crowd": chase}, **FAST)
    play(env, chase, 2)
    run = prelaunch.run(LEARNING, policies={"crowd": chase, "learner": chase}, seed=2, **FAST)
    saved = env.save("episode")
    assert saved.digest == env.digest == run.digest and saved.metrics == run.metrics and saved.report.exists()
    cli("audit", "episode")
    assert prelaunch.run("episode/scenario.toml").digest == run.digest


def test_a_restored_episode_meets_the_opponent_of_its_new_environment():
    def opposed_by(policy):
        return prelaunch.gym_env(LEARNING, policies={"crowd": lambda rows: policy(rows)}, **FAST)

    def fail(_):
        raise KeyError("my own")

    env, other = opposed_by(observe), opposed_by(fail)
    env.reset(seed=1)
    other.restore(env.snapshot())
    with pytest.raises(KeyError, match="my own"):
        other.step([0, 0, 0])
    with pytest.raises(prelaunch.InputError, match="the episode is over"):
        other.step([0, 0, 0])
    with pytest.raises(prelaunch.InputError, match="the policy of `crowd` failed"):
        other.save("episode")


def test_a_short_episode_is_saved_as_far_as_it_went(cli, files):
    draws = {"market.fee": {"min": "1%", "max": "3%"}, "cohort.crowd.weights.act.bias": {"min": -2, "max": -1}}
    env = prelaunch.parallel_env(LEARNING, randomize=draws, start_at="1h", max_steps=5, **FAST)
    env.reset(seed=4)
    with pytest.raises(prelaunch.InputError, match="no step"):
        env.save("episode")
    profit = play(env, chase, 4)
    with pytest.warns(prelaunch.PrelaunchWarning, match="`number` under 12 are observations that nobody chose"):
        saved = env.save("episode")
    assert (saved.data["duration"], saved.data["seed"]) == (env.time, 4) == (85 * 60, 4)
    traded = {row["time"] for row in prelaunch.trace(saved, vault="learner") if row["tool"] != "record_observation"}
    assert traded == set(range(3600, env.time, 300))
    assert saved.data["cohorts"]["learner"]["metrics"]["owner_profit_eth"] == pytest.approx(profit.sum(), rel=0.1)
    cli("audit", "episode")
    assert prelaunch.run("episode/scenario.toml", chain="native").digest == saved.digest

    stored = files("episode")
    assert env.save("episode").reused
    play(env, observe, 4)
    with pytest.raises(prelaunch.InputError, match="episode"):
        env.save("episode")
    assert files("episode") == stored


@pytest.mark.parametrize("settings", [{}, {"quotes": {}}])
def test_a_text_episode_is_saved_with_its_words(cli, settings):
    env = prelaunch.gym_env(LEARNING, mode="text", set={"duration": "15m"} | settings, chain="native")
    env.reset(seed=1)
    env.step(json.dumps({"tool": "buy_token", "token": "OTTER", "spend_pct": 5, "content": "It rises."}))
    env.step("Hmm.")
    env.step(json.dumps({"tool": "record_observation", "content": "Quiet."}))
    saved = env.save("episode")
    rows = [(row["outcome"], row["content"]) for row in prelaunch.trace(saved, vault="learner")]
    assert rows == [
        ("rejected" if settings else "settled", "It rises."),
        ("invalid_reply", "Hmm."),
        ("observed", "Quiet."),
    ]
    assert saved.digest == env.digest == prelaunch.run("episode/scenario.toml").digest
    cli("audit", "episode")
    last = prelaunch.export(saved, "trl", out="rows").to_pandas().iloc[-1]
    assert '"content": "Quiet."' in last.completion[0]["content"]
