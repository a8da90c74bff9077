"""The notebooks on the bars follow their parameters, and their verdicts follow the methods."""

import nbformat
import numpy as np
import pytest

from swarmlab import claims
from swarmlab.reports import catalogue, pages
from swarmlab.reports.execute import Run, execute, with_parameters
from swarmlab.resources import DATA


def judged(name, first_cell="", **parameters):
    notebook = with_parameters(catalogue.read(catalogue.find(name)), parameters)
    notebook.cells.insert(1, nbformat.v4.new_code_cell(first_cell))
    execute([Run(name, notebook, {})], jobs=1, timeout=600)
    return pages.scorecard(notebook).table.set_index("key")


def explorer_of(name, **parameters):
    variables = {}
    notebook = with_parameters(catalogue.read(catalogue.find(name)), parameters)
    tags = ["parameters", "injected-parameters", "setup", "explorer"]
    for cell in catalogue.tagged(notebook, *tags):
        exec(cell.source, variables)
    return variables["explorer"]


def test_breaking_the_network_changes_its_verdict():
    without_structure = """
import numpy, swarmlab.factor

def broken(self, X, real=swarmlab.factor.NBFA.fit):
    return real(self, numpy.random.default_rng(0).permuted(X, axis=0))

swarmlab.factor.NBFA.fit = broken
"""
    committed = pages.scorecard(catalogue.read(catalogue.find("boolean_factors"))).table
    assert committed.set_index("key")["verdict"]["all_bars"] == "reproduced"
    row = judged("boolean_factors", without_structure, n_seeds=4).loc["all_bars"]
    assert row["verdict"] == "not reproduced"
    assert "finds 0 of 64 bars" in row["finding"]


def test_other_images_are_measured_and_get_no_verdict():
    row = judged("bars_problem", size=8, density=0.25).loc["ten_bars"]
    assert row["measured"] == pytest.approx(2 * 8 * 0.25, abs=0.05)
    assert row["verdict"] == claims.NO_VERDICT
    assert "size is 8, not 32" in row["result"]


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("bars_problem", {"size": 8, "density": 0.5, "n_images": 200}),
        ("clustering_pixels", {"flip": 0.4, "n_images": 200}),
        ("linear_decompositions", {"n_iterations": 3, "n_images": 200}),
        ("boolean_factors", {"min_size": 9, "max_size": 40, "n_images": 200}),
    ],
)
def test_explorers_start_at_the_parameters_and_reset_to_the_papers(name, parameters):
    explorer = explorer_of(name, **parameters)
    assert set(parameters.values()) <= set(explorer.settings.values())
    explorer.reset()
    assert explorer.settings == explorer_of(name).settings


def test_the_bar_fills_up_in_the_explorer():
    explorer = explorer_of("boolean_factors")
    assert explorer.settings["level"] == 0
    first, full = (explorer.figure(level=n).axes[0].images[0].get_array() for n in (0, 28))
    assert first.sum() == 4
    assert full.sum() == 32 == max(full.sum(axis=0).max(), full.sum(axis=1).max())


@pytest.mark.parametrize(
    ("method", "dropout", "density"), [("NMF", 0.99, 10), ("NMF", 0.95, 2), ("SVD", 1.0, 10)]
)
def test_a_method_that_breaks_down_scores_nothing(method, dropout, density):
    attempt = explorer_of("where_methods_break").compute
    _, factors, match = attempt(method, dropout=dropout, density=density)
    assert match.recovered == 0
    assert np.isfinite(factors).all()


def test_every_claim_has_a_place():
    files = [claims.published_claims(path.stem) for path in DATA.glob("claims/*.toml")]
    listed = {key: claim for file in files for key, claim in file.items()}
    assert len(listed) == sum(map(len, files))
    for key, claim in listed.items():
        assert claim.section, key
        assert claim.known or claim.conclusion or listed[claim.under].conclusion, key
