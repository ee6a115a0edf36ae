"""Tasks of any size for the benchmark of growth. Importing pandas here would blur its figures."""

import itertools
from typing import Any

import numpy as np
from numpy.random import Generator as Random

import kwiklearn as kwik


def ring(states: int) -> kwik.Simulator:
    def step(state: int, action: int, random: Random) -> tuple[int, float, bool]:
        return (7 * state + action + int(random.integers(3))) % states, state % 5 / 4, False

    return kwik.Simulator(step, start=0, actions=4)


def drift(numbers: int, actions: int) -> kwik.Simulator:
    """A point that is pushed along its first axis, and pays for its distance from the origin."""

    def step(state: Any, action: int, random: Random) -> tuple[Any, float, bool]:
        state = 0.9 * state + 0.01 * random.normal(size=numbers)
        state[0] += 0.1 * (action / (actions - 1) - 0.5)
        return state, -abs(state[0]), False

    return kwik.Simulator(step, start=lambda random: random.normal(size=numbers), actions=actions)


def lost_sales(states: int) -> kwik.Structure:
    """About so many states of Zipkin's inventory. Orders go up to 10, and the demand up to 20."""
    lead = 3 if states < 10_000 else 4
    most = round(states / 11 ** (lead - 1)) - 1

    def period(state: tuple[int, ...], order: int, demand: int) -> tuple[Any, float, bool]:
        stock, arriving, *later = *state, order
        left, lost = max(stock - demand, 0), max(demand - stock, 0)
        return (min(left + arriving, most), *later), -(left + 4 * lost), False

    listed = [*itertools.product(range(most + 1), *[range(11)] * (lead - 1))]
    return kwik.Structure.from_function(listed, 11, 21, period, start=listed[0])


def shop(structure: kwik.Structure) -> dict[str, Any]:
    """The table of `lost_sales`, with a Poisson demand of mean 5."""
    chances = np.cumprod(np.r_[1, 5 / np.arange(1, 21)])
    columns = {name: structure[name] for name in ("state", "action", "next_state", "reward")}
    return columns | {"probability": (chances / chances.sum())[structure["face"]]}
