"""Learning that knows what it knows: certified policies, KWIK learners and reward inference.

Keyword arguments are the `kwik` command's flags with underscores, and a result's attributes are
the keys of its JSON.
"""

from . import _native, reward
from ._acting import certify, export, run, solve
from ._acting_results import Certificate, Run, Solution
from ._agent import Agent
from ._errors import ContradictionError, Error, InputError, KwikWarning, Note, UsageError
from ._evaluate import Evaluation, evaluate
from ._function_policy import FunctionPolicy
from ._learners.audit import AuditReport, Target, audit
from ._learners.combinators import Bandit, CrossProduct, InputPartition, OutputCombination, Union
from ._learners.learn import LearnResult, learn
from ._learners.learner import Learner
from ._learners.protocol import KwikLearner
from ._learners.surrogate import Surrogate, surrogate
from ._policy import Policy
from ._result import Record, Result
from ._select import Selection, select
from ._simulator import Simulator
from ._structure import Structure
from ._table import Table
from ._trials import Prescription, Rule, predict

__version__: str = _native.VERSION

__all__ = [
    "Agent",
    "AuditReport",
    "Bandit",
    "Certificate",
    "ContradictionError",
    "CrossProduct",
    "Error",
    "Evaluation",
    "FunctionPolicy",
    "InputError",
    "InputPartition",
    "KwikLearner",
    "KwikWarning",
    "LearnResult",
    "Learner",
    "Note",
    "OutputCombination",
    "Policy",
    "Prescription",
    "Record",
    "Result",
    "Rule",
    "Run",
    "Selection",
    "Simulator",
    "Solution",
    "Structure",
    "Surrogate",
    "Table",
    "Target",
    "Union",
    "UsageError",
    "audit",
    "certify",
    "evaluate",
    "export",
    "learn",
    "predict",
    "reward",
    "run",
    "select",
    "solve",
    "surrogate",
]
