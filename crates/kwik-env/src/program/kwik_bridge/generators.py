"""Makes every random generator of an environment depend on the seed that `reset` is given.

One that does not would repeat its draws in each copy of the environment and after resuming, and
the repeats would count as new evidence.
"""

import gc
import hashlib
import importlib
import json
import random
import sys
import threading
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kwik_bridge.code import closure_of, globals_of, is_library, lines_of, members, module_of

KINDS = (np.random.BitGenerator, np.random.RandomState, random.Random)
# The generator behind the functions of each of these modules.
GLOBALS = {
    "random": vars(random)["_inst"],
    "numpy.random": importlib.import_module("numpy.random.mtrand")._rand,
}
# Objects of these packages lead to the whole process, and to nothing of the task.
PLUMBING = {"_pytest", "asyncio", "concurrent", "distributed", "logging", "threading"}


class Found(NamedTuple):
    generator: Any
    # Whether it belongs to a module or a class, so that copies of the environment share it.
    is_shared: bool


def find(env: Any) -> list[Found]:
    """The generators that the environment's data or code leads to, in an order that repeats."""
    found: dict[int, Found] = {}
    seen: dict[tuple[int, bool], Any] = {}
    waiting = [(env, False)]
    while waiting:
        item, is_shared = waiting.pop()
        if (id(item), is_shared) in seen:
            continue
        seen[id(item), is_shared] = item
        if not issubclass(type(item), KINDS):
            held, named = parts_of(item)
            waiting += [(part, is_shared) for part in held] + [(part, True) for part in named]
        elif not isinstance(item, random.SystemRandom):
            is_shared = is_shared or (id(item), True) in seen or item in GLOBALS.values()
            found[id(item)] = Found(item, is_shared)
    return [*found.values()]


def parts_of(item: Any) -> tuple[list[Any], list[Any]]:
    """What an object holds, and what it shares with others by name."""
    kind = type(item)
    if kind is np.random.Generator:
        return [item.bit_generator], []
    if issubclass(kind, np.ndarray):
        return ([*item.flat] if item.dtype == object else []), []
    if issubclass(kind, type):
        return [], [member for _, member in members(item)]
    if issubclass(kind, types.ModuleType):
        if is_library(item.__name__):
            return [], [GLOBALS.get(item.__name__)]
        return [], [it for it in vars(item).values() if not isinstance(it, types.ModuleType)]
    if kind is types.FunctionType:
        defaults = [item.__defaults__, item.__kwdefaults__, vars(item)]
        lines = [] if is_library(item.__module__) else lines_of(item.__code__)
        named = [value for line in lines for _, value in globals_of(item, line)]
        return [value for _, value in closure_of(item)], defaults + named
    is_namespace = kind is dict and ("__builtins__" in item or "__spec__" in item)
    if is_namespace or module_of(kind).partition(".")[0] in PLUMBING:
        return [], []
    # The collector does not track plain data, however much of it there is.
    parts = gc.get_referents(item)
    return [part for part in parts if gc.is_tracked(part) or type(part) is np.ndarray], []


def state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return generator.getstate() if isinstance(generator, random.Random) else generator.state


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    elif isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.state = state


def fingerprint(generator: Any) -> str:
    return json.dumps(state_of(generator), default=np.ndarray.tolist)


def seeded_like(generator: Any, seed: int) -> Any:
    if isinstance(generator, np.random.RandomState):
        return np.random.RandomState(seeded_like(generator._bit_generator, seed))
    return random.Random(seed) if isinstance(generator, random.Random) else type(generator)(seed)


def has_seed(generator: Any, seed: int) -> bool:
    entropy = getattr(getattr(generator, "_seed_seq", None), "entropy", None)
    return isinstance(entropy, int) and entropy == seed


