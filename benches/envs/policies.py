"""Measures policy vaults in `compare` against `step_arrays`. It needs a release build of the package.

    python benches/envs/policies.py

One function drives every vault of the market both ways, on the same seeds, and the digests must agree. `compare` is
timed whole, on one job: loading, metrics, files, statistics and the report.
"""

import argparse
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import prelaunch

SCENARIO = Path(__file__).parents[2] / "scenarios" / "crowd.toml"
COHORT, TOKENS, POLLS_PER_HOUR = "crowd", 12, 12
FEES, SEEDS = {"usual": "2.3%", "cheap": "1%"}, [1, 2]
TRADE_SHARE = 0.05
TARGET = 1 / 2
# With what each changes, and whether the target is for it.
WAYS: dict[str, tuple[dict[str, object], bool]] = {
    "compare": ({}, True),
    "compare, trace = none": ({"trace": "none"}, True),
    "compare, spread polls": ({f"cohort.{COHORT}.poll_offset": "spread"}, False),
}


class Policy:
    """It looks its actions up, so that its own cost hides nothing. They repeat with each run."""

    def __init__(self, decisions: int) -> None:
        random = np.random.default_rng(0)
        tools = random.choice(3, decisions, p=[1 - TRADE_SHARE, 0.6 * TRADE_SHARE, 0.4 * TRADE_SHARE])
        self._actions = np.column_stack([tools, random.integers(TOKENS, size=decisions), np.full(decisions, 10.0)])
        self._next = 0

    def __call__(self, observations: NDArray[np.float32]) -> NDArray[np.float64]:
        first, self._next = self._next, (self._next + len(observations)) % len(self._actions)
        return self._actions[first : first + len(observations)]


def by_steps(settings: dict[str, object], policy: Policy) -> tuple[float, list[str]]:
    """Only the steps are on the clock."""
    seconds, digests = 0.0, []
    for seed in SEEDS:
        for fee in FEES.values():
            env = prelaunch.parallel_env(SCENARIO, cohort=COHORT, set=settings | {"market.fee": fee}, chain="native")
            observations, _ = env.reset_arrays(seed)
            start = time.perf_counter()
            while env.agents:
                observations, *_ = env.step_arrays(policy(observations))
            seconds += time.perf_counter() - start
            digests.append(env.digest)
    return seconds, digests


def by_compare(settings: dict[str, object], policy: Policy) -> tuple[float, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "fees.toml")
        variants = "".join(f"variant.{name}.market.fee = '{fee}'\n" for name, fee in FEES.items())
        scenario.write_text(f"extends = '{SCENARIO}'\n{variants}", encoding="utf-8")
        start = time.perf_counter()
        result = prelaunch.compare(
            scenario,
            policies={COHORT: policy},
            set=settings,
            seeds=len(SEEDS),
            out=Path(folder, "result"),
            chain="native",
            cross_check=False,
        )
        return time.perf_counter() - start, [run["digest"] for run in result.data["runs"]]


def main() -> int:
    parser = argparse.ArgumentParser(description="Measures policy vaults in compare against step_arrays.")
    parser.add_argument("--vaults", type=int, default=1000)
    parser.add_argument("--hours", type=int, default=96)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    if min(arguments.vaults, arguments.hours, arguments.repeats) < 1:
        parser.error("the vaults, hours and repeats must each be 1 or more")
    warnings.simplefilter("ignore", prelaunch.PrelaunchWarning)
    cohort = {"vaults": arguments.vaults, "poll_offset": "aligned"}
    settings: dict[str, object] = {"duration": f"{arguments.hours}h", "seed": SEEDS[0], f"cohort.{COHORT}": cohort}
    each_run = arguments.vaults * arguments.hours * POLLS_PER_HOUR
    policy, decisions = Policy(each_run), each_run * len(FEES) * len(SEEDS)

    seconds: dict[str, list[float]] = {name: [] for name in ["step_arrays", *WAYS]}
    # They take turns, so that a change in the machine's load falls on all of them.
    for _ in range(arguments.repeats):
        took, expected = by_steps({key: value for key, value in settings.items() if key != "seed"}, policy)
        seconds["step_arrays"].append(took)
        for name, (changes, has_target) in WAYS.items():
            took, digests = by_compare(settings | changes, policy)
            if has_target and digests != expected:
                raise SystemExit("the digests differ, so the environment and the comparison did not do the same work")
            seconds[name].append(took)

    print(f"{arguments.vaults:,} vaults, {decisions:,} decisions, of which {TRADE_SHARE:.0%} are trades")
    print(f"{'by':22} {'decisions/s':>12}  ratio  range         at least {TARGET:.2f}")
    met = True
    for name, took_each in seconds.items():
        ratios = [steps / own for steps, own in zip(seconds["step_arrays"], took_each, strict=True)]
        ratio, has_target = statistics.median(ratios), name in WAYS and WAYS[name][1]
        verdict = ("met" if ratio >= TARGET else "MISSED") if has_target else ""
        figures = (
            f"{decisions / statistics.median(took_each):12,.0f}  {ratio:5.2f}  {min(ratios):.2f} to {max(ratios):.2f}"
        )
        print(f"{name:22} {figures}  {verdict}".rstrip())
        met &= verdict != "MISSED"
    return int(not met)


if __name__ == "__main__":
    raise SystemExit(main())
