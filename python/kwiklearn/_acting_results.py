"""What `run`, `certify`, `solve` and an agent return."""

from __future__ import annotations

import warnings
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import KwikWarning
from ._function_policy import FunctionPolicy
from ._policy import Policy
from ._result import Record, Result
from ._simulator import Offered


class _WithPolicy(Result):
    # Those of the Simulator that it was learnt in.
    _actions: Offered | None = None

    @cached_property
    def policy(self) -> Policy:
        """The action of each state."""
        if "gain" in self._fields and not self._fields["better"]:
            message = (
                "this policy is only a candidate: it was not proved better than the logged one"
            )
            warnings.warn(message, KwikWarning, stacklevel=3)
        return Policy(_native.Policy(self._outcome), self._fields.get("cuts"), self._actions)

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """The value of each of `policy.states`: exact from `solve`, else an estimate or NaN."""
        return _native.Policy(self._outcome).values()


class Solution(_WithPolicy):
    """The best policy of a known table, whose `value` at the start is within `error_bound`.

    Where they apply it also has `start_error_bound`, `worst_start`, and `lower` and `upper`.
    """

    value: float
    error_bound: float
    stopped: str
    iterations: int
    gamma: float
    states: int
    pairs: int
    solve_seconds: float


class Certificate(_WithPolicy):
    """A policy that is worth at least `lower`, where no policy is worth more than `upper`.

    That is wrong with a chance of at most `delta`, under `assumptions`. `value` is an estimate,
    or None if too little was seen. `episode_return` sums up any whole episodes that it played.
    With `minimize` the two change roles, and with `bins` the bound on every policy is None. Both
    are None with no reward range, and with `average`.
    """

    lower: float
    upper: float
    value: float | None
    episode_return: Record | None
    refuted: list[Record]
    steps: int
    gamma: float
    delta: float
    assumptions: str
    approximate: list[float] | None
    open_pairs: list[Record]
    dice: list[Record]
    variables: list[Record]
    misfits: list[str]

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        """A row for each of `policy.states`, with its lower and its upper bound, or NaN."""
        bounds = _native.Policy(self._outcome).bounds().reshape(-1, 2)
        return bounds if len(bounds) else np.full((len(self.values), 2), np.nan)


class Run(Certificate):
    """A certificate, and how the agent came by it.

    With several `runs`, each has its figures there, and the policy and arrays are the first one's.
    If `agent` is "kernel", the policy is a `FunctionPolicy`, the arrays are empty, and the bound on
    every policy is None.
    """

    agent: str
    runs: list[Record]
    seed: int
    episodes: int
    total_reward: float
    stopped: str
    mean_total_reward: float
    run_seconds: float

    @cached_property
    def _fields(self) -> Record:
        fields = super()._fields
        return Record(fields.runs[0] | fields) if len(fields.runs) == 1 else fields


class KernelRun(Run):
    """A run of the kernel agent, whose policy is a function and has no list of states."""

    @cached_property
    def policy(self) -> FunctionPolicy:  # type: ignore[override]
        """The best policy that the agent found."""
        return FunctionPolicy(_native.FunctionPolicy.of(self._outcome), self._actions)

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """Empty."""
        return np.empty(0)

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        """Empty."""
        return np.empty((0, 2))
