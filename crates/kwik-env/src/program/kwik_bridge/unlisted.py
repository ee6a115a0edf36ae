"""States that are not numbered here: each is sent as itself."""

import dataclasses
import enum
import importlib
import json
import math
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from kwik_bridge import Message, RefusalError
from kwik_bridge.spaces import UNBOUNDED, check_package, flatten, parts_of

# An observation with more numbers is an image, for all that a table can do with it.
MOST_NUMBERS = 2000
ENCODER = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":"))


def as_json(value: Any) -> Any:
    """Lists, dicts, numbers and texts that only an equal value gives, in any process."""
    if isinstance(value, (tuple, list)):
        return [*map(as_json, value)]
    if hasattr(value, "tolist"):
        return as_json(value.tolist())
    if isinstance(value, float) and math.isnan(value):
        raise ValueError("it holds a NaN")
    if isinstance(value, (int, float)):
        # JSON has no infinity, and its readers would round a longer whole number.
        return value if abs(value) < 2**63 else {"number": str(value)}
    if value is None or isinstance(value, str):
        return value
    name = type(value).__name__
    if isinstance(value, enum.Enum):
        return f"{name}.{value.name}"
    if isinstance(value, Mapping):
        return {str(key): as_json(part) for key, part in value.items()}
    if isinstance(value, (set, frozenset)):
        return {"set": sorted(map(as_json, value), key=ENCODER.encode)}
    if not defines(value, "__eq__"):
        raise ValueError(f"a {name} equals only itself; use a tuple or a frozen dataclass")
    if dataclasses.is_dataclass(value):
        compared = [field.name for field in dataclasses.fields(value) if field.compare]
        return {name: [as_json(getattr(value, field)) for field in compared]}
    if defines(value, "__repr__"):
        return repr(value)
    slots = {slot: getattr(value, slot) for slot in getattr(value, "__slots__", ())}
    return {name: as_json(getattr(value, "__dict__", slots))}


def defines(value: Any, method: str) -> bool:
    return getattr(type(value), method) is not getattr(object, method)


def leaves(space: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The spaces within any Dict or Tuple, each with a name."""
    spaces = importlib.import_module("gymnasium.spaces")
    check_package(space)
    if isinstance(space, spaces.Dict):
        for key, part in space.spaces.items():
            yield from leaves(part, f"{name}.{key}" if name else str(key))
    elif isinstance(space, spaces.Tuple):
        for place, part in enumerate(space.spaces):
            yield from leaves(part, f"{name or 'observation'}[{place}]")
    else:
        yield name or "observation", space


def is_numeric(leaf: Any) -> bool:
    spaces = importlib.import_module("gymnasium.spaces")
    return isinstance(leaf, (spaces.Box, spaces.Discrete, spaces.MultiBinary, spaces.MultiDiscrete))


def check_size(space: Any) -> None:
    size = sum(math.prod(leaf.shape) for _, leaf in leaves(space) if is_numeric(leaf))
    if size > MOST_NUMBERS:
        raise RefusalError(
            f"an observation has {size:,} numbers, as an image does, and kwik takes at most "
            f"{MOST_NUMBERS:,}; give it the state that the image shows, in an ObservationWrapper"
        )


def numbers_of(space: Any) -> list[Message]:
    """What each number of an observation is, if it holds nothing else."""
    numbers = []
    for name, leaf in leaves(space):
        if not is_numeric(leaf):
            return []
        for place, (_, *ends) in zip(np.ndindex(leaf.shape), parts_of(leaf), strict=True):
            low, high = (float(end) if abs(float(end)) < UNBOUNDED else None for end in ends)
            own = f"{name}{list(place) or ''}"
            numbers.append({"name": own, "low": low, "high": high, "whole": leaf.dtype.kind != "f"})
    return numbers


class Unlisted:
    """Sends the parts of an observation flat, like a listed state, if their count is fixed."""

    def __init__(self, space: Any) -> None:
        self.space, parts = space, [leaf for _, leaf in leaves(space)]
        kinds = [getattr(leaf.dtype, "kind", "") for leaf in parts]
        both = zip(parts, kinds, strict=True)
        self.is_nested = not all(is_numeric(leaf) or kind == "U" for leaf, kind in both)
        self.is_continuous = "f" in kinds
        self.size = sum(math.prod(leaf.shape or ()) for leaf in parts)

    def index(self, observation: Any) -> str:
        try:
            if self.is_nested:
                return ENCODER.encode(as_json(observation))
            parts = flatten(observation, self.space)
            if len(parts) != self.size or None in parts:
                raise ValueError(f"it is not in its space {self.space}")
            return ENCODER.encode(parts[0] if self.size == 1 else parts)
        except (TypeError, ValueError) as error:
            cause = "it holds a NaN or an infinity" if "JSON compliant" in str(error) else error
            shown = reprlib.repr(observation)
            raise RefusalError(f"the observation {shown} is no state: {cause}") from error
