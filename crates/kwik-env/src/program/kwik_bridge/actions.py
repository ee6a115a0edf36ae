"""Lists the actions of a Gymnasium space."""

import importlib
import itertools
import math
from typing import Any

import numpy as np

from kwik_bridge import RefusalError, option
from kwik_bridge.spaces import UNBOUNDED, check_package, parts_of

USUAL_BINS = 5
MOST_ACTIONS = 10_000


class Actions:
    """`values` has what `step` takes for each, and `declared` their labels for `hello`."""

    def __init__(self, space: Any, bins: int | None) -> None:
        spaces = importlib.import_module("gymnasium.spaces")
        check_package(space)
        self.bins = bins
        # The type and the shape of an action, if it is an array.
        self.array: tuple[str, tuple[int, ...]] | None = None
        is_box = isinstance(space, spaces.Box)
        if bins and not is_box:
            raise RefusalError(f"its actions are no Box; leave out {option('action_bins')}")
        if isinstance(space, spaces.Discrete):
            self.values: Any = range(int(space.start), int(space.start + space.n))
            self.declared: Any = {"ranges": [[self.values[0], self.values[-1]]]}
            return
        if not isinstance(space, (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)):
            raise RefusalError(
                f"its actions are {space}; kwik needs Discrete, MultiDiscrete, MultiBinary or Box "
                "actions, so convert them in an ActionWrapper"
            )
        ends = [(low, high) for _, low, high in parts_of(space)]
        if any(max(-float(low), high) > UNBOUNDED for low, high in ends):
            raise RefusalError(f"its actions, {space}, have no bounds to space values between")
        if space.dtype.kind == "f":
            bins = bins or USUAL_BINS
        counts = [count_of(low, high, bins, space.dtype) for low, high in ends]
        if math.prod(counts) > MOST_ACTIONS:
            fewer = f"lower {option('action_bins')}, or " if is_box else ""
            raise RefusalError(
                f"its actions, {space}, come to about 10^{sum(map(math.log10, counts)):.1f}, and "
                f"kwik can list {MOST_ACTIONS:,}; {fewer}offer fewer in an ActionWrapper"
            )
        axes = [spaced(*end, count, space.dtype) for end, count in zip(ends, counts, strict=True)]
        rows = [*itertools.product(*axes)]
        self.array = space.dtype.name, space.shape
        self.values = np.array(rows, space.dtype).reshape(len(rows), *space.shape)
        self.declared = [str(row[0] if len(row) == 1 else row) for row in rows]

    def __getitem__(self, index: int) -> Any:
        """An environment may change the array that it is given."""
        return np.array(self.values[index]) if self.array else self.values[index]


def count_of(low: Any, high: Any, bins: int | None, dtype: Any) -> int:
    if dtype.kind == "f" and low < high:
        return bins or 1
    every = int(high) - int(low) + 1
    return min(every, bins or every)


def evenly(low: float, high: float, count: int) -> list[float]:
    return [*np.linspace(low, high, count).tolist()] if count > 1 else [(low + high) / 2]


def spaced(low: Any, high: Any, count: int, dtype: Any) -> list[float]:
    """Evenly from end to end, each with the fewest digits that give that value of `dtype`."""
    if dtype.kind != "f":
        return [round(it) for it in evenly(int(low), int(high), count)]
    low, high = (float(str(dtype.type(end))) for end in (low, high))
    digits = 12 - math.floor(math.log10(high - low or 1))
    rounded = [min(max(round(it, digits), low), high) for it in evenly(low, high, count)]
    values = [float(str(dtype.type(it))) for it in rounded]
    return [int(it) if it.is_integer() else it for it in dict.fromkeys(values)]
