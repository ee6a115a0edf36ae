"""Policies as users hold them, and a Python environment as their functions act in it."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any

from . import _native
from ._baselines import Model, is_model, unwrapped
from ._bridge import bridge
from ._environments import Hosted, calling_in, is_hosted
from ._errors import InputError
from ._forms import Forms, is_label, parse_state
from ._frames import is_frame, table
from ._function_policy import FunctionPolicy
from ._labels import action_label
from ._policy_tables import policy_table
from ._rounds import end_turn_once_seeded
from ._simulator import Simulator


class Function:
    """A policy function as the native module takes it, which deals in labels."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.name = str(getattr(function, "__name__", type(function).__name__))
        self.function = function
        self.reseeder: Any = None

    def begin(self, seed: int) -> None:
        self.reseeder.seed(seed, "policy")
        if isinstance(self.function, Model):
            self.function.forget()

    def choose(self, state: str) -> str | None:
        return action_label(self.function(parse_state(state)))


def player(policy: Any, name: str, env: Any = None) -> Any:
    """A function, a path or a table. Messages call the policy by the argument's `name`."""
    if isinstance(env, Simulator) and isinstance(policy, dict) and not is_frame(policy):
        label = Forms({"nested": True}).state_label
        policy = {state: "None" if it is None else it for state, it in policy.items()}
        labelled = {state: it for state, it in policy.items() if is_label(state)}
        policy = labelled | {label(state): it for state, it in policy.items()}
    if isinstance(policy, FunctionPolicy):
        return policy._native
    if is_model(policy):
        return Function(Model(policy))
    return Function(policy) if callable(policy) else table(policy_table(policy, name), name)


def needs_python(env: Any, players: Sequence[Any]) -> bool:
    """Whether workers must be Python's, and cannot be threads of the native job."""
    return is_hosted(env) or any(isinstance(each, Function) for each in players)


@contextlib.contextmanager
def playing(
    env: Any,
    players: Sequence[Any],
    name: str,
    options: Mapping[str, Any],
    *heading: Any,
    apart: Container[str] = (),
    end_turn: Callable[[], None] | None = None,
) -> Iterator[tuple[_native.Call, Any]]:
    """As `calling_in`, with `players` made ready for `env`. A worker gives `end_turn`."""
    functions = [each for each in players if isinstance(each, Function)]
    is_worker, generators = end_turn is not None, bridge("generators")
    if functions and isinstance(env, str) and env.startswith("gym:") and not options.get("python"):
        # Observations do not leave a child process.
        env = Hosted.named(env, is_worker)
    elif is_hosted(env):
        # A space makes its generator when first asked, and a random policy draws from that.
        getattr(getattr(env, "action_space", None), "np_random", None)
        env = Hosted(env, is_worker)
    with contextlib.ExitStack() as stack:
        for each in functions:
            finder = generators.Generators(each.function, is_worker)
            found = generators.find(each.function) if isinstance(env, Hosted) else finder.find()
            each.reseeder = generators.Reseeder(found)
            stack.callback(each.reseeder.give_back)
            end_turn = None if any(it.is_shared for it in found) else end_turn
        call, given = stack.enter_context(
            calling_in(env, name, options, *heading, is_silent=is_worker, apart=apart)
        )
        if isinstance(env, Hosted) and functions:
            given = (Driven if len(functions) == len(players) else Shared)(env, functions)
        if end_turn and isinstance(env, Hosted):
            end_turn_once_seeded(given, end_turn)
        elif end_turn:
            end_turn()
        yield call, given


def adapted(env: Any, players: Sequence[Any]) -> Any:
    """`env` as Gymnasium's, if it is Stable-Baselines3's. Functions then see what it would show."""
    env, normalizer = unwrapped(env)
    for each in players:
        if normalizer is not None and isinstance(each, Function):
            each.function = Model.behind(each.function, normalizer)
    return env


