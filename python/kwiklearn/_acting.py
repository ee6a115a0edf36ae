"""Acting: learning a policy with a certificate, and planning in a known table."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native
from ._acting_results import Certificate, KernelRun, Run, Solution
from ._call import calling
from ._environments import Env, Hosted, calling_in, is_hosted
from ._frames import Data, tables
from ._keywords import keywords
from ._options import CertifyOptions, ExportOptions, RunOptions, SolveOptions
from ._players import playing
from ._policy_tables import policy_table
from ._rounds import Part
from ._simulator import Offered, Simulator
from ._structure import Structure, rolls_table
from ._table import Table
from ._trials import Prescription, ask
from ._workers import Executor, workers_for

if TYPE_CHECKING:
    from typing_extensions import Unpack


@keywords(RunOptions)
def run(env: Env, *, executor: Executor | None = None, **options: Unpack[RunOptions]) -> Run:
    """Learns to act in `env`, and certifies the policy.

    It stops after `steps`, or once the certificate is no wider than `epsilon`. Ctrl-C stops it
    early, and the certificate still holds. `history=False` saves the time of the certificates
    that the report's charts are drawn from.

    Floats, and vectors that seldom repeat, go to the kernel agent. Its policy is a function, and
    only that policy is bounded. The result's `agent` says which ran.

    With `workers`, that many copies of `env` take the steps in rounds, on `executor` or else in
    processes of kwik's own. The seed and `workers` fix the result.
    """
    options["rolls"] = rolls_table(options.get("rolls"))
    part = Part(_play_assignment, (env,), "`env`")
    with (
        workers_for(part, executor, options, is_hosted(env)) as workers,
        calling_in(env, "kwik.run", options, env, history=True) as (call, given),
    ):
        return _run(_native.run(call, given, workers), given)


def _play_assignment(
    env: Any, options: Mapping[str, Any], assignment: str, end_turn: Callable[[], None]
) -> str:
    with playing(env, [], "kwik.run", options, end_turn=end_turn) as (call, given):
        return _native.play(call, given, assignment)


def _run(outcome: _native.BoxedResult, given: object) -> Run:
    result = Run(outcome)
    if result.agent == "kernel":
        result = KernelRun(outcome)
    if isinstance(given, Hosted) and isinstance(given.server.env, Simulator):
        result._actions = Offered(given.server.env.actions)
    return result


@keywords(CertifyOptions)
def certify(
    logs: Data | Sequence[Data] = (), **options: Unpack[CertifyOptions]
) -> Certificate | Any:
    """Finds a policy and its certificate from a log of transitions, or from a list of logs.

    A log has the columns `state`, `action`, `reward`, `next_state` and `terminal`. It cannot show
    what was never tried, so `states`, `actions` and `reward_range` must say what is possible.
    A `structure` says all that itself, and its `rolls` may take the place of logs.
    With `improve=True`, the policy is proved better than the logged one only if `better` is True.

    A log with no `next_state` has one decision a row. `improve=True` then finds a `Rule` over its
    `features`. The result is a `Prescription`, whose `policy` is None unless the rule is proved
    better than the `baseline`.
    """
    given = tables(logs, "logs")
    options["rolls"] = rolls_table(options.get("rolls"))
    if found := ask("kwik.certify", None, (logs, given), options):
        return Prescription(found)
    if (logged := options.get("logged_policy")) is not None:
        options["logged_policy"] = policy_table(logged, "logged_policy")
    with calling("kwik.certify", options, logs) as call:
        return Certificate(_native.certify(call, given))


@keywords(SolveOptions)
def solve(env: Env, **options: Unpack[SolveOptions]) -> Solution:
    """Finds the best policy of a known table, or values the policy given to `evaluate`."""
    if (policy := options.get("evaluate")) is not None:
        options["evaluate"] = policy_table(policy, "evaluate")
    with calling_in(env, "kwik.solve", options, env) as (call, given):
        return Solution(_native.solve(call, given))


@overload
def export(
    env: Env, *, structure: Literal[True], **options: Unpack[ExportOptions]
) -> Structure: ...
@overload
def export(env: Env, *, parents: Literal[True], **options: Unpack[ExportOptions]) -> Structure: ...
@overload
def export(env: Env, **options: Unpack[ExportOptions]) -> Table: ...
@keywords(ExportOptions)
def export(
    env: Env, *, structure: bool = False, parents: bool = False, **options: Unpack[ExportOptions]
) -> Table | Structure:
    """The table of an environment that has one. Learning in it is far quicker than stepping.

    With `structure` or `parents` it gives the columns for the keyword of that name instead.
    """
    parts = {"structure": structure or None, "parents": parents or None}
    with calling_in(env, "kwik.export", {**options, **parts}, env) as (call, given):
        native = _native.export(call, given)
    if not (structure or parents):
        return Table._of(native)
    rows = json.loads(native.json())["rows"]
    return Structure({name: [row[name] for row in rows] for name in rows[0]})
