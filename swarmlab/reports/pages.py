"""Self-contained HTML pages, from the templates beside this file."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from swarmlab import claims
from swarmlab.reports import catalogue, findings
from swarmlab.reports.execute import outputs
from swarmlab.reports.prose import prose

_PACKAGES = ["swarmlab", "numpy", "scipy", "scikit-learn", "pandas", "numba", "matplotlib"]

_templates = Environment(
    loader=PackageLoader("swarmlab.reports"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {
    "prose": prose,
    "python": lambda code: highlight(code, PythonLexer(), HtmlFormatter()),
    "title_of": catalogue.title,
}
_templates.globals |= {"code_style": HtmlFormatter().get_style_defs(".highlight")}


def versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def scorecard(*notebooks: NotebookNode) -> claims.Scorecard:
    """The claims that these executed notebooks judged."""
    cards = (out for notebook in notebooks for out in outputs(notebook, claims.MIME_TYPE))
    return claims.Scorecard(row for card in cards for row in card.data[claims.MIME_TYPE]["rows"])


def write_page(path: Path, template: str, **values: Any) -> None:
    page = _templates.get_template(template).render(versions=versions(), **values)
    path.write_text(page, encoding="utf-8")


def write_notebook_page(path: Path, notebook: NotebookNode, *, siblings: bool = False) -> None:
    """An executed notebook with its verdicts first and its code folded away."""
    # A template words its findings as it runs, but a story's conclusions are written out.
    is_story = not any(outputs(notebook, findings.MIME_TYPE))
    retold = is_story and catalogue.tagged(notebook, "injected-parameters")
    values = {"card": scorecard(notebook), "retold": retold, "siblings": siblings}
    write_page(path, "notebook.html", notebook=notebook, **values)
