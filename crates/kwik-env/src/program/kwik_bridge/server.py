"""Hands each of the protocol's requests to the environment that `hello` made."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from kwik_bridge import Message, RefusalError
from kwik_bridge.generators import Generators
from kwik_bridge.gym import Bridge, VectorBridge, in_parts
from kwik_bridge.simulator import Stepper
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
                    return self.bridge.reset(request.get("seed")) + "\n"
                if request["op"] == "table" and isinstance(self.bridge, Bridge):
                    return lines(in_parts("outcomes", self.bridge.model.outcomes))
                self.steps[line] = request["action"]
            return self.bridge.step(self.steps[line]) + "\n"
        except RefusalError as error:
            return json.dumps({"error": str(error)}) + "\n"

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
