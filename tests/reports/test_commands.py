"""The commands, on small stand-in notebooks."""

import json
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from swarmlab.cli import main
from swarmlab.reports import catalogue, lab, reproduce

PARAMETERS = "size = 2  # Size.\nout = None  # type: str Folder."
FIGURE = """
from matplotlib import pyplot as plt
from swarmlab.output import Output

figure, ax = plt.subplots()
ax.plot([0, 1 / size])
Output(out).figure(figure, "line", "A <line>.")
"""
CLAIM = """
from swarmlab import claims

key, claim = next((k, c) for k, c in claims.published_claims("03_linear_decompositions").items()
                  if c.published == "holds" and not c.unknown)
claims.check("03_linear_decompositions", **{key: [size > 5] * 10})
"""
SCORECARD = "from swarmlab.claims import Scorecard\nScorecard.read(claims_file).counts()"


@pytest.fixture
def add(tmp_path, monkeypatch, foreign_kernel):
    """Adds a notebook to a catalogue that starts empty."""
    folder = tmp_path / "source"
    folder.mkdir()
    for module in (catalogue, lab, reproduce):
        monkeypatch.setattr(module, "NOTEBOOKS", folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUPYTER_PATH", foreign_kernel)

    def add(name, *sources):
        cells = [
            new_markdown_cell("# A title\n\nWith $x^2$."),
            new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
            *map(new_code_cell, sources),
        ]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, folder / f"{name}.ipynb")

    return add


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_reproduce_writes_figures_notebooks_claims_and_a_gallery(add, tmp_path):
    add("00_start", SCORECARD)
    add("01_story", FIGURE, CLAIM)
    assert main(["reproduce"]) == 0
    results = tmp_path / "results"
    made = {"line.png", "line.pdf", "00_start.ipynb", "01_story.html", "claims.csv", "index.html"}
    assert made <= files(results).keys()
    assert pd.read_csv(results / "claims.csv")["verdict"].tolist() == ["not reproduced"]
    index = (results / "index.html").read_text()
    assert index.index("not reproduced") < index.index("figures/line.png")
    assert "A &lt;line&gt;." in index


def test_a_failing_notebook_names_its_cell(add, tmp_path, capsys):
    add("00_start", SCORECARD)
    add("01_story", "1 + 1", "size / 0")
    add("02_slow", "import time; time.sleep(500)")
    assert main(["reproduce", "--jobs", "2"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "ZeroDivisionError" in line
    assert "01_story, cell [3]: size / 0" in line
    assert not (tmp_path / "results").exists()


def test_a_failed_or_hung_run_leaves_the_earlier_report_whole(add, tmp_path, capsys):
    add("01_story", "import time; open(out + '/made.txt', 'w').write(str(size)); time.sleep(size)")
    add("02_other", "import os; os.makedirs(out, exist_ok=True); os._exit(1)")
    assert main(["report", "story", "-p", "size", "0"]) == 0
    before = files(tmp_path / "report")
    assert main(["report", "story", "-p", "size", "500", "--timeout", "2"]) == 1
    assert "no result after 2 s" in capsys.readouterr().err
    assert main(["report", "other"]) == 1
    assert "the kernel died" in capsys.readouterr().err
    assert files(tmp_path / "report") == before


def test_a_kernel_that_dies_at_its_start_gives_its_own_error(add, tmp_path, monkeypatch, capsys):
    add("01_story", "size")
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/ipykernel_launcher.py").write_text("raise ImportError('no zmq here')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"))
    assert main(["report", "story"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "ImportError: no zmq here" in line


def test_a_rerun_keeps_what_the_user_edited(add, tmp_path):
    add("01_story", "size")
    (tmp_path / "values.yaml").write_text("size: 3")
    assert main(["report", "story", "-f", "values.yaml"]) == 0
    (tmp_path / "report/report.html").write_text("my notes")
    assert main(["report", "story", "-f", "values.yaml", "-p", "size", "4"]) == 0
    made = files(tmp_path / "report")
    assert made["report.yours-1.html"] == b"my notes"
    assert "report.yours-1.ipynb" not in made
    assert json.loads(made["report.ipynb"])["metadata"]["swarmlab"]["parameters"] == {"size": 4}


def test_a_sweep_finishes_the_other_runs_when_one_fails(add, tmp_path, capsys):
    add("01_story", FIGURE, CLAIM)
    assert main(["report", "story", "--sweep", "size", "0", "1", "9"]) == 1
    assert "1 of 3 runs failed" in capsys.readouterr().err
    assert len(list(tmp_path.glob("report/*/report.html"))) == 2
    index = (tmp_path / "report/index.html").read_text()
    for text in ("ZeroDivisionError", ">not reproduced (0)", ">reproduced (1)"):
        assert text in index


def test_an_error_in_an_explorer_fails_an_unattended_run(add, capsys):
    source = """
from swarmlab.explorer import Explorer, slider
explorer = Explorer(lambda n: 1 / n, lambda figure, result: None, {"n": slider("n", 1, 0, 5)})
"""
    add("01_story", source, "explorer.controls['n'].value = 0")
    assert main(["report", "story"]) == 1
    assert "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["stroy"], "did you mean 'story'"),
        (["story", "-p", "sise", "3"], "did you mean 'size'"),
        (["story", "--sweep", "size", "1", "big"], "whole number"),
        (["story", "-p", "size", "1", "-p", "size", "2"], "given twice"),
        (["story", "-p", "size", "1", "--sweep", "size", "2"], "given twice"),
        (["story", "--sweep", "size"], "then its values"),
        (["story", "-f", "absent.yaml"], "absent.yaml"),
    ],
)
def test_mistakes_get_one_line_before_anything_runs(add, tmp_path, capsys, arguments, cause):
    add("01_story", "open('ran', 'w')")
    assert main(["report", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_reports_and_their_parameters_are_listed(capsys):
    assert main(["report", "--list"]) == main(["report", "factors", "--list"]) == 0
    listing = capsys.readouterr().out
    assert all(text in listing for text in ("optimize", "01_bars_problem", "data (file"))


def test_lab_updates_untouched_copies_and_never_an_edited_one(add, tmp_path):
    add("01_story", "'old'")
    add("02_story", "'old'")
    lab.copy_notebooks(tmp_path / "mine")
    (tmp_path / "mine/01_story.ipynb").write_text("edited")
    add("01_story", "'new'")
    add("02_story", "'new'")
    for _ in range(2):
        lab.copy_notebooks(tmp_path / "mine")
    assert (tmp_path / "mine/01_story.ipynb").read_text() == "edited"
    assert "'new'" in (tmp_path / "mine/02_story.ipynb").read_text()


def test_the_command_line_loads_no_heavy_library():
    code = "import sys, swarmlab.cli; print({'numpy', 'nbformat'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
