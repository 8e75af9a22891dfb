"""The spaces of observations and actions."""

import string
from typing import Any

import numpy as np
from gymnasium import spaces

from prelaunch.envs import _shared

# Of what `sample` gives. Members can be of any length.
_SAMPLE_LENGTH = 64


class Request(spaces.Space[dict[str, Any]]):
    """The fields of a chat request that say what is asked: `messages`, with `tools` or `response_format`."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: object = None, probability: object = None) -> dict[str, Any]:
        return {"messages": [{"role": "user", "content": _noise(self.np_random)}]}

    def contains(self, x: object) -> bool:
        return (
            isinstance(x, dict)
            and x.keys() <= {"messages", "tools", "response_format"}
            and isinstance(x.get("messages"), list)
            and all(isinstance(message, dict) and message.keys() >= {"role", "content"} for message in x["messages"])
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request)

    def __repr__(self) -> str:
        return "Request()"


_shared.register(Request)


class Completion(spaces.Space[Any]):
    """Any text, message or list of messages. A sample is noise, and so an invalid reply."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: object = None, probability: object = None) -> str:
        return _noise(self.np_random)

    def contains(self, x: object) -> bool:
        return isinstance(x, str | dict | list) or hasattr(x, "model_dump")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Completion)

    def __repr__(self) -> str:
        return "Completion()"


def observation_space(is_text: bool, columns: int) -> spaces.Space[Any]:
    return Request() if is_text else spaces.Box(-1.0, 1.0, (columns,), np.float32)


def action_space(is_text: bool, tokens: int) -> spaces.Space[Any]:
    """In numbers: observe, buy or sell; the token; and the percentage to spend, from 0 to 100."""
    return Completion() if is_text else spaces.MultiDiscrete([3, tokens, 101])


def _noise(random: np.random.Generator) -> str:
    return "".join(random.choice(list(string.ascii_letters + " "), _SAMPLE_LENGTH))
