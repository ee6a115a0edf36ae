"""Numbers the observations of a Gymnasium space."""

import bisect
import importlib
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from kwik_bridge import RefusalError, option
from kwik_bridge.code import module_of

# The first and last value of a discrete part of an observation; None for a continuous one.
Part = tuple[int, int] | None
# Where each continuous part is cut; None for a discrete one.
Cuts = list[list[float] | None]

# A bound beyond this stands for none, as the largest float does in many environments.
UNBOUNDED = 1e30


def check_package(space: Any) -> None:
    if module_of(type(space)).startswith("gym."):
        raise RefusalError(
            "its spaces come from the old `gym` package, and kwik needs `gymnasium`; write "
            "`import gymnasium as gym` in it, or wrap it with the Shimmy package"
        )


def parts_of(space: Any) -> list[tuple[Part, float, float]]:
    """Each number of an observation, with its least and greatest value."""
    spaces = importlib.import_module("gymnasium.spaces")
    check_package(space)
    if isinstance(space, (spaces.Tuple, spaces.Dict)):
        inner = space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces
        return [part for each in inner for part in parts_of(each)]
    if isinstance(space, spaces.Discrete):
        ends = [(space.start, space.start + space.n - 1)]
    elif isinstance(space, spaces.MultiDiscrete):
        counts = zip(space.start.flat, space.nvec.flat, strict=True)
        ends = [(first, int(first) + int(count) - 1) for first, count in counts]
    elif isinstance(space, spaces.MultiBinary):
        ends = [(0, 1)] * math.prod(space.shape)
    elif isinstance(space, spaces.Box):
        ends = list(zip(space.low.flat, space.high.flat, strict=True))
        if space.dtype.kind == "f":
            return [(None, float(low), float(high)) for low, high in ends]
        if not space.is_bounded():
            return [(None, -math.inf, math.inf)] * len(ends)
    else:
        raise RefusalError(
            f"observations of type {type(space).__name__} cannot be cut by {option('bins')}; "
            "convert them to numbers in an ObservationWrapper"
        )
    return [((int(first), int(last)), first, last) for first, last in ends]


def plain(value: Any) -> Any:
    """What an array or a tensor holds now, as Python's own numbers and lists."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__array__"):
        return value.__array__().tolist()
    if hasattr(value, "item"):
        return value.item()
    if isinstance(value, (int, float)):
        return value
    if hasattr(value, "__float__"):
        return float(value)
    return int(value) if hasattr(value, "__index__") or hasattr(value, "__int__") else value


def single(value: Any, what: str) -> Any:
    """The one number in a reward, a flag or an action."""
    if type(value) in (int, float, bool):
        return value
    numbers = flatten(value)
    if len(numbers) != 1:
        raise RefusalError(f"{what} must be one number, not {value!r}")
    return numbers[0]


def key_paths(space: Any) -> Iterator[list[Any]]:
    """The keys and indices that lead to each array or number of an observation, in order."""
    inner = getattr(space, "spaces", None)
    if inner is None or type(space).__name__ == "OneOf":
        yield []
        return
    for key, part in inner.items() if isinstance(inner, Mapping) else enumerate(inner):
        key = key if isinstance(key, (str, int)) else str(key)
        yield from ([key, *path] for path in key_paths(part))


def is_immutable(value: Any) -> bool:
    """A tensor is hashable too, but may be changed in place."""
    if isinstance(value, tuple):
        return all(map(is_immutable, value))
    is_scalar = module_of(type(value)) == "numpy" and type(value).__hash__ is not None
    return is_scalar or isinstance(value, (int, float))


def value_key(value: Any) -> Any:
    """A key that only equal observations or masks share."""
    kind = type(value)
    if kind.__name__ == "ndarray" and not value.dtype.hasobject:
        return value.dtype.str, value.tobytes()
    return value if kind is int or is_immutable(value) else None


def flatten(value: Any, space: Any = None) -> list[Any]:
    """The numbers of an observation. Its space gives the order of a dictionary's keys."""
    inner = getattr(space, "spaces", None)
    if isinstance(inner, Mapping) and hasattr(value, "get"):
        return [n for key, part in inner.items() for n in flatten(value.get(key), part)]
    if type(value).__name__ == "ndarray" and not value.dtype.hasobject:
        return [*value.ravel().tolist()]
    value = plain(value)
    if not isinstance(value, (tuple, list)):
        return [value]
    if not isinstance(inner, tuple) or len(inner) != len(value):
        inner = (None,) * len(value)
    return [n for item, part in zip(value, inner, strict=True) for n in flatten(item, part)]


