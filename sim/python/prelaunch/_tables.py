"""Rows for pandas and Polars. Neither is imported until it is asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas
    import polars

Kind = Literal["str", "int", "float", "bool", "list"]
"""A column's type. A list holds text. It is declared, since a column of nulls would give no clue."""
Columns = dict[str, tuple[Kind, list[Any]]]


class Tabular(ABC):
    @abstractmethod
    def _columns(self) -> Columns: ...

    def to_dicts(self) -> list[dict[str, Any]]:
        """The table, as one flat dict for each row. A missing value is `None`."""
        columns = self._columns()
        rows = zip(*(cells for _, cells in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def to_pandas(self) -> pandas.DataFrame:
        """The table. A missing number is NaN."""
        import pandas

        def series(kind: Kind, cells: list[Any]) -> pandas.Series[Any]:
            whole = "Int64" if kind == "int" and None in cells else "int64"
            # Text is left to be inferred, since the `str` of pandas 2 would turn a null into "None".
            return pandas.Series(cells, dtype={"int": whole, "float": "float64"}.get(kind))

        return pandas.DataFrame({name: series(*column) for name, column in self._columns().items()})

    def to_polars(self) -> polars.DataFrame:
        """The table. A missing value is null."""
        import polars

        types: dict[Kind, polars.DataType] = {
            "str": polars.String(),
            "int": polars.Int64(),
            "float": polars.Float64(),
            "bool": polars.Boolean(),
            "list": polars.List(polars.String),
        }
        columns = self._columns().items()
        return polars.DataFrame([polars.Series(name, cells, types[kind]) for name, (kind, cells) in columns])


def to_columns(rows: Iterable[Mapping[str, Any]], kinds: Mapping[str, Kind]) -> Columns:
    columns: Columns = {name: (kind, []) for name, kind in kinds.items()}
    for row in rows:
        for name, (_, cells) in columns.items():
            cells.append(row.get(name))
    return columns


def named(kind: Kind, *names: str) -> dict[str, Kind]:
    return dict.fromkeys(names, kind)
