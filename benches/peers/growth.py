"""Each command's processor time and peak memory, at a usual size and at ten times that.

Arguments pick the rows whose names hold one of them, such as `learn` or `certify: states`. Each
command is a process of its own on one thread, and reading its input counts.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import _growing
import harness
from _growing import (
    choices,
    draws,
    hypotheses,
    labelled,
    log,
    lookups,
    lost_sales,
    names,
    output,
    policy,
    queue,
    star,
    table,
    trial,
)

Command = list[object]
MOST_SECONDS = 60


def kwik(words: str, *files: object) -> Command:
    """`files` take the places of the words `{}`."""
    rest = iter(files)
    arguments = [next(rest) if word == "{}" else word for word in words.split()]
    return [harness.binary("kwik"), *arguments, "--threads", 1]


def python(code: str) -> Command:
    start = f"import sys; sys.path[0] = {sys.path[0]!r}; import _simulators as made"
    return [sys.executable, "-c", f"{start}, numpy as np, kwiklearn as kwik\n{code}"]


def on_log(words: str, *files: object, **sizes: int) -> Command:
    declared = f"--states {sizes.get('states', 100)} --actions {names(sizes.get('actions', 4))}"
    return kwik(f"{words} {{}} {declared} --reward-range 0,1", *files, log(**sizes))


def on_trial(words: str, **sizes: int) -> Command:
    declared = f"--features {names(sizes.get('count', 5), 'x')} --logged-policy uniform"
    return kwik(f"{words} {{}} {declared}", trial(**sizes))


def run(words: str, *sizes: int) -> Command:
    return kwik(f"run {{}} {words}", table(*sizes))


def resumed_run(states: int) -> Command:
    saved = output("--save", "run", table(states), "--steps", 50 * states)
    return [*run(f"--steps {51 * states}", states), "--resume", saved]


def on_kernel_agent(steps: int, numbers: int, actions: int) -> Command:
    return python(f"kwik.run(made.drift({numbers}, {actions}), steps={steps}, horizon=50)")


def on_lost_sales(call: str, states: int) -> Command:
    given = "structure=shop, rolls=np.random.default_rng(0).poisson(5, 1000)"
    return python(f"shop = made.lost_sales({states})\nkwik.{call}{given})")


def on_dice(states: int, faces: int) -> Command:
    step = f"lambda s, a, face: ((s + face // (1 + a)) % {states}, min(face, s + a), False)"
    structure = f"kwik.Structure.from_function({states}, 10, {faces}, {step})"
    return python(f"kwik.certify(structure={structure}, rolls=np.arange(10_000) % {faces})")


def play(words: str, states: int) -> Command:
    return kwik(f"evaluate {{}} {{}} {words}", policy(states), table(states))


def judge(words: str, **sizes: int) -> Command:
    judged = policy(sizes.get("states", 100), sizes.get("actions", 4))
    return on_log(f"evaluate {{}} --baseline logged {words} --log", judged, **sizes)


def predicted(rows: int) -> Command:
    return kwik("predict {} {}", output("--policy", *on_trial(IMPROVE)[1:]), trial(rows))


def select(candidates: int, metrics: int, epsilon: float) -> Command:
    draws = f"np.random.default_rng([k, seed]).normal(k / {candidates}, 1, {metrics})"
    simulate = f"lambda k, seed: {{f'm{{m}}': x for m, x in enumerate({draws})}}"
    options = f"metric='m0', epsilon={epsilon}, save='s', report='r.html'"
    return python(f"kwik.select(range({candidates}), simulate={simulate}, {options})")


def learn(words: str, rows: Path) -> Command:
    return kwik(f"learn {words} {{}}", rows)


def noisy(words: str, target: str, rows: int, count: int = 2) -> Command:
    return learn(f"{words} --noise 0.1", labelled(target, rows, count, 0.1))


def enumerated(words: str, count: int) -> Command:
    return [
        *learn(f"enumerate {words}", lookups(5000, 100)),
        "--hypotheses",
        hypotheses(count, 100),
    ]


def resumed_learner(labels: int) -> Command:
    saved = output("--save", *noisy("linear --epsilon 0.001", "linear", labels)[1:])
    return [*learn("linear", labelled("linear", 10, 2, 0.1)), "--resume", saved]


IMPROVE = "certify --improve"
SHORT_EPISODES = "--horizon 5 --report r.html --episodes"
QUEUE_TOTAL = "solve {} --gamma 1 --relative"
LIPSCHITZ = "lipschitz --lipschitz 3"
KERNEL = "kernel --length-scale 0.7 --weight-bound 5"
MEAN = "mean --by group --noise 0.5 --report r.html --output o.csv"

# A row's name ends with what grows. Then come its usual size, and the command for a size.
ROWS: list[tuple[str, int, Callable[[int], Command]]] = [
    ("solve: states", 10_000, lambda n: kwik("solve {} --gamma 0.99", table(n))),
    ("solve: actions", 40, lambda n: kwik("solve {} --gamma 0.99", table(1000, n))),
    ("solve: successors", 50, lambda n: kwik("solve {} --gamma 0.99", table(1000, 4, n))),
    ("solve: horizon", 2000, lambda n: kwik(f"solve {{}} --horizon {n}", table(1000))),
    ("solve: 1 / (1 - gamma)", 1000, lambda n: kwik(f"solve grid:200 --gamma {1 - 1 / n}")),
    ("solve a grid's total: states", 40_000, lambda n: kwik(f"solve grid:{n**0.5:.0f} --gamma 1")),
    ("solve a queue's total: states", 10_000, lambda n: kwik(QUEUE_TOTAL, queue(n, ends=True))),
    ("solve a queue's average: states", 10_000, lambda n: kwik("solve {} --average", queue(n))),
    ("solve --average: states", 10_000, lambda n: kwik("solve {} --average", table(n))),
    ("export: states", 10_000, lambda n: kwik("export {}", table(n))),
    ("export --structure: states", 2000, lambda n: kwik("export {} --structure", table(n))),
    ("run: steps", 200_000, lambda n: run(f"--steps {n}")),
    ("run: states", 1000, lambda n: run("", n)),
    ("run: actions", 20, lambda n: run("", 200, n)),
    ("run: successors", 10, lambda n: run("", 200, 4, n)),
    ("run: horizon", 100, lambda n: run(f"--horizon {n}", 200)),
    ("run: 1 / (1 - gamma)", 100, lambda n: run(f"--gamma {1 - 1 / n}", 200)),
    ("run: runs", 4, lambda n: run(f"--steps 5000 --runs {n}", 20)),
    ("run: grid cells", 5000, lambda n: kwik(f"run grid:{n**0.5:.0f} --steps {20 * n}")),
    ("run --epsilon: states", 50, lambda n: run("--epsilon 2", n)),
    ("run --average: states", 300, lambda n: run("--average", n)),
    ("run --agent rmax: states", 1000, lambda n: run(f"--agent rmax --steps {100 * n}", n)),
    ("run --known-support: states", 500, lambda n: run("--known-support", n)),
    ("run --known-support: successors", 2000, lambda n: kwik("run {} --known-support", star(n))),
    ("run --report: states", 300, lambda n: run("--report r.html --policy p.csv", n)),
    ("run --save --log: steps", 200_000, lambda n: run(f"--steps {n} --save s --log l", 100)),
    ("run --resume: states", 500, resumed_run),
    (
        "run a Simulator: states",
        500,
        lambda n: python(f"kwik.run(made.ring({n}), steps={20 * n})"),
    ),
    (
        "run a Structure: states",
        2400,
        lambda n: on_lost_sales("run(kwik.Table(made.shop(shop)), ", n),
    ),
    ("run the kernel agent: steps", 200, lambda n: on_kernel_agent(n, 2, 3)),
    ("run the kernel agent: numbers", 3, lambda n: on_kernel_agent(300, n, 3)),
    ("run the kernel agent: actions", 3, lambda n: on_kernel_agent(300, 2, n)),
    ("certify: rows", 100_000, lambda n: on_log("certify", rows=n)),
    ("certify: columns", 100, lambda n: on_log("certify", rows=5000, unread=n)),
    ("certify: states", 1000, lambda n: on_log("certify", states=n)),
    ("certify: actions", 20, lambda n: on_log("certify", actions=n)),
    ("certify: horizon", 100, lambda n: on_log(f"certify --horizon {n}")),
    ("certify: episode length", 5000, lambda n: on_log("certify", length=n)),
    ("certify --report: states", 1000, lambda n: on_log("certify --report r.html", states=n)),
    ("certify --improve: rows", 100_000, lambda n: on_log(IMPROVE, rows=n)),
    ("certify --improve: states", 1000, lambda n: on_log(IMPROVE, states=n)),
    ("certify --improve: actions", 20, lambda n: on_log(IMPROVE, actions=n)),
    ("certify --improve: horizon", 20, lambda n: on_log(f"{IMPROVE} --horizon {n}")),
    ("certify --improve: episode length", 500, lambda n: on_log(IMPROVE, length=n)),
    ("certify a Structure: states", 2400, lambda n: on_lost_sales("certify(", n)),
    ("solve that Structure's table: states", 2400, lambda n: kwik("solve {}", lost_sales(n))),
    ("certify a Structure: faces", 50, lambda n: on_dice(20, n)),
    ("evaluate: steps", 10**6, lambda n: play(f"--steps {n}", 1000)),
    ("evaluate: states", 10_000, lambda n: play("", n)),
    ("evaluate: horizon", 1000, lambda n: play(f"--horizon {n} --episodes 300", 1000)),
    ("evaluate --average: steps", 10**6, lambda n: play(f"--average --steps {n}", 1000)),
    ("evaluate --report: episodes", 50_000, lambda n: play(f"{SHORT_EPISODES} {n}", 1000)),
    ("evaluate --log: rows", 100_000, lambda n: judge("", rows=n)),
    ("evaluate --log: states", 1000, lambda n: judge("", states=n)),
    ("evaluate --log: actions", 20, lambda n: judge("", actions=n)),
    ("evaluate --log: horizon", 50, lambda n: judge(f"--horizon {n}")),
    ("evaluate --log: episode length", 500, lambda n: judge("", length=n)),
    ("evaluate --markov: states", 1000, lambda n: judge("--markov", states=n)),
    (
        "evaluate --markov: 1 / (1 - gamma)",
        100,
        lambda n: judge(f"--markov --gamma {1 - 1 / n}", length=n),
    ),
    ("trial: rows", 20_000, lambda n: on_trial(IMPROVE, rows=n)),
    ("trial: features", 10, lambda n: on_trial(IMPROVE, count=n)),
    ("trial: arms", 20, lambda n: on_trial(IMPROVE, arms=n)),
    ("trial: categories", 500, lambda n: on_trial(IMPROVE, categories=n)),
    ("trial, evaluate: rows", 50_000, lambda n: on_trial("evaluate always:1 --log", rows=n)),
    ("trial, predict: rows", 100_000, predicted),
    ("select: candidates", 100, lambda n: select(n, 1, 0.5)),
    ("select: metrics", 5, lambda n: select(30, n, 0.3)),
    ("select: 1 / epsilon²", 100, lambda n: select(10, 1, n**-0.5)),
    ("learn memorize: inputs", 50_000, lambda n: learn("memorize", lookups(2 * n, n))),
    ("learn enumerate: hypotheses", 1000, lambda n: enumerated("", n)),
    ("learn enumerate --noise: hypotheses", 100, lambda n: enumerated("--noise 0.1", n)),
    ("learn linear: rows", 100_000, lambda n: learn("linear", labelled("linear", n))),
    ("learn linear: inputs", 30, lambda n: learn("linear", labelled("linear", 3000, n))),
    ("learn linear --noise: rows", 100_000, lambda n: noisy("linear", "linear", n)),
    ("learn linear --noise: inputs", 30, lambda n: noisy("linear", "linear", 3000, n)),
    ("learn distance: inputs", 30, lambda n: learn("distance", labelled("distance", 3000, n))),
    ("learn lipschitz: rows", 20_000, lambda n: learn(LIPSCHITZ, labelled("smooth", n, 3))),
    (
        "learn lipschitz: rows of 12 inputs",
        1000,
        lambda n: learn(LIPSCHITZ, labelled("smooth", n, 12)),
    ),
    ("learn a union --noise: rows", 5000, lambda n: noisy(f"linear,{KERNEL}", "smooth", n)),
    ("learn kernel: rows", 2000, lambda n: learn(KERNEL, labelled("smooth", n, 3))),
    ("learn kernel --noise: rows", 2000, lambda n: noisy(KERNEL, "smooth", n)),
    (
        "learn kernel, tuned: noisy rows",
        2000,
        lambda n: learn("kernel", labelled("smooth", n, 2, 0.1)),
    ),
    ("learn kernel, tuned: inputs", 5, lambda n: learn("kernel", labelled("smooth", 2000, n))),
    ("learn coin: groups", 5000, lambda n: learn("coin --by group", draws(groups=n))),
    ("learn dice: faces", 100, lambda n: learn("dice --by group", draws(20_000, n))),
    ("learn mean --report: rows", 100_000, lambda n: learn(MEAN, draws(n))),
    ("learn --resume: labels", 20_000, resumed_learner),
]


def on_choices(job: str, path: Path, flags: str = "") -> Command:
    """`predict` is from a fit to the same table."""
    if job != "predict":
        return kwik(f"reward {job} {{}} {flags}", path)
    model = output("--save", "reward", "fit", path, *flags.split())
    return kwik("reward predict {} {}", model, path)


def reward_rows(job: str) -> list[tuple[str, int, Callable[[int], Command]]]:
    offers, arena = _growing.offers, _growing.arena
    plain, ranked = "--features x0,x1", "--features x0,x1 --rank rank"
    by_kind = "--features x0,kind --categorical kind"
    inputs: list[tuple[str, int, Callable[[int], Path], str]] = [
        ("situations", 2000, choices, ""),
        ("options", 10, lambda n: choices(1000, n), ""),
        ("features", 8, lambda n: choices(2000, 10, n), ""),
        ("categories", 90, lambda n: offers(10_000, 3, categories=n), by_kind),
        ("options with constants", 20, lambda n: offers(2000, n), f"{plain} --constants"),
        ("persons", 500, lambda n: offers(10_000, persons=n), plain),
        ("ranked options", 100, lambda n: offers(50, n), ranked),
        ("pairs", 10_000, lambda n: arena(n, 50), ""),
        ("names in pairs", 100, lambda n: arena(50_000, n), ""),
        ("judges of pairs", 2000, lambda n: arena(50_000, 500, n), ""),
    ]
    return [
        (f"reward {job}: {name}", size, lambda n, m=make, f=flags: on_choices(job, m(n), f))  # type: ignore[misc]
        for name, size, make, flags in inputs
    ]


def ask(options: int = 200, count: int = 8, rows: int = 20) -> Command:
    files = _growing.flats(options, count), _growing.answers(rows, options)
    return kwik("reward ask {} --answers {}", *files)


def irl(
    rows: int = 10_000, states: int = 1000, actions: int = 4, count: int = 5, flags: str = ""
) -> Command:
    files = _growing.moves(rows, states, actions), _growing.terrain(states, count)
    return kwik(f"reward irl {{}} {{}} --env {{}} {flags}", *files, table(states, actions))


ROWS += [row for job in ("fit", "predict", "compare", "posterior") for row in reward_rows(job)]
ROWS += [
    (
        "reward posterior: hypotheses",
        1000,
        lambda n: on_choices("posterior", choices(2000), f"--directions {n}"),
    ),
    ("reward compare: folds", 5, lambda n: on_choices("compare", choices(2000), f"--folds {n}")),
    ("reward ask: options", 2000, ask),
    ("reward ask: features", 8, lambda n: ask(count=n)),
    ("reward ask: answers", 200, lambda n: ask(rows=n)),
    ("reward irl: rows", 100_000, irl),
    ("reward irl: states", 1000, lambda n: irl(states=n)),
    ("reward irl: actions", 4, lambda n: irl(actions=n)),
    ("reward irl: features", 5, lambda n: irl(count=n)),
    ("reward irl: horizon", 20, lambda n: irl(flags=f"--horizon {n}")),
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
    os.environ["KWIK_BIN_DIR"] = str(harness.binary(""))
    os.chdir(harness.scratch())
    print("| work: what grows | from | seconds | ratio | MB | ratio |\n|---|---|---|---|---|---|")
    for name, size, command in ROWS:
        if any(word in name for word in sys.argv[1:] or [""]):
            (time, peak), (more_time, more_peak) = (measure(command(n)) for n in (size, 10 * size))
            times = f"{time:.2f}, {more_time:.2f} | {more_time / time:.1f}"
            peaks = f"{peak:.0f}, {more_peak:.0f} | {more_peak / peak:.1f}"
            print(f"| {name} | {size:,} | {times} | {peaks} |", flush=True)


if __name__ == "__main__":
    main()