def choose_cuts(space: Any, bins: list[int], sample: Callable[[], list[list[Any]]]) -> Cuts:
    """Equal parts of each continuous range or, where that has no end, of what `sample` shows."""
    parts = parts_of(space)
    continuous = [place for place, (part, _, _) in enumerate(parts) if part is None]
    if not continuous:
        raise RefusalError(f"its observations are discrete already; leave out {option('bins')}")
    if len(bins) not in (1, len(continuous)):
        raise RefusalError(
            f"{option('bins')} has {len(bins)} numbers for {len(continuous)} continuous ones"
        )
    cuts: Cuts = [None] * len(parts)
    seen: list[list[Any]] = []
    for place, count in zip(continuous, bins * len(continuous), strict=False):
        _, low, high = parts[place]
        if max(-low, high) > UNBOUNDED:
            seen = seen or sample()
            low, high = usual_range(sorted(numbers[place] for numbers in seen), low, high)
        # Few digits, so that the cuts are easy to read and to type.
        step = (high - low) / count
        digits = 3 - math.floor(math.log10(step)) if step > 0 else 15
        cuts[place] = sorted({round(low + k * step, digits) + 0.0 for k in range(1, count)})
    return cuts


def usual_range(values: list[float], low: float, high: float) -> tuple[float, float]:
    """Replaces missing bounds with those that hold 98% of the sorted values."""
    tail = len(values) // 100
    least, most = values[tail], values[-1 - tail]
    if low == -high and least < 0 < most:
        # The sign of a velocity matters, so an even number of parts has a cut at 0.
        most = max(most, -least)
        least = -most
    return least if -low > UNBOUNDED else low, most if high > UNBOUNDED else high


class States:
    """Gives each observation an index, with the last of its numbers varying fastest."""

    def __init__(self, space: Any, cuts: Cuts | None) -> None:
        parts = [part for part, _, _ in parts_of(space)]
        self.space, self.is_binned = space, cuts is not None
        self.cuts: Cuts = [None] * len(parts) if cuts is None else cuts
        if [part is None for part in parts] != [each is not None for each in self.cuts]:
            raise RefusalError(f"the cuts were made for other observations than {space}")
        both = zip(parts, self.cuts, strict=True)
        self.ranges = [part or (0, len(each or [])) for part, each in both]
        self.count = math.prod(last - first + 1 for first, last in self.ranges)
        self.known: dict[Any, int] = {}

    def index(self, observation: Any) -> int:
        key = None if self.is_binned else value_key(observation)
        if key is None:
            return self.encode(observation)
        if key not in self.known:
            self.known[key] = self.encode(observation)
        return self.known[key]

    def encode(self, observation: Any) -> int:
        numbers, index = flatten(observation, self.space), 0
        if len(numbers) != len(self.ranges):
            raise self.outside(observation)
        for number, (first, last), cuts in zip(numbers, self.ranges, self.cuts, strict=True):
            if not isinstance(number, (int, float)) or math.isnan(number):
                raise self.outside(observation)
            if cuts is not None:
                number = bisect.bisect_right(cuts, number)
            elif not first <= number <= last or number != int(number):
                raise self.outside(observation)
            index = index * (last - first + 1) + int(number) - first
        return index

    def outside(self, observation: Any) -> RefusalError:
        return RefusalError(f"the observation {observation!r} is not in its space {self.space}")
