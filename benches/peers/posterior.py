"""The posterior over many hypotheses on one large set of trajectories, beside NumPy."""

import numpy as np

import harness
from _rewards import CORES, Array, on_every_core, ours, trajectories

WORK = "Posterior, 10,000 hypotheses x 100,000 trajectories x 8 features"
BLOCK = 16


def numpy(data: dict[str, Array]) -> Array:
    """Log probabilities, from blocks of hypotheses worked on in place."""
    hypotheses, chosen = data["hypotheses"], data["chosen"]
    columns = np.ascontiguousarray(data["features"].T)
    normalisers = np.empty(len(hypotheses))

    def normalise(core: int) -> None:
        scores = np.empty((BLOCK, len(chosen)))
        for start in range(core * BLOCK, len(hypotheses), CORES * BLOCK):
            np.matmul(hypotheses[start : start + BLOCK], columns, out=scores)
            top = scores.max(axis=1)
            scores -= top[:, None]
            np.exp(scores, out=scores)
            normalisers[start : start + BLOCK] = top + np.log(scores.sum(axis=1))

    on_every_core(normalise)
    logs = hypotheses @ (columns @ chosen) - chosen.sum() * normalisers
    return np.array(logs - np.logaddexp.reduce(logs))


def main() -> None:
    data = trajectories(100_000, hypotheses=10_000)
    seconds, answer = ours("posterior", data, repeats=4)
    theirs, logs = harness.best_of(lambda: numpy(data), repeats=2)
    harness.agree("log probabilities", answer, logs, 1e-9)
    harness.report(WORK, "NumPy, in blocks", ours=seconds, theirs=theirs, target=4)


if __name__ == "__main__":
    main()
