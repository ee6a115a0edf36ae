"""The kernel agent: when it is chosen, its policies, and the ways to run it."""

import itertools
import json
import pickle
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import kwiklearn as kwik


class Aim(gymnasium.Env):
    """Each step shows a new target, and costs the squared miss. Five bins miss by 1/48 at best."""

    observation_space = spaces.Dict(
        {"target": spaces.Box(-1, 1, (1,)), "wind": spaces.Box(0, 1, (2,))}
    )
    action_space = spaces.Box(-1, 1, (1,))
    reward_range = (-4, 0)

    def __init__(self, at_step=None):
        self.steps, self.at_step = 0, at_step or {}

    def observe(self):
        target, wind = np.split(self.np_random.random(3).astype(np.float32), [1])
        self.target = 2 * target - 1
        return {"wind": wind, "target": self.target}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        self.at_step.get(self.steps, lambda: None)()
        reward = -float((action - self.target)[0] ** 2)
        return self.observe(), reward, False, False, {}


def aim(**settings):
    return gymnasium.wrappers.TimeLimit(Aim(**settings), 4)


def sight(target):
    return {"wind": np.array([0.5, 0.5]), "target": np.array([target])}


def exact_value(policy):
    targets = np.linspace(-1, 1, 201)
    return -4 * np.mean([(policy.act(sight(it))[0] - it) ** 2 for it in targets])


@pytest.fixture(scope="module")
def learnt():
    env = aim()
    result = kwik.run(env, steps=600)
    assert env.unwrapped.steps == result.steps == 600
    return result


def test_the_result_is_true_of_the_policy_that_it_returns(learnt):
    truth = exact_value(learnt.policy)
    assert (learnt.agent, learnt.upper, learnt.horizon) == ("kernel", None, 4)
    assert truth > -0.5, "a policy that ignores the target earns -1.33"
    assert learnt.lower < truth
    assert learnt.value == pytest.approx(truth, abs=0.1)
    assert learnt.episode_return.episodes == learnt.fresh_episodes == 37
    assert learnt.inputs[np.argmax(learnt.importance)].startswith("target")


@pytest.mark.parametrize(("loss", "limit"), [(-1, None), (1, 2)])
def test_the_bound_is_seldom_wrong_where_the_bad_episodes_are_the_long_ones(loss, limit):
    """A quarter of the episodes lose 1 at their fourth step, and may be cut before that."""

    def step(left, _, rng):
        if left == 0:
            return 3, 0, rng.random() >= 0.25
        return left - 1, loss * (left == 1), left == 1

    env, delta = kwik.Simulator(step, start=0, actions=1), 0.2
    asked = {"gamma": 1, "minimize": loss > 0, "return_range": sorted([0, loss]), "delta": delta}
    result = kwik.run(env, agent="kernel", steps=60, runs=50, episode_limit=limit, **asked)
    most_lost = np.array([it.upper if loss > 0 else -it.lower for it in result.runs])
    assert np.median(most_lost) < 0.75, "the range alone says 1"
    assert np.mean(most_lost < 0.25) <= delta


def test_a_policy_is_the_same_from_a_file_or_a_pickle(learnt):
    learnt.policy.save("aim.json")
    saved = json.loads(Path("aim.json").read_text())
    assert (saved["format"], saved["kind"], saved["inputs"]) == (1, "policy", learnt.inputs)
    for copy in kwik.Policy.load("aim.json"), pickle.loads(pickle.dumps(learnt)).policy:
        assert exact_value(copy) == exact_value(learnt.policy)
        assert copy.act(sight(0.9)) in Aim.action_space
        assert copy.known(sight(0.2))
        assert not copy.known(sight(30))
    Path("aim.json").write_text(json.dumps(saved | {"actions": ["0"]}))
    with pytest.raises(kwik.InputError, match="damaged"):
        kwik.Policy.load("aim.json")


def test_evaluate_takes_the_policy_or_its_file_beside_any_other(learnt):
    learnt.policy.save("aim.json")
    truth, options = (
        exact_value(learnt.policy),
        {"episodes": 300, "baseline": lambda _: np.zeros(1, "f")},
    )
    found = kwik.evaluate(learnt.policy, aim(), **options)
    assert found.lower < truth < found.upper
    assert found.value == pytest.approx(truth, abs=0.05)
    assert found.better
    assert kwik.evaluate("aim.json", aim(), **options).value == found.value
    assert kwik.evaluate(learnt.policy, aim, workers=2, episodes=300).value == found.value
    log = {"state": [0], "action": [0], "reward": [0], "next_state": [0]}
    with pytest.raises(kwik.UsageError, match="json as a table"):
        kwik.evaluate("aim.json", log=log)


def test_a_policy_remembers_its_action_bins_and_a_range_of_returns_is_enough_for_a_bound():
    class Undeclared(Aim):
        reward_range = None

    result = kwik.run(Undeclared, steps=80, action_bins=4, horizon=4, return_range=(-16, 0))
    assert -16 < result.lower < exact_value(result.policy)
    assert np.allclose(np.ravel(result.policy.actions), [-1, -1 / 3, 1 / 3, 1])
    assert kwik.evaluate(result.policy, aim(), episodes=5).episodes == 5


def test_act_heeds_a_mask_and_names_a_bad_observation(learnt):
    assert learnt.policy.act(sight(0.9), action_mask=[1, 0, 0, 0, 0]) == [-1]
    for bad, cause in [
        ([0.1], "3 numbers"),
        (sight(np.nan), "NaN"),
        (["a", 1, 2], "takes numbers"),
    ]:
        with pytest.raises(kwik.InputError, match=cause):
            learnt.policy.act(bad)


