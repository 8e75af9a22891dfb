"""How episodes vary, and the conventions of Gymnasium and PettingZoo."""

import pickle
import shutil
from datetime import timedelta
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test
from pettingzoo.test.state_test import test_parallel_env as check_state

import prelaunch

ROOT = Path(__file__).parents[3]
LEARNING = ROOT / "scenarios/learning.toml"
SMALL = {"duration": "2h", "cohort.crowd.vaults": 20}
DRAWS = {
    "market.fee": ["1%", "5%"],
    "market.pool_eth": {"min": 20, "max": 80},
    "cohort.crowd.vaults": {"min": 10, "max": 12},
    "cohort.crowd.slippage": {"min": "5%", "max": "20%"},
    "cohort.crowd.weights.choice.buy_row": {"min": -0.5, "max": 0.5},
    "harvest.at": {"min": "30m", "max": "1h"},
}
OBSERVE, BUY = (0, 0, 0), (1, 0, 50)

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("error")]


def single(settings=SMALL, **arguments):
    return prelaunch.gym_env(LEARNING, set=settings, chain="native", **arguments)


def finish(env, first=OBSERVE):
    steps = [env.step(first)]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(OBSERVE))
    return steps


def test_draws_cover_their_ranges_evenly_and_follow_from_the_seed():
    env, fewer = single(randomize=DRAWS), single(randomize={"market.pool_eth": DRAWS["market.pool_eth"]})
    drawn = [env.reset(seed=seed)[1]["settings"] for seed in range(300)]
    assert drawn[7] == env.reset(seed=7)[1]["settings"] and drawn[7].keys() == DRAWS.keys()
    assert fewer.reset(seed=7)[1]["settings"] == {"market.pool_eth": drawn[7]["market.pool_eth"]}
    values = {key: np.array([each[key] for each in drawn]) for key in DRAWS}
    assert (values["market.fee"] == "1%").mean() == pytest.approx(0.5, abs=0.1)
    assert np.bincount(values["cohort.crowd.vaults"])[10:] == pytest.approx([100] * 3, abs=30)
    assert np.quantile(values["market.pool_eth"], [0, 0.25, 0.75, 1]) == pytest.approx([20, 35, 65, 80], abs=4)
    assert len(set(values["market.pool_eth"])) == 300


def test_an_episode_is_the_market_of_its_settings():
    env = single(randomize=DRAWS)
    observation, info = env.reset(seed=5)
    assert observation[env.observation_columns.index("market.fee")] == pytest.approx(
        int(info["settings"]["market.fee"][0]) / 100
    )
    steps = finish(env, BUY)
    assert steps[-1][4]["settings"] == info["settings"]
    fixed, given = single(SMALL | info["settings"]), single()
    fixed.reset(seed=5)
    assert given.reset(seed=5, options={"set": info["settings"]})[1]["settings"] == info["settings"]
    finish(fixed, BUY), finish(given, BUY)
    assert fixed.digest == given.digest == env.digest
    assert given.reset(seed=5)[1]["settings"] == {}
    finish(given, BUY)
    assert given.digest != env.digest
    assert env.reset(seed=5, options={"set": {"market.fee": "10%"}})[1]["settings"] == info["settings"] | {
        "market.fee": "10%"
    }


def test_a_snapshot_keeps_its_settings_and_its_tokens():
    env = single(randomize={"market.tokens": [["A", "B", "C", "D"], ["D", "C", "B", "A"]]})
    opening, snapshot, tokens = env.reset(seed=1), env.snapshot(), env.tokens
    while env.tokens == tokens:
        env.reset()
    assert env.tokens == tokens[::-1]
    assert data_equivalence(env.restore(snapshot), opening, exact=True) and env.tokens == tokens


def test_any_python_float_is_a_setting():
    env, random = single(), np.random.default_rng(0)
    for _ in range(50):
        deposit, fee = random.uniform(1e-3, 1e-2), random.uniform(1, 5)
        settings = {"cohort.learner.deposit": deposit, "market.fee": f"{fee}%", "market.pool_eth": np.float32(fee * 9)}
        observation = dict(zip(env.observation_columns, env.reset(options={"set": settings})[0], strict=True))
        assert (observation["market.fee"], observation["vault.value"]) == pytest.approx(
            (fee / 100, np.log10(deposit) / 6)
        )


