"""The reward jobs that are one call each."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from .. import _native
from .._call import calling
from .._environments import Env, calling_in
from .._errors import UsageError
from .._frames import Data, Path, table
from .._keywords import keywords
from .._options import CompareOptions, FitOptions, IrlOptions, PosteriorOptions, PredictOptions
from ._results import Comparison, Fit, IrlFit, Posterior, Prediction, RewardModel

if TYPE_CHECKING:
    from typing_extensions import Unpack


@keywords(FitOptions)
def fit(choices: Data, **options: Unpack[FitOptions]) -> Fit:
    """Estimates the reward's weights, with standard errors.

    `choices` has a row an option: `situation`, `option`, `chosen`, then features. The default
    model is Boltzmann, the conditional logit, unless the choices clearly favour LESS.
    Pairs, as `left`, `right` and `winner`, also give a `ranking`.
    """
    with calling("kwik.reward.fit", options, choices) as call:
        return Fit(_native.reward_fit(call, table(choices, "choices")))


@keywords(PosteriorOptions)
def posterior(
    choices: Data, *, resume: Posterior | Path | None = None, **options: Unpack[PosteriorOptions]
) -> Posterior:
    """Weighs candidate rewards. To go on from an earlier posterior, give only the new choices."""
    earlier = None if resume is None else _model(resume, "resume")
    with calling("kwik.reward.posterior", options, choices) as call:
        return Posterior(_native.reward_posterior(call, table(choices, "choices"), earlier))


@keywords(CompareOptions)
def compare(choices: Data, **options: Unpack[CompareOptions]) -> Comparison:
    """Fits both Boltzmann and LESS, and says which predicts held-out choices better."""
    with calling("kwik.reward.compare", options, choices) as call:
        return Comparison(_native.reward_compare(call, table(choices, "choices")))


@keywords(PredictOptions)
def predict(
    model: Fit | Posterior | Path, offers: Data, **options: Unpack[PredictOptions]
) -> Prediction:
    """Gives each option's probability, and names each situation's best if it is known."""
    with calling("kwik.reward.predict", options, model, offers) as call:
        return Prediction(
            _native.reward_predict(call, _model(model, "model"), table(offers, "offers"))
        )


@keywords(IrlOptions)
def irl(
    demonstrations: Data,
    feature_table: Data,
    *,
    env: Env | None = None,
    **options: Unpack[IrlOptions],
) -> IrlFit:
    """Estimates the reward's weights from demonstrations in a sequential task.

    `demonstrations` has `state` and `action`. `feature_table` has `state`, optionally `action`,
    then features. The table of `env` gives the dynamics, or else the demonstrations do.
    """
    name, arguments = "kwik.reward.irl", (demonstrations, feature_table)
    tables = table(demonstrations, "demonstrations"), table(feature_table, "feature_table")
    if env is None:
        with calling(name, options, *arguments) as call:
            return IrlFit(_native.reward_irl(call, *tables, None))
    with calling_in(env, name, options, *arguments) as (call, given):
        return IrlFit(_native.reward_irl(call, *tables, given))


def _model(model: RewardModel | Path, name: str) -> str:
    if isinstance(model, RewardModel):
        return model._model
    if isinstance(model, (str, os.PathLike)):
        return json.dumps(os.fspath(model))
    raise UsageError(f"`{name}` must be a fit, a posterior or a path, not {type(model).__name__}")
