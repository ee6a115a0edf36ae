"""The steps and seconds that Stable-Baselines3 needs to reach the kernel agent's targets.

The settings are those that rl-baselines3-zoo publishes for each task. It has none for lost sales.
Training has one thread, and the time spent on scoring is left out.
"""

import sys
import time
from typing import Any

import numpy as np

import harness
from _control import TASKS, score

MOST_SECONDS = 180
LOOKS = 40

_DQN = ("learning_rate", "batch_size", "buffer_size", "learning_starts", "gamma")
_DQN_SCHEDULE = ("target_update_interval", "train_freq", "gradient_steps")
_DQN_EXPLORATION = ("exploration_fraction", "exploration_final_eps")


def dqn(*values: float) -> dict[str, Any]:
    settings = dict(zip(_DQN + _DQN_SCHEDULE + _DQN_EXPLORATION, values, strict=True))
    return {**settings, "policy_kwargs": {"net_arch": [256, 256]}}


PUBLISHED: dict[str, tuple[str, int, dict[str, Any]]] = {
    "MountainCar-v0": ("DQN", 120_000, dqn(4e-3, 128, 10_000, 1000, 0.98, 600, 16, 8, 0.2, 0.07)),
    "Pendulum-v1": ("SAC", 20_000, {"learning_rate": 1e-3}),
    "CartPole-v1": ("DQN", 50_000, dqn(2.3e-3, 64, 100_000, 1000, 0.99, 10, 256, 128, 0.16, 0.04)),
    "Acrobot-v1": ("DQN", 100_000, dqn(6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1)),
}


def train(name: str) -> None:
    """Stops at the first look that meets the target, which favours the peer."""
    import stable_baselines3
    import torch

    torch.set_num_threads(1)
    task, (algorithm, steps, settings) = TASKS[name], PUBLISHED[name]
    model = getattr(stable_baselines3, algorithm)("MlpPolicy", task.make(), seed=0, **settings)
    seconds, since, best = 0.0, time.process_time(), -np.inf

    def act(observations: list[Any]) -> Any:
        return model.predict(np.array(observations), deterministic=True)[0]

    def goes_on(*_: object) -> bool:
        nonlocal seconds, since, best
        if model.num_timesteps % (steps // LOOKS):
            return True
        seconds += time.process_time() - since
        found = score(task, act, 10)
        if found >= task.target - 0.1 * abs(task.target):
            found = score(task, act)
        best, since = max(best, found), time.process_time()
        return best < task.target and seconds < MOST_SECONDS

    model.learn(steps, callback=goes_on)
    verdict = "reached" if best >= task.target else "NOT reached"
    print(
        f"| {name} | {algorithm} | {task.target} {verdict} | best {best:.1f} "
        f"| {model.num_timesteps:,} steps | {seconds:.0f} core-seconds |",
        flush=True,
    )


if __name__ == "__main__":
    harness.require("stable_baselines3")
    for chosen in sys.argv[1:] or PUBLISHED:
        train(chosen)
