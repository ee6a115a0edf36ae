"""What an environment's wrappers declare, and what they may have changed."""

import inspect
import math
from typing import Any

from kwik_bridge import Message, RefusalError
from kwik_bridge.code import module_of

# Gymnasium's wrappers that change no observation, action or reward.
HARMLESS = {
    "Autoreset",
    "AutoResetWrapper",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "TimeLimit",
}
STOCK = "gymnasium.envs.toy_text."


def own(layer: Any, name: str) -> Any:
    """An attribute that the layer has itself. Before Gymnasium 1, a wrapper passes on any."""
    found = inspect.getattr_static(layer, name, None)
    if isinstance(found, property) and found.fget and module_of(found.fget) == "gymnasium.core":
        return vars(layer).get(f"_{name}")
    return None if found is None else getattr(layer, name, None)


def is_harmless(wrapper: Any) -> bool:
    kind = type(wrapper)
    return kind.__name__ in HARMLESS and module_of(kind).startswith("gymnasium.")


def passes_on(wrapper: Any, method: str, *bases: str) -> bool:
    """Whether the wrapper is harmless, or has `method` from one of Gymnasium's `bases`."""
    if is_harmless(wrapper):
        return True
    function = getattr(wrapper, method)
    is_inherited = function.__qualname__.partition(".")[0] in ("Wrapper", *bases)
    return is_inherited and module_of(function) == "gymnasium.core"


def stock_reward_range(env: Any) -> list[float] | None:
    """The rewards of Gymnasium's own tasks that have no table and declare none."""
    name = type(env).__name__ if module_of(type(env)).startswith("gymnasium.envs.") else None
    if name in ("CartPoleEnv", "CartPoleVectorEnv"):
        return [-1, 0] if getattr(env, "_sutton_barto_reward", False) else [0, 1]
    if name == "PendulumEnv":
        worst = math.pi**2 + 0.1 * env.max_speed**2 + 0.001 * env.max_torque**2
        return [-math.ceil(100 * worst) / 100, 0]
    if name == "BlackjackEnv":
        return [-1, 1.5 if env.natural else 1]
    return [-1, 0] if name in ("MountainCarEnv", "AcrobotEnv") else None


class Layers:
    """The wrappers from the outside in, and then the environment itself."""

    def __init__(self, env: Any) -> None:
        env = env if own(env, "kwik_sample") is None else env.kwik_sample
        self.all, self.core = [env], getattr(env, "unwrapped", env)
        while self.all[-1] is not self.core:
            self.all.append(getattr(self.all[-1], "env", self.core))
        bases = type(self.core).__mro__
        self.stock = next((kind for kind in bases if module_of(kind).startswith(STOCK)), None)
        self.stock_name = getattr(self.stock, "__name__", None)

    def find(self, name: str, method: str) -> tuple[Any, str | None]:
        """The outermost attribute of that name, and what may have changed `method` since."""
        depth = next((d for d, layer in enumerate(self.all) if own(layer, name) is not None), None)
        # Under a wrapper that changes a space, it is about other states or actions.
        if depth is None or not self.has_outer_spaces(self.all[depth]):
            return None, None
        changers = [w for w in self.all[:depth] if not passes_on(w, method)]
        changer = f"the wrapper {type(changers[0]).__name__}" if changers else None
        is_stock = self.stock and self.all[depth] is self.core
        if is_stock and getattr(type(self.core), method) is not getattr(self.stock, method):
            changer = changer or f"{type(self.core).__name__}.{method}"
        return own(self.all[depth], name), changer

    def has_outer_spaces(self, layer: Any) -> bool:
        spaces = ("observation_space", "action_space")
        return all(getattr(layer, space) == getattr(self.all[0], space) for space in spaces)

    def reward_range(self) -> list[float] | None:
        for layer in self.all:
            declared = own(layer, "reward_range")
            if isinstance(declared, (tuple, list)):
                return list(map(float, declared)) if all(map(math.isfinite, declared)) else None
            if layer is self.core:
                return stock_reward_range(layer)
            if not passes_on(layer, "step", "ObservationWrapper", "ActionWrapper"):
                break
        return None

    def time_limit(self) -> int | None:
        """The steps after which an episode is cut, unless a wrapper counts them its own way."""
        for layer in self.all:
            if type(layer).__name__ == "CartPoleVectorEnv":
                return int(layer.max_episode_steps)
            if type(layer).__name__ == "TimeLimit":
                limits = (own(inner, "_max_episode_steps") for inner in self.all)
                return min((int(limit) for limit in limits if limit), default=None)
            if not passes_on(layer, "step", "ObservationWrapper", "ActionWrapper", "RewardWrapper"):
                break
        return None

    def check_auto_reset(self) -> None:
        """Before Gymnasium 1 it hides an episode's last observation from the wrappers outside."""
        for depth, layer in enumerate(self.all):
            if type(layer).__name__ != "AutoResetWrapper":
                continue
            for outer in self.all[:depth]:
                if not passes_on(outer, "step", "ActionWrapper", "RewardWrapper"):
                    raise RefusalError(
                        "AutoResetWrapper hides the last observation of an episode from "
                        f"{type(outer).__name__}; leave it out, as kwik starts each episode itself"
                    )

    def hidden_state(self) -> str | None:
        """Why one of Gymnasium's own tasks is not Markov."""
        if getattr(self.core, "fickle_passenger", False):
            return (
                "whether the passenger will change destination is not in the state; with "
                "fickle_passenger=false nothing is hidden"
            )
        if self.stock_name == "BlackjackEnv" and (self.core.sab or self.core.natural):
            return (
                "a dealt 21 earns more than a drawn one and looks the same; with sab=false and "
                "natural=false nothing is hidden"
            )
        return None

    def layout(self, states: int) -> Message | None:
        stock = self.stock_name if self.has_outer_spaces(self.core) else None
        if stock == "FrozenLakeEnv":
            (rows, columns), arrows = self.core.desc.shape, "\u2190\u2193\u2192\u2191"
            marks = self.core.desc.tobytes().decode("ascii", "replace")
            marks = "".join(mark if mark in "SGH" else "." for mark in marks)
        elif stock == "CliffWalkingEnv":
            (rows, columns), arrows = self.core.shape, "\u2191\u2192\u2193\u2190"
            marks = "." * (rows - 1) * columns + "S" + "H" * (columns - 2) + "G"
        else:
            return None
        if rows * columns != states or states > 500_000:
            return None
        return {"rows": int(rows), "columns": int(columns), "marks": marks, "arrows": list(arrows)}
