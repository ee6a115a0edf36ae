"""From what an environment gives to labels, and from labels to what it takes."""

from __future__ import annotations

import functools
import json
import operator
import re
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._bridge import bridge
from ._errors import UsageError
from ._labels import flat, parse

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[()]|[^ ,()"][^,()"]*')


class Forms:
    """How an environment holds its observations and actions, as it has declared."""

    def __init__(self, declared: Mapping[str, Any]) -> None:
        self.key_paths: list[list[Any]] = declared.get("key_paths", [])
        self.is_nested: bool = declared.get("nested", False)
        self.action_array: tuple[str, list[int]] | None = declared.get("action_array")
        self.action_bins: int | None = declared.get("action_bins")
        self.batch_rank: int | None = declared.get("batch_rank")

    def state_label(self, observation: Any) -> str:
        """The label of an unlisted state."""
        state = observation
        if not self.is_nested:
            parts = flat(observation, self.key_paths)
            state = parts[0] if len(parts) == 1 else parts
        try:
            return _native.state_label(json.dumps(_unlisted().as_json(state)))
        except ValueError as error:
            raise UsageError(f"{reprlib.repr(observation)} is no state: {error}") from None

    def action(self, label: str) -> Any:
        """What `step` takes for the action with this label."""
        if self.action_array is None:
            return parse(label)
        dtype, shape = self.action_array
        return np.array([*map(json.loads, label.strip("()").split(","))], dtype).reshape(shape)

    def split(self, observation: Any) -> list[Any] | None:
        """Each copy's observation, if this is a vector environment's batch."""
        if self.batch_rank is None:
            return None
        paths = self.key_paths or [[]]
        try:
            parts = [functools.reduce(operator.getitem, path, observation) for path in paths]
        except (LookupError, TypeError):
            return None
        if np.ndim(parts[0]) != self.batch_rank:
            return None
        return [*zip(*parts, strict=True)] if self.key_paths else [*observation]


def is_label(state: Any) -> bool:
    """Whether a policy may have given it for a state of more than tuples, numbers and texts."""
    return isinstance(state, str) and state.startswith(("(", "{"))


def parse_state(label: str) -> Any:
    """The tuples, numbers and texts that have this label. Any other state is left as its label."""
    if not label.startswith(("(", '"')):
        return None if label == "None" else parse(label)
    open_tuples: list[list[Any]] = [[]]
    for token in _TOKEN.findall(label):
        if token == "(":
            open_tuples.append([])
        elif token == ")":
            finished = tuple(open_tuples.pop())
            open_tuples[-1].append(finished)
        elif token.startswith("{"):
            return label
        else:
            open_tuples[-1].append(json.loads(token) if token[0] == '"' else parse_state(token))
    return open_tuples[0][0]


@functools.cache
def _unlisted() -> Any:
    return bridge("unlisted")
