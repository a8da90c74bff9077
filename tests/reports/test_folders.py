"""Publishing into a folder that holds earlier results and a user's own files."""

import json
from pathlib import Path

import pytest

from swarmlab.reports.folders import GALLERY, LAB, REPORT, checksum, publish, staging


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def run(folder, files, kind=REPORT, inputs=()):
    with staging(folder) as stage:
        write(stage, files)
        publish(stage, folder, kind, inputs)


def contents(folder):
    """Every file's text, and None for an empty folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_text() if path.is_file() else None
        for path in folder.rglob("*")
        if path != folder / ".swarmlab.json" and (path.is_file() or not any(path.iterdir()))
    }


def test_a_second_run_leaves_nothing_of_the_first_but_the_users_work(tmp_path):
    run(tmp_path, {"index.html": "1", "01-k/report.html": "1", "a.png": "1", "b.csv": "1"})
    write(tmp_path, {"b.csv": "edited", "notes.txt": "mine"})
    run(tmp_path, {"report.html": "2"})
    assert contents(tmp_path) == {
        "report.html": "2",
        "b.yours-1.csv": "edited",
        "notes.txt": "mine",
    }


def test_the_commands_can_share_a_folder(tmp_path):
    sets = {
        LAB: {"00_start.ipynb": "lab", "reports/factors.ipynb": "lab"},
        GALLERY: {"index.html": "all", "claims.csv": "all", "figures/a.png": "all"},
        REPORT: {"report.html": "one", "report.ipynb": "one"},
    }
    for kind in [*sets] * 2:
        run(tmp_path, sets[kind], kind)
    assert contents(tmp_path) == sets[LAB] | sets[GALLERY] | sets[REPORT]


@pytest.mark.parametrize("is_ours", [False, True])
def test_an_input_is_never_moved(tmp_path, is_ours):
    (run if is_ours else write)(tmp_path, {"scores.csv": "data"})
    for text in "123":
        run(tmp_path, {"scores.csv": text}, inputs=[tmp_path / "scores.csv"])
        assert contents(tmp_path) == {"scores.csv": "data", "scores.new-1.csv": text}


@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
@pytest.mark.parametrize("failing", range(7))
def test_a_move_that_fails_leaves_the_earlier_files(tmp_path, monkeypatch, failing, error):
    run(tmp_path, {"a.csv": "1", "b.csv": "1", "old.png": "1"})
    write(tmp_path, {"b.csv": "edited"})
    before, record = contents(tmp_path), (tmp_path / ".swarmlab.json").read_text()
    replace, moves = Path.replace, iter(range(99))

    def unless_open(source, target):
        if next(moves) == failing:
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unless_open)
    with pytest.raises(error):
        run(tmp_path, {"a.csv": "2", "b.csv": "2", "run/c.csv": "2"})
    assert contents(tmp_path) == before
    assert (tmp_path / ".swarmlab.json").read_text() == record


def test_a_sweep_in_format_1_is_replaced_and_a_report_below_it_is_not(tmp_path):
    write(tmp_path, {"index.html": '<a href="01-k-2/report.html">', "01-k-2/report.html": "1"})
    for page in (tmp_path / "index.html", tmp_path / "01-k-2/report.html"):
        page.with_name(".swarmlab.json").write_text(json.dumps({page.name: checksum(page)}))
    run(tmp_path / "02-mine", {"report.html": "mine"})
    run(tmp_path, {"index.html": "2"})
    assert set(contents(tmp_path)) == {
        "index.html",
        "02-mine/report.html",
        "02-mine/.swarmlab.json",
    }


def test_a_record_cannot_reach_outside_its_folder(tmp_path):
    write(tmp_path, {"precious.txt": "mine"})
    record = {"../precious.txt": checksum(tmp_path / "precious.txt")}
    write(tmp_path, {"out/.swarmlab.json": json.dumps(record)})
    run(tmp_path / "out", {"report.html": "1"})
    assert (tmp_path / "precious.txt").read_text() == "mine"
