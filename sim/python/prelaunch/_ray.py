"""A sweep's runs on a Ray cluster.

Workers are actors, and not tasks, so that a large result can be pulled from one in batches, also through `ray://`.
"""

import logging
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import ray
from ray.exceptions import RayError

from prelaunch import _native
from prelaunch._errors import BugError, InputError, UnfinishedError, warn
from prelaunch._worker import Batch, Worker

ATTEMPTS = 4
BATCH_BYTES = 4 << 20
SECONDS_UNTIL_DOUBT = 60

Ref: TypeAlias = "ray.ObjectRef[Any]"


@dataclass
class Cluster:
    address: str
    jobs: int | None

    def __post_init__(self) -> None:
        if not isinstance(self.address, str) or not self.address:
            raise InputError('`ray` takes an address, such as "10.0.0.5:6379" or "ray://head:10001", or "auto"')
        if ray.is_initialized() and self.address not in ("auto", ray.get_runtime_context().gcs_address):
            raise InputError('this process is connected to Ray already. Use that cluster with `ray="auto"`')

    def fulfil(self, orders: list[_native.RemoteRun]) -> None:
        """Leaves undone only the runs that the caller must do itself."""
        if not orders:
            return
        with self._connection():
            pool = _Pool(orders, self.jobs)
            try:
                pool.work()
            finally:
                pool.close()

    @contextmanager
    def _connection(self) -> Iterator[None]:
        if ray.is_initialized():
            yield
            return
        self._connect(ATTEMPTS)
        try:
            yield
        finally:
            ray.shutdown()

    def _connect(self, attempts: int) -> None:
        try:
            ray.init(address=self.address, logging_level=logging.WARNING)
        except (OSError, ValueError) as error:
            ray.shutdown()
            # The head starts a process for each client of `ray://`, and now and then that fails.
            if attempts == 1 or not isinstance(error, ConnectionAbortedError):
                raise UnfinishedError(f"cannot connect to Ray at {self.address}: {error}") from error
            self._connect(attempts - 1)


@dataclass
class _Seat:
    """A worker, and the run that it has. It gets none until it has answered, so no run waits for a machine."""

    actor: Any
    run: tuple[_native.RemoteRun, _native.Download] | None = None


class _Pool:
    def __init__(self, orders: list[_native.RemoteRun], jobs: int | None) -> None:
        self._orders, self._jobs = deque(orders), jobs
        self._actor_class = ray.remote(num_cpus=1)(Worker)
        # By the call that each is answering.
        self._seats: dict[Ref, _Seat] = {}
        self._replies: dict[Path, Ref] = {}
        self._failures: Counter[Path] = Counter()
        self._given_up: list[str] = []
        self._false_starts = 0
        self._said: set[str] = set()

    def work(self) -> None:
        last_heard, last_sized, size = time.monotonic(), -float("inf"), 0
        while self._orders or self._running():
            # A cluster can grow meanwhile.
            if time.monotonic() > last_sized + 1:
                last_sized, size = time.monotonic(), self._jobs or max(1, int(ray.cluster_resources().get("CPU", 0)))
            for _ in range(min(size, len(self._orders) + self._running()) - len(self._seats)):
                seat = _Seat(self._actor_class.remote())
                self._seats[seat.actor.version.remote()] = seat
            for call in ray.wait(list(self._seats), timeout=1, fetch_local=False)[0]:
                self._hear(call)
                last_heard = time.monotonic()
            if not self._running() and time.monotonic() > last_heard + SECONDS_UNTIL_DOUBT:
                self._say("the cluster has no free CPU, so the sweep is waiting")
        if self._given_up:
            raise UnfinishedError(
                f"{len(self._given_up)} of the runs failed on {ATTEMPTS} workers each, and the others are kept. "
                f"Check the workers' memory and disks, then call it again. The first is {self._given_up[0]}"
            )

    def close(self) -> None:
        for seat in self._seats.values():
            if seat.run:
                seat.run[1].abandon()
        for seat in self._seats.values():
            ray.kill(seat.actor)

    def _running(self) -> int:
        return sum(seat.run is not None for seat in self._seats.values())

    def _hear(self, call: Ref) -> None:
        """The seat stays listed until its next call is, so that `close` finds it after any exception."""
        seat = self._seats[call]
        try:
            answer = ray.get(call)
        except RayError as error:
            self._lose(seat, error)
            following = None
        else:
            following = self._receive(seat, answer) if seat.run else self._greet(seat, answer)
        if following is None:
            ray.kill(seat.actor)
        else:
            self._seats[following] = seat
        del self._seats[call]

    def _greet(self, seat: _Seat, version: str) -> "Ref | None":
        if version != _native.VERSION:
            raise InputError(
                f"a worker has prelaunch {version}, and this is {_native.VERSION}. Install one wheel on every machine"
            )
        self._false_starts = 0
        return self._assign(seat)

    def _assign(self, seat: _Seat) -> "Ref | None":
        if not self._orders:
            return None
        order = self._orders.popleft()
        bundle, download = order.open()
        seat.run = order, download
        names = {model: path.name for model, path in order.replies.items()}
        call: Ref = seat.actor.start.remote(bundle, BATCH_BYTES, names, *map(self._shipped, order.replies.values()))
        return call

    def _shipped(self, path: Path) -> Ref:
        if path not in self._replies:
            self._replies[path] = ray.put(path.read_bytes())
        return self._replies[path]

    def _receive(self, seat: _Seat, batch: Batch) -> "Ref | None":
        assert seat.run
        order, download = seat.run
        for warning in batch.warnings:
            self._say(warning)
        # The sweep's own pass can ask a model for a reply that the file lacks, and stores a bug as a failed run.
        if batch.error and not order.replies and not isinstance(batch.error, BugError):
            self._lose(seat, batch.error)
            return None
        for name, piece in batch.pieces:
            download.append(name, piece)
        if not batch.last:
            call: Ref = seat.actor.more.remote()
            return call
        download.finish()
        seat.run = None
        return self._assign(seat)

    def _lose(self, seat: _Seat, error: Exception) -> None:
        if seat.run is None:
            self._false_starts += 1
            if self._false_starts >= ATTEMPTS * len(self._seats) and not self._running():
                raise UnfinishedError(f"no worker could start. Is prelaunch installed on every machine? {error}")
            return
        order, download = seat.run
        download.abandon()
        self._failures[order.folder] += 1
        if self._failures[order.folder] < ATTEMPTS:
            self._orders.append(order)
            self._say("a worker was lost or failed, so its run is done again")
        else:
            self._given_up.append(f"{order.folder}: {error}")

    def _say(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            warn(warning)
