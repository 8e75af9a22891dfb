"""A conversation with one vault, for TRL's `GRPOTrainer`. It imports nothing of TRL's.

TRL calls an environment's public methods as tools, and describes them to the model by their signatures and docstrings.
So the methods are made from the tools that the scenario offers.
"""

import copy
import inspect
import json
import operator
from collections.abc import Callable, Iterable
from keyword import iskeyword
from typing import Any

from prelaunch._errors import InputError
from prelaunch.envs.single import GymEnv

_TYPES = {"string": str, "number": float, "integer": int, "boolean": bool, "array": list, "object": dict}
_OVER = "The episode is over. Make no more calls."


class GrpoEnv:
    """Made by `prelaunch.grpo_env`. Each call gives a `Rollout`."""

    def __init__(self, env: GymEnv) -> None:
        if env._recipe.mode != "conversation":
            raise InputError('`grpo_env` is always in mode="conversation"')
        self._env = env
        request = env.reset(seed=0)[0]
        if not request["messages"]:
            raise InputError("with seed 0 the learner is never polled. Is it closed or paused by `start_at`?")
        tools = request.get("tools")
        if not tools:
            raise InputError('TRL passes on only tool calls, so the learner\'s model needs `reply = "tools"`')
        methods = {tool["function"]["name"]: _method(tool["function"]) for tool in tools}
        if taken := [name for name in methods if name.startswith("_") or name in ("env", *vars(Rollout))]:
            raise InputError(f"TRL cannot offer a tool that is named `{taken[0]}`. Rename it")
        self._rollout: type[Rollout] = type("Vault", (Rollout,), methods)

    def __call__(self) -> "Rollout":
        return self._rollout(copy.copy(self._env))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._env,)

    def rows(self, seeds: Iterable[int]) -> list[dict[str, Any]]:
        """For `datasets.Dataset.from_list`: each seed with the prompt that its episode begins with.

        A row's whole group of rollouts plays that seed's market. A seed in which the vault is never polled has no row.
        """
        rows = ({"prompt": self._env.reset(seed=seed)[0]["messages"], "seed": operator.index(seed)} for seed in seeds)
        return [row for row in rows if row["prompt"]]


class Rollout:
    """One episode at a time. `env` is its environment, which can be saved."""

    def __init__(self, env: GymEnv) -> None:
        self.env = env
        self._reward, self._is_over = 0.0, True

    def reset(self, seed: int | None = None, **_: object) -> None:
        if seed is None:
            raise InputError("the data set's rows need a `seed`: make them with the `rows` of `grpo_env`")
        self.env.reset(seed=seed)
        self._reward, self._is_over = 0.0, False

    def get_reward(self) -> float:
        """The whole episode's. If the model stopped calling before the end, that is one invalid reply.

        The vault then holds to the end, so stopping escapes neither a loss nor a rule.
        """
        is_first = True
        while not self._is_over:
            self._step("")
            self._reward += 0 if is_first else self.env._recipe.invalid_penalty
            is_first = False
        return self._reward

    def _step(self, completion: object) -> str:
        if self._is_over:
            return _OVER
        request, reward, terminated, truncated, _ = self.env.step(completion)
        self._reward, self._is_over = self._reward + reward, terminated or truncated
        return _OVER if self._is_over else str(request["messages"][-1]["content"])


def _method(tool: dict[str, Any]) -> Callable[..., str]:
    name, schema = tool["name"], tool.get("parameters", {})

    # It takes any arguments, so that wrong ones are an invalid reply and not an error that TRL lets pass for free.
    def call(self: Rollout, /, **arguments: object) -> str:
        made = {"type": "function", "function": {"name": name, "arguments": arguments}}
        return self._step({"role": "assistant", "tool_calls": [made]})

    parameters, lines = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)], []
    call.__name__, call.__annotations__ = name, {}
    for argument, about in schema.get("properties", {}).items():
        if not argument.isidentifier() or iskeyword(argument):
            raise InputError(f"TRL cannot offer `{name}`, since its argument `{argument}` is no name in Python")
        kind = call.__annotations__[argument] = _TYPES.get(str(about.get("type")), str)
        default = inspect.Parameter.empty if argument in schema.get("required", []) else None
        parameters.append(inspect.Parameter(argument, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind))
        lines.append(f"    {argument}: {_described(about)}")
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__doc__ = "\n".join([tool.get("description") or name, "", *(["Args:", *lines] if lines else [])])
    return call


def _described(about: dict[str, Any]) -> str:
    """A signature has room for the type alone, so the rest of the schema goes into the description."""
    rest = {key: value for key, value in about.items() if key not in ("type", "description")}
    return " ".join(f"{about.get('description', '')} {json.dumps(rest) if rest else ''}".split()) or "-"
