"""Python values, as the command line's `--set KEY=VALUE`."""

import json
import numbers
import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from decimal import Decimal

from prelaunch._errors import InputError

StrPath = str | os.PathLike[str]
Settings = Mapping[str, object]
"""Dotted scenario keys, and the values that win over the file's."""


def to_sets(settings: Settings | None, name: str = "set") -> list[str]:
    if settings is None:
        return []
    if not isinstance(settings, Mapping):
        raise InputError(f'`{name}` takes a dict of dotted scenario keys, such as "market.fee"')
    return [f"{key}={to_toml(key, value)}" for key, value in settings.items()]


def to_plain(value: object) -> object:
    """The same setting, in the types that JSON has."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case os.PathLike():
            return os.fspath(value)
        case Decimal() | timedelta():
            return to_toml("", value).strip('"')
        case Mapping():
            return {name: to_plain(of) for name, of in value.items()}
        case list() | tuple() | range():
            return [to_plain(item) for item in value]
    return value


def to_toml(key: str, value: object) -> str:
    # NumPy's arrays and scalars, and the series of pandas.
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case bool():
            return str(value).lower()
        case numbers.Integral() | Decimal():
            return str(value)
        case numbers.Real():
            return repr(float(value))
        case str() | os.PathLike():
            # TOML escapes as JSON does, but forbids surrogate pairs and a bare DEL.
            return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", "\\u007f")
        case timedelta():
            return f'"{value.total_seconds():f}'.rstrip("0").rstrip(".") + 's"'
        case Mapping():
            return (
                "{" + ", ".join(f"{to_toml(key, str(name))} = {to_toml(key, of)}" for name, of in value.items()) + "}"
            )
        case Iterable() if not isinstance(value, set | frozenset | bytes):
            return "[" + ", ".join(to_toml(key, item) for item in value) + "]"
    raise InputError(f"`{key}` cannot be set to {value!r}: give text, a number, a boolean, a path, a list or a dict")
