"""What is known of how an environment moves."""

from __future__ import annotations

import contextlib
import numbers
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import UsageError
from ._frames import Coded, Data, is_frame
from ._labels import label

_COLUMNS = ("state", "action", "next_state", "reward", "terminal", "die", "face")


class Structure(Mapping[str, Sequence[Any]]):
    """Every outcome that can happen, for the keyword `structure` of `run` and `certify`.

    It maps the columns of a structure file to their cells, so `dict(structure)` makes a data frame.
    """

    def __init__(self, columns: Mapping[str, Sequence[Any]]) -> None:
        self._columns = dict(columns)

    @classmethod
    def from_function(
        cls,
        states: int | Iterable[Any],
        actions: int | Iterable[Any] | Callable[[Any], Iterable[Any]],
        faces: int | Iterable[Any],
        step: Callable[[Any, Any, Any], tuple[Any, float, bool]],
        *,
        die: str = "die",
        start: Any = None,
    ) -> Structure:
        """A task in which everything is known but the chances of one die.

        `step(state, action, face)` returns the next state, the reward and whether the episode ends.
        It is called once for each combination, and must not be random.

        A whole number N stands for `range(N)`. `actions` may be a function of the state. `die` is
        the die's name, and `start` the state that `certify` is about: by default the first.
        """
        states, faces = _listed(states, "states"), _listed(faces, "faces")
        shared = [] if callable(actions) else _listed(actions, "actions")
        columns: dict[str, list[Any]] = {name: [] for name in _COLUMNS}
        met: dict[Any, Any] = {}
        for state in states:
            for action in actions(state) if callable(actions) else shared:
                next_states, rewards, ends = _outcomes(step, state, action, faces)
                # Equal states share one object, which saves most of the memory.
                with contextlib.suppress(TypeError):
                    next_states = [*map(met.setdefault, next_states, next_states)]
                same = [[cell] * len(faces) for cell in (state, action, die)]
                cells = (*same[:2], next_states, rewards, ends, same[2], faces)
                for column, added in zip(columns.values(), cells, strict=True):
                    column += added
        if start is not None:
            wanted, coded = label(start), Coded(columns["state"], None)
            columns["start"] = np.array([it == wanted for it in coded.labels])[coded.codes].tolist()
            if not any(columns["start"]):
                raise UsageError(f"`start` is {start!r}, which is not among the `states`")
        return cls(columns)

    def __getitem__(self, column: str) -> Sequence[Any]:
        return self._columns[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Structure of {len(self._columns.get('state', ())):,} rows>"


def rolls_table(rolls: Data | Iterable[Any] | None) -> Data | None:
    """`rolls` as a table. A bare list or series holds faces of the only die, or tallies them."""
    given: Any = rolls
    if isinstance(rolls, Counter):
        return {"face": list(rolls), "count": list(rolls.values())}
    if _is_tally(rolls):
        if given.index.nlevels > 1:
            levels = {
                str(name): list(given.index.get_level_values(name)) for name in given.index.names
            }
            return {**levels, "count": list(given)}
        return {"face": list(given.index), "count": list(given)}
    if isinstance(rolls, Mapping) and is_frame(rolls) and "face" not in rolls:
        # Dice may have been rolled unequally often.
        longest = max(map(len, rolls.values()))
        return {die: [*faces, *[None] * (longest - len(faces))] for die, faces in rolls.items()}
    is_bare = isinstance(rolls, Iterable) and not isinstance(rolls, (str, Mapping))
    return {"face": list(given)} if is_bare and not is_frame(rolls) else given


def _is_tally(series: Any) -> bool:
    """Whether it is a series from pandas' `value_counts`, or `size` or `count` of a `groupby`."""
    if not (hasattr(series, "to_frame") and hasattr(series, "index")):
        return False
    levels = series.index.names
    is_grouped = None not in levels and series.name in (None, "size", "n", *levels)
    return is_grouped or series.name in ("count", "proportion")


def _listed(values: int | Iterable[Any], name: str) -> list[Any]:
    given: Any = values
    listed = list(range(given) if isinstance(given, numbers.Integral) else given)
    if not listed:
        raise UsageError(f"`{name}` is empty")
    return listed


def _outcomes(
    step: Callable[[Any, Any, Any], Any], state: Any, action: Any, faces: list[Any]
) -> tuple[list[Any], list[float], list[bool]]:
    """The next state, the reward and whether the episode ends, each as a list over `faces`."""
    next_states, rewards, ends = [], [], []
    for face in faces:
        outcome = step(state, action, face)
        try:
            next_state, reward, is_end = outcome
            next_states.append(next_state)
            rewards.append(float(reward))
            ends.append(bool(is_end))
        except (TypeError, ValueError):
            raise UsageError(
                f"step{(state, action, face)!r} returned {outcome!r}, not the next state, the "
                "reward and whether the episode ends"
            ) from None
    return next_states, rewards, ends
