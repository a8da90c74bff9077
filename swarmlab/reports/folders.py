"""Put finished files into a user's folder without losing anything of theirs."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

# The checksums of the files that swarmlab wrote here. A file that differs is the user's.
_RECORD = ".swarmlab.json"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A temporary folder inside `folder`, from where files reach it whole, by renaming."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".staging-", dir=folder) as stage:
            yield Path(stage).resolve()
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def publish(stage: Path, folder: Path, *, replace_edited: bool = True) -> None:
    """Move the files of `stage` into `folder`.

    A file of the user's that is in the way gets a new name beside the new file, or with
    ``replace_edited=False`` stays as it is.
    """
    record = folder / _RECORD
    written = json.loads(record.read_text()) if record.exists() else {}
    for source in sorted(path for path in stage.rglob("*") if path.is_file()):
        name = source.relative_to(stage).as_posix()
        target = folder / name
        new = checksum(source)
        if target.exists() and checksum(target) not in (written.get(name), new):
            if not replace_edited:
                print(f"kept your {target}")
                continue
            names = (target.with_stem(f"{target.stem}.yours-{number}") for number in count(1))
            kept = target.rename(next(path for path in names if not path.exists()))
            print(f"kept your {target} as {kept.name}")
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
        written[name] = new
    (stage / _RECORD).write_text(json.dumps(written, indent=1))
    (stage / _RECORD).replace(record)
