"""How often all the rank intervals of an arena hold together, and how wide they are.

Where names are truly tied, an interval must hold every rank that they share. An argument sets the
number of seeds.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import kwiklearn as kwik

Random = np.random.Generator
Array = NDArray[np.float64]
Names = NDArray[np.int64]


def evenly(random: Random, names: int, contests: int) -> Names:
    return random.integers(names, size=(2, contests))


def by_fame(random: Random, names: int, contests: int) -> Names:
    """Zipf's law: the nth most famous name plays 1/n as often as the first."""
    fame = 1 / random.permutation(np.arange(1, names + 1))
    return random.choice(names, size=(2, contests), p=fame / fame.sum())


def neighbours(random: Random, names: int, contests: int) -> Names:
    first = random.integers(names - 2, size=contests)
    return np.array([first, first + random.integers(1, 3, contests)])


def baseline(random: Random, names: int, contests: int) -> Names:
    return np.array([np.zeros(contests, int), random.integers(1, names, contests)])


def leagues(random: Random, names: int, contests: int) -> Names:
    """The even and the odd names meet in one contest in a hundred."""
    pairs = random.integers(names // 2, size=(2, contests)) * 2
    first = random.integers(2, size=contests)
    return pairs + np.array([first, first ^ (random.random(contests) < 0.01)])


@dataclass
class Arena:
    names: int
    contests: int
    # Scores are evenly spaced over this range, in so many tiers or else all different.
    spread: float = 0
    tiers: int = 0
    schedule: Callable[[Random, int, int], Names] = evenly
    # The chance of a tie between equals. If it is uneven, a fifth of the names never tie.
    ties: float = 0
    uneven: bool = False
    # Each judge has tastes of their own. With skew, a few judges do most of the work.
    judges: int = 0
    skew: float = 0
    # If above 0, only so many judges see the first name.
    first_seen_by: int = 0

    def truth(self) -> Array:
        tier = np.arange(self.names) * (self.tiers or self.names) // self.names
        return np.asarray(self.spread * tier / tier.max())

    def play(self, random: Random) -> dict[str, object]:
        pairs = self.schedule(random, self.names, self.contests)
        left, right = pairs[:, pairs[0] != pairs[1]]
        lead, columns = self.truth()[left] - self.truth()[right], {}
        if self.judges:
            work = np.arange(1, self.judges + 1) ** -float(self.skew)
            judge = columns["judge"] = random.choice(self.judges, len(left), p=work / work.sum())
            judge[left * right == 0] %= self.first_seen_by or self.judges
            tastes = random.normal(0, 0.7, (self.judges, self.names))
            lead += tastes[judge, left] - tastes[judge, right]
        share, draw = 1 / (1 + np.exp(-lead)), random.random(len(left))
        tie = self.ties * 2 * np.minimum(share, 1 - share)
        tie *= (left % 5 > 0) & (right % 5 > 0) if self.uneven else 1
        winner = np.where(draw < tie, "tie", np.where(draw < share + tie / 2, "left", "right"))
        return {"left": left, "right": right, "winner": winner.tolist(), **columns}


FAMILIES = {
    "2 equal names": Arena(2, 400),
    "10 equal names": Arena(10, 1000),
    "59 equal names, 40% ties": Arena(59, 9000, ties=0.4),
    "20 names within 0.1": Arena(20, 4000, spread=0.1),
    "59 names spread over 2, 40% ties": Arena(59, 9000, spread=2, ties=0.4),
    "20 equal names, some of which never tie": Arena(20, 3000, ties=0.9, uneven=True),
    "20 equal names, 30 judges": Arena(20, 3000, ties=0.3, judges=30),
    "5 equal names, one seen by 3 of 50 judges": Arena(5, 3000, judges=50, first_seen_by=3),
    "held out: 4 tiers of 5, far apart": Arena(20, 6000, spread=6, tiers=4),
    "held out: 30 equal names, Zipf's law": Arena(30, 3000, schedule=by_fame, ties=0.3),
    "held out: 3 tiers of 10, neighbours only": Arena(30, 3000, 2, 3, neighbours),
    "held out: 3 tiers of 10, against one": Arena(30, 3000, 5, 3, baseline),
    "held out: 20 equal names in two leagues": Arena(20, 2000, schedule=leagues, ties=0.3),
    "held out: 100 equal names, 12 contests each": Arena(100, 600, ties=0.5),
    "held out: 5 tiers of 20, 20 contests each": Arena(100, 1000, spread=8, tiers=5),
    "held out: 10 equal names, 95% ties": Arena(10, 500, ties=0.95),
    "held out: 10 equal names, 6 judges": Arena(10, 2000, judges=6),
    "held out: 20 equal names, 100 judges by Zipf's law": Arena(20, 4000, judges=100, skew=1),
    "held out: 300 equal names": Arena(300, 30_000, ties=0.3),
}


def measure(arena: Arena, seeds: int) -> str:
    truth = arena.truth()
    best, worst = 1 + (truth[:, None] < truth).sum(1), (truth[:, None] <= truth).sum(1)
    held, widths = [], []
    for seed in range(seeds):
        try:
            ranking = kwik.reward.fit(arena.play(np.random.default_rng(seed))).ranking or []
        except kwik.InputError:
            continue
        name, low, high = np.array([(int(r.name), r.best_rank, r.worst_rank) for r in ranking]).T
        # A name that never played takes no rank, so that arena is left out too.
        if len(name) == arena.names:
            held.append(np.all((low <= best[name]) & (high >= worst[name])))
            widths.append(np.mean(high - low + 1))
    return f"{np.mean(held):.1%} | {np.mean(widths):.1f} | {seeds - len(held)}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    seeds = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| arena | all held | mean width | not ranked |\n|---|---|---|---|")
    for family, arena in FAMILIES.items():
        print(f"| {family} | {measure(arena, seeds)} |", flush=True)
