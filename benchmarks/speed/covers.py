"""Exact covers of the tables of roles, beside GreConD."""

from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.covers import Factors, factorise, n_wrong
from benchmarks.harness import Case

# The least numbers of roles with no wrong cell (Ene et al., 2008).
LEAST_ROLES = {"hc": 14, "fire1": 64, "americas_small": 178, "apj": 453}


def grecond(table: np.ndarray, k: int | None = None) -> Factors:
    """GreConD (Belohlavek and Vychodil, 2010): grow each factor by the column that adds most."""
    uncovered = table.copy()
    scores, components = [], []
    while uncovered.any() and len(scores) != k:
        rows, members = np.arange(len(table)), np.zeros(table.shape[1], bool)
        most = 0
        while True:  # `most` rises every turn
            before, held = most, rows
            for column in np.flatnonzero(uncovered[held].any(axis=0) & ~members):
                extent = held[table[held, column]]
                intent = table[extent].all(axis=0)
                if (covered := np.count_nonzero(uncovered[extent] & intent)) > most:
                    most, rows, members = covered, extent, intent
            if most == before:
                break
        uncovered[rows] &= ~members
        scores.append(np.isin(np.arange(len(table)), rows))
        components.append(members)
    return np.transpose(scores), np.array(components)


def pybmf(table: np.ndarray) -> Factors:
    from PyBMF.models import GreConD

    quiet = dict.fromkeys(["show_logs", "save_model", "show_result"], False)
    with redirect_stdout(None):
        model = GreConD()
        model.fit(sparse.csr_matrix(table, dtype=float), task="reconstruction", **quiet)
    return model.U.toarray(), model.V.toarray().T


def outcome(table: np.ndarray, least: int, factors: Factors) -> str:
    return f"{len(factors[1])} factors (least: {least}), {n_wrong(table, factors)} wrong"


def cases(seed: int, data: Path | None) -> Iterator[Case]:
    for name, least in LEAST_ROLES.items() if data else ():
        pairs = np.loadtxt(data / "roles" / f"{name}.txt.gz", dtype=int)
        table = pd.crosstab(*pairs.T).to_numpy().astype(bool, order="C")
        for k in ("exact", least) if least > 100 else ("exact",):
            peers = {"GreConD, numpy": partial(grecond, table, None if k == "exact" else k)}
            if name == "hc" and find_spec("PyBMF"):  # it is too slow for the others
                peers["GreConD, PyBMF"] = partial(pybmf, table)
            yield Case(
                f"BooleanFactorization({k!r})",
                f"{name}, {table.shape[0]:,} x {table.shape[1]:,}",
                partial(factorise, table, k, seed),
                peers,
                quality=partial(outcome, table, least),
            )
