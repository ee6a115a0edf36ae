"""An oracle for `kwik learn`: reads `x,z` a line, and prints the distance to a hidden point."""

import math
import sys

for line in sys.stdin:
    x, z = (float(cell) for cell in line.split(","))
    print(math.hypot(x - 3, z - 4), flush=True)
