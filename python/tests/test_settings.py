"""A resumed run and a worker have the task that the run began with, or are refused."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import kwiklearn as kwik
from simulators import Corridor

BONUS = 0.0


class Machine(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    reward_range = (0, 1)

    def __init__(self, chance=0.9):
        self.chance, self.config = chance, SimpleNamespace(scales=np.ones(2))
        self.pulls, self.history, self.counts = 0, [], np.zeros(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        self.pulls += 1
        self.history.append(action)
        tally(self.counts, action)
        chance = self.chance * self.config.scales[action] + BONUS
        return 0, float(self.np_random.random() < chance), True, False, {}


def tally(counts, action):
    counts[action] += 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda env, _: setattr(env, "chance", 0.2), "`chance` was 0.9 and is now 0.2"),
        (lambda env, _: env.config.scales.fill(0.5), "config.scales"),
        (lambda _, patch: patch.setitem(globals(), "BONUS", 0.1), "BONUS"),
    ],
)
def test_resuming_sees_a_changed_setting_and_not_a_changed_state(change, words, monkeypatch):
    env = Machine()
    kwik.run(env, steps=100, save="run.json")
    assert kwik.run(env, steps=200, resume="run.json").steps == 200
    change(env, monkeypatch)
    with pytest.raises(kwik.InputError, match=words):
        kwik.run(env, steps=200, resume="run.json")


def test_resuming_sees_a_wrapper_that_changes_rewards():
    def scaled(factor):
        return gymnasium.wrappers.TransformReward(Corridor(), lambda reward: factor * reward)

    kwik.run(scaled(1), steps=100, reward_range=(0, 1), save="run.json")
    for env, words in [(scaled(0.5), "factor"), (Corridor(), "wrappers")]:
        with pytest.raises(kwik.InputError, match=words):
            kwik.run(env, steps=200, reward_range=(0, 1), resume="run.json")


class Rebuilt(Machine, gymnasium.utils.EzPickle):
    def __init__(self):
        Machine.__init__(self)
        gymnasium.utils.EzPickle.__init__(self)
        self.engine, self.callback = threading.Lock(), self.step


class Forgetful(Machine):
    def __reduce__(self):
        return Forgetful, ()


def test_workers_play_the_environment_as_it_is_now():
    rebuilt, forgetful = Rebuilt(), Forgetful()
    rebuilt.chance = forgetful.chance = 0.2
    with ThreadPoolExecutor(2) as pool:
        result = kwik.run(gymnasium.Wrapper(rebuilt), steps=2000, executor=pool)
        assert result.total_reward == pytest.approx(0.2 * 2000, rel=0.2)
        with pytest.raises(kwik.InputError, match=r"`chance` was 0\.2"):
            kwik.run(forgetful, steps=2000, executor=pool)


def test_a_task_drawn_at_random_may_differ_between_runs_but_not_between_workers():
    chances = iter(np.linspace(0.1, 0.9, 9))
    assert len(kwik.run(lambda: Machine(next(chances)), steps=10, runs=2).runs) == 2
    with ThreadPoolExecutor(2) as pool, pytest.raises(kwik.InputError, match="not the job's"):
        kwik.run(lambda: Machine(np.random.default_rng().random()), steps=600, executor=pool)


class Compiled(type):
    """Like the types that SWIG makes, its classes have no module."""

    def __getattribute__(cls, name):
        if name == "__module__":
            raise AttributeError(name)
        return super().__getattribute__(name)


def test_an_environment_may_hold_objects_of_a_compiled_engine():
    env = Machine(chance=1)
    env.world = Compiled("World", (), {})()
    assert kwik.run(env, steps=20).total_reward == 20


def test_an_observation_may_be_of_a_compiled_type():
    index = Compiled("Index", (int,), {})

    class Engine(Machine):
        def step(self, action):
            return index(0), *super().step(action)[1:]

    assert kwik.run(Engine(chance=1), steps=20).total_reward == 20
