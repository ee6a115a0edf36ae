import gymnasium
import numpy as np
import pandas as pd
import pytest

import kwiklearn as kwik

RETURNS = {"gamma": 1, "return_range": (0, 1)}


def test_every_form_of_one_policy_gives_one_result(tmp_path):
    solved = kwik.solve("chain", gamma=0.8, policy=tmp_path / "best.csv")
    actions = np.asarray(solved.policy)
    forms = [
        solved.policy,
        dict(solved.policy),
        {state: {action: 1.0} for state, action in solved.policy.items()},
        actions,
        list(actions),
        pd.Series(actions),
        np.eye(2)[actions],
        tmp_path / "best.csv",
        pd.read_csv(tmp_path / "best.csv"),
        lambda state: actions[state],
    ]
    results = [kwik.evaluate(form, "chain", gamma=0.8, steps=20_000) for form in forms]
    assert len({(result.lower, result.upper) for result in results}) == 1
    assert results[0].lower < solved.value < results[0].upper < results[0].lower + 2


def test_a_function_of_continuous_observations_is_proved_better_than_another():
    def balance(observation):
        return int(observation[2] + observation[3] > 0)

    env = gymnasium.make("CartPole-v1")
    options = {"horizon": 30, "reward_range": (0, 1), "steps": 4000}
    result = kwik.evaluate(balance, env, baseline=lambda _: 0, **options)
    assert result.better
    assert 27 < result.lower < result.value == result.upper == 30
    assert 8 < result.baseline.value < 11
    assert "balance" in str(result)


def test_a_time_limit_is_the_horizon_unless_an_objective_is_given():
    def balance(x):
        return int(0.1 * x[0] + 0.3 * x[1] + 3 * x[2] + x[3] > 0)

    env, options = gymnasium.make("CartPole-v1"), {"reward_range": (0, 1), "steps": 3000}
    result = kwik.evaluate(balance, env, **options)
    assert (result.value, result.horizon, result.episode_return.mean) == (500, 500, 500)
    assert repr(result).startswith("This policy earns about 500 in an episode")
    discounted = kwik.evaluate(balance, env, gamma=0.9, **options | {"steps": 6000})
    assert discounted.value == pytest.approx(10, rel=0.01)
    assert discounted.episode_return.mean == 500


def test_a_policy_that_never_ends_its_episodes_is_not_discounted_into_looking_good():
    env = gymnasium.make("CliffWalking-v1")
    assert kwik.evaluate(kwik.solve(env).policy, env, steps=500).value == -13
    stuck = kwik.evaluate(dict.fromkeys(range(48), 0), env, steps=500)
    assert (stuck.gamma, stuck.value) == (1, None)


def test_actions_may_be_continuous_too():
    options = {"horizon": 5, "reward_range": (-17, 0), "steps": 500}
    result = kwik.evaluate(lambda _: np.zeros(1), gymnasium.make("Pendulum-v1"), **options)
    assert -85 < result.lower < result.value < result.upper < 0


def test_a_function_takes_the_reward_range_from_the_environments_table():
    env = gymnasium.make("FrozenLake-v1")
    solved = kwik.solve(env, horizon=20)
    exact = kwik.solve(env, horizon=20, evaluate=dict.fromkeys(range(16), 1)).value
    result = kwik.evaluate(lambda _: 1, env, horizon=20, return_range=(0, 1), steps=5000)
    assert result.lower < exact < result.upper < solved.value


