"""A surrogate whose kernel tunes itself."""

import pickle

import numpy as np
import pytest

import kwiklearn as kwik


def test_it_finds_the_scales_of_inputs_in_any_units():
    def function(x):
        return 50 * np.sin(300 * x[0]) + x[1] / 1e5

    points = np.random.default_rng(0).random((800, 4)) * [0.01, 1e6, 1, 0]
    surrogate = kwik.surrogate("kernel", epsilon=0.5, seed=0)(function)
    assert np.allclose([surrogate(x) for x in points], function(points.T), rtol=0, atol=0.5)
    result = surrogate.result()
    assert result.labels < 50
    assert result.oracle_calls == result.labels + result.spot_check.calls
    assert (result.spot_check.every, result.spot_check.most_wrong, result.bound) == (20, 77, None)
    assert surrogate.learner.interval(points[0]) is None
    copy = pickle.loads(pickle.dumps(surrogate.learner))
    assert copy.predict(points[-1]) == surrogate.learner.predict(points[-1])


@pytest.mark.filterwarnings("ignore:3 spot checks")
def test_a_failed_check_gives_the_true_value_and_widens_the_limit():
    def spiked(x):
        return np.sin(x) + 5 * (abs(x - 0.5) < 0.01)

    points = np.concatenate([np.linspace(0, 1, 30), np.linspace(0.495, 0.505, 30)])
    surrogate = kwik.surrogate("kernel", spot_check=3, seed=2)(spiked)
    wrong = sum(abs(surrogate(x) - spiked(x)) > 0.1 for x in points)
    result = surrogate.result()
    checks = result.spot_check
    assert checks.failed > 0
    assert not result.refuted
    assert wrong <= checks.most_wrong
    assert result.oracle_calls + result.calls_saved == len(points)
    assert result.oracle_calls == result.labels + checks.calls - checks.failed
