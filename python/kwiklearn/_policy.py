"""What to do in each state."""

from __future__ import annotations

import bisect
import collections
import itertools
import json
import os
import random
import re
import reprlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._errors import InputError, UsageError
from ._forms import Forms, is_label, parse_state
from ._frames import Path
from ._function_policy import FunctionPolicy
from ._labels import flat, flat_label, label, parse
from ._simulator import Offered


class Policy(Mapping[Any, Any]):
    """A mapping from states to actions, as the environment knows them.

    An observation is a key as it stands, be it a number, a tuple, a dict or an array. A state in
    which episodes only end has no action. Where the policy is random, the value is a dict of the
    actions' chances. With a horizon the mapping is for step 0. `act` serves every kind of policy.
    """

    def __init__(
        self,
        native: _native.Policy,
        cuts: list[list[float] | None] | None,
        offered: Offered | None = None,
    ) -> None:
        self.cuts = cuts
        """Where `bins` cut each continuous number of an observation."""
        self._index = {state: index for index, state in enumerate(native.states())}
        self._forms, self._offered = Forms(json.loads(native.forms())), offered
        self._is_unlisted = native.is_unlisted()
        self._labels = native.actions()
        self._places, self._actions, self._chances = native.choices()
        self._steps = native.steps()

    @staticmethod
    def load(path: Path) -> Any:
        """Reads the kernel agent's policy, or a `Rule`, from the JSON that `policy=` wrote."""
        from ._trials import Rule  # It builds on this module

        with open(path, "rb") as file:
            saved = file.read()
        if saved.startswith(b"state,"):
            raise InputError(f"{path} is a table; give its path to `evaluate`, or read it as CSV")
        if re.search(rb'"kind"\s*:\s*"rule"', saved):
            return Rule.load(path)
        return FunctionPolicy(_native.FunctionPolicy.load(os.fspath(path)))

    @property
    def states(self) -> list[Any]:
        """Every state, in the order of a result's arrays."""
        return [*map(parse_state if self._is_unlisted else parse, self._index)]

    def act(
        self, observation: Any, step: int | None = None, rng: np.random.Generator | None = None
    ) -> Any:
        """What to give the environment's `step`, at `step` of an episode, counted from 0.

        A random action is drawn with `rng`. In an unlisted state that it never met, it takes the
        action that it takes in the most states. If it was learnt in a vector environment, a batch
        of observations gives a batch of actions.
        """
        if step is None and self._steps > 1:
            raise UsageError(
                "this policy depends on the step, so `act` needs `step`; `evaluate` takes the "
                "policy itself"
            )
        if (batch := self._forms.split(observation)) is not None:
            return np.array([self.act(each, step, rng) for each in batch])
        state = self._binned(observation) if self.cuts else observation
        chances = self._chances_in(state, step or 0)
        if not (chances or self._is_unlisted):
            raise KeyError(state)
        offered = self._offered.by_label(state) if self._offered else {}
        if not chances:
            allowed = [*offered] or self._allowed(observation)
            chosen = next((it for it in self._usual if it in allowed), allowed[0])
        elif len(chances) == 1:
            chosen = next(iter(chances))
        else:
            ends = np.cumsum([*chances.values()])
            chosen = [*chances][int(np.searchsorted(ends, (rng or random).random() * ends[-1]))]
        return offered[chosen] if offered else self._forms.action(chosen)

    def probabilities(self, state: Any, step: int = 0) -> dict[Any, float]:
        """The chance of each action that may be taken in `state` at `step`."""
        chances = self._chances_in(state, step)
        if not chances:
            raise KeyError(state)
        return _parsed(chances)

    def to_dict(self) -> dict[str, Any]:
        """The whole policy as the columns of a policy file, ready for a data frame."""
        steps, indices, rows = self._at_every_step()
        actions, chances = self._actions[rows], self._chances[rows]
        states = [*map(parse, self._index)]
        chosen = zip(indices.tolist(), actions.tolist(), strict=True)
        columns: dict[str, Any] = {
            "state": [states[index] for index in indices.tolist()],
            "action": [parse(self._labels[index][action]) for index, action in chosen],
        }
        if self._steps > 1:
            columns["step"] = steps.astype(np.int64)
        if (chances < 1).any():
            columns["probability"] = chances
        if self.cuts:
            columns["cuts"] = [json.dumps(self.cuts)] + [""] * (len(indices) - 1)
        if self._forms.action_bins:
            columns["action_bins"] = [self._forms.action_bins] * len(indices)
        return columns

    def __getitem__(self, state: Any) -> Any:
        return _single(self.probabilities(state))

    def __iter__(self) -> Iterator[Any]:
        states = self.states
        return (states[index] for index in self._acting().tolist())

    def __len__(self) -> int:
        return len(self._acting())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """An action for each of `states`, with -1 for none."""
        return np.array(
            [_single(_parsed(self._at(i, 0)) or {-1: 1}) for i in self._index.values()], dtype
        )

    def __repr__(self) -> str:
        later = f", and {self._steps - 1} later steps" if self._steps > 1 else ""
        return f"Policy({reprlib.repr(dict(self))}{later})"

    def _chances_in(self, state: Any, step: int) -> dict[str, float]:
        if step < 0:
            raise UsageError(f"`step` counts from 0, and cannot be {step}")
        index = self._find(state)
        return {} if index is None else self._at(index, min(step, self._steps - 1))

    def _find(self, state: Any) -> int | None:
        if self._is_unlisted:
            index = self._index.get(self._forms.state_label(state))
            return self._index.get(state) if index is None and is_label(state) else index
        index = self._index.get(label(state)) if not self.cuts else None
        if index is None:
            numbers = flat(state, self._forms.key_paths)
            is_raw = self.cuts and any(isinstance(number, float) for number in numbers)
            index = self._index.get(flat_label(self._binned(numbers) if is_raw else numbers))
        return index

    def _allowed(self, observation: Any) -> list[str]:
        """The labels of the actions, as far as the observation shows them."""
        labels = self._labels[0]
        if isinstance(observation, Mapping) and "action_mask" in observation:
            return [*itertools.compress(labels, flat(observation["action_mask"]))]
        return [*labels, *self._usual]

    @cached_property
    def _usual(self) -> list[str]:
        """The actions of step 0, the most usual first."""
        counts = collections.Counter(it for i in self._index.values() for it in self._at(i, 0))
        return sorted(counts, key=lambda action: (-counts[action], action))

    def _acting(self) -> NDArray[np.uintp]:
        indices, steps = np.divmod(self._places, self._steps)
        return np.unique(indices[(steps == 0) & (self._chances > 0)])

    def _at_every_step(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Each step and state, in order, with each row that holds there. Only changes are kept."""
        places = self._places.astype(np.int64)
        indices, firsts = np.divmod(places, self._steps)
        following = np.append(places, np.iinfo(np.int64).max)[places.searchsorted(places, "right")]
        spans = (np.minimum(following, (indices + 1) * self._steps) - places) * (self._chances > 0)
        rows = np.repeat(np.arange(len(places)), spans)
        steps = np.arange(len(rows)) - (np.cumsum(spans) - spans - firsts)[rows]
        order = np.argsort(steps, kind="stable")
        return steps[order], indices[rows[order]], rows[order]

    def _at(self, index: int, step: int) -> dict[str, float]:
        end = int(self._places.searchsorted(np.uintp(index * self._steps + step), "right"))
        if end == 0 or int(self._places[end - 1]) < index * self._steps:
            return {}
        first = int(self._places.searchsorted(self._places[end - 1]))
        rows = [row for row in range(first, end) if self._chances[row] > 0]
        return {self._labels[index][self._actions[r]]: float(self._chances[r]) for r in rows}

    def _binned(self, observation: Any) -> list[int]:
        parts = zip(flat(observation, self._forms.key_paths), self.cuts or (), strict=True)
        return [int(x) if cuts is None else bisect.bisect_right(cuts, x) for x, cuts in parts]


def _parsed(chances: dict[str, float]) -> dict[Any, float]:
    return {parse(action): chance for action, chance in chances.items()}


def _single(chances: dict[Any, float]) -> Any:
    return next(iter(chances)) if len(chances) == 1 else chances
