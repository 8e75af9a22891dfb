"""What the two environments share."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prelaunch._commands import _whole
from prelaunch._errors import InputError
from prelaunch._native.env import Env, Snapshot
from prelaunch._policies import to_given
from prelaunch._results import Run
from prelaunch._settings import StrPath, to_sets
from prelaunch.envs._recipe import Files, Recipe, completion_json, to_start

Observations = NDArray[np.float32] | list[str]
Info = dict[str, Any]
Step = tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]

# Readers of JSON keep any seed below this.
_FRESH_SEEDS = 2**53
_OPTIONS = ("set", "start_at", "max_steps")
_NO_SETTINGS = "{}"

# Gymnasium's wrappers ask for a rate, though nothing here is paced.
RENDERING = {"render_modes": ["ansi", "human"], "render_fps": 1}


class Market:
    tokens: list[str]
    """The symbols, in the order in which a numeric action counts them."""
    observation_columns: list[str]
    """The name of each number of a numeric observation."""
    render_mode: str | None

    def __init__(self, recipe: Recipe, files: Files | None = None) -> None:
        self._recipe = recipe
        self._is_text = recipe.mode != "numeric"
        self._native = Env(recipe, to_given(recipe.policies), files or ({}, {}))
        self._settings = _NO_SETTINGS
        self.render_mode = recipe.render_mode
        self._read_names()

    @property
    def episode_seed(self) -> int:
        """`reset(seed=env.episode_seed)` repeats this episode's market."""
        return self._native.seed

    @property
    def time(self) -> int:
        """Of the last observation, in seconds from the scenario's start."""
        return self._native.time

    @property
    def digest(self) -> str:
        """A hash of the episode's events so far, as a run has of all of its own."""
        return self._native.digest

    def snapshot(self) -> Snapshot:
        """The whole episode as it stands, for `restore`."""
        return self._native.snapshot()

    def save(self, folder: StrPath) -> Run:
        """Writes the episode so far as a run's folder, in which the learners are a policy. The episode can go on."""
        return Run(self._native.save(folder))

    def render(self) -> Any:  # noqa: ANN401 (Each library has its own type for a frame.)
        """The market and the learners as text: returned with render_mode="ansi", and printed with "human"."""
        if self.render_mode == "human":
            print(self._native.picture())
        return self._native.picture() if self.render_mode == "ansi" else None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is the same environment, with the files as it read them and no episode begun."""
        return type(self), (self._recipe, self._native.files())

    def _begin(self, seed: int | None, random: np.random.Generator, options: Mapping[str, Any] | None) -> Observations:
        sets, start_at, max_steps = _checked_options(options)
        # Counting up would give environments that were seeded 1, 2, 3 each other's episodes.
        seed = int(random.integers(_FRESH_SEEDS)) if seed is None else seed
        return self._begun(self._native.reset(seed, sets, start_at, max_steps))

    def _restore(self, snapshot: Snapshot) -> Step:
        if not isinstance(snapshot, Snapshot):
            raise InputError(f"`restore` takes what `snapshot()` gave, not {type(snapshot).__name__}")
        return self._dicts(self._begun(self._native.restore(snapshot)))

    def _begun(self, observations: Observations) -> Observations:
        earlier, self._settings = self._settings, self._native.settings
        if earlier != self._settings:
            self._read_names()
        return observations

    def _read_names(self) -> None:
        self.tokens, self.observation_columns = self._native.tokens, self._native.columns

    def _step(self, actions: Mapping[str, Any]) -> Step:
        if self._is_text:
            actions = {name: completion_json(action) for name, action in actions.items()}
        return self._dicts(self._native.step_dict(actions if isinstance(actions, dict) else dict(actions)))

    def _dicts(self, observations: Observations) -> Step:
        step = self._native.dicts(map(json.loads, observations) if isinstance(observations, list) else observations)
        infos = step[-1].values()
        self._moved(infos, is_opening=any(info["outcome"] is None for info in islice(infos, 1)))
        return step

    def _moved(self, infos: Iterable[Info], *, is_opening: bool) -> None:
        if is_opening or self._settings != _NO_SETTINGS:
            settings = json.loads(self._settings)
            for info in infos:
                info["settings"] = settings
        if self.render_mode == "human":
            self.render()


def _checked_options(options: Mapping[str, Any] | None) -> tuple[list[str], str | None, int | None]:
    # PettingZoo's test of its API requires that just this is accepted.
    given = {} if options is None or options == {"options": 1} else options
    if not isinstance(given, Mapping):
        raise InputError('`options` takes a dict, such as {"set": {"market.fee": "1%"}}')
    if unknown := [name for name in given if name not in _OPTIONS]:
        raise InputError(
            f"`reset` has no option {unknown[0]!r}; it has {', '.join(_OPTIONS)}. "
            'Scenario keys go under "set", as in {"set": {"market.fee": "1%"}}'
        )
    return to_sets(given.get("set")), to_start(given.get("start_at")), _whole("max_steps", given.get("max_steps"))


def checked_seed(seed: int | None) -> int | None:
    return _whole("seed", seed, least=0, bits=63)
