"""The two report templates, on files as users have them."""

import hashlib
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from swarmlab.cli import main
from swarmlab.datasets import make_bars
from swarmlab.pso import Binary, Choice, Integer, Real
from swarmlab.reports import ReportError
from swarmlab.reports.objective import Objective, read_space
from swarmlab.resources import NOTEBOOKS
from tests.browser import SWARMLAB, chromium_page

NAMES = ["=1+1", "<script>x</script>", r"$\bad$", "_low_", "[a](b)", "*é* 牛"]
QUICK = ["-p", "max_evals", "300", "-p", "n_runs", "3", "-p", "slice_points", "9"]


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """A folder with a messy table, and its report made through relative paths."""
    folder = tmp_path_factory.mktemp("mes données")
    uses = np.random.default_rng(0).random((200, 2)) < 0.4
    table = pd.DataFrame(np.where(uses.repeat(3, axis=1), "Yes", "no"), columns=NAMES)
    table.index = [f"@row {number}" for number in range(200)]
    table["age"] = range(200)
    (folder / "mon été.csv").write_text("Survey\n\n" + table.to_csv(sep=";"), encoding="utf-8")
    arguments = ["-p", "data", "mon été.csv", "--out", "le rapport"]
    subprocess.run([SWARMLAB, "report", "factors", *arguments], cwd=folder, check=True)
    return folder, uses


def test_the_factors_report_writes_the_patterns_and_no_live_formula(survey):
    folder, uses = survey
    factors = pd.read_csv(folder / "le rapport/factors.csv")
    assert set(factors["columns"]) == {"'" + ", ".join(NAMES[:3]), ", ".join(NAMES[3:])}
    scores = pd.read_csv(folder / "le rapport/scores.csv", index_col=0)
    assert scores.index[0] == "'@row 0"
    assert sorted(scores.T.to_numpy().tolist()) == sorted(uses.T.astype(int).tolist())


def test_the_page_is_whole_offline_and_labels_stay_text(survey, needs_browser):
    folder, _ = survey
    with chromium_page(offline=True) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "le rapport/report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.locator("script").count() == 0
        assert page.locator("svg.math").count() > 0
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 5
        text = page.inner_text("body")
    assert all(name in text for name in NAMES)
    assert "Set aside, as describing the rows: age." in text
    assert "import" not in text
    assert "Warning" not in text
    assert text.index("2 factors") < text.index("The data")
    assert hashlib.sha256((folder / "mon été.csv").read_bytes()).hexdigest() in text


