"""What surrounds every job: its keywords, its display, and Ctrl-C."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Container, Iterator, Mapping
from typing import Any

from . import _native
from ._display import Display
from ._frames import table
from ._keywords import is_table, plain_keywords, shown


@contextlib.contextmanager
def calling(
    name: str,
    options: Mapping[str, Any],
    *arguments: Any,
    is_silent: bool = False,
    apart: Container[str] = (),
    **defaults: Any,
) -> Iterator[_native.Call]:
    """The call to hand to a native job.

    `arguments`, and the options that are handed over `apart`, serve only for its report's heading.
    """
    given = [f"{key}={shown(value)}" for key, value in options.items() if value is not None]
    command = f"{name}({', '.join([*map(shown, arguments), *given])})"
    own = {key: value for key, value in options.items() if key not in apart}
    keywords = defaults | plain_keywords(own)
    tables = {key: table(value, key) for key, value in own.items() if is_table(key, value)}
    display = Display(keywords.pop("progress", None))
    show = (lambda *_: None) if is_silent else display.show
    call = _native.Call(name, command, keywords, tables, show)
    try:
        with _stopping(call):
            yield call
    finally:
        display.clear()


@contextlib.contextmanager
def _stopping(call: _native.Call) -> Iterator[None]:
    """The first Ctrl-C asks the job for what it has. Any other raises KeyboardInterrupt.

    Raising inside an environment's `step` would lose that step, and so bias the counts.
    """

    is_raised = False

    def interrupt(*_: object) -> None:
        nonlocal is_raised
        if not call.stop():
            is_raised = True
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        # Code that tries one conversion after another may have taken it for a failure.
        if not is_raised:
            raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if is_raised:
        raise KeyboardInterrupt
