import math
import pickle

import numpy as np
import pandas as pd
import pytest

import kwiklearn as kwik

SMOOTH = {"length_scale": 0.7, "weight_bound": 5, "epsilon": 0.05}


def bump(a, b):
    return 4 * math.exp(-((a - 0.3) ** 2 + (b - 0.6) ** 2) / 0.98)


def square(rows):
    return np.random.default_rng(0).random((rows, 2))


def test_a_frame_gives_what_the_command_does(command, examples):
    path = examples / "learn" / "sensor.csv"
    expected = command("learn", "linear", path, "--noise", 0.05, "--intercept")
    result = kwik.learn("linear", pd.read_csv(path), noise=0.05, intercept=True)
    assert result.to_dict() == expected
    assert np.isnan(result.values).sum() == result.unknown
    assert pickle.loads(pickle.dumps(result)).intervals.shape == (result.rows, 2)


def test_a_function_serves_as_the_oracle():
    a, b = square(600).T
    result = kwik.learn("kernel", {"a": a, "b": b}, oracle=bump, spot_check=10, seed=1, **SMOOTH)
    truth = np.vectorize(bump)(a, b)
    assert np.abs(result.values - truth).max() <= 0.05
    assert (result.intervals[:, 0] <= truth).all() and (truth <= result.intervals[:, 1]).all()
    assert result.labels <= 30 and result.spot_check.most_wrong == 28


def test_the_oracle_gets_its_group_and_numbers_and_its_exception_comes_through():
    data = {"site": ["a", "b", "a"], "n": [2, 3, 2]}
    result = kwik.learn("memorize", data, by="site", oracle=lambda site, n: site * n)
    assert result.oracle_labels == ["aa", "bbb", None] and result.predictions[2] == "aa"
    with pytest.raises(ZeroDivisionError):
        kwik.learn("linear", {"u": [1, 0], "v": [0, 1]}, oracle=lambda u, v: 1 / u, save="s.json")
    assert kwik.Learner("linear", resume="s.json").predict([3, 0]) == pytest.approx(3)


def test_a_learner_in_a_loop_pickles_and_saves(command):
    learner = kwik.Learner("linear", epsilon=0.1)
    assert pickle.loads(pickle.dumps(learner)).predict([1, 2, 3]) is None
    for x in ([1, 0], np.array([1.0, 1.0])):
        assert learner.predict(x) is None
        learner.observe(x, 2 * x[0] - x[1])
    for copy in (learner, pickle.loads(pickle.dumps(learner))):
        assert copy.predict((3, 5)) == pytest.approx(1) and copy.labels == 2
        lower, upper = copy.interval({"x1": 5, "x0": 3})
        assert lower <= 1 <= upper <= lower + 0.2
    learner.save("state.json")
    learner.save("state.json")
    pd.DataFrame({"x0": [4], "x1": [1]}).to_csv("rows.csv", index=False)
    resumed = command("learn", "linear", "rows.csv", "--resume", "state.json")
    assert resumed["predictions"] == [pytest.approx(7)]
    assert learner.predict([5000, 0]) == pytest.approx(10000)
    with pytest.raises(kwik.ContradictionError, match="intercept"):
        learner.observe([3, 5], 9)
    with pytest.raises(kwik.ContradictionError, match="withdrawn"):
        learner.predict([5000, 0])


def test_coins_dice_and_groups():
    coin = kwik.Learner("coin", by="advert", groups=2, hoeffding=True)
    die = kwik.Learner("dice", faces=3, epsilon=0.5)
    assert coin.bound == 2 * math.ceil(math.log(2 / 0.025) / 0.02)
    for flip in range(220):
        coin.observe((), flip % 4 == 0, group="tea")
        die.observe((), 1 + flip % 2)
    assert (coin.predict(group="tea"), coin.predict(group="boots")) == (0.25, None)
    assert die.predict() == pytest.approx({"1": 0.5, "2": 0.5, "3": 0}, abs=0.05)


@pytest.mark.parametrize(
    ("action", "kind", "words"),
    [
        (lambda: kwik.Learner("lineal"), kwik.UsageError, "lineal"),
        (lambda: kwik.Learner("kernel", weight_bound=1), kwik.UsageError, "length_scale"),
        (lambda: kwik.Learner("linear", noise=-1), kwik.UsageError, "`noise`"),
        (lambda: kwik.Learner("linear", save="x"), TypeError, "'save'"),
        (lambda: kwik.Learner("linear").bound, kwik.UsageError, "`inputs`"),
        (lambda: kwik.Learner("linear", inputs=2).predict(1), kwik.InputError, "2 inputs, not 1"),
        (lambda: kwik.Learner("linear").predict(math.nan), kwik.InputError, "finite"),
        (lambda: kwik.Learner("linear").observe(1, None), kwik.InputError, "a label must"),
        (lambda: kwik.Learner("coin").predict(group=1), kwik.UsageError, "`by`"),
    ],
)
def test_bad_use_names_its_cause(action, kind, words):
    with pytest.raises(kind, match=words):
        action()


def test_the_decorator_saves_calls():
    calls = []

    @kwik.surrogate("kernel", **SMOOTH)
    def slow(a, b=0.5):
        """Slow."""
        calls.append(a)
        return bump(a, b)

    assert max(abs(slow(b=b, a=a) - bump(a, b)) for a, b in square(2000)) <= 0.05
    assert slow(0.5) == pytest.approx(bump(0.5, 0.5), abs=0.05)
    assert len(calls) == slow.result().oracle_calls <= 30
    assert (slow.__name__, slow.__doc__) == ("slow", "Slow.")


def test_the_decorator_notices_a_false_assumption_and_a_longer_array():
    curved = kwik.surrogate("linear", spot_check=5, seed=0)(lambda x: 9 * (x @ x))
    with pytest.raises(kwik.ContradictionError):
        for x in square(100):
            curved(x)
    with pytest.raises(kwik.UsageError, match="inputs are"):
        curved(np.ones(3))


@kwik.surrogate("memorize")
def length(text):
    return length(text[1:]) if text == "again" else len(str(text)) if text else (0, 0)


def test_the_decorator_never_confuses_two_arguments():
    assert [length(text) for text in ("a", "a ", "1.0", 1, "a ")] == [1, 2, 3, 1, 2]
    assert length.result().oracle_calls == 4
    assert pickle.loads(pickle.dumps(length)) is length
    for text, words in [("", "remembers numbers"), ("again", "cannot call"), ({1}, "not a set")]:
        with pytest.raises(kwik.Error, match=words):
            length(text)


def test_a_surrogate_reads_a_row_by_name_and_stops_for_good_at_a_contradiction():
    @kwik.surrogate("linear", spot_check=1)
    def price(row):
        return 2 * row["a"] + row["b"] + 100 * (row["a"] > 5)

    for a, b in [(1, 0), (0, 1)]:
        price(pd.Series({"a": a, "b": b}))
    assert price(pd.Series({"b": 3, "a": 1})) == pytest.approx(5)
    for a in (9, 1):
        with pytest.raises(kwik.ContradictionError):
            price(pd.Series({"a": a, "b": 0}))
