"""Where the notebooks and data are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent

DATA = _ROOT / "data"
FIGURES = _ROOT / "figures"
NOTEBOOKS = _ROOT / "notebooks"
