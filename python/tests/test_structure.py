from collections import Counter

import gymnasium
import numpy as np
import pandas as pd
import pytest

import kwiklearn as kwik

LAKE = "SFFFFHFHFFFHHFFG"


def slide(cell, action, slip):
    row, column = divmod(cell, 4)
    down, right = [(0, -1), (1, 0), (0, 1), (-1, 0)][(action + slip) % 4]
    reached = 4 * min(max(row + down, 0), 3) + min(max(column + right, 0), 3)
    return reached, float(LAKE[reached] == "G"), LAKE[reached] in "GH"


def lake():
    ice = [cell for cell in range(16) if LAKE[cell] in "SF"]
    return kwik.Structure.from_function(ice, 4, [-1, 0, 1], slide, die="slip")


def test_a_function_and_past_rolls_bracket_the_optimum():
    rolls = np.random.default_rng(0).integers(-1, 2, 100_000)
    results = [
        kwik.certify(structure=lake(), rolls=given)
        for given in (rolls, pd.Series(rolls), pd.DataFrame({"slip": rolls}), list(rolls))
    ]
    assert len({(result.lower, result.upper) for result in results}) == 1
    assert 0.16 < results[0].lower <= 0.1804715784 <= results[0].upper < 0.20
    assert all(face.lower < 1 / 3 < face.upper for face in results[0].dice[0].faces)


def test_a_gymnasium_task_is_learnt_through_its_die():
    result = kwik.run(gymnasium.make("FrozenLake-v1"), structure=lake(), epsilon=0.15)
    assert result.lower <= 0.1804715784 <= result.upper
    assert result.steps < 10_000


def test_a_wrong_structure_names_the_transition():
    still = kwik.Structure.from_function(16, 4, 1, lambda cell, action, face: (cell, 0, False))
    with pytest.raises(kwik.ContradictionError, match="rules that out"):
        kwik.run(gymnasium.make("FrozenLake-v1"), structure=still)


def test_an_exported_structure_is_taken_back():
    structure = kwik.export("chain", structure=True)
    assert set(structure["face"]) == {"intended", "other"}
    result = kwik.run("chain", structure=structure, steps=2000)
    assert result.lower <= kwik.solve("chain").value <= result.upper


def test_mistakes_are_named():
    with pytest.raises(kwik.UsageError, match=r"step\(0, 0, 0\) returned \(0, 1\)"):
        kwik.Structure.from_function(1, 1, 1, lambda state, action, face: (0, 1))
    with pytest.raises(kwik.UsageError, match="`start` is 5"):
        kwik.Structure.from_function(1, 1, 1, lambda state, action, face: (0, 1, True), start=5)


def test_tallies_and_dice_of_unequal_histories_are_read_as_such():
    rolls = pd.Series(np.random.default_rng(0).integers(-1, 2, 500))
    whole, tallied = (
        kwik.certify(structure=lake(), rolls=r) for r in (rolls, rolls.value_counts())
    )
    assert tallied.to_dict() == whole.to_dict()
    groups = pd.DataFrame({"die": "slip", "face": rolls}).groupby
    for tally in (
        Counter(rolls),
        groups("face").size(),
        groups(["die", "face"]).size(),
        groups("face").size().reset_index(),
        groups("face", as_index=False).size(),
    ):
        assert kwik.certify(structure=lake(), rolls=tally).to_dict() == whole.to_dict()
    two = dict(lake())
    two["die"] = ["top" if state < 8 else "bottom" for state in two["state"]]
    found = kwik.certify(structure=two, rolls={"top": rolls, "bottom": rolls[:100]})
    assert {die.die: die.rolls for die in found.dice} == {"top": 500, "bottom": 100}


def test_states_that_cannot_be_hashed_are_read_as_their_labels():
    def certified(as_state):
        def step(state, action, face):
            return as_state([(state[0] + action + face) % 3, 0]), state[0] * face, False

        states = [as_state([cell, 0]) for cell in range(3)]
        made = kwik.Structure.from_function(states, 2, 2, step, start=(2, 0))
        assert made["start"] == [False] * 8 + [True] * 4
        return kwik.certify(structure=made, rolls=[1, 0, 1] * 50)

    hashed, listed = certified(tuple), certified(np.array)
    assert (listed.lower, listed.upper) == (hashed.lower, hashed.upper)
    assert [face.estimate for face in hashed.dice[0].faces] == pytest.approx([1 / 3, 2 / 3])
