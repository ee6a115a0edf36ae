"""A worker's side of a round: its copy of the environment, its process and its failures."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib
import importlib.util
import io
import multiprocessing
import os
import pickle
import platform
import random
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ._errors import Error, UsageError

WATCH_SECONDS = 0.5

# Threads take turns at making environments, as that imports modules and may redefine classes.
# One whose environment draws from a generator that they share keeps its turn for the whole round.
_turn = threading.Lock()


def _renew_turn() -> None:
    global _turn
    _turn = threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_renew_turn)


class Part(NamedTuple):
    """A worker's side of a job.

    It gets the `arguments`, the options, an assignment, and a function that ends its turn.
    """

    function: Callable[..., str]
    arguments: tuple[Any, ...]
    # What a message calls the arguments.
    name: str = "the simulation or a candidate"


def pack(part: Part, options: Mapping[str, Any]) -> bytes:
    """Each round gets a copy, so no two workers share an environment, even on threads."""
    try:
        return _dumps((part, dict(options), _process()))
    except (TypeError, AttributeError, ValueError, pickle.PicklingError) as error:
        raise UsageError(
            f"{part.name} cannot be sent to workers ({error}); pass a function that makes it"
        ) from error


def play(task: bytes, assignment: str, attempt: str) -> str | Failure:
    """`attempt` is unique, or Dask would answer a second try with the first one's failure."""
    try:
        with contextlib.ExitStack() as turn:
            turn.enter_context(_turn)
            part, options, origin = pickle.loads(task)
            if origin != _process():
                _adopt(origin, assignment)
            result: str = part.function(*part.arguments, options, assignment, turn.close)
            return result
    except (Exception, SystemExit) as error:
        return Failure(error)


def prepare_process() -> None:
    """For a process of kwik's own. Ctrl-C is the parent's to answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _end_with_parent(os.getpid())
    if torch := sys.modules.get("torch"):
        # A forked process lacks its parent's threads, and would wait for them for ever.
        torch.set_num_threads(1)


class Failure:
    """An exception on its way back. One that cannot be unpickled would break a whole pool."""

    def __init__(self, error: BaseException) -> None:
        self.text = "".join(traceback.format_exception(error))
        self.summary = f"{type(error).__name__}: {error}"
        self.pickled = b""
        if isinstance(error, Exception):
            with contextlib.suppress(Exception):
                self.pickled = _dumps(error)

    def raise_again(self) -> NoReturn:
        try:
            error = pickle.loads(self.pickled)
        except Exception:
            error = Error(f"the environment raised {self.summary}")
        raise error from Error(f"in a worker:\n{self.text}")


def end_turn_once_seeded(hosted: Any, end_turn: Callable[[], None]) -> None:
    """Only the first reset shows whether it draws from a generator that threads share."""
    server, answer, is_settled = hosted.server, hosted.respond, False

    def respond(request: str) -> Any:
        nonlocal is_settled
        reply = answer(request)
        if not is_settled and request.startswith('{"op":"reset"'):
            is_settled = True
            if not server.generators.are_shared:
                end_turn()
        return reply

    hosted.respond = respond


def _adopt(origin: tuple[str, int], assignment: str) -> None:
    parent = multiprocessing.parent_process()
    if parent and (platform.node(), parent.pid) == origin:
        _end_with_parent(os.getpid())
    # Forked workers would share the global generators' state, from which a constructor may draw.
    seed = hashlib.sha256(assignment.encode()).digest()
    random.seed(seed)
    np.random.seed(list(seed))


@functools.cache
def _end_with_parent(own_id: int) -> None:
    """A parent that is killed cannot end its workers. One watcher serves each `own_id`."""
    parent, first = multiprocessing.parent_process(), os.getppid()

    def watch() -> None:
        # Other forked children may hold open the pipe that would tell of its end.
        while parent and parent.is_alive() and os.getppid() == first:
            parent.join(WATCH_SECONDS)
        os._exit(1)

    if parent:
        threading.Thread(target=watch, daemon=True).start()


def _process() -> tuple[str, int]:
    return platform.node(), os.getpid()


def _dumps(value: Any, holders: tuple[Any, ...] = ()) -> bytes:
    """`holders` are objects that are being taken apart, and are left out."""
    # It comes with Gymnasium and with Dask, and can send a lambda or a notebook's class.
    name = "cloudpickle" if importlib.util.find_spec("cloudpickle") else "pickle"
    base: Any = importlib.import_module(name).Pickler

    def reduce(pickler: Any, item: Any) -> Any:
        if item is _global_generator():
            # A SciPy distribution holds it, and a copy would have a state that no seed fixes.
            return _global_generator, ()
        if any(item is holder for holder in holders):
            return tuple, ()
        if hasattr(type(item), "__setstate__") and "_ezpickle_args" in getattr(
            item, "__dict__", ()
        ):
            # EzPickle would make it anew from its first arguments, and lose every change since.
            kept = {k: v for k, v in vars(item).items() if _can_send(v, (*holders, item))}
            arguments = (type(item), item._ezpickle_args, item._ezpickle_kwargs)
            return _rebuild, arguments, kept, None, None, _update
        return base.reducer_override(pickler, item) if name == "cloudpickle" else NotImplemented

    file = io.BytesIO()
    type("Pickler", (base,), {"reducer_override": reduce})(file).dump(value)
    return file.getvalue()


def _can_send(value: Any, holders: tuple[Any, ...]) -> bool:
    try:
        _dumps(value, holders)
    except Exception:
        # Such as a physics engine, which the constructor makes again.
        return False
    return True


def _global_generator() -> Any:
    return vars(np.random.mtrand)["_rand"]


def _rebuild(kind: type, arguments: Any, keywords: Any) -> Any:
    return kind(*arguments, **keywords)


def _update(env: Any, attributes: dict[str, Any]) -> None:
    vars(env).update(attributes)
