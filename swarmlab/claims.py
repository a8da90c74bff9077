"""Verdicts on the papers' claims: a published value, a measurement and a rule.

The published side is in ``data/claims``, in one file for each notebook. All intervals are 95%.
"""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from swarmlab.resources import DATA, FIGURES
from swarmlab.study import binomial_interval

COLUMNS = ["paper", "claim", "published", "measured", "low", "high", "verdict", "notebook"]
REPRODUCED, PARTLY, NOT_REPRODUCED, UNCHECKED = VERDICTS = (
    "reproduced",
    "partly",
    "not reproduced",
    "cannot be checked",
)
PAPERS = {
    "snasel": "Snášel et al.",
    "miyagawa": "Miyagawa & Saito",
    "osadciw": "Osadciw & Veeramachaneni",
}
# A scorecard leaves its rows in the notebook's output under this type, to be gathered from there.
MIME_TYPE = "application/vnd.swarmlab.claims+json"

RULES = (
    "A rate is reproduced when its interval overlaps that of the published rate at the paper's "
    "trial count, and partly when it is within 5 points. A qualitative claim (published as "
    "“holds”) is reproduced when it holds on at least 90% of seeds, and partly on at least 25%. "
    "A number is reproduced when its interval holds a value that rounds to the printed one, and "
    "partly when it is within 10%. A claim cannot be checked when the paper leaves out what a "
    "measurement needs. Intervals are 95%: Wilson's for rates, Student's for means."
)
_COLOURS = dict(zip(VERDICTS, ["#cfe6f5", "#fbeec1", "#f6cdb5", "#e6e6e6"], strict=True))


@dataclass(frozen=True)
class Claim:
    """What a paper says: a `rate` over `trials`, a printed `value`, or else a qualitative claim.

    `unknown` names what the paper leaves out, when that makes the claim impossible to check.
    """

    paper: str
    claim: str
    rate: float | None = None
    trials: int = 0
    value: str | None = None
    unknown: str | None = None

    @property
    def published(self) -> str:
        return self.value or ("holds" if self.rate is None else str(self.rate))

    def judge(self, outcomes: ArrayLike) -> tuple[float, float, float, str]:
        """The measurement, its interval and the verdict, from one outcome a seed."""
        outcomes = np.ravel(outcomes)
        if not outcomes.size:
            raise ValueError(f"no outcomes were given for {self.claim!r}")
        measured = float(outcomes.mean())
        if self.value is not None:
            low, high = _mean_interval(outcomes)
            printed = float(self.value)
            rounding = 10.0 ** int(Decimal(self.value).as_tuple().exponent) / 2
            fully = low <= printed + rounding and high >= printed - rounding
            partly = abs(measured - printed) <= 0.1 * abs(printed)
        elif outcomes.dtype != bool:
            raise TypeError(f"{self.claim!r} needs true or false outcomes, not {outcomes.dtype}")
        else:
            low, high = binomial_interval(outcomes.sum(), outcomes.size)
            if self.rate is None:
                fully, partly = measured >= 0.9, measured >= 0.25
            else:
                their_low, their_high = binomial_interval(
                    round(self.rate * self.trials), self.trials
                )
                fully = low <= their_high and high >= their_low
                partly = round(abs(measured - self.rate), 9) <= 0.05
        return measured, low, high, REPRODUCED if fully else PARTLY if partly else NOT_REPRODUCED


def _mean_interval(values: np.ndarray) -> tuple[float, float]:
    from scipy.stats import t

    n = len(values)
    margin = t.ppf(0.975, n - 1) * values.std(ddof=1) / n**0.5 if n > 1 else 0
    return float(values.mean() - margin), float(values.mean() + margin)


@cache
def published_claims(notebook: str) -> dict[str, Claim]:
    """The claims that a notebook discusses, by key."""
    with (DATA / "claims" / f"{notebook}.toml").open("rb") as file:
        return {key: Claim(**fields) for key, fields in tomllib.load(file).items()}


