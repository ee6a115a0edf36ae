"""Selecting among policies and designs."""

import json
import os
import pickle
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import distributed
import gymnasium
import numpy as np
import pandas as pd
import pytest

import kwiklearn as kwik
from conftest import ROOT

sys.path.append(str(ROOT / "examples"))
from call_centre import day

CENTRE = {"simulate": day, "metric": "cost", "minimize": True, "epsilon": 10}


def hill(x, seed):
    """It is highest at 3. A seed moves all candidates alike, and each a little on its own."""
    shared, own = np.random.default_rng(seed).normal(), np.random.default_rng([seed, x]).normal()
    return -((x - 3) ** 2) + 10 * shared + own


def words(result):
    return " ".join(str(result).split())


def test_the_call_centre_with_and_without_a_limit_on_lost_calls():
    # Over 600 days, 9 and 10 agents cost about 1,810, and 11 and 12 lose 2.4% and 1.2% of calls.
    free = kwik.select(range(4, 16), **CENTRE)
    assert free.best in (9, 10) and free.plausible == [free.best] and not free.proved
    assert free.replications < 600 and "approximate" in words(free)
    assert free.candidates[0].replications < 10 and free.candidates[0].status == "dropped"
    limited = kwik.select(range(4, 16), constraints={"abandoned": (None, 0.02)}, **CENTRE)
    assert limited.best == limited.to_dict()["best"] == 12
    assert limited.candidates[7].status == "infeasible"
    assert limited.candidates[8].metrics["abandoned"] == pytest.approx(0.012, abs=0.002)
    assert pickle.loads(pickle.dumps(limited)).best == 12


def test_it_says_when_none_is_feasible():
    result = kwik.select([4, 5], constraints={"abandoned": (None, 0.02)}, **CENTRE)
    assert (result.best, result.plausible, result.none_feasible) == (None, [], True)
    assert words(result).startswith("No candidate is feasible")


def coin(chance, seed):
    return float(np.random.default_rng(seed).random() < chance)


def test_a_range_proves_the_choice_and_an_output_outside_it_ends_the_proof():
    result = kwik.select({"low": 0.3, "high": 0.6}, simulate=coin, return_range=(0, 1))
    high = result.candidates[1]
    assert (result.best, result.proved) == ("high", True) and high.lower < 0.6 < high.upper
    with pytest.warns(kwik.KwikWarning, match=r"candidate `.*`, seed \d+ gave 1 for `value`"):
        result = kwik.select([0.3, 0.6], simulate=coin, metric_range={"value": (0, 0.9)})
    assert (result.best, result.proved, result.candidates[1].lower) == (0.6, False, None)
    assert result.refuted[0].assumption == "range"


def unproved(assumption, *arguments, **options):
    with pytest.warns(kwik.KwikWarning):
        result = kwik.select(*arguments, **options)
    assert not result.proved and [it.assumption for it in result.refuted] == [assumption]
    assert {(it.lower, it.upper) for it in result.candidates} == {(None, None)}
    return result


COINS = {"simulate": coin, "return_range": (0, 1)}


def test_a_proof_is_said_of_the_choice_and_not_of_the_estimate():
    text = words(kwik.select([0.2, 0.8], **COINS))
    assert text.index("That is proved") < text.index("Its mean") < text.index("adds to it")


def test_nothing_is_proved_of_draws_that_may_not_follow_the_seed():
    fresh = np.random.default_rng
    unproved("seeded", [0], simulate=lambda *_: fresh().random(), return_range=(0, 1))
    unproved(
        "seeded",
        [0.2, 0.8],
        simulate=lambda x, seed: {"y": x * coin(0.99, 42), "z": coin(0.5, seed)},
        metric="y",
        constraints={"z": (None, 0.9)},
        metric_range={"y": (0, 1), "z": (0, 1)},
    )


FIXED_SEED = """
import json, random, sys
for line in sys.stdin:
    step = {"next_state": 0, "reward": random.Random(42).random(), "terminated": True}
    hello = {"protocol": 1, "states": 1, "actions": 1, "reward_range": [0, 1]}
    replies = {"hello": hello, "reset": {"state": 0}, "step": step}
    print(json.dumps(replies[json.loads(line)["op"]]), flush=True)
"""


