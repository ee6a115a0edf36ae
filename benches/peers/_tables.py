"""MDP tables for the planning benchmarks."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

import harness

ACTIONS = 4
SUCCESSORS = 5


def exported(task: str) -> Path:
    """A task's table as `kwik export` prints it."""
    path = harness.scratch() / "exported.csv"
    with path.open("wb") as file:
        subprocess.run([harness.binary("kwik"), "export", task], stdout=file, check=True)
    return path


def random_table(states: int) -> Path:
    """Each pair has a reward in [0, 1] and five successors anywhere, with random chances."""
    random = np.random.default_rng(0)
    pairs = np.repeat(np.arange(states * ACTIONS), SUCCESSORS)
    # Whole thousandths sum to 1 in the file as well.
    shares = random.dirichlet(np.ones(SUCCESSORS), states * ACTIONS)
    thousandths = 1 + random.multinomial(1000 - SUCCESSORS, shares)
    columns = {
        "state": pairs // ACTIONS,
        "action": pairs % ACTIONS,
        "next_state": random.integers(states, size=len(pairs)),
        "probability": thousandths.ravel() / 1000,
        "reward": random.random(states * ACTIONS).round(4)[pairs],
    }
    path = harness.scratch() / "random.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    return path
