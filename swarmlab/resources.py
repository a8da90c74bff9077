"""Where the notebooks and data are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent

DATA = _ROOT / "data"
FIGURES = _ROOT / "figures"
NOTEBOOKS = _ROOT / "notebooks"

# With this environment variable set, an explorer's output also holds so many frames of its player,
# under this type, and a page makes a film of them.
FRAMES_VARIABLE = "SWARMLAB_FRAMES"
FILM_TYPE = "application/vnd.swarmlab.film+json"
