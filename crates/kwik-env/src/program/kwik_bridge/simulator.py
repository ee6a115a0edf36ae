"""Answers the protocol's requests from a `kwiklearn.Simulator`."""

import json
import reprlib
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from kwik_bridge import Message
from kwik_bridge.generators import Generators
from kwik_bridge.layers import Layers
from kwik_bridge.settings import settings_of
from kwik_bridge.spaces import flatten
from kwik_bridge.unlisted import ENCODER, MOST_NUMBERS, as_json

# So many states are remembered. Any others are read afresh at each visit.
MOST_KNOWN = 200_000


class Stepper:
    """One simulator, from `hello` on.

    Native code steps it through `cursor`, which holds the state, its actions, the user's function,
    the generator, `known` and `reply`. It calls `reply` only for what `known` does not settle.
    """

    def __init__(self, env: Any, generators: Generators, cursor: list[Any]) -> None:
        self.env, self.generators, self.cursor = env, generators, cursor
        self.info = None
        # The key and the actions of each state that a step has led to.
        self.known: dict[Any, tuple[int, Any]] = {}
        # The text of each state that can be hashed, and the state of each text.
        self.texts: dict[Any, str] = {}
        self.states: dict[str, Any] = {}

    @property
    def observation(self) -> Any:
        return self.cursor[0]

    def declare(self) -> Iterator[Message]:
        env = self.env
        code = types.SimpleNamespace(step=env.function, reset=env.start, action=env.actions)
        start = env.start(np.random.default_rng(0)) if callable(env.start) else env.start
        sent = json.loads(self.text(start))
        numbers = flatten(sent)
        names = getattr(start, "_fields", ())
        if len(names) != len(numbers):
            names = [f"state[{place}]" for place in range(len(numbers))]
        is_numeric = all(isinstance(number, (int, float)) for number in numbers)
        both = zip(names, numbers, strict=True) if is_numeric else ()
        yield {
            "protocol": 1,
            "states": "unlisted",
            "actions": None if callable(env.actions) else env.labels(env.actions),
            "start": None if callable(env.start) else [[sent, 1]],
            "numbers": [{"name": name, "whole": isinstance(it, int)} for name, it in both],
            "settings": settings_of(Layers(code)),
            "kwik_forms": {"nested": True},
        }

    def reset(self, seed: int | None) -> str:
        state, _ = self.generators.reset(lambda seed: self.env.reset(seed=seed), seed)
        text = self.text(state)
        actions, offered = self.actions_in(state)
        self.cursor[:] = state, actions, self.env.function, self.env.rng, self.known, self.reply
        return f'{{"state":{text}{offered}}}'

    def step(self, action: int) -> str:
        state, actions, function, rng, _, _ = self.cursor
        return self.reply(actions[action], function(state, actions[action], rng))

    def reply(self, action: Any, result: Any) -> str:
        state, reward, terminated = self.env.checked(self.cursor[0], action, result)
        text, more = self.text(state), ""
        if not (terminated and callable(self.env.actions)):
            actions, more = self.actions_in(state)
            self.cursor[:2] = state, actions
            if text in self.states and not has_array(state) and state not in self.known:
                more += f',"kwik_key":{len(self.known)}'
                self.known[state] = len(self.known), actions
        ending = "true" if terminated else "false"
        return f'{{"next_state":{text},"reward":{reward},"terminated":{ending}{more}}}'

    def actions_in(self, state: Any) -> tuple[Any, str]:
        """With the end of a reply that lists them, unless all states have the same."""
        if not callable(self.env.actions):
            return self.env.actions, ""
        actions = self.env.actions_in(state)
        return actions, f',"actions":{ENCODER.encode(self.env.labels(actions))}'

    def text(self, state: Any) -> str:
        try:
            if has_array(state):
                return self.encode(state)
            if state not in self.texts:
                text = self.encode(state)
                if len(self.texts) >= MOST_KNOWN:
                    return text
                if self.states.setdefault(text, state) is not state:
                    raise ValueError(f"it looks just like {self.states[text]!r}, and is unequal")
                self.texts[state] = text
            return self.texts[state]
        except (TypeError, ValueError) as error:
            cause = str(error)
            if "unhashable" in cause:
                cause = f"it cannot be hashed ({cause}); use tuples, frozen dataclasses or arrays"
            raise self.env.fault(f"{reprlib.repr(state)} is no state: {cause}") from None

    def encode(self, state: Any) -> str:
        if isinstance(state, np.ndarray) and state.size > MOST_NUMBERS:
            raise ValueError(f"it has over {MOST_NUMBERS:,} numbers, as an image does")
        is_plain = isinstance(state, np.ndarray) and state.dtype.kind in "biu"
        return ENCODER.encode(state.tolist() if is_plain else as_json(state))


def has_array(state: Any) -> bool:
    """An array or a tensor may be changed in place, so it is read afresh each time."""
    if isinstance(state, tuple):
        return any(map(has_array, state))
    return hasattr(state, "tolist") and not isinstance(state, np.generic)
