"""An agent for a loop of your own."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, SupportsFloat

from . import _native
from ._acting_results import Certificate
from ._bridge import bridge
from ._call import calling
from ._environments import Env, Speaker, calling_in
from ._errors import UsageError
from ._forms import Forms
from ._frames import Path
from ._keywords import keywords
from ._labels import action_label, flat, flat_label, label
from ._options import AgentOptions, Labels
from ._simulator import Offered, Simulator

if TYPE_CHECKING:
    from typing_extensions import Unpack

_END = "<end>"


class Agent:
    """The agent of `run`, one step at a time.

    It takes its states, actions, starts and reward range from `env`, which it never steps. Or give
    `states` and `actions`, each a count or a list, and perhaps `start`: the states that episodes
    start in, all equally likely. With `start`, `states` may be left out, and are then numbered as
    they are met. Bounds need a `reward_range`.
    """

    # Those of a Simulator.
    _actions: Offered | None = None

    @keywords(AgentOptions)
    def __init__(
        self,
        env: Env | None = None,
        *,
        states: int | Iterable[Any] | None = None,
        actions: int | Iterable[Any] | None = None,
        start: Labels | None = None,
        **options: Unpack[AgentOptions],
    ) -> None:
        for unknown in options.keys() - AgentOptions.__annotations__.keys():
            raise TypeError(f"kwik.Agent() got an unexpected keyword argument '{unknown}'")
        for unusable in options.keys() & {"rewards", "bins", "cuts"}:
            raise UsageError(f"an agent takes rewards and states as told; leave out `{unusable}`")
        if env is not None and any(given is not None for given in (states, actions, start)):
            raise UsageError("`env` has its own `states`, `actions` and `start`; leave them out")
        declared = _declared(states, actions, start) if env is None else env
        with calling_in(declared, "kwik.Agent", options) as (call, given):
            self._native = _native.Agent(call, given)
        self._take_actions(env)

    def begin(self, state: Any) -> None:
        """Says that a reset has drawn `state`. Call it after every reset, or never.

        Without it, any state but the one that the last step led to begins an episode. With it, the
        certificate can be for the mean over the starts, and is often narrower.
        """
        self._native.begin(self._state(state))

    def act(self, state: Any, mask: Iterable[Any] | None = None) -> Any:
        """The action to try in `state`, among those that `mask` marks as allowed.

        This explores. The policy to keep is `certificate().policy`.
        """
        allowed = (
            None
            if mask is None
            else [*map(bool, flat(mask if hasattr(mask, "tolist") else [*mask]))]
        )
        chosen = self._native.act(self._state(state), allowed)
        offered = self._actions.by_label(state) if self._actions else {}
        return offered[chosen] if chosen in offered else self._forms.action(chosen)

    def observe(
        self,
        state: Any,
        action: Any,
        reward: SupportsFloat,
        next_state: Any,
        terminated: bool = False,
        truncated: bool = False,
    ) -> None:
        """Learns from a step, whoever chose its action. Never leave one out for how it ended.

        A step that is refused leaves the agent as it was.
        """
        taken = Simulator.labels([action])[0] if self._actions else action_label(action)
        labels = self._state(state), taken, self._state(next_state, bool(terminated))
        try:
            (earned,) = map(float, flat(reward))
        except (TypeError, ValueError):
            raise UsageError(f"`reward` must be one number, not {reward!r}") from None
        self._native.observe(labels, earned, bool(terminated), bool(truncated))

    def certificate(self) -> Certificate:
        """The policy so far, with its bounds. This costs far more than a step."""
        with calling("agent.certificate", {}) as call:
            certificate = Certificate(self._native.certificate(call))
        certificate._actions = self._actions
        return certificate

    @property
    def steps(self) -> int:
        """The steps observed."""
        return self._native.steps()

    @property
    def certified(self) -> bool:
        """Whether the certificate was within `epsilon` when the agent last looked."""
        return self._native.is_certified()

    @property
    def wants_restart(self) -> bool:
        """Whether a new episode would help now. Certificates hold whether or not it gets one."""
        return self._native.wants_restart()

    def save(self, path: Path) -> None:
        """Writes a file that this release and every later one can `load`."""
        with calling("agent.save", {}) as call:
            self._native.save(call, os.fspath(path))

    @classmethod
    def load(cls, path: Path, env: Env | None = None) -> Agent:
        """Opens what `save` wrote. Give `env` again if it is a Simulator, for its actions."""
        agent = cls.__new__(cls)
        with calling("kwik.Agent.load", {}) as call:
            agent._native = _native.Agent.load(call, os.fspath(path))
        agent._take_actions(env)
        return agent

    def _take_actions(self, env: Env | None) -> None:
        if isinstance(env, Simulator):
            self._actions = Offered(env.actions)

    @cached_property
    def _forms(self) -> Forms:
        return Forms(json.loads(self._native.forms()))

    def _state(self, observation: Any, is_last: bool = False) -> str:
        is_unlisted, has_own_actions = self._listing
        if is_unlisted:
            # A state that only ends an episode need have no actions.
            text = _END if is_last and has_own_actions else self._forms.state_label(observation)
            if has_own_actions and not self._native.has_state(text):
                self._native.add_state(text, [] if is_last else self._own_actions(observation))
            return text
        text = label(observation)
        if isinstance(observation, (int, str)) or self._native.has_state(text):
            return text
        return flat_label(flat(observation, self._forms.key_paths))

    @cached_property
    def _listing(self) -> tuple[bool, bool]:
        return self._native.listing()

    def _own_actions(self, state: Any) -> list[str]:
        if not (self._actions and callable(self._actions.actions)):
            raise UsageError(
                f"the actions of {state!r} are not known; give the Simulator to `Agent.load`"
            )
        return [*self._actions.by_label(state)]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Agent.from_bytes(state["_native"]))

    def __repr__(self) -> str:
        return f"<Agent after {self.steps:,} steps>"


def _declared(states: Any, actions: Any, start: Any) -> Speaker:
    """An environment that only declares itself."""
    is_unlisted, reset = states is None and start is not None, {}
    hello = {
        "protocol": 1,
        "states": "unlisted" if is_unlisted else _space(states, "states"),
        "actions": _space(actions, "actions"),
    }
    if is_unlisted:
        starts = start if isinstance(start, (list, range, set)) else [start]
        hello["start"] = [[bridge("unlisted").as_json(state), 1] for state in starts]
        hello["kwik_forms"] = {"nested": True}
        reset = {"state": hello["start"][0][0] if hello["start"] else None}
    elif start is not None:
        known, places = hello["states"], []
        labels = [*map(str, range(known))] if isinstance(known, int) else known
        is_one = isinstance(start, str) or not isinstance(start, Iterable)
        for state in [start] if is_one else start:
            if label(state) not in labels:
                raise UsageError(f"`start`: there is no state {state!r}")
            places.append([labels.index(label(state)), 1])
        if len(places) == len(labels) > 2 and {labels[it] for it, _ in places} <= {"0", "1"}:
            raise UsageError("`start` lists the states that episodes start in, and is no mask")
        hello["start"] = places
    return Speaker("kwik.Agent", lambda line: json.dumps(hello if "hello" in line else reset))


def _space(given: Any, name: str) -> Any:
    if isinstance(given, Integral):
        return int(given)
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise UsageError(f"without an `env`, `{name}` must be a count or a list, not {given!r}")
    return [*map(label, given)]
