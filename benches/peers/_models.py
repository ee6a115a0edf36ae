"""Models in the PRISM language."""

import re
from pathlib import Path

import stormpy.examples.files

_MOVES = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}


def slippery_grid(size: int, *, has_holes: bool, one_in: int = 11) -> str:
    """A robot crosses a square, and slips to either side with chance 0.1.

    About one cell in `one_in` is marked. It is a hole, or else mud that costs five steps.
    """

    def step(dx: int, dy: int) -> str:
        return f"(x'=max(0,min({size - 1},x+({dx})))) & (y'=max(0,min({size - 1},y+({dy}))))"

    stops = "done | marked" if has_holes else "done"
    moves = "\n".join(
        f"[{name}] !({stops}) -> 0.8:{step(dx, dy)} + 0.1:{step(dy, dx)} + 0.1:{step(-dy, -dx)};"
        for name, (dx, dy) in _MOVES.items()
    )
    return f"""mdp
formula done = x={size - 1} & y={size - 1};
formula marked = x+y>2 & x+y<{2 * size - 4}
  & mod(mod(x*x*7 + y*y*13 + x*y*31 + x*5, 1009), {one_in})=0;
module robot
x : [0..{size - 1}]; y : [0..{size - 1}];
{moves}
[stop] {stops} -> true;
endmodule
label "goal" = done;
rewards "cost" true : marked ? 5 : 1; endrewards
"""


def shared_coin(processes: int, rounds: int) -> str:
    """Aspnes and Herlihy's shared coin: each process flips, adds to a counter, and reads it."""
    edge, middle = processes * rounds, processes * (rounds + 1)
    # A phase is: 0 to flip, 1 to add tails, 2 to add heads, 3 to read, 4 or 5 decided.
    modules = "\n".join(
        f"""module process{i}
phase{i} : [0..5];
[] phase{i}=0 -> 0.5:(phase{i}'=1) + 0.5:(phase{i}'=2);
[] phase{i}=1 & counter>0 -> (counter'=counter-1) & (phase{i}'=3);
[] phase{i}=2 & counter<{2 * middle} -> (counter'=counter+1) & (phase{i}'=3);
[] phase{i}=3 -> (phase{i}'=counter<={middle - edge} ? 4 : counter>={middle + edge} ? 5 : 0);
endmodule"""
        for i in range(processes)
    )
    return f"""mdp
global counter : [0..{2 * middle}] init {middle};
{modules}
label "heads" = {" & ".join(f"phase{i}=5" for i in range(processes))};
label "goal" = {" & ".join(f"phase{i}>=4" for i in range(processes))};
rewards "cost" true : 1; endrewards
"""


def retransmission(chunks: int, tries: int) -> str:
    """A file goes a chunk at a time over a cheap lossy channel or a dear one. It has no cycles."""
    sends = "\n".join(
        f"[{name}] sent<{chunks} & lost<{tries} -> "
        f"{1 - loss}:(sent'=sent+1) + {loss}:(lost'=lost+1);"
        for name, loss in [("cheap", 0.5), ("dear", 0.25)]
    )
    return f"""mdp
module sender
sent : [0..{chunks}]; lost : [0..{tries}];
{sends}
[stop] sent={chunks} | lost={tries} -> true;
endmodule
label "goal" = sent={chunks};
"""


def token_ring(processes: int) -> str:
    """Israeli and Jalfon's ring: tokens walk at random and merge, until one is left."""
    moves = "\n".join(
        f"[] t{i}=1 -> 0.5:(t{i}'=0) & (t{(i + 1) % processes}'=1)"
        f" + 0.5:(t{i}'=0) & (t{(i - 1) % processes}'=1);"
        for i in range(processes)
    )
    tokens = [f"t{i}" for i in range(processes)]
    return f"""mdp
module ring
{" ".join(f"{token} : [0..1] init 1;" for token in tokens)}
{moves}
endmodule
label "goal" = {"+".join(tokens)}=1;
rewards "cost" true : 1; endrewards
"""


def philosophers(count: int) -> str:
    """Lehmann and Rabin's diners. Each tosses a coin for a first fork, and drops it if it must."""

    def diner(own: str, left: str, right: str) -> str:
        # A phase is: 0 to think, 1 to toss, 2 or 3 to want the left or the right fork, 4 or 5 to
        # hold it, 6 or 7 to drop it, 8 to eat, and 9 to have eaten.
        free = [f"({left}<5 | {left}=6)", f"({right}<4 | {right}=5 | {right}=7)"]
        sides = "\n".join(
            f"[] {own}={2 + side} -> ({own}'={free[side]} ? {4 + side} : {own});\n"
            f"[] {own}={4 + side} -> ({own}'={free[1 - side]} ? 8 : {6 + side});"
            for side in (0, 1)
        )
        return f"""module diner_{own} {own} : [0..9];
[] {own}=0 | {own}=6 | {own}=7 -> ({own}'=1);
[] {own}=1 -> 0.5:({own}'=2) + 0.5:({own}'=3);
{sides}
[] {own}>=8 -> ({own}'={own}=8 ? 9 : 0);
endmodule"""

    names = [f"p{i}" for i in range(count)]
    diners = "\n".join(diner(names[i - 1], names[i - 2], names[i]) for i in range(count))
    return f'mdp\n{diners}\nlabel "goal" = p0=8;\nrewards "cost" true : 1; endrewards'


def storm_example(name: str, **constants: int) -> str:
    """One of the examples that stormpy installs, with other values of its constants."""
    text = (Path(stormpy.examples.files.testfile_dir) / name).read_text(encoding="utf-8")
    for constant, value in constants.items():
        text = re.sub(rf"(?m)^const int {constant}\b[^;]*;", f"const int {constant}={value};", text)
    return text


def leader_election(processes: int) -> str:
    """Storm's asynchronous election, with more processes in its ring."""
    last = processes
    first = storm_example("mdp/leader4.nm", N=processes).partition("module process2")[0]
    copies = "\n".join(
        f"module process{i}=process1[s1=s{i},p1=p{i},c1=c{i},sent1=sent{i},receive1=receive{i},"
        f"p12=p{i}{i % last + 1},p{last}1=p{i - 1}{i},p{last}=p{i - 1},"
        f"c12=c{i}{i % last + 1},c{last}1=c{i - 1}{i},c{last}=c{i - 1}] endmodule"
        for i in range(2, processes + 1)
    )
    # The first process hears from the last.
    first = re.sub(r"\b([pc])4(1?)\b", rf"\g<1>{processes}\2", first)
    elected = "|".join(f"s{i}=4" for i in range(1, processes + 1))
    return f'{first}{copies}\nrewards "cost" [c12] true : 1; endrewards\nlabel "goal" = {elected};'
