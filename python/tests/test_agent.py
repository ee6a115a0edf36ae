import pickle

import gymnasium
import numpy as np
import pytest

import kwiklearn as kwik
from conftest import ROOT
from simulators import Corridor

DECLARED = {"states": 4, "actions": 2, "reward_range": (0, 1), "gamma": 0.9}


def play(agent, steps, seed=0, env=None):
    env, actions = env or Corridor(), []
    state, _ = env.reset(seed=seed)
    while len(actions) < steps and not agent.certified:
        actions.append(agent.act(state))
        next_state, reward, terminated, truncated, _ = env.step(actions[-1])
        agent.observe(state, actions[-1], reward, next_state, terminated, truncated)
        state = env.reset()[0] if terminated or truncated else next_state
    return actions


@pytest.mark.parametrize(
    "declared", [DECLARED, DECLARED | {"start": 0}, {"env": Corridor, "gamma": 0.9}]
)
def test_a_loop_of_ones_own_certifies_the_true_value(declared):
    agent = kwik.Agent(**declared, epsilon=0.1)
    play(agent, 100_000)
    certificate = agent.certificate()
    assert agent.certified and certificate.steps == agent.steps
    assert (
        certificate.upper - 0.1
        <= certificate.lower
        <= Corridor.best_value(0.9)
        <= certificate.upper
    )
    assert [certificate.policy[state] for state in range(3)] == [1, 1, 1]
    assert "&lt;svg" in certificate._repr_html_()


def test_a_saved_or_pickled_agent_goes_on_as_the_original_does():
    agent = kwik.Agent(**DECLARED, epsilon=0.01)
    play(agent, 500)
    agent.save("agent.json")
    agents = [agent, kwik.Agent.load("agent.json"), pickle.loads(pickle.dumps(agent))]
    futures = [(play(each, 500, seed=1), each.certificate().to_dict()) for each in agents]
    assert futures[0] == futures[1] == futures[2]


def test_a_released_agent_opens():
    agent = kwik.Agent.load(ROOT / "python/tests/fixtures/agent.json")
    assert agent.steps == 300
    assert agent.certificate().lower <= Corridor.best_value(0.9) <= agent.certificate().upper
    assert len(play(agent, 10)) == 10


def test_an_agent_of_format_2_keeps_its_refutation():
    agent = kwik.Agent.load(ROOT / "python/tests/fixtures/agent-2.json")
    with pytest.warns(kwik.KwikWarning, match="the action one step before"):
        assert (agent.steps, agent.certificate().upper) == (400, None)


def test_labels_keep_their_types():
    agent = kwik.Agent(
        states=[(0, 1), "home"],
        actions=["stay", 2.5],
        reward_range=(0, 1),
        deterministic=True,
        gamma=0.5,
    )
    for state in (np.array([0, 1]), "home"):
        agent.observe(state, "stay", 0, state)
        agent.observe(state, 2.5, np.float32(1), "home")
    certificate = pickle.loads(pickle.dumps(agent)).certificate()
    assert certificate.policy == {(0, 1): 2.5, "home": 2.5}
    assert certificate.value == pytest.approx(2, abs=1e-3)


def test_samples_from_anywhere_serve_a_declared_start():
    agent, env = kwik.Agent(**DECLARED, start=0), Corridor()
    env.reset(seed=0)
    for state, action in [(s, a) for s in (2, 0, 1) for a in (0, 1)] * 2500:
        env.cell = state
        next_state, reward, terminated, _, _ = env.step(action)
        agent.observe(state, action, reward, next_state, terminated)
    certificate = agent.certificate()
    assert (
        certificate.upper - 0.2 < certificate.lower <= Corridor.best_value(0.9) <= certificate.upper
    )


def test_a_masked_action_is_never_chosen():
    env = gymnasium.make("Taxi-v4")
    agent = kwik.Agent(env)
    state, info = env.reset(seed=0)
    agent.begin(state)
    for _ in range(100):
        action = agent.act(state, info["action_mask"])
        assert info["action_mask"][action]
        next_state, reward, terminated, _, info = env.step(action)
        agent.observe(state, action, reward, next_state, terminated)
        state = next_state


@pytest.mark.parametrize("step", [(4, 0, 0, 0), (0, 2, 0, 0), (0, 0, 0, -1), (None, 0, 0, 0)])
def test_an_unknown_label_is_refused_and_costs_nothing(step):
    agent = kwik.Agent(**DECLARED)
    with pytest.raises(kwik.InputError, match=r"no (state|action)"):
        agent.observe(*step)
    assert agent.certificate().steps == 0


@pytest.mark.parametrize(
    "refused",
    [
        lambda agent: agent.observe(0, 0, np.nan, 1),
        lambda agent: agent.observe(0, 0, np.inf, 1),
        lambda agent: agent.observe(0, 0, None, 1),
        lambda agent: agent.act(0, [1, 1, 1]),
        lambda agent: agent.begin(77),
    ],
)
def test_a_refused_call_leaves_the_agent_as_its_twin_is(refused):
    agent, twin = (kwik.Agent(**DECLARED, start=0, epsilon=0.01) for _ in range(2))
    assert play(agent, 5000) == play(twin, 5000)
    with pytest.raises(kwik.Error):
        refused(agent)
    assert pickle.dumps(agent) == pickle.dumps(twin)
    assert play(agent, 100, seed=1) == play(twin, 100, seed=1)


def test_a_reward_outside_the_declared_range_leaves_no_certificate():
    agent = kwik.Agent(**DECLARED)
    with pytest.raises(kwik.ContradictionError):
        agent.observe(0, 0, 2, 1)
    with pytest.raises(kwik.InputError, match="contradicted"):
        agent.certificate()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"states": None}, "`states`"),
        ({"states": 0}, "state"),
        ({"states": 10**12}, "`states`"),
        ({"actions": ["a", "a"]}, "twice"),
        ({"reward_range": None, "epsilon": 0.1}, "`reward_range"),
        ({"start": 9}, "`start`"),
        ({"start": [0, 0, 1, 0]}, "no mask"),
        ({"env": "chain"}, "leave them out"),
    ],
)
def test_a_bad_declaration_is_refused(change, words):
    with pytest.raises(kwik.Error, match=words):
        kwik.Agent(**DECLARED | change)
