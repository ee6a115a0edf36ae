"""A Boltzmann fit with standard errors, beside xlogit and a plain NumPy Newton's method."""

import numpy as np
from xlogit import MultinomialLogit

import harness
from _rewards import CORES, FEATURES, OPTIONS, Array, on_every_core, ours, survey

SITUATIONS = 100_000
WORK = "Boltzmann fit, 100,000 situations x 10 options x 8 features"
BLOCK = 1000


def xlogit(data: dict[str, Array]) -> Array:
    """Its quickest settings: standard errors from BFGS, without a numerical Hessian."""
    model = MultinomialLogit()
    model.fit(
        X=data["features"],
        y=data["chosen"],
        varnames=[f"x{k}" for k in range(FEATURES)],
        alts=np.tile(np.arange(OPTIONS), SITUATIONS),
        ids=data["situations"],
        num_hess=False,
        verbose=0,
    )
    return np.array(model.coeff_)


def newton(data: dict[str, Array]) -> Array:
    """Weights and standard errors, from blocks that stay in the cache."""
    features = data["features"].reshape(SITUATIONS, OPTIONS, FEATURES)
    observed = data["features"][data["chosen"]].sum(axis=0)
    weights = np.zeros(FEATURES)

    def moments(core: int) -> tuple[Array, Array]:
        expected, information = np.zeros(FEATURES), np.zeros((FEATURES, FEATURES))
        for start in range(core * BLOCK, SITUATIONS, CORES * BLOCK):
            block = features[start : start + BLOCK]
            rows = block.reshape(-1, FEATURES)
            scores = (rows @ weights).reshape(-1, OPTIONS)
            shares = np.exp(scores - scores.max(axis=1, keepdims=True))
            shares /= shares.sum(axis=1, keepdims=True)
            means = (shares[:, None, :] @ block)[:, 0]
            expected += means.sum(axis=0)
            information += (rows * shares.reshape(-1, 1)).T @ rows - means.T @ means
        return expected, information

    for _ in range(50):
        expected, information = map(sum, zip(*on_every_core(moments), strict=True))
        step = np.linalg.solve(information, observed - expected)
        weights += step
        if step @ (observed - expected) < 1e-12:
            break
    return np.concatenate([weights, np.sqrt(np.diag(np.linalg.inv(information)))])


def main() -> None:
    data = survey(SITUATIONS)
    seconds, answer = ours("fit", data, repeats=10)
    theirs, weights = harness.best_of(lambda: xlogit(data), repeats=3)
    harness.agree("weights", answer[:FEATURES], weights, 1e-4)
    harness.report(WORK, "xlogit", ours=seconds, theirs=theirs, target=15)
    theirs, estimates = harness.best_of(lambda: newton(data), repeats=3)
    harness.agree("weights and errors", answer[:-1], estimates, 1e-8)
    harness.report(WORK, "Newton in NumPy", ours=seconds, theirs=theirs, target=None)


if __name__ == "__main__":
    main()
