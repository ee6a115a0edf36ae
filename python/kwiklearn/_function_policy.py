"""A policy that is a function of an observation's numbers."""

from __future__ import annotations

import json
import os
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._errors import InputError
from ._forms import Forms
from ._frames import Path
from ._labels import flat
from ._simulator import Offered


class FunctionPolicy:
    """The kernel agent's policy. It has an action for any observation, seen before or not.

    It comes from a result's `policy`, or from `kwik.Policy.load`. Calling it is calling `act`.
    """

    def __init__(self, native: _native.FunctionPolicy, offered: Offered | None = None) -> None:
        interface = json.loads(native.interface())
        self.inputs: list[str] = interface["inputs"]
        """The name of each number of an observation."""
        self._native, self._offered = native, offered
        self._labels: list[str] = interface["actions"]
        self._forms = Forms(interface["forms"])

    @property
    def actions(self) -> list[Any]:
        """Every action that it may take, in the order of an `action_mask`."""
        offered = self._offered.shared if self._offered else {}
        return [self._action(label, offered) for label in self._labels]

    def act(
        self,
        observation: Any,
        step: int | None = None,
        rng: np.random.Generator | None = None,
        *,
        action_mask: Sequence[Any] | None = None,
    ) -> Any:
        """What to give the environment's `step`. It depends on neither `step` nor `rng`.

        `action_mask` says which of `actions` are allowed, if the observation does not. If it was
        learnt in a vector environment, a batch of observations gives a batch of actions.
        """
        if action_mask is None and isinstance(observation, Mapping):
            action_mask = observation.get("action_mask")
        if (batch := self._forms.split(observation)) is not None:
            masks = [None] * len(batch) if action_mask is None else action_mask
            both = zip(batch, masks, strict=True)
            return np.array([self.act(each, action_mask=mask) for each, mask in both])
        offered = self._offered.by_label(observation) if self._offered else {}
        if action_mask is None and offered:
            action_mask = [label in offered for label in self._labels]
        mask = None if action_mask is None else [*map(bool, action_mask)]
        label = self._labels[self._native.act(self._numbers(observation), mask)]
        return self._action(label, offered)

    __call__ = act

    def known(self, observation: Any) -> Any:
        """Whether the agent has seen the like. Where it has not, the action is a guess."""
        if (batch := self._forms.split(observation)) is not None:
            return np.array([*map(self.known, batch)])
        return self._native.known(self._numbers(observation))

    def save(self, path: Path) -> None:
        """Writes the JSON file that `kwik.Policy.load` and `evaluate` read."""
        self._native.save(os.fspath(path))

    def __repr__(self) -> str:
        return (
            f"<kwik.FunctionPolicy from {reprlib.repr(self.inputs)} to {len(self._labels)} actions>"
        )

    def _action(self, label: str, offered: Mapping[str, Any]) -> Any:
        return offered[label] if label in offered else self._forms.action(label)

    def _numbers(self, observation: Any) -> list[float]:
        if type(observation) is np.ndarray and observation.dtype.kind in "fiub":
            numbers: list[float] = observation.ravel().tolist()
            return numbers
        numbers = flat(observation, self._forms.key_paths)
        if not all(isinstance(number, (int, float)) for number in numbers):
            raise InputError(f"this policy takes numbers, not {reprlib.repr(observation)}")
        return numbers
