"""What runs on a cluster's machine: one run at a time, in a temporary folder, sent back in batches."""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from prelaunch import _native
from prelaunch._errors import Error, PrelaunchWarning


@dataclass
class Batch:
    """Part of a run's result. The next is read only when it is asked for."""

    pieces: list[tuple[str, bytes]] = field(default_factory=list)
    """Each is a file's name, and its next bytes."""
    warnings: list[str] = field(default_factory=list)
    last: bool = False
    error: Error | None = None


class Worker:
    def __init__(self) -> None:
        self._batches: Iterator[Batch] = iter(())

    def version(self) -> str:
        return _native.VERSION

    def start(self, bundle: str, batch_bytes: int, replies: dict[str, str], *contents: bytes) -> Batch:
        """`replies` has, for each model, the name of its file of replies, and `contents` has those files."""
        self._batches = _run(bundle, batch_bytes, replies, contents)
        return self.more()

    def more(self) -> Batch:
        return next(self._batches)


def _run(bundle: str, batch_bytes: int, replies: dict[str, str], contents: tuple[bytes, ...]) -> Iterator[Batch]:
    batch, room = Batch(), batch_bytes
    with tempfile.TemporaryDirectory(prefix="prelaunch-") as scratch:
        # The ending says whether a file is compressed.
        copies = {model: Path(scratch, f"{at}-{name}") for at, (model, name) in enumerate(replies.items())}
        for copy, content in zip(copies.values(), contents, strict=True):
            copy.write_bytes(content)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", PrelaunchWarning)
            try:
                files = _native.run_bundle(bundle, scratch, copies)
            except Error as error:
                files, batch.error = [], error
        batch.warnings = [str(warning.message) for warning in caught if warning.category is PrelaunchWarning]
        for path in files:
            with path.open("rb") as file:
                while True:
                    piece = file.read(room)
                    batch.pieces.append((path.name, piece))
                    room -= len(piece)
                    if room:
                        break
                    yield batch
                    batch, room = Batch(), batch_bytes
    batch.last = True
    yield batch
