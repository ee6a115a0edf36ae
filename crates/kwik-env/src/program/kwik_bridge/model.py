"""The table and the start distribution that an environment may carry."""

from typing import Any

from kwik_bridge import RefusalError
from kwik_bridge.actions import Actions
from kwik_bridge.layers import Layers
from kwik_bridge.spaces import States, flatten
from kwik_bridge.unlisted import Unlisted

Outcome = tuple[int, int, int, float, float, bool]


class Model:
    def __init__(self, layers: Layers, states: States | Unlisted, actions: Actions) -> None:
        self.warnings: list[str] = []
        self.outcomes: list[Outcome] = []
        self.start: list[tuple[int, float]] = []
        # Whether some state's dictionary leaves out an action.
        self.has_gaps = False
        if isinstance(states, States) and not states.is_binned:
            if not actions.array:
                self.read_table(*layers.find("P", "step"), states, actions.values)
            self.read_start(*layers.find("initial_state_distrib", "reset"), states)

    def read_table(self, table: Any, changer: str | None, states: States, actions: range) -> None:
        if table is None:
            return
        try:
            rows = table.items() if isinstance(table, dict) else enumerate(table)
            self.outcomes = [
                (states.index(state), index, states.index(to), float(p), float(reward), bool(ends))
                for state, row in rows
                for index, action in enumerate(actions)
                for p, to, reward, ends in self.listed(row, action)
                if p != 0
            ]
        except (TypeError, ValueError, LookupError, RefusalError) as error:
            self.warnings.append(
                "ignoring env.P, as P[state][action] is not always a list of "
                f"(probability, next state, reward, terminated): {error!r}"
            )
        if self.outcomes and changer:
            self.outcomes = []
            self.warnings.append(f"ignoring env.P, as {changer} may change what it says")

    def listed(self, row: Any, action: int) -> Any:
        try:
            return row[action]
        except KeyError:
            self.has_gaps = True
            return []

    def read_start(self, weights: Any, changer: str | None, states: States) -> None:
        if weights is None:
            return
        weights = flatten(weights)
        if changer:
            fault = f"{changer} may change where episodes start"
        elif len(weights) != states.count or not all(isinstance(w, (int, float)) for w in weights):
            fault = f"it is not a list of {states.count} numbers"
        else:
            self.start = [(state, float(w)) for state, w in enumerate(weights) if w != 0]
            return
        self.warnings.append(f"ignoring initial_state_distrib, as {fault}")
