"""The replications and the errors of `select`, beside Kim and Nelson's procedure.

Name any of the parts at the end of this file to run only those.
"""

import functools
import importlib
import importlib.util
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import _selection
import kwiklearn
from _selection import DELTA, FIRST_SAMPLE, kim_nelson

sys.path.append(str(Path(__file__).parents[2] / "examples"))
day = functools.cache(importlib.import_module("call_centre").day)

AGENTS = range(4, 16)
PROBLEMS = 200


def tell(what: str, runs: list[tuple[Any, int]], target: str = "") -> None:
    picks, median = Counter(pick for pick, _ in runs), statistics.median(n for _, n in runs)
    print(
        f"{what}: a median of {median:,.0f} replications; picks {dict(picks)} {target}", flush=True
    )


def call_centre() -> None:
    def ours(seeds: int, **more: Any) -> list[tuple[Any, int]]:
        options: Any = {"simulate": day, "metric": "cost", "minimize": True, "epsilon": 10, **more}
        found = [kwiklearn.select(AGENTS, seed=seed, **options) for seed in range(seeds)]
        return [(it.best, it.replications) for it in found]

    def theirs(seed: int) -> tuple[int, int]:
        pick, made = kim_nelson(len(AGENTS), lambda i, s: -day(AGENTS[i], s)["cost"], 10, seed)
        return AGENTS[pick], made

    tell("kwik", ours(41), "(target 400)")
    tell("kwik, proved", ours(5, return_range=(640, 6000)), "(target 6,000)")
    tell("kwik, 2% lost", ours(21, constraints={"abandoned": (None, 0.02)}), "(target: picks 12)")
    tell("Kim and Nelson", [*map(theirs, range(21))])
    if importlib.util.find_spec("PyPRS"):
        tell("PyPRS's Kim and Nelson", [*map(pyprs, range(21))])


def pyprs(seed: int) -> tuple[int, int]:
    class Alternative:
        def __init__(self, agents: int) -> None:
            self.agents, self.seeds = agents, random.Random(seed)

        def run_simulation(self) -> float:
            return -float(day(self.agents, self.seeds.getrandbits(31))["cost"])

    procedure = importlib.import_module("PyPRS.Procedures.KT").KN
    best, _, made, *_ = procedure([*map(Alternative, AGENTS)], DELTA, 10, FIRST_SAMPLE, False, None)
    return best.agents, made


def lost_sales() -> None:
    for steps in (500, 2000):
        base_stock_rules(steps)


def base_stock_rules(steps: int) -> None:
    """Zipkin's problem at a lead time of 4, with Poisson demand of 5 and a penalty of 4."""

    def step(state: Any, order: int, rng: np.random.Generator) -> tuple[Any, float, bool]:
        left = state[0] - rng.poisson(5)
        return (max(left, 0) + state[1], *state[2:], order), max(left, -4 * left), False

    def rule(level: int, cap: int) -> Callable[[Any], int]:
        return lambda state: min(max(level - sum(state), 0), cap)

    rules = [(level, cap) for level in range(18, 33) for cap in range(4, 8)]
    shop, epsilon = kwiklearn.Simulator(step, start=(0, 0, 0, 0), actions=8), 0.01
    candidates = {it: rule(*it) for it in rules}
    options: Any = {"average": True, "minimize": True, "episode_limit": steps}
    found = kwiklearn.select(candidates, shop, epsilon=epsilon, **options)
    cost = found.candidates[rules.index(found.best)].value
    print(f"kwik: {found.best} costs {cost:.3f}, from {found.replications:,} runs of {steps} steps")

    # An equal split is told how many runs to make: the fewest with which one look by Student's
    # paired test shows the leader to be within epsilon of every other rule, in a share of tries.
    rng, (levels, caps) = np.random.default_rng(0), np.array(rules).T[:, :, None]
    state, costs = np.zeros((4, len(rules), 600), np.int16), np.zeros((len(rules), 600))
    for period in range(steps):
        order, left = np.clip(levels - state.sum(axis=0), 0, caps), state[0] - rng.poisson(5, 600)
        state[0], state[1], state[2], state[3] = np.maximum(left, 0) + state[1], *state[2:], order
        costs += (period >= steps / 4) * np.maximum(left, -4 * left) / (0.75 * steps)

    def suffices(runs: int) -> bool:
        sample = costs[:, rng.integers(600, size=runs)]
        leads = sample - sample[sample.mean(axis=1).argmin()]
        errors = leads.std(axis=1, ddof=1) / runs**0.5
        quantile = stats.t.isf(DELTA / (len(rules) - 1), runs - 1)
        return bool((leads.mean(axis=1) - quantile * errors > -epsilon).all())

    for tries in (0.5, 1 - DELTA):
        each = next(n for n in range(5, 5000) if np.mean([*map(suffices, [n] * 100)]) >= tries)
        share = found.replications / (each * len(rules))
        print(f"  equal, to succeed in {tries:.0%}: {each} runs each; kwik's share {share:.2f}")
    excess = costs[rules.index(found.best)].mean() - costs.mean(axis=1).min()
    print(f"  kwik's choice costs {excess:.4f} more than the best rule (target: a share of 0.33)")


def families() -> None:
    for family in _selection.NOISES:
        ours, theirs = [], []
        for number in range(PROBLEMS):
            means, simulate = _selection.problem(family, number)
            count, epsilon = len(means), _selection.EPSILON
            found = kwiklearn.select(range(count), simulate=simulate, epsilon=epsilon, seed=number)
            ours.append((found.best is None or means[found.best] < 0, found.replications))
            pick, made = kim_nelson(count, simulate, epsilon, number)
            theirs.append((means[pick] < 0, made))
        figures = [
            f"{np.mean([it[0] for it in runs]):.1%} | {np.median([it[1] for it in runs]):,.0f}"
            for runs in (ours, theirs)
        ]
        print(f"| {family} | {' | '.join(figures)} |", flush=True)


def many() -> None:
    spent = 0.0

    def simulate(candidate: int, seed: int) -> float:
        nonlocal spent
        start = time.process_time()
        output = candidate / 2000 + random.Random(seed * 1000 + candidate).random() / 2
        spent += time.process_time() - start
        return output

    for declared in (None, (0, 1)):
        spent, start = 0.0, time.process_time()
        found = kwiklearn.select(
            range(1000), simulate=simulate, epsilon=0.05, return_range=declared
        )
        each = (time.process_time() - start - spent) / found.replications
        print(
            f"1,000 candidates, proved {found.proved}: picks {found.best} from "
            f"{found.replications:,} replications, at {each * 1e3:.3f} ms each (target 1)"
        )


if __name__ == "__main__":
    for part in (call_centre, lost_sales, families, many):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
