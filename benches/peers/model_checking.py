"""Chances and expected costs to a relative 1e-6, beside the fastest of Storm's sound solvers.

Both sides read the same UMB file, and their times include that. kwik's also includes starting its
process. The arguments are words that a case's name must hold. If QVBS names a folder of models
exported from the Quantitative Verification Benchmark Set, those in `PUBLISHED` are run too.
"""

import multiprocessing
import os
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import stormpy
from stormpy.environments import EquationSolverType, MinMaxMethod, NativeLinearEquationSolverMethod

import harness
from _models import (
    leader_election,
    philosophers,
    retransmission,
    shared_coin,
    slippery_grid,
    storm_example,
    token_ring,
)

METHODS = [
    "TOPOLOGICAL",
    "OPTIMISTIC_VALUE_ITERATION",
    "SOUND_VALUE_ITERATION",
    "INTERVAL_ITERATION",
]
LONGEST_SECONDS = 60.0
REPEATS = 3


class Case(NamedTuple):
    name: str
    # The model in the PRISM language, unless it is a file of this name.
    text: str | None
    # P or R, and then min or max.
    operator: str
    goal: str = "goal"
    rewards: str = "cost"


def check(archive: Path, question: str, method: str) -> tuple[float, float]:
    """Storm's seconds, and its greatest value among the initial states."""
    environment = stormpy.environments.sound()
    solver = environment.solver()
    solver.min_max().method = getattr(MinMaxMethod, method)
    # Markov chains go to another solver.
    if method != "TOPOLOGICAL":
        solver.set_linear_equation_solver_type(EquationSolverType.NATIVE)
        solver.native().method = getattr(NativeLinearEquationSolverMethod, method)
    formula = stormpy.parse_property(question)
    start = time.perf_counter()
    model = stormpy.build_model_from_umb(archive)
    result = stormpy.model_checking(
        model, formula, only_initial_states=True, environment=environment
    )
    return time.perf_counter() - start, max(float(result[s]) for s in model.initial_states)


def fastest(archive: Path, question: str) -> tuple[float, float, str]:
    """The least time, its value and its method. A method is stopped once it has lost."""
    best = (LONGEST_SECONDS, float("nan"), "none")
    for method in METHODS:
        with (
            multiprocessing.get_context("fork").Pool(1) as pool,
            suppress(multiprocessing.TimeoutError),
        ):
            attempt = pool.apply_async(check, (archive, question, method))
            best = min(best, (*attempt.get(best[0] + 0.1), method))
    # The winner is quicker still in a process whose memory is warm.
    return min(best, *[(*check(archive, question, best[2]), best[2]) for _ in range(REPEATS)])


def exported(case: Case) -> Path:
    if case.text is None:
        return Path(os.environ["QVBS"]) / f"{case.name}.umb"
    source, archive = harness.scratch() / "model.nm", harness.scratch() / "model.umb"
    source.write_text(case.text, encoding="utf-8")
    options = stormpy.BuilderOptions()
    options.set_build_all_labels()
    options.set_build_all_reward_models()
    model = stormpy.build_model(stormpy.parse_prism_program(source), options=options)
    stormpy.io.export_to_umb(model, archive)
    return archive


def compare(case: Case) -> float:
    """How many times faster kwik is."""
    archive, (kind, direction) = exported(case), (case.operator[0], case.operator[1:])
    flags = ["--reach", case.goal, "--relative", "--worst-start"]
    flags += ["--minimize"] * (direction == "min") + ["--reward-model", case.rewards] * (
        kind == "R"
    )
    operator = "P" if kind == "P" else f'R{{"{case.rewards}"}}'
    theirs, value, method = fastest(archive, f'{operator}{direction}=? [F "{case.goal}"]')
    ours, result = harness.best_of(lambda: harness.kwik("solve", archive, *flags), REPEATS)
    harness.agree("bounds", result["stopped"] == "converged", True, 0)
    harness.agree("values", result["value"], value, 2e-6 * value)
    work = f"{case.name}, {case.operator}, {result['states']:,} states"
    harness.report(
        work, f"Storm, {method.split('_')[0].lower()}", ours=ours, theirs=theirs, target=1
    )
    return theirs / ours


PUBLISHED = [
    Case("crowds-5-15", None, "P"),
    Case("firewire-36", None, "Rmax", "done", "time"),
    Case("firewire-36", None, "Rmin", "done", "time"),
    Case("wlan-4", None, "Rmax"),
    Case("wlan-4", None, "Rmin", rewards="time"),
    Case("herman-11", None, "R", "stable", "steps"),
]
TUNING = [
    Case("grid, 1 hole in 11", slippery_grid(330, has_holes=True), "Pmax"),
    Case("grid, 1 hole in 13", slippery_grid(330, has_holes=True, one_in=13), "Pmax"),
    Case("grid with mud", slippery_grid(330, has_holes=False), "Rmin"),
    Case("shared coin", shared_coin(4, 10), "Pmin", "heads"),
    Case("shared coin", shared_coin(4, 10), "Rmax"),
    Case("retransmission", retransmission(1000, 330), "Pmax"),
    *[Case("philosophers", philosophers(6), operator) for operator in ("Pmax", "Pmin", "Rmin")],
]
HELD_OUT = [
    Case("brp", storm_example("dtmc/brp-16-2.pm", N=2048, MAX=8), "P", "target"),
    Case("nand", storm_example("dtmc/nand-5-2.pm", N=20, K=4), "P", "target"),
    Case("leader election", leader_election(6), "Rmin"),
    Case("leader election", leader_election(6), "Rmax"),
    Case(
        "csma",
        storm_example("mdp/csma2-2.nm", sigma=26, **{"lambda": 808}),
        "Rmax",
        "all_delivered",
        "time",
    ),
    Case(
        "collisions",
        storm_example("mdp/wlan0_collide.nm", COL=6, TRANS_TIME_MAX=315),
        "Pmax",
        "sixCollisions",
    ),
    Case("token ring", token_ring(16), "Rmax"),
    Case("grid, 1 hole in 17", slippery_grid(280, has_holes=True, one_in=17), "Pmax"),
]

if __name__ == "__main__":
    groups = {
        "published": PUBLISHED * ("QVBS" in os.environ),
        "tuning": TUNING,
        "held out": HELD_OUT,
    }
    for group, cases in groups.items():
        asked = [case for case in cases if all(w in f"{group} {case.name}" for w in sys.argv[1:])]
        if ratios := [compare(case) for case in asked]:
            print(f"{group}: {statistics.geometric_mean(ratios):.3g}x in the geometric mean")
