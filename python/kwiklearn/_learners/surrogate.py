"""A learner in front of an expensive function."""

from __future__ import annotations

import functools
import inspect
import json
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._errors import InputError, UsageError
from .._keywords import keywords
from .._options import LearnerOptions
from .cells import cell, cells, is_named
from .learn import LearnResult
from .learner import Learner

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Surrogate:
    """A function that answers from its `learner` where it can. Calls from threads take turns."""

    def __init__(self, function: Callable[..., Any], learner: Learner) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.learner = learner
        self._lock = threading.RLock()
        self._is_running = False
        self._kinds = learner.result().learner.split(",")
        self._signature: inspect.Signature | None
        try:
            self._signature = inspect.signature(function)
        except ValueError:
            self._signature = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        inputs = self._inputs(arguments, named)
        with self._lock:
            if self._is_running:
                raise UsageError("a function behind a surrogate cannot call that surrogate")
            return self.learner.ask(inputs, lambda: self._run(arguments, named))

    def __reduce__(self) -> str:
        """Pickles by name, as a function does. To carry the labels, pickle `learner`."""
        name: str = vars(self)["__qualname__"]
        return name

    def result(self) -> LearnResult:
        """The calls saved so far, what the spot checks show, and the guarantee."""
        return self.learner.result()

    def _run(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        self._is_running = True
        try:
            value = self.function(*arguments, **named)
        finally:
            self._is_running = False
        if "memorize" in self._kinds and isinstance(cell(value), str):
            raise InputError(f"a surrogate remembers numbers, not {value!r}; use functools.cache")
        return value

    def _inputs(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        """Each number under its argument's name, however the call was written."""
        given = {f"x{place}": value for place, value in enumerate(arguments)} | named
        if self._signature:
            bound = self._signature.bind(*arguments, **named)
            bound.apply_defaults()
            given = bound.arguments
        inputs: dict[str, Any] = {}
        for name, value in given.items():
            inputs |= _flattened(name, value)
        known = self.learner._inputs if self.learner._is_sized else []
        # An input that the learner would pass over could change the function's value unseen.
        if known and inputs.keys() - {self.learner._options.get("by")} != {*known}:
            raise UsageError(f"the learner's inputs are {known}, and this call has {[*inputs]}")
        if self._kinds == ["memorize"]:
            by = self.learner._options.get("by")
            # As a table's cells, "a" and "a " would be one input, and so would "1" and 1.
            texts = {name: v for name, v in inputs.items() if isinstance(v, str) and name != by}
            inputs |= {name: json.dumps(text) for name, text in texts.items()}
        return inputs


def _flattened(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict) or is_named(value):
        parts = {f"{name}[{key}]": part for key, part in value.items()}
    elif isinstance(value, (list, tuple)):
        parts = {f"{name}[{place}]": part for place, part in enumerate(value)}
    elif getattr(value, "ndim", 0):
        return {f"{name}[{place}]": part for place, part in enumerate(cells(value))}
    elif isinstance(value, (str, int)) or not isinstance(cell(value), str):
        return {name: value}
    else:
        # Its text need not tell it from another of its type.
        raise InputError(f"`{name}` must be numbers or text, not a {type(value).__name__}")
    return {key: part for item in parts.items() for key, part in _flattened(*item).items()}


@keywords(LearnerOptions)
def surrogate(
    learner: str | Sequence[str], **options: Unpack[LearnerOptions]
) -> Callable[[Callable[..., Any]], Surrogate]:
    """A decorator that calls a plain function only where the learner does not know its value.

    The inputs are the function's arguments, with arrays flattened. `by` may name one that picks a
    separate target. `spot_check=N` also calls the function for one answer in N, and raises
    `ContradictionError` if they differ, and at every later call. With no `length_scale`, "kernel"
    tunes itself, has spot checks by default, and learns from one that fails. The other keywords are
    those of `Learner`.
    """
    if callable(learner):
        raise UsageError('name the learner, as in @kwik.surrogate("linear")')
    return lambda function: Surrogate(function, Learner(learner, **options))
