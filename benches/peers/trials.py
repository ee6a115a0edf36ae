"""Rules from trials: their worth beside EconML's policy tree, false claims and real data.

The arguments name the parts to run: `tuned`, `aside`, `nulls` and `real`. `real` needs
KWIK_TRIALS to name a folder with Hillstrom's hillstrom.csv.gz and Open Bandit's obd_men.csv.gz.
"""

import importlib.util
import os
import sys
import time
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import harness
import kwiklearn as kwik
from _trials import FEATURES, SET_ASIDE, TUNED, Problem, draw, people

SEEDS = int(os.environ.get("KWIK_SEEDS", "5"))


def econml_tree(log: pd.DataFrame, fresh: pd.DataFrame) -> tuple[float, Any]:
    """Its time and actions, from all the rows. Its default models are far slower."""
    from econml.policy import DRPolicyTree
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    tree = DRPolicyTree(
        model_regression=HistGradientBoostingRegressor(early_stopping=True, random_state=0),
        model_propensity=make_pipeline(StandardScaler(), LogisticRegression()),
        max_depth=3,
        random_state=0,
    )
    seen, new = (pd.get_dummies(it[FEATURES]).fillna(-1).astype(float) for it in (log, fresh))
    start = time.process_time()
    tree.fit(log.reward, log.action, X=seen)
    return time.process_time() - start, tree.predict(new)


def worth(problems: dict[str, Problem]) -> None:
    has_peer = importlib.util.find_spec("econml") is not None
    for name, problem in problems.items():
        fresh = problem.people(200_000, np.random.default_rng(99))
        chances, rows = problem.chances(fresh), np.arange(len(fresh))
        single = int(chances.mean(axis=0).argmax())
        print(f"{name}: best {chances.max(axis=1).mean():.4f}, arm {chances[:, single].mean():.4f}")
        for size in (20_000, 100_000):
            found = []
            for seed in range(SEEDS):
                log, start = problem.log(size, seed), time.process_time()
                result: Any = kwik.certify(
                    log, improve=True, features=FEATURES, baseline=f"always:{single}"
                )
                row = {"seconds": time.process_time() - start, "leaves": len(result.leaves)}
                row["worth"] = chances[rows, result.candidate.predict(fresh)].mean()
                row["proved"] = max(result.gain.lower, 0)
                if has_peer:
                    row["EconML's seconds"], actions = econml_tree(log, fresh)
                    row["EconML's worth"] = chances[rows, actions].mean()
                found.append(row)
            table = pd.DataFrame(found)
            means = ", ".join(f"{key} {mean:.4g}" for key, mean in table.mean().items())
            least = f"least worth {table.worth.min():.4f}, least proved {table.proved.min():.4f}"
            print(f"  {size} rows: {means}; {least}", flush=True)
            if has_peer:
                ours, theirs = table.seconds.mean(), table["EconML's seconds"].mean()
                work = f"{name}, {size} rows"
                harness.report(work, "EconML", ours=ours, theirs=theirs, target=None)


def null_log(kind: int, random: np.random.Generator) -> tuple[pd.DataFrame, float, float]:
    """A log in which all arms earn alike, with the most and the mean of a reward."""
    size, arms = int(random.choice([200, 1000, 4000])), int(random.integers(2, 6))
    frame, logging = people(size, random), np.ones((size, arms))
    means = np.where(frame.x0 > 0, 0.45, 0.15)[:, None] * logging
    rewards, most = (random.random(means.shape) < means) * 1.0, 1.0
    if kind in (1, 4):
        # Some propensities are below one in a thousand.
        logging = np.exp(np.outer(frame.x0, random.normal(0, 1.5, arms)))
    if kind in (2, 4):
        # The last arm earns the same through rare jackpots.
        rewards[:, -1], most = (random.random(size) < means[:, 0] / 200) * 200, 200
    if kind == 3:
        # It earns a little more but for rare disasters, which a small log may not show.
        rewards = np.where(random.random(means.shape) < 0.002, 0, 1.0)
        rewards[:, 0] = 0.998
        return draw(frame, logging, rewards, random), 1, 0.998
    if kind == 5:
        # A logger that learns: each tenth of the rows favours the arm that has done best.
        parts = [draw(frame[: size // 10], logging[: size // 10], rewards, random)]
        for rows in np.split(np.arange(size), 10)[1:]:
            logging[rows, int(pd.concat(parts).groupby("action").reward.mean().idxmax())] = 10
            parts.append(draw(frame.iloc[rows], logging[rows], rewards[rows], random))
        return pd.concat(parts), most, 0.3
    log = draw(frame, logging, rewards, random)
    if kind == 6:
        # Each person has several rows that are all alike.
        log = log.assign(person=log.index).loc[log.index.repeat(random.integers(1, 6, size))]
    return log, most, 0.3


def nulls(logs: int = 1000) -> None:
    counts = Counter[str]()
    for seed in range(logs):
        log, most, mean = null_log(seed % 7, np.random.default_rng(seed))
        options: Any = {"features": FEATURES[:5], "reward_range": (0, most)}
        options["baseline"] = "always:0" if seed % 2 else "logged"
        found = kwik.certify(log, improve=True, actions=range(log.action.max() + 1), **options)
        given: Any = kwik.evaluate("uniform", log=log, **options)
        counts["claim a gain"] += bool(found.better)
        counts["refute an assumption"] += bool(found.refuted)
        if not given.refuted:
            is_right = given.lower <= mean <= given.upper and given.better is None
            counts["give a wrong bound for the uniform policy"] += not is_right
            counts["give it an estimate"] += (likely := given.approximate) is not None
            is_missed = bool(likely and not likely[0] <= mean <= likely[1])
            counts[f"of kind {seed % 7} miss with that interval"] += is_missed
    print(
        f"Of {logs} logs where no rule is better:",
        *(f"{n} {it}" for it, n in counts.items()),
        sep="\n  ",
    )
    if counts["claim a gain"] > 0.05 * logs:
        sys.exit("more false claims than delta allows")


def real() -> None:
    if "KWIK_TRIALS" not in os.environ:
        print("skipped: KWIK_TRIALS names no folder of real trials")
        return
    folder = Path(os.environ["KWIK_TRIALS"])
    features = "recency,history_segment,history,mens,womens,zip_code,newbie,channel"
    mail = harness.kwik(
        *("certify", folder / "hillstrom.csv.gz", "--improve", "--features", features),
        *("--column", "reward=visit", "--logged-policy", "uniform"),
    )
    print(f"Hillstrom: {mail['candidate']['tree']} gains {mail['gain']}; the target is 0.03")
    # Each log has a split of its own, so leaving out one row shows the luck of the split.
    whole = pd.read_csv(folder / "hillstrom.csv.gz").rename(columns={"visit": "reward"})
    options: Any = {"improve": True, "features": features, "logged_policy": "uniform"}
    gains = [kwik.certify(whole.drop(index=row), **options).gain.lower for row in range(15)]
    print("  with other splits:", *(f"{gain:.4f}" for gain in sorted(gains)))
    clicks = harness.kwik(
        *("evaluate", "uniform", "--log", folder / "obd_men.csv.gz"),
        *("--column", "action=item_id", "--column", "reward=click"),
    )
    figures = {key: clicks[key] for key in ("value", "approximate", "lower", "upper")}
    print(f"Open Bandit, where the uniform policy earned 0.0046: {figures}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"tuned": lambda: worth(TUNED), "aside": lambda: worth(SET_ASIDE)}
    parts |= {"nulls": nulls, "real": real}
    for part in sys.argv[1:] or parts:
        parts[part]()
