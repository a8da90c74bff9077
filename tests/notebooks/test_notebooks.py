"""The notebooks beyond their default run: exercises, extreme parameters, and released copies."""

import math
import re
import subprocess
from pathlib import Path

import nbformat
import pytest

from swarmlab.reports import catalogue
from swarmlab.reports.execute import Run, execute, with_parameters
from swarmlab.reports.parameters import checked, declared

ROOT = Path(__file__).parents[2]
RELEASED = "71c70da"


def run(notebook, folder):
    execute([Run("the notebook", notebook, {"out": folder}, frames=0)], jobs=1, timeout=900)


def released(name):
    shown = subprocess.run(["git", "show", f"{RELEASED}:{name}"], cwd=ROOT, capture_output=True)
    if shown.returncode:
        pytest.skip("this copy lacks the repository's history")
    return shown.stdout.decode()


def at_end(notebook, high):
    """Each parameter at one end of its range. An endless range is only tried at its low end."""
    values = {}
    for name, parameter in declared(notebook).items():
        if parameter.limits and parameter.default is not None:
            least, most = parameter.limits
            values[name] = most if high and math.isfinite(most) else least
    return with_parameters(notebook, checked(notebook, values))


@pytest.mark.parametrize("path", catalogue.stories()[1:9], ids=lambda path: path.stem)
def test_the_answers_to_the_exercises_hold(path, tmp_path):
    notebook = catalogue.read(path)
    text = "\n".join(cell.source for cell in catalogue.tagged(notebook, "exercise"))
    answers = re.findall(r"<details>.*?```python\n(.*?)```.*?</details>", text, re.DOTALL)
    assert 2 <= len(answers) <= 3
    assert all("assert " in answer for answer in answers)
    notebook.cells = catalogue.tagged(notebook, "parameters", "setup")
    notebook.cells += map(nbformat.v4.new_code_cell, answers)
    run(notebook, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("end", ["low", "high"])
@pytest.mark.parametrize("path", catalogue.everything(), ids=lambda path: path.stem)
def test_a_notebook_runs_at_the_ends_of_its_ranges(path, end, tmp_path):
    notebook = catalogue.read(path)
    low, high = (at_end(notebook, high) for high in (False, True))
    sources = [[cell.source for cell in each.cells] for each in (low, high)]
    if end == "high" and sources[0] == sources[1]:
        pytest.skip("no range has a high end")
    run(low if end == "low" else high, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("path", catalogue.everything(), ids=lambda path: path.stem)
def test_a_released_copy_of_a_notebook_runs(path, tmp_path):
    notebook = nbformat.reads(released(path.relative_to(ROOT).as_posix()), as_version=4)
    run(at_end(notebook, high=False) if path.stem[:2] in ("03", "08", "09") else notebook, tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{n}.md" for n in ["clustering", "factorisation", "input", "studies", "swarms"]),
    ],
)
def test_the_released_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"^```python\n(.*?)^```", released(page), re.MULTILINE | re.DOTALL)
    assert examples
    exec("\n".join(examples), {"__name__": "example"})
