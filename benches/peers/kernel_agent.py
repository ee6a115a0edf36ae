"""The kernel agent's targets, with no option but the budget. `deep_rl` has the peer's side.

Each run has a process of its own, and its saved policy is scored on episodes that kwik never saw.
"""

import json
import statistics
import sys

import harness
import kwiklearn
from _control import TASKS, score

SEEDS = range(5)
LEARN = """
import json, sys
sys.path.insert(0, sys.argv[1])
import kwiklearn
from _control import TASKS
task = TASKS[sys.argv[2]]
result = kwiklearn.run(task.make(), steps=task.steps, seed=int(sys.argv[3]), policy=sys.argv[4])
print(json.dumps([result.agent, result.value, result.approximate, result.lower]))
"""


def measure(name: str, seed: int) -> tuple[float, float, float]:
    """The policy's score, and the run's seconds and peak megabytes."""
    file = harness.scratch() / "policy.json"
    command = [sys.executable, "-c", LEARN, sys.path[0], name, seed, file]
    seconds, peak, printed = harness.peak_memory(command)
    agent, value, approximate, lower = json.loads(printed)
    policy = kwiklearn.Policy.load(file)
    found = score(TASKS[name], lambda observations: [*map(policy.act, observations)])
    print(
        f"  {name}, seed {seed}: {found:.4g} in {seconds:.0f} s; the {agent} agent said {value} "
        f"within {approximate}, and at least {lower}",
        flush=True,
    )
    return found, seconds, peak / 1e6


if __name__ == "__main__":
    for chosen in sys.argv[1:] or TASKS:
        task = TASKS[chosen]
        scores, times, peaks = zip(*(measure(chosen, seed) for seed in SEEDS), strict=True)
        median = statistics.median(scores)
        verdict = "met" if median >= task.target else "MISSED"
        print(
            f"| {chosen} | {task.steps:,} steps | {task.target}, {verdict} | median {median:.4g} "
            f"| worst {min(scores):.4g} | {statistics.median(times):.0f} s | {max(peaks):.0f} MB |",
            flush=True,
        )
