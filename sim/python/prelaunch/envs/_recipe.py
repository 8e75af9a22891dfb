"""An environment's arguments, and the checks that Python's types need before they cross into Rust."""

import json
import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, TypedDict

from prelaunch._commands import Chain, _whole
from prelaunch._errors import InputError
from prelaunch._native.env import INVALID_PENALTY
from prelaunch._policies import Policies
from prelaunch._settings import Settings, StrPath, to_plain, to_sets, to_toml

Mode = Literal["numeric", "text", "conversation"]
RewardUnit = Literal["eth", "share"]
RenderMode = Literal["ansi", "human"]
Time = str | timedelta
Files = tuple[dict[Path, Path], dict[Path, str]]
"""All that an environment has read: where each file was found, and its text."""


class Arguments(TypedDict, total=False):
    """The keywords of every environment."""

    mode: Mode
    """"numeric" for arrays, "text" for a model's request and its reply, or "conversation" for one that grows."""
    cohort: str | None
    """The cohort whose place and settings the learners take. By default `learner`, added if need be."""
    set: Settings | None
    """Dotted scenario keys, and the values that win over the file's."""
    variant: str | None
    """In place of the baseline."""
    chain: Chain
    """"native" gives the same results as "evm", faster."""
    randomize: Settings | None
    """Dotted scenario keys, each with a list of values or a `{"min": ..., "max": ...}` to draw from for each episode."""
    start_at: Time | Sequence[Time] | Mapping[str, Time] | None
    """When an episode begins, or the times to draw that from."""
    max_steps: int | None
    """An episode is truncated after so many."""
    policies: Policies | None
    """Frozen opponents: by cohort, a function from a batch of observations to their actions."""
    reward_unit: RewardUnit
    """Of rewards and penalties: "eth", or a "share" of the vault."""
    invalid_penalty: float
    """What an invalid reply takes off the reward."""
    penalties: Mapping[str, float] | None
    """What "broke_rule", "broke_hold", "rejected" or a label takes off the reward."""
    turn_prompt: StrPath | None
    """The template of a conversation's later turns."""
    render_mode: RenderMode | None


@dataclass(frozen=True)
class Recipe:
    """Enough to make the same environment in another process. An older pickle lacks the fields that have defaults."""

    scenario: str
    vaults: int | None
    mode: Mode
    cohort: str | None
    invalid_penalty: float
    sets: list[str]
    variant: str | None
    chain: Chain
    randomize: Sequence[str] = ()
    start_at: str | None = None
    max_steps: int | None = None
    policies: Policies | None = None
    reward_unit: RewardUnit = "eth"
    penalties: Sequence[tuple[str, float]] = ()
    turn_prompt: str | None = None
    render_mode: RenderMode | None = None
    keywords: Any = None
    """As they were given, in the types that JSON has."""

    @classmethod
    def of(cls, scenario: StrPath, vaults: int | None, given: Arguments) -> "Recipe":
        if unknown := sorted(given.keys() - Arguments.__optional_keys__):
            known = ", ".join(Arguments.__annotations__)
            raise TypeError(f"an environment has no keyword {unknown[0]!r}; it has {known}")
        if given.get("render_mode") not in (None, "ansi", "human"):
            raise InputError(f'`render_mode` is "ansi", "human" or None, not {given["render_mode"]!r}')
        path, turn_prompt = os.path.abspath(scenario), given.get("turn_prompt")
        return cls(
            scenario=path,
            vaults=_whole("vaults", vaults),
            mode=given.get("mode", "numeric"),
            cohort=given.get("cohort"),
            invalid_penalty=given.get("invalid_penalty", INVALID_PENALTY),
            sets=to_sets(given.get("set")),
            variant=given.get("variant"),
            chain=given.get("chain", "evm"),
            randomize=to_sets(given.get("randomize"), "randomize"),
            start_at=to_start(given.get("start_at")),
            max_steps=_whole("max_steps", given.get("max_steps")),
            policies=given.get("policies"),
            reward_unit=given.get("reward_unit", "eth"),
            penalties=to_penalties(given.get("penalties")),
            turn_prompt=None if turn_prompt is None else os.path.abspath(turn_prompt),
            render_mode=given.get("render_mode"),
            keywords=to_plain({"scenario": path, **given}),
        )


def to_start(start_at: object) -> str | None:
    return None if start_at is None else to_toml("start_at", start_at)


def to_penalties(penalties: Mapping[str, float] | None) -> list[tuple[str, float]]:
    if penalties is None:
        return []
    if not isinstance(penalties, Mapping) or not all(isinstance(it, numbers.Real) for it in penalties.values()):
        raise InputError('`penalties` takes a dict of numbers, such as {"broke_rule": 0.01}')
    return [(str(name), float(amount)) for name, amount in penalties.items()]


def completion_json(completion: object) -> str:
    try:
        return json.dumps(completion, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError) as error:
        raise InputError(f"a completion is text, or a message made of dicts and lists: {error}") from None


def _plain(value: object) -> object:
    # The clients of model servers give their messages as pydantic models.
    if hasattr(value, "model_dump"):
        return value.model_dump()
    raise TypeError(f"{type(value).__name__} is neither")
