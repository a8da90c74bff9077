import nbformat
import pytest

from swarmlab.reports import ReportError, catalogue
from swarmlab.reports.parameters import checked, declared
from swarmlab.reports.typed import interpreted, read_yaml

CELL = """
n_runs = 10  # Runs. [1, inf]
flip = 0.1  # Noise. [0, 1]
verbose = True  # Talk.
metric = "jaccard"  # Measure. {jaccard, ochiai}
sizes = [3, 5]  # Sizes. [1, inf]
names = []  # Columns.
k = None  # type: int Factors. {exact} [1, 9e9]
data = None  # type: file Table.
objective = None  # type: function Cost.
out = None  # type: str Folder.
"""
NOTEBOOK = nbformat.v4.new_notebook(
    cells=[nbformat.v4.new_code_cell(CELL, metadata={"tags": ["parameters"]})]
)


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("n_runs", "1e3", 1000),
        ("flip", "1", 1.0),
        ("verbose", "false", False),
        ("verbose", "No", False),
        ("metric", "Ochiai", "ochiai"),
        ("sizes", "[1,2]", [1, 2]),
        ("sizes", "1, 2", [1, 2]),
        ("sizes", 4, [4]),
        ("names", "no, 007, body mass", ["no", "007", "body mass"]),
        ("names", "Any comments?", ["Any comments?"]),
        ("names", "Q3 [other]", ["Q3 [other]"]),
        ("names", "[A] or [B]", ["[A] or [B]"]),
        ("names", "#1, a: b, {c}, *d, it's, 5'", ["#1", "a: b", "{c}", "*d", "it's", "5'"]),
        ("names", """["Tea, coffee", 'Q3 [other]', 3]""", ["Tea, coffee", "Q3 [other]", "3"]),
        ("names", "[]", []),
        ("k", "050", 50),
        ("k", "Exact", "exact"),
        ("k", "7", 7),
        ("k", "None", None),
    ],
)
def test_values_get_the_declared_type(name, typed, value):
    assert repr(checked(NOTEBOOK, {name: typed})[name]) == repr(value)


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("nruns", "3", "did you mean 'n_runs'"),
        ("n_runs", "2.5", "whole number"),
        ("n_runs", "0", "at least 1"),
        ("n_runs", True, "whole number"),
        ("k", "many", "whole number or exact"),
        ("flip", "2", "between 0 and 1"),
        ("flip", "nan", "a number"),
        ("verbose", "maybe", "true or false"),
        ("metric", "jacard", "did you mean 'jaccard'"),
        ("sizes", "[1, x]", "whole number"),
        ("sizes", "[1, 2", "whole number"),
        ("data", "absent.csv", "no file 'absent.csv'"),
        ("objective", "cost.py", "file.py:function"),
        ("out", "here", "--out"),
    ],
)
def test_bad_values_are_refused_with_the_cause(name, typed, cause):
    with pytest.raises(ReportError, match=cause):
        checked(NOTEBOOK, {name: typed})


def test_yaml_reads_exponents_as_numbers_and_no_as_a_word(tmp_path):
    (tmp_path / "p.yaml").write_text("low: 1e-3\nhigh: 1.5E3\nwords: ['1e3', no, true]")
    expected = {"low": 0.001, "high": 1500.0, "words": ["1e3", "no", True]}
    assert interpreted(read_yaml(tmp_path / "p.yaml")) == expected


def test_yaml_values_are_what_was_typed(tmp_path):
    (tmp_path / "p.yaml").write_text("names: [16:9, 1.10, 2024-01-02, True, 007]\nk:\nn_runs: 050")
    expected = {"names": ["16:9", "1.10", "2024-01-02", "True", "007"], "k": None, "n_runs": 50}
    values = checked(NOTEBOOK, read_yaml(tmp_path / "p.yaml"))
    assert values == expected
    assert {type(name) for name in values["names"]} == {str}


@pytest.mark.parametrize("text", ["k: 1\nk: 2", "space: {x: [0, 1], 'x': [0, 2]}"])
def test_a_repeated_name_is_refused(tmp_path, text):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(ReportError, match=r"given twice in .*p\.yaml"):
        read_yaml(tmp_path / "p.yaml")


@pytest.mark.parametrize("path", catalogue.everything(), ids=lambda path: path.stem)
def test_every_parameter_is_declared_with_help_and_accepts_its_default(path):
    notebook = catalogue.read(path)
    variables = {}
    exec(catalogue.tagged(notebook, "parameters")[0].source, {}, variables)
    assert variables.pop("out") is None
    assert "seed" in variables
    assert checked(notebook, variables) == variables
    assert all(parameter.help for parameter in declared(notebook).values())
