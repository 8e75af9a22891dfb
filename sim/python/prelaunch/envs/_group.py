"""Groups of completions at one exported decision, for methods such as GRPO."""

import functools
import json
import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, Protocol, TypedDict

from prelaunch._commands import _whole
from prelaunch._errors import InputError
from prelaunch._export import _seconds
from prelaunch._native.env import INVALID_PENALTY, Forks
from prelaunch._results import Run
from prelaunch.envs._recipe import RewardUnit, completion_json, to_penalties

# A shuffled data set draws on all of its runs at once, and each that is dropped must be repeated again.
_OPEN_RUNS = 16


class Row(Protocol):
    """A dict, a pandas row, or anything else that `dict` takes."""

    def keys(self) -> Iterable[Any]: ...

    def __getitem__(self, key: str, /) -> object: ...


class Score(TypedDict):
    """What came of one completion. Amounts are in the unit of rewards, but for `reward_wei`."""

    score: float
    """`reward` plus `penalty`: the number to train on."""
    reward: float
    reward_wei: str
    reward_fees: float
    reward_price_impact: float
    reward_harvest: float
    reward_spot: float
    reward_exit_cost: float
    penalty: float
    broke_rule: bool
    broke_hold: bool
    labels: list[str]
    tool: str | None
    outcome: str
    reason: str | None
    elapsed: int


def score_group(
    decision: Row | str,
    completions: Iterable[Any],
    *,
    horizon: str | timedelta = "1h",
    invalid_penalty: float = INVALID_PENALTY,
    penalties: Mapping[str, float] | None = None,
    reward_unit: RewardUnit = "eth",
) -> list[Score]:
    """Plays out each completion at one decision of a stored run, all on the same draws of the crowd.

    `decision` is an exported row, or anything with its `run`, `vault` and `number`, or a verl row's `ground_truth`.
    A completion is text, an assistant's message or a list of messages. After it the vault holds until `horizon`.
    The other keywords are those of an environment.
    """
    if isinstance(completions, str | Mapping):
        raise InputError("`completions` takes a list of them, even if there is only one")
    row, seconds = _row(decision), _whole("horizon", _seconds(horizon))
    number = _whole("number", row["number"], least=0)
    if seconds is None or number is None:
        raise InputError("neither `horizon` nor the decision's `number` can be None")
    run = os.path.abspath(row["run"].folder if isinstance(row["run"], Run) else row["run"])
    if not os.path.isdir(run):
        raise InputError(
            f"the row's run is {run}, and there is no such folder. If it has moved, change the row's `run`"
        )
    forks = _open(run, _written_at(run))
    if (digest := row.get("digest")) not in (None, forks.digest):
        raise InputError(f"the row is from a run with the digest {digest}, and {run} holds another. Export it again")
    rewards = reward_unit, invalid_penalty, to_penalties(penalties)
    return forks.score(row["vault"], number, list(map(completion_json, completions)), seconds, rewards)


def _row(decision: Row | str) -> Mapping[str, Any]:
    try:
        row: dict[str, Any] = dict(json.loads(decision) if isinstance(decision, str) else decision)
        row = dict(row.get("extra_info", row))
    except (TypeError, ValueError):
        row = {}
    if missing := [key for key in ("run", "vault", "number") if key not in row]:
        raise InputError(f"the decision has no `{missing[0]}`: give an exported row as a dict, or its `ground_truth`")
    return row


@functools.lru_cache(maxsize=_OPEN_RUNS)
def _open(run: str, written_at: int | None) -> Forks:
    """`written_at` is in the cache's key, since a folder can be removed and another run written there."""
    return Forks(run)


def _written_at(run: str) -> int | None:
    try:
        return os.stat(os.path.join(run, "summary.json")).st_mtime_ns
    except OSError:
        return None
