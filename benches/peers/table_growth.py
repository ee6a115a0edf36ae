"""Time and peak memory of work on tables at the compared sizes, and at ten times those."""

import json

import harness
from _tables import random_table


def measure(label: str, timing: str, *arguments: object) -> None:
    seconds, peak, printed = harness.peak_memory([harness.binary("kwik"), *arguments, "--json"])
    work = json.loads(printed)[timing]
    print(f"{label}: {work:.3g} s, {seconds:.3g} s with loading, {peak / 1e6:.0f} MB", flush=True)


def main() -> None:
    for task in ("grid:300", "grid:1000"):
        measure(f"solve {task}", "solve_seconds", "solve", task, "--gamma", 0.99)
    for states in (100_000, 1_000_000):
        path = random_table(states)
        measure(f"solve {states:,} random states", "solve_seconds", "solve", path, "--gamma", 0.99)
    for task, steps in (("grid:317", 2_000_000), ("grid:1000", 20_000_000)):
        measure(f"run {task}, {steps:,} steps", "run_seconds", "run", task, "--steps", steps)


if __name__ == "__main__":
    main()
