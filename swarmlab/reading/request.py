"""What the caller asked for, and the record of how the file was read."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path

MAX_BYTES = 1_000_000_000
MAX_CELLS = 1_000_000_000
MAX_LABELS = 20_000_000

Column = str | int


@dataclass
class Request:
    """The arguments of one `read_binary` call, which documents them."""

    path: Path
    sep: str | None
    header: bool | None
    row_labels: bool | Column | None
    drop: list[Column]
    one_hot: list[Column]
    true: list[str]
    false: list[str]
    missing: list[str]
    skip_lines: list[int]
    keep_empty_rows: bool | None
    match_case: bool
    sheet: Column | None
    encoding: str | None
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def report(self) -> list[str]:
        """Warn of each doubtful choice, and return all the choices made."""
        for doubt in self.doubts:
            warnings.warn(f"{self.path.name}: {doubt}", stacklevel=3)
        return self.notes + self.doubts


def check_size(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise ValueError(f"more than the limit of {limit:,} {unit}; read it in parts")


def quoted(text: object) -> str:
    """A user's text, short and on one line, for a message."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")
