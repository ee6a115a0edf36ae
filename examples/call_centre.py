"""One day in a call centre, for `kwik select`. It needs nothing but Python.

Two calls come a minute, for eight hours. A call takes four minutes on average, and a caller hangs
up after waiting six on average. An agent costs 160 a day, and a lost call 5.
"""

import heapq
import json
import random
import sys


def day(agents: int, seed: int) -> dict[str, float]:
    """Each call takes its three draws whatever becomes of it, so all staffings see the same day."""
    rng, free_at = random.Random(seed), [0.0] * agents
    now, calls, lost = rng.expovariate(2), 0, 0
    while now < 480:
        talk, patience = rng.expovariate(1 / 4), rng.expovariate(1 / 6)
        answered = max(now, free_at[0])
        if answered - now <= patience:
            heapq.heapreplace(free_at, answered + talk)
        else:
            lost += 1
        now, calls = now + rng.expovariate(2), calls + 1
    return {"cost": 160 * agents + 5 * lost, "abandoned": lost / calls}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(day(request["candidate"]["agents"], request["seed"])), flush=True)
