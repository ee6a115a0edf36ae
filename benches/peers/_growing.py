"""Seeded inputs of any size, for the benchmark of growth. Each function returns a file's path."""

import functools
import itertools
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import _simulators
import harness

Random = np.random.Generator
Columns = dict[str, Any]


def written(make: Callable[..., Columns]) -> Callable[..., Path]:
    """Writes the columns that `make` draws as a table, once for each list of arguments."""
    numbers = itertools.count()

    @functools.cache
    def write(*arguments: Any, **keywords: Any) -> Path:
        path = harness.scratch() / f"{make.__name__}-{next(numbers)}.csv"
        columns = make(np.random.default_rng(0), *arguments, **keywords)
        pd.DataFrame(columns).to_csv(path, index=False)
        return path

    return write


def output(option: str, *arguments: object) -> Path:
    """The file that `kwik ARGUMENTS` writes for `option`."""
    path = harness.scratch() / "earlier.json"
    path.unlink(missing_ok=True)
    command = [harness.binary("kwik"), *arguments, option, path]
    subprocess.run([*map(str, command)], capture_output=True, check=True)
    return path


def features(random: Random, rows: int, count: int) -> Columns:
    return {f"x{k}": random.uniform(-1, 1, rows).round(4) for k in range(count)}


def names(count: int, prefix: str = "") -> str:
    return ",".join(f"{prefix}{k}" for k in range(count))


@written
def table(random: Random, states: int = 1000, actions: int = 4, successors: int = 5) -> Columns:
    pairs = np.repeat(np.arange(states * actions), successors)
    return {
        "state": pairs // actions,
        "action": pairs % actions,
        "next_state": random.integers(states, size=len(pairs)),
        "probability": 1 / successors,
        "reward": random.random(states * actions).round(3)[pairs],
    }


@written
def star(random: Random, states: int) -> Columns:
    """One state leads to all the others, and each of them back to it."""
    hub, tips = np.zeros(states, int), np.arange(1, states + 1)
    moves = {"state": np.r_[hub, tips], "action": 0, "next_state": np.r_[tips, hub]}
    chances = np.repeat([1 / states, 1], states)
    return moves | {"probability": chances, "reward": random.random(2 * states).round(3)}


@written
def lost_sales(_: Random, states: int) -> Columns:
    return _simulators.shop(_simulators.lost_sales(states))


@written
def queue(_: Random, states: int, *, ends: bool = False) -> Columns:
    """Three speeds of service, each dearer than the last. If it `ends`, it does so once empty."""
    state, action, move = (it.ravel() for it in np.mgrid[:states, :3, -1:2])
    service = np.array([0.35, 0.5, 0.7])[action]
    up, down = 0.4 * (1 - service), 0.6 * service
    return {
        "state": state,
        "action": action,
        "next_state": np.clip(state + move, 0, states - 1),
        "probability": np.choose(move + 1, [down, 1 - up - down, up]),
        "reward": -state - 2.5 * action,
        "terminal": (state + move < 0) * ends * 1,
    }


@written
def policy(random: Random, states: int = 100, actions: int = 4) -> Columns:
    return {"state": np.arange(states), "action": random.integers(actions, size=states)}


@written
def log(
    random: Random,
    rows: int = 100_000,
    states: int = 100,
    actions: int = 4,
    length: int = 20,
    unread: int = 0,
) -> Columns:
    """Uniform play on a ring. Episodes start anywhere, and end with a chance of 1 in `length`."""
    action, ends = random.integers(actions, size=rows), random.random(rows) < 1 / length
    ends[-1] = True
    episode = np.r_[0, ends[:-1].cumsum()]
    moves = pd.Series(action % 3 + random.integers(-2, 2, rows))
    after = random.integers(states, size=rows)[episode] + moves.groupby(episode).cumsum()
    state = (after - moves) % states
    return {
        "episode": episode,
        "step": moves.groupby(episode).cumcount(),
        "state": state,
        "action": action,
        "reward": (random.random(rows) < 0.2 + 0.5 * ((state + action) % 4 == 0)) * 1,
        "next_state": after % states,
        "terminal": ends * 1,
        "propensity": 1 / actions,
    } | features(random, rows, unread)