@pytest.mark.parametrize("env", ["chain", gymnasium.make("FrozenLake-v1")])
def test_what_a_function_raises_reaches_the_caller(env):
    with pytest.raises(ZeroDivisionError):
        kwik.evaluate(lambda _: 1 // 0, env)


@pytest.fixture
def log():
    """A coin chose between two actions, which pay with chances of 0.3 and 0.7."""
    random = np.random.default_rng(0)
    action = random.integers(2, size=3000)
    paid = random.random(3000) < 0.3 + 0.4 * action
    columns = {"state": 0, "action": action, "reward": paid * 1, "next_state": 0, "terminal": True}
    return pd.DataFrame(columns | {"patient": np.arange(3000)})


def test_a_frame_proves_a_gain(log):
    coin = np.array([[0.5, 0.5]])
    options = {"logged_policy": coin, "column": {"episode": "patient"}, **RETURNS}
    result = kwik.evaluate({0: 1}, log=log, baseline="logged", **options)
    assert (result.method, result.better) == ("weights", True)
    assert 0.15 < result.gain.lower < 0.2 < result.gain.upper < 0.25

    found = kwik.certify(log, states=1, actions=[0, 1], improve=True, **options)
    assert (found.better, found.policy[0]) == (True, 1)


def test_wrong_uses_are_named(log):
    with pytest.raises(kwik.UsageError, match="either `env`"):
        kwik.evaluate({0: 1})
    with pytest.raises(kwik.UsageError, match="as a table"):
        kwik.evaluate(lambda _: 1, log=log, **RETURNS)
    with pytest.raises(kwik.UsageError, match="`steps` applies to playing"):
        kwik.evaluate("logged", log=log, steps=5, **RETURNS)
    with pytest.raises(kwik.InputError, match="no action of state"):
        kwik.evaluate(lambda _: "left", "chain")


def test_a_policy_is_not_silently_taken_for_another():
    solved = kwik.solve("chain", horizon=8)
    with pytest.raises(kwik.UsageError, match="depends on the step"):
        kwik.evaluate(solved.policy.act, "chain", horizon=8)
    with pytest.raises(kwik.UsageError, match="give its `policy`"):
        kwik.evaluate(solved, "chain", horizon=8)

    log = {"state": [0] * 4, "action": [0, 1] * 2, "reward": [1, 0, 0, 1], "next_state": [0] * 4}
    log |= {"terminal": [True] * 4, "propensity": [0.5] * 4}
    unproved = kwik.certify(log, states=1, actions=[0, 1], improve=True, **RETURNS)
    with pytest.warns(kwik.KwikWarning, match="not proved better"):
        assert len(unproved.policy) <= 1


def test_uniform_and_always_mean_in_a_simulator_what_they_mean_in_a_trial():
    env = kwik.Simulator(lambda _, it, __: (0, it, True), start=0, actions=lambda _: [1, 2, 6])
    found = kwik.evaluate("uniform", env, baseline="always:2", episodes=2000, reward_range=(0, 6))
    assert found.baseline.value == 2
    assert 2.5 < found.lower < 3 < found.upper < 3.5
    # Taxi charges 10 for a pick-up that its mask bars, and otherwise at most 1 a step.
    assert kwik.evaluate("uniform", gymnasium.make("Taxi-v4"), horizon=20, episodes=5).value >= -20
    pole = gymnasium.make("CartPole-v1")
    assert kwik.select(["always:0", "uniform"], pole, horizon=20, epsilon=2).best == "uniform"
    with pytest.raises(kwik.InputError, match="always:7 gives no action"):
        kwik.evaluate("always:7", env)


def coin_log(episodes=1500):
    """Two tosses an episode, by a uniform logger. `safe` pays 3, and `bold` 10 half of the time."""
    random, rows = np.random.default_rng(0), 2 * episodes
    step, is_bold = np.arange(rows) % 2, random.random(rows) < 0.5
    return pd.DataFrame(
        {
            "episode": np.arange(rows) // 2,
            "state": step,
            "action": np.where(is_bold, "bold", "safe"),
            "reward": np.where(is_bold, 10 * (random.random(rows) < 0.5), 3),
            "next_state": 1,
            "terminal": step == 1,
            "propensity": 0.5,
        }
    )


BOLD = {0: "bold", 1: "bold"}


@pytest.mark.parametrize(
    ("ask", "truth"),
    [
        (lambda log: kwik.evaluate("logged", log=log), 8),
        (lambda log: kwik.evaluate(BOLD, log=log, baseline="logged"), 10),
        (lambda log: kwik.evaluate(BOLD, log=log, markov=True), 10),
        (lambda log: kwik.certify(log, gamma=1), 10),
        (lambda log: kwik.certify(log, gamma=0.5, minimize=True), 4.5),
        (lambda log: kwik.certify(log, horizon=1, states=2, actions=["bold", "safe"]), 5),
        (lambda log: kwik.certify(log, improve=True), 9.5),
    ],
)
def test_a_log_with_no_reward_range_gives_estimates_and_no_bound(ask, truth):
    result = ask(coin_log())
    found = result.to_dict()
    assert result.value == pytest.approx(truth, abs=0.7)
    assert result.no_bounds == "no_reward_range"
    for part in found, found.get("baseline", {}), found.get("gain", {}):
        assert part.get("lower") is part.get("upper") is part.get("better") is None
    assert (
        "return_range" if result.gamma == 1 and "horizon" not in found else "reward_range"
    ) in str(result)
    assert "confidence" not in str(result)


def test_with_no_reward_range_nothing_passes_for_a_bound():
    assert not np.isfinite(kwik.certify(coin_log()).bounds).any()
    barren = coin_log().assign(reward=0)
    assert (
        kwik.evaluate("logged", log=barren).approximate is kwik.certify(barren).approximate is None
    )
    for option in {"epsilon": 1}, {"choose": "safest"}, {"deterministic": True}:
        with pytest.raises(kwik.UsageError, match="For bounds, give"):
            kwik.certify(coin_log(), **option)
    with pytest.raises(kwik.UsageError, match="for bounds declare `states"):
        kwik.certify(coin_log(), reward_range=(0, 10))


def test_a_log_whose_states_never_repeat_is_named_as_such():
    log = coin_log(300).assign(state=np.arange(600) / 7, next_state=np.arange(1, 601) / 7)
    assert "states seldom repeat" in " ".join(str(kwik.certify(log)).split())


def test_a_report_shows_the_call_as_it_was_made(tmp_path):
    kwik.evaluate("logged", log=coin_log(), baseline=BOLD).report("log.html")
    page = (tmp_path / "log.html").read_text()
    assert "('logged', log=&lt;DataFrame&gt;, baseline={0: 'bold'" in page
    assert "<code>return_range=(LO, HI)</code>" in page


class BasePolicy:
    """Stands in for Stable-Baselines3's, which `cargo xtask peers given_policies` tries itself."""

    __module__ = "stable_baselines3.common.policies"


class Recurrent(BasePolicy):
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        """Takes action 1 only with no memory."""
        return np.array(int(state is None)), "memory"


class Maskable(BasePolicy):
    def predict(self, observation, state=None, deterministic=False, action_masks=None):
        return np.argmax(action_masks), None


def test_a_recurrent_model_forgets_between_episodes_and_a_maskable_one_gets_masks():
    env = kwik.Simulator(lambda age, it, _: (age + 1, it, age == 2), start=0, actions=2)
    assert kwik.evaluate(Recurrent(), env, episodes=5).value == 1
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    with pytest.raises(kwik.UsageError, match="maskable policy needs"):
        kwik.evaluate(Maskable(), lake, episodes=5)
    route = {0: 1, 4: 1, 8: 2, 9: 1, 13: 2, 14: 2}
    lake.action_masks = lambda: np.arange(4) == route[lake.unwrapped.s]
    assert kwik.evaluate(Maskable(), lake, episodes=5).value == 1
