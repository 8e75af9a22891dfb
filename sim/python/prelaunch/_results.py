"""What the commands give back."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prelaunch import _native
from prelaunch._tables import Columns, Tabular, named, to_columns

WHOLE_MARKET = "*"
SLIDERS = ("trading_activity", "asset_risk", "trade_size", "holding_style", "diversification")


def _with_ends(row: dict[str, Any]) -> dict[str, Any]:
    low, high = row["interval"] or (None, None)
    return row | {"low": low, "high": high}


class _Result(Tabular):
    data: dict[str, Any]
    """The stored JSON file, which is what `--json` prints."""
    folder: Path
    report: Path | None
    """The HTML report, unless a warning said why there is none."""
    reused: bool
    """The folder held the finished result already, so nothing ran."""

    def __init__(self, stored: _native._Stored) -> None:
        self.data = json.loads(stored["json"])
        self.folder = stored["folder"].absolute()
        self.report = stored["report"] and stored["report"].absolute()
        self.reused = stored["reused"]

    def __repr__(self) -> str:
        return f"<prelaunch.{type(self).__name__} in {self.folder}>"


class Run(_Result):
    """One run. Its table has a row for the market and for each cohort, over the whole run and in each window."""

    @property
    def digest(self) -> str:
        """A hash of every event."""
        return str(self.data["digest"])

    @property
    def metrics(self) -> dict[str, float | None]:
        """Of the whole market, over the whole run."""
        return dict(self.data["metrics"])

    def _columns(self) -> Columns:
        run = {"variant": self.data["variant"], "seed": self.data["seed"]}
        rows = [
            {**run, "cohort": cohort, "window": window, **scope["metrics"]}
            for window, span in [(None, self.data), *self.data["windows"].items()]
            for cohort, scope in [(None, span), *span["cohorts"].items()]
        ]
        labels = named("str", "variant") | named("int", "seed") | named("str", "cohort", "window")
        return to_columns(rows, labels | named("float", *self.metrics))


class Comparison(_Result):
    """Variants against the baseline. Its table has a row for each variant, metric, cohort and window."""

    @property
    def gate_failed(self) -> bool:
        """Where the command line would exit with 1. An undecided gate has not failed; see `data["gates"]`."""
        return any(gate["verdict"] == "fail" for gate in self.data["gates"])

    def _columns(self) -> Columns:
        def flat(effect: dict[str, Any]) -> dict[str, Any]:
            # The file leaves out the experiment's own cohort, which in a table would read as the whole market.
            cohort = effect.get("cohort", self.data["cohort"])
            return _with_ends(effect) | {"cohort": None if cohort == WHOLE_MARKET else cohort}

        kinds = (
            named("str", "variant", "metric", "cohort", "window", "family", "verdict")
            | named("float", "baseline_mean", "variant_mean", "difference", "low", "high", "p", "p_adjusted")
            | named("str", "advice")
            | named("float", "fit_error", "market_error")
        )
        return to_columns(map(flat, self.data["results"]), kinds)


class Sweep(_Result):
    """A grid of settings, times seeds. Its table is `results.csv`: one row for each run."""

    def __init__(self, stored: _native._Stored, table: str) -> None:
        super().__init__(stored)
        self._table = table

    def _columns(self) -> Columns:
        return {name: (kind, cells) for name, (kind, cells) in json.loads(self._table).items()}


class Why(_Result):
    """Which changes to a prompt move a metric. Its table has a row for each change, the largest effect first."""

    def _columns(self) -> Columns:
        kinds = named("str", "kind", "text", "verdict") | named("float", "effect", "low", "high")
        return to_columns(map(_with_ends, self.data["changes"]), kinds)


class Stress(_Result):
    """The worst situation found. Its table has a row for the usual scenario, and one for the worst."""

    @property
    def scenario(self) -> Path:
        """The worst situation, as a scenario file."""
        return self.folder / "worst.toml"

    def _columns(self) -> Columns:
        rows = (_with_ends(self.data[name]) | {"situation": name} for name in ("usual", "worst"))
        kinds = named("str", "situation") | named("list", "words") | named("float", "value", "low", "high")
        return to_columns(rows, kinds)


class Measurement(_Result):
    """A scenario's own metrics on stored runs. Its table has a row for each variant, metric, cohort and window."""

    def _columns(self) -> Columns:
        kinds = named("str", "variant", "metric", "cohort", "window") | named("float", "value", "low", "high")
        return to_columns(map(_with_ends, self.data["values"]), kinds)


class Trace(Tabular):
    """A run's decisions. Iterating reads them from disk, each as the dict that `trace --json` prints."""

    def __init__(self, folder: Path, vault: str | None, state: bool = False) -> None:
        self._source = folder.absolute(), vault, state
        # So that a wrong folder or vault is refused here, and not at the first row.
        _native.TraceReader(folder, vault, state).read()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        reader = _native.TraceReader(*self._source)
        while batch := json.loads(reader.read()):
            yield from batch

    def __repr__(self) -> str:
        return f"<prelaunch.Trace of {self._source[0]}>"

    def _columns(self) -> Columns:
        kinds = (
            named("int", "time", "ended", "number")
            | named("str", "vault", "agent", "tool", "token")
            | named("float", "spend_pct")
            | named("str", "outcome", "reason", "hook_error")
            | named("float", "eth", "tokens", "fees_eth")
            | named("str", "eth_wei", "token_wei", "order_in_wei", "quoted_out_wei", "cut")
            | named("str", "content", "reasoning", "strategy", "quote", "raw_text")
            | named("bool", "recovered")
            | named("list", "labels", "strategies")
            | named("int", *SLIDERS)
        )
        return to_columns(({"hook_error": None} | row | row["sliders"] for row in self), kinds)
