"""What the reward jobs give when nothing but the data is said."""

import math

import numpy as np
import pandas as pd
import pytest

import kwiklearn as kwik


def logit(features, weights, random):
    """Choices drawn from the logit. Each feature has a row a situation and a column an option."""
    situations, options = next(iter(features.values())).shape
    reward = sum(weights[name] * values for name, values in features.items())
    choice = (reward + random.gumbel(size=reward.shape)).argmax(1)
    columns = {name: values.ravel() * 1.0 for name, values in features.items()}
    return pd.DataFrame(
        {
            "situation": np.repeat(range(situations), options),
            "option": np.tile(range(options), situations),
            "chosen": np.eye(options, dtype=int)[choice].ravel(),
            **columns,
        }
    )


def offers(seed=0):
    random = np.random.default_rng(seed)
    features = {"sale": random.random((600, 4)) < 0.3, "size": random.normal(size=(600, 4))}
    return logit(features, {"sale": 0.5, "size": 1}, random)


@pytest.mark.parametrize("one_advert", [False, True])
def test_distinct_options_with_equal_features_each_count(one_advert):
    covered = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        rare, one = random.random((500, 4)) < 0.1, np.eye(4)[random.integers(4, size=500)]
        fit = kwik.reward.fit(logit({"ad": one if one_advert else rare}, {"ad": 0.5}, random))
        covered += fit.weights["ad"].lower <= 0.5 <= fit.weights["ad"].upper
    assert covered >= 17
    assert (fit.model, fit.selection.reason) == ("boltzmann", "default")
    assert "The model is Boltzmann" in repr(fit).splitlines()[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("which", ["sale == 1", "option == 2", "size > 1 and situation < 300"])
@pytest.mark.parametrize("how", ["named", "nameless", "shuffled", "near", "marked"])
def test_copies_leave_the_weights_as_they_were(which, how):
    """Boltzmann absorbs copies of every sale into that weight, and fits as well as LESS."""
    clean = offers()
    copies = pd.concat([clean.query(which)] * 9)
    if how != "marked":
        copies["chosen"] = 0
    if how == "near":
        copies["size"] += np.random.default_rng(1).normal(0, 1e-3, len(copies))
    listed = pd.concat([clean, copies])
    listed = listed if how == "named" else listed.drop(columns="option")
    fit = kwik.reward.fit(listed.sample(frac=1, random_state=0) if how == "shuffled" else listed)
    truth = kwik.reward.fit(clean, model="boltzmann").coefficients
    assert fit.model == "less"
    assert fit.coefficients == pytest.approx(truth, abs=0.05 if how == "near" else 1e-6)


@pytest.mark.parametrize(
    "marks", [{"tie": [0, 1, 0]}, {"Draw": ["", "yes", ""]}, {"result": ["win", "draw", "win"]}]
)
def test_a_tie_is_half_a_win_each(marks):
    pairs = {"winner": [*"aab"], "loser": [*"bba"], "count": [4, 4, 1], **marks}
    assert kwik.reward.fit(pairs).coefficients == pytest.approx([math.log(3 / 6)])


def test_a_wide_row_counts_as_often_as_it_says():
    wide = {"choice": ["a", "b"], "x_a": [1, 1], "x_b": [0, 0], "count": [30, 10]}
    assert kwik.reward.fit(wide, wide=["a", "b"]).coefficients == pytest.approx([math.log(3)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["n", "Freq", "weight", "ties"])
def test_a_column_that_changes_a_row_is_not_passed_over(name):
    pairs = {"winner": ["a", "b"], "loser": ["b", "a"], name: [30, 10]}
    long = offers().assign(**{name: lambda rows: rows.situation % 3})
    for job in [lambda: kwik.reward.fit(pairs), lambda: kwik.reward.fit(long, features="size")]:
        with pytest.raises(kwik.InputError, match=name):
            job()
    long[name] = long["size"].abs()
    assert kwik.reward.fit(long, features="size").choices == 600


@pytest.mark.filterwarnings("ignore")
def test_marks_are_not_taken_for_features_or_left_out_of_demonstrations(examples):
    for name in ["tie", "avail"]:
        with pytest.raises(kwik.InputError, match=name):
            kwik.reward.fit(offers().rename(columns={"sale": name}))
    walks = pd.read_csv(examples / "walks.csv").assign(freq=2)
    with pytest.raises(kwik.InputError, match="freq"):
        kwik.reward.irl(walks, examples / "terrain.csv", env="grid:6")


def test_people_who_choose_again_are_clustered_with_students_intervals():
    rows = offers().assign(respondent=lambda rows: rows.situation % 5)
    fit = kwik.reward.fit(rows)
    size = fit.weights["size"]
    assert fit.std_errors == "person"
    assert (size.upper - size.estimate) / size.std_error == pytest.approx(2.776445, abs=1e-4)


def test_a_demonstrator_who_counts_each_action_is_fitted_so():
    """Leaving by `b` pays ln 2. In the hall, `a` has three copies, and each counts."""
    steps = [("room", "a", 100), ("room", "b", 200), ("hall", "b", 200)]
    steps += [("hall", action, 100) for action in ["a", "a2", "a3"]]
    log = pd.DataFrame(steps, columns=["state", "action", "count"])
    features = log[["state", "action"]].assign(pay=(log.action == "b") * 1)
    fit = kwik.reward.irl(log.assign(next_state="room", terminal=1), features, count="count")
    assert fit.model == "boltzmann"
    assert fit.coefficients == pytest.approx([math.log(2)])


def test_an_arena_in_a_frame_is_ranked_however_its_rows_are_tallied():
    random = np.random.default_rng(0)
    left, step = random.integers(12, size=3000), random.integers(1, 12, 3000)
    right = (left + step) % 12
    lead = (left - right) / 2 + random.logistic(size=3000)
    winner = np.select([lead > 0.5, lead < -0.5], ["model_a", "model_b"], "tie (bothbad)")
    votes = pd.DataFrame({"model_a": left, "model_b": right, "winner": winner, "judge": step})
    fit = kwik.reward.fit(votes)
    ranking = pd.DataFrame(fit.ranking)
    assert (fit.situations, fit.std_errors) == (3000, "person")
    assert (12 - ranking.name.astype(int)).between(ranking.best_rank, ranking.worst_rank).all()
    assert (ranking.worst_rank - ranking.best_rank).max() <= 6
    # Rows with names of their own are not tallied.
    named = kwik.reward.fit(votes.assign(situation=range(3000)))
    pd.testing.assert_frame_equal(pd.DataFrame(named.ranking), ranking)
    assert named.table["std_error"] == pytest.approx(fit.table["std_error"])
