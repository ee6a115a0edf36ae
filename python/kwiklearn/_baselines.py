"""Stable-Baselines3's models and vector environments, known by name so that it is optional."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import UsageError


def _is_a(thing: Any, name: str) -> bool:
    kinds = type(thing).__mro__
    return any(
        it.__name__ == name and it.__module__.startswith("stable_baselines3") for it in kinds
    )


def _owner(policy: Any) -> Any:
    is_predict = getattr(policy, "__name__", None) == "predict"
    return getattr(policy, "__self__", policy) if is_predict else policy


def is_model(policy: Any) -> bool:
    """Whether this is a model, its policy, or the `predict` of either."""
    return any(_is_a(_owner(policy), name) for name in ("BaseAlgorithm", "BasePolicy"))


def env_of(policy: Any) -> Any:
    """The environment that a model was trained in, if it still has that."""
    return _owner(policy).get_env() if _is_a(_owner(policy), "BaseAlgorithm") else None


class Model:
    """Takes a model's likeliest action, on observations that are normalised as in its training."""

    def __init__(self, given: Any) -> None:
        model = _owner(given)
        self.__name__ = getattr(model, "__name__", type(model).__name__)
        is_whole = _is_a(model, "BaseAlgorithm")
        # Workers are spared the rest, which holds a buffer and an environment.
        self.policy = model.policy if is_whole else model
        self.normalizer = _detached(model.get_vec_normalize_env() if is_whole else None)
        self.predicts = is_model(self.policy)
        self.takes_masks = self.predicts and (
            "action_masks" in inspect.signature(self.policy.predict).parameters
        )
        self.server: Any = None
        self.memory: Any = None

    @classmethod
    def behind(cls, function: Callable[[Any], Any], normalizer: Any) -> Model:
        """`function` on normalised observations. A model keeps any statistics of its own."""
        model = function if isinstance(function, cls) else cls(function)
        model.normalizer = model.normalizer or _detached(normalizer)
        return model

    def forget(self) -> None:
        """A recurrent policy begins each episode afresh."""
        self.memory = None

    def __call__(self, observation: Any) -> Any:
        if self.normalizer is not None:
            observation = self.normalizer.normalize_obs(observation)
        if not self.predicts:
            return self.policy(observation)
        more = {}
        if self.takes_masks and self.server is not None:
            try:
                masks = self.server.env.get_wrapper_attr("action_masks")
            except AttributeError:
                raise UsageError(
                    "a maskable policy needs an environment that has `action_masks()`, alone or in "
                    "a DummyVecEnv"
                ) from None
            more["action_masks"] = masks()
        action, self.memory = self.policy.predict(
            observation, self.memory, deterministic=True, **more
        )
        return action


def _detached(normalizer: Any) -> Any:
    """A copy of a `VecNormalize` has its statistics, and leaves its environments behind."""
    if normalizer is None:
        return None
    detached = copy.deepcopy(normalizer)
    # It drops these whenever it is pickled, and fails if they are gone already.
    vars(detached).update(class_attributes={}, returns=None)
    return detached


def unwrapped(env: Any) -> tuple[Any, Any]:
    """A `VecEnv` as one environment with its raw rewards, and any outermost `VecNormalize`."""
    normalizer = None
    while _is_a(env, "VecMonitor") or (_is_a(env, "VecNormalize") and normalizer is None):
        env, normalizer = env.venv, env if _is_a(env, "VecNormalize") else normalizer
    if _is_a(env, "DummyVecEnv"):
        env = env.envs[0]
    # It would add these episodes to the training's own record.
    env = env.env if _is_a(env, "Monitor") else env
    return FirstCopy(env) if _is_a(env, "VecEnv") else env, normalizer


class FirstCopy:
    """The first copy of a `VecEnv` that cannot be taken apart. The others take the same actions."""

    def __init__(self, venv: Any) -> None:
        self.venv, self.__name__ = venv, type(venv).__name__
        self.observation_space, self.action_space = venv.observation_space, venv.action_space
        while venv is not None:
            if _is_a(venv, "VecNormalize") and (venv.training or venv.norm_reward):
                raise UsageError(
                    "the VecNormalize inside `env` would change as it plays, or scale the rewards; "
                    "set its `training` and `norm_reward` to False"
                )
            venv = vars(venv).get("venv")

    def reset(self, *, seed: int | None = None) -> Any:
        if seed is not None:
            self.venv.seed(seed)
        return _first(self.venv.reset()), {}

    def step(self, action: Any) -> Any:
        observations, rewards, dones, infos = self.venv.step(
            np.array([action] * self.venv.num_envs)
        )
        is_cut = bool(dones[0] and infos[0].get("TimeLimit.truncated"))
        return _first(observations), rewards[0], dones[0] and not is_cut, is_cut, infos[0]


def _first(batch: Any) -> Any:
    if isinstance(batch, dict):
        return {key: _first(part) for key, part in batch.items()}
    return tuple(map(_first, batch)) if isinstance(batch, tuple) else batch[0]
