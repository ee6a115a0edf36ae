"""What the reward jobs return."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._call import calling
from .._frames import Path
from .._labels import parse
from .._result import Record, Result


class Estimates(Result):
    """Each of `weights` has `estimate`, `std_error`, `lower`, `upper` and `p_value`."""

    model: str
    selection: Record | None
    weights: Record
    features: list[str]
    log_likelihood: float
    null_log_likelihood: float
    aic: float

    @property
    def coefficients(self) -> NDArray[np.float64]:
        """The estimates, in the order of `features`."""
        return np.array([self.weights[name].estimate for name in self.features])

    @property
    def table(self) -> dict[str, list[Any]]:
        """The weights as columns, from which to make a data frame."""
        keys = ["estimate", "std_error", "lower", "upper", "p_value"]
        columns = {key: [self.weights[name][key] for name in self.features] for key in keys}
        return {"feature": self.features, **columns}


class RewardModel(Result):
    """What `predict` takes."""

    def save(self, path: Path) -> None:
        """Writes the model as `save=` does, for `predict` here or in the command."""
        with calling("save", {}) as call:
            _native.reward_save(call, self._model, os.fspath(path))

    @cached_property
    def _model(self) -> str:
        return _native.reward_model(self._outcome)


class Fit(Estimates, RewardModel):
    """Weights fitted to choices.

    Pairs also give a `ranking`, whose entries have `name`, `score`, `best_rank` and `worst_rank`.
    """

    ranking: list[Record] | None
    per: Record | None
    boltzmann: Record | None


class Posterior(RewardModel):
    """The belief in each of `hypotheses`, and whether it is still `plausible`."""

    hypotheses: list[Record]
    guaranteed: bool
    anytime: bool
    misses_truth: bool


class Comparison(Result):
    """Boltzmann beside LESS."""

    verdict: str
    less: Record | None
    boltzmann: Record | None
    held_out: Record | None


class Prediction(Result):
    """Each option's probability in each of `situations`, and its share over them all."""

    situations: list[Record]
    shares: Record
    guaranteed: bool

    @property
    def table(self) -> dict[str, list[Any]]:
        """A row for each option on offer, a situation at a time, as columns."""
        rows = [(each.situation, row) for each in self.situations for row in each.options]
        keys = ["probability", "lower", "upper", "best"]
        return {
            "situation": [parse(situation) for situation, _ in rows],
            "option": [parse(row.option) for _, row in rows],
            **{key: [row[key] for _, row in rows] for key in keys},
        }


class IrlFit(Estimates):
    """Weights fitted to demonstrations, with the reward and the policy that they give."""

    gamma: float
    horizon: int | None

    @cached_property
    def rewards(self) -> dict[str, list[Any]]:
        """The columns `state`, `action` and `reward`, which `rewards=` takes in `kwik.run`."""
        states, actions, rewards = zip(*_native.reward_rows(self._outcome), strict=True)
        return {
            "state": [*map(parse, states)],
            "action": [*map(parse, actions)],
            "reward": [*rewards],
        }

    @cached_property
    def policy(self) -> dict[str, list[Any]]:
        """The fitted policy: `state`, `action`, `probability`, and `step` with a horizon."""
        steps, pairs = range(self.horizon or 1), self.rewards
        columns = {
            "state": pairs["state"] * len(steps),
            "action": pairs["action"] * len(steps),
            "probability": [
                p for step in steps for p in _native.reward_probabilities(self._outcome, step)
            ],
        }
        numbers = [step for step in steps for _ in pairs["state"]]
        return {"step": numbers, **columns} if self.horizon else columns
