"""What a job can act in, as the native module takes it."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from . import _native
from ._bridge import bridge
from ._call import calling
from ._errors import UsageError
from ._frames import Data, is_frame, table
from ._table import Table


class GymnasiumEnv(Protocol):
    """A Gymnasium environment, wrapped or not."""

    def reset(self, *, seed: int | None = None) -> Any: ...

    def step(self, action: Any, /) -> Any: ...


Env: TypeAlias = GymnasiumEnv | Callable[..., GymnasiumEnv] | Table | Data
"""A Gymnasium environment or a Simulator, a function that makes one, a table, or any ENV of the
command."""


class Speaker(NamedTuple):
    """Anything else that answers the environment protocol."""

    name: str
    respond: Callable[[str], str]


class Hosted:
    """A Gymnasium environment in this process, behind the bridge that serves `gym:`."""

    def __init__(self, env: Any, is_worker: bool = False) -> None:
        is_made = not callable(env) or (hasattr(env, "step") and not isinstance(env, type))
        self.name = _name(env)
        make = _reusing(env) if is_made else lambda args: env(**args)
        self.server = bridge("server").Server(make, closes=not is_made, is_worker=is_worker)
        self.respond, self.cursor = self.server.respond, self.server.cursor

    @classmethod
    def named(cls, name: str, is_worker: bool = False) -> Hosted:
        """What a `gym:` name would start in a child process."""
        hosted = cls(
            lambda **args: bridge("child").make(name.removeprefix("gym:"), args), is_worker
        )
        hosted.name = name
        return hosted


def is_hosted(env: Env) -> bool:
    return callable(env) or (hasattr(type(env), "step") and hasattr(env, "reset"))


def check_maker(env: Any, options: Mapping[str, Any]) -> None:
    """Refuses a step function or a simulation, given where a maker of environments belongs."""
    try:
        if inspect.isfunction(env) and not options.get("env_arg"):
            inspect.signature(env, follow_wrapped=False).bind()
    except TypeError as error:
        raise UsageError(
            f"`env` cannot make an environment: {error}. Give its arguments in `env_arg`, a step "
            "function to `kwik.Simulator`, or a simulation to `select` as `simulate`"
        ) from None


@contextlib.contextmanager
def calling_in(
    env: Env | Speaker | Hosted,
    name: str,
    options: Mapping[str, Any],
    *arguments: Any,
    **defaults: Any,
) -> Iterator[tuple[_native.Call, Any]]:
    """As `calling`, with `env` as the native job takes it. What is made here is closed here."""
    check_maker(env, options)
    given = _given(env)
    try:
        # The child process of a `gym:` name should see the packages that this one does.
        with calling(name, options, *arguments, python=sys.executable, **defaults) as call:
            yield call, given
    finally:
        if isinstance(given, Hosted):
            given.server.close()


def _given(env: Env | Speaker | Hosted) -> Any:
    if isinstance(env, Table):
        return env._native
    if isinstance(env, (str, Speaker, Hosted)):
        return env
    if is_hosted(env):
        return Hosted(env)
    if isinstance(env, (os.PathLike, Mapping)) or is_frame(env):
        given: Any = env
        return table(given, "env")
    raise UsageError(
        "`env` must be a Gymnasium environment or a function that makes one, a Simulator, a Table, "
        f"a data frame, a path or a name such as 'riverswim', not {type(env).__name__}"
    )


def _reusing(env: Any) -> Callable[[Mapping[str, Any]], Any]:
    def make(args: Mapping[str, Any]) -> Any:
        if args:
            raise UsageError("`env_arg` needs a function that makes the environment, or its name")
        return env

    return make


def _name(env: Any) -> str:
    """A registered environment is called as the command calls it, so that either can resume."""
    if registered := getattr(getattr(env, "spec", None), "id", None):
        return f"gym:{registered}"
    maker = env.func if isinstance(env, functools.partial) else env
    return str(getattr(maker, "__name__", type(getattr(env, "unwrapped", env)).__name__))
