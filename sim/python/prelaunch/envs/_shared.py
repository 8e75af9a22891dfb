"""Requests in shared memory, which is how Gymnasium's `AsyncVectorEnv` passes observations unless told otherwise."""

import json
import multiprocessing
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Space
from gymnasium.vector import utils

from prelaunch._errors import InputError

MOST_BYTES = 4 << 20


class Requests(Sequence[Any]):
    """One for each environment. Gymnasium makes it once, and gives a deep copy at each step."""

    def __init__(self, slots: Sequence[Any]) -> None:
        self._slots = slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, at: int | slice) -> Any:  # noqa: ANN401
        return tuple(self)[at] if isinstance(at, slice) else json.loads(self._slots[at].value)

    def __deepcopy__(self, memo: object) -> tuple[Any, ...]:
        return tuple(self)


def register(space: type[Space[Any]]) -> None:
    utils.create_shared_memory.register(space, _create)
    utils.write_to_shared_memory.register(space, _write)
    utils.read_from_shared_memory.register(space, _read)


def _create(_: Space[Any], n: int = 1, ctx: Any = multiprocessing) -> Any:  # noqa: ANN401
    return tuple(ctx.RawArray("c", MOST_BYTES) for _ in range(n))


def _write(_: Space[Any], index: int, value: object, shared_memory: Sequence[Any]) -> None:
    text = json.dumps(value).encode()
    if len(text) >= MOST_BYTES:
        raise InputError(f"a request of {len(text)} bytes is too long for shared memory. Give shared_memory=False")
    shared_memory[index].value = text


def _read(_: Space[Any], shared_memory: Sequence[Any], n: int = 1) -> Any:  # noqa: ANN401
    return Requests(shared_memory[:n])
