"""Logs with one decision a row, from pandas, polars and files."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import kwiklearn as kwik

ARMS = np.array(["call", "letter", "none"])
FEATURES = ["age", "region"]
pytestmark = pytest.mark.filterwarnings("ignore::kwiklearn.Note")


def best(frame):
    """Earns 0.7, where any other action earns 0.3."""
    is_old, is_north = np.asarray(frame["age"] > 50), np.asarray(frame["region"] == "N")
    return np.where(is_north, "call", np.where(is_old, "letter", "none"))


def trial(rows=3000, seed=0, chances=lambda frame: np.full((len(frame), 3), 1 / 3)):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 80, rows),
            "region": random.choice(list("NESW"), rows),
            "income": random.lognormal(10, 1, rows).round(2),
        }
    )
    table = chances(frame)
    arms = (random.random((rows, 1)) > table.cumsum(axis=1)[:, :-1]).sum(axis=1)
    reward = random.random(rows) < np.where(ARMS[arms] == best(frame), 0.7, 0.3)
    propensity = table[np.arange(rows), arms]
    return frame.assign(action=ARMS[arms], propensity=propensity, reward=reward.astype(int))


def no_calls_for_the_old(frame):
    return np.where((frame.age > 50).to_numpy()[:, None], [0, 0.5, 0.5], [0.6, 0.2, 0.2])


def improve(log, **options):
    return kwik.certify(log, improve=True, **{"features": FEATURES} | options)


def refuted(log, **options):
    with pytest.warns(kwik.KwikWarning, match="withdrawn"):
        result = improve(log, **options)
    assert result.policy is result.lower is result.value is result.gain.lower is None
    [found] = result.refuted
    assert found.evidence in " ".join(str(result).split())
    return found


def test_pandas_polars_a_file_and_the_command_find_the_true_rule(command):
    log, fresh = trial(), trial(seed=1)
    log.to_csv("log.csv", index=False)
    result = improve(log, policy="rule.json")
    assert (result.policy.predict(fresh) == best(fresh)).mean() > 0.97
    assert 0.15 < result.gain.lower < 0.7 - 1.3 / 3 < result.gain.upper
    assert sum(leaf.rows for leaf in result.leaves) == result.held_out == 1500
    for same in [pl.read_csv("log.csv"), "log.csv", log.sample(frac=1, random_state=0)]:
        assert improve(same).to_dict() == result.to_dict()
    assert (
        command("certify", "log.csv", "--improve", "--features", "age,region") == result.to_dict()
    )

    rule = kwik.Rule.load("rule.json")
    assert rule == result.policy == pickle.loads(pickle.dumps(result)).policy
    assert command("predict", "rule.json", "log.csv")["actions"] == list(rule.predict(log))
    assert kwik.Policy.load("rule.json") == rule
    assert list(kwik.predict("rule.json", pl.read_csv("log.csv"))) == list(rule.predict(log))
    judged = kwik.evaluate(rule, log=fresh)
    assert judged.lower < 0.7 < judged.upper
    assert kwik.evaluate("rule.json", log=fresh).to_dict() == judged.to_dict()


def test_blanks_and_new_categories_take_the_else_branch():
    rule = improve(trial()).policy
    rows = pd.DataFrame({"region": ["X", None, None, "E"], "age": [70, 70, None, None]})
    with pytest.warns(kwik.KwikWarning, match="1 row had one, first `X` for `region`"):
        assert list(rule.predict(rows)) == ["letter"] * 4
    with pytest.raises(kwik.InputError, match="no column `region`"):
        rule.predict(rows[["age"]])
    with pytest.raises(kwik.InputError, match="`old` is not a number"):
        rule.predict(rows.assign(age="old"))


def test_a_blank_can_be_the_rule_and_true_is_one_in_a_file_as_in_a_frame():
    log = trial()
    log = log.assign(age=log.income.mask(log.age > 50), region=log.region == "N")
    log.to_csv("log.csv", index=False)
    rule = improve("log.csv").policy
    assert "age is blank" in str(rule)
    assert (rule.predict(log) == best(trial())).all()


def test_every_way_to_name_a_policy_agrees():
    log = trial()
    log["mine"] = best(log)
    table = pd.get_dummies(log.mine).astype(float)
    named = kwik.evaluate("column:mine", log=log, features=FEATURES)
    assert named.lower < 0.7 < named.upper < named.lower + 0.13
    assert named.effective_episodes == pytest.approx((log.mine == log.action).sum())
    for policy in [best, lambda _: table, lambda _: table.to_numpy()]:
        assert kwik.evaluate(policy, log=log, features=FEATURES).to_dict() == named.to_dict()
    log.to_csv("log.csv", index=False)
    for other in [pl.read_csv("log.csv"), "log.csv", log.to_dict("list")]:
        assert kwik.evaluate(best, log=other, features=FEATURES).value == named.value

    chance = kwik.evaluate("chance:same", log=log.assign(same=log.mine.eq(log.action) * 1.0))
    assert chance.lower < 0.7 < chance.upper
    states = log.rename(columns={"mine": "state"})
    assert abs(kwik.evaluate({arm: arm for arm in ARMS}, log=states).value - named.value) < 0.01
    assert kwik.evaluate("logged", log=log.drop(columns="propensity")).value == pytest.approx(
        log.reward.mean()
    )


def test_a_function_never_sees_the_action_or_the_reward():
    seen = []
    kwik.evaluate(lambda frame: seen.append(frame) or best(frame), log=trial(200))
    assert list(seen[0]) == ["age", "region", "income"]
    with pytest.raises(kwik.InputError, match="has 3 rows, and the logs have 200 rows"):
        kwik.evaluate(lambda _: ARMS, log=trial(200))
    with pytest.raises(ZeroDivisionError):
        kwik.evaluate(lambda _: 1 / 0, log=trial(200))


@pytest.mark.parametrize("is_stated", [False, True])
def test_actions_that_the_log_never_could_take_widen_the_bounds(is_stated):
    log = trial(chances=no_calls_for_the_old)
    stated = {"logged_policy": no_calls_for_the_old, "features": FEATURES} if is_stated else {}
    result = kwik.evaluate("always:call", log=log, **stated)
    [gap] = result.uncovered
    assert gap.action == ("call" if is_stated else None)
    assert gap.share == pytest.approx(29 / 60, abs=0.05)
    # The young earn 0.4, and the old anything from 0 to 1.
    assert result.lower < 0.4 * 31 / 60 < 0.4 * 31 / 60 + 29 / 60 < result.upper
    assert result.value is None
    assert "never" in str(result)


def test_one_arm_for_all_is_said_and_nothing_proved_gives_the_rows_needed():
    log = trial(4000)
    noise = np.random.default_rng(5).random(len(log))
    log["reward"] = noise < np.where(log.action == "letter", 0.5, 0.3)
    result = improve(log)
    assert str(result.policy) == "everyone: letter"
    assert "One action seems best for everyone: `letter`" in str(result)
    assert "No rule was found" in str(improve(log, baseline="always:letter"))

    few = improve(
        log.assign(reward=noise < np.where(log.action == "letter", 0.32, 0.3)), policy="rule.json"
    )
    assert few.policy is few.better is None
    assert not Path("rule.json").exists()
    assert few.more_episodes > 20
    assert "more rows would settle it" in " ".join(str(few).split())


def test_costs_are_minimised_in_their_own_units():
    log = trial()
    result = improve(log.assign(reward=30 - 20 * log.reward), reward_range=(10, 30), minimize=True)
    usual = improve(log)
    assert result.policy == usual.policy
    assert [result.upper, result.value] == pytest.approx(
        [30 - 20 * usual.lower, 30 - 20 * usual.value]
    )
    assert result.gain.lower == pytest.approx(20 * usual.gain.lower)


def test_with_no_range_there_are_estimates_and_no_bounds():
    result = improve(trial().eval("reward = 5 * reward"))
    assert result.policy is result.lower is result.gain.lower is None
    assert result.value == pytest.approx(3.5, abs=0.25)
    assert "reward_range" in str(result)


def test_false_propensities_are_refuted():
    def mirrored(frame):
        return np.where((frame.age > 50).to_numpy()[:, None], [0.2, 0.3, 0.5], [0.46, 0.36, 0.18])

    log = trial(chances=mirrored).drop(columns="propensity")
    found = refuted(log, logged_policy="uniform")
    assert found.assumption == "propensities"
    assert "told from `age`" in found.evidence
    assert refuted(trial().query("action != 'none'")).assumption == "propensities"
    assert refuted(trial().assign(propensity=0.7)).assumption == "propensities"
    assert improve(trial().assign(propensity=0.33)).to_dict() == improve(trial()).to_dict()


def test_drift_is_refuted_and_sorting_is_not():
    log = trial()
    drifting = log.assign(
        reward=log.reward.where(log.index < 1500, log.reward & (log.index % 3 == 0))
    )
    assert refuted(drifting).assumption == "stationary"
    for keys in ["reward", "age", "region", ["action", "reward"], "action"]:
        assert improve(log.sort_values(keys, kind="stable")).refuted == []


def test_repeated_rows_count_once_or_withdraw_the_bounds():
    log = trial()
    twice = improve([log, log])
    assert [it.assumption for it in twice.refuted] == ["counted_once"]
    assert twice.gain == improve(log).gain
    assert refuted(pd.concat([log, log[:300]])).assumption == "counted_once"
    named = pd.concat([log.assign(who=log.index)] * 2)[:3300]
    for role in ["person", "episode"]:
        result = improve(named, column={role: "who"})
        assert (result.refuted, result.steps, result.episodes) == ([], 3300, 3000)
        assert "a decision for the average person" in " ".join(str(result).split())


def test_tallies_are_their_rows():
    log = trial().drop(columns="income")
    tallied = log.value_counts().reset_index()
    assert improve(tallied, count="count").gain == improve(log).gain
    with pytest.raises(kwik.InputError, match="how often a row happened"):
        improve(tallied)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"propensity": 0}, {}, "row 0, column `propensity`: .* above 0 and at most 1, not 0"),
        ({"propensity": 33.3}, {}, "at most 1, not 33.3"),
        ({"propensity": None}, {}, "column `propensity`: .* empty"),
        ({"propensity": 0.5}, {"logged_policy": "uniform"}, "gives that the chance 0.333"),
        ({"reward": 2}, {"reward_range": (0, 1)}, "the reward 2 is outside"),
        ({}, {"features": "age,reward"}, "`reward` is the reward"),
        ({}, {"features": "action"}, "`action` is the action"),
        ({}, {"features": "height"}, "no column `height`"),
        ({"user_id": range(300)}, {"features": "user_id"}, "`user_id` is an identifier"),
        ({"ticket": range(7, 307)}, {"features": "ticket"}, "300 different values"),
        ({"name": [f"n{i}" for i in range(300)]}, {"features": "name"}, "as an identifier has"),
        ({"age": [*range(299), "?"]}, {}, "row 299, column `age`: `\\?` is not a number"),
        ({"next_state": 0}, {}, "`next_state` suggests that one row leads to another"),
        ({}, {"baseline": "always:leter"}, "no action `leter`; they have `call`"),
        ({}, {"baseline": "column:action"}, "cannot see the logged action"),
        ({}, {"baseline": "letter"}, "no file `letter`; .* always:ACTION"),
        ({"region": ["N", "N", "n"] * 100}, {}, "`region`: `N` and `n` may be one label or two"),
        ({"action": ["arm1", "arm1", "Arm1"] * 100}, {}, "`arm1` and `Arm1` may be one label"),
        ({}, {"actions": ["call"]}, "which `actions` lacks"),
        ({}, {"depth": 6}, "from 0 to 5"),
        ({}, {"policy": "rule.csv"}, "ends in .json"),
    ],
)
def test_bad_input_names_its_cause(change, options, message):
    with pytest.raises(kwik.Error, match=message):
        improve(trial(300).assign(**change), **options)


def full_width(text):
    return "".join(chr(ord(it) + 0xFEE0) for it in str(text))


def test_a_log_as_people_type_it_gives_the_clean_result():
    clean = trial().replace({"N": "north", "S": "south"}).drop(columns="propensity")
    typed = clean.astype({"age": object})
    for start, slip in enumerate([str.upper, str.title, full_width]):
        for offset, name in enumerate(["region", "action"]):
            typed.loc[start + offset :: 9, name] = clean[name][start + offset :: 9].map(slip)
    typed.loc[::7, "age"] = clean.age[::7].map(full_width)
    typed.to_csv("typed.csv", index=False)
    expected = improve(clean, logged_policy="uniform", baseline="always:call")
    with pytest.warns(kwik.Note, match="`(region|action)` is spelled in several ways"):
        found = improve("typed.csv", logged_policy="uniform", baseline="always:Call")
    assert found.better
    assert found.to_dict() == expected.to_dict()
    assert (found.policy.predict("typed.csv") == found.policy.predict(clean)).all()


def test_case_may_carry_a_meaning_in_a_short_label():
    log = trial().replace({"call": "a", "letter": "A"})
    rule = improve(log, actions=["a", "A", "none"]).policy
    assert [*rule.predict({"age": [70, 70], "region": ["N", "S"]})] == ["a", "A"]
    with pytest.raises(kwik.InputError, match="row 0, column `region`: `N` and `n` may be one"):
        rule.predict({"age": [70], "region": ["n"]})


def test_certify_without_improve_says_what_a_trial_needs():
    with pytest.raises(kwik.UsageError, match="add `improve`"):
        kwik.certify(trial(50))


def test_a_log_needs_propensities_or_a_logged_policy():
    with pytest.raises(kwik.UsageError, match="do not say what chance each action had"):
        kwik.evaluate("uniform", log=trial(50).drop(columns="propensity"))


@pytest.mark.parametrize("rows", [1, 2, 5, 900])
def test_tiny_and_degenerate_logs_give_true_bounds(rows):
    log = trial(rows).assign(blank=None, same=1.5, huge=lambda it: it.income * 1e300)
    result = improve(log, features="age,blank,same,huge", actions=ARMS, reward_range=(0, 1))
    assert result.baseline.lower < 1.3 / 3 < result.baseline.upper


def test_names_stay_text_in_the_report():
    log = trial().replace({"N": "<script>", "call": "</svg><b>"})
    improve(log, report="report.html")
    page = Path("report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>" not in page


def test_a_rule_that_tests_what_it_does_not_describe_is_refused():
    saved = {"format": 1, "kind": "rule"} | improve(trial()).policy.to_dict() | {"features": []}
    Path("rule.json").write_text(json.dumps(saved))
    with pytest.raises(kwik.InputError, match="damaged"):
        kwik.Rule.load("rule.json")
