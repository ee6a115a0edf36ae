"""The manual's Python runs, and prints what the manual quotes.

A page's blocks run in order, in a folder that has `examples`. A run that is marked "about a minute"
gets a few hundred steps.
"""

import json
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from conftest import ROOT


def blocks(page):
    text = page.read_text("utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def quotations(page):
    """A pattern for each `output` block after a Python block. A line of `...` skips any text."""
    fenced = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    for (before, _), (language, text) in pairwise(fenced):
        if (before, language) == ("python", "output"):
            yield ".*".join(re.escape(" ".join(part.split())) for part in text.split("\n...\n"))


PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.ipynb")]


@pytest.mark.parametrize("page", sorted(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_every_python_block_runs_and_prints_what_is_quoted(page, examples):
    shutil.copytree(examples, "examples")
    quick = re.sub(r"steps=[\d_]+(?=.*# about a minute)", "steps=300", "\n".join(blocks(page)))
    Path("page.py").write_text(quick, "utf-8")
    done = subprocess.run([sys.executable, "page.py"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    for quoted in quotations(page):
        assert re.search(quoted, " ".join(done.stdout.split())), done.stdout
