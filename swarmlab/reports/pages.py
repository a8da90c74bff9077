"""Self-contained HTML pages, from the templates beside this file."""

import platform
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, PackageLoader
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from swarmlab import claims
from swarmlab.reports import catalogue, findings
from swarmlab.reports.execute import Run, outputs
from swarmlab.reports.prose import linked, prose
from swarmlab.reports.tables import fitted
from swarmlab.resources import FILM_TYPE

_PACKAGES = ["swarmlab", "numpy", "scipy", "scikit-learn", "pandas", "numba", "matplotlib"]

_templates = Environment(
    loader=PackageLoader("swarmlab.reports"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {
    "prose": prose,
    "linked": linked,
    "fitted": fitted,
    "scorecard": lambda output: claims.Scorecard(output.data[claims.MIME_TYPE]["rows"]),
    "without_ids": lambda html: re.sub(r' id="claim-[^"]*"', "", html),
    "sha256": lambda text: b64encode(sha256(text.encode()).digest()).decode(),
    "python": lambda code: highlight(code, PythonLexer(), HtmlFormatter()),
    "title_of": catalogue.title,
}
_templates.globals |= {
    "code_style": HtmlFormatter().get_style_defs(".highlight"),
    "CLAIMS": claims.MIME_TYPE,
    "FILM": FILM_TYPE,
}


def versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def scorecard(*notebooks: NotebookNode) -> claims.Scorecard:
    """The claims that these executed notebooks judged."""
    cards = (out for notebook in notebooks for out in outputs(notebook, claims.MIME_TYPE))
    return claims.Scorecard(row for card in cards for row in card.data[claims.MIME_TYPE]["rows"])


def write_page(path: Path, template: str, **values: Any) -> None:
    page = _templates.get_template(template).render(versions=versions(), **values)
    path.write_text(page, encoding="utf-8")


def write_notebook(path: Path, notebook: NotebookNode, *, siblings: bool = False) -> None:
    """Write an executed notebook, and beside it a page with its verdicts first and its code folded.

    With `siblings`, the page links to those of the other notebooks, and to the gallery above them.
    """
    # A template words its findings as it runs, but a story also has text that is written out.
    is_story = not any(outputs(notebook, findings.MIME_TYPE))
    card = claims.Scorecard(row for row in scorecard(notebook).rows if row["counted"])
    values = {"card": card, "is_story": is_story, "siblings": siblings}
    write_page(path.with_suffix(".html"), "notebook.html", notebook=notebook, **values)
    notebook = deepcopy(notebook)
    for output in outputs(notebook, FILM_TYPE):
        del output.data[FILM_TYPE]
    nbformat.write(notebook, path)


def write_gallery(folder: Path, runs: Sequence[Run]) -> None:
    """Write ``index.html``: the conclusions, then each paper's figures, films and claims.

    A notebook's figures follow the first table of its cells that are tagged ``gallery``.
    """
    card = scorecard(*(run.notebook for run in runs))
    names = {**claims.PAPERS, "more": "Beyond the papers"}
    sections: dict[str, dict[str, Any]] = {
        key: {
            "name": name,
            "card": claims.Scorecard(row for row in card.rows if row["paper"] == name),
            "notebooks": {},
        }
        for key, name in names.items()
    }
    for run in runs:
        papers = Counter(row["paper"] for row in scorecard(run.notebook).rows)
        home = max(reversed(names), key=lambda key: papers[names[key]])
        tabled = [out for cell in catalogue.tagged(run.notebook, "gallery") for out in cell.outputs]
        tables = [out for out in tabled if "text/html" in out.get("data", {})][:1]
        for output in [*tables, *run.outputs("image/png")]:
            figure = output.metadata.get("swarmlab", {}).get("figure", "")
            if figure or FILM_TYPE in output.data or output in tables:
                section = sections.get(figure.partition("_")[0], sections[home])
                title = catalogue.title(run.notebook)
                section["notebooks"].setdefault((run.name, title), []).append(output)
    values = {"card": card, "rules": claims.RULES, "sections": sections, "start": runs[0].name}
    write_page(folder / "index.html", "gallery.html", **values)