def test_a_short_episode_is_a_piece_of_the_long_one():
    held = SMALL | {"cohort.learner.holdings": {"WAFFLE": 10_000}}
    whole, short = single(held), single(held, start_at=timedelta(minutes=58), max_steps=4)
    whole.reset(seed=2)
    before = [whole.step(OBSERVE) for _ in range(12)]
    assert before[-1][4]["profit"] != 0
    assert np.array_equal(short.reset(seed=2)[0], before[-1][0]) and short.time == 3600
    steps, expected = finish(short, BUY), finish(whole, BUY)[:4]
    assert [step[2:4] for step in steps] == [(False, False)] * 3 + [(False, True)]
    assert data_equivalence([step[:2] for step in steps], [step[:2] for step in expected])
    assert steps[-1][4]["profit"] == pytest.approx(sum(step[1] for step in steps), abs=1e-15)
    short.reset(options={"start_at": "110m", "max_steps": 9})
    assert len(finish(short)) == 2


def test_the_start_can_be_drawn():
    env = single(start_at={"min": "30m", "max": "45m"})
    assert {(env.reset(seed=seed), env.time // 60)[1] for seed in range(40)} <= {30, 35, 40, 45}
    assert len({(env.reset(seed=seed), env.time)[1] for seed in range(40)}) >= 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"randomize": {"market.fe": ["1%"]}}, "did you mean `fee`"),
        ({"randomize": {"market.fee": ["1%", "200%"]}}, 'cannot draw market.fee="200%"'),
        ({"randomize": {"market.fee": [0.01, 0.05]}}, "needs a unit"),
        ({"randomize": {"market.fee": []}}, "has no values"),
        ({"randomize": {"market.pool_eth": {"min": 9, "max": 5}}}, "is below `min`"),
        ({"randomize": {"seed": [1, 2]}}, "cannot be drawn"),
        ({"randomize": {"cohort.learner.vaults": [1, 2]}}, "number of learners, 1"),
        ({"randomize": {"market.tokens": [["A", "B"]]}}, "and of tokens, 4"),
        ({"randomize": {"cohort.learner.poll_offset": ["spread"]}}, "cannot change its `agent` or its `poll_offset`"),
        ({"randomize": {"cohort.crowd.weights.act.bais": [1]}}, "did you mean `bias`"),
        ({"randomize": ["market.fee"]}, "`randomize` takes a dict"),
        ({"start_at": "2h"}, "the last poll is at 1h 55m"),
        ({"start_at": 30}, "needs a unit"),
        ({"max_steps": 0}, "`max_steps`"),
        ({"render_mode": "rgb_array"}, "`render_mode`"),
        ({"turn_prompt": "market.toml"}, 'needs mode="conversation"'),
    ],
)
def test_bad_arguments_are_refused_before_any_episode(arguments, message):
    with pytest.raises(prelaunch.InputError, match=message):
        single(**arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"market.fee": "1%"}, "no option 'market.fee'"),
        ({"set": {"market.fe": "1%"}}, "did you mean `fee`"),
        ({"set": {"seed": 3}}, "give it to `reset`"),
        ({"start_at": "9h"}, "the last poll"),
    ],
)
def test_bad_options_leave_the_episode_as_it_was(options, message):
    for env in single(), prelaunch.parallel_env(LEARNING, set=SMALL, chain="native"):
        env.reset(seed=1)
        with pytest.raises(prelaunch.InputError, match=message):
            env.reset(seed=2, options=options)
        assert env.episode_seed == 1


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="'randomise'"):
        single(randomise={})


def test_no_file_is_read_again_by_an_episode_or_a_pickle(monkeypatch):
    folder = Path("mine")
    shutil.copytree(ROOT / "scenarios", folder)
    for name, text in {
        "a.md": "Say A. {% include 'part.md' %}",
        "b.md": "Say B. {% include 'part.md' %}",
        "part.md": "{{ strategies[0].text }} Fee {{ market.fee_pct }}",
        "owners.csv": "text\nBe bold.\n",
        "agent.py": "",
        "calm.toml": "format = 1\n[act]\nbias = -1",
        "mine.toml": """extends = "learning.toml"
            cohort.crowd.profile = "calm.toml"
            cohort.learner = { agent = "llm", model = "m", strategies_from = { file = "owners.csv", text = "text" } }
            model.m = { url = "http://localhost", name = "m" }
            model.p = { command = ["python3", "agent.py"], watch = ["agent.py"] }""",
    }.items():
        (folder / name).write_text(text)
    draws = {"cohort.learner.prompt": ["mine/a.md", "mine/b.md"], "market.fee": ["1%", "5%"]}
    env = prelaunch.gym_env("mine/mine.toml", mode="text", set=SMALL, chain="native", randomize=draws)

    def episodes(env):
        return [(env.reset(seed=seed), env.step("")[1:], env.digest) for seed in range(8)]

    expected, pickled = episodes(env), pickle.dumps(env)
    assert {episode[0][0]["messages"][0]["content"][:15] for episode in expected} == {
        "Say A. Be bold.",
        "Say B. Be bold.",
    }
    shutil.rmtree(folder)
    monkeypatch.chdir(ROOT)
    assert episodes(env) == episodes(pickle.loads(pickled)) == expected


