"""What the caller asked for, the limits of size, and the record of how the data were read."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from swarmlab._utils.checks import check_number, check_whole

MAX_BYTES = 1_000_000_000
MAX_CELLS = 1_000_000_000

Key = str | int


class Options(SimpleNamespace):
    """The arguments of one `read_binary` call, which documents them, and its `notes`."""

    def __init__(self, **given: Any) -> None:
        super().__init__(**given, notes=[])
        if self.sep is not None and (len(self.sep) != 1 or self.sep in '"\r\n\0'):
            raise ValueError(f"sep must be one character (' ' for any spaces), not {self.sep!r}")
        for name in ("header", "keep_empty_rows"):
            if not isinstance(given[name], bool | None):  # pandas' header=0 would pass for False
                raise ValueError(f"{name} must be True, False or None, not {given[name]!r}")
        if np.isscalar(given["skip_lines"]):  # pandas' skiprows=2 means two lines
            raise ValueError(f"skip_lines must be a list of lines, not {given['skip_lines']!r}")
        for name in ("columns", "drop", "one_hot", "true", "false", "missing", "skip_lines"):
            words = [given[name]] if np.isscalar(given[name]) else given[name]
            setattr(self, name, [] if words is None else [str(word).strip() for word in words])
        self.skipped = {check_whole("skip_lines", float(line)) for line in self.skip_lines}
        if self.threshold is not None:
            check_number("threshold", self.threshold)

    def note(self, applies: Any, text: str) -> None:
        if applies:
            self.notes.append(text)

    def forbid(self, subject: str, *names: str) -> None:
        """Refuse options that would have no effect."""
        for name in names:
            if (given := getattr(self, name)) not in (None, []) and given is not False:
                raise ValueError(f"{name}= does not apply to {subject}")


def check_size(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise ValueError(f"more than the limit of {limit:,} {unit}; read it in parts")


def quoted(text: Any) -> str:
    """A user's text, short and on one line, for a message."""
    return repr(text[:57] + "..." if isinstance(text, str) and len(text) > 60 else text)