class Shared:
    """An environment in which both tables and functions play, so that its states are numbered."""

    def __init__(self, hosted: Hosted, functions: Sequence[Function]) -> None:
        self.name, self.server = hosted.name, hosted.server
        # An array of actions need not be one of the bins that a table chooses among.
        self.unlisted: list[Any] = []
        for each in functions:
            vars(each)["choose"] = lambda _, function=each.function: self.choose(function)
            connect(each, hosted)

    def choose(self, function: Callable[[Any], Any]) -> str | None:
        """Hands it the observation itself, of which a label may be only the bins."""
        served = self.server.bridge
        action = function(served.observation)
        if not getattr(getattr(served, "actions", None), "array", None):
            return action_label(action)
        self.unlisted.append(action)
        return None

    def respond(self, line: str) -> Any:
        return (
            self.server.step_with(self.unlisted.pop())
            if self.unlisted
            else self.server.respond(line)
        )


class Driven:
    """To a job it has one state, and an action for each function: the one to ask.

    So the real observations and actions may be anything at all.
    """

    def __init__(self, hosted: Hosted, functions: Sequence[Function]) -> None:
        self.name, self.server = hosted.name, hosted.server
        self.asked = {
            f'{{"op":"step","action":{i}}}': it.function for i, it in enumerate(functions)
        }
        for index, each in enumerate(functions):
            vars(each)["choose"] = lambda _, action=str(index): action
            connect(each, hosted)
        self.observation: Any = None
        self.discrete: range | None = None
        self.single, self.refusal = bridge("spaces").single, bridge("spaces").RefusalError

    def respond(self, line: str) -> str:
        try:
            if line in self.asked:
                return self.step(self.asked[line])
            request = json.loads(line)
            if request["op"] == "hello":
                return json.dumps(self.declare(line))
            seed = self.server.prepare(request)
            self.observation, _ = self.server.generators.reset(self.reset, seed)
            return '{"state":0}'
        except self.refusal as error:
            return json.dumps({"error": str(error)})

    def reset(self, seed: int | None) -> Any:
        return bridge("gym").checked_reset(self.server.env, seed)

    def declare(self, hello: str) -> dict[str, Any]:
        # The bridge refuses spaces that it cannot number, but has made the environment by then.
        try:
            numbered: dict[str, Any] = json.loads(self.server.respond(hello).partition("\n")[0])
        except InputError:
            if not isinstance(self.server.env, Simulator):
                raise
            numbered = {}
        if self.server.env is None:
            return numbered
        layers = bridge("layers").Layers(self.server.env)
        space: Any = getattr(self.server.env, "action_space", None)
        if type(space).__name__ == "Discrete":
            self.discrete = range(int(space.start), int(space.start + space.n))
        return {
            "protocol": 1,
            "states": 1,
            "actions": len(self.asked),
            "reward_range": numbered.get("reward_range") or layers.reward_range(),
            "time_limit": layers.time_limit(),
            "settings": numbered.get("settings") or {},
        }

    def step(self, function: Callable[[Any], Any]) -> str:
        result = self.server.env.step(self.checked(function(self.observation)))
        if len(result) != 5:
            raise InputError("step must return (observation, reward, terminated, truncated, info)")
        self.observation, reward, terminated, truncated, info = result
        if not math.isfinite(reward := float(self.single(reward, "a reward"))):
            raise InputError(f"{self.name} gave the reward {reward}")
        ends = "true" if self.single(terminated, "terminated") else "false"
        is_cut = "true" if self.single(truncated, "truncated") else "false"
        reply = f'{{"next_state":0,"reward":{reward},"terminated":{ends},"truncated":{is_cut}}}'
        return str(self.server.with_info(reply, info))

    def checked(self, action: Any) -> Any:
        """A discrete action as a plain number of its space, whatever array held it."""
        if self.discrete is None:
            return action
        number = self.single(action, "an action")
        if number not in self.discrete:
            space = self.server.env.action_space
            raise InputError(f"a policy chose {action!r}, which is no action of {space}")
        return int(number)


def connect(player: Function, hosted: Hosted) -> None:
    """A model that takes masks asks the environment for them."""
    if isinstance(player.function, Model):
        player.function.server = hosted.server
