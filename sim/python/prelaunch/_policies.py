"""Functions that drive cohorts, and the checks that their answers need before they cross into Rust."""

import pkgutil
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prelaunch._errors import InputError

Policy = Callable[[NDArray[np.float32]], ArrayLike]
"""From a row of observations for each vault to a row of three numbers for each: the tool, the token and spend_pct."""
Policies = Mapping[str, Policy | str | Mapping[str, Policy | str]]
"""By cohort: a policy, its name as "module:function", or one of those for each variant."""


class Given(NamedTuple):
    cohort: str
    variant: str | None
    name: str
    act: Callable[[NDArray[np.float32]], NDArray[np.float64]]


def to_given(policies: Policies | None) -> list[Given]:
    if policies is None:
        return []
    if not isinstance(policies, Mapping) or not all(isinstance(cohort, str) for cohort in policies):
        raise InputError('`policies` takes a dict of functions by cohort, such as {"learner": act}')
    given = []
    for cohort, entry in policies.items():
        by_variant: Mapping[Any, Policy | str] = entry if isinstance(entry, Mapping) else {None: entry}
        if not by_variant:
            raise InputError(f"`policies` has no function for `{cohort}`")
        for variant, policy in by_variant.items():
            function = _resolved(cohort, policy)
            name = str(variant or getattr(function, "__name__", type(function).__name__))
            given.append(Given(cohort, None if variant is None else str(variant), name, _checked(cohort, function)))
    return given


def _resolved(cohort: str, policy: Policy | str) -> Policy:
    try:
        function: Policy = pkgutil.resolve_name(policy) if isinstance(policy, str) else policy
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f'the policy of `{cohort}` is {policy!r}, which is no "module:function": {error}') from None
    if not callable(function):
        raise InputError(f"the policy of `{cohort}` must be a function, and is a {type(function).__name__}")
    return function


def _checked(cohort: str, function: Policy) -> Callable[[NDArray[np.float32]], NDArray[np.float64]]:
    def act(observations: NDArray[np.float32]) -> NDArray[np.float64]:
        actions, shape = function(observations), (len(observations), 3)
        try:
            rows = np.asarray(actions, dtype=np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise InputError(f"the policy of `{cohort}` must give numbers, of shape {shape}: {error}") from None
        if rows.shape != shape:
            raise InputError(
                f"the policy of `{cohort}` gave {'None' if actions is None else f'shape {rows.shape}'}, and must give "
                f"shape {shape}: the tool, the token and spend_pct for each row of observations"
            )
        return rows

    return act
