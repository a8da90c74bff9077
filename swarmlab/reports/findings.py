"""The box that opens a report, and the numbers by which a sweep compares its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

MIME_TYPE = "application/vnd.swarmlab.findings+json"


@dataclass(frozen=True)
class Findings:
    """Sentences, shown as plain text whatever users' labels they quote, and headline numbers."""

    sentences: Sequence[str]
    numbers: Mapping[str, str]

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        # Jupyter looks for pairs of $ in the text of an element, so each gets its own.
        items = (escape(text).replace("$", "<span>$</span>") for text in self.sentences)
        html = f'<ul class="mathjax_ignore">{"".join(f"<li>{item}</li>" for item in items)}</ul>'
        return {"text/html": html, MIME_TYPE: {"numbers": list(self.numbers.items())}}
