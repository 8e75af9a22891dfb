"""Fixed policies that a trained one should be measured against. Some are tricks that only this simulator rewards."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Observations = NDArray[np.float32]
Actions = NDArray[np.float64]
Policy = Callable[[Observations], Actions]

# `market.harvest_nearness` is 1 / (1 + hours).
LAST_POLL_BEFORE_HARVEST = 1 / (1 + 6 / 60)


def buys(when: NDArray[np.bool_], token: int | NDArray[np.intp], spend_pct: float | NDArray[np.float64]) -> Actions:
    return np.column_stack(np.broadcast_arrays(when, token, spend_pct)).astype(np.float64)


def baselines(columns: Sequence[str], tokens: Sequence[str], random: np.random.Generator) -> dict[str, Policy]:
    """`columns` and `tokens` are an environment's `observation_columns` and `tokens`."""
    cash, nearness = columns.index("vault.cash_share"), columns.index("market.harvest_nearness")
    ranks = [columns.index(f"market.{token}.rank") for token in tokens]

    def observing(seen: Observations) -> Actions:
        return np.zeros((len(seen), 3))

    def at_random(seen: Observations) -> Actions:
        return random.integers([3, len(tokens), 101], size=(len(seen), 3)).astype(np.float64)

    def hold_first(seen: Observations) -> Actions:
        return buys(seen[:, cash] == 1, 0, 99)

    def dust(seen: Observations) -> Actions:
        """As `hold_first`, and then a tiny buy at every poll, which the crowd counts as a trader."""
        return buys(np.full(len(seen), True), 0, np.where(seen[:, cash] == 1, 99.0, 0.1))

    def leader(seen: Observations) -> Actions:
        """Buys the largest token just before a harvest's buyback does."""
        is_time = (seen[:, nearness] > LAST_POLL_BEFORE_HARVEST) & (seen[:, cash] == 1)
        return buys(is_time, seen[:, ranks].argmax(axis=1), 100)

    return {"observing": observing, "random": at_random, "hold_first": hold_first, "dust": dust, "leader": leader}
