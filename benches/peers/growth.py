"""Each command's processor time and peak memory, at a usual size and at ten times that.

Arguments pick the rows whose names hold one of them, such as `learn` or `certify: states`. Each
command is a process of its own on one thread, and reading its input counts.
"""

import sys
from collections.abc import Callable

import harness
from _growing import choices, draws, labelled, log, names, policy, table, trial

Command = list[object]
MOST_SECONDS = 60


def kwik(words: str, *files: object) -> Command:
    """`files` take the places of the words `{}`."""
    rest = iter(files)
    arguments = [next(rest) if word == "{}" else word for word in words.split()]
    return [harness.binary("kwik"), *arguments, "--threads", 1]


def python(code: str) -> Command:
    start = f"import sys; sys.path[0] = {sys.path[0]!r}; import numpy as np, kwiklearn as kwik"
    return [sys.executable, "-c", f"{start}\n{code}"]


def on_log(words: str, *files: object, **sizes: int) -> Command:
    declared = f"--states {sizes.get('states', 100)} --actions {names(sizes.get('actions', 4))}"
    return kwik(f"{words} {{}} {declared} --reward-range 0,1", *files, log(**sizes))


def on_trial(words: str, **sizes: int) -> Command:
    declared = f"--features {names(sizes.get('count', 5), 'x')} --logged-policy uniform"
    return kwik(f"{words} {{}} {declared}", trial(**sizes))


def on_lost_sales(call: str, states: int) -> Command:
    rolls = "np.random.default_rng(0).poisson(5, 1000)"
    return python(f"import _growing\n{call}structure=_growing.lost_sales({states}), rolls={rolls})")


def select(candidates: int, epsilon: float = 0.2) -> Command:
    simulate = f"lambda k, seed: k / {candidates} + np.random.default_rng([k, seed]).normal()"
    return python(f"kwik.select(range({candidates}), simulate={simulate}, epsilon={epsilon})")


NOISY_KERNEL = "learn kernel {} --length-scale 0.7 --weight-bound 5 --noise 0.1"

# A row's name ends with what grows. Then come its usual size, and the command for a size.
ROWS: list[tuple[str, int, Callable[[int], Command]]] = [
    ("solve: states", 10_000, lambda n: kwik("solve {} --gamma 0.99", table(n))),
    ("reward fit: situations", 10_000, lambda n: kwik("reward fit {}", choices(n))),
    ("export: states", 10_000, lambda n: kwik("export {}", table(n))),
    ("run: steps", 200_000, lambda n: kwik(f"run {{}} --steps {n}", table())),
    ("run: states", 10_000, lambda n: kwik("run {}", table(n))),
    ("run: actions", 20, lambda n: kwik("run {}", table(200, n))),
    ("run: successors", 10, lambda n: kwik("run {}", table(200, 4, n))),
    ("run: horizon", 100, lambda n: kwik(f"run {{}} --horizon {n}", table(200))),
    ("run: 1 / (1 - gamma)", 100, lambda n: kwik(f"run {{}} --gamma {1 - 1 / n}", table())),
    ("run --agent rmax: states", 1000, lambda n: kwik("run {} --agent rmax", table(n))),
    ("certify: rows", 100_000, lambda n: on_log("certify", rows=n)),
    ("certify: states", 1000, lambda n: on_log("certify", states=n)),
    ("certify: actions", 20, lambda n: on_log("certify", actions=n)),
    ("certify: horizon", 100, lambda n: on_log(f"certify --horizon {n}")),
    ("certify --improve: rows", 100_000, lambda n: on_log("certify --improve", rows=n)),
    ("certify --improve: states", 1000, lambda n: on_log("certify --improve", states=n)),
    ("certify --improve: actions", 20, lambda n: on_log("certify --improve", actions=n)),
    ("certify --improve: episode length", 500, lambda n: on_log("certify --improve", length=n)),
    ("certify a Structure: states", 2400, lambda n: on_lost_sales("kwik.certify(", n)),
    ("evaluate a log: rows", 100_000, lambda n: on_log("evaluate {} --log", policy(), rows=n)),
    ("evaluate a log: states", 1000, lambda n: on_log("evaluate {} --log", policy(n), states=n)),
    (
        "evaluate: steps",
        10**6,
        lambda n: kwik(f"evaluate {{}} {{}} --steps {n}", policy(1000), table()),
    ),
    ("trial: rows", 20_000, lambda n: on_trial("certify --improve", rows=n)),
    ("trial: features", 10, lambda n: on_trial("certify --improve", count=n)),
    ("trial: arms", 4, lambda n: on_trial("certify --improve", arms=n)),
    ("trial: categories", 100, lambda n: on_trial("certify --improve", categories=n)),
    ("select: candidates", 100, select),
    ("learn linear: rows", 100_000, lambda n: kwik("learn linear {}", labelled("linear", n))),
    ("learn coin: groups", 1000, lambda n: kwik("learn coin {} --by group", draws(groups=n))),
    (
        "learn kernel --noise: rows",
        2000,
        lambda n: kwik(NOISY_KERNEL, labelled("smooth", n, 2, 0.1)),
    ),
]


def measure(command: Command) -> tuple[float, float]:
    """Seconds and megabytes, which are not numbers if the command fails or runs out of time."""
    try:
        seconds, peak, _ = harness.peak_memory(command, MOST_SECONDS)
    except ChildProcessError as error:
        print(error, file=sys.stderr)
        return float("nan"), float("nan")
    return seconds, peak / 1e6


def main() -> None:
    print("| work: what grows | from | seconds | ratio | MB | ratio |\n|---|---|---|---|---|---|")
    for name, size, command in ROWS:
        if any(word in name for word in sys.argv[1:] or [""]):
            (time, peak), (more_time, more_peak) = (measure(command(n)) for n in (size, 10 * size))
            times = f"{time:.2f}, {more_time:.2f} | {more_time / time:.1f}"
            peaks = f"{peak:.0f}, {more_peak:.0f} | {more_peak / peak:.1f}"
            print(f"| {name} | {size:,} | {times} | {peaks} |", flush=True)


if __name__ == "__main__":
    main()