class Scorecard:
    """Judged claims, which show as a table in a notebook."""

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
        papers = list(PAPERS.values())
        self.rows = sorted(map(dict, rows), key=lambda row: papers.index(row["paper"]))

    @classmethod
    def read(cls, path: str | Path | None = None) -> "Scorecard":
        """Open a ``claims.csv``: by default the one that came with swarmlab."""
        table = pd.read_csv(path or FIGURES / "claims.csv", dtype={"published": str})
        return cls(table.astype(object).where(table.notna(), None).to_dict("records"))

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=COLUMNS)

    def counts(self) -> pd.DataFrame:
        """The number of claims with each verdict, by paper."""
        table = self.table
        counts = pd.crosstab(table["paper"], table["verdict"])
        counts = counts.reindex(index=table["paper"].unique(), columns=VERDICTS, fill_value=0)
        return counts.rename_axis(index=None, columns=None)

    def html(self, link: str | None = None) -> str:
        """The table as HTML. `link`, such as ``"{}.ipynb"``, leads from a claim to its notebook."""
        left = 'style="text-align:left"'
        heads = ["Claim", "Published", "Measured [95% interval]", "Verdict"]
        lines = ["<table><tr>", *(f"<th {left}>{head}</th>" for head in heads), "</tr>"]
        paper = None
        for row in self.rows:
            if row["paper"] != paper:
                paper = row["paper"]
                lines.append(f'<tr><th colspan="4" {left}>{escape(paper)}</th></tr>')
            claim, published, measured = map(escape, _in_words(row))
            if link:
                claim = f'<a href="{escape(link.format(row["notebook"]))}">{claim}</a>'
            paint = f"background:{_COLOURS[row['verdict']]};color:#000;white-space:nowrap"
            lines.append(
                f"<tr><td {left}>{claim}</td><td {left}>{published}</td>"
                f'<td style="text-align:left;min-width:14em">{measured}</td>'
                f'<td style="text-align:left;{paint}">{row["verdict"]}</td></tr>'
            )
        return "\n".join([*lines, "</table>"])

    def __repr__(self) -> str:
        return "\n".join(
            "{}: {} (published: {}; measured: {})".format(row["verdict"], *_in_words(row))
            for row in self.rows
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {"text/html": self.html(), MIME_TYPE: {"rows": self.rows}}


def _in_words(row: Mapping[str, Any]) -> tuple[str, str, str]:
    """A row's claim, published value and measurement, for reading."""
    listed = {claim.claim: claim for claim in published_claims(row["notebook"]).values()}
    # A claims.csv from another version may word a claim differently.
    unknown = "not measured" if row["measured"] is None else None
    as_stored = Claim(row["paper"], row["claim"], value=row["published"], unknown=unknown)
    claim = listed.get(row["claim"], as_stored)
    published = claim.published if claim.rate is None else f"{claim.rate:.1%}"
    if claim.unknown:
        return claim.claim, published, claim.unknown
    style = ".4g" if claim.value else ".0%" if claim.rate is None else ".1%"
    measured, low, high = (format(row[name], style) for name in ("measured", "low", "high"))
    if published == "holds" and not claim.value:
        measured += " of seeds"
    return claim.claim, published, measured if low == high else f"{measured} [{low}, {high}]"


def check(notebook: str, **outcomes: ArrayLike | None) -> Scorecard:
    """Judge claims of ``data/claims/<notebook>.toml``, each from one outcome a seed.

    An outcome is true or false, or a number where the paper prints a number. A claim that
    cannot be checked takes None.

    Examples
    --------
    >>> Claim("miyagawa", "It succeeds", rate=0.5, trials=1000).judge([True] * 45 + [False] * 55)[3]
    'reproduced'
    """
    rows = []
    for key, values in outcomes.items():
        claim = published_claims(notebook)[key]
        if (values is None) != bool(claim.unknown):
            raise ValueError(f"{key}: give None exactly when the claim says what is unknown")
        result: tuple[Any, ...] = (None, None, None, UNCHECKED)
        if values is not None:
            *numbers, verdict = claim.judge(values)
            result = (*(round(number, 4) + 0.0 for number in numbers), verdict)
        fields = (PAPERS[claim.paper], claim.claim, claim.published, *result, notebook)
        rows.append(dict(zip(COLUMNS, fields, strict=True)))
    return Scorecard(rows)
