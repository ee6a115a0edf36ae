"""R-max on Taxi's table until its policy is optimal, beside msdm's."""

import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd

import harness
from _tables import exported

GAMMA = 0.95
STATES = 500
EPISODES = 400
# From an exact sparse solve.
OPTIMAL = 1.7299300168


def is_optimal(table: Path, policy: Path) -> bool:
    return bool(harness.kwik("solve", table, "--evaluate", policy)["value"] > OPTIMAL - 2e-6)


def kwik_seconds(table: Path) -> float:
    policy = harness.scratch() / "ours.csv"
    for steps in range(100, 10_000, 100):
        command = ["run", table, "--known-after", 1, "--steps", steps, "--policy", policy]
        harness.kwik(*command)
        if is_optimal(table, policy):
            return float(min(harness.kwik(*command)["run_seconds"] for _ in range(7)))
    sys.exit("kwik found no optimal policy")


def msdm_task(table: Path) -> Any:
    from msdm.core.distributions import DictDistribution
    from msdm.core.mdp import QuickTabularMDP

    rows = pd.read_csv(table)
    moves = {(row.state, row.action): row for row in rows.itertuples()}
    ends = set(rows.next_state[rows.terminal == 1])
    return QuickTabularMDP(
        next_state=lambda state, action: (
            state if state in ends else moves[state, action].next_state
        ),
        reward=lambda state, action, _: moves[state, action].reward,
        actions=tuple(range(6)),
        initial_state_dist=DictDistribution.uniform(sorted(set(rows.state[rows.start > 0]))),
        is_absorbing=ends.__contains__,
        discount_rate=GAMMA,
    )


class Snapshots:
    """Listens to msdm, and keeps the time and the greedy actions at the end of each episode."""

    def __init__(self) -> None:
        self.start = time.perf_counter()
        self.kept: list[tuple[float, Any]] = []

    def end_of_timestep(self, _: dict[str, Any]) -> None:
        pass

    def end_of_episode(self, variables: dict[str, Any]) -> None:
        actions = variables["self"].q_matrix.argmax(axis=1)
        self.kept.append((time.perf_counter() - self.start, actions))

    def results(self) -> list[tuple[float, Any]]:
        return self.kept


def msdm_seconds(table: Path) -> float:
    from msdm.algorithms.rmax import RMAX

    task, policy = msdm_task(table), harness.scratch() / "theirs.csv"
    learner = RMAX(EPISODES, 20, num_transition_samples=1, seed=0, event_listener_class=Snapshots)
    for seconds, actions in learner.train_on(task).event_listener_results:
        rows = pd.DataFrame({"state": list(task.state_list), "action": actions})
        # States that msdm leaves out are never reached, so any action will do there.
        rows = rows.set_index("state").reindex(range(STATES), fill_value=0).reset_index()
        rows.to_csv(policy, index=False)
        if is_optimal(table, policy):
            return float(seconds)
    sys.exit("msdm found no optimal policy")


if __name__ == "__main__":
    harness.require("msdm")
    taxi = exported("gym:Taxi-v4")
    work = "R-max on Taxi's table, to an optimal policy"
    harness.report(work, "msdm", ours=kwik_seconds(taxi), theirs=msdm_seconds(taxi), target=300)
