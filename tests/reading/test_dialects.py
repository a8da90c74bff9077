"""Random tables, written in random dialects, come back whole or are refused."""

import csv
import io

import numpy as np
import pytest

from swarmlab import read_binary
from swarmlab.reading import text as parsers

NOTATIONS = [
    "0/1",
    "0.0/1.0",
    "0,0/1,0",
    "No/Yes",
    "n/y",
    "FALSE/TRUE",
    "nein/ja",
    "/x",
    "/1",
    "/✓",
]
NAMES = ["fur", "can fly", "Größe > 2", "tea, green", 'the "best"', "a;b", "Q7", "y", "naïve"]
LABELS = ["S{}", "plot {}", "Lee, {}th", "{}", "10{:02}"]
TITLES = [[["Survey"]], [["Spring survey, part two"], []], [["Made by", "Ann"], []], [["# v2"]]]
EXTRAS = [None, None, "year", "comments", "Total"]


def random_file(rng):
    """The text of a table, and its cells (-1 is missing), names and labels."""

    def pick(options):
        return options[rng.integers(len(options))]

    shape = rng.integers(3, 30), rng.integers(2, 7)
    words = [*pick(NOTATIONS).split("/"), pick(["?", "NA", ""])]
    cells = (rng.random(shape) < rng.uniform(0.15, 0.85)).astype(int)
    cells[rng.random(shape) < pick([0, 0, 0.1]) * bool(words[0] or words[2])] = -1
    # No reader can tell a gap from a false in a column that has only gaps and trues.
    cells[0, (cells == -1).any(axis=0)] = 0
    cells[(cells == -1).all(axis=1), 0] = 0  # nor a lone row of gaps from an empty line
    case, pad = pick([str, str, str.upper, str.title]), pick(["", "", " "])
    rows = [[pad + case(words[cell]) for cell in row] for row in cells]
    names = rng.permutation(NAMES)[: shape[1]].tolist() if rng.random() < 0.8 else None
    labels = [pattern.format(n + 1) for pattern in [pick(LABELS)] for n in range(len(rows))]
    labels = labels if rng.random() < 0.6 else None
    header = names and list(names)
    if names and (extra := pick(EXTRAS)):
        header.append(extra)
        for row, own in zip(rows, cells, strict=True):
            comment = pick(["", "fine", "too long, alas", "see\nabove"])
            row.append({"year": pick([1999, 2031]), "Total": sum(own == 1)}.get(extra, comment))
    if labels:
        rows = [[label, *row] for label, row in zip(labels, rows, strict=True)]
        header = header and [pick(["", "id", "Name", "thing"]), *header]
        if rng.random() < 0.2:
            rows.append(["Total", *(cells == 1).sum(axis=0)] + [""] * (len(rows[0]) - 1 - shape[1]))
        if rng.random() < 0.1:
            rows += [[], ["Source: own data"]]
    if rng.random() < 0.2:
        rows.insert(rng.integers(len(rows)), [])
    rows = (pick(TITLES) if rng.random() < 0.4 else []) + ([header] if header else []) + rows
    csv.writer(
        file := io.StringIO(),
        delimiter=pick(",;\t|"),
        quoting=pick([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=pick(["\n", "\r\n"]),
    ).writerows(rows)
    return pick(["", "\ufeff"]) + file.getvalue(), cells, names, labels


def is_read(seed):
    text, cells, names, labels = random_file(np.random.default_rng(seed))
    try:
        table = read_binary(io.BytesIO(text.encode()))
    except ValueError as error:
        assert "; pass " in str(error), text
        return False
    assert table.astype("Int8").fillna(-1).to_numpy(int).tolist() == cells.tolist(), text
    assert names is None or list(table.columns) == names, text
    assert list(map(str, table.index)) == (labels or list(map(str, range(len(cells))))), text
    return True


@pytest.mark.parametrize("first", range(0, 1000, 250))
def test_a_random_table_comes_back_or_is_refused(first):
    assert np.mean([is_read(seed) for seed in range(first, first + 250)]) > 0.8


def test_the_parser_of_large_files_reads_as_that_of_small_ones(monkeypatch):
    small = [is_read(seed) for seed in range(300)]
    monkeypatch.setattr(parsers, "LARGE", 0)
    assert [is_read(seed) for seed in range(300)] == small
