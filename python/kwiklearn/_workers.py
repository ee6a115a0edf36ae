"""Rounds of a job, played by a `concurrent.futures` executor or by Dask."""

from __future__ import annotations

import contextlib
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from typing import Any, Protocol

from ._display import warn
from ._errors import Error, UsageError
from ._rounds import Failure, Part, pack, play, prepare_process

# A round that takes this many workers down with it would take any.
MOST_LOSSES = 3
WAIT_SECONDS = 0.1


class Executor(Protocol):
    """A `concurrent.futures.Executor`, or a Dask `Client`."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


class Workers:
    """What the native run hands its rounds to. Without an `executor`, it starts processes."""

    def __init__(self, executor: Executor | None, part: Part, options: Mapping[str, Any]) -> None:
        if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
            raise UsageError(
                "`executor` must be a concurrent.futures executor or a Dask client, "
                f"not {executor!r}"
            )
        # Dask's own futures are not the standard ones.
        standard = getattr(executor, "get_executor", None)
        self.executor: Any = standard() if standard else executor
        self.own_pool: futures.ProcessPoolExecutor | None = None
        self.count = options["workers"]
        self.task = pack(part, options)
        self.assignments: list[str] = []
        self.futures: list[futures.Future[Any]] = []
        self.losses = 0
        self.has_played = False

    def submit(self, assignments: list[str]) -> None:
        self.assignments, self.losses = assignments, 0
        self.futures = [*map(self._start, assignments)]

    def collect(self) -> list[str] | None:
        done, waiting = futures.wait(self.futures, WAIT_SECONDS)
        failed = [i for i, future in enumerate(self.futures) if future in done and _failure(future)]
        lost = [index for index in failed if _is_loss(_failure(self.futures[index]))]
        for index in sorted({*failed} - {*lost}):
            self.futures[index].result()
        for future in self.futures:
            if future in done and not _failure(future):
                self.has_played = True
                if isinstance(failure := future.result(), Failure):
                    failure.raise_again()
        if waiting:
            return None
        if lost:
            self._play_again(lost)
            return None
        return [future.result() for future in self.futures]

    def finished(self) -> list[str | None]:
        results = [it.result() if it.done() and not _failure(it) else None for it in self.futures]
        return [result if isinstance(result, str) else None for result in results]

    def close(self) -> None:
        for future in self.futures:
            future.cancel()
        if self.own_pool and not all(future.done() for future in self.futures):
            # No public method stops a running task before Python 3.14.
            for process in list(self.own_pool._processes.values()):
                process.terminate()
        if self.own_pool:
            self.own_pool.shutdown()

    def _start(self, assignment: str) -> futures.Future[Any]:
        if self.executor is None:
            self._start_pool(initializer=prepare_process)
        future: futures.Future[Any] = futures.Future()
        try:
            future = self.executor.submit(play, self.task, assignment, uuid.uuid4().hex)
        except futures.BrokenExecutor as error:
            future.set_exception(error)
        return future

    def _start_pool(self, **settings: Any) -> None:
        if self.own_pool:
            self.own_pool.shutdown()
        self.executor = self.own_pool = futures.ProcessPoolExecutor(int(self.count), **settings)

    def _play_again(self, lost: list[int]) -> None:
        self.losses += 1
        cause = _failure(self.futures[lost[0]])
        if self.losses >= MOST_LOSSES:
            raise Error(
                f"a round lost its worker {self.losses} times; the environment may be ending its "
                "process, or running out of memory"
            ) from cause
        broken = self.executor
        if isinstance(broken, futures.ProcessPoolExecutor) and isinstance(
            cause, futures.BrokenExecutor
        ):
            # Such a pool never recovers, so another is made in its image.
            names = ("mp_context", "initializer", "initargs")
            self._start_pool(**{name: getattr(broken, f"_{name}") for name in names})
            if not self.has_played:
                self._check_start()
        warn(f"a worker was lost, and its round is played again: {cause!r}")
        for index in lost:
            self.futures[index] = self._start(self.assignments[index])

    def _check_start(self) -> None:
        if isinstance(cause := self.executor.submit(os.getpid).exception(), futures.BrokenExecutor):
            raise UsageError(
                "worker processes fail as they start, and print why. Each imports your script "
                "again, so a script must be a file, with its work under "
                '`if __name__ == "__main__":`'
            ) from cause


@contextlib.contextmanager
def workers_for(
    part: Part, executor: Executor | None, options: Any, needs_python: bool
) -> Iterator[Workers | None]:
    """None if the native job can do without. It fills in the count of `workers` in `options`."""
    if executor is not None and options.get("workers") is None:
        options["workers"] = _default_count(executor)
    if options.get("workers") is None or not (needs_python or executor is not None):
        yield None
        return
    with contextlib.closing(Workers(executor, part, options)) as workers:
        yield workers


def _default_count(executor: Any) -> int:
    """How many tasks `executor` runs at once, as far as it tells."""
    if hasattr(executor, "nthreads"):
        return sum(executor.nthreads().values()) or 1
    return getattr(executor, "_max_workers", None) or os.cpu_count() or 1


def _failure(future: futures.Future[Any]) -> BaseException | None:
    return futures.CancelledError() if future.cancelled() else future.exception()


def _is_loss(failure: BaseException | None) -> bool:
    """Whether the worker failed, and not the environment."""
    is_killed = type(failure).__name__ == "KilledWorker"
    return is_killed or isinstance(failure, (futures.BrokenExecutor, futures.CancelledError))
