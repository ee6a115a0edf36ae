"""Kim and Nelson's procedure, and random problems with known answers for `select`."""

import math
import random
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

Simulate = Callable[[int, int], float]

DELTA = 0.05
FIRST_SAMPLE = 20
EPSILON = 0.2


def kim_nelson(count: int, simulate: Simulate, epsilon: float, seed: int) -> tuple[int, int]:
    """The candidate with the greatest mean, and the replications made, on shared seeds.

    It is the fully sequential procedure of Kim and Nelson (2001), which assumes normal outputs.
    """
    seeds = random.Random(seed)
    first_seeds = [seeds.getrandbits(31) for _ in range(FIRST_SAMPLE)]
    first = np.array([[simulate(i, shared) for i in range(count)] for shared in first_seeds])
    variances = (first[:, :, None] - first[:, None, :]).var(axis=0, ddof=1)
    h2 = (FIRST_SAMPLE - 1) * ((2 * DELTA / (count - 1)) ** (-2 / (FIRST_SAMPLE - 1)) - 1)
    sums, left, rounds, made = first.sum(axis=0), np.arange(count), FIRST_SAMPLE, first.size
    while True:
        room = np.maximum(h2 * variances[np.ix_(left, left)] / epsilon - epsilon * rounds, 0) / 2
        stays = (sums[left, None] >= sums[None, left] - room).all(axis=1)
        left = left[stays]
        if not room[np.ix_(stays, stays)].any():
            return int(left[0]), made
        shared = seeds.getrandbits(31)
        sums[left] += [simulate(int(i), shared) for i in left]
        rounds, made = rounds + 1, made + len(left)


class Problem(NamedTuple):
    means: list[float]
    simulate: Simulate


def _normal(share: float) -> float:
    return NormalDist().inv_cdf(min(max(share, 1e-15), 1 - 1e-15))


def _lognormal(share: float, shape: float) -> float:
    sigma = 0.5 + shape
    return math.exp(sigma * _normal(share) - sigma**2 / 2) - 1


def _rare(share: float, shape: float) -> float:
    """An event with a chance of 1% to 10% makes up 0.5 of the mean, which is 2.5 epsilons."""
    chance = 0.01 * 10**shape
    return 0.5 * ((share < chance) / chance - 1)


# Noise with mean 0, from a uniform draw, the candidate's number in [0, 1] and the problem's sign.
NOISES: dict[str, Callable[[float, float, int], float]] = {
    "near ties": lambda u, _, __: _normal(u),
    "unequal variances": lambda u, own, _: 0.1 * 30**own * _normal(u),
    "lognormal": lambda u, own, sign: sign * _lognormal(u, own),
    "rare events in all": lambda u, own, sign: sign * _rare(u, own),
    "rare costs in half": lambda u, own, _: -_rare(u, 2 * own) if own < 0.5 else 0.0,
    "seeds that hurt": lambda u, own, _: _normal(u if own < 0.5 else 1 - u),
    "rare gains in half": lambda u, own, _: _rare(u, 2 * own) if own < 0.5 else 0.0,
}


def problem(family: str, number: int) -> Problem:
    """Of 2 to 12 candidates, all but one are worse than the best by over epsilon."""
    rng = random.Random(f"{family} {number}")
    count, sign = rng.randint(2, 12), rng.choice([-1, 1])
    spread = 0 if family in ("near ties", "seeds that hurt") else 3
    means = [0.0] + [-EPSILON * (1.01 + spread * rng.random() ** 2) for _ in range(count - 1)]
    rng.shuffle(means)
    owns = [rng.random() for _ in range(count)]
    is_shared = family == "seeds that hurt" or rng.random() < 0.3

    def simulate(candidate: int, seed: int) -> float:
        own = random.Random(seed * count + candidate)
        share = (random.Random(-seed - (1 << 40)) if is_shared else own).random()
        return means[candidate] + NOISES[family](share, owns[candidate], sign) + own.gauss(0, 0.2)

    return Problem(means, simulate)
