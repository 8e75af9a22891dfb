"""One learning vault, for Gymnasium."""

from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from prelaunch._native.env import Snapshot
from prelaunch.envs import GYMNASIUM_ID, _spaces
from prelaunch.envs._market import RENDERING, Info, Market, Step, checked_seed
from prelaunch.envs._recipe import Files, Recipe


class GymEnv(Market, gymnasium.Env[Any, Any]):
    """Made by `prelaunch.gym_env`. A step goes from one of the vault's polls to its next."""

    def __init__(self, recipe: Recipe, files: Files | None = None) -> None:
        super().__init__(recipe, files)
        (self._name,) = self._native.names
        self.metadata = dict(RENDERING)
        self.observation_space = _spaces.observation_space(self._is_text, len(self.observation_columns))
        self.action_space = _spaces.action_space(self._is_text, len(self.tokens))
        self.spec = gymnasium.spec(GYMNASIUM_ID)

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """`gymnasium.make` sets one with the keywords as they were given, such as a `Path`, which JSON cannot hold."""
        keywords = self._recipe.keywords
        self._spec = replace(spec, kwargs=dict(keywords)) if spec and keywords else None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """`seed` is the market's, as in `run`. Without one, it is drawn from the last that was given.

        `options` may have "set", "start_at" and "max_steps", which hold for this episode alone.
        """
        seed = checked_seed(seed)
        super().reset(seed=seed)
        return self._opening(self._dicts(self._begin(seed, self.np_random, options)))

    def step(self, action: object) -> tuple[Any, float, bool, bool, Info]:
        name = self._name
        observations, rewards, terminations, truncations, infos = self._step({name: action})
        return observations[name], rewards[name], terminations[name], truncations[name], infos[name]

    def restore(self, snapshot: Snapshot) -> tuple[Any, Info]:
        """Goes back to a snapshot, and gives the observation and info that stood then."""
        return self._opening(self._restore(snapshot))

    def _opening(self, step: Step) -> tuple[Any, Info]:
        observations, *_, infos = step
        return observations[self._name], infos[self._name]
