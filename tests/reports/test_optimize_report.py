"""The `optimize` report on objectives that are awkward, slow or broken."""

import re
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

from swarmlab.cli import main

# Counts its calls in a file, and raises at the call that another file names.
COUNTED = """
from pathlib import Path

def cost(x):
    with open("calls", "a") as calls:
        calls.write(".")
    if Path("fail").exists() and Path("calls").stat().st_size == int(Path("fail").read_text()):
        raise OSError("no licence")
    return (x[0] - 0.3) ** 2 + abs(x[1])
"""


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Runs the report on a file's `cost`, and gives the page's text, or None if it failed."""
    monkeypatch.chdir(tmp_path)

    def report(source, space="[[-1, 1], [-1, 1]]", *options, **values):
        Path("model.py").write_text(source)
        Path("space.yaml").write_text(space)
        values = {"max_evals": 100, "n_runs": 2, "methods": "default"} | values
        values |= {"objective": "model.py:cost", "space": "space.yaml"}
        words = [word for name, value in values.items() for word in ("-p", name, str(value))]
        if main(["report", "optimize", *words, *options]) == 0:
            page = Path("report/report.html").read_text()
            return unescape(re.sub(r'(?s)<div class="folded">.*?</div>|<[^>]*>', " ", page))

    return report


def calls():
    return Path("calls").stat().st_size


def test_the_printed_point_has_the_printed_cost_and_agreement_is_relative(report):
    source = (
        "def cost(x):\n    d = x['x'] - 2400012345.678\n    return 1e-9 * (1 + d + 9e9 * (d < 0))"
    )
    page = report(source, "x: [2400012000, 2400013000]", n_runs=4, methods="default,random")
    value, x = re.search(r"lowest value found is (\S+), at x = (\S+)\.\s", page).groups()
    exec(source, variables := {})
    assert variables["cost"]({"x": float(x)}) == float(value)
    best = pd.read_csv("report/runs.csv")["best"]
    assert best.max() > 1.1 * best.min()
    assert f" {(best < (1 + 1e-6) * best.min()).sum()} of 8 runs reached" in page


def test_a_failed_report_goes_on_and_a_failed_picture_keeps_the_runs(report, capsys):
    Path("fail").write_text("150")
    assert report(COUNTED) is None
    assert "no licence" in capsys.readouterr().err
    assert report(COUNTED + "# edited") is None
    assert "--resume" in capsys.readouterr().err
    assert calls() == 150

    Path("fail").write_text("205")
    assert "The picture failed" in report(COUNTED)
    assert calls() == 205  # the 200 of the runs, the one that failed, and four for the picture
    assert not Path("report/unfinished").exists()
    resumed = pd.read_csv("report/runs.csv")

    assert "The picture failed" not in report(COUNTED)
    assert 200 < calls() - 205 <= 220
    pd.testing.assert_frame_equal(pd.read_csv("report/runs.csv"), resumed)


@pytest.mark.parametrize("how", [{"n_constraints": 1}, {"constraints": "model.py:limit"}])
def test_a_single_run_meets_its_constraints(report, how):
    value = "(sum(x), [limit(x)])" if "n_constraints" in how else "sum(x)"
    source = f"def limit(x):\n    return x @ x - 0.5\ndef cost(x):\n    return {value}"
    assert "highest feasible" in report(source, n_runs=1, max_evals=600, maximize=True, **how)
    (run,) = pd.read_csv("report/runs.csv").to_dict("records")
    assert (run["violation"], run["best"]) == (0, pytest.approx(1, abs=0.01))


def test_an_infeasible_point_is_never_called_the_best(report):
    assert "No run found a feasible point" in report(
        "def cost(x):\n    return 0, [5 + x[0]]", n_constraints=1
    )


def test_a_users_method_is_raced_on_workers_that_leave_no_shared_memory(report):
    method = """
class Corner:
    def __init__(self, task):
        self.task = task
    def ask(self):
        return [self.task.upper]
    def tell(self, results):
        pass
"""
    before = set(Path("/dev/shm").glob("*"))
    report(COUNTED + method, methods="gbest,model.py:Corner", n_jobs=2)
    runs = pd.read_csv("report/runs.csv").set_index("method")
    assert runs.loc["model.py:Corner", "best"].tolist() == pytest.approx([1.49] * 2)
    # Other tests' workers may have some too. A name holds the id of the process that made it.
    new = " ".join(path.name for path in set(Path("/dev/shm").glob("*")) - before)
    assert all(
        Path("/proc", owner).exists() for owner in re.findall(r"(?:loky-|folder_)(\d+)", new)
    )
