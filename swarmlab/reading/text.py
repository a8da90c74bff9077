"""From a text file to cells: decoding and the separator."""

import gzip
import re
import zlib

import numpy as np
from charset_normalizer import from_bytes

from swarmlab.reading.cells import Cells, split
from swarmlab.reading.marks import OTHER
from swarmlab.reading.request import MAX_BYTES, Request, check_size

# In order of preference: a table has too little prose for charset-normalizer to rank them by.
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]
SEPARATORS = "\t;,|"
QUOTED = re.compile(rb'"[^"\n]*"')


def read_text(request: Request) -> bytes:
    """The file as UTF-8, every line ending in a newline."""
    if request.path.suffix.lower() == ".gz":
        try:
            with gzip.open(request.path) as file:
                raw = file.read(MAX_BYTES + 1)
        except (EOFError, zlib.error) as error:
            raise ValueError(f"the gzip file is damaged: {error}") from None
        check_size(len(raw), MAX_BYTES, "bytes")
    else:
        raw = request.path.read_bytes()
    allowed = [request.encoding] if request.encoding else ENCODINGS
    matches = from_bytes(raw, cp_isolation=allowed, threshold=10, preemptive_behaviour=False)
    match = min(
        matches, key=lambda match: [*ENCODINGS, match.encoding].index(match.encoding), default=None
    )
    if match is None or "\0" in str(match):
        raise ValueError("this is not text in a known encoding; pass encoding= or format=")
    if not request.encoding and not match.encoding.startswith("utf"):
        request.doubts.append(f"decoded as {match.encoding}; if names look wrong, pass encoding=")
    text = str(match).encode()
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if text.startswith(b"```"):  # pasted with its Markdown fence
        text = re.sub(rb"(?m)^```.*", b"", text)
    if request.skip_lines:
        skipped, lines = set(request.skip_lines), enumerate(text.split(b"\n"), 1)
        text = b"\n".join(b"" if number in skipped else line for number, line in lines)
    return text if text.endswith(b"\n") else text + b"\n"


def find_separator(text: bytes, request: Request, baskets: bool) -> str:
    """The separator that gives the most marks or, in baskets, that splits the most lines."""
    if request.sep:
        return request.sep
    # What is quoted cannot be a separator. The last lines are the least likely to be a title.
    head = text[: text.find(b"\n", 1 << 20) + 1 or None].split(b"\n", 200)[:200]
    filled = [line for line in head if line.strip(b" ")][-30:]
    lines = [QUOTED.sub(b"q", line[:400]).replace(b'"', b"q") for line in filled]
    sample = b"\n".join(lines) + b"\n"
    splits = {sep: sum(sep.encode() in line for line in lines) for sep in SEPARATORS}
    present = [sep for sep in SEPARATORS if splits[sep]]
    if baskets:
        numbers = sum(line.replace(b" ", b"").isdigit() and b" " in line for line in lines)
        return (
            " " if 2 * numbers > len(lines) else max(present, key=splits.__getitem__, default=" ")
        )

    def marks(sep: str) -> float:
        kinds = split(sample, sep, request).kinds
        count = int(np.count_nonzero(kinds != OTHER))
        # Spaces also occur inside names, so they must give mostly marks, and win clearly.
        return count if sep != " " else 0.7 * count if 2 * count > len(kinds) else -1

    common = [sep for sep in present if 2 * splits[sep] >= len(lines)]
    candidates = common or [sep for sep in present if splits[sep] > 1]
    if b" " in sample or not candidates:
        candidates.append(" ")
    return max(candidates, key=marks) if len(candidates) > 1 else candidates[0]


def read_cells(request: Request, baskets: bool = False) -> Cells:
    text = read_text(request)
    sep = find_separator(text, request, baskets)
    # A number may be an item, or one of the caller's marks; otherwise it is at most a row label.
    serials = not (baskets or sep == " " or request.true or request.false or request.missing)
    return split(text, sep, request, serials)