@written
def trial(
    random: Random, rows: int = 20_000, count: int = 5, arms: int = 3, categories: int = 4
) -> Columns:
    """One decision a row. The last of the `count` features is a category."""
    columns, arm = features(random, rows, count - 1), random.integers(arms, size=rows)
    category = random.integers(categories, size=rows)
    chance = 0.3 + 0.1 * columns["x0"] * (arm % 2) + 0.1 * ((category + arm) % 3 == 0)
    columns[f"x{count - 1}"] = [f"kind {k}" for k in category]
    return columns | {"action": arm, "reward": (random.random(rows) < chance) * 1}


TARGETS: dict[str, Callable[[Any], Any]] = {
    "linear": lambda x: x.mean(axis=1),
    "distance": lambda x: np.linalg.norm(x - 0.3, axis=1),
    "smooth": lambda x: np.sin(2 * x[:, 0]) * np.cos(x[:, -1]),
}


@written
def labelled(random: Random, target: str, rows: int, count: int = 2, noise: float = 0) -> Columns:
    columns = features(random, rows, count)
    truth = TARGETS[target](np.column_stack([*columns.values()]))
    return columns | {"y": truth + random.uniform(-noise, noise, rows)}


@written
def draws(random: Random, rows: int = 100_000, faces: int = 2, groups: int = 10) -> Columns:
    return {"group": random.integers(groups, size=rows), "y": random.integers(faces, size=rows)}


@written
def lookups(random: Random, rows: int, inputs: int) -> Columns:
    x = random.integers(inputs, size=rows)
    return {"x": x, "y": x % 2}


@written
def hypotheses(random: Random, count: int, inputs: int) -> Columns:
    """The first is the truth of `lookups`."""
    x = np.arange(inputs)
    return {"x": x, "h": x % 2} | {f"h{k}": random.integers(2, size=inputs) for k in range(count)}


@written
def choices(random: Random, situations: int = 10_000, options: int = 10, count: int = 8) -> Columns:
    """One Boltzmann choice in each situation."""
    columns = features(random, situations * options, count)
    utility = columns["x0"] - columns["x1"] + random.gumbel(size=situations * options)
    utility = utility.reshape(situations, options)
    chosen = (utility == utility.max(axis=1, keepdims=True)).ravel() * 1
    return {"situation": np.repeat(np.arange(situations), options), "chosen": chosen} | columns


@written
def offers(
    random: Random,
    situations: int = 2000,
    options: int = 5,
    categories: int = 10,
    persons: int = 100,
) -> Columns:
    """A full ranking of named options in each situation, with its best marked as chosen."""
    situation, option = np.divmod(np.arange(situations * options), options)
    columns = features(random, len(option), 2)
    utility = pd.Series(columns["x0"] + random.gumbel(size=len(option)))
    rank = utility.groupby(situation).rank(ascending=False).astype(int)
    kind = random.integers(categories, size=len(option))
    columns |= {"situation": situation, "option": option, "person": situation % persons}
    return columns | {"kind": kind, "rank": rank, "chosen": (rank == 1) * 1}


@written
def arena(random: Random, pairs: int = 100_000, count: int = 100, judges: int = 0) -> Columns:
    """Contests among `count` names, of which about a quarter are ties."""
    left = random.integers(count, size=pairs)
    right = (left + random.integers(1, count, pairs)) % count
    scores, called = (
        random.normal(0, 0.7, count),
        np.char.add("model-", np.arange(count).astype(str)),
    )
    share, draw = 1 / (1 + np.exp(scores[right] - scores[left])), random.random(pairs)
    tie = 1.2 * share * (1 - share)
    winner = np.where(draw < tie, "tie", np.where(draw < share + tie / 2, "left", "right"))
    columns = {"left": called[left], "right": called[right], "winner": winner}
    return columns | ({"judge": random.integers(judges, size=pairs)} if judges else {})


@written
def flats(random: Random, options: int = 200, count: int = 8) -> Columns:
    return {"option": np.arange(options)} | features(random, options, count)


@written
def terrain(random: Random, states: int = 1000, count: int = 5) -> Columns:
    return {"state": np.arange(states)} | features(random, states, count)


@written
def answers(random: Random, rows: int = 20, options: int = 200) -> Columns:
    winner = random.integers(options, size=rows)
    return {"winner": winner, "loser": (winner + random.integers(1, options, rows)) % options}


@written
def moves(random: Random, rows: int, states: int, actions: int, length: int = 10) -> Columns:
    episode, step = np.divmod(np.arange(rows), length)
    state, action = random.integers((states, actions), size=(rows, 2)).T
    return {"episode": episode, "step": step, "state": state, "action": action}
