"""The machine's own limits on every core, to set the kernels against."""

import numpy as np

import harness
from _rewards import CORES, on_every_core

SIDE = 3000
VALUES = 25_000_000


def main() -> None:
    matrix = np.random.default_rng(0).random((SIDE, SIDE))
    seconds, _ = harness.best_of(lambda: matrix @ matrix)
    print(f"matrix products: {SIDE**3 / seconds / 1e9:.3g} billion multiply-adds a second")
    arrays = [np.ones(VALUES) for _ in range(CORES)]
    seconds, _ = harness.best_of(lambda: on_every_core(lambda core: arrays[core] @ arrays[core]))
    print(f"reading memory: {CORES * VALUES * 8 / seconds / 1e9:.3g} GB a second")


if __name__ == "__main__":
    main()
