"""The words and tables that the factors report and notebook 10 share."""

from inspect import signature

import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from swarmlab import read_binary, summaries
from swarmlab.cli import main
from swarmlab.datasets import hide_cells
from swarmlab.factor import BooleanFactorization, hidden_cell_errors
from swarmlab.reports import catalogue
from swarmlab.reports.parameters import declared


def noise(shape, p, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random(shape) < p)


@pytest.mark.parametrize("name", ["factors", "your_own_data"])
def test_the_notebooks_take_every_option_of_the_reader(name):
    parameters = declared(catalogue.read(catalogue.find(name)))
    assert set(signature(read_binary).parameters) - set(parameters) == {"path"}


def test_columns_that_can_show_no_pattern_are_named():
    table = pd.DataFrame(
        {"yes": [1, None, 1], "no": 0, "unasked": np.nan, "a, b": 0, "varies": [0, 1, 1]}
    )
    table.attrs["set_aside"] = ["age"]
    assert list(summaries.idle_columns(table).values()) == ["yes", 'no, "a, b"', "unasked", "age"]


def test_factors_are_named_by_their_strongest_columns():
    rng = np.random.default_rng(0)
    uses = rng.random((3000, 1)) < 0.3
    strengths = {"ale": 0.45, "cream": 0.6, "tea": 0.75, "whole milk": 0.95}
    table = pd.DataFrame(
        uses & (rng.random((3000, 4)) < [*strengths.values()]), columns=[*strengths]
    )
    table = table.join(noise((3000, 10), 0.1, 1).add_prefix("other "))
    model = BooleanFactorization(random_state=0).fit(table)
    factors = summaries.ranked(model, table).assign(stability=0.7)
    assert factors["columns"].tolist() == [["whole milk", "tea", "cream", "ale"]]
    named, stable = summaries.factor_findings(factors, table.columns, 10, 3)
    assert named.endswith("whole milk, tea, cream, ale.")
    assert stable.endswith("0 of 1. Found only in part: no. 1.")


@pytest.mark.parametrize(
    ("ours", "guess", "n_hidden", "words"),
    [
        (0.05, 0.026, 100_000, "worse than"),
        (0.02, 0.2, 1000, "better than"),
        (0.02, 0.026, 200, "may be chance"),
        (0.02611, 0.02612, 10**9, "the same as"),
    ],
)
def test_the_comparison_with_guessing_is_in_true_words(ours, guess, n_hidden, words):
    fits = pd.DataFrame([[ours, ours, guess, guess, n_hidden]])
    fits.columns = [
        "hidden_error",
        "hidden_log_loss",
        "majority_error",
        "baseline_log_loss",
        "n_hidden",
    ]
    assert [words in text for text in summaries.against_guessing(fits, 10, "uniform")] == [True] * 2


@pytest.mark.parametrize("shape", [(12, 4), (60, 12), (15, 400), (1500, 8)])
@pytest.mark.parametrize("p", [0.05, 0.5])
def test_noise_neither_beats_guessing_nor_has_clusters(shape, p):
    table = noise(shape, p)
    trials = hidden_cell_errors(table, [1, 2, None], effort=0.01, random_state=0)
    assert "none has" in summaries.best_number(trials, shape[1])[0]
    for _, fits in trials.groupby(["automatic", "k"]):
        assert "better" not in str(summaries.against_guessing(fits, shape[1], "uniform"))
    assert not summaries.RowClusters(table, None, 0).is_real


def test_the_number_is_chosen_by_log_loss_and_not_by_wrong_cells():
    trials = pd.DataFrame(
        {"k": [1, 2, 3], "hidden_error": [0.1, 0.2, 0.3], "hidden_log_loss": [0.5, 0.3, 0.2]}
    ).assign(automatic=[False, False, True], baseline_log_loss=0.6, n_hidden=1000)
    assert "k = 2 " in summaries.best_number(trials, 10)[0]


def test_row_clusters_keep_the_order_of_the_rows():
    truth = np.repeat([0, 1, 2], [150, 100, 50])
    values = np.eye(3, dtype=bool).repeat(6, axis=1)[truth] ^ noise((300, 18), 0.03).to_numpy()
    table = pd.DataFrame(hide_cells(values, 0.1, 0), np.array(["a", "b", "c"])[truth])
    clusters = summaries.RowClusters(table, None, 0)
    assert clusters.is_real
    assert adjusted_rand_score(clusters.labels, truth) == 1
    smallest = clusters.table().set_index("Rows").loc["50"]
    assert smallest["Commonest label"] == "c (100%)"
    marks = {int(mark.split()[0]) for mark in smallest["Commoner here"].split(", ")}
    assert marks == set(range(12, 18))


def test_a_part_has_the_columns_that_vary_most():
    table = pd.DataFrame(hide_cells(noise((200, 4), [0.02, 0.5, 1, 0.4]), 0.1, 0))
    part, rows = summaries.part(table, 70, 2, seed=0)
    assert len(set(rows)) == 70
    np.testing.assert_array_equal(summaries.cells(part), table.iloc[rows, [1, 3]])


def run(name, table, folder, **values):
    """The executed notebook and the text of its page."""
    table.astype("Int64").add_prefix("q").to_csv(folder / "t.csv", index=False, na_rep="NA")
    values["data"] = folder / "t.csv"
    options = [str(word) for item in values.items() for word in ("-p", *item)]
    assert main(["report", name, *options, "--out", str(folder / "out")]) == 0
    notebook = nbformat.read(folder / "out/report.ipynb", 4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "stderr" not in [output.get("name") for output in outputs]
    return notebook, "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)


def test_notebook_10_runs_on_thousands_of_rows_with_gaps_and_no_factor(tmp_path):
    table = pd.DataFrame(3 * hide_cells(noise((2500, 7), 0.3), 0.1, 0)).assign(unasked=np.nan)
    notebook, text = run("your_own_data", table, tmp_path, threshold=2, n_repeats=1)
    assert "image/png" in catalogue.tagged(notebook, "explorer")[0].outputs[-1].data
    assert summaries.NO_FACTOR in text
    assert "tumour" not in text


@pytest.mark.parametrize(
    ("values", "words"),
    [({"k": "exact"}, "0 false ones and 0 missed"), ({"false_one_cost": "inf"}, " 0 false ones")],
)
def test_the_report_can_forbid_errors(values, words, tmp_path):
    table = noise((150, 8), 0.04) ^ noise((150, 2), 0.4, 1).to_numpy().repeat(4, axis=1)
    text = run("factors", table.assign(always=1), tmp_path, n_resamples=2, **values)[1]
    assert words in text
    assert "always true: qalways." in text
    assert len(pd.read_csv(tmp_path / "out/row_clusters.csv")) == 150
