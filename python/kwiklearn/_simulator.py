"""A step function as an environment."""

from __future__ import annotations

import copy
import inspect
import itertools
import math
import reprlib
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from ._errors import InputError, UsageError
from ._labels import action_label

MOST_ACTIONS = 10_000

Actions: TypeAlias = tuple[Any, ...] | Callable[[Any], Any]


class Simulator:
    """An environment made of `step(state, action, rng) -> (next_state, reward, terminated)`.

    A state is anything hashable, or an array. `rng` is a NumPy generator, for all random draws.
    `start` is the first state, or a function from `rng` to one. `actions` is a count or a list, or
    a function from a state to those.

    It has Gymnasium's `reset` and `step`, for a loop of your own.
    """

    def __init__(
        self,
        step: Callable[[Any, Any, np.random.Generator], tuple[Any, Any, Any]],
        *,
        start: Any,
        actions: int | Iterable[Any] | Callable[[Any], int | Iterable[Any]],
    ) -> None:
        if not callable(step):
            raise UsageError(f"`step` must be a function of a state, an action and `rng`: {step!r}")
        self.function, self.start = step, start
        # An Enum is callable too.
        is_function = callable(actions) and not isinstance(actions, Iterable)
        self.actions: Any = actions if is_function else _listed(actions, "`actions`")
        self.__name__ = f"Simulator({getattr(getattr(step, 'func', step), '__name__', 'step')})"
        self.rng = np.random.default_rng(0)
        self.state: Any = None

    def reset(self, *, seed: int | None = None) -> tuple[Any, dict[str, Any]]:
        """Begins an episode."""
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        if callable(self.start):
            self.state = self.start(self.rng)
        else:
            # `step` may change an array in place.
            self.state = self.start if _is_hashable(self.start) else copy.deepcopy(self.start)
        return self.state, {}

    def step(self, action: Any, /) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Takes an action. No episode is truncated."""
        result = self.function(self.state, action, self.rng)
        self.state, reward, terminated = self.checked(self.state, action, result)
        return self.state, reward, terminated, False, {}

    def actions_in(self, state: Any) -> tuple[Any, ...]:
        """The actions that may be taken in `state`."""
        return _actions_in(self.actions, state)

    def checked(self, state: Any, action: Any, result: Any) -> tuple[Any, float, bool]:
        try:
            next_state, reward, terminated = result if isinstance(result, (tuple, list)) else ()
            if isinstance(reward, str) or terminated not in (True, False):
                raise TypeError
            if math.isfinite(reward := float(reward.item() if hasattr(reward, "item") else reward)):
                return next_state, reward, bool(terminated)
            fault = f"its reward is {'NaN' if math.isnan(reward) else reward}"
        except (TypeError, ValueError):
            fault = "it must return (next_state, reward, terminated): a state, a number and a bool"
        call = f"step({reprlib.repr(state)}, {reprlib.repr(action)}, rng)"
        raise self.fault(f"{call} returned {reprlib.repr(result)}, and {fault}")

    def fault(self, message: str) -> InputError:
        """The user's function has returned by now, so no traceback would show it."""
        function = inspect.unwrap(getattr(self.function, "func", self.function))
        if code := getattr(function, "__code__", None):
            message += (
                f'\n  File "{code.co_filename}", line {code.co_firstlineno}, in {code.co_name}'
            )
        return InputError(message)

    @staticmethod
    def labels(actions: Iterable[Any]) -> list[str]:
        return [action_label(action).strip() or repr(action) for action in actions]

    def __repr__(self) -> str:
        return f"<{self.__name__}>"


class Offered:
    """A Simulator's own objects for the actions that a policy knows by their labels."""

    def __init__(self, actions: Actions) -> None:
        self.actions = actions
        self.shared = {} if callable(actions) else self._by_label(actions)

    def by_label(self, state: Any) -> dict[str, Any]:
        if not callable(self.actions):
            return self.shared
        return self._by_label(_actions_in(self.actions, state))

    @staticmethod
    def _by_label(actions: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(Simulator.labels(actions), actions, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """A lambda does not pickle. Without it, a policy gives the values that its labels spell."""
        is_local = "<" in getattr(self.actions, "__qualname__", "")
        return Offered, (() if is_local else self.actions,)


def _actions_in(actions: Actions, state: Any) -> tuple[Any, ...]:
    if not callable(actions):
        return actions
    return _listed(actions(state), f"actions({reprlib.repr(state)})")


def _listed(given: Any, name: str) -> tuple[Any, ...]:
    if isinstance(given, Integral):
        given = range(given)
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise UsageError(f"{name} must be a count or a list, not {reprlib.repr(given)}")
    actions = tuple(itertools.islice(given, MOST_ACTIONS + 1))
    if len(actions) > MOST_ACTIONS:
        raise UsageError(f"{name} has too many actions to list; kwik takes {MOST_ACTIONS:,}")
    if not actions:
        raise UsageError(f"{name} has no action; where none can be taken, the episode must end")
    # The order of a set differs from process to process.
    is_set = isinstance(given, (set, frozenset))
    return tuple(sorted(actions, key=action_label)) if is_set else actions


def _is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
