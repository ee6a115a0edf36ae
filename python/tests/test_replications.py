"""Playing given policies: with no range, for an average, on shared seeds and on workers."""

import random
from concurrent.futures import ThreadPoolExecutor

import distributed
import gymnasium
import numpy as np
import pytest
from scipy import stats

import kwiklearn as kwik

pytestmark = pytest.mark.filterwarnings("ignore")


def queue(load):
    """The M/M/1 queue at its events, whose mean length is load / (1 - load). Action 1 costs 1."""

    def step(length, action, rng):
        length = length + 1 if rng.random() < load / (1 + load) else max(length - 1, 0)
        return length, length + action, False

    return kwik.Simulator(step, start=0, actions=2)


def gamble(draw):
    return kwik.Simulator(lambda _, action, rng: (0, draw(action, rng), True), start=0, actions=2)


def test_without_a_range_there_are_estimates_and_advice_and_no_bounds():
    result = kwik.evaluate({0: 1}, gamble(lambda _, rng: rng.normal(3, 2)), episodes=400)
    assert (result.lower, result.upper, result.episodes, result.stopped) == (
        None,
        None,
        400,
        "episodes",
    )
    least, most = result.approximate
    assert least < 3 < most and most - least == pytest.approx(2 * 1.96 * 0.1, rel=0.25)
    assert "return_range" in str(result) and "not a bound" in " ".join(str(result).split())


def test_a_range_of_returns_is_enough_for_bounds():
    env = gamble(lambda _, rng: rng.random())
    result = kwik.evaluate({0: 1}, env, episodes=500, return_range=(0, 1))
    assert 0.44 < result.lower < 0.5 < result.upper < 0.56


def test_a_discounted_value_needs_no_range_either():
    env = kwik.Simulator(lambda _, __, rng: (0, rng.exponential(2), False), start=0, actions=1)
    result = kwik.evaluate(lambda _: 0, env, gamma=0.8, epsilon=1)
    assert result.stopped == "estimated" and np.ptp(result.approximate) <= 1
    assert result.approximate[0] < 10 < result.approximate[1]


def test_episodes_that_are_all_alike_give_no_interval():
    result = kwik.evaluate({0: 0}, gamble(lambda *_: 0.0), episodes=100)
    assert (result.value, result.approximate, result.episode_return.approximate) == (0, None, None)
    assert "up to 3%" in " ".join(str(result).split())


@pytest.mark.parametrize("declared", [{}, {"return_range": (0, 1)}])
def test_a_rare_failure_gets_an_interval_near_clopper_and_pearsons(declared):
    env = gamble(lambda _, rng: float(rng.random() > 0.001))
    result = kwik.evaluate({0: 0}, env, episodes=6000, **declared)
    exact = stats.binomtest(round(result.value * 6000), 6000).proportion_ci()
    least, most = (result.lower, result.upper) if declared else result.approximate
    assert least < 0.999 < most and most - least < 2 * (exact.high - exact.low)


def test_the_long_run_average_of_a_queue_and_what_a_cheaper_policy_saves():
    options = {"average": True, "minimize": True, "steps": 40_000}
    result = kwik.evaluate(lambda _: 0, queue(0.5), baseline=lambda _: 1, **options)
    assert result.approximate[0] < 1 < result.approximate[1] and np.ptp(result.approximate) < 0.5
    assert result.gain.value == pytest.approx(1) and np.ptp(result.gain.approximate) < 0.02
    assert (result.average, result.lower, result.steps) == (True, None, 40_000)
    assert "a step in the long run" in str(result)


@pytest.mark.parametrize("options", [{"steps": 5000}, {"epsilon": 1, "episode_limit": 2000}])
def test_a_queue_that_grows_without_end_has_no_average(options):
    result = kwik.evaluate(lambda _: 0, queue(1.5), average=True, **options)
    assert result.value is None and "grows without end" in " ".join(str(result).split())


