"""Many learning vaults, for PettingZoo."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pettingzoo
from gymnasium.spaces import Space
from numpy.typing import ArrayLike, NDArray

from prelaunch._errors import InputError
from prelaunch._native.env import Snapshot
from prelaunch.envs import _spaces
from prelaunch.envs._market import RENDERING, Info, Market, Observations, Step, checked_seed
from prelaunch.envs._recipe import Files, Recipe

Flags = NDArray[np.bool_]


class ParallelEnv(Market, pettingzoo.ParallelEnv[str, Any, Any]):
    """Made by `prelaunch.parallel_env`. A step goes from one round of the learners' polls to the next."""

    def __init__(self, recipe: Recipe, files: Files | None = None) -> None:
        super().__init__(recipe, files)
        self.metadata = {"name": "prelaunch_v0", **RENDERING}
        self.possible_agents = self._native.names
        self.agents = []
        self._random = np.random.default_rng()
        seen = _spaces.observation_space(self._is_text, len(self.observation_columns))
        self.observation_spaces = dict.fromkeys(self.possible_agents, seen)
        own = sum(column.startswith("vault.") for column in self.observation_columns)
        state_width = len(self.observation_columns) + own * (len(self.possible_agents) - 1)
        self.state_space = _spaces.observation_space(False, state_width)
        # Each has its own, so that seeding one leaves the others' samples alone.
        self.action_spaces = {
            name: _spaces.action_space(self._is_text, len(self.tokens)) for name in self.possible_agents
        }

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Info]]:
        """`seed` is the market's, as in `run`. Without one, it is drawn from the last that was given.

        `options` may have "set", "start_at" and "max_steps", which hold for this episode alone.
        """
        observations, *_, infos = self._dicts(self._reset(seed, options))
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> Step:
        """Each agent that is polled needs an action. The others' are ignored."""
        if not isinstance(actions, Mapping):
            raise InputError("`step` takes a dict of actions by agent. For one array of them, use `step_arrays`")
        step = self._step(actions)
        if self._native.count_live() != len(self.agents):
            self._find_agents()
        return step

    def restore(self, snapshot: Snapshot) -> tuple[dict[str, Any], dict[str, Info]]:
        """Goes back to a snapshot, and gives the observations and infos that `agents` had then."""
        observations, *_, infos = self._restore(snapshot)
        self._find_agents()
        return {name: observations[name] for name in self.agents}, {name: infos[name] for name in self.agents}

    def state(self) -> NDArray[np.float32]:
        """In any mode: the `market.` columns of an observation, then the `vault.` columns of each possible agent."""
        return self._native.state()

    def reset_arrays(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], Info]:
        """As `reset`, with a row for each of `possible_agents`, and one info that holds arrays."""
        self._need_numbers()
        observations, info = np.asarray(self._reset(seed, options)), self._native.arrays()[-1]
        self._moved([info], is_opening=True)
        return observations, info

    def step_arrays(self, actions: ArrayLike) -> tuple[NDArray[np.float32], NDArray[np.float64], Flags, Flags, Info]:
        """As `step`, with a row for each of `possible_agents`. One that is done stays so, and earns 0."""
        self._need_numbers()
        shape = (len(self.possible_agents), 3)
        try:
            rows = np.asarray(actions, dtype=np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise InputError(f"`step_arrays` takes an array of numbers, of shape {shape}: {error}") from None
        if rows.shape != shape:
            raise InputError(f"`step_arrays` takes an array of shape {shape}, not {rows.shape}")
        observations = self._native.step_array(rows)
        if self._native.count_live() != len(self.agents):
            self._find_agents()
        arrays = self._native.arrays()
        self._moved(arrays[-1:], is_opening=False)
        return observations, *arrays

    def _reset(self, seed: int | None, options: dict[str, Any] | None) -> Observations:
        if (seed := checked_seed(seed)) is not None:
            self._random = np.random.default_rng(seed)
        observations = self._begin(seed, self._random, options)
        self.agents = list(self.possible_agents)
        return observations

    def _find_agents(self) -> None:
        _, terminated, truncated, _ = self._native.arrays()
        self.agents = [self.possible_agents[at] for at in np.flatnonzero(~(terminated | truncated))]

    def _need_numbers(self) -> None:
        if self._is_text:
            raise InputError('arrays need mode="numeric". With text, use `reset` and `step`')