def test_nothing_is_proved_of_a_program_that_never_varies(tmp_path):
    (tmp_path / "fixed.py").write_text(FIXED_SEED)
    unproved("seeded", [[0]], f'exec:"{sys.executable}" "{tmp_path / "fixed.py"}"', horizon=1)


def test_resuming_remembers_an_output_outside_the_range(tmp_path):
    saved = tmp_path / "saved.json"
    kwik.select([0.5, 0.51], replications=600, save=saved, **COINS)
    state = json.loads(saved.read_text())
    state["candidates"][0]["outputs"]["250"] = [7.0]
    saved.write_text(json.dumps(state))
    unproved("range", [0.5, 0.51], epsilon=0.9, resume=saved, **COINS)


def test_resuming_proves_only_what_was_first_asked(tmp_path):
    saved = tmp_path / "saved.json"
    kwik.select([0.2, 0.8], save=saved, **COINS)
    assert kwik.select([0.2, 0.8], epsilon=0.1, resume=saved, **COINS).proved
    unproved("planned", [0.2, 0.8], constraints={"value": (0.5, None)}, resume=saved, **COINS)
    for _ in range(2):
        unproved("planned", [0.8], resume=saved, save=saved, **COINS)
    with pytest.raises(kwik.InputError, match="has changed"):
        kwik.select([0.5, 0.8], simulate=lambda *it: coin(*it) + 1, resume=saved)


class Wait(gymnasium.Env):
    """Action 0 ends it, for 0.5. Action 1 waits, until any cut that it does not declare."""

    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)

    def __init__(self, is_cut):
        self.is_cut = is_cut

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, 0.5 * (action == 0), action == 0, self.is_cut and action == 1, {}


def test_nothing_is_proved_of_steps_that_were_not_played():
    options = {"return_range": (0, 1), "replications": 3}
    unproved("finished", [[0], [1]], Wait(True), gamma=0.9, **options)
    assert unproved("finished", [[0], [1]], Wait(False), **options).horizon == 10_000
    asked = kwik.select([[0], [1]], Wait(False), episode_limit=10_000, **options)
    assert asked.proved and asked.horizon == 10_000


def test_out_of_budget_it_names_the_plausible_and_what_is_missing():
    calls = []
    result = kwik.select(
        range(7), simulate=lambda *it: calls.append(it) or hill(*it), replications=60
    )
    assert len(calls) == 60 and result.best is None and 3 in result.plausible
    assert 0 not in result.plausible and 150 < result.more_replications < 1000
    assert "more replications" in words(result)


def test_workers_do_not_change_the_result():
    def select(**how):
        return kwik.select(range(7), simulate=hill, epsilon=0.5, seed=4, **how).to_dict()

    alone = select()
    assert alone["best"] == 3 and alone == select(workers=3)
    with ThreadPoolExecutor(2) as threads:
        assert alone == select(executor=threads)
    with distributed.Client(processes=False, n_workers=2, dashboard_address=None) as client:
        assert alone == select(executor=client)


@pytest.mark.parametrize("workers", [None, 2])
@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda: 1 // 0, ZeroDivisionError, "by zero"),
        (lambda: {"y": float("nan")}, kwik.InputError, "NaN for `y`"),
        (lambda: {"z": 1, "y": "text"}, kwik.InputError, "no number for `y`"),
        (lambda: None, kwik.InputError, "not None"),
        (lambda: time.sleep(60), kwik.InputError, "took over 0.5 s"),
    ],
)
def test_a_failure_names_its_replication_and_loses_no_other(
    tmp_path, workers, fault, error, message
):
    def fragile(x, seed):
        return fault() if x == 5 and seed % 3 == 0 else {"y": hill(x, seed)}

    saved, options = tmp_path / "saved.json", {"metric": "y", "epsilon": 0.5, "timeout": 0.5}
    with pytest.raises(error, match=message) as raised:
        kwik.select(range(7), simulate=fragile, save=saved, workers=workers, **options)
    if sys.version_info >= (3, 11):
        raised.match(r"candidate `5`, seed \d+")
    kept = sum(len(it["outputs"]) for it in json.loads(saved.read_text())["candidates"])
    calls = []

    def mended(x, seed):
        calls.append((x, seed))
        return {"y": hill(x, seed)}

    resumed = kwik.select(range(7), simulate=mended, resume=saved, **options)
    assert kept >= 3 and len(calls) == resumed.replications - kept + 1
    assert resumed.to_dict() == kwik.select(range(7), simulate=mended, **options).to_dict()


