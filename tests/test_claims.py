import nbformat
import numpy as np
import pytest

from swarmlab.claims import Claim, Scorecard, published_claims
from swarmlab.reports import catalogue, pages
from swarmlab.reports.execute import Run, execute, with_parameters


def outcomes(successes, trials):
    return np.arange(trials) < successes


@pytest.mark.parametrize(
    ("successes", "trials", "verdict"),
    [
        (541, 1000, "reproduced"),
        (505, 1000, "reproduced"),  # the intervals touch, although the rates are 5.7 points apart
        (51_500, 100_000, "partly"),
        (51_100, 100_000, "not reproduced"),
        (670, 1000, "not reproduced"),
    ],
)
def test_rates(successes, trials, verdict):
    claim = Claim("miyagawa", "ERPSO solves f2", rate=0.562, trials=1000)
    assert claim.judge(outcomes(successes, trials))[3] == verdict


@pytest.mark.parametrize(
    ("successes", "verdict"),
    [(18, "reproduced"), (17, "partly"), (5, "partly"), (4, "not reproduced")],
)
def test_qualitative_claims(successes, verdict):
    assert Claim("snasel", "It holds").judge(outcomes(successes, 20))[3] == verdict


@pytest.mark.parametrize(
    ("printed", "values", "verdict"),
    [
        ("-12.12", [-12.119] * 3, "reproduced"),
        ("-12.12", [-12.11] * 3, "partly"),
        ("9", [8.6, 8.7, 8.8], "reproduced"),
        ("7", [8.0, 8.1, 8.2], "not reproduced"),
    ],
)
def test_printed_numbers(printed, values, verdict):
    assert Claim("miyagawa", "A number", value=printed).judge(values)[3] == verdict


@pytest.mark.parametrize("values", [[], [0.3, 0.9]])
def test_outcomes_must_be_true_or_false(values):
    with pytest.raises((TypeError, ValueError), match="outcomes"):
        Claim("snasel", "It holds").judge(values)


def test_a_stored_scorecard_opens_after_its_claims_are_reworded(tmp_path):
    table = Scorecard.read().table
    table.assign(claim="Earlier: " + table["claim"]).to_csv(tmp_path / "claims.csv", index=False)
    assert Scorecard.read(tmp_path / "claims.csv").html().count("Earlier: ") == len(table)


def test_breaking_a_method_changes_its_verdict():
    without_pull = """
import dataclasses, swarmlab.pso

def broken(*arguments, method=None, real=swarmlab.pso.minimize, **options):
    method = method and dataclasses.replace(method, acceleration=0)
    return real(*arguments, method=method, **options)

swarmlab.pso.minimize = broken
"""
    committed = catalogue.read(catalogue.find("swarm_basics"))
    notebook = with_parameters(committed, {"n_trials": 10})
    notebook.cells.insert(1, nbformat.v4.new_code_cell(without_pull))
    execute([Run("broken", notebook, {})], jobs=1, timeout=600)

    claim = published_claims("05_swarm_basics")["sphere_solved"].claim
    verdicts = [
        pages.scorecard(run).table.set_index("claim")["verdict"][claim]
        for run in (committed, notebook)
    ]
    assert verdicts == ["reproduced", "not reproduced"]
