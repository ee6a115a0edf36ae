"""Step functions, and states that are not listed."""

import dataclasses
import enum
import pickle
import traceback
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import kwiklearn as kwik

RANGE = {"reward_range": (0, 1)}


def climb(height, action, rng):
    """Climbing succeeds with chance 0.8, without end. Cashing in pays from height 3 on."""
    if action == "cash":
        return height, float(height >= 3), True
    return height + (rng.random() < 0.8), 0.0, False


def climbing():
    return kwik.Simulator(climb, start=0, actions=["cash", "climb"])


def climb_value(height):
    return (0.8 * 0.95 / (1 - 0.2 * 0.95)) ** max(3 - height, 0)


@pytest.mark.parametrize("workers", [None, 3])
def test_a_step_function_is_learnt_saved_resumed_and_judged(workers):
    options = {**RANGE, "workers": workers, "executor": workers and ThreadPoolExecutor(1)}
    kwik.run(climbing(), steps=3000, save="run.json", **options)
    result = kwik.run(climbing(), steps=20_000, resume="run.json", policy="policy.csv", **options)
    assert result.lower <= climb_value(0) <= result.upper
    assert result.value == pytest.approx(climb_value(0), abs=0.02)
    assert [result.policy.act(height) for height in range(4)] == ["climb"] * 3 + ["cash"]
    for policy in ["policy.csv", result.policy, result.policy.act]:
        played = kwik.evaluate(policy, climbing(), gamma=0.95, steps=2000, **RANGE)
        assert played.value == pytest.approx(climb_value(0), abs=0.02)


class Move(enum.Enum):
    CASH = "cash"
    CLIMB = "climb"


@dataclasses.dataclass(frozen=True)
class Place:
    height: int


class Rung:
    def __init__(self, height):
        self.height = height

    def __eq__(self, other):
        return self.height == other.height

    def __hash__(self):
        return self.height


