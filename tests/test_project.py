"""The committed notebooks, figures, docs and environment agree with each other."""

import re
import runpy
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import yaml

from swarmlab import claims
from swarmlab.reports import catalogue, pages
from swarmlab.reports.execute import outputs
from swarmlab.reports.prose import prose

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted({*ROOT.glob("docs/**/*.md")} - {*ROOT.glob("docs/api/*")})]
PAPER_FIGURES = [
    *(f"snasel_fig{number}{panel}" for number in "234" for panel in "abc"),
    *(f"miyagawa_fig{number}" for number in "12345"),
    *(f"osadciw_fig{number}" for number in "245"),
    *(f"osadciw_example{number}" for number in "123"),
]


@pytest.fixture(scope="module")
def stories():
    return [catalogue.read(path) for path in catalogue.stories()]


@pytest.mark.parametrize("path", catalogue.everything(), ids=lambda path: path.stem)
def test_notebooks_are_executed_small_and_readable_offline(path):
    assert path.stat().st_size < 1_500_000
    notebook = catalogue.read(path)
    assert "widgets" not in notebook.metadata
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [out for cell in code for out in cell.outputs if out.get("name") == "stderr"]
    for cell in catalogue.tagged(notebook, "explorer"):
        assert "image/png" in cell.outputs[-1].data
    for text in (cell.source for cell in notebook.cells if cell.cell_type == "markdown"):
        # An equation that cannot be typeset is left as TeX.
        assert not re.findall(r"<(?:code|pre)>[^<]*\\[a-zA-Z]+[^<]*", prose(text))
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (path.parent / target).exists()


def test_each_committed_figure_is_made_by_exactly_one_notebook(stories):
    shown = (out for notebook in stories for out in outputs(notebook, "image/png"))
    made = [out.metadata.swarmlab.figure for out in shown if "swarmlab" in out.metadata]
    assert sorted(made) == sorted(path.stem for path in ROOT.glob("figures/*.png"))
    assert set(PAPER_FIGURES) <= set(made)


def test_the_committed_scorecard_is_current(stories):
    """nbval shows that the notebooks' outputs are current, and the file must equal those."""
    measured = pages.scorecard(*stories).table
    pd.testing.assert_frame_equal(claims.Scorecard.read().table, measured)
    listed = [
        (path.stem, claim.claim)
        for path in ROOT.glob("data/claims/*.toml")
        for claim in claims.published_claims(path.stem).values()
    ]
    assert sorted(zip(measured["notebook"], measured["claim"], strict=True)) == sorted(listed)


def test_the_readme_gives_the_scorecards_counts_and_conclusions():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for paper, counts in claims.Scorecard.read().counts().iterrows():
        assert f"| {paper} | {' | '.join(map(str, counts))} |" in readme
    for row in claims.Scorecard.read().conclusions:
        assert f"| {row['conclusion']} | {row['finding']} | {row['verdict']}" in readme


def test_the_committed_api_reference_is_current():
    written = {page.name: page.read_text(encoding="utf-8") for page in ROOT.glob("docs/api/*")}
    assert written == runpy.run_path(ROOT / "docs/api.py")["pages"](), "run python docs/api.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_in_the_docs_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    variables = {"__name__": "example"}
    for code in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(compile(code, page.name, "exec"), variables)
    prose_only = re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose_only):
        assert (page.parent / target).exists()


def test_the_conda_environment_is_in_step_with_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    python, pip, *packages, itself = yaml.safe_load((ROOT / "environment.yml").read_text())[
        "dependencies"
    ]
    as_on_pypi = [name.replace("_", "-").replace("-base", "") for name in packages]
    assert as_on_pypi == [line for line in project["dependencies"] if ";" not in line]
    assert python == "python" + project["requires-python"].lstrip(">")
    assert (pip, itself) == ("pip", {"pip": ["--editable ."]})
