"""The settings of an environment: the plain data that stepping it reads and never changes.

They tell whether a resumed run, or a worker, has the task that the run began with.
"""

import contextlib
import functools
import hashlib
import re
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from kwik_bridge.code import Line, closure_of, globals_of, is_library, lines_of, members, module_of
from kwik_bridge.layers import Layers, is_harmless
from kwik_bridge.spaces import is_immutable

ENTRIES = {"step", "reset", "action", "observation", "reward", "__call__"}
TRANSFORMS = {"ActionWrapper", "ObservationWrapper", "RewardWrapper"}
MUTATORS = re.compile(
    r"(add|append|extend|insert|pop|remove|discard|clear|update|setdefault|sort|reverse|rotate"
    r"|fill|put|copyto|shuffle|at)(left|item)?|heap\w+|insort\w*|\w+_update"
)
# Words in the name of something that may differ between two copies of one task.
INCIDENTAL = re.compile(
    r"(?:^|_)(seed|id|uuid|pid|port|host|url|path|file|filename|dir|folder|log|verbose|debug"
    r"|render|warn)(?:_|$)",
    re.IGNORECASE,
)
DEEPEST, MOST_SETTINGS, LONGEST = 4, 500, 40


def settings_of(layers: Layers) -> dict[str, str]:
    """The text of each setting, or its digest, by name."""
    wrappers = [layer for layer in layers.all[:-1] if not is_harmless(layer)]
    seen = {*map(id, layers.all)}
    values = dict(attributes_of(layers.core, "", seen))
    for wrapper in wrappers:
        values.update(attributes_of(wrapper, f"{type(wrapper).__name__}.", seen))
    use = Use([layers.core, *wrappers], values)
    if use.read & {"setattr", "vars", "__dict__"}:
        # Anything at all may be state.
        values.clear()
    kinds = map(type, wrappers)
    changers = [it.__name__ for it in kinds if TRANSFORMS & {base.__name__ for base in it.__mro__}]
    settings = {"wrappers": ", ".join(changers) or "none"}
    for path, value in values.items():
        if len(settings) < MOST_SETTINGS and use.is_setting(path, value):
            with contextlib.suppress(TypeError, RecursionError):
                text = text_of(value)
                settings[path] = text if len(text) <= LONGEST else digest(text.encode())
    return settings


def attributes_of(owner: Any, prefix: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """Those of the objects that it holds are among them, by dotted paths."""
    for name, value in [*members(type(owner)), *getattr(owner, "__dict__", {}).items()]:
        if isinstance(value, types.MemberDescriptorType):
            value = getattr(owner, name, None)
        yield prefix + name, value
        is_own = type(value) is types.SimpleNamespace or not is_library(module_of(type(value)))
        if is_own and id(value) not in seen and prefix.count(".") < DEEPEST:
            seen.add(id(value))
            yield from attributes_of(value, f"{prefix}{name}.", seen)


class Use:
    """How the code that `step` and `reset` lead to uses each name.

    The globals and the closures of that code are added to `values`.
    """

    def __init__(self, layers: list[Any], values: dict[str, Any]) -> None:
        # A base's method may be reached through `super`, so a name has several.
        by_name: dict[str, list[Any]] = {}
        inherited = [member for layer in layers for member in members(type(layer))]
        for path, value in [*values.items(), *inherited]:
            by_name.setdefault(path.rpartition(".")[2], []).append(value)
        self.read = set(ENTRIES)
        waiting = [(name, value) for name in sorted(ENTRIES) for value in by_name.get(name, ())]
        lines: list[tuple[str, set[str], Line]] = []
        seen = set()
        while waiting:
            name, value = waiting.pop()
            function = function_of(value)
            if function is None or function in seen or INCIDENTAL.search(name):
                continue
            seen.add(function)
            outer = dict(closure_of(function))
            for line in lines_of(function.__code__):
                outer.update(globals_of(function, line))
                names = line.attributes | {path[0] for path in line.paths}
                waiting += [(it, each) for it in sorted(names) for each in by_name.pop(it, ())]
                self.read |= names
                lines.append((name, names, line))
            self.read |= outer.keys()
            waiting += outer.items()
            values.update({f"{name}:{key}": each for key, each in outer.items()})
        self.assigned = {name for _, _, line in lines for name in line.assigned}
        # A helper that changes some container may be changing the one that it was handed.
        helpers = {name for name, names, line in lines if mutates(names, line)} - ENTRIES
        changing = [names for _, names, line in lines if mutates(names, line) or names & helpers]
        self.mutated = {name for names in changing for name in names}
        self.captured = {name for function in seen for name in function.__code__.co_freevars}

    def is_setting(self, path: str, value: Any) -> bool:
        *owners, name = re.split("[.:]", path)
        if name not in self.read or self.assigned & {*owners, name} or INCIDENTAL.search(name):
            return False
        if isinstance(value, str):
            return not re.search(r"[/\\]|\.\w", value)
        return (
            value is None
            or is_immutable(value)
            or not (name in self.mutated or name in self.captured)
        )


def mutates(names: set[str], line: Line) -> bool:
    return line.may_mutate or any(map(MUTATORS.fullmatch, names))


def function_of(value: Any) -> types.FunctionType | None:
    """The user's own function behind a method, a property or a decorator."""
    if isinstance(value, property):
        value = value.fget
    elif isinstance(value, functools.partial):
        value = value.func
    elif isinstance(value, (types.MethodType, staticmethod, classmethod)):
        value = value.__func__
    is_own = isinstance(value, types.FunctionType) and not is_library(value.__module__)
    return value if is_own else None


def text_of(value: Any) -> str:
    """Equal data has one text, whatever its types. Anything but plain data is a TypeError."""
    if isinstance(value, np.ndarray) and value.size > 1000 and value.dtype != object:
        return digest(value.tobytes())
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if value is None or isinstance(value, (bool, str, bytes, int, range)):
        return repr(value)
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, (tuple, list)):
        return f"[{', '.join(map(text_of, value))}]"
    if isinstance(value, (set, frozenset, Mapping)):
        items = value.items() if isinstance(value, Mapping) else value
        return f"{{{', '.join(sorted(map(text_of, items)))}}}"
    if module_of(type(value)).startswith("scipy.stats") and hasattr(value, "dist"):
        return f"{value.dist.name}{text_of([*value.args, *value.kwds.items()])}"
    raise TypeError(type(value))


def digest(data: bytes) -> str:
    return f"#{hashlib.sha256(data).hexdigest()[:12]}"