FORMS = {
    "nested": lambda height: (("up", height), None, "a, b"),
    "text": lambda height: [1, "1", "(1)", (1,)][min(height, 3)],
    "long": lambda height: 2**70 + height,
    "set": lambda height: frozenset(map(str, range(height))),
    "fraction": lambda height: Fraction(height, 7),
    "dataclass": Place,
    "class": Rung,
    "array": lambda height: np.array([[height], [0]]),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_hashable_state_or_array_serves(form):
    def step(state, action, rng):
        height = next(it for it in range(4) if np.all(form(it) == state))
        height, reward, terminated = climb(height, action.value, rng)
        return form(min(height, 3)), reward, terminated

    simulator = kwik.Simulator(step, start=form(0), actions=Move)
    result = kwik.run(simulator, steps=4000, policy="policy.csv", **RANGE)
    policy = pickle.loads(pickle.dumps(result.policy))
    assert [policy.act(form(it)) for it in range(4)] == [Move.CLIMB] * 3 + [Move.CASH]
    assert len(dict(policy)) == 4
    played = kwik.evaluate("policy.csv", simulator, steps=500, gamma=1, horizon=30, **RANGE)
    assert played.value == 1
    if not isinstance(form(0), np.ndarray):
        mapping = {form(it): Move.CASH if it == 3 else Move.CLIMB for it in range(4)}
        assert kwik.evaluate(mapping, simulator, episodes=5, gamma=1, horizon=30).value == 1


def test_states_read_back_as_themselves():
    states = [(("up", 1), None, "a, b"), "1", (), 0.5, ("é",)]
    simulator = kwik.Simulator(
        lambda state, action, rng: (action, 0, False), start=states[0], actions=states
    )
    assert {*kwik.run(simulator, steps=200, **RANGE).policy.states} == {*states}


def test_states_are_sorted_whatever_order_they_were_met_in():
    simulator = kwik.Simulator(lambda it, *_: (it - 1, it, it == 1), start=11, actions=1)
    result = kwik.run(simulator, steps=500, gamma=0, deterministic=True, reward_range=(0, 11))
    assert result.policy.states == [*range(12)]
    assert result.values[1:] == pytest.approx(range(1, 12))
    assert result.bounds[1:, 0] == pytest.approx(range(1, 12))


def test_an_array_may_be_changed_in_place():
    def step(state, action, rng):
        state[0], reward, terminated = climb(state[0], action, rng)
        return state, reward, terminated

    simulator = kwik.Simulator(step, start=np.zeros(1, int), actions=["cash", "climb"])
    assert kwik.run(simulator, steps=5000, **RANGE).value == pytest.approx(climb_value(0), abs=0.03)


def take(pile, count, rng):
    """Nim against a player who takes one or two at random. Taking the last wins."""
    assert 1 <= count <= min(pile, 2)
    if count == pile:
        return None, 1, True
    pile -= count + rng.integers(1, 3)
    return pile, 0, pile <= 0


@pytest.mark.parametrize("workers", [None, 2])
def test_starts_may_be_random_and_actions_depend_on_the_state(workers):
    def counts(pile):
        return range(1, min(pile, 2) + 1)

    nim = kwik.Simulator(take, start=lambda rng: rng.integers(3, 6), actions=counts)
    options = {"gamma": 1, "horizon": 3, "workers": workers, "return_range": (0, 1), **RANGE}
    kwik.run(nim, steps=1000, save="run.json", **options)
    result = kwik.run(nim, steps=8000, resume="run.json", **options)
    assert result.lower <= (0.5 + 1 + 1) / 3 <= result.upper < result.lower + 0.3
    assert [result.policy.act(pile, 0) for pile in (3, 4, 5)] == [1, 1, 2]


def test_a_state_that_was_never_met_gets_the_most_usual_action():
    def step(state, action, rng):
        return (state + 1) % 5, float(action == ("slow" if state == 0 else "fast")), False

    def from_(start):
        return kwik.Simulator(step, start=start, actions=["slow", "fast"])

    policy = kwik.run(from_(0), steps=2000, deterministic=True, **RANGE).policy
    assert (policy.act(0), policy.act(99), 99 in policy) == ("slow", "fast", False)
    assert kwik.evaluate(policy, from_(99), gamma=1, horizon=3, steps=300, **RANGE).value == 3


def test_fresh_states_are_not_taken_for_repeated_draws():
    simulator = kwik.Simulator(lambda *given: (given[2].random(), 0, True), start=0, actions=1)
    assert len(kwik.run(simulator, steps=600, runs=2, **RANGE).runs) == 2


def test_a_changed_simulator_is_not_resumed():
    def paying(prize):
        return kwik.Simulator(lambda state, action, rng: (0, prize, True), start=0, actions=1)

    kwik.run(paying(0.5), steps=10, save="run.json", **RANGE)
    with pytest.raises(kwik.InputError, match=r"prize` was 0.5 and is now 1"):
        kwik.run(paying(1), steps=20, resume="run.json", **RANGE)


class Room(gymnasium.Env):
    """A view of codes and a mission, as in MiniGrid. The mission names the paying action."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Dict(
        image=spaces.Box(0, 255, (7, 7, 3), np.uint8),
        mission=spaces.Text(20),
        more=spaces.Tuple([spaces.Box(0, np.inf, (1,), int), spaces.Discrete(4)]),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.side, self.code = self.np_random.integers(2, size=2)
        return self.view(), {}

    def view(self):
        image = np.full((7, 7, 3), self.code, np.uint8)
        mission = ["go left, now", "go right"][self.side]
        return {"more": (np.array([10**12]), 3), "mission": mission, "image": image}

    def step(self, action):
        return self.view(), float(action == self.side), True, False, {}


def test_nested_observations_with_text_are_states(command):
    result = kwik.run(Room(), steps=500, policy="policy.csv", **RANGE)
    env = Room()
    assert len(result.policy) == 4
    assert all(env.step(result.policy.act(env.reset(seed=seed)[0]))[1] for seed in range(20))
    name = f"gym:{__file__}:Room"
    played = command("evaluate", "policy.csv", name, "--reward-range=0,1", "--steps=200")
    assert played["value"] == 1
    vector = gymnasium.vector.SyncVectorEnv([Room] * 3, autoreset_mode="SameStep")
    policy = kwik.run(vector, steps=500, **RANGE).policy
    assert dict(policy) == dict(result.policy)
    assert vector.step(policy.act(vector.reset(seed=0)[0]))[1].all()


def test_a_space_too_large_to_list_takes_memory_only_for_what_is_met():
    env = gymnasium.wrappers.TransformObservation(
        gymnasium.make("FrozenLake-v1"), lambda it: np.full(9, it), spaces.MultiDiscrete([16] * 9)
    )
    assert len(kwik.run(env, steps=3000, max_memory="20MB", **RANGE).policy) <= 16


def test_an_image_is_refused():
    env = Room()
    env.observation_space = spaces.Box(0, 255, (84, 84, 3), np.uint8)
    with pytest.raises(kwik.InputError, match="21,168 numbers, as an image does"):
        kwik.run(env, **RANGE)


@pytest.mark.parametrize(
    ("bad", "error", "cause"),
    [
        (lambda: ([1], 0, False), kwik.InputError, "cannot be hashed"),
        (lambda: ((1, float("nan")), 0, False), kwik.InputError, "holds a NaN"),
        (lambda: (np.array([np.nan]), 0, False), kwik.InputError, "holds a NaN"),
        (lambda: (object(), 0, False), kwik.InputError, "equals only itself"),
        (lambda: (0, float("nan"), False), kwik.InputError, "reward is NaN"),
        (lambda: (0, 1), kwik.InputError, r"must return \(next_state, reward, terminated\)"),
        (lambda: (0, 1, {}), kwik.InputError, "must return"),
        (lambda: None, kwik.InputError, "returned None"),
        (lambda: 1 / 0, ZeroDivisionError, "division"),
    ],
)
@pytest.mark.parametrize("agent", [None, "interval"])
def test_bad_input_names_its_cause_and_loses_nothing(bad, error, cause, agent):
    def faulty_step(state, action, rng):
        return bad() if state == 50 else (state + 1, 0, False)

    simulator = kwik.Simulator(faulty_step, start=0, actions=1)
    with pytest.raises(error, match=cause) as raised:
        kwik.run(simulator, save="run.json", agent=agent, **RANGE)
    assert "in faulty_step" in "".join(traceback.format_exception(raised.value))
    resumed = kwik.run(simulator, steps=50, resume="run.json", **RANGE)
    assert (resumed.steps, resumed.episodes, resumed.policy.states) == (50, 1, [*range(51)])


def test_too_many_actions_are_refused_at_once():
    with pytest.raises(kwik.UsageError, match="too many actions"):
        kwik.Simulator(climb, start=0, actions=range(10**12))


def test_states_that_never_repeat_stop_at_the_memory_limit_and_are_saved():
    clock = kwik.Simulator(
        lambda state, action, rng: (f"{state}"[-9:] + str(rng.integers(10**9)), 0, False),
        start="",
        actions=2,
    )
    with pytest.raises(MemoryError, match=r"different states, which repeat too seldom.*5\.?0? MB"):
        kwik.run(clock, steps=10**7, max_memory="5MB", save="run.json", **RANGE)
    assert kwik.run(clock, steps=5000, resume="run.json", **RANGE).steps == 5000
