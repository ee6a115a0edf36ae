"""Runs with no flags but a budget, in simulators that declare neither their states nor rewards.

MiniGrid's policies are played in MiniGrid itself, and a queue's are valued exactly.
"""

import statistics
import warnings
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

import kwiklearn

SEEDS = range(10)
GRID_SEEDS = range(5)
GAMMA = 0.95
# A stable policy is as good as never in so long a queue.
LONGEST = 300


class Queue(NamedTuple):
    """Each customer costs 1 a step. Each server has its chance of finishing, and its price."""

    arrival: float
    speeds: tuple[float, float]
    prices: tuple[float, float]

    def step(self, length: int, server: int, rng: np.random.Generator) -> tuple[int, float, bool]:
        served = length > 0 and rng.random() < self.speeds[server]
        arrived = rng.random() < self.arrival
        return length - served + arrived, -length - self.prices[server], False

    def chain(self, servers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The transition matrix and the costs of a policy."""
        lengths = np.arange(LONGEST)
        served = np.take(self.speeds, servers) * (lengths > 0)
        moves = np.diag((self.arrival * (1 - served))[:-1], 1)
        moves += np.diag(((1 - self.arrival) * served)[1:], -1)
        return moves + np.diag(1 - moves.sum(1)), lengths + np.take(self.prices, servers)

    def values(self, servers: NDArray[Any], average: bool) -> tuple[float, NDArray[Any]]:
        """The policy's cost from an empty queue, and what each length adds to a step before it."""
        moves, costs = self.chain(servers)
        if not average:
            values = np.linalg.solve(np.eye(LONGEST) - GAMMA * moves, costs)
            return values[0], GAMMA * values
        # The gain takes the place of the empty queue's bias, which is 0.
        equations = np.eye(LONGEST) - moves
        equations[:, 0] = 1
        gain, *bias = np.linalg.solve(equations, costs)
        return gain, np.array([0, *bias])

    def least_cost(self, average: bool) -> float:
        """By policy iteration."""
        servers = np.full(LONGEST, np.argmax(self.speeds))
        chains = [self.chain(np.full(LONGEST, server)) for server in (0, 1)]
        for _ in range(30):
            cost, later = self.values(servers, average)
            servers = np.argmin([costs + moves @ later for moves, costs in chains], axis=0)
        return cost


def queues(role: str, queue: Queue) -> None:
    simulator = kwiklearn.Simulator(queue.step, start=0, actions=2)
    for average in (False, True):
        least, losses, covered = queue.least_cost(average), [], 0
        for seed in SEEDS:
            result = kwiklearn.run(simulator, average=average, seed=seed, history=False)
            servers = np.array([result.policy.act(length) for length in range(LONGEST)])
            cost, _ = queue.values(servers, average)
            low, high = result.approximate or (np.nan, np.nan)
            losses.append(cost / least - 1)
            covered += low <= -cost <= high
        print(
            f"{queue} ({role}), {'average' if average else 'discounted'}: within 1% in "
            f"{sum(loss <= 0.01 for loss in losses)} of {len(SEEDS)}, median "
            f"{statistics.median(losses):.2%}, worst {max(losses):.2%}; {covered} covered",
            flush=True,
        )


def mean_return(env: Any, policy: kwiklearn.Policy, episodes: int = 100) -> float:
    total = 0.0
    for episode in range(episodes):
        (observation, _), is_over = env.reset(seed=10**6 + episode), False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(policy.act(observation))
            total, is_over = total + reward, terminated or truncated
    return total / episodes


def grids(role: str, name: str) -> None:
    env, returns, errors = gymnasium.make(f"minigrid:MiniGrid-{name}-v0"), [], []
    for seed in GRID_SEEDS:
        result = kwiklearn.run(env, steps=30_000, seed=seed, history=False)
        returns.append(mean_return(env, result.policy))
        if result.episode_return:
            errors.append(abs(result.episode_return.mean - returns[-1]))
    print(
        f"{name} ({role}): 0.9 or more in {sum(it >= 0.9 for it in returns)} of {len(returns)}, "
        f"median {statistics.median(returns):.3f}, worst {min(returns):.3f}; {len(errors)} "
        f"estimates, off by at most {max(errors, default=np.nan):.3f}",
        flush=True,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", kwiklearn.KwikWarning)
    queues("tuning", Queue(0.4, (0.35, 0.7), (0, 4)))
    queues("tuning", Queue(0.3, (0.35, 0.6), (0, 6)))
    queues("held out", Queue(0.45, (0.55, 0.2), (3, 0)))
    queues("held out", Queue(0.2, (0.25, 0.8), (0, 5)))
    grids("tuning", "Empty-5x5")
    grids("tuning", "DoorKey-5x5")
    grids("held out", "Empty-Random-6x6")
    grids("held out", "DoorKey-6x6")
