"""Makes an environment from its name, and serves it on the standard streams."""

import ast
import contextlib
import importlib
import json
import os
import select
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from kwik_bridge import Message, RefusalError
from kwik_bridge.server import Server

# Looks for the next request before sleeping, since waking an idle core can cost ten steps.
LOOKS = 200


def make(name: str, args: Message) -> Any:
    gymnasium = importlib.import_module("gymnasium")
    args = {key: literal(value) for key, value in args.items()}
    where, _, env_id = name.rpartition(":")
    names = vars(import_own(where)) if where else {}
    if hasattr(type(names.get(env_id)), "actions_in") and not args:
        return names[env_id]
    if callable(names.get(env_id)):
        return names[env_id](**args)
    try:
        return gymnasium.make(env_id, **args)
    except gymnasium.error.Error as error:
        if where and isinstance(error, gymnasium.error.NameNotFound):
            kinds = {key: kind for key, kind in names.items() if isinstance(kind, type)}
            own = ", ".join(key for key, kind in kinds.items() if hasattr(kind, "step")) or "none"
            raise RefusalError(f"{where} has no `{env_id}`; its environments: {own}") from error
        raise RefusalError(
            f"{error} (for an environment of your own, use gym:MODULE:ID)"
        ) from error


def import_own(where: str) -> Any:
    if where.endswith(".py"):
        folder, where = os.path.split(where.removesuffix(".py"))
        sys.path.insert(0, folder)
    elif "" not in sys.path:
        sys.path.append("")
    try:
        return importlib.import_module(where)
    except ModuleNotFoundError as error:
        if error.name != where.partition(".")[0]:
            raise
        raise RefusalError(f"{error}; run kwik in its folder, or set PYTHONPATH") from error


def literal(value: Any) -> Any:
    """Reads a tuple, list or dict that was typed as Python and so did not parse as JSON."""
    if isinstance(value, str) and value.startswith(("(", "[", "{")):
        with contextlib.suppress(ValueError, SyntaxError):
            return ast.literal_eval(value)
    return value


def take_pipes() -> tuple[int, int]:
    """Moves the protocol off the standard streams, where even a C library's printing would land."""
    requests, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def requests(pipe: int) -> Iterator[bytes]:
    if sys.platform == "win32":
        yield from os.fdopen(pipe, "rb")
        return
    watcher = select.poll()
    watcher.register(pipe, select.POLLIN)
    for line in os.fdopen(pipe, "rb"):
        yield line
        for _ in range(LOOKS):
            if watcher.poll(0):
                break
            os.sched_yield()


def serve(name: str) -> None:
    request_pipe, reply_pipe = take_pipes()
    replies = os.fdopen(reply_pipe, "wb")

    def send(reply: str) -> None:
        replies.write(reply.encode())
        replies.flush()

    with contextlib.closing(Server(lambda args: make(name, args), is_worker=True)) as server:
        try:
            for line in requests(request_pipe):
                send(server.respond(line))
        except BrokenPipeError:
            # kwik has gone, so there is nobody to tell.
            pass
        except Exception as error:
            traceback.print_exc()
            send(json.dumps({"error": f"{type(error).__name__}: {error}"}) + "\n")
