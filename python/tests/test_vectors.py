"""Gymnasium's vector environments, and actions that are arrays."""

import csv
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorWrapper

import kwiklearn as kwik


class Ladder(gymnasium.Env):
    """Action 1 climbs with chance 0.7. The top pays 1 and ends it, and six steps cut it short."""

    observation_space = spaces.Discrete(4)
    action_space = spaces.Discrete(2)
    reward_range = (0, 1)

    def __init__(self, ends=True):
        self.ends = ends

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rung = self.time = 0
        return 0, {}

    def step(self, action):
        self.rung = self.rung % 3 + int(action == 1 and self.np_random.random() < 0.7)
        self.time += 1
        is_top = self.rung == 3
        return self.rung, float(is_top), self.ends and is_top, self.ends and self.time == 6, {}


LADDER_VALUE = (0.7 / (1 - 0.3 * 0.95)) ** 3 * 0.95**2


def episodes_in(path):
    episodes = {}
    with open(path) as file:
        for row in csv.DictReader(file):
            episodes.setdefault(row["episode"], []).append(row)
    return [*episodes.values()]


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", ["sync", "wrapped", "async"])
def test_every_autoreset_mode_gives_only_true_steps(mode, kind):
    env = (AsyncVectorEnv if kind == "async" else SyncVectorEnv)([Ladder] * 3, autoreset_mode=mode)
    env = VectorWrapper(env) if kind == "wrapped" else env
    steps = 1001 if kind == "async" else 5000
    result = kwik.run(env, steps=steps, reward_range=(0, 1), return_range=(0, 1), log="log.csv")
    assert result.steps == steps
    assert result.lower <= LADDER_VALUE <= result.upper < result.lower + 0.4
    for rows in episodes_in("log.csv"):
        assert [row["state"] for row in rows] == ["0", *(row["next_state"] for row in rows[:-1])]
        assert [int(row["step"]) for row in rows] == [*range(len(rows))] and len(rows) <= 6
        for row in rows:
            assert 0 <= int(row["next_state"]) - int(row["state"]) <= int(row["action"])
            assert (
                (row["terminal"] == "true") == (row["next_state"] == "3") == (row["reward"] == "1")
            )
    played = kwik.evaluate(result.policy, env, steps=600, reward_range=(0, 1), gamma=1, horizon=6)
    assert played.value == pytest.approx(0.92953, abs=0.1)
    observations, _ = env.reset(seed=0)
    assert env.action_space.contains(actions := result.policy.act(observations))
    assert [*actions] == [result.policy.act(0)] * 3 == [1] * 3
    env.close()


@pytest.mark.parametrize("wrap", [lambda env: env, VectorWrapper])
def test_episodes_that_never_end_are_cut_at_the_horizon(wrap):
    env = wrap(SyncVectorEnv([partial(Ladder, ends=False)] * 4))
    result = kwik.run(env, steps=4000, horizon=3, gamma=1, reward_range=(0, 1), log="log.csv")
    assert result.lower <= 0.7**3 <= result.upper
    assert max(map(len, episodes_in("log.csv"))) == 3


def test_a_vector_keeps_the_masks_and_the_declarations_of_its_copies():
    result = kwik.run(gymnasium.make_vec("Taxi-v4", 2), steps=2000, log="log.csv", save="run.json")
    assert result.time_limit == 200
    assert all(row["reward"] != "-10" for rows in episodes_in("log.csv") for row in rows)
    assert kwik.run(gymnasium.make_vec("Taxi-v4", 3), steps=2500, resume="run.json").steps == 2500


class Stubborn(Ladder):
    """Every copy draws the same numbers, in a process where kwik cannot seed them."""

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=None if seed is None else 0)


def test_copies_that_share_their_draws_are_refused():
    env = AsyncVectorEnv([Stubborn] * 2)
    with pytest.raises(kwik.ContradictionError, match="the very same random steps"):
        kwik.run(env, steps=4000)
    env.close()


def test_a_vector_of_continuous_observations_is_cut_into_bins():
    env = gymnasium.make_vec("CartPole-v1", 4)
    result = kwik.run(env, steps=2000, bins=(1, 1, 4, 4))
    assert result.total_reward == 2000
    assert env.action_space.contains(result.policy.act(env.reset(seed=0)[0]))


class Dial(gymnasium.Env):
    """Pays less the further an action is from `best`."""

    observation_space = spaces.Discrete(1)

    def __init__(self, space, best=0):
        self.action_space, self.best, self.seen = space, np.array(best), set()

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action) and action.dtype == self.action_space.dtype
        self.seen.add(tuple(action.flat))
        reward = -float(np.abs(action - self.best).sum())
        action[...] = 99
        return 0, reward, True, False, {}


@pytest.mark.parametrize(
    ("space", "bins", "count", "best"),
    [
        (spaces.Box(-2, 2, (1,)), None, 5, [1]),
        (spaces.Box(np.float32([0, -1]), np.float32([0.3, 2 / 3])), 4, 16, [0.1, 2 / 3]),
        (spaces.Box(0, 0.9, (), np.float64), 4, 4, 0.3),
        (spaces.Box(0, 10, (1,), int), None, 11, [7]),
        (spaces.MultiDiscrete([2, 3], start=[-1, 4]), None, 6, [-1, 6]),
        (spaces.MultiBinary([2, 2]), None, 16, [[1, 0], [0, 1]]),
    ],
)
def test_a_policy_gives_arrays_that_step_takes(space, bins, count, best):
    env, options = Dial(space, best), {"reward_range": (-20, 1), "deterministic": True}
    result = kwik.run(env, steps=100, action_bins=bins, save="run.json", **options)
    assert len(env.seen) == count
    assert env.step(result.policy.act(0))[1] == pytest.approx(0, abs=1e-6)
    assert kwik.run(env, steps=120, resume="run.json", **options).steps == 120
    played = kwik.evaluate(result.policy, env, steps=100, reward_range=(-20, 1))
    assert played.value == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        (spaces.Box(-1, 1, (17,)), r"10\^11.9.*lower `action_bins`"),
        (spaces.MultiBinary(40), "can list 10,000"),
        (spaces.Box(0, np.inf, (1,)), "no bounds"),
        (spaces.Text(3), "ActionWrapper"),
    ],
)
def test_actions_that_cannot_be_listed_are_refused(space, cause):
    with pytest.raises(kwik.InputError, match=cause):
        kwik.run(Dial(space), reward_range=(-1, 0))
