"""Made-up trials whose truth is known. The search was tuned on TUNED, and never on SET_ASIDE."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
FEATURES = ["age", "income", "region", *(f"x{k}" for k in range(6))]


def people(count: int, random: np.random.Generator) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "age": random.integers(18, 80, count),
        "income": random.lognormal(10, 0.6, count).round(),
        "region": random.choice(list("NESW"), count),
    }
    return pd.DataFrame(columns | {f"x{k}": random.normal(size=count).round(2) for k in range(6)})


@dataclass
class Problem:
    """`effects` gives what each arm but the first adds to a person's chance of success."""

    effects: Callable[[pd.DataFrame], list[Any]]
    propensities: Callable[[pd.DataFrame], Floats] | None = None
    blank_incomes: float = 0

    def people(self, count: int, random: np.random.Generator) -> pd.DataFrame:
        frame = people(count, random)
        return frame.assign(income=frame.income.mask(random.random(count) < self.blank_incomes))

    def chances(self, frame: pd.DataFrame) -> Floats:
        base = 0.15 + 0.3 / (1 + np.exp(-2 * frame.x0)) + 0.05 * (frame.region == "N")
        return np.column_stack([base, *(base + effect for effect in self.effects(frame))])

    def log(self, count: int, seed: int) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        frame = self.people(count, random)
        chances = self.chances(frame)
        logging = self.propensities(frame) if self.propensities else np.ones_like(chances)
        return draw(frame, logging, random.random(chances.shape) < chances, random)


def draw(
    frame: pd.DataFrame, logging: Floats, rewards: NDArray[Any], random: np.random.Generator
) -> pd.DataFrame:
    """The log of a policy whose chances go as `logging`, given every arm's reward."""
    logging, rows = logging / logging.sum(axis=1, keepdims=True), np.arange(len(frame))
    arms = (random.random((len(frame), 1)) > logging.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return frame.assign(
        action=arms, propensity=logging[rows, arms], reward=rewards[rows, arms].astype(float)
    )


def either(condition: Any, effect: float) -> Floats:
    return np.where(condition, effect, -effect)


def mailing(it: pd.DataFrame) -> list[Any]:
    is_called = (it.income > 25_000) & it.region.isin(["E", "S"])
    return [0.004 * (it.age - 45), np.where(is_called, 0.15, -0.06)]


TUNED = {
    "a letter or a call": Problem(mailing),
    "two numbers, only together": Problem(lambda it: [either((it.x1 > 0) ^ (it.x2 > 0), 0.08)]),
    "one arm for all": Problem(lambda it: [0.04, 0.02]),
}
SET_ASIDE = {
    "a region and an age, only together": Problem(
        lambda it: [either(it.region.isin(["N", "S"]) ^ (it.age > 48), 0.07), -0.01]
    ),
    "a band of incomes, or none given": Problem(
        lambda it: [either(it.income.between(15_000, 30_000) | it.income.isna(), 0.06)],
        blank_incomes=0.15,
    ),
    "a slanted boundary": Problem(lambda it: [0.1 * np.tanh(it.x1 + it.x3)]),
    "five arms, chosen with a bias": Problem(
        lambda it: [either(it.region == region, 0.08) for region in "NESW"],
        lambda it: np.exp(np.outer(it.x0, [-0.6, -0.3, 0, 0.3, 0.6])),
    ),
}
