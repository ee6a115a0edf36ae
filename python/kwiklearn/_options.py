"""The keywords of every job, with their documentation.

`cargo xtask keywords` writes this file from the jobs' options in Rust. Change those, not this.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from ._frames import Data, Path
from ._policy_tables import PolicyTable

Range: TypeAlias = tuple[float, float]
Labels: TypeAlias = int | str | Iterable[Any]
"""One state or action, or a list of them. A state that is a tuple goes in a list."""

# fmt: off


class CommonOptions(TypedDict, total=False):
    threads: Annotated[int | None,
        "Threads to use; results do not depend on it [default: one a core]"]
    encoding: Annotated[str | None,
        "Encoding of tables with no byte-order mark, such as windows-1252 [default: utf-8]"]
    decimal: Annotated[Literal["point", "comma"] | None,
        "Decimal mark of tables, for a file that leaves 1.234 or 1,234 in doubt"]
    max_memory: Annotated[int | str | None,
        "Refuse a model estimated to need more than this, such as 500MB or 8GB [default: three "
        "quarters of the machine's memory]"]
    progress: Annotated[bool | None, "Show progress [default: in terminals and notebooks]"]


class EnvOptions(CommonOptions, total=False):
    python: Annotated[Path | None,
        "The Python that runs gym: environments [default: $KWIK_PYTHON, or python3]"]
    env_arg: Annotated[Mapping[str, Any] | None,
        "An argument for a gym: or exec: environment, such as is_slippery=false"]
    env_timeout: Annotated[float | None,
        "How many seconds a gym: or exec: environment may take over one answer; 0 waits for ever "
        "[default: 60]"]
    reach: Annotated[str | Iterable[str] | None,
        "The goal in a .umb model; of several all must hold, and !LABEL negates"]
    avoid: Annotated[str | Iterable[str] | None,
        "A label of a .umb model that ends an episode in failure"]
    reward_model: Annotated[str | None,
        "Add up these rewards of a .umb model, in place of the chance of reaching the goal"]
    steps_to: Annotated[str | Iterable[str] | None,
        "Count the steps until this goal of a .umb model, which is given as for `reach`"]
    action_bins: Annotated[int | None,
        "Take N evenly spaced values for each number of a Gymnasium Box action [default: 5]"]


class ObjectiveOptions(TypedDict, total=False):
    gamma: Annotated[float | None,
        "The discount. 1, which `horizon` and `reach` imply, adds up the rewards until the "
        "episode ends. So does judging a policy whose episodes end or have a time limit "
        "[default: 0.95]"]
    horizon: Annotated[int | None,
        "Count only the first H rewards; the policy then depends on the step"]
    minimize: Annotated[bool | None, "The rewards are costs, so less is better"]
    return_range: Annotated[Range | None,
        "Declare what any episode can earn from any point on, discounted"]
    rewards: Annotated[Data | None,
        "A known reward (columns state,reward or state,action,reward) in place of the "
        "environment's"]


class StructureOptions(TypedDict, total=False):
    structure: Annotated[Data | None,
        "Declare every outcome that can happen: state, action, next_state, reward, and a "
        "probability where it is known, or a die and a face where pairs share their chances"]
    rolls: Annotated[Data | Iterable[Any] | None,
        "Past draws of the structure's dice: die, face and optionally count"]
    parents: Annotated[Data | None,
        "For states that are tuples, declare what each part depends on: variable, parent"]


class LogOptions(TypedDict, total=False):
    states: Annotated[int | None,
        "How many states there are, seen or not; a file given to `actions` says so itself"]
    actions: Annotated[Labels | Data | None,
        "The actions that every state has, or a CSV file with a state and an action in each row"]
    start: Annotated[Labels | Path | None,
        "The states that episodes start in, all equally likely, or a CSV file of state,weight"]
    count: Annotated[str | None, "The column that says how often each row happened"]
    column: Annotated[Mapping[str, str] | None,
        "What the logs call a column, such as episode=patient"]
    features: Annotated[str | Iterable[str] | None,
        "In a log with one decision a row, the columns that were known before it: numbers or text"]
    logged_policy: Annotated[Any | None,
        "The policy that wrote the logs, in place of a propensity column; with one decision a "
        "row it may be \"uniform\""]


class AgentOptions(EnvOptions, ObjectiveOptions, total=False):
    reward_range: Annotated[Range | None,
        "The least and the greatest reward of one step, which bounds need [default: what the "
        "environment declares]"]
    agent: Annotated[Literal["interval", "rmax", "kernel"] | None,
        "The agent [default: kernel for floats and for vectors that seldom repeat; otherwise "
        "interval]"]
    known_after: Annotated[int | None,
        "R-max: a pair is known after this many tries [default: 20; 1 with `deterministic`]"]
    accuracy: Annotated[float | None,
        "R-max: derive `known_after` from the theory, so that values in the learned model are "
        "this accurate"]
    average: Annotated[bool | None, "Find the long-run reward a step"]
    delta: Annotated[float | None, "The chance that the certificate is wrong [default: 0.05]"]
    epsilon: Annotated[float | None,
        "The width of certificate (upper - lower) to aim for; a run stops when it is reached"]
    deterministic: Annotated[bool | None,
        "Declare that each action in each state has one outcome, so that one try settles it"]
    value_range: Annotated[Range | None,
        "Declare where every policy's value lies in every state, which saves samples"]


class RunOptions(AgentOptions, StructureOptions, total=False):
    bins: Annotated[int | Iterable[int] | None,
        "Cut each continuous observation of a gym: environment into N parts, or N1,N2,..."]
    steps: Annotated[int | None,
        "Steps in all, a resumed run's earlier ones included. On floats the kernel agent takes "
        "10000 [default: 100000; with `epsilon`, until certified]"]
    seed: Annotated[int | None,
        "The seed of the first run; each further run takes the next [default: 0]"]
    runs: Annotated[int | None, "Independent runs, in parallel [default: 1]"]
    workers: Annotated[int | None,
        "Share the steps among this many copies of a slow environment, in rounds"]
    episode_limit: Annotated[int | None,
        "Cut episodes after this many steps [default: none; with `epsilon`, where the rest of an "
        "episode no longer matters]"]
    policy: Annotated[Path | None,
        "Write the policy as CSV: state, action, value, lower, upper. The kernel agent's is "
        "JSON, and so is a rule"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]
    known_support: Annotated[bool | None,
        "Take the possible outcomes and their rewards from the environment's table, never their "
        "chances"]
    log: Annotated[Path | None, "Write every transition as CSV, for `kwik certify`"]
    save: Annotated[Path | None, "Save the run as it goes, at the end and on Ctrl-C"]
    resume: Annotated[Path | None,
        "Go on from a saved run, given the same environment, `env_arg` and `reward_range`; its "
        "other settings are restored, and only `steps`, `epsilon` and `episode_limit` may change"]
    cuts: Annotated[list[list[float] | None] | None, "An earlier result's cuts, in place of `bins`"]
    history: Annotated[bool | None, "Keep the certificates that the report charts [default: True]"]


class CertifyOptions(CommonOptions, ObjectiveOptions, StructureOptions, LogOptions, total=False):
    reward_range: Annotated[Range | None,
        "The least and the greatest reward possible, seen or not; bounds need it, and estimates "
        "do not"]
    choose: Annotated[Literal["safest", "best"] | None,
        "Which policy to certify [default: safest; with no range of rewards, best]"]
    improve: Annotated[bool | None,
        "Look for a policy that is proved better than the logged one; needs episodes, or one "
        "decision a row"]
    baseline: Annotated[Any | None,
        "What a rule from a log with one decision a row must beat, such as always:ACTION "
        "[default: logged]"]
    depth: Annotated[int | None, "The most levels of a rule over `features`, up to 5 [default: 3]"]
    delta: Annotated[float | None, "The chance that the certificate is wrong [default: 0.05]"]
    epsilon: Annotated[float | None,
        "The width of certificate (upper - lower) to aim for; a run stops when it is reached"]
    deterministic: Annotated[bool | None,
        "Declare that each action in each state has one outcome, so that one try settles it"]
    value_range: Annotated[Range | None,
        "Declare where every policy's value lies in every state, which saves samples"]
    policy: Annotated[Path | None,
        "Write the policy as CSV: state, action, value, lower, upper. The kernel agent's is "
        "JSON, and so is a rule"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]
    known_support: Annotated[Path | None,
        "Take the possible outcomes and their rewards from this environment's table, never their "
        "chances"]


class EvaluateOptions(EnvOptions, ObjectiveOptions, LogOptions, total=False):
    average: Annotated[bool | None, "Find the long-run reward a step"]
    reward_range: Annotated[Range | None,
        "The least and the greatest reward possible, seen or not; bounds need it, and estimates "
        "do not"]
    delta: Annotated[float | None, "The chance that any bound is wrong [default: 0.05]"]
    epsilon: Annotated[float | None,
        "Play until the bounds on the policy, and on any gain, are this close; with no bounds, "
        "the approximate intervals"]
    steps: Annotated[int | None,
        "The most steps to play; `episodes` lifts the default [default: 100000; with `epsilon`, "
        "until certified]"]
    episodes: Annotated[int | None,
        "Play each policy for this many episodes or, with `average`, long runs"]
    workers: Annotated[int | None,
        "Share the episodes among this many copies of the environment; the result is the same"]
    seed: Annotated[int | None, "Seeds the environment and a random policy [default: 0]"]
    episode_limit: Annotated[int | None,
        "Cut episodes after this many steps; the bounds allow for whatever would have followed"]
    markov: Annotated[bool | None,
        "Bound from counts even if the logs have propensities: narrower for long episodes, but "
        "it assumes a Markov state"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]


class SelectOptions(EnvOptions, ObjectiveOptions, total=False):
    epsilon: Annotated[float | None,
        "A difference that does not matter: stop once a candidate is this close to the best. "
        "Without it, a tie is never decided"]
    delta: Annotated[float | None, "The chance of a wrong choice [default: 0.05]"]
    metric: Annotated[str | None,
        "The output to make best, of several. In an environment, a key of its info [default: the "
        "reward]"]
    metric_range: Annotated[Mapping[str, Range] | None,
        "The least and the greatest that a metric can be in one replication. With a range for "
        "every metric that is used, the choice is proved"]
    replications: Annotated[int | None,
        "The most replications in all, a resumed selection's earlier ones included [default: "
        "100000, or 1000 for each candidate if that is more]"]
    seed: Annotated[int | None, "Decides the seeds of the replications [default: 0]"]
    workers: Annotated[int | None,
        "Share the replications among this many copies of the simulation; the result is the same"]
    timeout: Annotated[float | None,
        "How many seconds a replication of `simulate` may take; 0 waits for ever [default: 600]"]
    episode_limit: Annotated[int | None,
        "Count only this many steps of an episode. With `average`, the steps in a replication, "
        "which are otherwise 2000, or more if the mean does not settle"]
    resume: Annotated[Path | None,
        "Go on from a saved selection. Its replications count for the candidates that they were "
        "made for"]
    reward_range: Annotated[Range | None, "The least and the greatest reward possible, seen or not"]
    average: Annotated[bool | None, "Find the long-run reward a step"]
    save: Annotated[Path | None,
        "Save every replication as it goes, at the end, on a failure and on Ctrl-C"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]


class SolveOptions(EnvOptions, ObjectiveOptions, total=False):
    start: Annotated[Labels | Path | None,
        "Start in these states, with equal chances [default: the task's start distribution]"]
    worst_start: Annotated[bool | None,
        "Give the value of the worst start, in place of the mean: the least reward, or the "
        "greatest cost or total until a goal"]
    average: Annotated[bool | None, "Find the long-run reward a step"]
    tolerance: Annotated[float | None,
        "Stop once no value can be off by more than this [default: 1e-6]"]
    relative: Annotated[bool | None,
        "Take `tolerance` as a share of the value at the start, and hold only that value to it"]
    iteration_limit: Annotated[int | None,
        "Stop after this many iterations, with the error bound reached by then [default: 100000]"]
    evaluate: Annotated[PolicyTable | None,
        "Value this policy (columns state,action; optionally step and probability) and compare "
        "it with the best"]
    policy: Annotated[Path | None, "Write each state's action and value as CSV"]


class ExportOptions(EnvOptions, total=False):
    start: Annotated[Labels | Path | None,
        "Start in these states, with equal chances [default: the task's start distribution]"]


class LearnerOptions(CommonOptions, total=False):
    target: Annotated[str | None, "The column of labels [default: y]"]
    inputs: Annotated[int | str | Sequence[str] | None,
        "The input columns [default: all others but index and id columns]"]
    by: Annotated[str | None, "Learn a separate target for each value of this column"]
    epsilon: Annotated[float | None, "The largest error allowed in an answer [default: 0.1]"]
    delta: Annotated[float | None,
        "The chance allowed that any answer is further off [default: 0.05]"]
    spot_check: Annotated[int | None,
        "Ask the oracle about one in N answered rows too, at random, and bound the wrong answers "
        "[default: none; 20 for a kernel that tunes itself]"]
    seed: Annotated[int | None, "The seed of the spot checks; without it each run draws its own"]
    no_check: Annotated[bool | None, "Do not test the assumptions or the answers against labels"]
    hoeffding: Annotated[bool | None,
        "For coin: always take Hoeffding's number of flips, and answer their frequency"]
    resume: Annotated[Path | None, "Go on from saved state, with its settings"]
    weight_bound: Annotated[float | None,
        "The most that the norm of the linear weights, the distance learner's point or the "
        "kernel learner's target can be [default: no limit; kernel tunes itself]"]
    input_bound: Annotated[float | None,
        "The most that the norm of a row's inputs can be; for lipschitz, any one input [default: "
        "whatever the rows need]"]
    intercept: Annotated[bool | None,
        "The linear target has a constant term, which counts as a weight"]
    noise: Annotated[float | None,
        "The scale of random noise in a label: a normal standard deviation, or half the width of "
        "the noise's range. For distance and lipschitz, the most that it can be"]
    label_error: Annotated[float | None,
        "The most that a label without noise is off, such as 0.005 if rounded to two decimals"]
    lipschitz: Annotated[float | None,
        "The most that the target changes for each unit of distance between inputs"]
    length_scale: Annotated[float | None,
        "For kernel: a distance between inputs over which the target changes little [default: "
        "one for each input, chosen from the labels]"]
    misspecification: Annotated[float | None,
        "The most that the target differs anywhere from the best function of the class"]
    hypotheses: Annotated[Data | None,
        "For enumerate: a table of the input columns, then a column of outputs for each "
        "hypothesis"]
    faces: Annotated[int | str | Sequence[Any] | None,
        "For dice: the faces, or N for 1 to N [default: the labels in the file]"]
    groups: Annotated[int | None,
        "The most values that the `by` column takes, to share delta out evenly [default: no "
        "limit]"]


class LearnOptions(LearnerOptions, total=False):
    oracle_timeout: Annotated[float | None,
        "Give up on an oracle that takes more seconds than this over one label [default: no "
        "limit]"]
    output: Annotated[Path | None,
        "Write the inputs, predictions and intervals as CSV, in place of printing the predictions"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]
    save: Annotated[Path | None, "Save what was learnt, at the end and on Ctrl-C"]


class ChoiceOptions(CommonOptions, total=False):
    features: Annotated[str | Iterable[str] | None,
        "Columns that the reward depends on; a:b is a product [default: all the others]"]
    similarity: Annotated[str | Iterable[str] | None,
        "Columns that say how alike two options are [default: the features]"]
    categorical: Annotated[str | Iterable[str] | None,
        "Features that hold words or codes: each gets a dummy for every level but the first"]
    situation: Annotated[str | Iterable[str] | None,
        "Column that groups the options on offer together, or several, as in person,task "
        "[default: situation, or else one set]"]
    option: Annotated[str | None,
        "Column that names each option [default: option, or else its number]"]
    available: Annotated[str | None,
        "Column that is 0 where an option was not on offer [default: available, if it holds 0 "
        "and 1]"]
    weight: Annotated[str | None, "Column with each situation's sampling weight"]
    wide: Annotated[str | Iterable[str] | None,
        "The options of a file with one row a situation, as in car,bus or, with their codes, "
        "car=1,bus=2. `chosen` then holds a name or a code. A feature's columns join its name "
        "and an option's, in either order: cost_car or CAR_COST."]
    chosen: Annotated[str | None,
        "Column with how often the option was chosen, or yes and no [default: chosen]"]
    rank: Annotated[str | None,
        "Column with the option's rank, where 1 is best, in place of `chosen`"]
    person: Annotated[str | None,
        "Column with who chose: standard errors are clustered by it, and persons held out whole "
        "[default: person, respondent or the like, if some face several situations]"]
    constants: Annotated[bool | None,
        "Add a constant for each option but the first in sorted order"]
    bandwidth: Annotated[Literal["auto", "kde"] | float | None,
        "Reach of similarity in standard deviations: auto, kde or a number (0: exact duplicates "
        "only). In a fit, auto takes the bandwidth that makes the choices most likely. In a "
        "posterior it is kde, which looks at the options alone. [default: auto]"]


class FitOptions(ChoiceOptions, total=False):
    model: Annotated[Literal["auto", "less", "boltzmann"] | None,
        "The choice model; auto is Boltzmann, unless the choices clearly favour LESS [default: "
        "auto]"]
    prior: Annotated[float | None,
        "Standard deviation of a normal prior on each weight, in the weight's own units"]
    robust: Annotated[bool | None,
        "Standard errors that hold even if the model is wrong (`person` and `weight` imply it)"]
    fit_strength: Annotated[bool | None,
        "Estimate how strongly crowding counts (0 is Boltzmann, 1 is LESS) in place of assuming 1"]
    per: Annotated[str | None,
        "Also give each weight in units of this feature's, as for willingness to pay"]
    delta: Annotated[float | None,
        "Chance that an interval misses its weight, or that any of a ranking misses its rank "
        "[default: 0.05]"]
    save: Annotated[Path | None, "Save the model, for `kwik reward predict`"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]


class PosteriorOptions(ChoiceOptions, total=False):
    model: Annotated[Literal["less", "boltzmann"] | None, "The choice model [default: less]"]
    hypotheses: Annotated[Data | None,
        "Candidate rewards: name, optionally prior, then one weight a feature [default: "
        "generated]"]
    directions: Annotated[int | None, "How many directions of reward to generate [default: 200]"]
    rationality: Annotated[Sequence[float] | None,
        "Lengths to give each generated direction, with features in standard deviations "
        "[default: 0.25,0.5,1,2,4,8]"]
    seed: Annotated[int | None, "Seed of the generated directions [default: 0]"]
    delta: Annotated[float | None, "Chance that the true reward is ruled out [default: 0.05]"]
    save: Annotated[Path | None, "Save the posterior, for `resume` and `kwik reward predict`"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]


class CompareOptions(ChoiceOptions, total=False):
    prior: Annotated[float | None,
        "Standard deviation of a normal prior on each weight, in the weight's own units"]
    robust: Annotated[bool | None,
        "Standard errors that hold even if the model is wrong (`person` and `weight` imply it)"]
    hypotheses: Annotated[Data | None, "Candidate rewards, to compare the posteriors too"]
    folds: Annotated[int | None, "Folds of the cross-validation [default: 5]"]
    seed: Annotated[int | None, "Seed that deals the choices into folds [default: 0]"]
    delta: Annotated[float | None,
        "Chance that an interval misses, or that the true reward is ruled out [default: 0.05]"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]


class PredictOptions(CommonOptions, total=False):
    situation: Annotated[str | Iterable[str] | None,
        "Column that groups the options on offer together, or several; by default the model's"]
    option: Annotated[str | None, "Column that names each option; by default the model's"]
    available: Annotated[str | None,
        "Column that is 0 where an option is not on offer; by default the model's"]
    weight: Annotated[str | None, "Column with each situation's weight in the shares"]
    wide: Annotated[str | Iterable[str] | None,
        "The options of a file with one row a situation, as in car,bus; by default the model's"]
    delta: Annotated[float | None,
        "For a fit, the chance that an interval misses or a named option is not best [default: "
        "0.05]"]
    output: Annotated[Path | None, "Write every row's prediction as CSV"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]


class IrlOptions(EnvOptions, total=False):
    gamma: Annotated[float | None,
        "The demonstrator's discount, from 0 to 1, which `horizon` implies [default: 0.95]"]
    horizon: Annotated[int | None,
        "How many steps the demonstrator plans for; the demonstrations then need step or episode"]
    model: Annotated[Literal["auto", "less", "boltzmann"] | None,
        "How actions with the same features and outcomes count; auto is LESS, unless Boltzmann "
        "fits better [default: auto]"]
    features: Annotated[str | Iterable[str] | None,
        "Columns that the reward depends on [default: all the others]"]
    count: Annotated[str | None, "Column with how many times each row was seen [default: count]"]
    prior: Annotated[float | None,
        "Standard deviation of a normal prior on each weight, in the weight's own units"]
    robust: Annotated[bool | None, "Standard errors that hold even if the model is wrong"]
    delta: Annotated[float | None, "Chance that an interval misses its weight [default: 0.05]"]
    output: Annotated[Path | None, "Write the reward as CSV, for `rewards`"]
    policy: Annotated[Path | None,
        "Write the demonstrator's fitted policy as CSV, with each action's probability"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]


class AskOptions(CommonOptions, total=False):
    answers: Annotated[Data | None,
        "The answers so far: winner and loser, or situation, option and chosen"]
    features: Annotated[str | Iterable[str] | None,
        "Columns that the reward depends on; a:b is a product [default: all the others]"]
    categorical: Annotated[str | Iterable[str] | None,
        "Features that hold words or codes: each gets a dummy for every level but the first"]
    option: Annotated[str | None,
        "Column that names each option [default: option, or else its number]"]
    prior: Annotated[float | None,
        "Standard deviation of a normal prior on each weight, in the weight's own units "
        "[default: the features matter equally, and together spread the rewards by 3]"]
    epsilon: Annotated[float | None,
        "Count an option as best also if no other's reward is more than this above it [default: "
        "0]"]
    delta: Annotated[float | None, "Chance that a named option is not best [default: 0.05]"]
    seed: Annotated[int | None, "Seed of the draws from the posterior [default: 0]"]
    report: Annotated[Path | None, "Write a self-contained page with charts"]
