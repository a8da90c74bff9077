"""The CSV files that notebooks save."""

import codecs
import csv

import pandas as pd

from swarmlab.output import Output


def test_accents_open_in_excel_and_listed_names_can_be_told_apart(tmp_path):
    names = ["thé", "train, regional", 'the "best"']
    Output(tmp_path).table(pd.DataFrame({"größe": [names, ["=1+1"]]}), "table")
    assert (tmp_path / "table.csv").read_bytes().startswith(codecs.BOM_UTF8)
    cells = pd.read_csv(tmp_path / "table.csv")["größe"]
    assert list(csv.reader(cells, skipinitialspace=True)) == [names, ["'=1+1"]]
