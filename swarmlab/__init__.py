"""Boolean factorisation and particle swarms, with notebooks that reproduce three papers."""

from typing import Any

__all__ = ["read_binary"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without loading pandas.
    if name == "read_binary":
        from swarmlab.reading import read_binary

        return read_binary
    raise AttributeError(f"module 'swarmlab' has no attribute {name!r}")