def test_ctrl_c_gives_what_there_is_and_resuming_goes_on(tmp_path):
    calls, saved = [], tmp_path / "saved.json"

    def interrupted(x, seed):
        calls.append(x)
        if len(calls) == 50:
            os.kill(os.getpid(), signal.SIGINT)
        return hill(x, seed)

    first = kwik.select(range(7), simulate=interrupted, save=saved)
    assert (first.stopped, first.best, first.replications) == ("interrupted", None, 49)
    resumed = kwik.select(range(7), simulate=hill, resume=saved, save=saved)
    assert resumed.to_dict() == kwik.select(range(7), simulate=hill).to_dict()
    assert kwik.select([9, 3, 2], simulate=hill, resume=saved).best == 3
    with pytest.raises(kwik.InputError, match="has changed"):
        kwik.select(range(7), simulate=lambda *it: 2 * hill(*it), resume=saved)
    with pytest.raises(kwik.InputError, match="other parameters"):
        kwik.select({"0": 5, "1": 1}, simulate=hill, resume=saved)


OWN = np.random.default_rng(0)


@pytest.mark.parametrize("draw", [lambda: OWN.normal(), lambda: np.random.default_rng().normal()])
def test_a_simulation_that_ignores_its_seed_is_noticed(draw):
    with pytest.warns(kwik.KwikWarning, match="ignores its seed"):
        assert kwik.select(range(3), simulate=lambda x, _: 5 * x + draw()).best == 2


def test_workers_do_not_repeat_the_draws_of_a_generator_that_they_copy():
    result = kwik.select([0], simulate=lambda *_: OWN.normal(), workers=2)
    assert np.ptp(result.candidates[0].approximate) == pytest.approx(3.92 / 225**0.5, rel=0.25)


@pytest.mark.parametrize("options", [{}, {"return_range": (-99, 99), "epsilon": 20}])
def test_the_same_output_for_every_seed_gives_no_confidence(options):
    with pytest.warns(kwik.KwikWarning, match="same output for every seed"):
        result = kwik.select(range(3), simulate=lambda x, _: hill(x, 0), **options)
    assert (result.best, result.proved, result.plausible) == (None, False, [0, 1, 2])
    assert {(it.approximate, it.lower) for it in result.candidates} == {(None, None)}


def test_candidates_may_be_rows_or_any_objects():
    rows = pd.DataFrame({"x": [1, 3], "label": ["a", "b"]})
    result = kwik.select(rows, simulate=lambda row, seed: hill(row["x"], seed))
    assert result.best == {"x": 3, "label": "b"} and result.candidates[1].name == "x=3, label=b"
    things = [lambda: 1, lambda: 3]
    assert kwik.select(things, simulate=lambda it, seed: hill(it(), seed)).best is things[1]


def test_policies_of_every_kind_are_ranked_as_solving_ranks_them():
    env = gymnasium.make("FrozenLake-v1")
    solved = kwik.solve(env, horizon=100)
    policies = {"down": lambda _: 1, "solved": solved.policy, "right": [2] * 16}
    result = kwik.select(policies, env, epsilon=0.1)
    assert (result.best, result.proved, result.horizon) == ("solved", True, 100)
    assert result.candidates[1].lower < solved.value < result.candidates[1].upper


def test_two_candidates_play_the_very_episodes_of_an_evaluation():
    options = {"horizon": 20, "seed": 3}
    selected = kwik.select([[0] * 5, [1] * 5], "chain", replications=11, **options)
    evaluated = kwik.evaluate([0] * 5, "chain", baseline=[1] * 5, episodes=5, **options)
    values = [it.value for it in selected.candidates]
    assert values == pytest.approx([evaluated.value, evaluated.baseline.value])


