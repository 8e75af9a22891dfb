from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict, final

from prelaunch._policies import Given
from prelaunch._settings import StrPath

VERSION: str

class _Request(TypedDict):
    scenario: StrPath
    sets: list[str]
    seed: int | None
    seeds: int | None
    variant: str | None
    out: StrPath | None
    jobs: int | None
    chain: str
    cross_check: bool
    recording: StrPath | None
    offline: bool

class _Stored(TypedDict):
    json: str
    folder: Path
    reused: bool
    report: Path | None
    invalid: str | None

def main(arguments: Sequence[str]) -> int: ...
def run(request: _Request, policies: list[Given]) -> _Stored: ...
def compare(request: _Request, policies: list[Given]) -> _Stored: ...
def why(request: _Request, metric: str, budget: int, against: StrPath | None) -> _Stored: ...
def stress(request: _Request, metric: str, runs: int, lowest: bool) -> _Stored: ...
def measure(request: _Request, definitions: StrPath | None) -> _Stored: ...
def sweep(
    request: _Request,
    policies: list[Given],
    only: Sequence[int],
    shard: str | None,
    fresh_draws: bool,
    cluster: Callable[[list[RemoteRun]], None] | None,
) -> tuple[_Stored, str]: ...
def export(folders: Sequence[StrPath], options: str, out: StrPath | None) -> str: ...
def export_replies(folders: Sequence[StrPath], out: StrPath) -> str: ...
def seconds(time: str) -> float: ...
def run_bundle(bundle: str, scratch: StrPath, replies: Mapping[str, StrPath]) -> list[Path]: ...

@final
class TraceReader:
    def __new__(cls, run: StrPath, vault: str | None, state: bool) -> TraceReader: ...
    def read(self) -> str: ...

@final
class RemoteRun:
    @property
    def folder(self) -> Path: ...
    @property
    def replies(self) -> dict[str, Path]: ...
    def open(self) -> tuple[str, Download]: ...

@final
class Download:
    def append(self, name: str, piece: bytes) -> None: ...
    def finish(self) -> None: ...
    def abandon(self) -> None: ...
