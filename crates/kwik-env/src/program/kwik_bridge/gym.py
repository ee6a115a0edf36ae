"""Answers the protocol's requests from a Gymnasium environment."""

import hashlib
import importlib
import math
import random
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from kwik_bridge import Message, RefusalError
from kwik_bridge.actions import Actions
from kwik_bridge.generators import Generators
from kwik_bridge.layers import Layers
from kwik_bridge.model import Model
from kwik_bridge.settings import settings_of
from kwik_bridge.spaces import (
    States,
    choose_cuts,
    flatten,
    is_immutable,
    key_paths,
    parts_of,
    single,
    value_key,
)
from kwik_bridge.unlisted import Unlisted, check_size, is_numeric, leaves, numbers_of
from kwik_bridge.vector import FINAL_KEYS, Vector

# Items in one line of a long reply, which keeps it well under the limit of 1 MiB.
CHUNK = 5000
# Random steps that show the range of an observation that has no bounds.
SAMPLE_STEPS = 2000
READ_KEYS = {"action_mask", *FINAL_KEYS}
MOST_REPLIES = 50_000
# A space with more states is not listed, unless the job or a table needs that.
MOST_LISTED = 1_000_000


class Bridge:
    """One environment, from `hello` on."""

    def __init__(self, env: Any, hello: Message, generators: Generators) -> None:
        self.generators = generators
        # The last one, for a policy that is a function.
        self.observation: Any = None
        self.info: Any = None
        self.env, space = env, env.observation_space
        self.actions = Actions(env.action_space, hello.get("action_bins"))
        check_size(space)
        self.layers = Layers(env)
        self.layers.check_auto_reset()
        self.settings = settings_of(self.layers)
        self.cuts = hello.get("cuts")
        if self.cuts is None and hello.get("bins"):
            self.cuts = choose_cuts(space, hello["bins"], self.sample)
        self.states = self.states_of(space, hello.get("needs_list", False))
        self.model = Model(self.layers, self.states, self.actions)
        self.masks: dict[Any, str] = {}
        self.replies: dict[Any, str] = {}

    def states_of(self, space: Any, needs_list: bool) -> States | Unlisted:
        if self.cuts is not None:
            return States(space, self.cuts)
        is_numbers = all(is_numeric(leaf) for _, leaf in leaves(space))
        if not (is_numbers and all(part for part, _, _ in parts_of(space))):
            return Unlisted(space)
        states = States(space, None)
        most = MOST_LISTED * (
            10 if needs_list or self.layers.find("P", "step")[0] is not None else 1
        )
        return states if states.count <= most else Unlisted(space)

    def sample(self) -> list[Any]:
        choices, (observation, info) = random.Random(0), self.begin(0)
        seen = []
        for _ in range(SAMPLE_STEPS):
            seen.append(flatten(observation, self.env.observation_space))
            mask = flatten(info.get("action_mask", [1] * len(self.actions.values)))
            action = choices.choice([index for index, is_on in enumerate(mask) if is_on])
            observation, _, terminated, truncated, info = self.checked(
                self.env.step(self.actions[action])
            )
            if terminated or truncated:
                observation, info = self.begin(None)
        return seen

    def begin(self, seed: int | None) -> Any:
        return self.generators.reset(lambda seed: checked_reset(self.env, seed), seed)

    def checked(self, result: Any) -> Any:
        if not isinstance(result, (tuple, list)) or len(result) != 5:
            raise RefusalError(
                "step must return (observation, reward, terminated, truncated, info); the old Gym "
                "API's `done` does not tell an ending from a time limit"
            )
        return result

    def reset(self, seed: int | None) -> str:
        return self.start_reply(*self.begin(seed))

    def start_reply(self, observation: Any, info: Any) -> str:
        self.observation = observation
        return f'{{"state":{self.states.index(observation)}{self.mask(observation, info)}}}'

    def step(self, action: int) -> str:
        return self.step_reply(self.env.step(self.actions[action]))

    def step_reply(self, result: Any) -> str:
        """A task sends the same few replies again and again, and wording one costs half a step."""
        try:
            self.observation, key, self.info = result[0], result[:4], result[4]
            if not READ_KEYS.isdisjoint(self.info):
                mask = None if key[2] or key[3] else value_key(self.info.get("action_mask"))
                key = mask and (*key, mask)
            reply = self.replies.get(key)
        except (TypeError, LookupError, AttributeError, ValueError):
            key = reply = None
        if reply is None:
            reply = self.reply(*self.checked(result))
            if key and len(self.replies) < MOST_REPLIES and is_immutable(key[:4]):
                self.replies[key] = reply
        return reply

    def reply(
        self, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Any
    ) -> str:
        reward = float(single(reward, "a reward"))
        terminated, truncated = single(terminated, "terminated"), single(truncated, "truncated")
        if not math.isfinite(reward):
            raise RefusalError(f"it gave the reward {reward}")
        if (terminated or truncated) and isinstance(info, dict):
            for key in filter(info.__contains__, FINAL_KEYS):
                observation, info = info[key], info.get("final_info") or {}
                break
        mask = "" if terminated else self.mask(observation, info)
        return (
            f'{{"next_state":{self.states.index(observation)},"reward":{reward}{mask},'
            f'"terminated":{"true" if terminated else "false"},'
            f'"truncated":{"true" if truncated else "false"}}}'
        )

    def mask(self, observation: Any, info: Any) -> str:
        """The end of a reply that says which actions may be taken, if the environment does."""
        mask = info.get("action_mask") if isinstance(info, dict) else None
        if mask is None and isinstance(observation, Mapping):
            mask = observation.get("action_mask")
        if mask is None:
            return ""
        key = value_key(mask) or tuple(flatten(mask))
        if key not in self.masks:
            self.masks[key] = f',"action_mask":{[int(bool(is_on)) for is_on in flatten(mask)]}'
        return self.masks[key]

    def declare_states(self) -> Message:
        states = self.states
        paths = [*filter(None, key_paths(states.space))]
        forms: Message = {"key_paths": paths, "action_array": self.actions.array}
        forms["action_bins"] = self.actions.bins
        if isinstance(states, States):
            layout = self.layers.layout(states.count)
            return {"states": {"ranges": states.ranges}, "map": layout, "kwik_forms": forms}
        forms["nested"] = states.is_nested
        return {"states": "unlisted", "kwik_continuous": states.is_continuous, "kwik_forms": forms}

    def declare(self) -> Iterator[Message]:
        layers, model, hidden = self.layers, self.model, self.layers.hidden_state()
        version = f"Gymnasium {importlib.import_module('gymnasium').__version__}"
        states, hello = self.states, self.declare_states()
        hello |= {
            "protocol": 1,
            "actions": self.actions.declared,
            "numbers": numbers_of(states.space) if self.cuts is None else [],
            "reward_range": layers.reward_range(),
            "time_limit": layers.time_limit(),
            "cuts": self.cuts,
            "settings": self.settings,
            "warnings": model.warnings,
            "hidden_state": hidden,
            "table": bool(model.outcomes) and not hidden,
            # Gymnasium's own tasks draw each step from their table. Another's may be out of date.
            "plays_table": layers.stock is not None,
        }
        if model.outcomes and not model.has_gaps:
            rewards = [outcome[4] for outcome in model.outcomes]
            hello["reward_range"] = [min(rewards), max(rewards)]
            version += f", table {hashlib.sha256(repr(model.outcomes).encode()).hexdigest()[:12]}"
        yield {**hello, "version": version, "more": bool(model.start)}
        yield from in_parts("start", model.start)


