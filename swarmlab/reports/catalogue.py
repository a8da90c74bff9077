"""The notebooks and report templates that come with swarmlab."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from swarmlab.reports import ReportError
from swarmlab.resources import NOTEBOOKS


def stories() -> list[Path]:
    """The numbered notebooks. The first shows the scorecard that the others measure."""
    return sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))


def everything() -> list[Path]:
    return [*sorted(NOTEBOOKS.glob("reports/*.ipynb")), *stories()]


def find(name: str) -> Path:
    """A notebook by its name, with or without its number and ending."""
    paths = {path.stem.lstrip("0123456789_"): path for path in everything()}
    paths |= {path.stem: path for path in paths.values()}
    name = name.removesuffix(".ipynb")
    if name not in paths:
        raise unknown("report", name, paths)
    return paths[name]


def unknown(kind: str, name: str, known: Iterable[str]) -> ReportError:
    known = list(known)
    nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"there are {', '.join(known)}"
    return ReportError(f"unknown {kind} {name!r}: {hint}")


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def title(notebook: NotebookNode) -> str:
    return notebook.cells[0].source.partition("\n")[0].lstrip("# ")


def tagged(notebook: NotebookNode, *tags: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if set(tags) & set(cell.metadata.get("tags", []))]
