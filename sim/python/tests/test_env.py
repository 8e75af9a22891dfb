"""The environments, as their users call them. Their market's rules are tested in sim/rl/tests/env."""

import json
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test

import prelaunch

ROOT = Path(__file__).parents[3]
CROWD = ROOT / "scenarios/crowd.toml"
SMALL = {"duration": "1h", "cohort.crowd.vaults": 20}
RESTLESS = SMALL | {
    "cohort.learner.owners": {
        "join": {"from": "0s", "to": "10m"},
        "stay": {"median": "50m", "sigma": 0.5},
        "pause": {"every": "20m", "lasts": "10m"},
    }
}
PARTS = [f"reward_{part}" for part in ("fees", "price_impact", "harvest", "spot", "exit_cost")]
OBSERVE, BUY = (0, 0, 0), (1, 0, 50)

# The libraries' checks say much of what they find in warnings.
pytestmark = pytest.mark.filterwarnings("error")
modes = pytest.mark.parametrize("mode", ["numeric", "text"])


def single(settings=SMALL, **arguments):
    return prelaunch.gym_env(CROWD, set=settings, chain="native", **arguments)


def many(vaults, settings=SMALL, **arguments):
    return prelaunch.parallel_env(CROWD, vaults, set=settings, chain="native", **arguments)


def finish(env, first=OBSERVE):
    steps = [env.step(first)]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(OBSERVE))
    return steps


@modes
def test_gymnasiums_checks_pass(mode):
    check_env(single(mode=mode))


@modes
@pytest.mark.parametrize("settings", [SMALL, RESTLESS])
def test_pettingzoos_checks_pass(mode, settings):
    parallel_api_test(many(5, settings, mode=mode))
    parallel_seed_test(lambda: many(5, settings, mode=mode))


def test_a_path_is_the_only_argument_needed():
    env = prelaunch.gym_env(str(CROWD))
    observation, _ = env.reset()
    assert len(observation) == len(env.observation_columns) == 18 + 16 * len(env.tokens)
    assert env.step(BUY)[4]["outcome"] == "settled"
    env = prelaunch.parallel_env(CROWD)
    assert list(env.reset()[0]) == env.agents == ["learner/0", "learner/1"]


