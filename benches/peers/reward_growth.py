"""Time and peak memory of the reward work at the compared sizes, and at ten times those."""

import json

import harness
from _rewards import Array, arguments, survey, trajectories


def measure(label: str, work: str, arrays: dict[str, Array]) -> None:
    command = [harness.binary("reward-timings"), *arguments(work, arrays, repeats=1)]
    _, peak, printed = harness.peak_memory(command)
    print(
        f"{work}, {label}: {json.loads(printed)['seconds']:.3g} s, {peak / 1e6:.0f} MB", flush=True
    )


def main() -> None:
    for situations in (100_000, 1_000_000):
        measure(f"{situations:,} situations", "fit", survey(situations))
    for hypotheses, count in ((10_000, 100_000), (100_000, 100_000), (10_000, 1_000_000)):
        measure(f"{hypotheses:,} x {count:,}", "posterior", trajectories(count, hypotheses))
    for count in (50_000, 500_000):
        measure(f"{count:,} rows", "density", trajectories(count))


if __name__ == "__main__":
    main()