class VectorBridge(Bridge):
    """It also answers requests for many copies at once, with null for one that did not move."""

    env: Vector

    def __init__(self, env: Vector, hello: Message, generators: Generators) -> None:
        super().__init__(env, hello, generators)
        self.values = np.asarray(self.actions.values)
        self.is_flat = not (isinstance(self.states, Unlisted) and self.states.is_nested)
        if not env.has_one_table:
            self.layers.stock = None

    def declare_states(self) -> Message:
        hello, (_, first) = super().declare_states(), next(leaves(self.states.space))
        hello["kwik_forms"]["batch_rank"] = len(first.shape or ()) + 1
        return hello | {"kwik_copies": self.env.count}

    def play_copies(self, request: Message) -> str:
        env = self.env
        if request["op"] == "reset":
            if "seed" in request:
                self.generators.reset(env.restart, request["seed"])
            starts = env.begin(request["copies"])
            replies = [self.start_reply(*start) if start else "null" for start in starts]
        elif None in (actions := request["actions"]):
            taken = [env.idle_action(copy) if it is None else it for copy, it in enumerate(actions)]
            results = zip(actions, env.step_all(self.values[taken], self.is_flat), strict=True)
            replies = ["null" if it is None else self.step_reply(result) for it, result in results]
        else:
            replies = [*map(self.step_reply, env.step_all(self.values[actions], self.is_flat))]
        return f'{{"copies":[{",".join(replies)}]}}'


def checked_reset(env: Any, seed: int | None) -> Any:
    try:
        result = env.reset(seed=seed)
    except TypeError as error:
        if "seed" not in str(error):
            raise
        result = None
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        raise RefusalError(
            "reset must take `seed` and return (observation, info), unlike the old Gym API's"
        )
    return result


def in_parts(key: str, items: list[Any]) -> Iterator[Message]:
    for first in range(0, len(items), CHUNK):
        yield {key: items[first : first + CHUNK], "more": first + CHUNK < len(items)}