def test_an_average_is_refused_where_episodes_end_and_allows_for_a_time_limit():
    with pytest.raises(kwik.InputError, match="an episode ended"):
        kwik.evaluate(lambda _: 1, gymnasium.make("FrozenLake-v1"), average=True)
    env = gymnasium.make("Pendulum-v1", max_episode_steps=100)
    result = kwik.evaluate(lambda _: [0.0], env, average=True, steps=1000)
    assert result.restarts == 10 and result.no_bounds == "average"


def test_a_table_has_the_average_that_solving_finds():
    solved = kwik.solve("inventory", average=True)
    result = kwik.evaluate(solved.policy, "inventory", average=True, episodes=3, steps=90_000)
    assert result.approximate[0] < solved.value < result.approximate[1]


OWN = np.random.default_rng(1)
SOURCES = {
    "rng": lambda rng: rng.random(),
    "random": lambda _: random.random(),
    "numpy": lambda _: np.random.random(),
    "own": lambda _: OWN.random(),
}


@pytest.mark.parametrize("source", SOURCES)
def test_two_policies_meet_the_same_luck_whatever_it_is_drawn_from(source):
    draw, before = SOURCES[source], (random.getstate(), OWN.bit_generator.state)
    env = gamble(lambda action, rng: 100 * draw(rng) + action)
    result = kwik.evaluate({0: 1}, env, baseline={0: 0}, episodes=200)
    assert result.gain.value == pytest.approx(1) and 40 < result.value < 60
    assert np.ptp(result.approximate) > 5
    assert before == (random.getstate(), OWN.bit_generator.state)


class Restarting(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.rng = np.random.default_rng(0)
        return 0, {}

    def step(self, action):
        return 0, self.rng.random(), True, False, {}


def test_a_reset_that_seeds_with_a_constant_still_gives_fresh_episodes():
    result = kwik.evaluate({0: 0}, Restarting(), episodes=60)
    assert result.approximate[0] < 0.5 < result.approximate[1]


def test_workers_do_not_change_the_result():
    env, own = gymnasium.make("FrozenLake-v1"), np.random.default_rng(0)
    table = kwik.solve(env).policy

    def evaluate(**how):
        found = kwik.evaluate(table, env, baseline=lambda _: own.integers(4), episodes=40, **how)
        return found.to_dict()

    alone = evaluate()
    assert alone["gain"]["value"] > 0.3 and alone == evaluate(workers=2)
    with ThreadPoolExecutor(3) as threads:
        assert alone == evaluate(executor=threads)
    with distributed.Client(processes=False, n_workers=2, dashboard_address=None) as client:
        assert alone == evaluate(executor=client)


@pytest.mark.parametrize(
    "options", [{"epsilon": 3}, {"average": True, "episodes": 4, "steps": 9000}]
)
def test_threads_do_not_change_it_either(options):
    policies = {"policy": [0] * 5, "baseline": np.full((5, 2), 0.5)}
    found = [kwik.evaluate(env="chain", workers=it, **policies, **options) for it in (None, 3)]
    assert found[0].to_dict() == found[1].to_dict()


def test_a_workers_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        kwik.evaluate(lambda _: 1 // 0, queue(0.5), workers=2)


def test_a_function_gets_the_states_themselves_though_they_never_repeat():
    def step(state, action, rng):
        return {"x": state["x"] + rng.normal()}, -abs(state["x"] - action), False

    walk = kwik.Simulator(step, start={"x": 0.5}, actions=1)
    assert kwik.evaluate(lambda state: state["x"], walk, horizon=5, episodes=9).value == 0


def test_a_function_keeps_its_exact_actions_beside_a_table_of_bins():
    env = gymnasium.make("Pendulum-v1")
    binned = kwik.run(env, bins=2, steps=300, reward_range=(-17, 0)).policy
    options = {"horizon": 5, "episodes": 10}
    beside = kwik.evaluate(lambda x: 0.3 * x[2:], env, baseline=binned, **options)
    assert beside.value == kwik.evaluate(lambda x: 0.3 * x[2:], env, **options).value
