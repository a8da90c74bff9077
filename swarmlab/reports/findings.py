"""A report's findings and tables, which quote the user's labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd
from IPython.display import HTML

MIME_TYPE = "application/vnd.swarmlab.findings+json"


@dataclass(frozen=True)
class Findings:
    """Sentences, shown as plain text whatever users' labels they quote, and headline numbers."""

    sentences: Sequence[str]
    numbers: Mapping[str, str]

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        items = "".join(f"<li>{escape(text)}</li>" for text in self.sentences)
        html = _without_math(f"<ul>{items}</ul>")
        return {"text/html": html, MIME_TYPE: {"numbers": list(self.numbers.items())}}


def as_table(table: pd.DataFrame) -> HTML:
    """A whole table, without its index, in which users' labels stay text."""
    return HTML(_without_math(table.to_html(index=False, border=0)))


def _without_math(html: str) -> str:
    """Jupyter would typeset what stands between two dollar signs."""
    return f'<div class="mathjax_ignore tex2jax_ignore">{html}</div>'