def test_an_episode_is_the_run_of_a_script_with_its_actions(tmp_path):
    script = [{"at": "0s", "tool": "buy_token", "token": "OTTER", "spend_pct": 50}]
    cohort = {"vaults": 1, "poll_offset": "aligned", "agent": "script", "script": script}
    with pytest.warns(prelaunch.PrelaunchWarning, match="adds a cohort"):
        run = prelaunch.run(CROWD, set=SMALL | {"cohort.learner": cohort}, seed=4, out=tmp_path / "run")
    env = prelaunch.gym_env(CROWD, set=SMALL)
    env.reset(seed=4)
    steps = finish(env, BUY)
    assert (env.digest, env.time // 60) == (run.digest, 60)
    # The deposit is one ETH, so the run's return is one more than the profit.
    profit = run.data["cohorts"]["learner"]["metrics"]["median_return"] - 1
    assert profit != 0
    assert sum(step[1] for step in steps) == pytest.approx(profit, abs=1e-9) == steps[-1][4]["profit"]
    assert [step[2:4] for step in steps] == [(False, False)] * 11 + [(False, True)]
    assert steps[0][4]["reward_fees"] == pytest.approx(-0.5 * 0.023, rel=0.01)
    for _, reward, _, _, info in steps:
        assert reward == pytest.approx(sum(info[part] for part in PARTS), abs=1e-15)


def test_many_learners_who_buy_one_token_earn_nothing_by_raising_its_price():
    idle_crowd = SMALL | {"cohort.crowd.agent": "script", "cohort.learner.slippage": "50%"}
    env, earned = many(1000, idle_crowd), np.zeros(1000)
    env.reset_arrays(seed=1)
    while env.agents:
        _, rewards, *_, info = env.step_arrays(np.tile([1, 0, 100], (1000, 1)))
        earned += rewards
    assert earned == pytest.approx(info["profit"], abs=1e-9)
    # Each has one ETH, and pays a fee on the way in and on the way out.
    assert earned.sum() == pytest.approx(1000 * (0.977**2 - 1), abs=4)


@pytest.mark.parametrize("make", [single, lambda: many(2)])
def test_a_seed_repeats_and_reset_goes_on_to_fresh_ones(make):
    def seeds(first):
        env = make()
        env.reset(seed=first)
        return [env.episode_seed] + [(env.reset(), env.episode_seed)[1] for _ in range(3)]

    assert seeds(1) == seeds(1) and seeds(1)[0] == 1
    assert len({*seeds(1), *seeds(2), *seeds(None), *seeds(None)}) == 16


def test_dicts_and_arrays_say_the_same():
    by_name, by_row, random = many(12, RESTLESS), many(12, RESTLESS), np.random.default_rng(0)
    names, outcomes = by_name.possible_agents, set()
    assert np.array_equal(list(by_name.reset(seed=2)[0].values()), by_row.reset_arrays(2)[0])
    while live := by_name.agents:
        actions = random.integers([3, 2, 101], size=(12, 3))
        *dicts, infos = by_name.step({name: actions[names.index(name)] for name in live})
        *arrays, info = by_row.step_arrays(actions)
        assert by_name.agents == by_row.agents and all(list(each) == live for each in [*dicts, infos])
        for row, name in enumerate(names):
            if name in live:
                assert all(np.array_equal(each[name], array[row]) for each, array in zip(dicts, arrays, strict=True))
                assert infos[name] == {key: column[row] for key, column in info.items()}
                assert dicts[0][name] in by_name.observation_space(name)
            else:
                assert (arrays[1][row], arrays[2][row]) == (0, True)
        outcomes |= set(info["outcome"])
    assert outcomes == {"observed", "settled", "rejected", "not_polled"}
    assert arrays[2].any() and arrays[3].any() and (arrays[2] != arrays[3]).all()


def test_an_action_may_take_any_usual_form():
    env, digests = single(), set()
    strided = np.array([1, 9, 0, 9, 50])[::2]
    arrays = [np.array(BUY, kind) for kind in ("i8", "i4", "u1", "f4", "f8", ">i8")]
    for action in [BUY, list(BUY), strided, {"tool": np.int64(1), "token": 0, "spend_pct": np.array(50.0)}, *arrays]:
        env.reset(seed=1)
        assert env.step(action)[4]["outcome"] == "settled"
        digests.add(env.digest)
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"learner/0": BUY}, "`learner/1` is polled, and has no action"),
        ({"learner/0": BUY, "learner/1": BUY, "crowd/1": BUY}, "there is no agent 'crowd/1'"),
        ({"learner/0": BUY, "learner/1": (3, 0, 5)}, "`learner/1`: the tool is 3"),
        ({"learner/0": BUY, "learner/1": (1, 12, 5)}, "the token is 12, and must be a whole number from 0 to 11"),
        ({"learner/0": BUY, "learner/1": (1, 0, np.nan)}, "spend_pct is NaN"),
        ({"learner/0": BUY, "learner/1": np.zeros(4)}, "is not three numbers"),
        ({"learner/0": BUY, "learner/1": "buy"}, "is not three numbers"),
        ({"learner/0": BUY, "learner/1": None}, "is not three numbers"),
        (np.zeros((2, 3)), "use `step_arrays`"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(actions, message):
    env, untouched = many(2), many(2)
    env.reset(seed=1), untouched.reset(seed=1)
    with pytest.raises(prelaunch.InputError, match=message):
        env.step(actions)
    good = dict.fromkeys(env.agents, BUY)
    assert data_equivalence(env.step(good), untouched.step(good), exact=True)


def test_misuse_is_explained():
    env, text = many(2), many(2, mode="text")
    for call, message in [
        (lambda: env.step({}), "call `reset` first"),
        (env.snapshot, "call `reset` first"),
        (lambda: env.reset(seed=-1), "`seed`"),
        (lambda: single().reset(seed=1.5), "`seed`"),
        (lambda: env.step_arrays(np.zeros((3, 3))), r"shape \(2, 3\), not \(3, 3\)"),
        (lambda: env.step_arrays({"learner/0": BUY}), "array of numbers"),
        (lambda: env.restore(None), "what `snapshot"),
        (text.reset_arrays, 'mode="numeric"'),
        (lambda: many(0), "`vaults`"),
        (lambda: many(2, mode="words"), "`mode`"),
        (lambda: many(2, {"seed": 3}), "give it to `reset`"),
        (lambda: prelaunch.gym_env(ROOT / "absent.toml"), "absent.toml"),
        (lambda: prelaunch.gym_env(ROOT / "scenarios/fee-note-live.toml"), "`pilot` needs a model"),
        (lambda: prelaunch.gym_env(ROOT / "scenarios/fee-note.toml"), "`crowd` is still to be fitted"),
    ]:
        with pytest.raises(prelaunch.InputError, match=message):
            call()
    with pytest.warns(prelaunch.PrelaunchWarning, match="cut from 20 vaults to 1"):
        single(cohort="crowd")


def test_a_fitted_crowd_can_be_had_from_its_run_folder(tmp_path):
    settings = {"cohort.crowd.vaults": 20}
    with pytest.warns(prelaunch.PrelaunchWarning):
        run = prelaunch.run(ROOT / "scenarios/fee-note.toml", set=settings, chain="native", offline=True, out=tmp_path)
    env = prelaunch.gym_env(run.folder / "scenario.toml", chain="native")
    env.reset(seed=1)
    assert len(finish(env)) == 36


def test_a_snapshot_can_be_restored_many_times_and_in_a_like_environment():
    env, twin = single(), single()
    env.reset(seed=1)
    observation, *_, info = env.step(BUY)
    snapshot = env.snapshot()
    held = finish(env)
    assert data_equivalence(env.restore(snapshot), (observation, info), exact=True)
    assert finish(env, (2, 0, 100))[-1][4]["profit"] != held[-1][4]["profit"]
    twin.restore(snapshot)
    assert data_equivalence(finish(twin), held, exact=True)
    with pytest.raises(prelaunch.InputError, match="another scenario"):
        single(SMALL | {"market.fee": "1%"}).restore(snapshot)


def test_restoring_brings_back_the_agents_of_the_time():
    env = many(12, RESTLESS)
    env.reset(seed=2)
    while len(env.agents) == 12:
        env.step(dict.fromkeys(env.agents, OBSERVE))
    snapshot, agents = env.snapshot(), env.agents
    env.reset()
    assert 0 < len(agents) < 12 and list(env.restore(snapshot)[0]) == env.agents == agents


def test_text_is_a_chat_request_and_a_reply_in_any_form():
    env = single(mode="text", invalid_penalty=0.5)
    request, _ = env.reset(seed=1)
    assert request.keys() == {"messages", "tools"} and "OTTER" in request["messages"][-1]["content"]
    call = {"name": "buy_token", "arguments": {"token": "OTTER", "spend_pct": 50}}
    text = f"<think>\ud800 Cheap.</think><tool_call>{json.dumps(call)}</tool_call>"
    message = {"role": "assistant", "tool_calls": [{"type": "function", "function": call}]}
    snapshot, numeric = env.snapshot(), single()
    numeric.reset(seed=1)
    expected = numeric.step(BUY)[1:]
    for completion in [text, message, [message], {"choices": [{"message": message}]}]:
        env.restore(snapshot)
        assert env.step(completion)[1:] == expected

    cut_off = {"choices": [{"message": message, "finish_reason": "length"}]}
    for completion, reason in [("Buy OTTER!", "no_call"), ("", "empty"), (cut_off, "cut_off")]:
        env.restore(snapshot)
        _, reward, _, _, info = env.step(completion)
        assert (reward, info["penalty"], info["profit"]) == (-0.5, -0.5, 0)
        assert (info["outcome"], info["reason"]) == ("invalid_reply", reason)
    for completion in [BUY, None, np.array(BUY)]:
        with pytest.raises(prelaunch.InputError, match="completion"):
            env.step(completion)


def test_a_cohort_with_a_model_keeps_its_prompt_and_its_form_of_reply():
    scenario = ROOT / "scenarios/fee-note-live.toml"
    env = prelaunch.parallel_env(scenario, cohort="pilot", mode="text", chain="native", set={"cohort.crowd.vaults": 5})
    requests, _ = env.reset(seed=1)
    assert len(requests) == 5 and requests["pilot/4"].keys() == {"messages", "response_format"}
    reply = json.dumps({"tool": "buy_token", "token": "OTTER", "spend_pct": 5})
    assert env.step(dict.fromkeys(env.agents, reply))[4]["pilot/4"]["outcome"] == "settled"


def test_environments_can_be_pickled_and_vectorised():
    env = pickle.loads(pickle.dumps(many(3)))
    assert len(env.reset(seed=1)[0]) == 3
    vector = gymnasium.vector.SyncVectorEnv([lambda: pickle.loads(pickle.dumps(single()))] * 2)
    vector.reset(seed=1)
    ends = [vector.step(np.array([BUY, OBSERVE]))[3].all() for _ in range(14)]
    assert np.flatnonzero(ends).tolist() == [11]


def test_other_threads_run_during_a_step():
    """With so long a switch interval, a thread gets the GIL only if the one that has it lets go."""
    paused = {"actions": [{"at": "1m", "action": "pause"}]}
    env = single({"duration": "4h", "cohort.learner.owners": paused})
    env.reset(seed=1)
    # The first use of an array from Rust lets go of the GIL for its own reasons.
    snapshot = env.snapshot()
    env.step(OBSERVE), env.restore(snapshot)
    ticks, stop, interval = [], threading.Event(), sys.getswitchinterval()

    def tick():
        while not stop.is_set():
            ticks.append(None)
            time.sleep(0.0001)

    thread = threading.Thread(target=tick)
    sys.setswitchinterval(60)
    try:
        thread.start()
        before = len(ticks)
        env.step(OBSERVE)
        during = len(ticks) - before
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)
    assert during > 0


@pytest.mark.parametrize(
    ("script", "arguments", "expected"),
    [
        ("sim/python/examples/train.py", "--generations 1 --test-seeds 2", "\n  trained  "),
        ("benches/envs/policies.py", "--vaults 20 --hours 2 --repeats 1", "compare, spread polls"),
        ("benches/envs/speed.py", "--vaults 20 --hours 2 --repeats 1 --chain native", "native  step_arrays"),
    ],
)
def test_the_scripts_run_to_their_end(project, script, arguments, expected):
    """Their verdicts need their full size, so only a failure to reach one counts here."""
    command = [sys.executable, "-W", "ignore::UserWarning", ROOT / script, *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert expected in done.stdout and not done.stderr
