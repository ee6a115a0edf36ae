"""Paths, data frames and dicts of columns, as the tables that jobs read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError
from ._labels import label


class DataFrame(Protocol):
    """A pandas or polars data frame."""

    @property
    def columns(self) -> Any: ...

    def __getitem__(self, name: Any, /) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Path | DataFrame | Mapping[str, Any] | NDArray[np.void]
"""A table: the path of a file, a data frame, a dict of columns, or a structured array."""


class Coded:
    """A column as labels, with the work and the memory of each distinct value spent once."""

    def __init__(self, values: Iterable[Any], missing: NDArray[np.bool_] | None) -> None:
        try:
            places = _Places()
            self.codes = np.fromiter(map(places.__getitem__, values), np.uint32)
            self.labels = [*map(label, places)]
        except TypeError:  # Some value is not hashable.
            self.labels = [*map(label, values)]
            self.codes = np.arange(len(self.labels), dtype=np.uint32)
        if missing is not None:
            self.codes[np.flatnonzero(missing)] = len(self.labels)

    def __len__(self) -> int:
        return len(self.codes)


class _Places(dict[Any, int]):
    def __missing__(self, value: Any) -> int:
        return self.setdefault(value, len(self))


Cells: TypeAlias = NDArray[np.float64] | NDArray[np.int64] | Coded


def table(data: Data, name: str) -> str | dict[str, Any]:
    """`data` as the native module takes it. Messages call it by the argument's `name`."""
    if isinstance(data, (str, os.PathLike)):
        # Text that can be no path raises here, as it would in `open`.
        return os.fsdecode(os.fsencode(data))
    if not (is_frame(data) or isinstance(data, Mapping)):
        raise UsageError(
            f"`{name}` must be a path, a data frame or a dict of columns, not {type(data).__name__}"
        )
    columns = [(str(key), _cells(column, f"`{name}`: `{key}`")) for key, column in _columns(data)]
    return {"name": f"`{name}`", "columns": columns}


def tables(data: Any, name: str) -> list[str | dict[str, Any]]:
    """As `table`, for one table or a list of them."""
    if isinstance(data, (list, tuple)):
        return [table(item, f"{name}[{index}]") for index, item in enumerate(data)]
    return [table(data, name)]


def is_frame(value: object) -> bool:
    """Whether `value` is a table in memory. A dict is one if all that it holds are columns."""
    if isinstance(value, Mapping):
        return bool(value) and all(isinstance(k, str) and _is_column(v) for k, v in value.items())
    if isinstance(value, np.ndarray):
        return value.dtype.names is not None
    return hasattr(type(value), "columns")


def _is_column(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, (str, bytes, Mapping))


def _columns(data: Any) -> list[tuple[Any, Any]]:
    if isinstance(data, np.ndarray):
        return [(name, data[name]) for name in data.dtype.names or ()]
    if hasattr(type(data), "collect"):
        data = data.collect()
    if hasattr(data, "iter_columns"):
        return [(column.name, column) for column in data.iter_columns()]
    if not hasattr(data, "items"):
        raise UsageError(f"cannot read a {type(data).__name__}; pass a dict of its columns")
    # A named index of pandas holds data, as after `set_index` or `groupby`.
    levels = [] if isinstance(data, Mapping) else data.index.names
    named = [name for name in levels if name is not None and name not in data.columns]
    return [(name, data.index.get_level_values(name)) for name in named] + list(data.items())


def _cells(column: Any, place: str) -> Cells:
    if not _is_column(column) or getattr(column, "ndim", 1) == 0:
        raise UsageError(f"{place} must be a column of values, not {type(column).__name__}")
    missing = _missing(column)
    if hasattr(column, "dtype") and (array := np.asarray(column)).ndim == 1:
        has_gaps = missing is not None and missing.any()
        # Whole numbers with gaps arrive as floats, which would merge long identifiers.
        if array.dtype.kind == "f" and not (has_gaps and (np.abs(array) >= 2**53).any()):
            numbers = np.require(array, np.float64, ["C", "A", "E"])
            return np.where(missing, np.nan, numbers) if has_gaps else numbers
        if np.can_cast(array.dtype, np.int64) and not has_gaps:
            return np.require(array, np.int64, ["C", "A", "E"])
    return Coded(column.to_list() if hasattr(column, "to_list") else column, missing)


def _missing(column: Any) -> Any:
    """Where a series or a masked array says that it has no value."""
    if np.ma.isMaskedArray(column):
        return np.ma.getmaskarray(column)
    find = getattr(column, "isna", None) or getattr(column, "is_null", None)
    return np.asarray(find()) if find else None
