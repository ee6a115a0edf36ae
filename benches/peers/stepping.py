"""Steps through `gym:` and in process, beside a bare Python loop over the same environment."""

import itertools
import random
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import harness
import kwiklearn

STEPS = 100_000


def bare_loop(env: gymnasium.Env[int, int], actions: list[int]) -> None:
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def compare(name: str) -> None:
    actions = random.Random(0).choices(range(4), k=STEPS)
    theirs, _ = harness.best_of(partial(bare_loop, gymnasium.make(name), actions), 3)
    runs = [harness.kwik("run", f"gym:{name}", "--steps", STEPS) for _ in range(3)]
    harness.agree("steps", runs[0]["runs"][0]["steps"], STEPS, 0)
    ours = min(run["run_seconds"] for run in runs)
    work = f"100,000 steps of gym:{name}, learning included"
    harness.report(work, "a bare loop", ours=ours, theirs=theirs, target=0.5)

    ours, result = harness.best_of(partial(kwiklearn.run, gymnasium.make(name), steps=STEPS), 3)
    for figure in ("lower", "upper", "value", "total_reward", "episodes"):
        harness.agree(figure, getattr(result, figure), runs[0]["runs"][0][figure], 0)
    work = "The same from Python, in process, with the same figures"
    harness.report(work, "a bare loop", ours=ours, theirs=theirs, target=0.7)


def serve(waiting: int, speed: int, rng: np.random.Generator) -> tuple[int, float, bool]:
    """A queue with no cap, and a slow or a costly fast server."""
    served = rng.random() < (0.8 if speed else 0.6)
    return max(waiting - served, 0) + (rng.random() < 0.3), -waiting - 3.0 * speed, False


def restock(
    state: tuple[int, int], order: int, rng: np.random.Generator
) -> tuple[Any, float, bool]:
    """Lost sales, with orders that take a period to come."""
    (stock, coming), demand = state, int(rng.poisson(5))
    left, lost = max(stock - demand, 0), max(demand - stock, 0)
    return (min(left + coming, 20), order), -(left + 9.0 * lost + 5 * (order > 0)), False


def compare_simulator(step: Any, start: Any, count: int) -> None:
    steps = 10 * STEPS
    actions = random.Random(0).choices(range(count), k=steps)

    def loop() -> None:
        state, rng = start, np.random.default_rng(0)
        for action in actions:
            state, _, terminated = step(state, action, rng)
            if terminated:
                state = start

    simulator = kwiklearn.Simulator(step, start=start, actions=count)
    theirs, _ = harness.best_of(loop, 3)
    ours, result = harness.best_of(partial(kwiklearn.run, simulator, steps=steps), 3)
    harness.agree("steps", result.steps, steps, 0)
    work = f"A million steps of {simulator!r}, learning included"
    harness.report(work, "a bare loop", ours=ours, theirs=theirs, target=0.8)


def compare_vector(name: str, copies: int = 8) -> None:
    env = gymnasium.make_vec(name, copies)
    batches = np.random.default_rng(0).integers(2, size=(STEPS // copies, copies))

    def loop() -> None:
        """A copy's automatic reset is no step."""
        env.reset(seed=0)
        taken = 0
        for actions in itertools.cycle(batches):
            _, _, terminated, truncated, _ = env.step(actions)
            taken += copies - int(np.count_nonzero(terminated | truncated))
            if taken >= STEPS:
                break

    theirs, _ = harness.best_of(loop, 3)
    ours, result = harness.best_of(partial(kwiklearn.run, env, steps=STEPS), 3)
    harness.agree("steps", result.steps, STEPS, 0)
    work = f"100,000 steps in {copies} copies of {name}, learning included"
    harness.report(work, "a bare loop", ours=ours, theirs=theirs, target=0.8)


if __name__ == "__main__":
    compare_simulator(serve, 0, 2)
    compare_simulator(restock, (10, 0), 11)
    compare_vector("FrozenLake-v1")
    compare_vector("Taxi-v4")
    compare("FrozenLake-v1")
    compare("Taxi-v4")
