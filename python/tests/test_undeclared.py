"""Runs and agents that are told neither the states nor the range of rewards."""

import dataclasses
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import kwiklearn as kwik

FIXTURES = Path(__file__).parent / "fixtures"
# Always serving fast leaves a geometric queue of mean 0.4 * 0.6 / 0.3.
LEAST_COST = 0.4 * 0.6 / 0.3


def serve(length, action, rng):
    """A queue with no cap. Only the fast server keeps up, and it is free."""
    served = length > 0 and rng.random() < {"slow": 0.3, "fast": 0.7}[action]
    return length - served + (rng.random() < 0.4), length, False


def climb(height, stride, rng):
    """A stride of k succeeds with chance 1 / k^2, and reaching 3 pays 1."""
    height += stride * (rng.random() < stride**-2)
    return height, float(height == 3), height == 3


def strides(height):
    return range(1, 4 - height)


QUEUE = kwik.Simulator(serve, start=0, actions=["slow", "fast"])
LADDER = kwik.Simulator(climb, start=0, actions=strides)


def drive(agent, env, steps):
    state = None
    for _ in range(steps):
        if state is None or agent.wants_restart:
            state, _ = env.reset()
            agent.begin(state)
        action = agent.act(state)
        next_state, reward, terminated, _, _ = env.step(action)
        agent.observe(state, action, reward, next_state, terminated)
        state = None if terminated else next_state


@pytest.mark.parametrize("workers", [None, 2])
def test_the_average_cost_of_a_queue_is_learnt_and_estimated(workers, tmp_path):
    page, table = tmp_path / "run.html", tmp_path / "policy.csv"
    result = kwik.run(
        QUEUE, average=True, minimize=True, steps=30_000, workers=workers, report=page, policy=table
    )
    assert (result.lower, result.upper, result.no_bounds) == (None, None, "average")
    assert [result.policy.act(length) for length in (1, 2, 3, 10**6)] == ["fast"] * 4
    low, high = result.approximate
    assert low - 0.05 < LEAST_COST < high + 0.05
    assert high - low < 0.5
    assert "a step in the long run" in str(result)
    assert not any(word in page.read_text() for word in (" inf", "NaN"))
    assert table.read_text().startswith("state,action,value\n")


MET = []


def wander(state, action, rng):
    MET.append(int(rng.integers(400)))
    return MET[-1], 0, False


def test_the_states_of_workers_are_numbered_as_if_they_took_turns(tmp_path):
    """The certificate needs each state's number to be settled before its first try."""
    env, saved = kwik.Simulator(wander, start=0, actions=1), tmp_path / "run.json"
    with ThreadPoolExecutor(1) as one_at_a_time:
        kwik.run(env, agent="interval", steps=1500, workers=3, executor=one_at_a_time, save=saved)
    assert len(MET) == 1500
    numbered = json.loads(saved.read_text())["states"]["labels"]
    assert numbered == [str(state) for state in dict.fromkeys([0, *MET])]


def test_without_a_range_a_run_says_how_to_get_bounds_and_resumes(tmp_path):
    saved = tmp_path / "run.json"
    kwik.run(LADDER, gamma=0.5, steps=500, save=saved)
    result = kwik.run(LADDER, steps=5000, resume=saved)
    assert (result.lower, result.upper, result.no_bounds) == (None, None, "no_reward_range")
    assert result.value == pytest.approx(0.25, abs=0.02)
    assert "reward_range" in str(result)
    assert np.isnan(result.bounds).all()
    with pytest.raises(kwik.InputError, match="reward"):
        kwik.run(LADDER, resume=saved, reward_range=(0, 1))


@pytest.mark.parametrize("declared", ["reward_range", "return_range"])
def test_either_range_gives_a_certificate_of_unlisted_states(declared):
    result = kwik.run(LADDER, gamma=0.5, epsilon=0.1, **{declared: (0, 1)})
    assert result.lower <= 0.25 <= result.upper <= result.lower + 0.1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"epsilon": 0.1}, "`epsilon` needs the least and the greatest reward"),
        ({"agent": "rmax", "reward_range": (0, 1)}, "needs the states listed"),
        ({"average": True, "epsilon": 0.1, "reward_range": (0, 1)}, "no sample can bound"),
        ({"average": True, "gamma": 0.5}, "takes neither"),
    ],
)
def test_what_needs_more_is_refused_by_name(options, cause):
    with pytest.raises(kwik.UsageError, match=cause):
        kwik.run(LADDER, **options)


