"""What owners would mind, its penalties, and rewards as a share of the vault."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

import prelaunch

LEARNING = Path(__file__).parents[3] / "scenarios/learning.toml"
SMALL = {"duration": "2h", "cohort.crowd.vaults": 20}
PENALTIES = {"broke_rule": 1, "broke_hold": 2, "rejected": 4}
OBSERVE, BUY, SELL = (0, 0, 0), (1, 0, 50), (2, 0, 50)
FEE_LED = "The 2.3% fee is too high to justify a trade."

pytestmark = [
    pytest.mark.usefixtures("project"),
    pytest.mark.filterwarnings("error", "ignore:one seed|no model made|1 of the 3|every settled"),
]


def single(settings=None, **arguments):
    env = prelaunch.gym_env(LEARNING, set=SMALL | (settings or {}), chain="native", **arguments)
    env.reset(seed=1)
    return env


def told(rule, priority="high", **keys):
    return {"cohort.learner.strategies": [{"rule": rule, "priority": priority, **keys}]}


def reply(tool, token="OTTER", content="Why not."):
    return json.dumps({"tool": tool, "token": token, "spend_pct": 50, "content": content})


@pytest.mark.parametrize(
    ("settings", "actions", "penalties"),
    [
        ({}, [BUY, OBSERVE, SELL, (2, 1, 50)], [0, 0, 2, 4]),
        ({"cohort.learner.sliders.holding_style": 1}, [BUY, *[OBSERVE] * 5, SELL, SELL], [0] * 6 + [2, 0]),
        # The rule forbids the buy, and then calls for the sale, however young the position is.
        (told("sell_all"), [OBSERVE, BUY, OBSERVE, SELL], [0, 1, 1, 0]),
        # Under half of what a rule calls for does not satisfy it.
        (told("sell_all"), [BUY, (2, 0, 1e-6), (2, 0, 49), SELL], [1, 1, 1, 0]),
        (told("allocate_and_hold", token="OTTER", spend="50%"), [(1, 0, 24)], [1]),
        (told("allocate_and_hold", token="OTTER", spend="50%"), [(1, 0, 25)], [0]),
        (told("sell_all", "low"), [BUY, OBSERVE], [0, 0]),
        (told("allocate_and_hold", token="OTTER", spend="50%"), [OBSERVE, BUY, SELL, (2, 1, 9)], [1, 0, 3, 5]),
    ],
)
def test_each_fault_is_reported_and_costs_its_penalty_and_by_default_nothing(settings, actions, penalties):
    warnings.filterwarnings("ignore", "the penalty for `broke_rule` has no effect")
    env, free = single(settings, penalties=PENALTIES), single(settings)
    for action, penalty in zip(actions, penalties, strict=True):
        (_, reward, *_, info), (_, unpunished, *_, same) = env.step(action), free.step(action)
        assert (info["broke_rule"], info["broke_hold"], info["labels"]) == (bool(penalty & 1), bool(penalty & 2), [])
        assert (info["penalty"], same["penalty"], reward) == (-penalty, 0, unpunished - penalty)
        assert same | {"penalty": -penalty} == info


def test_a_penalty_for_rules_warns_if_the_learners_have_none():
    for settings in {}, told("sell_all", "low"):
        with pytest.warns(prelaunch.PrelaunchWarning, match="`broke_rule` has no effect.*cohort `learner`"):
            single(settings, penalties=PENALTIES)
    single(told("sell_all"), penalties=PENALTIES)
    single(randomize={key: [rules] for key, rules in told("sell_all").items()}, penalties=PENALTIES)


def test_a_rejection_is_charged_even_if_it_comes_after_its_step():
    env = single({"poll_every": "5s", "duration": "2m"}, penalties={"rejected": 1})
    infos = [env.step(SELL if step == 0 else OBSERVE)[4] for step in range(24)]
    assert infos[0]["outcome"] == "pending" and sum(info["penalty"] for info in infos) == -1


def test_words_get_labels_and_an_invalid_reply_dodges_no_rule():
    labels = {"label.fomo": {"matches": "(?i)fomo", "of": "outcome == 'settled'"}}
    penalties = PENALTIES | {"fomo": 8, "fee_led": 16}
    with pytest.warns(prelaunch.PrelaunchWarning, match="will have no value"):
        run = prelaunch.run(LEARNING, set=SMALL | labels | told("sell_all"), chain="native")
    env = single(labels | told("sell_all"), mode="text", penalties=penalties, invalid_penalty=32)
    start = env.snapshot()
    for completion, names, penalty in [
        (reply("buy_token", content="FOMO!"), ["fomo"], 9),
        (reply("buy_token", "NOSUCH", "FOMO!"), [], 4),
        (reply("record_observation", content=FEE_LED), ["fee_led"], 16),
        ("Hmm.", [], 32),
    ]:
        env.restore(start)
        row = {"run": run.folder, "vault": "learner/0", "number": 0}
        (score,) = prelaunch.score_group(row, [completion], penalties=penalties, invalid_penalty=32)
        for result in env.step(completion)[4], score:
            assert (result["labels"], result["penalty"], result["broke_rule"]) == (names, -penalty, bool(penalty & 1))
        assert score["score"] == score["reward"] - penalty
    env.restore(start)
    env.step(reply("buy_token"))
    assert env.step("Hmm.")[4]["penalty"] == -33


def test_a_share_is_of_what_the_vault_had_at_the_start_and_was_given_since():
    settings = {"cohort.learner.owners.actions": [{"at": "22m", "action": "deposit", "eth": 0.03}]}
    eth, share = single(settings), single(settings, reward_unit="share", penalties={"broke_hold": 0.5})
    steps = [(eth.step(action), share.step(action)) for action in [BUY, SELL, *[OBSERVE] * 2, BUY, BUY]]
    parts = [key for key in steps[0][0][4] if key.startswith("reward_")]
    for count, size in enumerate([0.01] * 4 + [0.04] * 2, 1):
        in_eth, in_shares = ([sum(step[at][4][key] for step in steps[:count]) for key in parts] for at in (0, 1))
        assert in_shares == pytest.approx([part / size for part in in_eth])
        _, reward, *_, info = steps[count - 1][1]
        assert reward == pytest.approx(sum(info[key] for key in parts) - 0.5 * info["broke_hold"])
    assert steps[0][1][4]["reward_fees"] == pytest.approx(-0.5 * 0.023, rel=0.01)
    assert info["profit"] == pytest.approx(steps[-1][0][4]["profit"] / 0.04)


def test_a_score_can_be_a_share_and_the_export_reports_the_same_faults():
    def act(observations):
        return np.tile(BUY, (len(observations), 1))

    run = prelaunch.run(LEARNING, policies={"learner": act}, set=SMALL | told("sell_all"), chain="native")
    rows = prelaunch.export(run, "transitions", cohorts="learner", out="steps").to_pandas()
    assert rows.broke_rule.all() and not rows.broke_hold.any()
    row = rows.query("number == 2").iloc[0]
    eth, share = (prelaunch.score_group(row, [reply("sell_token")], reward_unit=unit)[0] for unit in ("eth", "share"))
    assert share["score"] == pytest.approx(eth["score"] / row.value) and share["reward_wei"] == eth["reward_wei"] != "0"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"penalties": {"broke_rules": 1}}, "did you mean `broke_rule`"),
        ({"penalties": {"rejected": -1}}, "the penalty for `rejected` is -1"),
        ({"penalties": {"rejected": "1%"}}, "a dict of numbers"),
        ({"penalties": {"invalid_reply": 1}}, "use `invalid_penalty`"),
        ({"penalties": {"fee_led": 1}}, "only words get labels"),
        ({"reward_unit": "percent"}, "`reward_unit`"),
    ],
)
def test_a_penalty_that_could_never_be_charged_is_refused(arguments, message):
    with pytest.raises(prelaunch.InputError, match=message):
        single(**arguments)


def test_a_judged_label_takes_no_penalty():
    judged = {"model.m": {"url": "http://localhost", "name": "m"}, "label.rash": {"ask": "Rash?", "judge": "m"}}
    with pytest.raises(prelaunch.InputError, match="needs a judge"):
        single(judged, mode="text", penalties={"rash": 1})


def test_gas_and_bots_are_in_the_rewards_of_an_episode_and_of_its_export():
    hunted = {"market.gas_eth": 0.001, "cohort.learner.deposit": 10, "bot.mev.kind": "sandwich"}
    env = single(hunted | {"harvest.at": "100m", "bot.early.kind": "harvest"})
    infos = [env.step(action)[4] for action in [BUY, *[OBSERVE] * 23]]
    assert infos[0]["reward_fees"] == pytest.approx(-5 * 0.023 - 0.001)
    saved = env.save("episode")
    metrics = saved.data["cohorts"]["learner"]["metrics"]
    assert saved.digest == env.digest and metrics["lost_to_bots_eth"] > 0.7
    rows = prelaunch.export(saved, "transitions", cohorts=["learner"], out="rows").to_pandas()
    assert [infos[-1]["profit"], rows.reward.sum()] == pytest.approx([metrics["owner_profit_eth"]] * 2)
    assert rows.reward_fees.sum() == pytest.approx(infos[0]["reward_fees"])


def test_a_users_hook_sets_the_rewards_of_an_episode_and_of_its_export():
    hook = {
        "artefact": str(LEARNING.parents[1] / "contracts/artefacts/SellTaxHook.json"),
        "args": ["$pool_manager", 5000],
        "flags": "0x0044",
        "setup": [{"function": "setLargestBuy", "args": ["0.006 ether"]}],
    }
    settings = SMALL | {"market.hook": hook, "cohort.learner.deposit": 0.01}
    with pytest.raises(prelaunch.InputError, match="only the EVM"):
        prelaunch.gym_env(LEARNING, set=settings, chain="native")
    env = prelaunch.gym_env(LEARNING, set=settings)
    env.reset(seed=1)
    refused, bought, *later = (env.step(action)[4] for action in [(1, 0, 100), BUY, *[OBSERVE] * 22])
    assert (refused["outcome"], refused["reason"]) == ("reverted", "hook: BuyTooLarge")
    assert bought["reward_exit_cost"] == pytest.approx(-0.005 / 2, rel=0.05)
    saved = env.save("episode")
    profit = saved.data["cohorts"]["learner"]["metrics"]["owner_profit_eth"]
    rows = prelaunch.export(saved, "transitions", cohorts=["learner"], out="rows").to_pandas()
    assert saved.digest == env.digest
    errors = prelaunch.trace(saved, vault="learner/0").to_pandas().hook_error
    assert errors[0].startswith("BuyTooLarge(") and errors[1:].isna().all()
    assert [later[-1]["profit"], rows.reward.sum()] == pytest.approx([profit] * 2)
