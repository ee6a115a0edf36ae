import functools
import inspect
import re
import subprocess
import sys

import numpy as np
import pytest

import kwiklearn as kwik

LOG = {"state": [0], "action": [0], "reward": [1], "next_state": [0], "terminal": [1]}
JOBS = {
    "run": (kwik.run, "chain", {"steps": 50}),
    "solve": (kwik.solve, "chain", {}),
    "export": (kwik.export, "chain", {}),
    "evaluate": (kwik.evaluate, "logged", {"log": LOG, "reward_range": (0, 1)}),
    "certify": (kwik.certify, LOG, {"states": 1, "actions": [0], "reward_range": (0, 1)}),
}
LOOP = []
LOOP.append(LOOP)
AWKWARD = [-1, 0, 0.5, np.nan, np.inf, 10**30, "", "\ud800", (), (2, 1), {}, object(), LOOP]


def help_of(*words):
    line = [sys.executable, "-m", "kwiklearn", *words, "--help"]
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout


def commands(*words):
    listed = help_of(*words).partition("Commands:\n")[2].partition("\n\n")[0]
    names = set(re.findall(r"^  (\S+)", listed, re.MULTILINE)) - {"help", "demo", "completions"}
    return [found for name in sorted(names) for found in commands(*words, name)] or [words]


@pytest.mark.parametrize("words", commands(), ids=" ".join)
def test_every_flag_is_a_typed_keyword(words):
    flags = re.findall(r"^ {2,6}(?:-\w, )?--([\w-]+)", help_of(*words), re.MULTILINE)
    keywords = inspect.signature(functools.reduce(getattr, words, kwik)).parameters
    # A flag that is repeated is one mapping in Python.
    flags = ["constraints" if flag == "constraint" else flag for flag in flags]
    assert {flag.replace("-", "_") for flag in flags} - set(keywords) == {"json", "help"}


def test_help_explains_each_keyword_as_python_spells_it():
    text = " ".join(kwik.run.__doc__.split())
    assert "known_after: R-max: a pair is known after this many tries" in text
    assert "1 with `deterministic`" in text
    assert "folds: Folds of the cross-validation [default: 5]" in kwik.reward.compare.__doc__
    assert "--" not in text.replace("--------", "")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", JOBS)
def test_every_keyword_is_read_and_no_value_panics(name):
    job, first, needed = JOBS[name]
    for keyword in list(inspect.signature(job).parameters)[1:]:
        for value in AWKWARD:
            try:
                job(first, **needed | {keyword: value})
            except (kwik.Error, OSError, MemoryError, UnicodeError) as error:
                assert "\u2063" not in str(error)
                assert "--" not in str(error)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gamma": 2}, "gamma.* not 2"),
        ({"steps": -1}, "`steps=-1`.*whole number"),
        ({"steps": "many"}, "`steps='many'`"),
        ({"runs": 0}, "`runs=0`.*above 0"),
        ({"epsilon": np.nan}, "`epsilon=nan`"),
        ({"agent": "greedy"}, "`agent='greedy'`.*`interval`"),
        ({"reward_range": (1, 0)}, r"`reward_range=\(1, 0\)`"),
        ({"deterministic": "no"}, "`deterministic='no'`"),
        ({"threads": 0}, "`threads=0`"),
        ({"encoding": "runes"}, "`encoding='runes'`"),
        ({"runs": 2, "log": "log.csv"}, "`log` needs a single run; leave out `runs`"),
    ],
)
def test_an_error_names_the_keyword(options, words):
    with pytest.raises(kwik.UsageError, match=words):
        kwik.run("chain", **options)


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="unexpected keyword argument 'epsilom'"):
        kwik.run("chain", epsilom=1)


def test_numpy_values_and_none_are_plain_values():
    options = {"steps": np.float64(1e2), "reward_range": np.array([0, 10]), "gamma": None}
    assert kwik.run("chain", **options).upper == kwik.run("chain", steps=100).upper


def test_too_much_memory_is_refused_beforehand():
    with pytest.raises(MemoryError, match="`max_memory`"):
        kwik.solve("grid:300", max_memory="1MB")


def test_numpy_is_the_only_import():
    script = "import sys, kwiklearn; kwiklearn.solve('chain'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not {"gymnasium", "pandas", "polars", "scipy", "typing_extensions"} & {
        *done.stdout.split()
    }
