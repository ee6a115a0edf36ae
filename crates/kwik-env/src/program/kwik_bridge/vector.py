"""A Gymnasium vector environment, with its way of starting episodes hidden."""

import importlib
import random
from typing import Any

import numpy as np

from kwik_bridge import RefusalError
from kwik_bridge.layers import Layers, is_harmless

# Where `info` keeps the last observation, if `step` has begun the next episode already.
FINAL_KEYS = ("final_observation", "final_obs", "terminal_observation")


def is_vector(env: Any) -> bool:
    return any(kind.__name__ == "VectorEnv" for kind in type(env).__mro__)


def entry(infos: Any, key: str, copy: int) -> Any:
    """One copy's value of a key, where `infos` has a dict for each copy or a batch for each key."""
    if not isinstance(infos, dict):
        return (infos[copy] or {}).get(key)
    is_given = key in infos and (f"_{key}" not in infos or infos[f"_{key}"][copy])
    return infos[key][copy] if is_given else None


class Vector:
    """`begin` and `step_all` play every copy. As an ordinary environment, it plays the first.

    All copies step together, so one that is given no action takes an idle step, which is ignored.
    """

    def __init__(self, env: Any) -> None:
        gymnasium, layers = importlib.import_module("gymnasium"), Layers(env)
        self.env, self.count, core = env, int(env.num_envs), layers.core
        self.observation_space = env.single_observation_space
        self.action_space = env.single_action_space
        self.utils = gymnasium.vector.utils
        # Some releases share one `metadata` among all vectors of a task.
        mode = vars(core).get("autoreset_mode") or env.metadata.get("autoreset_mode")
        usual = "SameStep" if gymnasium.__version__.startswith("0.") else "NextStep"
        self.mode = getattr(mode, "value", mode) or usual
        if self.mode not in ("NextStep", "SameStep", "Disabled"):
            raise RefusalError(f"its autoreset mode, {mode!r}, is none of Gymnasium's")
        is_stock = type(core) in (gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv)
        is_plain = is_stock and all(map(is_harmless, layers.all[:-1]))
        self.resets_some = self.mode == "Disabled" or (is_plain and mode is not None)
        copies = getattr(core, "envs", []) if is_plain else []
        self.first = copies[0] if copies and env is core else None
        # What is asked for the range of rewards, the time limit and the like.
        self.kwik_sample = copies[0] if copies else core.env_fns[0]() if is_plain else env
        if is_plain and not copies:
            self.kwik_sample.close()
        tables = [getattr(copy.unwrapped, "P", None) for copy in copies]
        self.has_one_table = bool(tables) and all(
            isinstance(table, dict) and table == tables[0] for table in tables
        )
        # The first observation and info of each copy whose episode has taken no step.
        self.starts: dict[int, tuple[Any, Any]] = {}
        self.ended: list[int] = []
        self.last_action: Any = None
        self.masks: list[Any] = [None] * self.count

    def restart(self, seed: int | None, copies: list[int] | None = None) -> None:
        if copies is None:
            # Copy k is given the seed plus k, which another run may be given too.
            seed = seed if seed is None else random.Random(seed).getrandbits(30)
            observations, infos = self.env.reset(seed=seed)
        else:
            mask = np.isin(np.arange(self.count), copies)
            observations, infos = self.env.reset(options={"reset_mask": mask})
        copies = [*range(self.count)] if copies is None else copies
        self.ended = [copy for copy in self.ended if copy not in copies]
        self.hold(copies, observations, infos)

    def hold(self, copies: list[int], observations: Any, infos: Any) -> None:
        rows = self.rows(observations)
        for copy in copies:
            self.starts[copy] = rows[copy], self.info(infos, copy)

    def begin(self, copies: list[int]) -> list[tuple[Any, Any] | None]:
        """The start of a new episode in each of `copies`, or None where that must wait."""
        # A copy that is about to reset itself is left to, as not every `reset` calls that off.
        due = self.ended if self.mode == "NextStep" else []
        needed = [copy for copy in copies if copy not in self.starts and copy not in due]
        if needed and self.resets_some:
            self.restart(None, needed)
        elif needed and len(copies) == self.count and not due:
            self.restart(None)
        return [self.starts.pop(copy, None) for copy in copies]

    def step_all(self, actions: Any, is_flat: bool = False) -> list[Any]:
        """What an ordinary `step` returns, for each copy. `is_flat` allows tuples for arrays."""
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        rewards, terminated, truncated = (
            np.asarray(each).ravel().tolist() for each in (rewards, terminated, truncated)
        )
        if not (is_flat and isinstance(observations, np.ndarray)):
            rows = self.rows(observations)
        elif observations.ndim == 1:
            rows = observations.tolist()
        else:
            rows = [*map(tuple, observations.reshape(self.count, -1).tolist())]
        own: list[Any] = [{}] * self.count
        if isinstance(infos, list) or "action_mask" in infos:
            own = [self.info(infos, copy) for copy in range(self.count)]
        begun, self.starts, self.ended = self.ended, {}, []
        if True in terminated or True in truncated:
            self.ended = [it for it in range(self.count) if terminated[it] or truncated[it]]
        if self.mode == "SameStep":
            begun, self.ended = self.ended, []
            for copy in begun:
                rows[copy], own[copy] = self.final(infos, copy)
        if begun:
            self.hold(begun, observations, infos)
        return [*zip(rows, rewards, terminated, truncated, own, strict=True)]

    def rows(self, observations: Any) -> list[Any]:
        if isinstance(observations, np.ndarray):
            return [*observations]
        return [*self.utils.iterate(self.env.observation_space, observations)]

    def info(self, infos: Any, copy: int) -> dict[str, Any]:
        """All that kwik reads of it is the mask."""
        self.masks[copy] = mask = entry(infos, "action_mask", copy)
        return {} if mask is None else {"action_mask": mask}

    def final(self, infos: Any, copy: int) -> tuple[Any, Any]:
        found = (entry(infos, key, copy) for key in FINAL_KEYS)
        observation = next((each for each in found if each is not None), None)
        if observation is None:
            raise RefusalError("it resets in the same step, but `info` has no `final_obs`")
        last = infos[copy].get("final_info") if isinstance(infos, list) else infos.get("final_info")
        if isinstance(infos, list):
            return observation, last or {}
        return observation, self.info({} if last is None else last, copy)

    def idle_action(self, copy: int) -> int:
        """The place of the first action that the copy allows."""
        return 0 if self.masks[copy] is None else int(np.argmax(self.masks[copy]))

    def reset(self, *, seed: int | None = None) -> Any:
        if self.first is not None:
            return self.first.reset(seed=seed)
        if self.ended and self.mode == "NextStep":
            self.step(self.last_action if self.masks[0] is None else self.idle(0))
        if seed is not None or 0 not in self.starts:
            self.restart(seed)
        return self.starts.pop(0)

    def step(self, action: Any) -> Any:
        if self.first is not None:
            return self.first.step(action)
        self.last_action = action
        if self.ended and self.mode == "Disabled":
            self.restart(None, self.ended)
        others = (
            action if self.masks[it] is None else self.idle(it) for it in range(1, self.count)
        )
        batch = self.utils.create_empty_array(self.action_space, self.count)
        return self.step_all(self.utils.concatenate(self.action_space, [action, *others], batch))[0]

    def idle(self, copy: int) -> int:
        return int(self.action_space.start) + self.idle_action(copy)

    def close(self) -> None:
        self.env.close()
