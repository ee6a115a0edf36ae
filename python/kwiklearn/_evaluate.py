"""What a given policy is worth."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _native
from ._baselines import env_of
from ._call import calling
from ._environments import Env
from ._errors import UsageError
from ._frames import Data, tables
from ._keywords import keywords
from ._options import EvaluateOptions
from ._players import adapted, needs_python, player, playing
from ._policy_tables import PolicyTable, policy_table
from ._result import Record, Result
from ._rounds import Part
from ._trials import Rule, ask
from ._workers import Executor, workers_for

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Predictor(Protocol):
    """A model of Stable-Baselines3."""

    def predict(self, observation: Any, /) -> Any: ...


AnyPolicy: TypeAlias = PolicyTable | Predictor | Rule | Callable[[Any], Any]


class Evaluation(Result):
    """A policy's value is between `lower` and `upper`, which are None where nothing limits them.

    Any of the bounds is wrong with a chance of at most `delta`, under `assumptions`. `value` and
    `approximate` are estimates, or None if too little was seen. With a baseline, `better` is True,
    False or None for unknown. With no `gamma` or `horizon`, episodes that end are added up.
    `refuted` lists the assumptions that the data refutes, and what rested on them is None.
    """

    lower: float | None
    upper: float | None
    value: float | None
    approximate: list[float] | None
    episode_return: Record | None
    objective: str
    baseline: Record
    gain: Record
    better: bool | None
    more_episodes: float | None
    refuted: list[Record]
    method: str
    steps: int
    episodes: int
    gamma: float
    delta: float
    assumptions: str


@keywords(EvaluateOptions)
def evaluate(
    policy: AnyPolicy,
    env: Env | None = None,
    *,
    log: Data | Sequence[Data] | None = None,
    baseline: AnyPolicy | None = None,
    executor: Executor | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Bounds the value of `policy`, by playing it in `env` or from a `log`.

    A policy is a mapping, an array, a table or a file; with a log it may be "logged". In an
    environment it may also be "uniform", "always:ACTION", any function from an observation to an
    action, or a model of Stable-Baselines3. `workers` share the episodes, on `executor` or else in
    processes of kwik's own, and do not change the result. Given a Gymnasium environment itself, the
    observations and actions of functions may be continuous.

    A log with no `next_state` has one decision a row. A policy may then be "uniform",
    "always:ACTION", "column:NAME", "chance:NAME", a `Rule`, or a function from a frame of the
    `features` to an action for each row, or to a column of chances for each action.
    """
    env = env_of(policy) if env is None and log is None else env
    if (env is None) == (log is None):
        raise UsageError("give either `env`, to play the policy, or `log`")
    logs = [] if log is None else tables(log, "log")
    if found := ask("kwik.evaluate", policy, (log, logs), {**options, "baseline": baseline}):
        return Evaluation(found)
    policies = {"policy": policy} | ({} if baseline is None else {"baseline": baseline})
    players = [player(given, name, env) for name, given in policies.items()]
    if (logged := options.get("logged_policy")) is not None:
        options["logged_policy"] = policy_table(logged, "logged_policy")
    shown = {"log": log, "baseline": baseline}
    if env is None:
        with calling("kwik.evaluate", {**shown, **options}, policy, apart=shown) as call:
            return Evaluation(_native.evaluate(call, (*players, None)[:2], None, logs, None))
    heading, env = (policy, env), adapted(env, players)
    part, is_python = Part(_play_assignment, (env, players)), needs_python(env, players)
    with (
        workers_for(part, executor, options, is_python) as workers,
        playing(env, players, "kwik.evaluate", {**shown, **options}, *heading, apart=shown) as both,
    ):
        call, given = both
        return Evaluation(_native.evaluate(call, (*players, None)[:2], given, [], workers))


def _play_assignment(
    env: Env,
    players: list[Any],
    options: Mapping[str, Any],
    assignment: str,
    end_turn: Callable[[], None],
) -> str:
    with playing(env, players, "kwik.evaluate", options, end_turn=end_turn) as (call, given):
        return _native.evaluate_assignment(call, (*players, None)[:2], given, assignment)
