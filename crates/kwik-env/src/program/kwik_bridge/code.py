"""What the code of an environment refers to, read from its bytecode."""

import dis
import functools
import sys
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

# Their functions and classes hold nothing of a user's task.
LIBRARIES = {*sys.stdlib_module_names, "kwiklearn", "numpy", "pandas", "scipy", "torch"}
GYMNASIUM = ("gymnasium.core", "gymnasium.spaces", "gymnasium.utils")


class Line(NamedTuple):
    """One line of source."""

    attributes: set[str]
    # Each global name or imported module, with the attributes taken from it in turn.
    paths: list[list[str]]
    assigned: set[str]
    # Whether it may change a container in place, or give it a second name.
    may_mutate: bool


def module_of(kind: Any) -> str:
    """A compiled type may have none, as those that SWIG makes for Box2D."""
    return str(getattr(kind, "__module__", "builtins"))


def is_library(module: Any) -> bool:
    name = str(module)
    if name.partition(".")[0] not in LIBRARIES:
        return name.startswith(GYMNASIUM)
    return name != "__main__"


def members(kind: type) -> list[tuple[str, Any]]:
    """The attributes of a class and its bases, the nearest last."""
    bases = [base for base in reversed(kind.__mro__) if not is_library(module_of(base))]
    return [(name, vars(base)[name]) for base in bases for name in sorted(vars(base))]


@functools.lru_cache(maxsize=4096)
def lines_of(code: types.CodeType) -> list[Line]:
    """Those of nested functions are among them."""
    starts, number = dict(dis.findlinestarts(code)), None
    by_line: dict[int | None, list[dis.Instruction]] = {}
    for instruction in dis.get_instructions(code):
        number = starts.get(instruction.offset, number)
        if instruction.opname != "EXTENDED_ARG":
            by_line.setdefault(number, []).append(instruction)
    nested = [each for each in code.co_consts if isinstance(each, types.CodeType)]
    return [*map(read_line, by_line.values()), *(it for each in nested for it in lines_of(each))]


def read_line(instructions: list[dis.Instruction]) -> Line:
    line, last, may_mutate = Line(set(), [], set(), False), "", False
    path: list[str] = []
    for instruction in instructions:
        operation, name = instruction.opname, instruction.argval
        if operation in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
            line.attributes.add(name)
            path.append(name)
        elif operation in ("LOAD_GLOBAL", "IMPORT_NAME"):
            line.paths.append(path := [name])
        else:
            path = []
        if operation in ("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF", "DELETE_ATTR"):
            line.assigned.add(name)
        may_mutate |= operation in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR")
        may_mutate |= operation.startswith("STORE_") and last in ("LOAD_ATTR", "LOAD_GLOBAL")
        last = operation
    return line._replace(may_mutate=may_mutate)


def globals_of(function: types.FunctionType, line: Line) -> Iterator[tuple[str, Any]]:
    """What a line takes from outside its function, through any modules, each with its name."""
    for name, *attributes in line.paths:
        value = function.__globals__.get(name, sys.modules.get(name))
        while attributes and isinstance(value, types.ModuleType):
            name = attributes.pop(0)
            value = vars(value).get(name, sys.modules.get(f"{value.__name__}.{name}"))
        if value is not None and not is_foreign(value, function):
            yield name, value


def is_foreign(value: Any, user: types.FunctionType) -> bool:
    """Whether it is code of another installed package, which may be vast."""
    if isinstance(value, types.ModuleType):
        module = value.__name__
    elif isinstance(value, (type, types.FunctionType)):
        module = module_of(value)
    else:
        return False
    package = module.partition(".")[0]
    if is_library(module) or package == str(user.__module__).partition(".")[0]:
        return False
    return "-packages" in str(getattr(sys.modules.get(package), "__file__", ""))


def closure_of(function: types.FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:
            # The variable has no value yet.
            continue