def test_a_column_that_is_not_binary_gives_one_line(survey, monkeypatch, capsys):
    monkeypatch.chdir(survey[0])
    assert main(["report", "factors", "-p", "data", "mon été.csv", "-p", "columns", "7"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "'age' is not binary" in line


def test_plain_papermill_runs_the_template_on_images(tmp_path):
    np.save(tmp_path / "bars.npy", make_bars(400, size=6, random_state=0).data)
    values = {"data": "bars.npy", "image_shape": "[6,6]", "match_case": "false", "out": "made"}
    options = [word for item in values.items() for word in ("-p", *item)]
    command = [sys.executable, "-m", "papermill", NOTEBOOKS / "reports/factors.ipynb", "r.ipynb"]
    subprocess.run([*command, *options], cwd=tmp_path, check=True, capture_output=True)
    assert pd.read_csv(tmp_path / "made/factors.csv")["size"].tolist() == [6] * 12


def test_the_optimize_report_maximises_a_users_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my model.py").write_text(
        "def score(rate, kind):\n"
        "    print('noise')\n"
        "    return float('nan') if rate > 5 else (kind == '=b') - (rate - 0.5) ** 2"
    )
    (tmp_path / "p.yaml").write_text(
        "objective: my model.py:score\nmaximize: yes\nspace:\n"
        "  rate: {low: 1e-3, high: 1e1, log: true}\n  kind: {options: [$a^$, =b]}"
    )
    assert main(["report", "optimize", "-f", "p.yaml", *QUICK]) == 0
    runs = pd.read_csv(tmp_path / "report/runs.csv")
    assert len(runs) == 12
    best = runs.loc[runs["best"].idxmax()]
    assert (best["kind"], best["rate"]) == ("'=b", pytest.approx(0.5, abs=0.02))
    assert best["best"] == pytest.approx(1 - (best["rate"] - 0.5) ** 2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_kernel_and_the_earlier_report(tmp_path, stop):
    (tmp_path / "slow.py").write_text(
        "import time\ndef cost(x):\n    open('started', 'w')\n    time.sleep(500)"
    )
    (tmp_path / "space.yaml").write_text("- [0, 1]")
    (tmp_path / "report").mkdir()
    (tmp_path / "report/report.html").write_text("earlier")
    arguments = ["optimize", "-p", "objective", "slow.py:cost", "-p", "space", "space.yaml"]
    command = psutil.Popen([SWARMLAB, "report", *arguments], cwd=tmp_path)
    while not (tmp_path / "started").exists():
        assert command.poll() is None
        time.sleep(0.1)
    (kernel,) = [child for child in command.children() if "ipykernel_launcher" in child.cmdline()]
    command.send_signal(stop)
    assert command.wait(60) == 130
    assert not kernel.is_running()
    assert [path.read_text() for path in (tmp_path / "report").iterdir()] == ["earlier"]


def test_every_kind_of_variable_is_read():
    entries = {
        "a": [0, 1],
        "b": {"type": "Integer", "low": 1, "high": 9, "size": 2},
        "c": {"options": ["x", "y"]},
        "d": {"type": "binary"},
    }
    expected = [Real(0, 1), Integer(1, 9, size=2), Choice(["x", "y"]), Binary()]
    assert list(read_space(entries).variables.values()) == expected


def test_a_space_is_what_was_typed(tmp_path):
    (tmp_path / "space.yaml").write_text(
        "a: &a {low: -.5, high: 050}\nb: {<<: *a, low: 1}\nc: {options: [16:9, 007, 2, 0.5, '3']}"
    )
    expected = [Real(-0.5, 50), Real(1, 50), Choice(["16:9", "007", 2, 0.5, "3"])]
    assert list(read_space(tmp_path / "space.yaml").variables.values()) == expected


def test_a_users_cached_objective_works_before_and_after_a_report_loads_it(tmp_path):
    (tmp_path / "model.py").write_text(
        "import numba, numpy\n@numba.njit(cache=True)\ndef cost(x):\n    return numpy.ones(x).sum()"
    )
    ours = "from swarmlab.reports.objective import Objective; cost = Objective('model.py:cost')"
    for code in [ours, "from model import cost"] * 2:
        command = [sys.executable, "-c", f"{code}; assert cost(3) == 3"]
        subprocess.run(command, cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ([3, 1], "'x': reversed bounds"),
        ([1, 2, 3], "type: choice"),
        ({"type": "integr"}, "did you mean 'integer'"),
        ({"low": 1}, "'high'"),
        ({"low": 1, "high": 2, "step": 1}, "'step'"),
        ({"low": 1, "high": 2, "log": "no"}, "true or false"),
    ],
)
def test_a_bad_space_names_the_cause(entry, cause):
    with pytest.raises((ValueError, ReportError), match=cause):
        read_space({"x": entry})


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cots", "did you mean 'cost'"),
        ("cost", "KeyError.* in f.py, line 2"),
        ("two", "one number"),
    ],
)
def test_a_bad_objective_names_the_cause(tmp_path, name, cause):
    (tmp_path / "f.py").write_text("def cost(x):\n    return x['z']\ndef two(x):\n    return 1, 2")
    with pytest.raises((ValueError, ReportError), match=cause):
        Objective(f"{tmp_path / 'f.py'}:{name}")({"x": 1})
