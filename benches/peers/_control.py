"""The kernel agent's tasks, and a score for any policy that owes nothing to kwik."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np

Env = gymnasium.Env[Any, Any]
Act = Callable[[list[Any]], Sequence[Any]]
"""From the observations of several episodes to their actions."""

WARM_UP, PERIODS = 100, 5000
FIRST_SEED = 1_000_000


class LostSales(gymnasium.Env[Any, Any]):
    """Zipkin's (2008) shop. An order takes `lead` periods, and unmet Poisson demand is lost."""

    def __init__(self, lead: int, penalty: float) -> None:
        self.lead, self.penalty = lead, penalty
        self.observation_space = gymnasium.spaces.MultiDiscrete([41] + [11] * (lead - 1))
        self.action_space = gymnasium.spaces.Discrete(11)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.pipeline = [0] * self.lead
        return np.array(self.pipeline), {}

    def step(self, action: int) -> Any:
        surplus = self.pipeline.pop(0) - int(self.np_random.poisson(5))
        self.pipeline.append(int(action))
        self.pipeline[0] = min(self.pipeline[0] + max(surplus, 0), 40)
        cost = max(surplus, -self.penalty * surplus)
        return np.array(self.pipeline), -cost, False, False, {}


class DualSourcing(gymnasium.Env[Any, Any]):
    """Stock comes free in five periods, or at once for 10 a unit. Demand is 0 to 4, and waits."""

    def __init__(self) -> None:
        sizes, starts = [31, 5, 5, 5, 5], [-10, 0, 0, 0, 0]
        self.observation_space = gymnasium.spaces.MultiDiscrete(sizes, start=starts)
        self.action_space = gymnasium.spaces.MultiDiscrete([5, 5])

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.state = [0] * 5
        return np.array(self.state), {}

    def step(self, action: Any) -> Any:
        regular, express = map(int, action)
        left = self.state[0] + express - int(self.np_random.integers(5))
        self.state = [min(max(left + self.state[1], -10), 20), *self.state[2:], regular]
        return np.array(self.state), -10 * express - max(5 * left, -95 * left), False, False, {}


class Task(NamedTuple):
    make: Callable[[], Env]
    steps: int
    target: float
    """The mean return to reach or, where episodes never end, the reward a step."""


def _registered(name: str, steps: int, target: float) -> tuple[str, Task]:
    return name, Task(partial(gymnasium.make, name), steps, target)


TASKS = dict(
    [
        ("lost-sales-4", Task(partial(LostSales, 4, 4), 100_000, -4.78)),
        ("lost-sales-4-penalty-9", Task(partial(LostSales, 4, 9), 100_000, -6.92)),
        ("lost-sales-8", Task(partial(LostSales, 8, 4), 100_000, -5.08)),
        _registered("MountainCar-v0", 5000, -110),
        _registered("Pendulum-v1", 5000, -190),
        _registered("CartPole-v1", 10_000, 475),
        _registered("Acrobot-v1", 10_000, -100),
        # Set aside: nothing in the agent was chosen on these.
        _registered("MountainCarContinuous-v0", 10_000, 90),
        _registered("LunarLander-v3", 30_000, 200),
        # Within 2% of the optimum, which relative value iteration puts at -20.765.
        ("dual-sourcing", Task(DualSourcing, 100_000, -21.18)),
    ]
)


def score(task: Task, act: Act, episodes: int = 100) -> float:
    """The mean return of fresh episodes or, with no time limit, their reward a step."""
    envs = [task.make() for _ in range(episodes)]
    is_endless = envs[0].spec is None
    going = {env: env.reset(seed=FIRST_SEED + index)[0] for index, env in enumerate(envs)}
    total, steps = 0.0, 0
    while going and steps < WARM_UP + PERIODS:
        for env, action in zip([*going], act([*going.values()]), strict=True):
            going[env], reward, terminated, truncated, _ = env.step(action)
            total += 0 if is_endless and steps < WARM_UP else float(reward)
            if terminated or truncated:
                del going[env]
        steps += 1
    return total / episodes / (PERIODS if is_endless else 1)
