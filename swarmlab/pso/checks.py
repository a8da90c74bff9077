"""Checks of single arguments, with errors that name them."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

_NUMBERS = (int, float, np.integer, np.floating)


def check_number(name: str, value: Any, least: float = -math.inf) -> None:
    if not isinstance(value, _NUMBERS) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, got {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, got {value!r}")


def check_whole(name: str, value: Any, least: float = 1, most: float = 2**53) -> int:
    """The value as an int; `1e4` is as good as `10_000`."""
    check_number(name, value, least)
    if value != int(value):
        raise ValueError(f"{name} must be a whole number, got {value!r}")
    if value > most:
        raise ValueError(f"{name} must be at most {most:,}, got {value!r}")
    return int(value)


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}")
