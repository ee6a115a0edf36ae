"""The calls that a kernel which tunes itself needs, and its wrong answers, at 5,000 random points.

The functions are standard tests of emulators. Only the borehole played a part in choosing the
learner's settings. Its epsilon is 1, and that of each other is 2% of its standard deviation.
"""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy import cos, log, pi, sin, sqrt
from numpy.typing import NDArray

import kwiklearn

Array = NDArray[np.float64]
POINTS, SEEDS = 5000, range(5)
MOST_CALLS, MOST_WRONG = 150, 5


def borehole(x: Array) -> Array:
    well, reach, upper_flow, upper_head, lower_flow, lower_head, length, conductivity = x
    ratio = log(reach / well)
    drag = 2 * length * upper_flow / (ratio * well**2 * conductivity) + upper_flow / lower_flow
    return np.asarray(2 * pi * upper_flow * (upper_head - lower_head) / (ratio * (1 + drag)))


def circuit(x: Array) -> Array:
    base_1, base_2, feedback, collector_1, collector_2, gain = x
    load = gain * (collector_2 + 9)
    bias = 12 * base_2 / (base_1 + base_2) + 0.74
    total = bias * load + 11.35 * feedback + 0.74 * feedback * load / collector_1
    return np.asarray(total / (load + feedback))


def piston(x: Array) -> Array:
    mass, area, volume, spring, pressure, ambient, filling = x
    force = pressure * area + 19.62 * mass - spring * volume / area
    gas = pressure * volume * ambient / filling
    stroke = area / (2 * spring) * (sqrt(force**2 + 4 * spring * gas) - force)
    return np.asarray(2 * pi * sqrt(mass / (spring + area**2 * gas / stroke**2)))


def ishigami(x: Array) -> Array:
    return np.asarray(sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * sin(x[1]) ** 2)


def branin(x: Array) -> Array:
    valley = x[1] - 5.1 / (4 * pi**2) * x[0] ** 2 + 5 / pi * x[0] - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * pi)) * cos(x[0]) + 10)


def kink(x: Array) -> Array:
    return np.asarray(np.maximum(x[0] + x[1] - 1.2, 0))


def jump(x: Array) -> Array:
    return np.asarray(sin(3 * x[0]) + (x[0] + x[1] > 1.8))


BOXES: dict[Callable[[Array], Array], tuple[list[float], list[float]]] = {
    borehole: (
        [0.05, 100, 63_070, 990, 63.1, 700, 1120, 9855],
        [0.15, 50_000, 115_600, 1110, 116, 820, 1680, 12_045],
    ),
    circuit: ([50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]),
    piston: ([30, 0.005, 0.002, 1000, 90_000, 290, 340], [60, 0.02, 0.01, 5000, 110_000, 296, 360]),
    ishigami: ([-pi] * 3, [pi] * 3),
    branin: ([-5, 0], [10, 15]),
    kink: ([0, 0], [1, 1]),
    jump: ([0, 0], [1, 1]),
}


def measure(function: Callable[[Array], Array], seed: int) -> tuple[int, int, int, float]:
    """The calls apart from spot checks, the wrong answers, their reported limit, and seconds."""
    least, most = BOXES[function]
    points = np.random.default_rng(seed).uniform(least, most, (POINTS, len(least)))
    truth = function(points.T)
    epsilon = 1.0 if function is borehole else 0.02 * float(truth.std())
    surrogate = kwiklearn.surrogate("kernel", epsilon=epsilon, seed=seed)(function)
    start = time.process_time()
    answers = np.array([surrogate(point) for point in points], dtype=float)
    seconds, result = time.process_time() - start, surrogate.result()
    wrong = int((abs(answers - truth) > epsilon).sum())
    checks = result.spot_check
    return result.oracle_calls - checks.calls, wrong, checks.most_wrong, seconds


if __name__ == "__main__":
    print("| function | calls | wrong answers | their limit | seconds |  median (worst) of 5 seeds")
    for chosen in BOXES:
        if sys.argv[1:] and chosen.__name__ not in sys.argv:
            continue
        columns = [*zip(*(measure(chosen, seed) for seed in SEEDS), strict=True)]
        cells = [f"{statistics.median(column):.4g} ({max(column):.4g})" for column in columns]
        calls, wrong = map(statistics.median, columns[:2])
        verdict = "met" if calls <= MOST_CALLS and wrong <= MOST_WRONG else "MISSED"
        print("|", " | ".join([chosen.__name__, *cells]), "|", verdict * (chosen is borehole))
