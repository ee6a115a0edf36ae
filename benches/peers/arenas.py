"""Bradley-Terry scores from pairs, beside evalica and a plain NumPy Newton's method.

kwik also gives standard errors and the intervals of the ranks, which the peers do not. Arguments
name more files of `left,right,winner`, such as LLMFAO. Times are processor times.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import evalica
import numpy as np
import pandas as pd

import harness
import kwiklearn as kwik
from _growing import arena

WINNERS = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    times = []
    for _ in range(5):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def by_evalica(pairs: pd.DataFrame, winners: Any = None) -> Any:
    winners = pairs.winner.map(WINNERS) if winners is None else winners
    return np.log(evalica.bradley_terry(pairs.left, pairs.right, winners).scores)


def by_newton(pairs: pd.DataFrame) -> Any:
    numbers, names = pd.factorize(pd.concat([pairs.left, pairs.right]))
    (left, right), size = numbers.reshape(2, -1), len(names)
    won, scores = pairs.winner.map({"left": 1, "right": 0, "tie": 0.5}).to_numpy(), np.zeros(size)
    for _ in range(50):
        chance = 1 / (1 + np.exp(scores[right] - scores[left]))
        gradient = np.bincount(left, won - chance, size) - np.bincount(right, won - chance, size)
        links = np.bincount(left * size + right, chance * (1 - chance), size**2).reshape(size, size)
        links = links + links.T
        step = np.linalg.solve(np.diag(links.sum(axis=1)) - links + 1, gradient)
        scores += step
        if step @ gradient < 1e-12:
            break
    return pd.Series(scores, names)


def compare(work: str, path: Path, peer: str, fit: Callable[..., Any]) -> None:
    pairs = pd.read_csv(path)
    ours, ranking = timed(lambda: kwik.reward.fit(path, threads=1).ranking)
    theirs, scores = timed(lambda: fit(pd.read_csv(path)))
    expected = (scores - scores.mean())[[place.name for place in ranking]]
    harness.agree("scores", [place.score for place in ranking], expected, 1e-4)
    harness.report(f"{work}, from the file", peer, ours=ours, theirs=theirs, target=1)
    ours, _ = timed(lambda: kwik.reward.fit(pairs, threads=1).ranking)
    theirs, _ = timed(lambda: fit(pairs))
    harness.report(f"{work}, from a data frame", peer, ours=ours, theirs=theirs, target=1)
    if fit is by_evalica:
        winners = pairs.winner.map(WINNERS)
        ours = min(kwik.reward.fit(path, threads=1).fit_seconds for _ in range(5))
        theirs, _ = timed(lambda: fit(pairs, winners))
        harness.report(f"{work}, the fit alone", peer, ours=ours, theirs=theirs, target=1)


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:]):
        compare(file.name, file, "evalica", by_evalica)
    for count in (100, 1000):
        compare(f"A million pairs of {count:,} names", arena(10**6, count), "evalica", by_evalica)
    compare("50,000 pairs of 1,000 names", arena(50_000, 1000), "Newton in NumPy", by_newton)