def test_a_pickle_of_the_first_release_still_loads():
    env, old = single(), object.__new__(prelaunch.envs.Recipe)
    fields = ["scenario", "vaults", "mode", "cohort", "invalid_penalty", "sets", "variant", "chain"]
    old.__dict__.update({name: getattr(env._recipe, name) for name in fields})
    assert data_equivalence(type(env)(pickle.loads(pickle.dumps(old))).reset(seed=1), env.reset(seed=1))


def idle(observations):
    return np.zeros((len(observations), 3))


def test_it_is_made_by_id_and_its_spec_survives_json():
    arguments = {"randomize": {"market.pool_eth": np.array([20, 30])}, "start_at": timedelta(hours=1)}
    arguments |= {"set": SMALL, "chain": "native", "policies": {"crowd": f"{__name__}:idle"}}
    for env in (
        gymnasium.make("prelaunch/Vault-v0", scenario=LEARNING, **arguments),
        prelaunch.gym_env(LEARNING, **arguments),
    ):
        again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
        assert data_equivalence(again.reset(seed=3), env.reset(seed=3), exact=True)
        assert data_equivalence(again.step(np.array(BUY)), env.step(np.array(BUY)), exact=True)


@pytest.mark.parametrize("mode", ["numeric", "text", "conversation"])
def test_the_libraries_checks_pass_with_draws(mode):
    arguments = {"mode": mode, "randomize": DRAWS, "start_at": "10m", "max_steps": 5, "render_mode": "ansi"}
    check_env(single(**arguments), skip_close_check=True, skip_render_check=False)
    env = prelaunch.parallel_env(LEARNING, set=SMALL, chain="native", **arguments)
    parallel_api_test(env)
    check_state(env)


def test_the_state_has_the_market_once_and_every_learner():
    env = prelaunch.parallel_env(LEARNING, set=SMALL, chain="native")
    env.reset_arrays(seed=1)
    observations = env.step_arrays([[1, token, 50] for token in range(4)])[0]
    shared = env.observation_columns.index("vault.value")
    assert np.array_equal(env.state(), np.concatenate([observations[0, :shared], *observations[:, shared:]]))


def test_rendering(capsys):
    frames = []
    for mode in [None, "ansi", "human"]:
        env = single(render_mode=mode)
        env.reset(seed=1), env.step(BUY)
        frames.append((capsys.readouterr().out.count("learner/0"), env.render()))
    assert frames[0] == (0, None) and frames[2] == (2, None)
    assert frames[1][1].startswith("5m of 2h, seed 1") and "0.005000 ETH, OTTER worth 0.004" in frames[1][1]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("context", ["fork", "spawn"])
@pytest.mark.parametrize("mode", ["text", "conversation"])
def test_words_work_in_an_async_vector(mode, context):
    arguments = {
        "scenario": LEARNING,
        "mode": mode,
        "set": SMALL,
        "chain": "native",
        "max_steps": 2,
        "randomize": DRAWS,
    }
    apart = gymnasium.make_vec("prelaunch/Vault-v0", 2, "async", {"context": context}, **arguments)
    together = gymnasium.make_vec("prelaunch/Vault-v0", 2, "sync", **arguments)
    replies = ('{"tool": "buy_token", "token": "OTTER", "spend_pct": 5, "content": "é"}', "Hmm.")
    try:
        assert apart.reset(seed=1)[0] == together.reset(seed=1)[0]
        for _ in range(4):
            (seen, rewards, *_), expected = apart.step(replies), together.step(replies)
            assert seen == expected[0] and np.array_equal(rewards, expected[1])
        assert rewards[1] == -0.01
    finally:
        apart.close()


def test_a_vector_reports_the_values_that_were_drawn():
    key = "cohort.learner.deposit"
    vector = gymnasium.vector.SyncVectorEnv([lambda: single(randomize={key: [1, 0.5]})] * 4)
    reported = vector.reset(seed=1)[1]["settings"][key]
    assert list(reported) == [1, 0.5, 1, 0.5]
