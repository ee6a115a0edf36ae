"""Solving a table to 1e-6, beside QuantEcon's modified policy iteration and beside NumPy."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from quantecon.markov import DiscreteDP
from scipy import sparse, stats

import harness
import kwiklearn
from _tables import ACTIONS, exported, random_table

GAMMA = 0.99
# QuantEcon's values are within half of its epsilon.
EPSILON = 2e-6


def quantecon_model(path: Path) -> DiscreteDP:
    """A goal, which has no rows, becomes a state that stays where it is for nothing."""
    rows = pd.read_csv(path)
    states = max(rows.state.max(), rows.next_state.max()) + 1
    pair = (rows.state * ACTIONS + rows.action).to_numpy()
    pairs = np.arange(states * ACTIONS)
    idle = np.setdiff1d(pairs, pair)
    chances = np.concatenate([rows.probability, np.ones(len(idle))])
    places = (np.concatenate([pair, idle]), np.concatenate([rows.next_state, idle // ACTIONS]))
    transitions = sparse.csr_matrix((chances, places), shape=(len(pairs), states))
    rewards = np.bincount(pair, rows.probability * rows.reward, len(pairs))
    return DiscreteDP(rewards, transitions, GAMMA, pairs // ACTIONS, pairs % ACTIONS)


def compare(work: str, path: Path, target: float, arrays_target: float | None) -> None:
    policy = harness.scratch() / "policy.csv"
    runs = [harness.kwik("solve", path, "--gamma", GAMMA, "--policy", policy) for _ in range(7)]
    ours = pd.read_csv(policy)
    model = quantecon_model(path)
    solve = partial(model.solve, "mpi", epsilon=EPSILON, max_iter=100_000)
    timings = {k: harness.best_of(partial(solve, k=k), 3) for k in (5, 10, 20, 40, 80)}
    sweeps, (theirs, result) = min(timings.items(), key=lambda timing: timing[1][0])
    harness.agree("values", ours.value, result.v[ours.state], 2e-6)
    seconds = min(run["solve_seconds"] for run in runs)
    harness.report(work, f"QuantEcon, k={sweeps}", ours=seconds, theirs=theirs, target=target)

    def from_arrays() -> NDArray[np.float64]:
        return kwiklearn.solve(kwiklearn.Table.from_arrays(model.Q, model.R), gamma=GAMMA).values

    seconds, values = harness.best_of(from_arrays, 7)
    harness.agree("values from arrays", values, result.v, 2e-6)
    work = "The same from Python, from SciPy arrays to NumPy values"
    harness.report(
        work, f"QuantEcon, k={sweeps}", ours=seconds, theirs=theirs, target=arrays_target
    )


def compare_average(
    lead: int, most_stock: int = 20, orders: int = 8, most_demand: int = 12
) -> None:
    """Zipkin's lost sales, beside relative value iteration."""
    shape = (most_stock + 1, *[orders] * lead, most_demand + 1)
    stock, arriving, *later, demand = np.indices(shape, sparse=True)
    left, chances = np.maximum(stock - demand, 0), stats.poisson.pmf(demand.ravel(), 5)
    chances[-1] += 1 - chances.sum()
    after = np.ravel_multi_index((np.minimum(left + arriving, most_stock), *later), shape[:lead])
    after = after.reshape(-1, len(chances))
    rewards = np.broadcast_to(-left - 4 * (demand + left - stock), shape).reshape(after.shape)
    rows = np.arange(0, after.size + 1, len(chances))
    moves = sparse.csr_matrix((np.tile(chances, len(after)), after.ravel(), rows))
    means = (rewards @ chances).reshape(-1, orders)

    def iterate() -> float:
        values, change = np.zeros(len(means)), np.array([0.0, 1.0])
        while np.ptp(change) > 2e-6:
            change = (means + (moves @ values).reshape(means.shape)).max(axis=1) - values
            values += change - change[0]
        return float(change.mean())

    table = kwiklearn.Table.from_arrays(moves, means)
    ours, solution = harness.best_of(partial(kwiklearn.solve, table, average=True), 3)
    theirs, gain = harness.best_of(iterate, 3)
    harness.agree("gains", solution.value, gain, 3e-6)
    work = f"Average of lost sales at lead {lead}, {len(means):,} states"
    harness.report(work, "NumPy and SciPy", ours=ours, theirs=theirs, target=3)


if __name__ == "__main__":
    compare("Solve grid:300 at gamma 0.99", exported("grid:300"), 3, 2)
    compare(
        "Solve 100,000 states x 4 actions x 5 random successors", random_table(100_000), 2, None
    )
    compare_average(lead=5)
