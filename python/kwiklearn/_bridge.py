"""The modules of the bridge, which the native module carries as source."""

import functools
import importlib
import linecache
import threading
import types
from typing import Any

from . import _native

_LOADING = threading.Lock()


def bridge(module: str) -> Any:
    """A module of the very program that the command runs, so that the two read Gymnasium alike."""
    with _LOADING:
        _load_bridge()
    return importlib.import_module(f"kwik_bridge.{module}")


@functools.cache
def _load_bridge() -> None:
    module, file = types.ModuleType("kwiklearn._bridge_source"), "<kwik's Gymnasium bridge>"
    linecache.cache[file] = (len(_native.BRIDGE), None, _native.BRIDGE.splitlines(True), file)
    exec(compile(_native.BRIDGE, file, "exec"), vars(module))
