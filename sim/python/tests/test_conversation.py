"""An episode as one conversation, and its adapter for GRPO. test_trainers.py gives that to TRL."""

import json
import pickle
from pathlib import Path

import pytest

import prelaunch

LEARNING = Path(__file__).parents[3] / "scenarios/learning.toml"
SMALL = {"duration": "1h", "cohort.crowd.vaults": 20}
ARGUMENTS = {"token": "OTTER", "spend_pct": 50}
BUY = f"<tool_call>{json.dumps({'name': 'buy_token', 'arguments': ARGUMENTS})}</tool_call>"
HOLD = '{"tool": "record_observation", "content": "Quiet."}'

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("error")]


def single(settings=None, mode="conversation", **arguments):
    return prelaunch.gym_env(LEARNING, mode=mode, set=SMALL | (settings or {}), chain="native", **arguments)


def test_it_begins_as_text_does_and_grows_by_a_reply_and_a_short_result():
    env, text = single(), single(mode="text")
    request = env.reset(seed=1)[0]
    assert request == text.reset(seed=1)[0]
    call = {"id": "c1", "type": "function", "function": {"name": "sell_token", "arguments": json.dumps(ARGUMENTS)}}
    response = {"choices": [{"message": {"role": "assistant", "content": None, "tool_calls": [call]}}]}
    for completion, said, result, words in [
        (
            response,
            {"content": "", "tool_calls": [call]},
            {"role": "tool", "name": "sell_token", "tool_call_id": "c1"},
            "The trade was rejected (insufficient balance). It is day 1, 00:05.",
        ),
        (BUY, {"content": BUY}, {"role": "tool", "name": "buy_token"}, "You have 0.005 ETH, OTTER worth 0.004"),
        ("Hmm.", {"content": "Hmm."}, {"role": "user"}, "The reply held no valid call (no call)."),
    ]:
        earlier, (request, *rest) = request["messages"], env.step(completion)
        content = request["messages"][-1]["content"]
        assert request["messages"] == [*earlier, {"role": "assistant", **said}, result | {"content": content}]
        assert words in content and len(content) < len(earlier[1]["content"]) / 8
        assert rest == list(text.step(completion)[1:])


def test_new_instructions_and_quotes_reach_the_model():
    order = {"cohort.learner.strategies": [{"text": "Buy nothing.", "from": "8m"}], "quotes": {}}
    env, text = single(order), single(order, "text")
    env.reset(seed=1), text.reset(seed=1)
    turns = [
        (env.step(HOLD)[0]["messages"][-1]["content"], text.step(HOLD)[0]["messages"][-1]["content"]) for _ in range(3)
    ]
    assert ["Buy nothing." in turn for turn, _ in turns] == [False, True, False]
    for turn, whole in turns:
        assert next(line for line in whole.splitlines() if line.startswith("- OTTER, expires")) in turn


def test_a_paused_vault_gets_its_result_when_it_is_back():
    pause = [{"at": "2m", "action": "pause"}, {"at": "22m", "action": "resume"}]
    env = single({"cohort.learner.owners.actions": pause})
    env.reset(seed=1)
    assert env.step(BUY)[0]["messages"][-1]["content"].startswith("The trade settled. It is day 1, 00:25.")


def test_the_later_turns_can_have_your_own_template():
    Path("turn.md").write_text("Cash: {{ vault.eth }}")
    env = single(turn_prompt="turn.md")
    env.reset(seed=1)
    assert env.step(BUY)[0]["messages"][-1]["content"] == "The trade settled. Cash: 0.005"
    Path("turn.md").write_text("{{ vault.cash }}")
    with pytest.raises(prelaunch.InputError, match="vault.cash"):
        single(turn_prompt="turn.md")


def test_a_rollout_earns_what_its_episode_does_even_if_it_stops_early():
    arguments = {"set": SMALL, "chain": "native", "max_steps": 4, "invalid_penalty": 0.5}
    factory, env = prelaunch.grpo_env(LEARNING, **arguments), single(max_steps=4)
    (row,) = factory.rows([3])
    assert row["prompt"] == env.reset(seed=3)[0]["messages"]
    profit = sum(env.step(completion)[1] for completion in [BUY, HOLD, HOLD, HOLD])
    whole, stopped, muddled = factory(), factory(), factory()
    for rollout in whole, stopped, muddled:
        rollout.reset(**row)
        assert rollout.buy_token(**ARGUMENTS).startswith("The trade settled.")
    results = [whole.record_observation(content="Quiet.") for _ in range(4)]
    assert ["is over" in result for result in results] == [False, False, True, True]
    assert "missing token" in muddled.sell_token(coin="OTTER")
    rewards = [rollout.get_reward() for rollout in (whole, stopped, stopped, muddled)]
    assert rewards == pytest.approx([profit, profit - 0.5, profit - 0.5, profit - 1], abs=1e-12) and profit != 0


def test_the_adapter_needs_tools():
    model = {"model.m": {"url": "http://localhost", "name": "m", "reply": "json"}}
    with pytest.raises(prelaunch.InputError, match='reply = "tools"'):
        prelaunch.grpo_env(LEARNING, set=SMALL | model)
    with pytest.raises(prelaunch.InputError, match="never polled.*start_at"):
        prelaunch.grpo_env(LEARNING, set=SMALL | {"cohort.learner.owners.stay": "10m"}, start_at="30m")


def test_the_adapter_can_be_pickled():
    factory = prelaunch.grpo_env(LEARNING, set=SMALL, chain="native")
    assert pickle.loads(pickle.dumps(factory)).rows([3]) == factory.rows([3]) != factory.rows([4])