class Shop(gymnasium.Env):
    """Stocks up to the action each day, for a demand of 0 to 9."""

    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(10)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, stock):
        demand = self.np_random.integers(10)
        return 0, -abs(stock - demand), False, False, {"lost": max(demand - stock, 0)}


@pytest.mark.parametrize("policy", [lambda stock: [stock], lambda stock: lambda _: stock])
@pytest.mark.parametrize(
    ("options", "days"), [({"horizon": 12}, 12), ({"average": True, "episode_limit": 16}, 1)]
)
def test_a_key_of_info_is_added_up_like_the_reward(policy, options, days):
    # A stock of 7 loses 0.3 a day, and one of 5 loses 1.
    policies = {stock: policy(stock) for stock in (5, 7, 9)}
    result = kwik.select(policies, Shop(), constraints={"lost": (None, 0.6 * days)}, **options)
    assert result.best == 7
    assert result.candidates[1].metrics == pytest.approx(
        {"reward": -3.1 * days, "lost": 0.3 * days}, rel=0.15
    )
    with pytest.raises(kwik.InputError, match=r"candidate `5`, seed \d+: no step had `late`"):
        kwik.select(policies, Shop(), metric="late", **options)


def test_a_run_too_short_for_its_mean_to_settle_gives_no_answer():
    def step(age, action, rng):
        return age + 1, (1, min(age / 50, 2))[action] + rng.normal(0, 0.1), False

    ramp, policies = kwik.Simulator(step, start=0, actions=2), [lambda _: 0, lambda _: 1]
    with pytest.warns(kwik.KwikWarning, match="still moving"):
        result = kwik.select(policies, ramp, average=True, episode_limit=40)
    assert result.best is None


def test_runs_grow_until_a_slow_starter_has_settled():
    # Waiting earns nothing for some 1,500 steps, and then 1 for ever. The other way earns 0.6.
    columns = ["state", "action", "next_state", "probability", "reward"]
    rows = [[0, 0, 0, 1, 0.6], [0, 1, 0, 1499 / 1500, 0], [0, 1, 1, 1 / 1500, 0], [1, 0, 1, 1, 1]]
    policies = {"steady": [0, 0], "slow": [1, 0]}
    with pytest.warns(kwik.Note, match="runs now take 8,000 steps"):
        env = pd.DataFrame(rows, columns=columns)
        result = kwik.select(policies, env, average=True, epsilon=0.3, replications=220)
    assert result.candidates[1].value > 0.85


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"candidates": [1]}, "either `env`"),
        ({"candidates": [], "simulate": hill}, "0 candidates"),
        ({"candidates": "a.csv", "simulate": hill}, "a sequence or a mapping"),
        ({"candidates": [9], "simulate": day}, "which to make best with `metric`"),
        ({"candidates": [1], "simulate": hill, "constraints": {"a": 3}}, "least and greatest"),
        (
            {"candidates": [1], "simulate": hill, "constraints": {"value": (3, 1)}},
            "between 3 and 1",
        ),
        ({"candidates": [1], "simulate": hill, "metric_range": {"y": (0, 1)}}, "names `y`"),
        ({"candidates": [1], "simulate": hill, "average": True}, "applies to policies"),
        ({"candidates": [1], "simulate": hill, "epsilon": -1}, "from 0 up"),
    ],
)
def test_wrong_uses_are_named(arguments, message):
    with pytest.raises(kwik.UsageError, match=message):
        kwik.select(**arguments)


def test_an_estimate_from_a_few_fresh_replications_keeps_within_the_bounds():
    def coin(chance, seed):
        return np.random.default_rng([seed, int(100 * chance)]).random() < chance

    for seed in range(5):
        for it in kwik.select([0.4, 0.5], simulate=coin, return_range=(0, 1), seed=seed).candidates:
            assert it.lower <= it.approximate[0] <= it.value <= it.approximate[1] <= it.upper


def test_a_function_that_makes_no_environment_is_named_as_such():
    for mistake in lambda: kwik.select([1, 2], hill), lambda: kwik.run(hill):
        with pytest.raises(kwik.UsageError, match="`env` cannot make an environment"):
            mistake()
