"""Hands each of the protocol's requests to the environment that `hello` made."""

import json
import math
from collections.abc import Callable, Iterator
from typing import Any

from kwik_bridge import Message, RefusalError
from kwik_bridge.generators import Generators
from kwik_bridge.gym import Bridge, VectorBridge, in_parts
from kwik_bridge.simulator import Stepper
from kwik_bridge.spaces import single
from kwik_bridge.vector import Vector, is_vector


def lines(messages: Iterator[Message]) -> str:
    return "".join(json.dumps(message, allow_nan=False) + "\n" for message in messages)


class Server:
    """`make` gives an environment for the arguments of each `hello`.

    Unless `closes` is false, the server closes each one when it is done with it. `is_worker`
    is as for `Generators`.
    """

    bridge: Bridge | Stepper
    generators: Generators

    def __init__(
        self, make: Callable[[Message], Any], closes: bool = True, is_worker: bool = False
    ) -> None:
        self.make, self.closes, self.is_worker = make, closes, is_worker
        self.env: Any = None
        # See `Stepper`. It stays empty for any other environment.
        self.cursor: list[Any] = []
        # Steps are nearly all of the work, and the same few lines ask for them.
        self.steps: dict[str | bytes, int] = {}
        self.info_keys: list[str] = []

    def respond(self, line: str | bytes) -> str:
        """The lines of the reply. What the environment itself raises is left to the caller."""
        try:
            if line not in self.steps:
                if line == '{"op":"reset"}':
                    return self.bridge.reset(None) + "\n"
                request = json.loads(line)
                if request["op"] == "hello":
                    return self.greet(request)
                if isinstance(self.bridge, VectorBridge) and request.keys() & {"copies", "actions"}:
                    return self.bridge.play_copies(request) + "\n"
                if request["op"] == "reset":
                    return self.bridge.reset(self.prepare(request)) + "\n"
                if request["op"] == "table" and isinstance(self.bridge, Bridge):
                    return lines(in_parts("outcomes", self.bridge.model.outcomes))
                self.steps[line] = request["action"]
            reply = self.bridge.step(self.steps[line])
            return (self.with_info(reply, self.bridge.info) if self.info_keys else reply) + "\n"
        except RefusalError as error:
            return json.dumps({"error": str(error)}) + "\n"

    def prepare(self, reset: Message) -> Any:
        """Takes note of what a request for a reset asks for, and gives its seed."""
        if "seed" in reset:
            self.generators.is_replicating = reset.get("replication", False)
            self.info_keys = reset.get("info", [])
        return reset.get("seed")

    def step_with(self, action: Any) -> str:
        """The reply to a step with an action that is not listed."""
        served: Any = self.bridge
        try:
            return self.with_info(served.step_reply(self.env.step(action)), served.info)
        except RefusalError as error:
            return json.dumps({"error": str(error)})

    def with_info(self, reply: str, info: Any) -> str:
        """The reply to a step, with the numbers of its `info` that were asked for."""
        if not (self.info_keys and info):
            return reply
        asked = {key: single(info[key], f"`{key}`") for key in self.info_keys if key in info}
        for key, value in asked.items():
            if not (isinstance(value, (int, float)) and math.isfinite(value)):
                raise RefusalError(f"its `info` has {value!r} for `{key}`, which is no number")
        return f'{reply[:-1]},"info":{json.dumps(asked)}}}'

    def greet(self, hello: Message) -> str:
        self.close()
        self.env = env = self.make(hello["args"])
        self.generators = Generators(env, self.is_worker)
        if hasattr(type(env), "actions_in"):
            self.bridge = Stepper(env, self.generators, self.cursor)
        elif is_vector(env):
            self.env = Vector(env)
            self.bridge = VectorBridge(self.env, hello, self.generators)
        else:
            self.bridge = Bridge(env, hello, self.generators)
        return lines(self.bridge.declare())

    def close(self) -> None:
        env, self.env = self.env, None
        self.cursor.clear()
        if env is not None:
            self.generators.give_back()
        if self.closes and hasattr(env, "close"):
            env.close()