def test_rewards_that_were_all_0_give_no_interval():
    result = kwik.run(kwik.Simulator(lambda *_: (0, 0, True), start=0, actions=2), steps=2000)
    assert (result.value, result.approximate, result.episode_return.approximate) == (0, None, None)


def test_episodes_that_end_have_no_average():
    result = kwik.run(LADDER, average=True, steps=2000)
    assert result.value is None
    assert "Episodes end here" in str(result)


def test_too_many_states_for_the_horizon_keep_what_was_learnt(tmp_path):
    saved = tmp_path / "run.json"
    counter = kwik.Simulator(lambda count, _, rng: (count + 1, 0, False), start=0, actions=1)
    with pytest.raises(kwik.UsageError, match="too many states were met"):
        kwik.run(counter, horizon=2_000_000, save=saved, history=False)
    assert '"labels":["0","1","2","3","4","5","6","7","8","9"]' in saved.read_text()


def test_an_agent_meets_states_that_have_actions_of_their_own(tmp_path):
    agent = kwik.Agent(LADDER, gamma=0.5, reward_range=(0, 1))
    agent.save(tmp_path / "agent.json")
    with pytest.raises(kwik.UsageError, match="give the Simulator"):
        kwik.Agent.load(tmp_path / "agent.json").act(1)
    agent = kwik.Agent.load(tmp_path / "agent.json", LADDER)
    drive(agent, LADDER, 1000)
    agent = pickle.loads(pickle.dumps(agent))
    drive(agent, LADDER, 2000)
    certificate = agent.certificate()
    assert 0.15 < certificate.lower <= 0.25 <= certificate.upper
    assert certificate.policy.act(2) == 1


def test_an_agent_needs_only_its_actions_and_a_start():
    agent = kwik.Agent(actions=["slow", "fast"], start=0, average=True, minimize=True)
    drive(agent, QUEUE, 23_000)
    certificate = agent.certificate()
    assert certificate.policy.act(2) == "fast"
    assert certificate.value == pytest.approx(LEAST_COST, abs=0.25)


def test_an_agent_with_unlisted_states_takes_a_count_of_actions():
    agent = kwik.Agent(actions=2, start=(0, "idle"))
    for _ in range(100):
        action = agent.act((0, "idle"))
        agent.observe((0, "idle"), action, action, (1, "done"), True)
    assert agent.certificate().policy[0, "idle"] == 1


def test_an_agent_of_format_3_goes_on_meeting_states_with_no_range():
    agent = kwik.Agent.load(FIXTURES / "agent-3.json")
    assert agent.steps == 300
    agent.observe(1000, "fast", 1e6, 999)
    certificate = agent.certificate()
    assert (certificate.lower, certificate.policy.act(1000)) == (None, "fast")


@dataclasses.dataclass(frozen=True)
class Rung:
    height: int


def test_a_policy_over_dataclasses_is_the_same_as_a_dict_or_a_file():
    def step(rung, stays, _):
        return Rung(min(rung.height + 1 - stays, 2)), stays and rung.height == 2, False

    env = kwik.Simulator(step, start=Rung(0), actions=2)
    policy = kwik.run(env, steps=2000, policy="rungs.json").policy
    for form in policy, dict(policy), "rungs.json":
        assert kwik.evaluate(form, env, horizon=5, episodes=2).value == 3
    with pytest.raises(kwik.InputError, match="is a table; give its path"):
        kwik.Policy.load("rungs.json")


def test_the_advice_of_a_run_with_nothing_declared_can_be_followed():
    once = kwik.Simulator(lambda _, action, __: (0, action, True), start=0, actions=2)
    assert "return_range" in str(kwik.run(once, steps=100, gamma=1, save="run.json"))
    assert kwik.run(once, steps=100, gamma=1, return_range=(0, 1)).lower > 0
    with pytest.raises(kwik.InputError, match="reward range was not given"):
        kwik.run(once, resume="run.json", reward_range=(0, 1))
    mixed = kwik.Simulator(
        lambda *it: ((it[2].random(), "up"), 0, False), start=(0, "up"), actions=2
    )
    assert "states seldom repeat" in " ".join(str(kwik.run(mixed, steps=1000)).split())
