"""`read_binary` beside `pandas.read_csv`, which leaves the checking and converting undone."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import Case
from swarmlab import read_binary

# size: rows, columns, the words for false, true and missing, and the pattern of a row's label
TABLES = {
    "400 x 16, y/n/?": (400, 16, ["n", "y", "?"], "r{},"),
    "1,600 x 1,024, 0/1": (1_600, 1_024, ["0", "1"], ""),
    "100 MB, 49,000 x 1,024, 0/1": (49_000, 1_024, ["0", "1"], ""),
    "100 MB, 480,000 x 100, labels, y/n/?": (480_000, 100, ["n", "y", "?"], "r{},"),
    "100 MB, 480,000 x 100, labels, 0/1": (480_000, 100, ["0", "1"], "r{},"),
    "100 MB, 1,000,000 x 17, labels, True/False": (1_000_000, 17, ["False", "True"], "r{},"),
    "100 MB, 2,500,000 x 16, numbered, 0/1": (2_500_000, 16, ["0", "1"], "{},"),
}


def write_table(path: Path, size: str, seed: int) -> None:
    n_rows, width, words, label = TABLES[size]
    rng = np.random.default_rng(seed)
    choices = np.array(words, dtype=object)
    with path.open("w") as file:
        print(
            *["name"] * bool(label), *(f"c{column}" for column in range(width)), sep=",", file=file
        )
        for top in range(0, n_rows, 200):
            for row, cells in enumerate(rng.choice(choices, (200, width)).tolist(), top):
                file.write(label.format(row) + ",".join(cells) + "\n")


def shape(table: pd.DataFrame) -> str:
    return f"{table.shape[0]:,} x {table.shape[1]:,}"


def table_case(folder: Path, size: str, seed: int) -> Case:
    @cache
    def path() -> Path:
        write_table(folder / "table.csv", size, seed)
        return folder / "table.csv"

    index_col = 0 if TABLES[size][3] else None
    return Case(
        feature="read_binary",
        size=size,
        ours=lambda: read_binary(path()),
        peers={"pandas.read_csv": lambda: pd.read_csv(path(), index_col=index_col)},
        quality=shape,
    )


def cases(seed: int, data: Path | None) -> Iterator[Case]:
    with TemporaryDirectory() as folder:
        for size in TABLES:
            yield table_case(Path(folder), size, seed)
