"""Trains a linear trading policy with NumPy alone, on markets that vary, and puts it back into the market.

    python sim/python/examples/train.py

Training is the cross-entropy method: each vault of a parallel environment tries its own weights, and the next
generation is drawn around those that earned most. `compare` then tests it against fixed policies, on fresh seeds.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from baselines import Actions, Observations, Policy, baselines
from numpy.typing import NDArray

import prelaunch
from prelaunch.envs.parallel import ParallelEnv

SCENARIO = Path(__file__).parents[3] / "scenarios" / "learning.toml"
RANDOMIZE = {
    "market.fee": {"min": "1%", "max": "4%"},
    "market.pool_eth": {"min": 30, "max": 80},
    "harvest.at": {"min": "1h", "max": "5h"},
    "cohort.crowd.weights.act.bias": {"min": -3.5, "max": -2.5},
    "cohort.crowd.weights.choice.buy_row": {"min": -0.2, "max": 0.2},
}
HUNTED = {"market.gas_eth": 0.00001, "bot.mev.kind": "sandwich", "bot.early.kind": "harvest"}
MARKETS: dict[str, dict[str, object]] = {
    "with a harvest at 4h": {"harvest.at": "4h"},
    "with that harvest, gas and bots": {"harvest.at": "4h", **HUNTED},
    "with no harvest": {},
}
POPULATION, ELITE, EPISODES_PER_GENERATION = 200, 20, 3
LEARNERS, DEPOSIT = 4, 0.01
FEATURES = [
    "market.{}.change_5m",
    "market.{}.change_1h",
    "market.{}.net_flow_1h",
    "market.{}.rank",
    "vault.{}.share",
    "vault.{}.gain",
    "vault.{}.held_for",
    "vault.cash_share",
    "market.harvest_nearness",
]
# For buying and for selling: a weight for each feature, and a bias.
SHAPE = (2, len(FEATURES) + 1)
FIRST_TEST_SEED = 1_000_000

Floats = NDArray[np.float64]


def linear(weights: Floats, columns: NDArray[np.int64]) -> Policy:
    """Each vault takes the buy or sale that its weights score highest, if that is above 0, and goes all in."""

    def act(observations: Observations) -> Actions:
        scores = np.einsum("vtf,vsf->vst", observations[:, columns], weights[..., :-1]) + weights[..., -1:]
        scores = scores.reshape(len(observations), -1)
        side, token = np.divmod(scores.argmax(axis=1), len(columns))
        tool = np.where(scores.max(axis=1) > 0, 1 + side, 0)
        return np.column_stack([tool, token, np.full(len(tool), 100.0)])

    return act


def rewards(env: ParallelEnv, policy: Policy, seed: int) -> Floats:
    """Each vault's, over one episode."""
    observations, _ = env.reset_arrays(seed)
    total = np.zeros(len(observations))
    while env.agents:
        observations, earned, *_ = env.step_arrays(policy(observations))
        total += earned
    return total


def train(env: ParallelEnv, generations: int, random: np.random.Generator) -> Policy:
    columns = np.array([[env.observation_columns.index(f.format(token)) for f in FEATURES] for token in env.tokens])
    mean, spread = np.zeros(SHAPE), np.ones(SHAPE)
    for generation in range(generations):
        weights = random.normal(mean, spread, (POPULATION, *SHAPE))
        seeds = random.integers(FIRST_TEST_SEED, size=EPISODES_PER_GENERATION)
        earned = np.mean([rewards(env, linear(weights, columns), seed) for seed in seeds], axis=0)
        elite = weights[np.argsort(earned)[-ELITE:]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.05
        if generation % 5 == 0:
            print(f"generation {generation:2}: mean reward {earned.mean():+7.1%}", flush=True)
    return linear(mean[np.newaxis], columns)


def test(policies: dict[str, Policy], market: dict[str, object], seeds: int) -> prelaunch.Comparison:
    """The first policy is the baseline."""
    settings = {
        "seed": FIRST_TEST_SEED,
        "trace": "none",
        **market,
        "cohort.learner": {"vaults": LEARNERS, "deposit": DEPOSIT},
        "experiment": {"primary": "owner_profit_eth", "cohort": "learner"},
    }
    return prelaunch.compare(SCENARIO, policies={"learner": policies}, set=settings, seeds=seeds, chain="native")


def show(comparison: prelaunch.Comparison) -> None:
    def percent(row: dict[str, Any]) -> str:
        mean, low, high = (100 * eth / (LEARNERS * DEPOSIT) for eth in (row["difference"], *row["interval"]))
        return f"{mean:+7.1f} [{low:+7.1f}, {high:+7.1f}]"

    between = comparison.data["between_variants"]
    leads = {
        row["baseline"]: row for row in between if (row["variant"], row["metric"]) == ("trained", "owner_profit_eth")
    }
    print(f"  {'policy':10} {'return, %':^26}  the trained policy's lead, in points")
    for row in comparison.data["results"]:
        if row["family"] == "primary":
            lead = leads.get(row["variant"])
            print(
                f"  {row['variant']:10} {percent(row)}", *([percent(lead), lead["verdict"]] if lead else []), sep="  "
            )
    print(f"  {comparison.report}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a linear trading policy, and tests it on fresh seeds.")
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--test-seeds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the training")
    arguments = parser.parse_args()
    if arguments.test_seeds < 2:
        parser.error("an interval needs at least 2 test seeds")
    random = np.random.default_rng(arguments.seed)
    env = prelaunch.parallel_env(
        SCENARIO, POPULATION, chain="native", randomize=RANDOMIZE, reward_unit="share", penalties={"rejected": 0.001}
    )
    trained = train(env, arguments.generations, random)
    policies = baselines(env.observation_columns, env.tokens, random) | {"trained": trained}
    for market, settings in MARKETS.items():
        print(f"\nAgainst observing, {market}, on {arguments.test_seeds} fresh seeds, with 95% intervals")
        show(test(policies, settings, arguments.test_seeds))
    print("\nAny gain is made off the crowd's assumed habits, and says nothing of a real market.")


if __name__ == "__main__":
    main()