class Reseeder:
    """Sets generators from a seed alone, quickly enough to do so for every episode."""

    def __init__(self, found: list[Found]) -> None:
        self.generators = [each.generator for each in found]
        self.states = [*map(state_of, self.generators)]
        is_main = threading.current_thread() is threading.main_thread()
        self.torch = (
            getattr(sys.modules.get("torch"), "default_generator", None) if is_main else None
        )
        self.torch_state = self.torch and self.torch.get_state()

    def seed(self, seed: int, purpose: str) -> None:
        for place, generator in enumerate(self.generators):
            digest = hashlib.sha256(f"{purpose} {seed} {place}".encode()).digest()
            number = int.from_bytes(digest, "big")
            if isinstance(generator, random.Random):
                generator.seed(number)
            elif isinstance(getattr(generator, "_bit_generator", None), np.random.MT19937):
                generator.seed(np.frombuffer(digest, "<u4"))
            else:
                set_state(generator, state_of(seeded_like(generator, number)))
        if self.torch is not None:
            self.torch.manual_seed(seed + (1 << 62))

    def give_back(self) -> None:
        for generator, state in zip(self.generators, self.states, strict=True):
            set_state(generator, state)
        if self.torch is not None:
            self.torch.set_state(self.torch_state)


class Generators:
    """Mixes the seed into each generator's state, so that a seed of the user's own still counts.

    In a worker the state of a shared generator depends on what the process played before, so
    there the seed replaces it. So it does in a replication, which may run anywhere.
    """

    def __init__(self, env: Any, is_worker: bool) -> None:
        self.env, self.is_worker = env, is_worker
        self.seed = self.stirred = 0
        self.are_shared = False
        # The fingerprints that the seeded reset left, for as long as later resets leave them too.
        self.first: set[str] = set()
        # Each generator, its state as found, and its fingerprint once seeded.
        self.borrowed: list[tuple[Found, Any, str]] = []
        self.is_replicating = False
        self.reseeder: Reseeder | None = None

    def reset(self, reset: Callable[[int | None], Any], seed: int | None) -> Any:
        if seed is not None and not self.is_replicating:
            return self.begin(reset, seed)
        if seed is not None:
            self.reseeder = self.reseeder or self.survey(reset)
            self.reseeder.seed(seed, "environment")
            self.seed, self.stirred = seed, 0
        result = reset(seed)
        if self.first:
            # A reset that seeds with a constant would give every episode the same draws.
            restarted = [it for it in self.find() if fingerprint(it.generator) in self.first]
            self.first = self.first if restarted else set()
            for found in restarted:
                self.stir(found)
        return result

    def begin(self, reset: Callable[[int | None], Any], seed: int) -> Any:
        """Resets before it seeds, since a first reset may draw the task itself."""
        self.give_back()
        self.seed, self.stirred = seed, 0
        before = {fingerprint(found.generator) for found in self.find()}
        result = reset(seed)
        others = [found for found in self.find() if not has_seed(found.generator, seed)]
        self.first = {fingerprint(found.generator) for found in others}
        for found in others:
            state = state_of(found.generator)
            self.stir(found)
            self.borrowed.append((found, state, fingerprint(found.generator)))
        # Otherwise the start was drawn from a generator that had not been seeded yet.
        return result if self.first <= before else self.reset(reset, None)

    def survey(self, reset: Callable[[int | None], Any]) -> Reseeder:
        """Finds, once for all replications, the generators that `reset` does not seed properly."""
        self.give_back()
        trial, fingerprints = Reseeder(self.find()), []
        for seed in (1, 2):
            trial.seed(seed, "survey")
            reset(seed)
            fingerprints.append({fingerprint(found.generator) for found in self.find()})
        self.first = fingerprints[0] & fingerprints[1]
        trial.give_back()
        return Reseeder([found for found in self.find() if not has_seed(found.generator, 2)])

    def find(self) -> list[Found]:
        found = find(self.env)
        self.are_shared |= any(each.is_shared for each in found)
        if threading.current_thread() is not threading.main_thread():
            return found
        # A library may draw from these on the environment's behalf.
        unnamed = [Found(generator, True) for generator in GLOBALS.values()]
        return found + [each for each in unnamed if each not in found]

    def stir(self, found: Found) -> None:
        own = "" if found.is_shared and self.is_worker else fingerprint(found.generator)
        self.stirred += 1
        digest = hashlib.sha256(f"{self.seed} {self.stirred} {own}".encode()).digest()
        fresh = seeded_like(found.generator, int.from_bytes(digest, "big"))
        set_state(found.generator, state_of(fresh))

    def give_back(self) -> None:
        """Restores what was not drawn from, and what a worker replaced: the user may draw on."""
        for found, state, seeded in self.borrowed:
            if (found.is_shared and self.is_worker) or fingerprint(found.generator) == seeded:
                set_state(found.generator, state)
        if self.reseeder:
            self.reseeder.give_back()
        self.borrowed, self.reseeder = [], None