def shop(lead):
    def step(state, order, rng):
        surplus, *coming = state[0] - int(rng.poisson(3)), *state[1:], order
        return (min(max(surplus, 0) + coming[0], 9), *coming[1:]), -abs(surplus), False

    return kwik.Simulator(step, start=(0,) * lead, actions=7)


def queue(length, fast, rng):
    return max(length + (rng.random() < 0.9) - (rng.random() < 0.1 + 0.4 * fast), 0), 0, False


@pytest.mark.parametrize(
    ("env", "options", "agent"),
    [
        (shop(5), {}, "kernel"),
        (shop(5), {"policy": "table.csv"}, "interval"),
        (shop(5), {"epsilon": 1}, "interval"),
        (shop(2), {}, "interval"),
        (kwik.Simulator(queue, start=0, actions=2), {}, "interval"),
        (
            kwik.Simulator(lambda x, a, rng: (rng.random(), a, False), start=0, actions=2),
            {},
            "kernel",
        ),
        ("gym:Blackjack-v1", {"reward_range": (-1, 1)}, "interval"),
        ("gym:CartPole-v1", {"bins": 2}, "interval"),
    ],
)
@pytest.mark.filterwarnings("ignore::kwiklearn.KwikWarning")
def test_the_choice_goes_by_whether_states_repeat(env, options, agent):
    result = kwik.run(env, steps=400, **{"reward_range": (-99, 1), **options})
    assert (result.agent, result.steps) == (agent, 400)
    assert re.search(r"\n  steps +400\b", str(result)), "those of the probe count too"


def test_actions_that_depend_on_the_state_are_kept_to():
    def step(state, sale, rng):
        stock, price = state
        assert sale <= stock
        return (stock - sale, rng.random()), sale * price, stock == sale

    env = kwik.Simulator(step, start=(3, 0.5), actions=lambda state: range(min(state[0], 2) + 1))
    result = kwik.run(env, steps=300)
    assert (result.agent, result.gamma, result.policy.actions) == ("kernel", 1, [0, 1, 2])
    assert all(result.policy.act((1, price)) <= 1 for price in np.linspace(0, 1, 9))
    result.policy.save("sales.json")
    assert (
        0 <= kwik.evaluate(kwik.Policy.load("sales.json"), env, horizon=9, episodes=20).value <= 3
    )


def test_ctrl_c_and_a_failure_lose_no_step_and_the_run_goes_on():
    def fail():
        raise ZeroDivisionError

    env = aim(at_step={70: lambda: signal.raise_signal(signal.SIGINT), 131: fail})
    stopped = kwik.run(env, steps=200, save="run.json")
    assert (stopped.stopped, stopped.steps, stopped.value) == ("interrupted", 70, None)
    assert stopped.policy.act(sight(0)) in Aim.action_space
    with pytest.raises(ZeroDivisionError):
        kwik.run(env, resume="run.json", save="run.json")
    result = kwik.run(env, resume="run.json")
    assert (result.steps, result.learning_steps, env.unwrapped.steps) == (200, 150, 201)


def test_each_of_several_runs_is_that_of_its_seed():
    env = kwik.Simulator(
        lambda x, a, rng: (x / 2 + a + rng.normal(), x * x, False), start=0.0, actions=[-1, 1]
    )
    options = {"steps": 100, "gamma": 0.1, "minimize": True, "agent": "kernel"}
    both = kwik.run(env, runs=2, **options)
    assert both.runs[1] == kwik.run(env, seed=1, **options).runs[0]
    assert both.runs[1].value > 0
    assert (both.runs[1].episode_return, both.runs[1].no_bounds) == (None, "no_reward_range")


def test_workers_give_one_result_wherever_they_run():
    with ThreadPoolExecutor(2) as threads:
        here = kwik.run(aim, steps=160, workers=2, executor=threads)
    assert here.steps == 160
    assert kwik.run(aim, steps=160, workers=2).runs == here.runs


@pytest.mark.parametrize("mode", gymnasium.vector.AutoresetMode)
def test_a_vector_environment_shares_the_steps_and_its_policy_takes_batches(mode):
    envs = gymnasium.vector.SyncVectorEnv([aim] * 3, autoreset_mode=mode)
    result = kwik.run(envs, steps=240, reward_range=(-4, 0))
    assert (result.steps, result.fresh_episodes) == (240, 15)
    assert min(copy.unwrapped.steps for copy in envs.envs) >= 40
    assert result.value == pytest.approx(exact_value(result.policy), abs=0.5)
    observations, _ = envs.reset(seed=0)
    assert result.policy.act(observations) in envs.action_space
    assert result.policy.known(observations).shape == (3,)


def test_a_reward_out_of_range_and_too_many_inputs_are_refused():
    counter = itertools.count()
    env = kwik.Simulator(
        lambda x, a, rng: (rng.random(), next(counter), False), start=0.5, actions=2
    )
    with pytest.raises(kwik.ContradictionError, match="a reward of 10 is outside"):
        kwik.run(env, agent="kernel", reward_range=(0, 9))
    wide = kwik.Simulator(
        lambda x, a, rng: (rng.random(40), 0, False), start=np.ones(40), actions=2
    )
    with pytest.raises(kwik.InputError, match="1 to 32 numbers, not 40"):
        kwik.run(wide)
