from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from swarmlab import claims
from swarmlab.claims import Claim, Scorecard, check

RELEASED = Path(__file__).parents[1] / "released" / "claims.csv"
LINEAR = "03_linear_decompositions"


def outcomes(successes, trials):
    return np.arange(trials) < successes


@pytest.mark.parametrize(
    ("successes", "trials", "verdict"),
    [
        (3750, 10_000, "reproduced"),
        (375, 1000, "reproduced"),
        (7, 10, "inconclusive"),
        (4, 10, "inconclusive"),
        (4100, 10_000, "inconclusive"),  # the paper's own 1,000 trials leave 3 points of doubt
        (670, 1000, "not reproduced"),
        (200, 1000, "not reproduced"),
    ],
)
def test_rates(successes, trials, verdict):
    claim = Claim("miyagawa", "lbest solves f2", rate=0.375, trials=1000)
    assert claim.judge(outcomes(successes, trials)).verdict == verdict


def test_the_interval_of_a_difference_of_rates_is_newcombes():
    """Newcombe (1998) gives 0.0524 to 0.3339 for 56/70 against 48/80."""
    margins = {0.3340: "reproduced", 0.3338: "inconclusive", 0.0525: "inconclusive"}
    for margin, verdict in (margins | {0.0523: "not reproduced"}).items():
        claim = Claim("miyagawa", "A rate", rate=0.6, trials=80, margin=margin)
        assert claim.judge(outcomes(56, 70)).verdict == verdict


@pytest.mark.parametrize(
    ("kind", "successes", "trials", "verdict"),
    [
        ("statement", 15, 20, "reproduced"),
        ("statement", 14, 20, "inconclusive"),
        ("statement", 3, 3, "inconclusive"),
        ("statement", 5, 20, "not reproduced"),
        ("almost always", 20, 20, "inconclusive"),
        ("almost always", 97, 100, "reproduced"),
        ("almost always", 80, 100, "not reproduced"),
        ("single run", 22, 100, "reproduced"),
        ("single run", 0, 20, "inconclusive"),
        ("single run", 0, 100, "not reproduced"),
        ("comparison", 5, 20, "not reproduced"),
    ],
)
def test_shares(kind, successes, trials, verdict):
    claim = Claim("snasel", "It holds", kind=kind)
    assert claim.judge(outcomes(successes, trials)).verdict == verdict


def test_a_comparison_agrees_with_a_paired_t_test():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(60):
        differences = rng.normal(rng.normal(), 2, size=12)
        low, high = ttest_1samp(differences, 0).confidence_interval()
        verdict = "reproduced" if low > 0 else "not reproduced" if high < 0 else "inconclusive"
        judged = Claim("snasel", "A beats B", kind="comparison").judge(differences)
        assert judged.verdict == verdict
        assert (judged.low, judged.high) == pytest.approx((low, high), abs=0.051)
        seen.add(verdict)
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("printed", "values", "verdict"),
    [
        ("-12.12", -12.119, "reproduced"),
        ("-12.12", -12.129, "reproduced"),
        ("-12.12", -12.11, "not reproduced"),
        ("9.14", 9.1465, "reproduced"),
        ("9", [8.6, 8.7, 8.8, 8.7], "reproduced"),
        ("9", [7.6, 8.7, 9.8, 8.7], "inconclusive"),
        ("9", [9.0], "inconclusive"),
        ("7", [8.2, 8.1, 8.2, 8.3], "not reproduced"),
    ],
)
def test_printed_numbers(printed, values, verdict):
    assert Claim("miyagawa", "A number", value=printed).judge(values).verdict == verdict


def test_a_claim_says_what_its_interval_needs():
    fields = [{}, {"kind": "comparison"}, {"value": "-12.12"}, {"rate": 0.375, "trials": 1000}]
    assert [Claim("snasel", "It holds", **given).needs for given in fields] == [
        "over 50%",
        "over 0",
        "from -12.13 to -12.115",
        "within 5 points of 37.5%",
    ]
    assert Claim("snasel", "A", kind="comparison", margin=2).judge([1.0] * 5)[3] == "not reproduced"


def test_a_number_from_a_single_run_is_judged_by_the_runs_that_round_to_it():
    claim = Claim("miyagawa", "A caption", value="7", kind="single run")
    assert claim.judge([6.4, 6.6, 7.4, 7.6] * 5).measured == 0.5


@pytest.mark.parametrize("values", [[], [0.3, 0.9], [np.nan]])
def test_outcomes_must_be_true_or_false(values):
    with pytest.raises((TypeError, ValueError), match="outcomes"):
        Claim("snasel", "It holds").judge(values)


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (10, 10, "reproduced"),
        (0, 10, "depends on the reading"),
        (5, 10, "inconclusive"),
        (0, 5, "inconclusive"),
        (0, 0, "not reproduced"),
    ],
)
def test_readings(first, second, verdict):
    readings = {"one": outcomes(first, 10), "other (fitted)": outcomes(second, 10)}
    card = check(LINEAR, nmf_unrecognisable=readings)
    assert (card.rows[0]["verdict"], card.rows[0]["fitted"]) == (verdict, True)
    assert ("turns on which colour is 1" in card.html()) == (verdict == "depends on the reading")


@pytest.mark.parametrize(
    ("variables", "verdict"),
    [({"n_iterations": 100, "seed": 7, "n_seeds": 5}, "reproduced"), ({"n_iterations": 3}, None)],
)
def test_another_experiment_is_measured_and_gets_no_verdict(variables, verdict, monkeypatch):
    monkeypatch.setattr(claims, "get_ipython", lambda: SimpleNamespace(user_ns=variables))
    (row,) = check(LINEAR, nmf_unrecognisable=[True] * 5).rows
    assert (row["verdict"], row["measured"]) == (verdict or claims.NO_VERDICT, 1)
    assert ("n_iterations is 3, not 100" in row["result"]) == (verdict is None)


def test_a_key_that_is_not_listed_gets_no_verdict():
    assert check(LINEAR, my_own=[True] * 9).rows[0]["verdict"] == claims.NO_VERDICT


def test_a_scorecard_keeps_its_conclusions_and_checks_through_a_file(tmp_path):
    card = check(
        LINEAR,
        "NMF finds <63> bars.",
        svd_general_first=[True] * 6,
        svd_mixes=[True] * 6,
        linear_inadequate=[False] * 6,
    )
    card.write(tmp_path / "claims.csv")
    assert (tmp_path / "claims.csv").read_bytes().startswith(b"\xef\xbb\xbfpaper,")
    stored = Scorecard.read(tmp_path / "claims.csv")
    assert stored.rows == card.rows
    assert stored.counts().loc["Snášel et al."].tolist() == [1, 0, 0, 1, 0]
    assert [row["key"] for row in stored.conclusions] == ["linear_inadequate"]
    assert "NMF finds &lt;63&gt; bars." in stored.summary()
    html = stored.html("{}.html#claim-{key}")
    order = ['id="claim-linear_inadequate"', f"{LINEAR}.html#claim-svd_mixes", "Known", "passed"]
    assert sorted(order, key=html.index) == order


def test_the_released_scorecard_opens_whole():
    card, stored = Scorecard.read(RELEASED), pd.read_csv(RELEASED, dtype={"published": str})
    pd.testing.assert_frame_equal(card.table[stored.columns], stored)
    assert card.counts().sum().to_dict() == dict.fromkeys(claims.VERDICTS, 0) | dict(
        stored["verdict"].value_counts()
    )
    assert card.html().count("<td") == 2 * len(stored) == 2 * len(repr(card).splitlines())
