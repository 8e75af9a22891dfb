"""Environments for reinforcement learning. PettingZoo is imported only when one of its kind is made."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from prelaunch._errors import extra
from prelaunch._native.env import Snapshot
from prelaunch._settings import StrPath
from prelaunch.envs._group import Score, score_group
from prelaunch.envs._recipe import Arguments, Recipe

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from prelaunch.envs.grpo import GrpoEnv
    from prelaunch.envs.parallel import ParallelEnv
    from prelaunch.envs.single import GymEnv

__all__ = ["Score", "Snapshot", "grpo_env", "gym_env", "parallel_env", "score_group"]

GYMNASIUM_ID = "prelaunch/Vault-v0"


def gym_env(scenario: StrPath, **arguments: Unpack[Arguments]) -> GymEnv:
    """One learning vault inside the scenario's crowd, as a Gymnasium environment.

    Its keywords are mode, cohort, set, variant, chain, randomize, start_at, max_steps, policies, reward_unit,
    invalid_penalty, penalties, turn_prompt and render_mode. `prelaunch.envs.Arguments` describes them.
    """
    with extra("envs"):
        from prelaunch.envs.single import GymEnv

    return GymEnv(Recipe.of(scenario, 1, arguments))


def parallel_env(scenario: StrPath, vaults: int | None = None, **arguments: Unpack[Arguments]) -> ParallelEnv:
    """Many learning vaults in one market, as a PettingZoo parallel environment.

    `vaults` is how many learn: by default as many as the cohort has, or two if it is added. The other arguments are
    those of `gym_env`.
    """
    with extra("envs"):
        from prelaunch.envs.parallel import ParallelEnv

    return ParallelEnv(Recipe.of(scenario, vaults, arguments))


def grpo_env(scenario: StrPath, **arguments: Unpack[Arguments]) -> GrpoEnv:
    """A conversation with one vault, as the `environment_factory` of TRL's `GRPOTrainer`.

    The arguments are those of `gym_env`. Its `rows` are the data set.
    """
    with extra("envs"):
        from prelaunch.envs.grpo import GrpoEnv

    arguments.setdefault("mode", "conversation")
    return GrpoEnv(gym_env(scenario, **arguments))


if find_spec("gymnasium"):
    import gymnasium

    gymnasium.register(GYMNASIUM_ID, f"{__name__}:gym_env")
