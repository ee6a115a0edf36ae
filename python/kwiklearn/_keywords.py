"""Keyword arguments, as the plain values that a job's options are read from."""

from __future__ import annotations

import inspect
import os
import reprlib
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ._errors import UsageError
from ._frames import is_frame
from ._labels import DEEPEST, label

Function = TypeVar("Function", bound=Callable[..., Any])

# These are no tables, though all their values may be sequences.
MAPPINGS = ("env_arg", "constraint", "metric_range")


def keywords(options: type) -> Callable[[Function], Function]:
    """Lists the keys of the TypedDict `options` in a function's signature and documentation."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        listed = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in options.__annotations__
            if name not in signature.parameters
        ]
        vars(function)["__signature__"] = signature.replace(parameters=own + listed)
        entries = [
            textwrap.fill(f"{name}: {hint.__metadata__[0]}", 92, subsequent_indent="    ")
            for name, hint in options.__annotations__.items()
        ]
        own_text = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = "\n".join([own_text, "", "Keywords", "--------", *entries]).lstrip()
        return function

    return decorate


def plain_keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out those that are None, and turns the rest into numbers, text, lists and dicts.

    A table is only named, since its cells go to the job by a quicker way.
    """
    return {
        key: {"table": key} if is_table(key, value) else _plain(value, key)
        for key, value in options.items()
        if value is not None
    }


def is_table(key: str, value: Any) -> bool:
    return key not in MAPPINGS and is_frame(value)


def shown(value: Any) -> str:
    """An argument, briefly, as a report's heading gives it."""
    if isinstance(value, (str, os.PathLike)):
        return repr(os.fspath(value))
    if isinstance(value, (int, float, tuple, list, dict, range)) and not is_frame(value):
        return reprlib.repr(value)
    return f"<{type(value).__name__}>"


def _plain(value: Any, key: str, depth: int = 0) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # 1e6 is how people write a million steps.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 and depth == 0:
        return int(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if depth < DEEPEST and isinstance(value, Mapping):
        return {label(k): _plain(v, key, depth + 1) for k, v in value.items()}
    if depth < DEEPEST and isinstance(value, Iterable) and hasattr(value, "__len__"):
        return tuple(_plain(item, key, depth + 1) for item in value)
    raise UsageError(f"`{key}` cannot take a value of type {type(value).__name__}")
