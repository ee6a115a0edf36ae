"""Which of several policies or designs is best."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from . import _native
from ._bridge import bridge
from ._call import calling
from ._environments import Env, check_maker
from ._errors import InputError, UsageError
from ._frames import Data, is_frame, table
from ._keywords import keywords
from ._labels import label
from ._options import SelectOptions
from ._players import adapted, needs_python, player, playing
from ._result import Record, Result
from ._rounds import Part
from ._workers import Executor, workers_for

if TYPE_CHECKING:
    from typing_extensions import Unpack

NAME = "kwik.select"
USUAL_TIMEOUT = 600.0


class Selection(Result):
    """`best` is within `epsilon` of the best feasible candidate, but for a chance of `delta`.

    It is a name or, of a sequence, the candidate itself. It is None if more replications are
    needed, when `plausible` has those still in, or if `none_feasible`. Unless `proved`, the
    confidence is approximate. `candidates` has each one's figures, in the order given.
    """

    best: Any
    plausible: list[Any]
    none_feasible: bool
    proved: bool
    replications: int
    more_replications: int | None
    candidates: list[Record]
    refuted: list[Record]
    assumptions: str

    def __init__(self, outcome: _native.BoxedResult, keys: list[Any] | None) -> None:
        super().__init__(outcome)
        if keys is not None:
            both = [*zip(keys, (each.status for each in self.candidates), strict=True)]
            self.plausible = [it for it, status in both if status in ("best", "plausible")]
            self.best = next((it for it, status in both if status == "best"), None)


@keywords(SelectOptions)
def select(
    candidates: Iterable[Any] | Mapping[Any, Any] | Data,
    env: Env | None = None,
    *,
    simulate: Callable[[Any, int], Any] | str | None = None,
    constraints: Mapping[str, tuple[float | None, float | None]] | None = None,
    executor: Executor | None = None,
    **options: Unpack[SelectOptions],
) -> Selection:
    """Selects the best of `candidates`, which are a sequence, or a mapping from their names.

    With `env` they are policies, of any kind that `evaluate` takes. Otherwise each is passed to
    `simulate(candidate, seed)`, which returns a number or a mapping of metrics; a data frame has
    a candidate in each row. `simulate` may also be a command, for the rows of a table.

    `constraints` give the least and the greatest mean of a metric, such as
    `{"abandoned": (None, 0.05)}`. `workers` share the replications, on `executor` or else in
    processes of kwik's own, and do not change the result.
    """
    if (env is None) == (simulate is None):
        raise UsageError("give either `env`, for policies to play in, or `simulate`")
    check_maker(env, options)
    settings: dict[str, Any] = {**options, "constraint": _limits(constraints or {})}
    keys, subject = _subject(candidates, env, simulate)
    part = Part(_play_assignment, (subject,))
    with (
        workers_for(part, executor, settings, subject.is_python) as workers,
        subject.calling(settings, (candidates, simulate or env), None) as (call, given),
    ):
        return Selection(_native.select(call, given, workers), keys)


def _play_assignment(
    subject: _Subject, options: Mapping[str, Any], assignment: str, end_turn: Callable[[], None]
) -> str:
    with subject.calling(options, (), end_turn) as (call, given):
        return _native.select_assignment(call, given, assignment)


def _limits(constraints: Any) -> dict[str, Any] | None:
    try:
        return {
            name: [None if end is None or math.isinf(end) else end for end in (least, most)]
            for name, (least, most) in constraints.items()
        } or None
    except (AttributeError, TypeError, ValueError):
        raise UsageError(
            "`constraints` maps a metric to its least and greatest mean, such as "
            f"{{'abandoned': (None, 0.05)}}, not {constraints!r}"
        ) from None


def _subject(candidates: Any, env: Any, simulate: Any) -> tuple[list[Any] | None, _Subject]:
    """With what the caller knows each candidate by."""
    if isinstance(simulate, str):
        return None, _Subject(command=simulate, rows=table(candidates, "candidates"))
    if env is None and not callable(simulate):
        raise UsageError(f"`simulate` must be a function or a command, not {simulate!r}")
    if is_frame(candidates) and hasattr(type(candidates), "columns") and env is None:
        is_polars = hasattr(candidates, "to_dicts")
        candidates = candidates.to_dicts() if is_polars else candidates.to_dict("records")
    if isinstance(candidates, (str, os.PathLike)) or not isinstance(candidates, Iterable):
        raise UsageError(f"`candidates` must be a sequence or a mapping, not {candidates!r}")
    is_named = isinstance(candidates, Mapping)
    items = [*(candidates.values() if isinstance(candidates, Mapping) else candidates)]
    names = [*map(label, candidates)] if is_named else _names(items, env is None)
    keys = [*candidates] if is_named else items
    if env is None:
        return keys, _Subject(names, items, simulate=simulate, is_named=is_named)
    players = [player(item, f"candidates[{name}]") for name, item in zip(names, items, strict=True)]
    return keys, _Subject(names, players, env=adapted(env, players))


def _names(items: list[Any], are_parameters: bool) -> list[str]:
    names: dict[str, None] = {}
    for place, item in enumerate(items):
        plain = _parameters(item) if are_parameters else None
        if isinstance(item, (str, os.PathLike)):
            name = os.fsdecode(item)
        elif isinstance(plain, dict):
            name = ", ".join(f"{key}={label(value)}" for key, value in plain.items())
        else:
            name = str(getattr(item, "__name__", "")) if plain is None else label(plain)
        is_free = name and name != "<lambda>" and name not in names
        names[name if is_free else f"{name} #{place}".removeprefix("<lambda>").strip()] = None
    return [*names]


def _parameters(candidate: Any) -> Any:
    """What JSON can hold of it, or None."""

    def plain(value: Any) -> Any:
        return (
            dataclasses.asdict(value) if dataclasses.is_dataclass(type(value)) else value.tolist()
        )

    try:
        return json.loads(json.dumps(candidate, default=plain, allow_nan=False))
    except (AttributeError, TypeError, ValueError):
        return None


@dataclasses.dataclass
class _Subject:
    """The candidates and what tries them out, as they are sent to a worker."""

    names: list[str] = dataclasses.field(default_factory=list)
    items: list[Any] = dataclasses.field(default_factory=list)
    env: Any = None
    simulate: Any = None
    is_named: bool = True
    command: str | None = None
    rows: Any = None

    @property
    def is_python(self) -> bool:
        return self.simulate is not None or needs_python(self.env, self.items)

    @contextlib.contextmanager
    def calling(
        self,
        options: Mapping[str, Any],
        heading: tuple[Any, ...],
        end_turn: Callable[[], None] | None,
    ) -> Iterator[tuple[_native.Call, SimpleNamespace]]:
        """The call, and the candidates as the native job takes them. A worker gives `end_turn`."""
        if self.env is not None:
            with playing(self.env, self.items, NAME, options, *heading, end_turn=end_turn) as both:
                policies = [*zip(self.names, self.items, strict=True)]
                yield both[0], SimpleNamespace(env=both[1], policies=policies)
            return
        with contextlib.ExitStack() as stack:
            given = SimpleNamespace(table=self.rows, command=self.command)
            is_shared = False
            if self.simulate is not None:
                generators = bridge("generators")
                finder = generators.Generators((self.simulate, self.items), end_turn is not None)
                reseeder = generators.Reseeder(finder.find())
                is_shared = finder.are_shared
                stack.callback(reseeder.give_back)
                seconds = stack.enter_context(_alarm(options))
                simulation = _Simulation(self, reseeder, seconds)
                given = SimpleNamespace(designs=self.designs(), simulation=simulation)
            if end_turn and not is_shared:
                end_turn()
            yield (
                stack.enter_context(calling(NAME, options, *heading, is_silent=bool(end_turn))),
                given,
            )

    def designs(self) -> str:
        listed = [
            {"name": name, "parameters": it, "is_unnamed": not (self.is_named or it is None)}
            for name, it in zip(self.names, map(_parameters, self.items), strict=True)
        ]
        return json.dumps(listed)


@contextlib.contextmanager
def _alarm(options: Mapping[str, Any]) -> Iterator[float]:
    """The seconds that a replication may take, or 0 where no alarm can interrupt it."""
    given = (options.get(name) for name in ("timeout", "env_timeout"))
    seconds = next((it for it in given if it is not None), USUAL_TIMEOUT)
    is_main = threading.current_thread() is threading.main_thread()
    if sys.platform == "win32" or not is_main or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield 0
        return

    def give_up(*_: object) -> None:
        raise InputError(
            f"the simulation took over {seconds:g} s; if it is only slow, raise `timeout`"
        )

    before = signal.signal(signal.SIGALRM, give_up)
    try:
        yield seconds
    finally:
        signal.signal(signal.SIGALRM, before or signal.SIG_DFL)


class _Simulation:
    """The user's function, as the native job calls it."""

    def __init__(self, subject: _Subject, reseeder: Any, seconds: float) -> None:
        self.function, self.items = subject.simulate, subject.items
        self.reseeder, self.seconds = reseeder, seconds
        self.last: tuple[int, int] | None = None

    def simulate(self, candidate: int, seed: int) -> float | dict[str, float]:
        # Copies of a generator of its own would repeat each other's draws. A call that is repeated
        # goes without, to show whether the function heeds the seed itself.
        if self.last != (candidate, seed):
            self.reseeder.seed(seed, "simulation")
        self.last = candidate, seed
        if self.seconds:
            signal.setitimer(signal.ITIMER_REAL, self.seconds)
        try:
            return _outputs(self.function(self.items[candidate], seed))
        finally:
            if self.seconds:
                signal.setitimer(signal.ITIMER_REAL, 0)


def _outputs(result: Any) -> float | dict[str, float]:
    if (number := _number(result)) is not None:
        return number
    if dataclasses.is_dataclass(type(result)):
        result = dataclasses.asdict(result)
    result = result._asdict() if hasattr(result, "_asdict") else result
    if not hasattr(result, "items"):
        raise InputError(
            f"`simulate` must return a number or a mapping of metrics, not {result!r:.60}"
        )
    numbers = {str(key): _number(value) for key, value in result.items()}
    return {key: number for key, number in numbers.items() if number is not None}


def _number(value: Any) -> float | None:
    if hasattr(value, "items") or not hasattr(value, "__float__"):
        return None
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError):
        return None
