"""Logs with one decision a row: rules, and policies that are functions of a frame."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import calling
from ._errors import UsageError
from ._frames import Data, Path, table
from ._keywords import keywords
from ._labels import label, parse
from ._options import CommonOptions
from ._policy_tables import policy_table
from ._result import Record, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

Tables: TypeAlias = list[str | dict[str, Any]]


class Rule:
    """A tree that gives an action to each row of a table. It prints as `if` and `else`."""

    def __init__(self, saved: str) -> None:
        self._json = saved

    @property
    def features(self) -> list[str]:
        """The columns that it needs."""
        return [feature["name"] for feature in self.to_dict()["features"]]

    @keywords(CommonOptions)
    def predict(self, rows: Data, **options: Unpack[CommonOptions]) -> NDArray[Any]:
        """The action for each row. A blank or a category that a test does not name takes `else`."""
        given = table(rows, "rows")
        if isinstance(given, dict) and given["columns"]:
            # Otherwise a row that is all blank would be skipped.
            given["columns"].insert(0, ("", np.arange(len(given["columns"][0][1]))))
        with calling("Rule.predict", options, rows) as call:
            labels = _native.rule_predict(call, self._json, given)
        actions = {action: parse(action) for action in set(labels)}
        is_numeric = all(isinstance(action, (int, float)) for action in actions.values())
        found = np.fromiter(map(actions.__getitem__, labels), object, len(labels))
        return np.array(found.tolist()) if is_numeric else found

    def save(self, path: Path) -> None:
        """Writes it as JSON, which `load` and the command read."""
        with calling("Rule.save", {}) as call:
            _native.rule_save(call, self._json, os.fspath(path))

    @classmethod
    def load(cls, path: Path) -> Rule:
        """Reads what `save` or `policy=` wrote."""
        with calling("Rule.load", {}) as call:
            return cls(_native.rule_load(call, os.fspath(path)))

    def to_dict(self) -> dict[str, Any]:
        """Its `tree` and its `features`."""
        fields: dict[str, Any] = json.loads(self._json)
        return fields

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return "\n".join(_native.rule_lines(self._json))


@keywords(CommonOptions)
def predict(rule: Rule | Path, rows: Data, **options: Unpack[CommonOptions]) -> NDArray[Any]:
    """The action that a rule, or the file that holds one, gives to each row."""
    return (rule if isinstance(rule, Rule) else Rule.load(rule)).predict(rows, **options)


class Prescription(Result):
    """A rule from a log with one decision a row. Its other attributes are an `Evaluation`'s."""

    lower: float | None
    upper: float | None
    value: float | None
    gain: Record
    better: bool | None
    leaves: list[Record]

    @cached_property
    def policy(self) -> Rule | None:
        """The rule, or None if it was not proved better than the baseline."""
        return self.candidate if self.better else None

    @cached_property
    def candidate(self) -> Rule:
        """The best rule found, proved or not."""
        return Rule(json.dumps(self._fields.candidate))


class _Function:
    """A function of a frame as the native module takes it."""

    def __init__(self, function: Callable[[Any], Any], name: str, log: Any) -> None:
        self.function, self.name, self.log = function, name, log

    def prescribe(
        self, features: list[tuple[str, Any]], lines: NDArray[np.uint64], actions: list[str]
    ) -> Any:
        answers = self.function(self._frame(dict(features), lines.astype(np.int64)))
        if hasattr(type(answers), "columns") or isinstance(answers, Mapping):
            columns = {label(key): answers[key] for key in getattr(answers, "columns", answers)}
        elif np.ndim(answers) == 0:
            columns = {"action": [answers] * len(lines)}
        elif np.ndim(answers) == 1:
            columns = {"action": answers}
        elif np.shape(answers)[1:] == (len(actions),):
            # As scikit-learn orders its classes.
            are_numbers = all(isinstance(parse(action), (int, float)) for action in actions)
            order = sorted(actions, key=float if are_numbers else str)
            columns = dict(zip(order, np.asarray(answers).T, strict=True))
        else:
            raise UsageError(
                f"`{self.name}` must give an action for each row, or a chance for each row and "
                f"each of the {len(actions)} actions, not an array of shape {np.shape(answers)}"
            )
        return table(columns, f"{self.name}(frame)")

    def _frame(self, features: dict[str, Any], lines: NDArray[np.int64]) -> Any:
        """The user's own frame if there is one, so that its columns keep their types."""
        log = self.log.collect() if hasattr(type(self.log), "collect") else self.log
        own = {str(name): name for name in getattr(log, "columns", ())}
        if own and features and own.keys() >= features.keys():
            columns = log[[own[name] for name in features]]
            return columns.iloc[lines] if hasattr(columns, "iloc") else columns[lines]
        library = next(filter(importlib.util.find_spec, ["pandas", "polars"]), None)
        if library is None or isinstance(log, Mapping):
            return Record({name: np.asarray(cells) for name, cells in features.items()})
        blanked = {
            name: [cell or None for cell in cells] if isinstance(cells, list) else cells
            for name, cells in features.items()
        }
        return importlib.import_module(library).DataFrame(blanked)


def ask(
    name: str, policy: Any, logs: tuple[Any, Tables], options: Mapping[str, Any]
) -> _native.BoxedResult | None:
    """Judges `policy`, or with None finds a rule. Returns None if the logs are not a trial's."""
    log, tables = logs
    if not tables:
        return None
    apart = ("baseline", "logged_policy")
    named = {"policy": policy} | {key: options.get(key) for key in apart}
    policies = [_given(given, key, log) for key, given in named.items()]
    header = first = tables[0]
    if isinstance(first, dict):
        header = {**first, "columns": [(column, np.empty(0)) for column, _ in first["columns"]]}
    heading = [log] if policy is None else [policy, log]
    with calling(name, options, *heading, apart=apart) as call:
        return _native.trial(call, policies, header, tables)


def _given(policy: Any, name: str, log: Any) -> Any:
    if policy is None or isinstance(policy, Rule):
        return policy
    if callable(function := getattr(policy, "predict", policy)):
        return _Function(function, name, log)
    return table(policy_table(policy, name), name)
