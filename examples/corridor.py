"""A slippery corridor that speaks kwik's protocol: kwik run 'exec:python3 examples/corridor.py'"""

import json
import random
import sys
from typing import Any

LENGTH = 5
SLIP = 0.2


def main() -> None:
    cell = 0
    for line in sys.stdin:
        request = json.loads(line)
        reply: dict[str, Any]
        if request["op"] == "hello":
            reply = {
                "protocol": 1,
                "states": LENGTH,
                "actions": ["left", "right"],
                "reward_range": [0, 1],
                "start": [[0, 1]],
            }
        elif request["op"] == "reset":
            if "seed" in request:
                random.seed(request["seed"])
            cell = 0
            reply = {"state": cell}
        elif request["op"] == "step":
            goes_right = (request["action"] == 1) != (random.random() < SLIP)
            cell = cell + 1 if goes_right else max(cell - 1, 0)
            is_out = cell == LENGTH - 1
            reply = {"next_state": cell, "reward": float(is_out), "terminated": is_out}
        else:
            reply = {"error": f"unknown request {request['op']}"}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
