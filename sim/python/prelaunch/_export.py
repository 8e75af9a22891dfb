"""Stored results as data sets. Each keyword is the command line's flag of that name."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from prelaunch import _native
from prelaunch._commands import folder_of
from prelaunch._errors import InputError, extra
from prelaunch._results import Comparison, Run, Sweep
from prelaunch._settings import StrPath

if TYPE_CHECKING:
    import pandas
    import polars

Format = Literal["transitions", "sft", "verl", "preference", "trl", "minari", "replies"]
Source = Run | Comparison | Sweep | StrPath
Split = Literal["train", "test"]


@dataclass(frozen=True)
class Export:
    """What `export` wrote."""

    path: Path | None
    """`None` after a dry run."""
    data: dict[str, Any] = field(repr=False)
    """What `--json` prints: the manifest, or after a dry run the estimate."""

    def to_pandas(self, split: Split | None = None) -> pandas.DataFrame:
        """All the rows, or one split's. For Parquet, pandas needs pyarrow."""
        import pandas

        def read(shard: Path) -> pandas.DataFrame:
            if shard.suffix == ".parquet":
                return pandas.read_parquet(shard)
            # `read_json` would turn exact amounts into floats, and `time` into a date.
            return pandas.DataFrame(_lines(shard))

        return pandas.concat(map(read, self._shards(split)), ignore_index=True)

    def to_polars(self, split: Split | None = None) -> polars.DataFrame:
        """All the rows, or one split's."""
        import polars

        shards = self._shards(split)
        if shards[0].suffix == ".parquet":
            return polars.read_parquet(shards, glob=False, hive_partitioning=False)
        return polars.DataFrame([row for shard in shards for row in _lines(shard)], infer_schema_length=None)

    def _shards(self, split: Split | None) -> list[Path]:
        if self.path is None or "shards" not in self.data:
            raise InputError("this export is no table: it is a dry run, a file of replies, or for Minari")
        shards = [self.path / shard["path"] for shard in self.data["shards"] if split in (None, shard["split"])]
        if not shards:
            raise InputError(f"{self.path} has no rows" + (f" in the split {split!r}" if split else ""))
        return shards


def export(
    results: Source | Iterable[Source],
    format: Format,
    *,
    out: StrPath | None = None,
    dry_run: bool = False,
    cohorts: str | Iterable[str] | None = None,
    outcomes: str | Iterable[str] | None = None,
    labels: str | Iterable[str] | None = None,
    keep_observations: float | None = None,
    sample: int | None = None,
    horizon: str | timedelta | None = None,
    invalid_penalty: float | None = None,
    test_every: int | None = None,
    shard_rows: int | None = None,
    calls: Literal["native", "text"] | None = None,
    tools_in_prompt: bool = False,
) -> Export:
    """Writes the runs of some results, or of their folders, as a data set in `out`. No model is called.

    With `dry_run` it only estimates the size. A keyword that is `None` has the command line's default.
    """
    sources = [results] if isinstance(results, Run | Comparison | Sweep | str | os.PathLike) else results
    folders = [folder_of(source) for source in sources]
    if str(format).lower() not in get_args(Format):
        raise InputError(f"`format` is one of {', '.join(get_args(Format))}, not {format!r}")
    if not folders:
        raise InputError("there is nothing to export: give a result, or its folder")
    if out is None and not dry_run:
        raise InputError("give `out`, the path to write, or else `dry_run=True`")
    path = None if dry_run or out is None else Path(out).absolute()
    given = {
        "cohorts": _names(cohorts),
        "outcomes": _names(outcomes),
        "labels": _names(labels),
        "keep_observations": keep_observations,
        "sample": sample,
        "horizon": _seconds(horizon),
        "invalid_penalty": invalid_penalty,
        "test_every": test_every,
        "shard_rows": shard_rows,
        "calls": calls,
        "tools_in_prompt": tools_in_prompt or None,
    }
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}

    if format.lower() == "replies":
        if options or path is None:
            raise InputError("the format `replies` takes `out`, and no other option")
        return Export(path, json.loads(_native.export_replies(folders, path)))
    if format.lower() != "minari":
        return Export(path, _write(folders, options | {"format": format.lower()}, path))

    if unfit := [name for name in ("outcomes", "labels", "sample", "shard_rows") if name in options]:
        raise InputError(f"Minari holds whole episodes in one file, so it does not take `{unfit[0]}`")
    options["format"] = "transitions"
    if path is None:
        # The estimate of bytes is for Parquet, and Minari's files are many times larger.
        return Export(path, _write(folders, options, None) | {"bytes": None})
    with extra("minari"):
        from prelaunch._minari import write_minari
    return Export(path, write_minari(lambda scratch: _write(folders, options, scratch), path))


def _write(folders: list[Path], options: dict[str, Any], out: Path | None) -> dict[str, Any]:
    def plain(number: object) -> object:
        """For NumPy's numbers."""
        return number.item() if hasattr(number, "item") else str(number)

    if not_finite := [name for name, value in options.items() if isinstance(value, float) and not math.isfinite(value)]:
        raise InputError(f"`{not_finite[0]}` must be a finite number")
    return dict(json.loads(_native.export(folders, json.dumps(options, default=plain), out)))


def _names(names: str | Iterable[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)


def _seconds(horizon: str | timedelta | None) -> int | None:
    if horizon is None:
        return None
    seconds = horizon.total_seconds() if isinstance(horizon, timedelta) else _native.seconds(str(horizon))
    if not seconds.is_integer():
        raise InputError(f"the horizon must be whole seconds, and {horizon} is not")
    return int(seconds)


def _lines(shard: Path) -> list[dict[str, Any]]:
    with shard.open("rb") as lines:
        return [json.loads(line) for line in lines]
