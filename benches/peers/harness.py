"""What the peer scripts share: running kwik, timing, checking answers and reporting ratios.

`cargo xtask peers` runs the scripts beside this file, with KWIK_BIN_DIR naming the release build.
"""

import atexit
import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

T = TypeVar("T")


def binary(name: str) -> Path:
    """The release build of `kwik`, or of a driver in benches/src/bin."""
    return Path(os.environ["KWIK_BIN_DIR"]).resolve() / name


def driver(name: str, *arguments: object) -> Any:
    """Runs a binary and parses the JSON that it prints."""
    command = [str(word) for word in (binary(name), *arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def kwik(*arguments: object) -> Any:
    """Runs `kwik ... --json`."""
    return driver("kwik", *arguments, "--json")


@functools.cache
def scratch() -> Path:
    """A folder for inputs, removed at exit."""
    folder = tempfile.mkdtemp(prefix="kwik-peers-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def best_of(work: Callable[[], T], repeats: int = 5) -> tuple[float, T]:
    """The shortest time of `work` in seconds, and its result. A first call warms it up."""
    result = work()
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def peak_memory(command: Sequence[object], most_seconds: int = -1) -> tuple[float, int, str]:
    """A command's processor seconds, peak resident bytes and standard output. Unix only."""
    # A child's peak starts at its parent's size, so a small process stands in between.
    measure = (
        "import resource, subprocess, sys\n"
        f"resource.setrlimit(resource.RLIMIT_CPU, ({most_seconds}, {most_seconds}))\n"
        "if status := subprocess.run(sys.argv[1:]).returncode: sys.exit(f'exit status {status}')\n"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print(f'\\n{used.ru_utime + used.ru_stime} {used.ru_maxrss}', end='')\n"
    )
    words = [sys.executable, "-S", "-c", measure, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise ChildProcessError(done.stderr[-1000:])
    output, _, usage = done.stdout.rpartition("\n")
    seconds, peak = usage.split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024), output


def agree(what: str, ours: ArrayLike, theirs: ArrayLike, tolerance: float) -> None:
    """Ends the script unless the two answers are within `tolerance` of each other."""
    one, other = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    if one.shape != other.shape:
        sys.exit(f"{what}: our answer has shape {one.shape} and the peer's {other.shape}")
    gap = float(np.max(np.abs(one - other)))
    if not gap <= tolerance:
        sys.exit(f"{what}: the answers differ by {gap:.3g}, more than {tolerance:.3g}")


def report(work: str, peer: str, *, ours: float, theirs: float, target: float | None) -> None:
    """Prints how many times faster kwik is, and adds that to xtask's closing table."""
    ratio = theirs / ours
    verdict = "" if target is None else f"{target:.3g}x, {'met' if ratio >= target else 'MISSED'}"
    row = f"| {work} | {peer} | {theirs:.3g} s | {ours:.3g} s | {ratio:.3g}x | {verdict} |"
    print(row, flush=True)
    if table := os.environ.get("KWIK_PEERS_TABLE"):
        with open(table, "a", encoding="utf-8") as file:
            print(row, file=file)


def require(module: str) -> None:
    """Ends the script without an error if an optional peer is not installed."""
    if importlib.util.find_spec(module) is None:
        print(f"skipped: {module} is optional; `cargo xtask peers --optional` installs it")
        sys.exit(0)
