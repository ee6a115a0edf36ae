"""A Gymnasium environment together with the functions that act in it."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

from ._bridge import bridge
from ._environments import Hosted
from ._errors import InputError


class Driven:
    """To a job it has one state, and an action for each function: the one to ask.

    So the real observations and actions may be anything at all.
    """

    def __init__(self, hosted: Hosted, functions: Sequence[Callable[[Any], Any]]) -> None:
        self.name, self.server, self.functions = hosted.name, hosted.server, functions
        self.observation: Any = None
        self.single, self.refusal = bridge("spaces").single, bridge("spaces").RefusalError

    def respond(self, line: str) -> str:
        request = json.loads(line)
        if request["op"] == "hello":
            reply = self.declare(line)
        elif request["op"] == "reset":
            self.observation, _ = self.server.generators.reset(self.reset, request.get("seed"))
            reply = {"state": 0}
        else:
            try:
                reply = self.step(self.functions[request["action"]])
            except self.refusal as error:
                reply = {"error": str(error)}
        return json.dumps(reply) + "\n"

    def reset(self, seed: int | None) -> Any:
        return self.server.env.reset(seed=seed)

    def declare(self, hello: str) -> dict[str, Any]:
        # The bridge refuses spaces that it cannot number, but has made the environment by then.
        numbered: dict[str, Any] = json.loads(self.server.respond(hello).partition("\n")[0])
        if self.server.env is None:
            return numbered
        layers = bridge("layers").Layers(self.server.env)
        return {
            "protocol": 1,
            "states": 1,
            "actions": len(self.functions),
            "reward_range": numbered.get("reward_range") or layers.reward_range(),
            "time_limit": layers.time_limit(),
        }

    def step(self, function: Callable[[Any], Any]) -> dict[str, Any]:
        result = self.server.env.step(self.checked(function(self.observation)))
        if len(result) != 5:
            raise InputError("step must return (observation, reward, terminated, truncated, info)")
        self.observation, reward, terminated, truncated, _ = result
        reward = self.single(reward, "a reward")
        if not math.isfinite(reward):
            raise InputError(f"{self.name} gave the reward {reward}")
        return {
            "next_state": 0,
            "reward": float(reward),
            "terminated": bool(self.single(terminated, "terminated")),
            "truncated": bool(self.single(truncated, "truncated")),
        }

    def checked(self, action: Any) -> Any:
        """A discrete action as a plain number of its space, whatever array held it."""
        space = getattr(self.server.env, "action_space", None)
        if space is None or type(space).__name__ != "Discrete":
            return action
        number = self.single(action, "an action")
        if number not in range(int(space.start), int(space.start + space.n)):
            raise InputError(f"a policy chose {action!r}, which is no action of {space}")
        return int(number)
