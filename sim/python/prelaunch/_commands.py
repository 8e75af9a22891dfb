"""The commands that run the market. Each keyword is the command line's flag of that name."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, SupportsIndex, TypeVar

from prelaunch import _native
from prelaunch._errors import InputError, InvalidResultError, extra
from prelaunch._policies import Policies, to_given
from prelaunch._results import Comparison, Measurement, Run, Stress, Sweep, Trace, Why
from prelaunch._settings import Settings, StrPath, to_sets

Chain = Literal["evm", "native"]
Experiment = TypeVar("Experiment", Comparison, Stress, Sweep)


def run(
    scenario: StrPath,
    *,
    policies: Policies | None = None,
    set: Settings | None = None,
    seed: int | None = None,
    variant: str | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
    chain: Chain = "evm",
    recording: StrPath | None = None,
    offline: bool = False,
) -> Run:
    """Runs the market once: the baseline on the scenario's seed, unless `variant` or `seed` says otherwise.

    `set` overrides dotted scenario keys, as in `{"market.fee": "1%"}`. The result is stored in `out`, or else under
    `output/`. The same call resumes there, or gives the finished result again. `policies` has, by cohort, a function
    from a batch of observations to their actions.
    """
    request = _request(scenario, set, out, jobs, chain, recording, offline)
    request["seed"], request["variant"] = _whole("seed", seed, least=0, bits=63), variant
    return Run(_native.run(request, to_given(policies)))


def compare(
    scenario: StrPath,
    *,
    policies: Policies | None = None,
    set: Settings | None = None,
    seeds: int | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
    chain: Chain = "evm",
    cross_check: bool = True,
    recording: StrPath | None = None,
    offline: bool = False,
) -> Comparison:
    """Runs every variant on the same `seeds` seeds, and compares each with the baseline.

    In `policies`, a cohort may have a dict with a function for each variant.
    It raises `InvalidResultError` if runs failed or too many replies were invalid. A failed gate raises nothing.
    """
    request = _request(scenario, set, out, _jobs(jobs, policies), chain, recording, offline)
    request["seeds"], request["cross_check"] = _whole("seeds", seeds), cross_check
    stored = _native.compare(request, to_given(policies))
    return _valid(Comparison(stored), stored["invalid"])


def sweep(
    scenario: StrPath,
    *,
    policies: Policies | None = None,
    set: Settings | None = None,
    seeds: int | None = None,
    only: Iterable[int] = (),
    shard: str | None = None,
    fresh_draws: bool = False,
    ray: str | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
    chain: Chain = "evm",
    cross_check: bool = True,
    recording: StrPath | None = None,
    offline: bool = False,
) -> Sweep:
    """Runs each setting of the scenario's `[sweep]` on `seeds` seeds. With `seeds`, it needs no `[sweep]`.

    `ray` is a cluster's address, or `"auto"`. The runs are then done there, up to `jobs` at once, and stored here.
    It raises `InvalidResultError` if runs failed or too many replies were invalid.
    """
    if policies and (ray is not None or shard is not None):
        raise InputError("`policies` run in this process alone, so they go with neither `ray` nor `shard`")
    request = _request(scenario, set, out, _jobs(jobs, policies), chain, recording, offline)
    request["seeds"], request["cross_check"] = _whole("seeds", seeds), cross_check
    cluster = None
    if ray is not None:
        with extra("ray"):
            from prelaunch._ray import Cluster
        cluster = Cluster(ray, request["jobs"]).fulfil
        request["jobs"] = request["jobs"] and min(request["jobs"], os.cpu_count() or 1)
    settings = [_whole("only", number) or 0 for number in only]
    stored, table = _native.sweep(request, to_given(policies), settings, shard, fresh_draws, cluster)
    return _valid(Sweep(stored, table), stored["invalid"])


def why(
    scenario: StrPath,
    metric: str,
    *,
    variant: str | None = None,
    budget: int = 2000,
    against: StrPath | None = None,
    set: Settings | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
    recording: StrPath | None = None,
    offline: bool = False,
) -> Why:
    """Finds which change between the baseline's prompt and `variant`'s moves `metric`, in at most `budget` calls."""
    request = _request(scenario, set, out, jobs, "evm", recording, offline)
    request["variant"] = variant
    return Why(_native.why(request, metric, _whole("budget", budget) or 0, against))


def stress(
    scenario: StrPath,
    metric: str,
    *,
    lowest: bool = False,
    variant: str | None = None,
    runs: int = 60,
    seeds: int | None = None,
    set: Settings | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
    chain: Chain = "evm",
    cross_check: bool = True,
    recording: StrPath | None = None,
    offline: bool = False,
) -> Stress:
    """Searches `runs` runs for the situation in which `metric` is highest, and confirms it on `seeds` fresh seeds.

    It raises `InvalidResultError` if too many replies were invalid.
    """
    request = _request(scenario, set, out, jobs, chain, recording, offline)
    request["seeds"], request["cross_check"], request["variant"] = _whole("seeds", seeds), cross_check, variant
    stored = _native.stress(request, metric, _whole("runs", runs) or 0, lowest)
    return _valid(Stress(stored), stored["invalid"])


def measure(
    result: Run | Comparison | Sweep | StrPath,
    definitions: StrPath | None = None,
    *,
    set: Settings | None = None,
    out: StrPath | None = None,
    recording: StrPath | None = None,
    offline: bool = False,
) -> Measurement:
    """Measures a stored result by the `[metric.NAME]` and `[label.NAME]` tables of a file, or of `set`."""
    request = _request(folder_of(result), set, out, None, "evm", recording, offline)
    return Measurement(_native.measure(request, definitions))


def trace(run: Run | StrPath, *, vault: str | None = None, state: bool = False) -> Trace:
    """The decisions of a run, or of a run's folder. `vault` is one such as `"pilot/3"`, or a cohort's name.

    With `state`, each dict also holds what the vault saw.
    """
    return Trace(folder_of(run), vault, state)


def folder_of(result: Run | Comparison | Sweep | StrPath) -> Path:
    return result.folder if isinstance(result, Run | Comparison | Sweep) else Path(result)


def _request(
    scenario: StrPath,
    settings: Settings | None,
    out: StrPath | None,
    jobs: int | None,
    chain: str,
    recording: StrPath | None,
    offline: bool,
) -> _native._Request:
    return {
        "scenario": os.fspath(scenario),
        "sets": to_sets(settings),
        "seed": None,
        "seeds": None,
        "variant": None,
        "out": out,
        "jobs": _whole("jobs", jobs),
        "chain": chain,
        "cross_check": True,
        "recording": recording,
        "offline": offline,
    }


def _jobs(jobs: int | None, policies: Policies | None) -> int | None:
    """A policy may have a memory or a random generator, which runs that overlap would share in no fixed order."""
    return 1 if jobs is None and policies else jobs


def _whole(name: str, value: object, least: int = 1, bits: int = 32) -> int | None:
    if value is None:
        return None
    if isinstance(value, SupportsIndex) and not isinstance(value, bool) and least <= operator.index(value) < 2**bits:
        return operator.index(value)
    raise InputError(f"`{name}` takes a whole number from {least} to {2**bits - 1}, not {value!r}")


def _valid(result: Experiment, invalid_because: str | None) -> Experiment:
    if invalid_because is None:
        return result
    error = InvalidResultError(f"the result is invalid: {invalid_because}")
    error.result = result
    raise error
