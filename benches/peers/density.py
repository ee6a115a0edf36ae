"""The exact LESS density of one large set of trajectories, beside NumPy."""

import numpy as np

import harness
from _rewards import CORES, Array, on_every_core, ours, trajectories

WORK = "Exact LESS density, 50,000 x 8"
BLOCK = 250


def numpy(features: Array) -> Array:
    """Each pair once, in square blocks whose exponents come from one matrix product."""
    points = features / features.std(axis=0)
    halves, ones = -0.5 * (points**2).sum(axis=1), np.ones(len(points))
    left, right = np.column_stack([points, halves, ones]), np.column_stack([points, ones, halves])

    def share(core: int) -> Array:
        sums, kernel = np.zeros(len(points)), np.empty((BLOCK, BLOCK))
        for row in range(core * BLOCK, len(points), CORES * BLOCK):
            for column in range(row, len(points), BLOCK):
                np.matmul(left[row : row + BLOCK], right[column : column + BLOCK].T, out=kernel)
                np.exp(kernel, out=kernel)
                sums[row : row + BLOCK] += kernel @ ones[:BLOCK]
                if column > row:
                    sums[column : column + BLOCK] += ones[:BLOCK] @ kernel
        return sums

    return np.array(sum(on_every_core(share)))


def main() -> None:
    data = trajectories(50_000)
    seconds, answer = ours("density", data, repeats=4)
    theirs, densities = harness.best_of(lambda: numpy(data["features"]), repeats=2)
    harness.agree("log densities", np.log(answer), np.log(densities), 1e-11)
    harness.report(WORK, "NumPy, in blocks, using symmetry", ours=seconds, theirs=theirs, target=4)


if __name__ == "__main__":
    main()
