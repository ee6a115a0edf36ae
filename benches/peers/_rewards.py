"""Inputs for the reward benchmarks, and the way to our side of them."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

import harness

T = TypeVar("T")
Array = NDArray[Any]

FEATURES = 8
OPTIONS = 10
CORES = os.cpu_count() or 1


def survey(situations: int) -> dict[str, Array]:
    """Situations of ten options, with one Boltzmann choice in each."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((situations * OPTIONS, FEATURES))
    utility = features @ np.linspace(-1, 1, FEATURES) + rng.gumbel(size=len(features))
    utility = utility.reshape(situations, OPTIONS)
    chosen = (utility == utility.max(axis=1, keepdims=True)).ravel()
    ids = np.repeat(np.arange(situations), OPTIONS)
    return {"features": features, "situations": ids, "chosen": chosen}


def trajectories(count: int, hypotheses: int = 1) -> dict[str, Array]:
    """One shared set with a hundred demonstrations, and candidate rewards."""
    rng = np.random.default_rng(0)
    return {
        "features": rng.standard_normal((count, FEATURES)),
        "chosen": np.bincount(rng.integers(count, size=100), minlength=count),
        "hypotheses": rng.standard_normal((hypotheses, FEATURES)),
    }


def arguments(work: str, arrays: dict[str, Array], repeats: int) -> list[object]:
    """Writes the arrays, and returns the arguments that make the driver work on them."""
    for name, array in arrays.items():
        np.asarray(array, dtype="<f8").tofile(harness.scratch() / name)
    return [work, harness.scratch(), FEATURES, repeats]


def ours(work: str, arrays: dict[str, Array], repeats: int) -> tuple[float, Array]:
    """Our best time, and our answer."""
    result = harness.driver("reward-timings", *arguments(work, arrays, repeats))
    return result["seconds"], np.array(result["answer"])


def on_every_core(work: Callable[[int], T]) -> list[T]:
    """Runs `work(core)` in a thread each. That beats BLAS's threads, which leave `exp` serial."""
    with threadpool_limits(1), ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, range(CORES)))
